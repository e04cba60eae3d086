"""Guesses at the effects that a claim leaves unidentified, and at the best intervention."""

from collections.abc import Collection

import numpy as np

from causal_env.agent import States, Task
from causal_env.graphs.equivalence import essential_graph
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.graphs.readings import Reading, Readings, relevant_components
from causal_env.graphs.weighted_class import WeightedComponent
from causal_env.inference.estimators.base import Estimator

_OUTSIDE_THE_CLASS = 1e-9
"""The weight of a reading that no DAG of the class has, which only a wrong claim allows."""
_POINTS_ON_A_CURVE = 9

Shares = dict[int, dict[Reading, float]]


def reading_shares(readings: Readings, claim: PartialDAG, variables: Collection[int]) -> Shares:
    """Weigh the readings that the claim allows each variable, by how many DAGs have each."""
    start = essential_graph(readings.member)
    shares: dict[tuple[int, Reading], float] = {}
    for part in relevant_components(start, readings.response):
        if not (asked := set(part).intersection(variables)):
            continue
        component = WeightedComponent(start, part, readings)
        for x in asked:
            pairs = zip(component.readings[x], component.reading_probabilities(x), strict=True)
            shares |= {(x, reading): share for reading, share in pairs}
    return {
        x: {r: shares.get((x, r), _OUTSIDE_THE_CLASS) for r in readings.possible(claim, x)}
        for x in variables
    }


def guessed_effects(estimator: Estimator, shares: Shares) -> dict[int, float]:
    """Average each variable's effect over its readings."""
    return {
        x: float(np.average([estimator.effect(x, r) for r in own], weights=[*own.values()]))
        for x, own in shares.items()
    }


def guessed_best(estimator: Estimator, shares: Shares) -> dict[int, float]:
    """Return the one variable and value that promise the most, or none if nothing helps."""
    task, best, most = estimator.task, {}, 0.0
    for x, own in shares.items():
        for value in values_to_try(task, x, estimator.straight):
            shifts = [estimator.shift(x, reading, value, [])[0] for reading in own]
            if (gain := task.sign * float(np.average(shifts, weights=[*own.values()]))) > most:
                best, most = {x: value}, gain
    return best


def values_to_try(task: Task, x: int, straight: bool) -> list[float]:
    """List x's states, or the ends of its range, with points between if effects may be curved."""
    allowed = task.values[x]
    if straight or isinstance(allowed, States):
        return sorted(set(map(float, allowed)))
    return sorted(set(np.linspace(*allowed, _POINTS_ON_A_CURVE).tolist()))
