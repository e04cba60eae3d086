"""Effects that no straight line describes: finding one in observations, and putting it in words.

The response is regressed on a natural cubic spline of the cause, and of each variable that must be
adjusted for. This takes plain arrays, and knows nothing of graphs or beliefs.
"""

from dataclasses import dataclass
from itertools import groupby

import numpy as np
from scipy.special import fdtri, stdtrit

from causal_env.arrays import Floats

_FALSE_ALARM_RATE = 1e-4
_LEAST_BEND = 0.02
"""The share of what a line leaves unexplained that the curve must explain, to be worth showing."""

_STRONG, _MODERATE = 0.25, 0.05
_MOST_ROWS = 20_000
_ROWS_PER_TERM = 5
_MOST_TERMS = 80
_POINTS = 7


@dataclass(frozen=True)
class CurvePoint:
    """The response's mean when the cause is held at a value, with a 95% interval."""

    value: float
    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Curve:
    """A curved effect.

    Attributes
    ----------
    shape
        What the response does as the cause grows, such as ``"falls, then rises"``.
    share
        The curve's variance over the observed values, as a share of the response's; at most 1.
    strength
        ``"strong"`` for a share above a quarter, ``"weak"`` below 5%, or else ``"moderate"``.
    points
        The curve at values that span the middle 95% of the observations.
    """

    shape: str
    share: float
    strength: str
    points: tuple[CurvePoint, ...]

    def describe(self, cause: str, response: str) -> str:
        """Put the curve in a sentence."""
        return (
            f"{cause} has a {self.strength}, curved effect: as it grows, {response} {self.shape}. "
            f"The curve accounts for {self.share:.0%} of the variance of {response}."
        )


def find_curve(cause: Floats, response: Floats, adjusted: Floats) -> Curve | None:
    """Return the effect as a curve, if that fits clearly better than a line.

    Parameters
    ----------
    cause, response
        A value for each observation. Only the first 20,000 count, so any order must be random.
    adjusted
        A column for each variable of a back-door set.

    Examples
    --------
    >>> dose, noise = np.random.default_rng(0).normal(size=(2, 300))
    >>> nothing = np.empty((300, 0))
    >>> find_curve(dose, dose**2 + noise, nothing).shape, find_curve(dose, dose + noise, nothing)
    ('falls, then rises', None)
    """
    x, y, others = cause[:_MOST_ROWS], response[:_MOST_ROWS], adjusted[:_MOST_ROWS].T
    own = _spline(x, x)
    bends = own.shape[1] - 1
    # Many splines over many rows would be slow, and over few rows could not be fitted.
    room = min(len(y) // _ROWS_PER_TERM, _MOST_TERMS) // (len(others) + 1)
    rest = [_spline(column, column, most_terms=max(room, 1)) for column in others]
    design = np.column_stack([np.ones(len(y)), *rest, own])
    freedom = len(y) - design.shape[1]
    if not bends or freedom < _ROWS_PER_TERM:
        return None
    inverse = np.linalg.pinv(design)
    weights = inverse @ y
    residuals = y - design @ weights
    leverage = np.einsum("ij,ji->i", design, inverse)
    influence = inverse * residuals / np.maximum(1 - leverage, 1e-6)
    robust = influence @ influence.T  # HC3, as for a slope
    unexplained = float(residuals @ residuals)

    bent = slice(-bends, None)
    gain = _quadratic(weights[bent], inverse[bent] @ inverse[bent].T)
    limit = bends * fdtri(bends, freedom, 1 - _FALSE_ALARM_RATE)
    # Either test alone is fooled: the plain one by unequal noise, the robust one by skewed noise.
    sure = gain * freedom > limit * unexplained
    sure = sure and _quadratic(weights[bent], robust[bent, bent]) > limit
    if not sure or gain < _LEAST_BEND * (gain + unexplained):
        return None

    values = _shown_values(x)
    rows = np.tile(design.mean(axis=0), (len(values), 1))
    rows[:, -own.shape[1] :] = _spline(values, x)
    means, covariance = rows @ weights, rows @ robust @ rows.T
    margins = stdtrit(freedom, 0.975) * np.sqrt(covariance.diagonal().clip(0))
    points = np.column_stack([values, means, means - margins, means + margins]).tolist()
    share = min(float(np.var(own @ weights[-own.shape[1] :]) / y.var()), 1.0)
    strength = "strong" if share > _STRONG else "moderate" if share > _MODERATE else "weak"
    shape = _shape(means, covariance)
    return Curve(shape, share, strength, tuple(CurvePoint(*point) for point in points))


def _quadratic(vector: Floats, covariance: Floats) -> float:
    return float(vector @ np.linalg.pinv(covariance, hermitian=True) @ vector)


def _spline(values: Floats, observed: Floats, most_terms: int = _MOST_TERMS) -> Floats:
    """Return a natural cubic spline's terms: the line first, then one for each inner knot."""
    knots = _knots(observed, most_terms)
    z, knots = ((each - observed.mean()) / observed.std() for each in (values, knots))
    cubes = np.maximum(z[:, None] - knots, 0) ** 3
    ramps = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.column_stack([z, ramps[:, :-1] - ramps[:, -1:]])


def _knots(observed: Floats, most_terms: int) -> Floats:
    """Place more knots among more rows, or the spline's own stiffness would exceed the interval."""
    levels = np.unique(observed)
    inner = min(max(round(1.6 * len(observed) ** 0.25) - 1, 3), most_terms - 1)
    if not inner:
        return levels[[0, -1]]
    if len(levels) <= inner + 2:
        return levels
    edge = 0.5 / inner
    shares = [0, *np.linspace(edge, 1 - edge, inner), 1]
    knots = np.unique(np.quantile(observed, shares))
    return knots if len(knots) > 2 else np.quantile(levels, shares)  # most rows share one value


def _shown_values(observed: Floats) -> Floats:
    if len(levels := np.unique(observed)) <= _POINTS:
        return levels
    low, high = np.quantile(observed, [0.025, 0.975])
    if low == high:
        low, high = levels[0], levels[-1]
    decimals = 2 - int(np.ceil(np.log10((high - low) / _POINTS)))
    return np.linspace(low, high, _POINTS).round(decimals) + 0.0


def _shape(means: Floats, covariance: Floats) -> str:
    """Name the steps between neighbouring points that are both sure and sizeable."""
    differences = np.diff(np.eye(len(means)), axis=0)
    steps = differences @ means
    errors = np.sqrt((differences @ covariance @ differences.T).diagonal().clip(0))
    clear = abs(steps) > np.maximum(3 * errors, 0.03 * np.ptp(means))
    moves = [move for move, _ in groupby("rises" if s > 0 else "falls" for s in steps[clear])]
    if len(moves) == 1:
        return f"{moves[0]} at an uneven rate"
    return ", then ".join(moves) or "changes unevenly"
