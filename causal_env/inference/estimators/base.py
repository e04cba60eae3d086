"""The one interface through which agents predict an experiment from the observations.

Each reading of X names a back-door set, and so predicts its own P(Y | do(X = value)). The reading
``None`` predicts that Y does not change.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from causal_env.agent import Result, Task
from causal_env.arrays import Floats
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.graphs.readings import Reading

_MOST_VALUES_IMAGINED = 32


class Question(NamedTuple):
    """Asks what each reading predicts for so many samples under do(x = value)."""

    x: int
    readings: Sequence[Reading]
    value: float
    sample_count: int


class Forecast(NamedTuple):
    """What each of R readings predicts for an experiment's summary, of d numbers.

    Attributes
    ----------
    mean
        The expected summary, of shape (R, d).
    noise
        Its covariance from one experiment to the next, of shape (R, d, d).
    error
        The error of `mean` itself, as loadings of shape (R, d, k) on k standard normals. These
        are the same for every experiment on one variable, so repeating cannot average them away.
    """

    mean: Floats
    noise: Floats
    error: Floats


class Estimator(ABC):
    """Estimates of P(Y | do(X)) by back-door adjustment.

    Parameters
    ----------
    task
        Holds the observations.
    member
        Any DAG of the equivalence class.

    Attributes
    ----------
    degrees_of_freedom
        Of the Student t that stands for a forecast; fewer where forecasts are less trustworthy.
    straight
        Whether it takes effects for straight lines.
    """

    degrees_of_freedom: float = 8
    straight = False

    def __init__(self, task: Task, member: PartialDAG) -> None:
        self.task, self.member = task, member

    @abstractmethod
    def distribution(self, x: int, reading: Reading, value: float) -> tuple[Floats, Floats]:
        """Estimate P(Y | do(x = value)), as points and their weights, which sum to 1."""

    def mean(self, x: int, reading: Reading, value: float) -> float:
        """Estimate E[Y | do(x = value)]."""
        points, weights = self.distribution(x, reading, value)
        return float(points @ weights)

    @abstractmethod
    def summarize(self, y: Floats) -> Floats:
        """Reduce an experiment's samples to the numbers that `forecast` predicts."""

    def forecast(self, x: int, readings: Sequence[Reading], value: float, count: int) -> Forecast:
        """Predict the summary of `count` samples under do(x = value)."""
        return self.forecast_all([Question(x, readings, value, count)])

    @abstractmethod
    def forecast_all(self, questions: Sequence[Question]) -> Forecast:
        """Answer several questions at once: all the first one's readings, then the second's."""

    def log_density(self, distance: Floats, covariance: Floats) -> Floats:
        """Return a forecast's log density, up to a constant, at a squared standardized distance."""
        width = covariance.shape[-1]
        tail = (self.degrees_of_freedom + width) * np.log1p(distance / self.degrees_of_freedom)
        return np.asarray(-(tail + np.linalg.slogdet(covariance)[1]) / 2, float)

    def effect(self, x: int, reading: Reading) -> float:
        """Estimate Y's mean change per unit of x, between the ends of x's allowed values."""
        low, high = self._ends(x)
        return (self.mean(x, reading, high) - self.mean(x, reading, low)) / (high - low)

    def mean_error(self, x: int, reading: Reading, value: float) -> float:
        """Return the standard error of `mean`, whose `distribution` weighs the observations."""
        points, weights = self.distribution(x, reading, value)
        return float(np.linalg.norm(weights * (points - points @ weights)))

    def slope(self, x: int, reading: Reading, results: Sequence[Result]) -> tuple[float, float]:
        """Return the `effect` and its standard error, given also some experiments on x alone."""
        if reading is None:
            return 0.0, 0.0
        low, high = self._ends(x)
        (below, one), (above, other) = (self.shift(x, reading, v, results) for v in (low, high))
        return (above - below) / (high - low), float(np.hypot(one, other)) / (high - low)

    def shift(
        self, x: int, reading: Reading, value: float, results: Sequence[Result]
    ) -> tuple[float, float]:
        """Return how far do(x = value) moves Y's mean, and the standard error; as `slope` does."""
        if reading is None:
            return 0.0, 0.0
        y = self.task.response
        mean, error = self.mean(x, reading, value), self.mean_error(x, reading, value) ** 2
        seen = np.concatenate([[], *(r.y[np.isclose(r.assigned[x], value)] for r in results)])
        if len(seen) and error:
            pull = error / (error + self.task.covariance[y, y] / len(seen))
            mean, error = mean + pull * (seen.mean() - mean), error * (1 - pull)
        return float(mean - self.task.means[y]), float(np.sqrt(error))

    def imagine(self, x: int, reading: Reading, values: Floats, rng: np.random.Generator) -> Floats:
        """Draw a sample of Y for each value of x."""
        y = np.zeros(len(values))
        groups = np.unique(values, return_inverse=True)[1]
        if groups.max() >= _MOST_VALUES_IMAGINED:
            groups = np.argsort(np.argsort(values)) * _MOST_VALUES_IMAGINED // len(values)
        for group in (groups == number for number in np.unique(groups)):
            points, weights = self.distribution(x, reading, float(np.median(values[group])))
            y[group] = rng.choice(points, group.sum(), p=weights.clip(0) / weights.clip(0).sum())
        return y

    def _ends(self, x: int) -> tuple[float, float]:
        low, high = self.task.values[x].low, self.task.values[x].high
        return low, high if low < high else low + float(self.task.scales[x])
