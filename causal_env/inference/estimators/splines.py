"""The effect of one variable as a curve, from the observations alone.

The response is regressed on a natural cubic spline of the cause, and on one of each variable that
must be adjusted for. This takes plain arrays, and knows nothing of graphs or beliefs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from scipy.special import fdtri, ndtri, stdtrit

from causal_env.arrays import Floats

_FALSE_ALARM_RATE = 1e-4
LEAST_BEND = 0.02
"""The share of what a line leaves unexplained that a curve must explain, to count as curved."""
_MOST_ROWS = 20_000
_ROWS_PER_TERM = 5
_MOST_TERMS = 80
_SPLINES_KEPT = 32
_FEW_LEVELS = 7


class Spline:
    """The terms of a natural cubic spline in one variable: a constant, the line, then the bends.

    Over the observed values, all but the constant have a mean of 0, an sd of 1 and no correlation.
    """

    def __init__(self, observed: Floats, most_terms: int = _MOST_TERMS) -> None:
        self.observed = observed
        self._mean, self._sd = observed.mean(), observed.std() or 1.0
        self._knots = self.standard(_knots(observed, most_terms))
        raw = self._raw(observed)
        self._centre = raw.mean(axis=0)
        triangle = np.linalg.qr(raw - self._centre, "r") / np.sqrt(len(observed))
        self._mixing = np.linalg.pinv(triangle) * np.sign(triangle.diagonal())
        self.terms = self._mixed(raw)

    def standard(self, values: Floats) -> Floats:
        """Return values in observed sds from the observed mean."""
        return np.asarray((values - self._mean) / self._sd, float)

    def at(self, values: Floats) -> Floats:
        """Return a row of terms for each value."""
        return self._mixed(self._raw(values))

    def grid(self, count: int) -> Floats:
        """Return round values across the middle 95% of those observed, or all of a few levels."""
        if len(levels := np.unique(self.observed)) <= _FEW_LEVELS:
            return levels
        low, high = np.quantile(self.observed, [0.025, 0.975])
        if low == high:
            low, high = levels[0], levels[-1]
        decimals = 2 - int(np.ceil(np.log10((high - low) / _FEW_LEVELS)))
        return np.linspace(low, high, count).round(decimals) + 0.0

    def _mixed(self, raw: Floats) -> Floats:
        return np.column_stack([np.ones(len(raw)), (raw - self._centre) @ self._mixing])

    def _raw(self, values: Floats) -> Floats:
        z, knots = self.standard(values), self._knots
        beyond = np.maximum(z[:, None] - knots, 0)
        cubes = beyond * beyond * beyond
        ramps = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
        return np.column_stack([z, ramps[:, :-1] - ramps[:, -1:]])


@dataclass(frozen=True, eq=False)
class SplineFit:
    """How far holding the cause at a value moves the response's mean, in sds of the response.

    Attributes
    ----------
    weights, covariance
        The weights of the spline's terms, and the covariance of their errors.
    noise
        The variance that neither the cause nor the adjusted variables explain.
    spread
        The response's variance while the cause is held.
    curved
        Whether the curve fits clearly better than a line.
    """

    spline: Spline
    weights: Floats
    covariance: Floats
    noise: float
    spread: float
    curved: bool


class Splines:
    """Fits curves to a table's first rows, so any order of the rows must be random.

    Examples
    --------
    >>> dose, noise = np.random.default_rng(0).normal(size=(2, 300))
    >>> tables = [np.column_stack([dose, dose**power + noise]) for power in (1, 2)]
    >>> [Splines(table, response=1).fit(0).curved for table in tables]
    [False, True]
    """

    def __init__(self, data: Floats, response: int, most_rows: int = _MOST_ROWS) -> None:
        y = data[:most_rows, response]
        self._y = (y - y.mean()) / (y.std(ddof=1) or 1.0)
        self._spline = lru_cache(_SPLINES_KEPT)(partial(_column_spline, data[:most_rows]))

    def fit(self, x: int, adjusted: Sequence[int] = ()) -> SplineFit:
        """Fit the effect of x, adjusted for a back-door set."""
        y, own = self._y, self._spline(x, _MOST_TERMS)
        # Many splines over many rows would be slow, and over few rows could not be fitted.
        room = max(min(len(y) // _ROWS_PER_TERM, _MOST_TERMS) // (len(adjusted) + 1), 1)
        design = np.hstack([own.terms, *(self._spline(v, room).terms[:, 1:] for v in adjusted)])
        count, freedom = own.terms.shape[1], max(len(y) - design.shape[1], 1)
        inverse = np.linalg.pinv(design.T @ design, 1e-12, hermitian=True)
        influence = design @ inverse
        weights = y @ influence
        residuals = y - design @ weights
        leverage = np.einsum("ij,ij->i", design, influence)
        errors = influence[:, :count] * (residuals / np.maximum(1 - leverage, 1e-6))[:, None]
        unexplained, weights = float(residuals @ residuals), weights[:count]
        held = y - own.terms @ weights
        errors[:, 0] += (held - residuals) / len(y)  # the adjusted variables' means err too
        robust = errors.T @ errors  # HC3, which allows for unequal noise

        bends, curved = count - 2, False
        if bends and freedom >= _ROWS_PER_TERM:
            gain = _quadratic(weights[2:], inverse[2:count, 2:count])
            limit = bends * fdtri(bends, freedom, 1 - _FALSE_ALARM_RATE)
            # Either test alone is fooled: the plain one by unequal noise, the robust one by skew.
            curved = (
                gain >= LEAST_BEND * (gain + unexplained)
                and gain * freedom > limit * unexplained
                and _quadratic(weights[2:], robust[2:, 2:]) > limit
            )
        widening = (stdtrit(freedom, 0.975) / ndtri(0.975)) ** 2
        noise, spread = unexplained / freedom, float(held @ held) / max(len(y) - count, 1)
        return SplineFit(own, weights, robust * widening, noise, spread, bool(curved))


def _column_spline(data: Floats, v: int, most_terms: int) -> Spline:
    return Spline(np.ascontiguousarray(data[:, v]), most_terms)


def _quadratic(vector: Floats, covariance: Floats) -> float:
    return float(vector @ np.linalg.pinv(covariance, hermitian=True) @ vector)


def _knots(observed: Floats, most_terms: int) -> Floats:
    """Place more knots among more rows, or the spline's own stiffness would exceed the interval."""
    levels = np.unique(observed)
    inner = min(max(round(1.6 * len(observed) ** 0.25) - 1, 3), most_terms - 1)
    if len(levels) <= inner + 2:
        return levels
    if not inner:
        return levels[[0, -1]]
    edge = 0.5 / inner
    shares = [0, *np.linspace(edge, 1 - edge, inner), 1]
    knots = np.unique(np.quantile(observed, shares))
    return knots if len(knots) > 2 else np.quantile(levels, shares)  # most rows share one value
