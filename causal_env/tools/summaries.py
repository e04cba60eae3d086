"""What a model may see of a visit, as plain data. Nothing here reads the world."""

import math
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd

from causal_env.agent import Experiment, Result, States, Task, Treatment, Varied
from causal_env.agent.experiment import WORDS
from causal_env.arrays import Floats
from causal_env.graphs.partial_dag import Edge, named
from causal_env.tools.visit import BadCallError, Visit

Answer = dict[str, Any]

_MOST_GROUPS = 12


def variable(task: Task, v: int) -> Answer:
    """Describe what a variable costs, and what it may be set to."""
    allowed = task.values[v]
    described: Answer = {"name": task.names[v], "cost": task.costs[v]}
    if isinstance(allowed, States):
        described["states"] = allowed
    else:
        described.update(low=allowed.low, high=allowed.high)
    if task.stock and task.stock[v] < math.inf:
        described["most_purchases"] = task.stock[v]
    return described


def graph(visit: Visit, variables: Collection[int]) -> Answer:
    """List the starting graph's edges at these variables."""
    start, task, wanted = visit.setup.start, visit.task, set(variables)

    def touching(edges: Iterable[Edge]) -> list[tuple[str, str]]:
        return named([edge for edge in edges if wanted.intersection(edge)], task.names)

    edges = {
        "arrows": touching(start.directed_edges()),
        "undirected": touching(start.undirected_edges()),
    }
    if task.diagram:
        edges["confounded"] = touching(task.diagram.bidirected)
    return edges


def settings(task: Task, do: Treatment) -> Answer:
    """Write what is set as the tools take it."""
    return {task.names[v]: WORDS[x] if isinstance(x, Varied) else x for v, x in do.items()}


def offer(task: Task, experiment: Experiment) -> Answer:
    """Describe an experiment that could be bought."""
    samples, cost = experiment.sample_count(task), experiment.price(task)
    return {"do": settings(task, experiment.do), "samples": samples, "cost": cost}


def outcome(visit: Visit, number: int) -> Answer:
    """Say what an experiment set, and what the response did."""
    task, result = visit.task, visit.result(number)
    do = result.do if task.values_known else dict.fromkeys(result.do, math.nan)
    told = {"experiment": number, "do": settings(task, do), **_moments(task, result.y)}
    assigned = np.column_stack(list(result.assigned.values()))
    groups = np.unique(assigned, axis=0)
    if task.values_known and 1 < len(groups) <= _MOST_GROUPS:
        told["by_value"] = []
        for values in groups:
            do = dict(zip(result.assigned, values, strict=True))
            y = result.y[(assigned == values).all(axis=1)]
            told["by_value"].append({"do": settings(task, do), **_moments(task, y)})
    return told


def _moments(task: Task, y: Floats) -> Answer:
    samples, allowed = pd.Series(y), task.values[task.response]
    moments: Answer = {"mean": samples.mean(), "sd": samples.std(), "count": len(y)}
    if isinstance(allowed, States):
        moments["state_counts"] = [np.count_nonzero(y == state) for state in allowed]
    return moments


def data(visit: Visit, experiment: int | None, names: list[str] | None) -> pd.DataFrame:
    """Return some columns of the observations or of an experiment, or else all that it has."""
    task = visit.task
    if experiment is None:
        table = pd.DataFrame(task.data, columns=task.names, copy=False)
    else:
        table = _measured(task, visit.result(experiment))
    if not names:
        return table
    wanted = [task.names[v] for v in visit.positions(names)]
    for name in wanted:
        if name not in table:
            raise BadCallError(
                f"that experiment has no {name}, but only {', '.join(table.columns)}"
            )
    return table[wanted]


def _measured(task: Task, result: Result) -> pd.DataFrame:
    if result.data is not None:
        return pd.DataFrame(result.data, columns=task.names, copy=False)
    columns = dict(result.assigned) if task.values_known else {}
    columns[task.response] = result.y
    return pd.DataFrame({task.names[v]: values for v, values in columns.items()})
