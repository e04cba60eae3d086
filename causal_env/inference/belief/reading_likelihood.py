"""How well each reading of one variable explains the experiments on it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache

import numpy as np

from causal_env.agent import Experiment, Result
from causal_env.arrays import Floats
from causal_env.graphs.readings import Reading
from causal_env.graphs.weighted_class import entropy
from causal_env.inference.estimators.base import Estimator
from causal_env.inference.evidence import batches, evidence_of_change, nearest_readings

_IMPOSSIBLE = -700.0
_TIE = 1e-11
_IMAGINED_RESULTS = 32
_MOST_COMPARED = 48
_MOST_EVIDENCE_OF_CHANGE = 6.0
_ENOUGH_TO_SEE_CHANGE = 100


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

    @abstractmethod
    def information(self, probabilities: Floats, value: float, count: int) -> float:
        """Return the nats that `count` samples at this value should tell about the reading."""

    def _add(self, log_likelihoods: Floats) -> None:
        # Never in place, so that a shallow copy stands alone.
        self.log_likelihoods = self.log_likelihoods + log_likelihoods


def likelihood_for(estimator: Estimator, x: int, readings: Sequence[Reading]) -> ReadingLikelihood:
    """Return the likelihood that suits the task's kind of evidence."""
    if not estimator.task.values_known:
        return ChangeLikelihood(estimator, x, readings)
    kind = ExactLikelihood if estimator.task.exact else ForecastLikelihood
    return kind(estimator, x, readings)


class ChangeLikelihood(ReadingLikelihood):
    """For values that are unknown, so that only a change in Y counts."""

    def observe(self, result: Result) -> None:
        change = evidence_of_change(self._task, self._task.response, result.y)
        if change < 0:  # a few samples that show no change say little
            change *= min(1, len(result.y) / _ENOUGH_TO_SEE_CHANGE)
        has_effect = np.array([reading is not None for reading in self._readings])
        self._add(has_effect * min(change, _MOST_EVIDENCE_OF_CHANGE))

    def information(self, probabilities: Floats, value: float, count: int) -> float:
        no_effect = dict(zip(self._readings, probabilities, strict=True)).get(None, 0.0)
        return entropy(np.array([no_effect, 1 - no_effect]))


class ExactLikelihood(ReadingLikelihood):
    """For exact evidence, which rules out every reading that predicts another mean."""

    def observe(self, result: Result) -> None:
        for batch in batches(self._task, result, self._x):
            fitting = set(nearest_readings(self._estimator, self._x, self._readings, [batch]))
            self._add(np.array([0 if r in fitting else _IMPOSSIBLE for r in self._readings]))

    def information(self, probabilities: Floats, value: float, count: int) -> float:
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
        self._imagined: dict[tuple[float, int], tuple[bytes, Floats]] = {}

    def observe(self, result: Result) -> None:
        self._imagined = {}
        for batch in batches(self._task, result, self._x):
            mean, covariance, shared = self._predict(batch.value, len(batch.y))
            gap = self._estimator.summarize(batch.y) - mean
            precision = np.linalg.inv(covariance)
            distance = np.einsum("ri,rij,rj->r", gap, precision, gap)
            self._add(self._estimator.log_density(distance, covariance))
            self.surprises = np.maximum(self.surprises, distance)
            assert self._error is not None
            error_mean, error_covariance = self._error
            gain = shared.mT @ precision
            self._error = error_mean + (gain @ gap[:, :, None]), error_covariance - gain @ shared

    def information(self, probabilities: Floats, value: float, count: int) -> float:
        likely = np.arange(len(probabilities))
        if len(likely) > _MOST_COMPARED:
            likely = np.sort(np.argsort(-probabilities, kind="stable")[:_MOST_COMPARED])
        if self._imagined.get((value, count), [None])[0] != likely.tobytes():
            self._imagined[value, count] = (
                likely.tobytes(),
                self._likelihood_ratios(value, count, likely),
            )
        shares = probabilities[likely] / probabilities[likely].sum()
        log_evidence = np.log(self._imagined[value, count][1] @ shares + 1e-300).mean(axis=1)
        return float(np.clip(-shares @ log_evidence, 0, entropy(shares)))

    def summaries(self, experiment: Experiment) -> tuple[Floats, Floats]:
        """Return the means and variances of its result's summaries, as readings by summaries."""
        (values,) = experiment.assign(self._task, np.random.default_rng).values()
        groups = batches(self._task, Result(experiment.do, values, {self._x: values}), self._x)
        means, covariances, _ = zip(
            *(self._predict(g.value, len(g.y)) for g in groups), strict=True
        )
        return np.hstack(means), np.hstack(
            [each.diagonal(axis1=1, axis2=2) for each in covariances]
        )

    def _likelihood_ratios(
        self, value: float, count: int, kept: np.typing.NDArray[np.intp]
    ) -> Floats:
        """Imagine results under each reading, and compare every reading's density with its own."""
        mean, covariance, _ = self._predict(value, count)
        mean, covariance = mean[kept], covariance[kept]
        roots = np.linalg.cholesky(covariance)
        imagined = mean[:, None] + _standard_draws(mean.shape[1]) @ roots.mT
        whitened = (imagined.reshape(-1, mean.shape[1]) - mean[:, None]) @ np.linalg.inv(roots).mT
        log_density = self._estimator.log_density(
            np.einsum("rid,rid->ir", whitened, whitened), covariance
        )
        log_density = log_density.reshape(len(kept), -1, len(kept))
        own = np.einsum("rir->ri", log_density)
        return np.asarray(np.exp(np.minimum(log_density - own[:, :, None], 300)), float)

    def _predict(self, value: float, count: int) -> tuple[Floats, Floats, Floats]:
        """Return the summary's mean and covariance, and its covariance with the tracked error."""
        mean, noise, loadings = self._estimator.forecast(self._x, self._readings, value, count)
        if self._error is None:
            width = loadings.shape[2]
            self._error = np.zeros((1, width, 1)), np.eye(width)[None]
        error_mean, error_covariance = self._error
        shared = loadings @ error_covariance
        return mean + (loadings @ error_mean)[:, :, 0], noise + shared @ loadings.mT, shared


@cache
def _standard_draws(width: int) -> Floats:
    """Return fixed standard normal points with exact means and covariances."""
    half = np.random.default_rng(0).standard_normal((max(_IMAGINED_RESULTS // 2, width), width))
    half = np.linalg.qr(half)[0] * np.sqrt(len(half))
    return np.concatenate([half, -half])
