"""Fits of a diagram's linear model to the observations, and to experiments that show only Y.

The likelihood can have ridges and several peaks, so there are many fits. Each starts elsewhere and
has a weak prior around its own start, which spreads them along whatever the data leave open. They
climb together by Fisher scoring, for a limited number of steps. All is in sds of the variables.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from causal_env.agent import Task
from causal_env.arrays import Floats
from causal_env.inference.confounded.path_model import PathModel, Paths, Prediction

PRIOR_SD = 0.4
MAX_STEPS = 60
SETTLED = 0.01
"""A fit stops once a step gains fewer nats than this."""
HOPELESS = 8
"""A fit that trails the best by this many nats counts for nothing."""
LEAST_VARIANCE = 1e-4


class SummedSamples(NamedTuple):
    """An experiment's samples, as the sums of squares and products of its targets and then Y."""

    targets: tuple[int, ...]
    degrees_of_freedom: int
    products: Floats

    def residuals(self, slopes: Floats) -> tuple[Floats, Floats]:
        """Return the residuals' sums of products with the targets, and their sum of squares."""
        combination = np.column_stack([-slopes, np.ones(len(slopes))])
        products = combination @ self.products
        return products[:, :-1], (products * combination).sum(axis=1) + LEAST_VARIANCE

    def information(self, predicted: Prediction) -> Floats:
        """Return the Fisher information about the slopes and the variance."""
        matrices = self.products / predicted.variance[:, None, None]
        matrices[:, -1] = matrices[:, :, -1] = 0
        matrices[:, -1, -1] = self.degrees_of_freedom / (2 * predicted.variance**2)
        return matrices


class PathFits:
    """Several fits of the task's diagram, with a probability for each.

    Attributes
    ----------
    paths, probabilities
        The fitted models that the data still allow, and how well each explains them.
    covariances
        Of each one's parameters, from the Fisher information.

    Examples
    --------
    >>> from causal_env import load_scenario, set_up
    >>> task = set_up(load_scenario("proxy"), seed=0, episode=0).task
    >>> PathFits(task, np.random.default_rng(0), starts=8).slopes(task.query.treatment).shape
    (2,)
    """

    def __init__(self, task: Task, rng: np.random.Generator, starts: int) -> None:
        assert task.diagram
        self._model = model = PathModel(task.diagram, task.response)
        self._sds, self._count = task.scales, len(task.data) - 1
        # The ridge keeps the likelihood bounded if some variables determine another.
        ridge = np.eye(len(self._sds)) * max(LEAST_VARIANCE, 1 / len(task.data))
        self._covariance = task.covariance / np.outer(self._sds, self._sds) + ridge
        self._trials: list[SummedSamples] = []
        # Each fit starts with its prior's weights, and independent noise.
        weights = rng.normal(0, PRIOR_SD, (starts, model.count)) * model.is_weight
        self._centres, drawn = weights + model.is_variance / 4, model.at(weights)
        noise = drawn.residuals(self._covariance) * np.eye(model.size)
        self._parameters = model.pack(drawn.weights, noise)
        self._climb()

    def trial(self, assigned: Mapping[int, Floats], y: Floats) -> SummedSamples:
        """Summarize samples about their own means, which no offset of the batch can change."""
        targets = tuple(sorted(assigned))
        samples = np.column_stack([*(assigned[v] for v in targets), y])
        samples = (samples - samples.mean(axis=0)) / self._sds[[*targets, self._model.response]]
        return SummedSamples(targets, len(y) - 1, samples.T @ samples)

    def add(self, trial: SummedSamples) -> None:
        """Fit again, with one more experiment."""
        self._trials.append(trial)
        self._climb()

    def slopes(self, treatment: Sequence[int]) -> Floats:
        """Return Y's expected slope on each member of a joint treatment, in their own units."""
        slopes = self.probabilities @ self.paths.predict(treatment).slopes
        return np.asarray(slopes * self._sds[self._model.response] / self._sds[[*treatment]], float)

    def _climb(self) -> None:
        parameters, centres = self._parameters, self._centres
        losses = self._misfits(parameters) + _prior_misfits(parameters, centres)
        damping, moving = np.full(len(losses), 0.1 * self._count), np.arange(len(losses))
        for _ in range(MAX_STEPS):
            score, information = self._derivatives(self._model.at(parameters[moving]))
            score -= (parameters - centres)[moving] / PRIOR_SD**2
            information += damping[moving, None, None] * np.eye(self._model.count)
            tried = parameters[moving] + np.linalg.solve(information, score[..., None])[..., 0]
            gains = losses[moving] - self._misfits(tried) - _prior_misfits(tried, centres[moving])
            better = gains > 0
            parameters[moving[better]] = tried[better]
            losses[moving[better]] -= gains[better]
            settled = (abs(gains) < SETTLED) & (damping[moving] < 10)
            damping[moving] *= np.where(better, 1 / 4, 5)
            moving = moving[~settled]
            if not len(moving):
                break
        misfits = self._misfits(parameters)
        behind = misfits - misfits.min()
        kept = behind <= HOPELESS
        self.paths = self._model.at(parameters[kept])
        likelihoods = np.exp(-behind[kept])
        self.probabilities: Floats = likelihoods / likelihoods.sum()
        self.covariances = np.asarray(np.linalg.inv(self._derivatives(self.paths)[1]), float)

    def _misfits(self, parameters: Floats) -> Floats:
        """Return minus the log likelihood, which is infinite for noise that cannot exist."""
        possible = np.linalg.eigvalsh(self._model.at(parameters).noise)[:, 0] > LEAST_VARIANCE / 100
        paths, misfits = self._model.at(parameters[possible]), np.full(len(parameters), np.inf)
        misfits[possible] = self._count * paths.misfit(self._covariance)
        for trial in self._trials:
            slopes, variance, _ = paths.predict(trial.targets)
            squares = trial.residuals(slopes)[1]
            deviance = trial.degrees_of_freedom * np.log(variance) + squares / variance
            misfits[possible] += deviance / 2
        return misfits

    def _derivatives(self, paths: Paths) -> tuple[Floats, Floats]:
        """Return the gradient of the log likelihood, and the information with the prior's."""
        score = self._count * paths.score(self._covariance)
        information = self._count * paths.information + np.eye(self._model.count) / PRIOR_SD**2
        for trial in self._trials:
            slopes, variance, gradients = predicted = paths.predict(trial.targets)
            products, squares = trial.residuals(slopes)
            excess = squares / variance - trial.degrees_of_freedom
            surprise = np.column_stack([products, excess / 2])
            score += (surprise[:, None] @ gradients)[:, 0] / variance[:, None]
            information += gradients.mT @ trial.information(predicted) @ gradients
        return score, information


def _prior_misfits(parameters: Floats, centres: Floats) -> Floats:
    return np.asarray(((parameters - centres) ** 2).sum(axis=1) / (2 * PRIOR_SD**2), float)
