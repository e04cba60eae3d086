"""How well each reading of one variable explains the experiments on it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from causal_env.agent import Experiment, Result, Task
from causal_env.arrays import Floats
from causal_env.graphs.readings import Reading
from causal_env.graphs.weighted_class import entropy
from causal_env.inference.estimators.base import Estimator, Forecast, Question
from causal_env.inference.evidence import (
    ValueGroup,
    evidence_of_change,
    nearest_readings,
    value_groups,
)
from causal_env.inference.models.rival_readings import Rivals, likeliest, likelihood_ratios

_IMPOSSIBLE = -700.0
_TIE = 1e-11
_MOST_EVIDENCE_OF_CHANGE = 6.0
_ENOUGH_TO_SEE_CHANGE = 100


class Prospect(NamedTuple):
    """Samples that might be taken at one value, and the probability of each reading before."""

    likelihood: Any
    probabilities: Floats
    value: float
    sample_count: int


class ReadingLikelihood(ABC):
    """The evidence so far about one variable's readings.

    Attributes
    ----------
    log_likelihoods
        One for each reading, up to a shared constant.
    """

    def __init__(self, estimator: Estimator, x: int, readings: Sequence[Reading]) -> None:
        self._estimator, self._task, self._x = estimator, estimator.task, x
        self._readings = readings
        self.log_likelihoods = np.zeros(len(readings))

    @abstractmethod
    def observe(self, result: Result) -> None:
        """Take in an experiment on the variable."""

    @classmethod
    def informations(cls, prospects: Sequence[Prospect]) -> list[float]:
        """Return the nats that each should tell about its reading. All are of this class."""
        return [likelihood._information(*asked) for likelihood, *asked in prospects]

    @abstractmethod
    def _information(self, probabilities: Floats, value: float, count: int) -> float: ...

    def _add(self, log_likelihoods: Floats) -> None:
        # Never in place, so that a shallow copy stands alone.
        self.log_likelihoods = self.log_likelihoods + log_likelihoods


def likelihood_type(task: Task) -> type[ReadingLikelihood]:
    """Return the likelihood that suits the task's kind of evidence."""
    if not task.values_known:
        return ChangeLikelihood
    return ExactLikelihood if task.exact else ForecastLikelihood


class ChangeLikelihood(ReadingLikelihood):
    """For values that are unknown, so that only a change in Y counts."""

    def observe(self, result: Result) -> None:
        change = evidence_of_change(self._task, self._task.response, result.y)
        if change < 0:  # a few samples that show no change say little
            change *= min(1, len(result.y) / _ENOUGH_TO_SEE_CHANGE)
        has_effect = np.array([reading is not None for reading in self._readings])
        self._add(has_effect * min(change, _MOST_EVIDENCE_OF_CHANGE))

    def _information(self, probabilities: Floats, value: float, count: int) -> float:
        no_effect = dict(zip(self._readings, probabilities, strict=True)).get(None, 0.0)
        return entropy(np.array([no_effect, 1 - no_effect]))


class ExactLikelihood(ReadingLikelihood):
    """For exact evidence, which rules out every reading that predicts another mean."""

    def observe(self, result: Result) -> None:
        for group in value_groups(self._task, result, self._x):
            fitting = set(nearest_readings(self._estimator, self._x, self._readings, [group]))
            self._add(np.array([0 if r in fitting else _IMPOSSIBLE for r in self._readings]))

    def _information(self, probabilities: Floats, value: float, count: int) -> float:
        # Readings that predict the same mean, as all do at x's own mean, stay together.
        means = [self._estimator.mean(self._x, reading, value) for reading in self._readings]
        order, y = np.argsort(means), self._task.response
        apart = np.diff(np.sort(means)) > _TIE * self._task.sds[y]
        return entropy(np.bincount(np.cumsum([0, *apart]), probabilities[order]).astype(float))


class ForecastLikelihood(ReadingLikelihood):
    """For samples at known values, which are compared with each reading's forecast.

    A forecast comes from finite observations, so its error recurs in every repeat. A Kalman filter
    per reading tracks that error: a repeat at the same value then adds little, and one at the other
    end of the range adds much.
    """

    def __init__(self, estimator: Estimator, x: int, readings: Sequence[Reading]) -> None:
        super().__init__(estimator, x, readings)
        self._error: tuple[Floats, Floats] | None = None
        self._rivals: dict[tuple[float, int], Rivals] = {}

    def observe(self, result: Result) -> None:
        self._rivals = {}
        for group in value_groups(self._task, result, self._x):
            mean, covariance, shared = self._predict(self._forecast(group))
            gap = self._estimator.summarize(group.y) - mean
            precision = np.linalg.inv(covariance)
            distance = np.einsum("ri,rij,rj->r", gap, precision, gap)
            self._add(self._estimator.log_density(distance, covariance))
            gain = shared.mT @ precision
            error_mean, error_covariance = self._error or (0, np.eye(shared.shape[2]))
            self._error = error_mean + (gain @ gap[:, :, None]), error_covariance - gain @ shared

    @classmethod
    def informations(cls, prospects: Sequence[Prospect]) -> list[float]:
        """Imagine the results that are new all together, since each alone is too little work."""
        new = []
        for likelihood, probabilities, value, count in prospects:
            places, known = likeliest(probabilities), likelihood._rivals.get((value, count))
            if not known or known.places != places:
                readings = [likelihood._readings[place] for place in places]
                new.append((likelihood, places, Question(likelihood._x, readings, value, count)))
        if new:
            cls._imagine(new)
        return super().informations(prospects)

    def summaries(self, experiment: Experiment) -> tuple[Floats, Floats]:
        """Return the means and variances of its result's summaries, as readings by summaries."""
        (values,) = experiment.assign(self._task, np.random.default_rng).values()
        groups = value_groups(self._task, Result(experiment.do, values, {self._x: values}), self._x)
        means, covariances, _ = zip(*map(self._predict, map(self._forecast, groups)), strict=True)
        variances = [each.diagonal(axis1=1, axis2=2) for each in covariances]
        return np.hstack(means), np.hstack(variances)

    def _information(self, probabilities: Floats, value: float, count: int) -> float:
        return self._rivals[value, count].information(probabilities)

    @classmethod
    def _imagine(cls, new: Sequence[tuple[Self, list[int], Question]]) -> None:
        """Give each likelihood the `Rivals` of its question, among the readings at some places."""
        likelihoods, places, questions = zip(*new, strict=True)
        estimator, predictions, first = likelihoods[0]._estimator, [], 0
        mean, noise, error = estimator.forecast_all(questions)
        for likelihood, readings in zip(likelihoods, places, strict=True):
            rows = slice(first, first + len(readings))
            own = Forecast(mean[rows], noise[rows], error[rows])
            predictions.append(likelihood._predict(own, readings)[:2])
            first = rows.stop
        for i, ratios in likelihood_ratios(estimator, predictions):
            _, _, value, count = questions[i]
            likelihoods[i]._rivals[value, count] = Rivals(places[i], ratios)

    def _forecast(self, group: ValueGroup) -> Forecast:
        return self._estimator.forecast(self._x, self._readings, group.value, len(group.y))

    def _predict(
        self, forecast: Forecast, readings: list[int] | slice = slice(None)
    ) -> tuple[Floats, Floats, Floats]:
        """Return the summary's mean and covariance, and its covariance with the tracked error."""
        mean, noise, loadings = forecast
        shared = loadings
        if self._error:
            error_mean, error_covariance = self._error
            mean = mean + (loadings @ error_mean[readings])[:, :, 0]
            shared = loadings @ error_covariance[readings]
        return mean, noise + shared @ loadings.mT, shared
