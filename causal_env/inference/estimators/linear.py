"""Back-door adjustment by linear regression.

In a linear world, do(X = value) turns each observation's Y into ``Y + slope * (value - X)``. So a
reading's whole prediction follows from one slope, whatever the noise's shape.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from causal_env.agent import Result, Task
from causal_env.arrays import Floats
from causal_env.graphs.equivalence import essential_graph
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.graphs.readings import Reading
from causal_env.inference.estimators.base import Estimator, Forecast
from causal_env.inference.estimators.gaussian_fit import GaussianFit
from causal_env.inference.regression import slopes, solve

_FEWEST_FOR_A_VARIANCE = 10
_TINY = 1e-100


class _Moments(NamedTuple):
    """Per reading: the slope, Y's shape under do(X), and the errors of slope and log variance."""

    slope: Floats
    variance: Floats
    skew: Floats
    kurtosis: Floats
    slope_error: Floats
    shared_error: Floats
    variance_error: Floats


class LinearEstimator(Estimator):
    """Regression on the back-door set; forecasts use the sharper fit to the whole graph."""

    degrees_of_freedom = 60

    straight = True

    def __init__(self, task: Task, member: PartialDAG) -> None:
        super().__init__(task, member)
        self._moments: dict[tuple[int, tuple[Reading, ...]], _Moments] = {}

    def effect(self, x: int, reading: Reading) -> float:
        if reading is None:
            return 0.0
        return float(slopes(self.task.covariance, self.task.response, [x, *reading])[0])

    def mean(self, x: int, reading: Reading, value: float) -> float:
        means = self.task.means
        return float(means[self.task.response] + self.effect(x, reading) * (value - means[x]))

    def distribution(self, x: int, reading: Reading, value: float) -> tuple[Floats, Floats]:
        data = self.task.data
        points = data[:, self.task.response] + self.effect(x, reading) * (value - data[:, x])
        return points, np.full(len(data), 1 / len(data))

    def slope(self, x: int, reading: Reading, results: Sequence[Result]) -> tuple[float, float]:
        task = self.task
        if reading is None or task.exact:
            return self.effect(x, reading), 0.0
        fit = self._fit_readings(x, [reading])
        # Weighted least squares for Y's mean and the slope, with the observations as the prior.
        precision = np.diag([len(task.data), fit.variance[0] / (fit.slope_error[0] ** 2 + _TINY)])
        pull = precision @ [0, fit.slope[0]]
        for result in results if task.values_known else ():
            design = np.array([np.ones(len(result.y)), result.assigned[x] - task.means[x]])
            precision += design @ design.T
            pull += design @ (result.y - task.means[task.response])
        inverse = solve(precision, np.eye(2))
        return float(inverse[1] @ pull), float(np.sqrt(inverse[1, 1] * fit.variance[0]))

    def shift(
        self, x: int, reading: Reading, value: float, results: Sequence[Result]
    ) -> tuple[float, float]:
        (slope, error), change = self.slope(x, reading, results), float(value - self.task.means[x])
        return slope * change, error * abs(change)

    def imagine(self, x: int, reading: Reading, values: Floats, rng: np.random.Generator) -> Floats:
        task, (slope, error) = self.task, self.slope(x, reading, [])
        usual = self.distribution(x, reading, float(task.means[x]))[0]
        y = rng.choice(usual, len(values))
        if task.exact:
            y += usual.mean() - y.mean()
        else:
            y += usual.std() / np.sqrt(len(usual)) * rng.normal()
        return np.asarray(y + rng.normal(slope, error) * (values - task.means[x]), float)

    def summarize(self, y: Floats) -> Floats:
        """Return the mean and the log variance, which say all about Gaussian samples."""
        enough = len(y) >= _FEWEST_FOR_A_VARIANCE
        return np.array([y.mean(), np.log(y.var(ddof=1) + _TINY) if enough else 0.0])

    def forecast(self, x: int, readings: Sequence[Reading], value: float, count: int) -> Forecast:
        key = x, tuple(readings)
        if key not in self._moments:
            self._moments[key] = self._fit_readings(x, readings)
        moments, task = self._moments[key], self.task
        shift, sd = value - task.means[x], np.sqrt(moments.variance)
        mean = np.zeros((len(readings), 2))
        noise, error = np.zeros((len(readings), 2, 2)), np.zeros((len(readings), 2, 3))
        mean[:, 0] = task.means[task.response] + moments.slope * shift
        noise[:, 0, 0], noise[:, 1, 1] = moments.variance / count, 1
        error[:, 0, 0] = sd / np.sqrt(len(task.data))
        error[:, 0, 1] = moments.slope_error * shift
        if count >= _FEWEST_FOR_A_VARIANCE:
            noise[:, 1, 1] = (moments.kurtosis - 1) / (count - 1)
            noise[:, 0, 1] = noise[:, 1, 0] = moments.skew * sd / count
            mean[:, 1] = np.log(moments.variance) - noise[:, 1, 1] / 2
            error[:, 1, 1], error[:, 1, 2] = moments.shared_error, moments.variance_error
        return Forecast(mean, noise, error)

    @cached_property
    def _fit(self) -> GaussianFit:
        relevant = essential_graph(self.member).possible_ancestors(self.task.response)
        return GaussianFit(self.task, self.member, relevant)

    def _fit_readings(self, x: int, readings: Sequence[Reading]) -> _Moments:
        """Run every reading's regression in one batch, padded to the union of their regressors."""
        fit, y = self._fit, self.task.response
        regressors = [x, *sorted({v for reading in readings for v in reading or ()})]
        used = np.array(
            [[r is not None and (v == x or v in r) for v in regressors] for r in readings]
        )
        causes, (outcome,) = fit.loadings(regressors), fit.loadings([y])
        identity = np.eye(len(regressors))
        gram = np.where(used[:, :, None] & used[:, None, :], causes @ causes.T, identity)
        solved = solve(gram, used[:, :, None] * np.column_stack([causes @ outcome, identity[0]]))
        coefficients, influence = solved[:, :, 0], solved[:, :, 1]
        slope = coefficients[:, 0]
        remainder = outcome - np.outer(slope, causes[0])
        variance = np.sum(remainder**2, axis=1) + _TINY

        of_slope = fit.covariance_error(influence @ causes, outcome - coefficients @ causes)
        of_variance = fit.covariance_error(remainder, remainder)
        of_variance -= 2 * (remainder @ causes[0])[:, None] * of_slope
        of_variance /= variance[:, None]
        slope_error = np.linalg.norm(of_slope, axis=1)
        shared = np.sum(of_slope * of_variance, axis=1) / (slope_error + _TINY)
        own = np.maximum(np.sum(of_variance**2, axis=1) - shared**2, 0)
        skew, kurtosis = self._shape(x, slope)
        # The delta method above assumes Gaussian noise, whose kurtosis is 3.
        return _Moments(
            slope, variance, skew, kurtosis, slope_error, shared, np.sqrt(own * (kurtosis - 1) / 2)
        )

    def _shape(self, x: int, slope: Floats) -> tuple[Floats, Floats]:
        """Return the skew and kurtosis of Y under do(x), for each slope."""
        task, y = self.task, self.task.response
        remainder = (
            task.data[:, y] - task.means[y] - np.outer(slope, task.data[:, x] - task.means[x])
        )
        squares = remainder * remainder
        variance = squares.mean(axis=1) + _TINY
        skew = np.einsum("ri,ri->r", squares, remainder) / len(task.data) / variance**1.5
        kurtosis = np.einsum("ri,ri->r", squares, squares) / len(task.data) / variance**2
        return skew, np.maximum(kurtosis, skew**2 + 1.1)
