"""How far from the truth the effects are that a claimed graph implies.

A variable's effect on Y is its slope in a regression of Y on it and its parents, or 0 if Y is one
of those. Where the claim leaves several parent sets possible, their squared errors are averaged.
"""

import math

import numpy as np

from causal_env.agent import Task
from causal_env.errors import LimitError
from causal_env.graphs.equivalence import local_orientations
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.inference.regression import first_slopes
from causal_env.worlds.world import World


def effect_error(claim: PartialDAG, world: World, task: Task) -> float | None:
    """Return the root mean square error over all variables, in sds of Y per sd.

    It is None if the world is not linear, or the claim leaves too many parent sets possible.
    """
    y = world.response
    if (truth := world.model.linear) is None:
        return None
    effects, sds = truth.effects[:, y] * truth.sds / truth.sds[y], truth.sds
    claim = claim.copy()
    claim.propagate()
    try:
        families = [
            [x, *parents]
            for x in claim.possible_ancestors(y)
            if x != y
            for parents in local_orientations(claim, x)
        ]
    except LimitError:
        return None
    causes = np.array([family[0] for family in families], int)
    regressed = [row for row, family in enumerate(families) if y not in family]
    slopes = np.zeros(len(families))
    slopes[regressed] = first_slopes(task.covariance, y, [families[row] for row in regressed])
    errors = slopes * sds[causes] / sds[y] - effects[causes]
    squares = effects**2  # the error of a variable that the claim gives no effect
    totals, parent_sets = np.bincount(causes, errors**2), np.bincount(causes)
    squares[causes] = totals[causes] / parent_sets[causes]
    squares[y] = 0
    return math.sqrt(squares.sum() / (len(effects) - 1))
