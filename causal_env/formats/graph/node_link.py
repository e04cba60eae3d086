"""Node-link JSON, as networkx and d3 write it. A scenario stores a graph from memory in it too.

networkx's reader forgets which end of an edge is which in an undirected graph, keeps one edge of a
pair that has an arrow and a confounder, and invents a node for a mistyped end.
"""

import json
import re
from collections.abc import Sequence
from typing import Any

from causal_env.errors import InputError
from causal_env.formats.graph.graph_file import GraphBuilder, GraphFile, arrow_from, text_attributes

JSON_OPENING = re.compile(r'\A\s*\{\s*"[^"]*"\s*:')


def read_node_link(name: str, text: str) -> GraphFile:
    """Read ``nodes``, and ``edges`` or ``links``, which are arrows if ``directed`` is true."""
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{name}: this JSON nests too deeply to be a graph") from None
    nodes, edges = content.get("nodes"), content.get("edges", content.get("links"))
    if not (_are_records(nodes) and _are_records(edges, "source", "target")):
        raise InputError(
            f'{name}: a graph in JSON needs "nodes", each with an "id", and "edges" or "links", '
            'each with a "source" and a "target", as networkx\'s node_link_data gives them'
        )
    graph = GraphBuilder(name)
    for position, node in enumerate(nodes):  # d3 may refer to nodes by their position
        graph.add_new_node(str(node.get("id", position)), text_attributes(node))
    default = arrow_from(text_attributes({"directed": content.get("directed")}), "--", name)
    for edge in edges:
        tail, head = str(edge["source"]), str(edge["target"])
        place = f"{name}, edge from {tail} to {head}"
        graph.join(tail, arrow_from(text_attributes(edge), default, place), head, place)
    return graph.finish(labelled=all(map(str.isdecimal, graph.nodes)))


def to_node_link(graph: GraphFile) -> bytes:
    """Give all that a graph says, in a form that does not depend on the order of its parts."""
    roles = {role: set(getattr(graph, role)) for role in ("latent", "exposure", "outcome")}
    nodes = [
        {"id": node} | {role: True for role in roles if node in roles[role]}
        for node in sorted(graph.nodes)
    ]
    kinds: dict[str, Sequence[Sequence[str]]] = {
        "directed": sorted(graph.directed),
        "undirected": sorted(map(sorted, graph.undirected)),
        "bidirected": sorted(map(sorted, graph.bidirected)),
    }
    edges = [{"source": a, "target": b, "type": kind} for kind in kinds for a, b in kinds[kind]]
    return json.dumps({"directed": True, "nodes": nodes, "edges": edges}).encode()


def _are_records(items: Any, *keys: str) -> bool:
    return isinstance(items, list) and all(
        isinstance(item, dict) and item.keys() >= set(keys) for item in items
    )
