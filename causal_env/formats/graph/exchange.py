"""GML and GraphML, the formats that graph libraries and editors exchange."""

import re
from collections.abc import Mapping
from typing import Any
from xml.etree import ElementTree

from causal_env.errors import InputError
from causal_env.formats.graph.graph_file import GraphBuilder, GraphFile, arrow_from, text_attributes
from causal_env.formats.graph.markup import shown_text
from causal_env.formats.graph.yed_live import LiveStyles, live_labels

GML_OPENING = re.compile(r"(?m)^[ \t]*graph\s*\[(?=\s*(?:#|\w+(?:\s+[^=\s]|\s*\[)))")
GRAPHML_OPENING = re.compile(r"<(?:\w+:)?graphml\b")

_GML_STRING = re.compile(r'#.*|"[^"]*"')
_YED_CREATOR = re.compile(r'(?m)^[ \t]*Creator\s+"yFiles"')
_GML_HEADS = {"first": "<-", "last": "->", "both": "<->", "none": "--"}


def read_gml(name: str, text: str) -> GraphFile:
    """Read GML. Its edges are undirected unless the graph says ``directed 1``."""
    import networkx as nx

    # A directed and a bidirected edge may join one pair, which networkx allows in multigraphs only.
    text = GML_OPENING.sub(r"\g<0> multigraph 1 ", text, count=1)
    text = _GML_STRING.sub(lambda found: found[0].replace("\n", " "), text)  # labels of two lines
    try:
        parsed = nx.parse_gml(text, label="id")
    except (nx.NetworkXError, AttributeError, TypeError, IndexError, RecursionError) as error:
        raise InputError(f"{name}: this is not valid GML: {str(error)[:200]}") from error
    graph = GraphBuilder(name)
    for node, attributes in parsed.nodes(data=True):
        if attributes.get("isGroup"):
            if parsed.degree(node):
                raise _edge_to_group(f"{name}, node {attributes.get('label') or node!r}")
            continue
        label = attributes.get("label", "")
        if label == "":
            label = _part(attributes, "LabelGraphics").get("text", "")
        graph.add_node(str(node), text_attributes(attributes) | {"label": _plain(str(label))})
    # yEd leaves out the arrowheads that it does not draw, where other programs never list any.
    from_yed = bool(_YED_CREATOR.search(text)) or any(
        _part(attributes, "graphics").keys() & {"sourceArrow", "targetArrow"}
        for *_, attributes in parsed.edges(data=True)
    )
    default = "->" if parsed.is_directed() else "--"
    for tail, head, attributes in parsed.edges(data=True):
        drawn, stated = _part(attributes, "graphics"), text_attributes(attributes)
        if from_yed and "graphics" in attributes and "arrow" not in drawn:
            stated |= _drawn_ends(drawn.get("sourceArrow"), drawn.get("targetArrow"))
        usual = _GML_HEADS.get(str(drawn.get("arrow")), default)
        arrow = arrow_from(stated, usual, f"{name}, edge from {tail} to {head}")
        if not parsed.is_directed() and arrow in ("->", "<-"):  # networkx forgot which end is which
            raise InputError(f"{name}: some edges are directed; add 'directed 1' to the graph")
        graph.add_edge(str(tail), arrow, str(head))
    return graph.finish(labelled=True)


def _part(attributes: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    """Give a bracketed part of a GML node or edge; of several, the first that holds anything."""
    parts = attributes[key] if isinstance(attributes.get(key), list) else [attributes.get(key)]
    return next((part for part in parts if isinstance(part, dict) and part), {})


def _drawn_ends(source: object, target: object) -> dict[str, str]:
    return {"sourceendpoint": str(source or "none"), "targetendpoint": str(target or "none")}


def _plain(label: str) -> str:
    return shown_text(label) if label.lstrip().lower().startswith("<html") else label


def _edge_to_group(place: str) -> InputError:
    return InputError(f"{place}: an edge ends at a group of nodes; join it to the nodes themselves")


def read_graphml(name: str, text: str) -> GraphFile:
    """Read GraphML. It may mix directed and undirected edges, which networkx's reader refuses."""
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"{name}: this is not valid XML: {error}") from error
    graphs = root.findall("{*}graph")
    if len(graphs) != 1 or root.find(".//{*}hyperedge") is not None:
        raise InputError(f"{name}: expected one graph, with no hyperedges")
    keys = {key.get("id", ""): key for key in root.findall("{*}key")}
    graph = GraphBuilder(name)
    groups, styles = set(), LiveStyles.of(root)
    for node in graphs[0].iterfind(".//{*}node"):
        if node.find("{*}graph") is None:
            graph.add_new_node(node.get("id", ""), _data(node, "node", keys))
        else:
            groups.add(node.get("id"))
    edges = [(g, edge) for g in root.iterfind(".//{*}graph") for edge in g.iterfind("{*}edge")]
    for holder, edge in edges:
        default = "--" if holder.get("edgedefault") == "undirected" else "->"
        tail, head = edge.get("source", ""), edge.get("target", "")
        place = f"{name}, edge from {tail} to {head}"
        if tail in groups or head in groups:
            raise _edge_to_group(place)
        stated = _data(edge, "edge", keys)
        if ends := styles.arrowheads(edge):
            stated |= _drawn_ends(*ends)
        graph.join(tail, arrow_from(stated, default, place), head, place)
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
        attributes[titles.get(key, key)] = _plain(data.text or "").strip()
    drawn = [label.text or "" for label in element.iterfind(".//{*}NodeLabel")]
    labels = (_plain(text).strip() for text in drawn + live_labels(element))
    if label := next(filter(None, labels), ""):
        attributes["label"] = label
    if (arrows := element.find(".//{*}Arrows")) is not None:
        attributes |= _drawn_ends(arrows.get("source"), arrows.get("target"))
    return text_attributes(attributes)
