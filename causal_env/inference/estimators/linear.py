"""Back-door adjustment by linear regression.

In a linear world, do(X = value) turns each observation's Y into ``Y + slope * (value - X)``. So a
reading's whole prediction follows from one slope, whatever the noise's shape.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyvander

from causal_env.agent import Result, Task
from causal_env.arrays import Floats
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.graphs.readings import Reading
from causal_env.inference.estimators.base import Estimator, Forecast
from causal_env.inference.estimators.gaussian_fit import GaussianFit
from causal_env.inference.regression import slopes, solve

_FEWEST_FOR_A_VARIANCE = 10
_TINY = 1e-100
_AT_ONCE = 512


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
        self._fit = GaussianFit(task, member)
        self._fitted: dict[tuple[int, Reading], Floats] = {}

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
        fit = self._moments(x, [reading])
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
        mean = y.sum() / len(y)
        if len(y) < _FEWEST_FOR_A_VARIANCE:
            return np.array([mean, 0.0])
        return np.array([mean, np.log((y - mean).dot(y - mean) / (len(y) - 1) + _TINY)])

    def forecast(self, x: int, readings: Sequence[Reading], value: float, count: int) -> Forecast:
        task, moments = self.task, self._moments(x, readings)
        shift = value - task.means[x]
        sd = np.sqrt(moments.variance)
        mean = np.zeros((len(sd), 2))
        noise, error = np.zeros((len(sd), 2, 2)), np.zeros((len(sd), 2, 3))
        mean[:, 0] = task.means[task.response] + moments.slope * shift
        noise[:, 0, 0] = moments.variance / count
        error[:, 0, 0] = sd / np.sqrt(len(task.data))
        error[:, 0, 1] = moments.slope_error * shift
        if count < _FEWEST_FOR_A_VARIANCE:  # the second summary is then the same for every reading
            noise[:, 1, 1] = 1
        else:
            noise[:, 1, 1] = (moments.kurtosis - 1) / (count - 1)
            noise[:, 0, 1] = noise[:, 1, 0] = moments.skew * sd / count
            mean[:, 1] = np.log(moments.variance) - noise[:, 1, 1] / 2
            error[:, 1, 1], error[:, 1, 2] = moments.shared_error, moments.variance_error
        return Forecast(mean, noise, error)

    def _moments(self, x: int, readings: Sequence[Reading]) -> _Moments:
        """Fit the readings that are new, and look up the rest."""
        new = [reading for reading in readings if (x, reading) not in self._fitted]
        for first in range(0, len(new), _AT_ONCE):
            batch = new[first : first + _AT_ONCE]
            for reading, moments in zip(batch, np.array(self._regress(x, batch)).T, strict=True):
                self._fitted[x, reading] = moments
        return _Moments(*np.array([self._fitted[x, reading] for reading in readings]).T)

    def _regress(self, x: int, readings: Sequence[Reading]) -> _Moments:
        """Regress x and Y on each back-door set, and then one residual on the other."""
        fit, y = self._fit, self.task.response
        back_doors = [reading or () for reading in readings]
        fit.include({x, y}.union(*back_doors))
        pair = fit.loadings[[x, y]]
        target, outcome = pair
        target_left, outcome_left = fit.residuals(pair, back_doors).swapaxes(0, 1)
        acts = np.array([reading is not None for reading in readings])
        influence = target_left * (acts / np.vecdot(target_left, target_left))[:, None]
        slope = np.vecdot(influence, outcome_left)
        remainder = outcome - slope[:, None] * target
        variance = np.vecdot(remainder, remainder) + _TINY

        of_slope = fit.covariance_error(influence, outcome_left - slope[:, None] * target_left)
        of_variance = fit.covariance_error(remainder, remainder)
        of_variance -= 2 * np.vecdot(remainder, target)[:, None] * of_slope
        of_variance /= variance[:, None]
        slope_error = np.sqrt(np.vecdot(of_slope, of_slope))
        shared = np.vecdot(of_slope, of_variance) / (slope_error + _TINY)
        own = np.maximum(np.vecdot(of_variance, of_variance) - shared**2, 0)
        skew, kurtosis = _shape(self.task, x, slope)
        # The delta method above assumes Gaussian noise, whose kurtosis is 3.
        variance_error = np.sqrt(own * (kurtosis - 1) / 2)
        return _Moments(slope, variance, skew, kurtosis, slope_error, shared, variance_error)


def _shape(task: Task, x: int, slopes: Floats) -> tuple[Floats, Floats]:
    """Return the skew and kurtosis of Y under do(x), for each slope.

    With e for Y's residual on x alone, Y under do(x) is e + t x for some t. So by the binomial
    theorem, a few moments of e and x serve for every slope.
    """
    y, centred = task.response, task.data[:, x] - task.means[x]
    plain = task.covariance[x, y] / (task.covariance[x, x] + _TINY)
    e, t = task.data[:, y] - task.means[y] - plain * centred, plain - slopes
    mixed = polyvander(e, 4).T @ polyvander(centred, 4) / len(e)  # the means of e**i * x**j

    def moment(k: int) -> Floats:
        return np.polyval([math.comb(k, i) * mixed[i, k - i] for i in range(k + 1)], t)

    variance = moment(2) + _TINY
    skew = moment(3) / variance**1.5
    return skew, np.maximum(moment(4) / variance**2, skew**2 + 1.1)
