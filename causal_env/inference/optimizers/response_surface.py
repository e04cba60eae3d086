"""A Gaussian process over the settings of one set of targets, for Bayesian optimization.

Gains are in sds of Y from its observed mean, signed so that more is better. The process lives on
a grid, and its kernel is a squared exponential plus a straight trend. The length scale and height
are averaged over, since a few experiments cannot fix them.
"""

from itertools import product

import numpy as np

from causal_env.agent import Result, States, Task
from causal_env.arrays import Floats
from causal_env.errors import LimitError

_GRID_POINTS, _MOST_ON_AN_AXIS, _MAX_POINTS = 5_000, 257, 100_000
_LENGTHS = np.array([0.04, 0.08, 0.16, 0.32, 0.64])
"""As shares of a variable's range."""
_HEIGHTS = np.array([1.0, 2.0])
"""In sds of Y."""
_TREND = 3.0
"""The spread of a straight trend across a whole range, in heights."""
_USUAL_NOISE_SAMPLES = 5
"""An experiment's noise is taken for that of the observations, with this many samples' weight."""


class ResponseSurface:
    """What is believed of the mean gain at each setting of some targets.

    Attributes
    ----------
    settings
        The grid, with a row for each setting and a column for each target.
    counts
        How many samples were taken at each setting.
    mean, sd
        The posterior at each setting.
    """

    def __init__(self, task: Task, targets: tuple[int, ...]) -> None:
        self.task, self.targets = task, targets
        each = int(np.clip(_GRID_POINTS ** (1 / len(targets)), 2, _MOST_ON_AN_AXIS))
        allowed = [task.values[v] for v in targets]
        self._axes = [
            np.array(one, float) if isinstance(one, States) else np.unique(np.linspace(*one, each))
            for one in allowed
        ]
        self._shape = [len(axis) for axis in self._axes]
        if np.prod(self._shape, dtype=float) > _MAX_POINTS:
            raise LimitError(
                f"{len(targets)} targets are too many to search; lower lab.max_targets"
            )
        grid = np.stack(np.meshgrid(*self._axes, indexing="ij"), axis=-1)
        self.settings = grid.reshape(-1, len(allowed))
        middles = np.array([(one.low + one.high) / 2 for one in allowed])
        spans = np.array([one.high - one.low or 1 for one in allowed])
        self._scaled = (self.settings - middles) / spans
        self._shape_variance = 1 + (self._scaled**2).sum(axis=1) * _TREND**2
        self.counts, self._sums, self._squares = np.zeros((3, len(self.settings)))
        self.start_from(*np.zeros((2, len(self.settings))))

    def start_from(self, mean: Floats, sd: Floats) -> None:
        """Take an estimate at each setting as the prior mean, and add its error to the kernel."""
        self._prior_mean, self._prior_sd = mean, sd
        self.mean, self.sd = mean, np.sqrt(sd**2 + np.mean(_HEIGHTS**2) * self._shape_variance)

    @property
    def safe(self) -> Floats:
        """The mean less half an sd. Recommending by this keeps a mere guess from winning."""
        return np.asarray(self.mean - self.sd / 2, float)

    def setting(self, point: int) -> dict[int, float]:
        """Return a point of the grid as ``{variable: value}``."""
        return dict(zip(self.targets, self.settings[point].tolist(), strict=True))

    def learn(self, result: Result) -> None:
        """Count each sample at the nearest setting, and renew the posterior."""
        nearest = [
            np.searchsorted((axis[1:] + axis[:-1]) / 2, result.assigned[v])
            for v, axis in zip(self.targets, self._axes, strict=True)
        ]
        points, gain = np.ravel_multi_index(nearest, self._shape), gains(self.task, result.y)
        for power, total in enumerate((self.counts, self._sums, self._squares)):
            total += np.bincount(points, gain**power, len(total))
        self._fit()

    def _fit(self) -> None:
        tried = np.flatnonzero(self.counts)
        counts, means = self.counts[tried], self._sums[tried] / self.counts[tried]
        scatter = np.maximum(self._squares[tried] - counts * means**2, 0)
        noise = (scatter + _USUAL_NOISE_SAMPLES) / (counts - 1 + _USUAL_NOISE_SAMPLES) / counts
        # The axes of the kernel are the model, the tried settings, and all the settings.
        distances = sum((axis[tried, None] - axis) ** 2 for axis in self._scaled.T)
        shapes = np.exp(-distances / (2 * _LENGTHS[:, None, None] ** 2))
        shapes += self._scaled[tried] @ self._scaled.T * _TREND**2
        lengths, heights = zip(*product(range(len(_LENGTHS)), _HEIGHTS**2), strict=True)
        variances = np.array(heights)[:, None]
        kernel = variances[..., None] * shapes[list(lengths)]
        kernel += np.outer(self._prior_sd[tried], self._prior_sd)
        errors = np.diag(noise + self.task.drift**2 + 1e-8) + self.task.shift**2
        root = np.linalg.cholesky(kernel[..., tried] + errors)
        whitening = np.linalg.inv(root)
        surprise, reach = whitening @ (means - self._prior_mean[tried]), whitening @ kernel
        evidence = -(surprise**2).sum(1) / 2 - np.log(root.diagonal(0, 1, 2)).sum(1)
        weights = np.exp(evidence - evidence.max())
        weights /= weights.sum()
        each_mean = self._prior_mean + (surprise[:, None] @ reach)[:, 0]
        each_variance = variances * self._shape_variance + self._prior_sd**2
        each_variance -= np.einsum("mts,mts->ms", reach, reach)
        self.mean = weights @ each_mean
        variance = weights @ (each_variance + (each_mean - self.mean) ** 2)
        self.sd = np.sqrt(np.maximum(variance, 1e-12))


def gains(task: Task, y: Floats) -> Floats:
    """Return how much better than its observed mean each sample of Y is, in sds."""
    mean, sd = task.means[task.response], task.scales[task.response]
    return np.asarray(task.sign * (y - mean) / sd, float)


def expected_excess(mean: Floats, sd: Floats) -> Floats:
    """Return the mean of a normal variable's positive part."""
    from scipy.special import ndtr

    z = mean / sd
    return np.asarray(sd * (z * ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)), float)
