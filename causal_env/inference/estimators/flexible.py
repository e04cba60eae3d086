"""Monte Carlo back-door adjustment with a Gaussian-process regressor.

For any function g, E[g(Y) | do(X = value)] is the average of E[g(Y) | X = value, Z] over the
observed back-door values Z. The regression has a curve in X, curves in each Z, and products of
them. Z's features are centred, so averaging over Z leaves just the curve in X.

Few observations lie near the ends of X's range, and Y's noise in them is the main error. So where
a few variables near Y screen it off from X and Z, g(Y) is first replaced by its regression on
those, which all the observations inform.

Both regressions are linear in g(Y), so the answer is a weighted sum over the observations, with
the same weights for every g. Those weights are the estimate of P(Y | do(X = value)).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from causal_env.agent import Task
from causal_env.arrays import Floats
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.graphs.readings import Reading, d_separated
from causal_env.inference.curves.blocks import Blocks
from causal_env.inference.curves.smoothing import Smooth, smooth
from causal_env.inference.estimators.base import Estimator, Forecast, Question

_SCORES = 4
_LARGEST_SCREEN = 4
_CURVES_KEPT, _SCREENS_KEPT = 200, 16
_FINE, _COARSE = 7, 4
"""The depths of the products that involve X or a screen, and of those among the Z."""
_LEAST_SPREAD = 0.02


class _Stage(NamedTuple):
    """One regression's part in the curve in X, with a row for each of the curve's coefficients."""

    weights: Floats
    covariance_root: Floats
    residuals: Floats


class FlexibleEstimator(Estimator):
    """Regression on smooth curves and their products, for non-linear data.

    The weights of `distribution` sum to 1, but some are negative, as with any smoother that
    follows a slope to the edge of the data.
    """

    def __init__(self, task: Task, member: PartialDAG) -> None:
        super().__init__(task, member)
        self._blocks = Blocks(task)
        self._y = task.data[:, task.response]
        self._sorted_y = np.sort(self._y)
        self._observed = self._scores(self._y)
        # A fit holds a few numbers per observation, and a dense graph has thousands of readings.
        self._screens: dict[tuple[int, ...], Smooth] = {}
        self._stages: dict[tuple[int, tuple[int, ...]], list[_Stage]] = {}
        self._features: dict[tuple[int, float], Floats] = {}
        self._forecasts: dict[tuple[int, Reading, float], tuple[Floats, Floats, Floats]] = {}

    def distribution(self, x: int, reading: Reading, value: float) -> tuple[Floats, Floats]:
        if reading is None:
            return self._y, np.full(len(self._y), 1 / len(self._y))
        return self._y, self._at(x, value) @ self._fit(x, reading)[-1].weights

    def summarize(self, y: Floats) -> Floats:
        """Return the mean of each score: roughly Y's location, spread, skew and tail weight."""
        return np.asarray(self._scores(y).mean(axis=0), float)

    def forecast_all(self, questions: Sequence[Question]) -> Forecast:
        forecasts = []
        for x, readings, value, count in questions:
            for reading in readings:
                if (x, reading, value) not in self._forecasts:
                    self._forecasts[x, reading, value] = self._forecast(x, reading, value)
                mean, spread, error = self._forecasts[x, reading, value]
                forecasts.append((mean, spread / count, error))
        return Forecast(*map(np.array, zip(*forecasts, strict=True)))

    def _scores(self, y: Floats) -> Floats:
        """Return Legendre polynomials of the ranks among the observations, as in Neyman's test."""
        ranks = np.searchsorted(self._sorted_y, y) + np.searchsorted(self._sorted_y, y, "right")
        polynomials = np.polynomial.legendre.legvander(ranks / len(self._y) - 1, _SCORES)
        return np.asarray(polynomials * np.sqrt(2 * np.arange(_SCORES + 1) + 1), float)[:, 1:]

    def _forecast(self, x: int, reading: Reading, value: float) -> tuple[Floats, Floats, Floats]:
        at, weights = self._at(x, value), self.distribution(x, reading, value)[1]
        mean = weights @ self._observed
        spread = _second_moments(self._observed - mean, weights.clip(0))
        shared = np.linalg.cholesky(spread / len(weights))
        by_stage, beyond = np.zeros((2, _SCORES, _SCORES * len(at))), np.zeros(2)
        if reading is not None:
            for loadings, stage in zip(by_stage, self._fit(x, reading), strict=False):
                nearby = _second_moments(stage.residuals, (at @ stage.weights) ** 2)
                loadings[:] = np.kron(at @ stage.covariance_root, np.linalg.cholesky(nearby))
            beyond = self._blocks.sds_beyond(x, value)
        extrapolation = np.kron(beyond, np.eye(_SCORES))
        return mean, spread, np.hstack([shared, *by_stage, extrapolation])

    def _at(self, x: int, value: float) -> Floats:
        if (x, value) not in self._features:
            self._features[x, value] = np.append(1.0, self._blocks.at(x, np.array([value])))
        return self._features[x, value]

    def _fit(self, x: int, back_door: tuple[int, ...]) -> list[_Stage]:
        if (x, back_door) not in self._stages:
            if len(self._stages) == _CURVES_KEPT:
                self._stages.clear()
            self._stages[x, back_door] = self._regress(x, back_door)
        return self._stages[x, back_door]

    def _regress(self, x: int, back_door: tuple[int, ...]) -> list[_Stage]:
        blocks, screen = self._blocks, self._screen(x, back_door)
        first = self._regress_on_screen(screen) if screen else None
        outcomes = first.fitted if first else self._observed
        groups = [
            [blocks.of(x)],
            [blocks.of(z) for z in back_door],
            [blocks.products(x, z, _FINE) for z in back_door],
            [p - p.mean(axis=1, keepdims=True) for p in blocks.pairs(back_door, _COARSE)],
        ]
        fit, curve = smooth(groups, outcomes), slice(1 + len(blocks.of(x)))
        weights = fit.inverse[curve] @ fit.features
        stages = [_Stage(weights, _root(fit.inverse[curve, curve]), outcomes - fit.fitted)]
        if first:
            reached = weights @ first.features.T
            passed = reached @ first.inverse
            residuals = self._observed - outcomes
            stages.append(_Stage(passed @ first.features, _root(passed @ reached.T), residuals))
        return stages

    def _regress_on_screen(self, screen: tuple[int, ...]) -> Smooth:
        if screen not in self._screens:
            if len(self._screens) == _SCREENS_KEPT:
                self._screens.clear()
            groups = [[self._blocks.of(v) for v in screen], self._blocks.pairs(screen, _FINE)]
            self._screens[screen] = smooth(groups, self._observed)
        return self._screens[screen]

    def _screen(self, x: int, back_door: tuple[int, ...]) -> tuple[int, ...]:
        """Return a few variables, without x, that separate Y from x and its back-door set."""
        dag, y, far = self.member, self.task.response, {x, *back_door}
        ancestors = set(dag.ancestors(y, *far))
        children = ancestors.intersection(dag.children(y))
        screen = children.union(dag.parents(y), *map(dag.parents, children)) - {y}
        if self.task.learned or x in screen:
            return ()
        for v in sorted(screen - far):
            if all(d_separated(dag, y, u, screen - {v}) for u in far - screen):
                screen.remove(v)
        return tuple(sorted(screen)) if len(screen) <= _LARGEST_SCREEN else ()


def _second_moments(rows: Floats, weights: Floats) -> Floats:
    """Return weighted second moments, kept from the zeros that a handful of rows can give."""
    centre = np.ones(len(rows)).dot(rows) / len(rows)  # quicker than a mean down short rows
    variance = max(np.vdot(rows, rows) / len(rows) - centre.dot(centre), 0) / _SCORES
    moments = np.multiply(rows.T, weights / weights.sum(), order="C") @ rows
    return np.asarray(moments + (_LEAST_SPREAD * variance + 1e-12) * np.eye(_SCORES), float)


def _root(covariance: Floats) -> Floats:
    variances, directions = np.linalg.eigh(covariance)
    return np.asarray(directions * np.sqrt(variances.clip(0)), float)
