"""Settings that take a Python object in place of a file's path.

A scenario is stored, fingerprinted and sent to workers as settings and files. So a pgmpy model or a
graph is checked as it is, then kept as a JSON record that loses no name or digit, and that does not
depend on the order in which it was built.
"""

import json
from os import PathLike
from typing import Annotated, Any

import numpy as np
import pydantic

from causal_env.errors import InputError
from causal_env.files import UserFile
from causal_env.formats.graph import MatrixDirection, read_graph
from causal_env.formats.graph.node_link import to_node_link
from causal_env.settings import FileSetting
from causal_env.worlds.sources.published import published_network

INTERCEPT = "(Intercept)"


def is_pgmpy_model(model: Any) -> bool:
    """Recognize a Bayesian network without importing pgmpy."""
    return hasattr(model, "get_cpds") and hasattr(model, "check_model")


def node_names(graph: Any) -> dict[Any, str]:
    """Name each node of a networkx graph."""
    names = {node: str(node) for node in graph.nodes}
    if len(set(names.values())) < len(names):
        raise InputError("two nodes of the graph print alike; give each a name of its own")
    return names


def _network_file(model: Any) -> Any:
    if not is_pgmpy_model(model):
        return published_network(model)
    cpds = {cpd.variable: cpd for cpd in model.get_cpds()}
    for node in model.nodes:
        if node not in cpds:
            raise InputError(f"the pgmpy model has no CPD for {node!r}; add one, or fit the model")
    try:
        model.check_model()
    except ValueError as error:
        raise InputError(f"the pgmpy model fails its check_model(): {error}") from None
    names = node_names(model)
    if all(hasattr(cpd, "beta") for cpd in cpds.values()):
        content = {"cpds": {names[node]: _regression(cpd) for node, cpd in cpds.items()}}
    elif all(hasattr(cpd, "cardinality") for cpd in cpds.values()):
        content = {"tables": {names[node]: _table(cpd) for node, cpd in cpds.items()}}
    else:
        raise InputError("the pgmpy model must be discrete or linear-Gaussian")
    return UserFile("the pgmpy model", json.dumps(content, sort_keys=True).encode())


def _regression(cpd: Any) -> dict[str, Any]:
    parents = list(map(str, cpd.evidence))
    coefficients = zip([INTERCEPT, *parents], cpd.beta, strict=True)
    return {
        "parents": sorted(parents),
        "coefficients": {name: [float(weight)] for name, weight in coefficients},
        "variance": [float(cpd.std) ** 2],
    }


def _table(cpd: Any) -> dict[str, Any]:
    names = list(map(str, cpd.variables))  # the variable itself comes first
    axes = sorted(range(1, len(names)), key=names.__getitem__)
    return {
        "parents": [names[axis] for axis in axes],
        "probabilities": np.asarray(cpd.values, float).transpose([*axes, 0]).tolist(),
    }


def storable_graph(graph: Any, matrix: MatrixDirection | None = None) -> Any:
    """Give a path as it is, and a graph from memory as a record of its nodes, marks and edges."""
    if isinstance(graph, str | PathLike | UserFile):
        return graph
    taken = read_graph(graph, matrix)
    return UserFile(taken.name, to_node_link(taken))


NetworkSetting = Annotated[FileSetting, pydantic.BeforeValidator(_network_file)]
"""A path, a published network's name, or a pgmpy model."""

GraphSetting = Annotated[FileSetting, pydantic.BeforeValidator(storable_graph)]
"""A path, a list of [cause, effect] pairs, a networkx graph or a DataFrame."""
