"""Least squares from a covariance matrix, so that no regression touches the data again."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from causal_env.arrays import Floats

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


def first_slopes(covariance: Floats, outcome: int, regressors: Sequence[Sequence[int]]) -> Floats:
    """Run many regressions, and return each one's first coefficient.

    Those of like size are solved in one call. The shorter ones are padded with extra variables that
    are independent of all others, and so change no coefficient.
    """
    sizes = np.fromiter(map(len, regressors), int, len(regressors))
    count, widest = len(covariance), sizes.max(initial=0)
    extended = np.eye(count + widest)
    extended[:count, :count] = covariance
    padded = np.full((len(sizes), widest), np.arange(count, count + widest))
    padded[np.arange(widest) < sizes[:, None]] = np.fromiter(chain(*regressors), int)
    found, waiting = np.empty(len(sizes)), (-sizes).argsort(kind="stable")
    while len(waiting):
        width = sizes[waiting[0]]
        fitting = _MOST_CELLS // width**2 + 1
        rows, waiting = waiting[:fitting], waiting[fitting:]
        used = padded[rows, :width]
        gram = extended.take(used[:, :, None] * len(extended) + used[:, None, :])
        found[rows] = solve(gram, extended[outcome].take(used)[:, :, None])[:, 0, 0]
    return found


def solve(matrix: Floats, right: Floats) -> Floats:
    """Solve a linear system; too few or collinear observations give the smallest solution."""
    try:
        return np.asarray(np.linalg.solve(matrix, right), float)
    except np.linalg.LinAlgError:
        return np.asarray(np.linalg.pinv(matrix) @ right, float)
