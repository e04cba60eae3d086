"""The true slope of Y on a treatment, in any world that can be sampled.

It is the change in Y's mean per unit of a variable, from the low end of its allowed values to the
high end. In a joint treatment, each other member is at either of its ends with equal chance.

Linear models have a closed form. In others both ends are simulated with the same noise, so the
error is the sd of the paired differences in Y over 100 times the range's width. That is 0 where
the mechanisms are linear, and about 0.005 sd of Y per sd if the differences have 2 sd of Y.
"""

from collections.abc import Sequence

import numpy as np

from causal_env.agent import Range, States
from causal_env.arrays import Floats
from causal_env.worlds.world import Request, World

DRAWS = 10_000


def true_slopes(world: World, treatment: Sequence[int], values: Sequence[Range | States]) -> Floats:
    """Return Y's slope on each member of a joint treatment, given all the allowed `values`."""
    causes = world.dag.ancestors(world.response)
    if linear := world.model.linear:
        exact = linear.slopes(list(treatment), world.response)
        return np.where([v in causes for v in treatment], exact, 0.0)  # not 1e-17, from rounding
    rng = np.random.default_rng(0)
    at_ends = {v: rng.choice([values[v].low, values[v].high], DRAWS) for v in treatment}

    def mean_at(v: int, value: float) -> float:
        assigned = at_ends | {v: np.full(DRAWS, value)}
        request = Request(assigned, world.response, DRAWS, np.random.default_rng(1))
        return float(world.model.intervene(request).y.mean())

    def slope(v: int) -> float:
        low, high = values[v].low, values[v].high
        return (mean_at(v, high) - mean_at(v, low)) / (high - low)

    return np.array([slope(v) if v in causes else 0.0 for v in treatment])


def true_sds(world: World) -> Floats:
    """Return the variables' standard deviations, which are simulated unless the model is linear."""
    if linear := world.model.linear:
        return linear.sds
    return np.asarray(world.model.observe(DRAWS, np.random.default_rng(0)).std(axis=0), float)
