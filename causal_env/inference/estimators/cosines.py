"""Smooth features of the observed variables, from which regressions build any gentle function.

Each variable is squashed into the unit interval and expanded in cosines. They shrink with their
frequency, so ridge regression on them is a Gaussian process that prefers smooth curves, and they
are bounded, so no outlier can dominate a fit.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from causal_env.agent import Task
from causal_env.arrays import Floats

_COSINES = 12
_SQUASH_SDS = 3.0
_AMPLITUDES = 1 / (1 + (np.arange(1, _COSINES + 1) / 2) ** 2)
_MOST_PAIRED = 6


class Cosines:
    """The features of one task's variables: a row for each feature, a column per observation."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._centred: dict[int, tuple[Floats, Floats]] = {}

    def of(self, v: int) -> Floats:
        """Return v's centred features: v itself, then the cosines from the slowest up."""
        return self._centre(v)[0]

    def at(self, v: int, value: float) -> Floats:
        """Return the features that an observation with this value would have."""
        return (self._expand(v, np.array([value])) - self._centre(v)[1])[:, 0]

    def sds_beyond(self, v: int, value: float) -> Floats:
        """Return how many sds the value lies below all of v's observations, and above them."""
        observed = self._task.data[:, v]
        return np.maximum([observed.min() - value, value - observed.max()], 0) / self._sd(v)

    def products(self, a: int, b: int, depth: int) -> Floats:
        """Return the products of a's and b's cosines whose frequencies sum to `depth` or less."""
        first, second = self.of(a), self.of(b)
        return np.concatenate([first[k] * second[1 : depth - k + 1] for k in range(1, depth)])

    def pairs(self, variables: Sequence[int], depth: int) -> list[Floats]:
        """Return the `products` of each pair, or none where there would be too many to fit."""
        if len(variables) > _MOST_PAIRED:
            return []
        return [self.products(a, b, depth) for a, b in combinations(variables, 2)]

    def _centre(self, v: int) -> tuple[Floats, Floats]:
        if v not in self._centred:
            features = self._expand(v, self._task.data[:, v])
            means = features.mean(axis=1, keepdims=True)
            self._centred[v] = features - means, means
        return self._centred[v]

    def _sd(self, v: int) -> float:
        return float(self._task.sds[v]) or 1.0

    def _expand(self, v: int, values: Floats) -> Floats:
        standard = (values - self._task.means[v]) / self._sd(v)
        slowest = np.sin(np.pi / 2 * np.tanh(standard / _SQUASH_SDS))
        # Chebyshev's recurrence gives every multiple of an angle's cosine from the first.
        cosines = np.polynomial.chebyshev.chebvander(slowest, _COSINES).T
        return np.vstack([standard / 2, _AMPLITUDES[:, None] * cosines[1:]])
