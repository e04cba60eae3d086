"""How well each reading of one variable explains the experiments on it."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from causal_env.agent import Experiment, Result, Task
from causal_env.arrays import Floats
from causal_env.graphs.readings import Reading
from causal_env.graphs.weighted_class import entropy
from causal_env.inference.estimators.base import Estimator, Forecast, Question
from causal_env.inference.evidence import Batch, batches, evidence_of_change, nearest_readings

_IMPOSSIBLE = -700.0
_TIE = 1e-11
_IMAGINED_RESULTS = 32
_MOST_COMPARED = 48
_MOST_CELLS = 100_000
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
        for batch in batches(self._task, result, self._x):
            fitting = set(nearest_readings(self._estimator, self._x, self._readings, [batch]))
            self._add(np.array([0 if r in fitting else _IMPOSSIBLE for r in self._readings]))

    def _information(self, probabilities: Floats, value: float, count: int) -> float:
        # Readings that predict the same mean, as all do at x's own mean, stay together.
        means = [self._estimator.mean(self._x, reading, value) for reading in self._readings]
        order, y = np.argsort(means), self._task.response
        apart = np.diff(np.sort(means)) > _TIE * np.sqrt(self._task.covariance[y, y])
        return entropy(np.bincount(np.cumsum([0, *apart]), probabilities[order]).astype(float))


class ForecastLikelihood(ReadingLikelihood):
    """For samples at known values, which are compared with each reading's forecast.

    A forecast comes from finite observations, so its error recurs in every repeat. A Kalman filter
    per reading tracks that error: a repeat at the same value then adds little, and one at the other
    end of the range adds much.

    Attributes
    ----------
    surprises
        For each reading, the largest squared standardized distance of a result from its forecast.
    """

    def __init__(self, estimator: Estimator, x: int, readings: Sequence[Reading]) -> None:
        super().__init__(estimator, x, readings)
        self.surprises = np.zeros(len(readings))
        self._error: tuple[Floats, Floats] | None = None
        self._imagined: dict[tuple[float, int], tuple[list[int], Floats]] = {}

    def observe(self, result: Result) -> None:
        self._imagined = {}
        for batch in batches(self._task, result, self._x):
            mean, covariance, shared = self._predict(self._forecast(batch))
            gap = self._estimator.summarize(batch.y) - mean
            precision = np.linalg.inv(covariance)
            distance = np.einsum("ri,rij,rj->r", gap, precision, gap)
            self._add(self._estimator.log_density(distance, covariance))
            self.surprises = np.maximum(self.surprises, distance)
            gain = shared.mT @ precision
            error_mean, error_covariance = self._error or (0, np.eye(shared.shape[2]))
            self._error = error_mean + (gain @ gap[:, :, None]), error_covariance - gain @ shared

    @classmethod
    def informations(cls, prospects: Sequence[Prospect]) -> list[float]:
        """Imagine the results that are new all together, since each alone is too little work."""
        new, questions = [], []
        for likelihood, probabilities, value, count in prospects:
            compared = _likeliest(probabilities)
            if likelihood._imagined.get((value, count), [None])[0] != compared:
                new.append((likelihood, (value, count), compared))
                readings = [likelihood._readings[i] for i in compared]
                questions.append(Question(likelihood._x, readings, value, count))
        if new:
            estimator = new[0][0]._estimator
            mean, noise, error = estimator.forecast_all(questions)
            predictions, stop = [], 0
            for likelihood, _, compared in new:
                rows = slice(stop, stop := stop + len(compared))
                own = Forecast(mean[rows], noise[rows], error[rows])
                predictions.append(likelihood._predict(own, compared)[:2])
            for place, ratios in _likelihood_ratios(estimator, predictions):
                likelihood, asked, compared = new[place]
                likelihood._imagined[asked] = compared, ratios
        return super().informations(prospects)

    def summaries(self, experiment: Experiment) -> tuple[Floats, Floats]:
        """Return the means and variances of its result's summaries, as readings by summaries."""
        (values,) = experiment.assign(self._task, np.random.default_rng).values()
        groups = batches(self._task, Result(experiment.do, values, {self._x: values}), self._x)
        means, covariances, _ = zip(*map(self._predict, map(self._forecast, groups)), strict=True)
        variances = [each.diagonal(axis1=1, axis2=2) for each in covariances]
        return np.hstack(means), np.hstack(variances)

    def _information(self, probabilities: Floats, value: float, count: int) -> float:
        compared, ratios = self._imagined[value, count]
        shares = probabilities
        if len(compared) < len(shares):
            shares = shares[compared] / shares[compared].sum()
        log_evidence = np.log(shares.dot(ratios) + 1e-300).reshape(len(shares), -1)
        return min(
            max(-float(shares.dot(log_evidence).sum()) / log_evidence.shape[1], 0.0),
            entropy(shares),
        )

    def _forecast(self, batch: Batch) -> Forecast:
        return self._estimator.forecast(self._x, self._readings, batch.value, len(batch.y))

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


def _likeliest(probabilities: Floats) -> list[int]:
    if len(probabilities) <= _MOST_COMPARED:
        return list(range(len(probabilities)))
    least = np.partition(probabilities, -_MOST_COMPARED)[-_MOST_COMPARED]
    above, tied = np.flatnonzero(probabilities > least), np.flatnonzero(probabilities == least)
    return sorted([*above.tolist(), *tied[: _MOST_COMPARED - len(above)].tolist()])


def _likelihood_ratios(
    estimator: Estimator, predictions: Sequence[tuple[Floats, Floats]]
) -> Iterator[tuple[int, Floats]]:
    """Imagine results under each reading, and compare every reading's density with its own.

    For each experiment's means and covariances, this yields its place and its ratios, as readings
    by imagined results. Experiments with equally many readings are worked out as one array.
    """
    alike = defaultdict(list)
    for place, (mean, _) in enumerate(predictions):
        alike[mean.shape].append(place)
    for (count, width), places in alike.items():
        draws = _standard_draws(width)
        at_once = _MOST_CELLS // (count**2 * draws.size) + 1
        for some in (places[first : first + at_once] for first in range(0, len(places), at_once)):
            mean = np.array([predictions[place][0] for place in some])[..., None]
            covariance = np.array([predictions[place][1] for place in some])
            roots = np.linalg.cholesky(covariance)
            imagined = (mean + roots @ draws.T).swapaxes(1, 2).reshape(len(some), 1, width, -1)
            whitened = np.linalg.inv(roots) @ (imagined - mean)
            distance = np.einsum("erdi,erdi->eri", whitened, whitened)
            logs = estimator.log_density(distance, covariance[:, :, None])
            own = np.einsum("errd->erd", logs.reshape(len(some), count, count, -1))
            ratios = np.exp(np.minimum(logs - own.reshape(len(some), 1, -1), 300))
            yield from zip(some, ratios, strict=True)


@cache
def _standard_draws(width: int) -> Floats:
    """Return fixed standard normal points with exact means and covariances."""
    half = np.random.default_rng(0).standard_normal((max(_IMAGINED_RESULTS // 2, width), width))
    half = np.linalg.qr(half)[0] * np.sqrt(len(half))
    return np.concatenate([half, -half])
