"""Adjacency matrices."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from causal_env.errors import InputError
from causal_env.formats.graph.graph_file import GraphBuilder, GraphFile
from causal_env.formats.names import matcher
from causal_env.formats.table import TRUTH_VALUES, Table
from causal_env.wording import some

MatrixDirection = Literal["row-to-column", "column-to-row"]


def read_matrix(table: Table, direction: MatrixDirection) -> GraphFile:
    """Read a square table, whose rows may be labelled and in any order.

    Any entry but 0 is an edge, and 1 both ways is an undirected one.
    """
    rows, variables = _matrix_names(table)
    entries = np.column_stack([table.numbers(column, TRUTH_VALUES) for column in variables])
    position = {name: row for row, name in enumerate(rows)}
    entries = entries[[position[name] for name in variables]]
    if direction == "column-to-row":
        entries = entries.T
    graph = GraphBuilder(table.name)
    for variable in variables:
        graph.add_new_node(variable)
    binary = np.isin(entries, (0, 1)).all()
    for a, b in np.argwhere(entries).tolist():
        tail, head = variables[a], variables[b]
        if entries[b, a] and a != b and not binary:
            raise InputError(
                f"{table.place(position[tail], head)}: {tail} and {head} have entries both ways, "
                "in a matrix that is not all 0 and 1. That is a cycle, or a code for edge marks; "
                "save the graph as an edge list or as Tetrad text"
            )
        graph.add_edge(tail, "--" if entries[b, a] else "->", head)
    return graph.finish()


def _matrix_names(table: Table) -> tuple[Sequence[str], Sequence[str]]:
    """Give the variables of the rows and of the columns."""
    labels, columns = table.labels, table.columns
    corner_has_name = len(table) > 0 and len(columns) == len(table) + 1
    if not labels and corner_has_name:
        labels, columns = table.text(columns[0]), columns[1:]
        if all(label in ("0", "1") for label in labels) and set(labels) != set(columns):
            labels, columns = (), table.columns  # no labels after all: a row is missing
    if len(columns) != len(table):
        raise InputError(
            f"{table.name}: a matrix has a row for each variable, but this has {len(columns)} "
            f"columns and {len(table)} rows"
        )
    match = matcher(columns)
    counting = [[str(row + first) for row in range(len(table))] for first in (0, 1)]
    if not labels or (list(labels) in counting and not any(map(match, labels))):
        return columns, columns
    rows = [match(label) or label for label in labels]
    if missing := [repr(name) for name in columns if name not in rows]:
        raise InputError(
            f"{table.name}: no row is labelled {some(missing)}; a matrix has one for each column"
        )
    return rows, columns
