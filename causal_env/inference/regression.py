"""Least squares from a covariance matrix, so that no regression touches the data again."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from causal_env.arrays import Bools, Floats, Integers

_MOST_CELLS = 2**20
"""Bounds the memory of the systems that are solved in one call."""


def slopes(covariance: Floats, outcome: int, regressors: Sequence[int]) -> Floats:
    """Return the coefficients of the outcome's regression, with an intercept, on the regressors.

    Examples
    --------
    >>> slopes(np.array([[4.0, 2.0], [2.0, 3.0]]), outcome=1, regressors=[0])
    array([0.5])
    """
    rows = covariance.take(regressors, axis=0)
    return solve(rows.take(regressors, axis=1), rows[:, outcome])


def unmixing(covariance: Floats, arrows: Bools) -> Floats:
    """Return the matrix that turns samples into each variable's residual on its parents."""
    weights = np.eye(len(arrows))
    for v in range(len(arrows)):
        parents = np.flatnonzero(arrows[:, v]).tolist()
        weights[parents, v] = -slopes(covariance, v, parents)
    return weights


def first_slopes(covariance: Floats, outcome: int, regressors: Sequence[Sequence[int]]) -> Floats:
    """Run many regressions, and return each one's first coefficient."""
    found = np.empty(len(regressors))
    for places, causes in stacks(regressors):
        gram = covariance[causes[:, :, None], causes[:, None]]
        found[places] = solve(gram, covariance[outcome, causes, None])[:, 0, 0]
    return found


def stacks(regressors: Sequence[Sequence[int]]) -> Iterator[tuple[Integers, Integers]]:
    """Stack the lists of each length but 0, for one call to solve. Yield their places too."""
    by_length = defaultdict(list)
    for place, own in enumerate(regressors):
        by_length[len(own)].append(place)
    by_length.pop(0, None)
    for length, places in by_length.items():
        at_once = _MOST_CELLS // length**2 + 1
        for first in range(0, len(places), at_once):
            some = places[first : first + at_once]
            yield np.array(some), np.array([regressors[place] for place in some])


def solve(matrix: Floats, right: Floats) -> Floats:
    """Solve a linear system; too few or collinear observations give the smallest solution."""
    try:
        return np.asarray(np.linalg.solve(matrix, right), float)
    except np.linalg.LinAlgError:
        return np.asarray(np.linalg.pinv(matrix) @ right, float)
