"""Make a scenario from a model that is at hand in a script or a notebook."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from causal_env.errors import InputError
from causal_env.lab.scenario import Scenario
from causal_env.settings import parse
from causal_env.worlds.sources.pgmpy_models import is_pgmpy_model


def scenario_from(
    model: Any,
    response: str | int,
    *,
    name: str = "mine",
    goal: str | None = None,
    lab: Mapping[str, Any] | None = None,
    score: Mapping[str, Any] | None = None,
    **world: Any,
) -> Scenario:
    """Make a scenario that plays your own model. It keeps a copy of all that it is given.

    Parameters
    ----------
    model
        A pgmpy network, or a networkx graph with a function ``mechanism`` on each node, or the
        path of a file with either. Together with ``data``, a plain graph: networkx, a list of
        pairs, a DataFrame of edges or a matrix, or a graph file's path.
    response
        Y's name.
    name
        What results call the scenario. Seeds derive from it.
    goal
        Such as ``"estimate"`` or ``"optimize"``; by default the one that suits the start.
    lab, score
        Those tables of a scenario file.
    **world
        Further keys of its ``[world]`` table, such as ``costs``. ``data`` is a DataFrame or a path:
        add ``mechanisms`` to fit the graph to it, or ``condition`` to replay it.

    Examples
    --------
    >>> import networkx as nx
    >>> graph = nx.DiGraph([("dose", "cure")])
    >>> graph.add_node("dose", mechanism=lambda parents, rng, n: rng.normal(size=n))
    >>> graph.add_node("cure", mechanism=lambda parents, rng, n: rng.normal(parents["dose"] ** 3))
    >>> scenario_from(graph, "cure", costs={"dose": 5}, lab={"budget": 10}).world.kind
    'python'
    """
    world = {**_source(model, world), "response": str(response), **world}
    table = {"name": name, "world": world, "lab": lab or {}, "score": score or {}}
    if goal:
        table["goal"] = goal
    return parse(Scenario, table, f"scenario {name!r}")


def _source(model: Any, keys: Mapping[str, Any]) -> dict[str, Any]:
    if "data" in keys:
        # No default: a table that holds experiments must not be fitted as if it were observations.
        if ("mechanisms" in keys) == ("condition" in keys):
            raise InputError(
                'with data, give either mechanisms="linear", "nonlinear" or "discrete" to fit the '
                'graph to it, or condition="column" to replay it'
            )
        return {"kind": "fitted" if "mechanisms" in keys else "replay", "graph": model}
    if "mechanisms" in keys or "condition" in keys:
        raise InputError("to fit or replay a graph, also give data, a DataFrame or a table's path")
    if isinstance(model, str | Path):
        return {"kind": "python" if Path(model).suffix == ".py" else "network", "path": model}
    if is_pgmpy_model(model):
        return {"kind": "network", "path": model}
    if not hasattr(model, "is_directed"):
        raise InputError(
            "the model must be a pgmpy network, a networkx graph with a mechanism on each node, or "
            f"a file's path, not this {type(model).__name__}; a list of edges also needs data"
        )
    return {"kind": "python", "graph": model}
