"""What a column's numbers give away: a wild value, or whole numbers that are codes."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtri, stdtrit

from causal_env.arrays import Floats, standardized

_MOST_WILD = 3
_FEWEST_TAME = 10
_WILD_RATE = 1e-4
_MOST_ROWS = 20_000
_CODE_RATE = 0.01
"""How often a true amount should be taken for a category."""
_LEAST_BEND = 0.05
"""The share of the differences between levels that a line must miss. A rounded amount has less."""


def wild_rows(values: Floats) -> NDArray[np.intp]:
    """Find up to three values that stand far apart from all the others, as a typing slip does.

    A skewed column, such as a concentration, is judged by its logarithm.

    Examples
    --------
    >>> wild_rows(np.array([9.1, 10.4, 11.2, 98.0, 8.7, 10.0, 9.5, 12.1, 10.9, 9.9, 10.2])).tolist()
    [3]
    """
    most = min(_MOST_WILD, len(values) // _FEWEST_TAME)
    order = np.argpartition(-abs(values - np.median(values)), range(most + 1))
    for count in range(most, 0, -1):
        suspects, rest = values[order[:count]], values[order[count:]]
        if _apart(suspects, rest) and not _in_a_long_tail(suspects, rest):
            return np.sort(order[:count])
    return order[:0]


def _apart(suspects: Floats, rest: Floats) -> bool:
    gap = np.maximum(suspects - rest.max(), rest.min() - suspects).min()
    if not gap > np.ptp(rest) / 2 > 0:
        return False
    if len(levels := np.unique(rest)) < _FEWEST_TAME and gap <= 3 * np.diff(levels).max():
        return False  # the next count, or the next dose
    limit = -stdtrit(len(rest) - 1, _WILD_RATE / len(rest)) * rest.std(ddof=1)
    return bool(abs(suspects - rest.mean()).min() > limit)


def _in_a_long_tail(suspects: Floats, rest: Floats) -> bool:
    if rest.min() < 0 or suspects.min() < rest.max():
        return False
    far, near = (np.log(each + rest[rest > 0].min()) for each in (suspects, rest))
    return _skew(near) < _skew(rest) and not _apart(far, near)


def _skew(values: Floats) -> float:
    return abs(float(np.mean(standardized(values) ** 3)))


def is_no_line(codes: Floats, others: Floats) -> bool:
    """Tell whether some other column's mean clearly fails to lie on a line through these values.

    Examples
    --------
    >>> codes, noise = np.arange(90.0) % 3, np.random.default_rng(0).normal(size=90)
    >>> [is_no_line(codes, (mean + noise)[:, None]) for mean in (2 * codes, 2 * (codes == 1))]
    [False, True]
    """
    codes, others = codes[:_MOST_ROWS], others[:_MOST_ROWS]
    levels, level_of, counts = np.unique(codes, return_inverse=True, return_counts=True)
    rows, width = others.shape
    if len(levels) < 3 or not width:
        return False
    design = np.column_stack([np.ones(rows), codes, codes[:, None] == levels[2:]])
    basis = np.linalg.qr(design)[0]
    along = basis.T @ others
    left = others - basis @ along
    if 3 * width < rows:
        # What the other columns do not explain shows a bend that their noise would hide.
        scale = np.linalg.norm(others - others.mean(axis=0), axis=0)
        own = np.linalg.pinv((left / scale).T @ (left / scale), hermitian=True) / scale[:, None]
        along, left = (np.column_stack([each, each @ own]) for each in (along, left))
    freedom = rows - len(levels) - (width - 1) * (np.arange(left.shape[1]) >= width)
    bent, between = (np.sum(along[first:] ** 2, axis=0) for first in (2, 1))
    # Noise that is larger at a rare level would otherwise pass for a bend.
    weights = np.sum(basis[:, 2:] ** 2, axis=1) / (len(levels) - 2)
    uneven = (weights * counts[level_of] / np.maximum(counts[level_of] - 1, 1)) @ left**2
    noise = np.maximum(np.sum(left**2, axis=0) / freedom, uneven)
    limit = fdtri(len(levels) - 2, freedom, 1 - _CODE_RATE / left.shape[1]) * (len(levels) - 2)
    return bool(((bent > limit * noise) & (bent > _LEAST_BEND * between)).any())
