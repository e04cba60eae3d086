"""Tetrad's text, which causal-learn also writes: a list of nodes, then numbered edges."""

import re

from causal_env.errors import InputError
from causal_env.formats.graph.graph_file import ARROW_OF, GraphBuilder, GraphFile, circle_mark

NODES_HEADING = re.compile(r"(?im)^[ \t]*Graph Nodes:")
_EDGE = re.compile(r"(?:\d+\.\s+)?((?:(?!: ).)*?\S)\s+([<o-]-[>o-])\s+(.+)")


def read_tetrad(name: str, text: str) -> GraphFile:
    r"""Read the sections of nodes and edges. A node in parentheses is latent.

    Examples
    --------
    >>> read_tetrad("g", "Graph Nodes:\nA;B\n\nGraph Edges:\n1. A --- B\n").undirected
    (('A', 'B'),)
    """
    graph, section, seen = GraphBuilder(name), "", set()
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        place = f"{name}, line {number}"
        heading, colon, rest = line.partition(":")
        if colon and heading.lower() in ("graph nodes", "graph edges"):
            section, line = heading.lower(), rest.strip()
            if section in seen:
                raise InputError(f"{place}: a second graph starts here; keep one in the file")
            seen.add(section)
        if section == "graph nodes":
            # causal-learn lets a name hold spaces and commas, and parts names with semicolons.
            separator = next((mark for mark in ";," if mark in line), None)
            for node in filter(None, map(str.strip, line.split(separator))):
                latent = node.startswith("(") and node.endswith(")")
                graph.add_node(node[1:-1] if latent else node, {"latent": str(latent)})
        elif "graph edges" in seen and (edge := _EDGE.match(line)):
            _add_edge(graph, edge, place)
        elif section == "graph edges" and line:
            if not colon:
                raise InputError(f"{place}: expected an edge like '1. A --> B', not {line[:60]!r}")
            section = "notes"  # attributes and triples follow the edges
    if "graph edges" not in seen:
        raise InputError(f"{name}: the line 'Graph Edges:' is missing; add it above the edges")
    return graph.finish()


def _add_edge(graph: GraphBuilder, edge: re.Match[str], place: str) -> None:
    tail, arrow, head = edge.groups()
    while head not in graph.nodes and len(head.split()) > 1:
        head, _ = head.rsplit(maxsplit=1)  # properties, such as "dd nl", may follow the name
    if "o" in arrow:
        raise circle_mark(f"{place}, {tail} {arrow} {head}")
    graph.join(tail, ARROW_OF[arrow], head, place)
