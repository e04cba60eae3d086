"""Graphs that are at hand in Python: networkx graphs, lists of edges and DataFrames."""

import re
from collections.abc import Collection, Mapping, Set
from typing import Any

from causal_env.errors import InputError
from causal_env.formats.graph.edge_list import FROM, TO, read_edge_list
from causal_env.formats.graph.graph_file import (
    ARROW_KEYS,
    ARROW_OF,
    TRUTH,
    GraphBuilder,
    GraphFile,
    arrow_from,
    is_no_plain_arrow,
    no_graph,
    text_attributes,
)
from causal_env.formats.graph.matrix import MatrixDirection, read_matrix
from causal_env.formats.names import fold
from causal_env.formats.reading import frame_table
from causal_env.formats.table import Table

_NAME = "the graph"
_HINT_OF_NO_ARROW = re.compile(r"bi-?dir|undir|confound|correl|covar|latent|hidden|unobserved")


def graph_of_object(graph: Any, matrix: MatrixDirection | None) -> GraphFile:
    """Take a graph from memory. Each variable is named as it prints."""
    if hasattr(graph, "columns"):
        return _of_table(frame_table(graph, _NAME), matrix)
    if hasattr(graph, "is_directed"):
        return _of_networkx(graph)
    if isinstance(graph, list | tuple | Set):
        return _of_pairs(graph)
    raise InputError(
        "give a file's path, or a list of [cause, effect] pairs, a networkx graph or a DataFrame, "
        f"not this {type(graph).__name__}"
    )


def _of_networkx(graph: Any) -> GraphFile:
    builder = GraphBuilder(_NAME)
    for node, attributes in graph.nodes(data=True):
        builder.add_new_node(str(node), _about_role(attributes))
    for role in ("latent", "exposure", "outcome"):  # pgmpy keeps these beside the nodes
        for node in getattr(graph, f"{role}s", ()):
            builder.add_node(str(node), {role: "true"})
    default = "->" if graph.is_directed() else "--"
    for a, b, attributes in graph.edges(data=True):
        arrow = arrow_from(_about_kind(attributes), default, f"{_NAME}, edge {(a, b)}")
        builder.add_edge(str(a), arrow, str(b))
    return builder.finish()


def _about_role(attributes: Mapping[Any, Any]) -> dict[str, str]:
    """Leave out a user's own notes, such as ``treatment="aspirin"``."""
    return {
        key: word
        for key, word in text_attributes(attributes).items()
        if key not in ("exposure", "treatment", "outcome") or fold(word) in TRUTH
    }


def _about_kind(attributes: Mapping[Any, Any]) -> dict[str, str]:
    """Leave out a user's own notes, such as ``type="inhibits"``."""
    return {
        key: word
        for key, word in text_attributes(attributes).items()
        if key not in ARROW_KEYS
        or fold(word) in ARROW_OF
        or is_no_plain_arrow(word)
        or _HINT_OF_NO_ARROW.search(fold(word))
    }


def _of_pairs(edges: Collection[Any]) -> GraphFile:
    for edge in edges:
        if not isinstance(edge, list | tuple) or len(edge) != 2:
            raise InputError(f"write each edge as [cause, effect], not {edge!r}")
    pairs = [(str(cause), str(effect)) for cause, effect in edges]
    builder = GraphBuilder(_NAME)
    for cause, effect in sorted(pairs) if isinstance(edges, Set) else pairs:
        builder.add_edge(cause, "->", effect)
    return builder.finish()


def _of_table(table: Table, matrix: MatrixDirection | None) -> GraphFile:
    if matrix:
        return read_matrix(table, matrix)
    if table.find(*FROM) and table.find(*TO):
        return read_edge_list(table)
    raise no_graph(_NAME)
