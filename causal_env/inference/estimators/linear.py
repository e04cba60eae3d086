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
from causal_env.graphs.equivalence import topological_order
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.graphs.readings import Reading
from causal_env.inference.estimators.base import Estimator, Forecast, Question
from causal_env.inference.estimators.gaussian_fit import GaussianFit
from causal_env.inference.regression import slopes, solve

_FEWEST_FOR_A_VARIANCE = 10
_TINY = 1e-100
_AT_ONCE = 512

_Case = tuple[int, Reading]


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
        self._fitted: dict[_Case, Floats] = {}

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
        fit = self._moments([(x, reading)])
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

    def forecast_all(self, questions: Sequence[Question]) -> Forecast:
        task, lengths = self.task, [len(question.readings) for question in questions]
        moments = self._moments([(q.x, reading) for q in questions for reading in q.readings])
        asked = np.array([(q.value - task.means[q.x], q.sample_count) for q in questions])
        shift, count = asked.repeat(lengths, axis=0).T
        sd = np.sqrt(moments.variance)
        mean = np.zeros((len(sd), 2))
        noise, error = np.zeros((len(sd), 2, 2)), np.zeros((len(sd), 2, 3))
        mean[:, 0] = task.means[task.response] + moments.slope * shift
        noise[:, 0, 0] = moments.variance / count
        error[:, 0, 0] = sd / np.sqrt(len(task.data))
        error[:, 0, 1] = moments.slope_error * shift

        noise[:, 1, 1] = (moments.kurtosis - 1) / np.maximum(count - 1, 1)
        noise[:, 0, 1] = noise[:, 1, 0] = moments.skew * sd / count
        mean[:, 1] = np.log(moments.variance) - noise[:, 1, 1] / 2
        error[:, 1, 1], error[:, 1, 2] = moments.shared_error, moments.variance_error
        # With too few samples, the second summary is the same under every reading.
        few = count < _FEWEST_FOR_A_VARIANCE
        mean[few, 1] = error[few, 1] = noise[few, 0, 1] = noise[few, 1, 0] = 0
        noise[few, 1, 1] = 1
        return Forecast(mean, noise, error)

    @cached_property
    def _causal_order(self) -> list[int]:
        return topological_order(self.member)

    def _moments(self, cases: Sequence[_Case]) -> _Moments:
        """Fit the cases that are new, and look up the rest."""
        no_effect = self.task.response, None  # the same whatever the target
        cases = [no_effect if case[1] is None else case for case in cases]
        new = [case for case in dict.fromkeys(cases) if case not in self._fitted]
        for first in range(0, len(new), _AT_ONCE):
            batch = new[first : first + _AT_ONCE]
            self._fitted.update(zip(batch, np.array(self._regress(batch)).T, strict=True))
        return _Moments(*np.array([self._fitted[case] for case in cases]).T)

    def _regress(self, cases: Sequence[_Case]) -> _Moments:
        """Regress the target and Y on each back-door set, and then one residual on the other."""
        y, targets = self.task.response, [x for x, _ in cases]
        back_doors = [reading or () for _, reading in cases]
        needed = set(self.member.ancestors(y, *set(targets).union(*back_doors)))
        fit = GaussianFit(self.task, self.member, [v for v in self._causal_order if v in needed])
        pairs = fit.loadings([(x, y) for x in targets])
        target, outcome = pairs.swapaxes(0, 1)
        target_left, outcome_left = fit.residuals(pairs, back_doors).swapaxes(0, 1)
        acts = np.array([reading is not None for _, reading in cases])
        influence = target_left * (acts / np.vecdot(target_left, target_left))[:, None]
        slope = np.vecdot(influence, outcome_left)
        remainder = outcome - slope[:, None] * target
        variance = np.vecdot(remainder, remainder) + _TINY

        misfit = outcome_left - slope[:, None] * target_left
        errors = fit.covariance_error(
            np.vstack([influence, remainder]), np.vstack([misfit, remainder])
        )
        of_slope, of_variance = errors[: len(cases)], errors[len(cases) :]
        of_variance -= 2 * np.vecdot(remainder, target)[:, None] * of_slope
        of_variance /= variance[:, None]
        slope_error = np.sqrt(np.vecdot(of_slope, of_slope))
        shared = np.vecdot(of_slope, of_variance) / (slope_error + _TINY)
        own = np.maximum(np.vecdot(of_variance, of_variance) - shared**2, 0)
        skew, kurtosis = _shape(self.task, targets, slope)
        # The delta method above assumes Gaussian noise, whose kurtosis is 3.
        variance_error = np.sqrt(own * (kurtosis - 1) / 2)
        return _Moments(slope, variance, skew, kurtosis, slope_error, shared, variance_error)


def _shape(task: Task, targets: list[int], slopes: Floats) -> tuple[Floats, Floats]:
    """Return the skew and kurtosis of Y under do(x), for each target x with its slope.

    With e for Y's residual on x alone, Y under do(x) is e + t x for some t. So a few moments of
    e and x serve for every slope.
    """
    y, (distinct, places) = task.response, np.unique(targets, return_inverse=True)
    plain = task.covariance[distinct, y] / (task.covariance[distinct, distinct] + _TINY)
    x = task.data.T[distinct] - task.means[distinct, None]
    e = task.data[:, y] - task.means[y] - plain[:, None] * x
    ee, ex, xx, t = e * e, e * x, x * x, plain[places] - slopes

    def mean(a: Floats, b: Floats) -> Floats:
        return np.asarray(np.vecdot(a, b)[places] / len(task.data), float)

    variance = mean(e, e) + t**2 * mean(x, x) + _TINY
    third = mean(ee, e) + 3 * t * mean(ee, x) + 3 * t**2 * mean(e, xx) + t**3 * mean(x, xx)
    fourth = mean(ee, ee) + 4 * t * mean(ee, ex) + 6 * t**2 * mean(ex, ex)
    fourth += 4 * t**3 * mean(ex, xx) + t**4 * mean(xx, xx)
    skew = third / variance**1.5
    return skew, np.maximum(fourth / variance**2, skew**2 + 1.1)
