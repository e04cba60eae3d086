"""Graphs kept in tables: edge lists and adjacency matrices."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from causal_env.errors import InputError, unknown
from causal_env.files import UserFile
from causal_env.formats.graph.graph_file import ARROW_OF, GraphBuilder, GraphFile, arrow_from
from causal_env.formats.names import fold, matcher, tidy
from causal_env.formats.table import MissingColumnError, Table, read_table

MatrixDirection = Literal["row-to-column", "column-to-row"]

_FROM = ("from", "source", "cause", "parent", "tail")
_TO = ("to", "target", "effect", "child", "head")
_OTHER_KIND = re.compile(r"undirected|←|---?|[<o]--?[>o]?|--?o")
_ENTRIES = {"true": 1.0, "false": 0.0}


def read_edge_list(file: UserFile) -> GraphFile:
    """Read a table with an edge in each row. Further columns may give the edge's kind."""
    try:
        table = read_table(file, expect=[_FROM, _TO])
    except MissingColumnError:
        raise _no_edge_list(file) from None
    ends = table.column(*_FROM), table.column(*_TO)
    tails, heads = map(table.text, ends)
    others = {fold(column): table.cells[column] for column in table.columns if column not in ends}
    kinds = [key for key, cells in others.items() if any(map(_is_no_plain_arrow, cells))]
    graph, spellings = GraphBuilder(file.name), dict[str, str]()
    for row, (tail, head) in enumerate(zip(tails, heads, strict=True)):
        place = f"{file.name}, line {table.lines[row]}"
        if (fold(tail), fold(head)) == tuple(map(fold, ends)):
            continue  # the header again, where two lists were joined
        names = [_checked_name(name, spellings, place) for name in (tail, head)]
        attributes = {key: cells[row] for key, cells in others.items()}
        graph.add_edge(names[0], arrow_from(attributes, "->", place, kinds), names[1])
    if table.labels and not all(label.isdecimal() for label in table.labels):
        raise InputError(f"{file.name}: the first column has no name; name it, or delete it")
    return graph.finish()


def _is_no_plain_arrow(cell: str) -> bool:
    """Say whether a cell's column must be read as the edges' kinds, whatever its name."""
    word = fold(cell)
    return ARROW_OF.get(word) == "<->" or bool(_OTHER_KIND.fullmatch(word))


def _checked_name(typed: str, spellings: dict[str, str], place: str) -> str:
    """Catch slips that would split a variable in two, as no list of nodes can vouch for names."""
    name = tidy(typed)
    if name.startswith("#"):
        raise InputError(f"{place}: {name!r} looks commented out; delete the row, or the #")
    if (first := spellings.setdefault(fold(name).rstrip(".,;"), name)) != name:
        raise InputError(
            f"{place}: {name!r} differs from {first!r} so little that it may be the same "
            "variable; spell them alike, or rename one"
        )
    return name


def _no_edge_list(file: UserFile) -> InputError:
    """Say what a file seems to be, given that it has no edge list's header."""
    try:
        table = read_table(file)
        _, columns = _matrix_names(table)
        table.numbers(columns[-1], _ENTRIES)
    except InputError:
        return InputError(
            f"{file.name}: found no graph. An edge list needs the header from,to; arrows such as "
            "x -> y go inside dag { }; a matrix needs a header of names, and its direction "
            "(--matrix). DOT, GML, GraphML and Tetrad text are read too"
        )
    return InputError(
        f"{file.name}: this is a matrix, and programs disagree on which way its edges point; "
        "say --matrix row-to-column if a row's variable is the cause (networkx, bnlearn, igraph), "
        "or --matrix column-to-row if it is the effect (pcalg's amat, lingam)"
    )


def read_matrix(file: UserFile, direction: MatrixDirection) -> GraphFile:
    """Read a square table in which any entry but 0 is an edge, and 1 both ways is undirected."""
    table = read_table(file)
    rows, columns = _matrix_names(table)
    entries = np.column_stack([table.numbers(column, _ENTRIES) for column in columns])
    position = {name: row for row, name in enumerate(rows)}
    entries = entries[[position[name] for name in columns]]
    if direction == "column-to-row":
        entries = entries.T
    graph = GraphBuilder(file.name)
    for name in columns:
        graph.add_node(name)
    binary = np.isin(entries, (0, 1)).all()
    for a, b in np.argwhere(entries).tolist():
        if entries[b, a] and a != b and not binary:
            raise InputError(
                f"{table.place(position[columns[a]], columns[b])}: {columns[a]} and {columns[b]} "
                "have entries both ways, in a matrix that is not all 0 and 1. That is a cycle, or "
                "a code for edge marks; save the graph as an edge list or as Tetrad text"
            )
        graph.add_edge(columns[a], "--" if entries[b, a] else "->", columns[b])
    return graph.finish()


def _matrix_names(table: Table) -> tuple[Sequence[str], Sequence[str]]:
    """Give the variables of the rows and of the columns."""
    labels, columns = table.labels, table.columns
    if not labels and len(columns) - 1 == len(table) > 0:  # the corner cell has a name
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
    rows: dict[str, None] = {}
    for line, label in zip(table.lines, labels, strict=True):
        if (name := match(label)) is None:
            raise InputError(f"{table.name}, line {line}: {unknown('variable', label, columns)}")
        if name in rows:
            raise InputError(f"{table.name}, line {line}: {name!r} has a second row; keep one")
        rows[name] = None
    return list(rows), columns
