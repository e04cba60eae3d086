"""A user's causal graph and a table of its variables, as fitted and replayed worlds read them."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
import pydantic

from causal_env.arrays import Floats
from causal_env.errors import InputError, LimitError
from causal_env.files import UserFile
from causal_env.formats.graph import MatrixDirection, read_graph
from causal_env.formats.graph.node_link import to_node_link
from causal_env.formats.missing import missing_among
from causal_env.formats.names import fold
from causal_env.formats.numerals import loose_number
from causal_env.formats.table import Table, describe_gap
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.settings import FileSetting
from causal_env.wording import some
from causal_env.worlds.sources.named_model import FixedModelSource, NamedModel, checked_dag
from causal_env.worlds.sources.table_extract import (
    TableExtract,
    TableSetting,
    WholeTable,
    whole_table,
)

MAX_STATES = 100


class MeasuredSource(FixedModelSource):
    """The keys that name a graph and a table.

    Attributes
    ----------
    graph
        The true DAG: a path, a list of [cause, effect] pairs, a networkx graph or a DataFrame.
    matrix
        Which way the edges point, if the graph is a matrix.
    data
        A column for each of the graph's variables. Other columns are neither read nor stored.
    """

    graph: FileSetting
    matrix: MatrixDirection | None = None
    data: TableSetting

    @pydantic.model_validator(mode="before")
    @classmethod
    def _graph_as_file(cls, table: Any) -> Any:
        """Keep a graph from memory as a file of its nodes, marks and edges."""
        if isinstance(table.get("graph"), str | PathLike | UserFile | None):
            return table
        graph = read_graph(table["graph"], table.get("matrix"))
        return table | {"graph": UserFile(graph.name, to_node_link(graph)), "matrix": None}

    @abstractmethod
    def read(self, whole: WholeTable) -> tuple[TableExtract, NamedModel]:
        """Return the part of the table that the world reads, and its model, from a cache."""

    def load(self) -> NamedModel:
        _, model = self.read(whole_table(self.data))
        return model

    def model_post_init(self, context: object, /) -> None:
        extract, _ = self.read(whole_table(self.data))
        object.__setattr__(self, "data", extract)


def read_dag(file: UserFile, matrix: MatrixDirection | None) -> tuple[tuple[str, ...], PartialDAG]:
    """Read a graph that must be a DAG of measured variables."""
    graph = read_graph(file, matrix)
    if graph.undirected:
        edges = some([f"{a} -- {b}" for a, b in graph.undirected])
        raise InputError(
            f"{file.name}: a world's graph is the truth, but this has undirected edges, {edges}; "
            "give each a direction"
        )
    if hidden := graph.hidden_causes():
        raise InputError(
            f"{file.name}: this kind of world has no hidden causes, but the graph has "
            f"{some(hidden)}; remove them"
        )
    return checked_dag(file.name, graph.nodes, graph.directed)


def read_columns(table: Table, names: Sequence[str], discrete: bool) -> Floats:
    """Read a column for each variable: numbers, or the number of each cell's state."""
    if not discrete:
        return table.array(names)
    usable, faults = table.read_each(names, partial(_states, table))
    table.refuse(faults)
    table.refuse_summaries({})
    return np.column_stack(list(usable.values()))


def _states(table: Table, name: str) -> Floats:
    """Number the states: by value among numbers, and alphabetically among words."""
    cells = table.text(name, gaps=True)
    words = {cell: fold(cell) for cell in dict.fromkeys(cells)}
    missing = missing_among(set(words.values()))
    if gaps := [cell for cell, word in words.items() if word in missing]:
        place = table.place(cells.index(gaps[0]), name)
        raise InputError(f"{place}: {describe_gap(gaps[0])}; fill it in, or delete the row")
    if len(words) > 1 and len(set(words.values())) == 1:
        raise InputError(
            f"{table.name}: column {name!r} holds only {some(list(map(repr, words)))}, which are "
            "one state, as letter case is ignored; if they differ, number them"
        )
    numeric = all(np.isfinite(loose_number(word)) for word in words)
    keys = table.measurements(name) if numeric else np.array([words[cell] for cell in cells])
    states, numbered = np.unique(keys, return_inverse=True)
    if len(states) > MAX_STATES:
        raise LimitError(
            f"{table.name}: column {name!r} has {len(states):,} distinct values, and a discrete "
            f"variable may have {MAX_STATES}; group them, or treat the data as continuous"
        )
    return numbered.astype(float)
