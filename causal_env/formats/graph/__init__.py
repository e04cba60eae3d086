"""Read a graph from any file that people keep one in. The content tells the format."""

from typing import get_args

from causal_env.errors import InputError, unknown
from causal_env.files import UserFile
from causal_env.formats.graph.dot import OPENING, read_dot
from causal_env.formats.graph.exchange import GML_OPENING, GRAPHML_OPENING, read_gml, read_graphml
from causal_env.formats.graph.graph_file import GraphFile
from causal_env.formats.graph.tables import MatrixDirection, read_edge_list, read_matrix
from causal_env.formats.graph.tetrad import NODES_HEADING, read_tetrad
from causal_env.formats.table import refuse_workbook

__all__ = ["GraphFile", "MatrixDirection", "read_graph"]

_READERS = (
    (GRAPHML_OPENING, read_graphml),
    (OPENING, read_dot),
    (NODES_HEADING, read_tetrad),
    (GML_OPENING, read_gml),
)


def read_graph(file: UserFile, matrix: MatrixDirection | None = None) -> GraphFile:
    r"""Read dagitty text, DOT, GML, GraphML, Tetrad text, an edge list or a matrix.

    Parameters
    ----------
    file
        The file.
    matrix
        For a matrix, and only for one: ``"row-to-column"`` if a row's variable is the cause, or
        ``"column-to-row"`` if it is the effect. There is no default, as programs disagree.

    Examples
    --------
    >>> graph = read_graph(UserFile("edges.csv", b"from,to,type\nx,y,\nx,y,<->\ny,z,--\n"))
    >>> graph.directed, graph.bidirected, graph.undirected
    ((('x', 'y'),), (('x', 'y'),), (('y', 'z'),))
    """
    if matrix is not None and matrix not in get_args(MatrixDirection):
        raise InputError(unknown("matrix direction", matrix, get_args(MatrixDirection)))
    refuse_workbook(file)
    text = file.text().replace("\r\n", "\n").replace("\r", "\n")
    for opening, reader in _READERS:
        if opening.search(text):
            if matrix:
                raise InputError(f"{file.name}: this is not a matrix; leave out its direction")
            return reader(file.name, text)
    return read_matrix(file, matrix) if matrix else read_edge_list(file)
