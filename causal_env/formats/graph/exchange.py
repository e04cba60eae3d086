"""GML and GraphML, the formats that graph libraries and editors exchange."""

import re
from collections.abc import Mapping
from xml.etree import ElementTree

from causal_env.errors import InputError, unknown
from causal_env.formats.graph.graph_file import GraphBuilder, GraphFile, arrow_from, as_text

GML_OPENING = re.compile(r"(?m)^[ \t]*graph\s*\[(?=\s*(?:#|\w+(?:\s+[^=\s]|\s*\[)))")
GRAPHML_OPENING = re.compile(r"<(?:\w+:)?graphml\b")


def read_gml(name: str, text: str) -> GraphFile:
    """Read GML. Its edges are undirected unless the graph says ``directed 1``."""
    import networkx as nx

    # A directed and a bidirected edge may join one pair, which networkx allows in multigraphs only.
    text = GML_OPENING.sub(r"\g<0> multigraph 1 ", text, count=1)
    try:
        parsed = nx.parse_gml(text, label="id")
    except (nx.NetworkXError, AttributeError, TypeError, IndexError, RecursionError) as error:
        raise InputError(f"{name}: this is not valid GML: {str(error)[:200]}") from error
    graph = GraphBuilder(name)
    for node, attributes in parsed.nodes(data=True):
        graph.add_node(str(node), as_text(attributes))
    default = "->" if parsed.is_directed() else "--"
    for tail, head, attributes in parsed.edges(data=True):
        arrow = arrow_from(as_text(attributes), default, f"{name}, edge from {tail} to {head}")
        if not parsed.is_directed() and arrow in ("->", "<-"):  # networkx forgot which end is which
            raise InputError(f"{name}: some edges are directed; add 'directed 1' to the graph")
        graph.add_edge(str(tail), arrow, str(head))
    return graph.finish(labelled=True)


def read_graphml(name: str, text: str) -> GraphFile:
    """Read GraphML. It may mix directed and undirected edges, which networkx's reader refuses."""
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"{name}: this is not valid XML: {error}") from error
    graphs = root.findall(".//{*}graph")
    if len(graphs) != 1 or root.find(".//{*}hyperedge") is not None:
        raise InputError(f"{name}: expected one graph, with no nested graphs and no hyperedges")
    keys = {key.get("id", ""): key for key in root.findall("{*}key")}
    graph = GraphBuilder(name)
    for node in graphs[0].findall("{*}node"):
        if (identifier := node.get("id", "")) in graph.nodes:
            raise InputError(f"{name}: two nodes have the id {identifier!r}; give each its own")
        graph.add_node(identifier, _data(node, "node", keys))
    default = "--" if graphs[0].get("edgedefault") == "undirected" else "->"
    for edge in graphs[0].findall("{*}edge"):
        tail, head = edge.get("source", ""), edge.get("target", "")
        place = f"{name}, edge from {tail} to {head}"
        for end in (tail, head):
            if end not in graph.nodes:
                raise InputError(f"{place}: {unknown('node', end, graph.nodes)}")
        graph.add_edge(tail, arrow_from(_data(edge, "edge", keys), default, place), head)
    return graph.finish(labelled=True)


def _data(
    element: ElementTree.Element, kind: str, keys: Mapping[str, ElementTree.Element]
) -> dict[str, str]:
    """Gather an element's attributes: the keys' defaults, its own, and what yEd draws."""
    titles = {identifier: key.get("attr.name", identifier) for identifier, key in keys.items()}
    attributes = {
        titles[identifier]: key.findtext("{*}default", "")
        for identifier, key in keys.items()
        if key.get("for", "all") in (kind, "all")
    }
    attributes |= element.attrib
    for data in element.findall("{*}data"):
        key = data.get("key", "")
        attributes[titles.get(key, key)] = (data.text or "").strip()
    if label := element.findtext(".//{*}NodeLabel", "").strip():
        attributes["label"] = label
    if (arrows := element.find(".//{*}Arrows")) is not None:
        attributes["sourceendpoint"] = arrows.get("source", "none")
        attributes["targetendpoint"] = arrows.get("target", "none")
    return as_text(attributes)
