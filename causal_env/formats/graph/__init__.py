"""Read a graph from any file or object that people keep one in. The content tells the format."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any, TypeAlias, get_args

from causal_env.errors import InputError, unknown
from causal_env.files import UserFile
from causal_env.formats.graph.dot import read_dot
from causal_env.formats.graph.dot_text import find_opening
from causal_env.formats.graph.edge_list import FROM, TO, has_edge_header, read_edge_list
from causal_env.formats.graph.exchange import GML_OPENING, GRAPHML_OPENING, read_gml, read_graphml
from causal_env.formats.graph.graph_file import GraphFile, no_graph
from causal_env.formats.graph.matrix import MatrixDirection, read_matrix
from causal_env.formats.graph.model_string import MODEL_STRING, read_model_string
from causal_env.formats.graph.node_link import JSON_OPENING, read_node_link
from causal_env.formats.graph.objects import graph_of_object
from causal_env.formats.graph.pairs import read_pairs, read_sif
from causal_env.formats.graph.tetrad import NODES_HEADING, read_tetrad
from causal_env.formats.reading import is_text, read_table
from causal_env.formats.table import MissingColumnError

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

__all__ = ["GraphFile", "GraphSource", "MatrixDirection", "read_graph"]

GraphSource: TypeAlias = (
    "UserFile | str | PathLike[str] | nx.Graph[Any] | pd.DataFrame | Collection[Sequence[Any]]"
)
_Format = tuple[Callable[[str], object], Callable[[str, str], GraphFile]]

_ARROW_BETWEEN_NAMES = re.compile(r'[\w"}][ \t]*+(?:<?--?>|<--?|---?|[→←↔])[ \t]*+[\w"{]')
_ANNOUNCED: tuple[_Format, ...] = (
    (JSON_OPENING.search, read_node_link),
    (GRAPHML_OPENING.search, read_graphml),
    (find_opening, read_dot),
    (NODES_HEADING.search, read_tetrad),
    (GML_OPENING.search, read_gml),
)
# A table's cells may hold arrows and brackets too, so these come last.
_UNANNOUNCED: tuple[_Format, ...] = (
    (MODEL_STRING.search, read_model_string),
    (_ARROW_BETWEEN_NAMES.search, read_dot),
)


def read_graph(
    file: GraphSource, matrix: MatrixDirection | None = None, variables: Collection[str] = ()
) -> GraphFile:
    r"""Read a graph from a file, or take one from memory.

    Parameters
    ----------
    file
        A file or its path: dagitty text, bare arrows, DOT, GML, GraphML, node-link JSON, Tetrad
        text, SIF, a bnlearn model string, an edge list or a matrix. Or a networkx graph, a list of
        (cause, effect) pairs, or a DataFrame that is an edge list or a matrix.
    matrix
        For a matrix, and only for one: ``"row-to-column"`` if a row's variable is the cause, or
        ``"column-to-row"`` if it is the effect. There is no default, as programs disagree.
    variables
        The data's columns. With them, a file may also be bare pairs of names: undirected edges.

    Notes
    -----
    **Marks.** ``exposure`` and ``outcome`` are written as ``latent`` is. DoWhy's ``observed="no"``
    and its label ``Unobserved Confounders`` also mean latent. dagitty's ``adjusted`` is ignored.
    Its ``selected``, ``mag`` and ``pag``, and edges with a circle mark, are refused.

    **Names.** GML and GraphML nodes go by their ``name`` or ``label``, or else by their id. DOT and
    JSON nodes go by their id or, if all ids are numbers, by their label. A group is no variable.

    **dagitty and DOT** each follow their own grammar, and text around the graph is passed over.
    Among bare arrows, start a note with ``#``. As in Graphviz, ``strict`` merges the edges of a
    pair, so leave it out to keep both an arrow and a confounder. ``style=invis`` is no edge, and
    ``style=dashed`` is an ordinary one.

    **Edge lists** have the header ``from,to``, ``source,target``, ``cause,effect``,
    ``parent,child`` or ``tail,head``. The column ``type`` may hold ``->``, ``<-``, ``<->``, ``--``,
    ``directed``, ``bidirected`` or ``undirected``. A row is no edge if its ``weight``, ``value``,
    ``present``, bnlearn's ``strength`` or the like is 0 or false. Other columns are ignored, unless
    they may give an edge's kind or switch it off. An edge that is listed both ways is a cycle.

    **Matrices** hold weights, or true and false. Rows have labels, or follow the header's order.
    Save causal-learn's edge-mark codes as Tetrad text instead.

    **In networkx**, ``latent=True`` and ``type="bidirected"`` mean what they do in a file. Weights,
    and notes such as ``type="inhibits"``, are ignored.

    Examples
    --------
    >>> graph = read_graph(UserFile("edges.csv", b"from,to,type\nx,y,\nx,y,<->\ny,z,--\n"))
    >>> graph.directed, graph.bidirected, graph.undirected
    ((('x', 'y'),), (('x', 'y'),), (('y', 'z'),))
    >>> read_graph([("dose", "cure")]).nodes
    ('dose', 'cure')
    """
    if matrix is not None and matrix not in get_args(MatrixDirection):
        raise InputError(unknown("matrix direction", matrix, get_args(MatrixDirection)))
    if isinstance(file, str | PathLike):
        file = UserFile.read(fspath(file))
    if not isinstance(file, UserFile):
        return graph_of_object(file, matrix)
    text = file.text().replace("\r\n", "\n").replace("\r", "\n") if is_text(file) else ""
    if file.suffix == ".sif":
        return read_sif(file.name, text)
    is_table = matrix or has_edge_header(text)
    formats = _ANNOUNCED if is_table else _ANNOUNCED + _UNANNOUNCED
    for recognizes, reader in formats:
        if recognizes(text):
            if matrix:
                raise InputError(f"{file.name}: this is not a matrix; leave out its direction")
            return reader(file.name, text)
    if matrix:
        return read_matrix(read_table(file), matrix)
    with suppress(MissingColumnError):
        return read_edge_list(read_table(file, expect=[FROM, TO]))
    try:
        table = read_table(file)
    except InputError:
        raise no_graph(file.name) from None
    if variables and len(table.columns) == 2 and not table.labels:
        return read_pairs(table, variables)
    raise no_graph(file.name)
