"""Each variable as a block of features, from which regressions build any gentle function of it.

A variable is squashed into the unit interval and expanded in cosines. They shrink with their
frequency, so ridge regression on them is a Gaussian process that prefers smooth curves, and they
are bounded, so no outlier can dominate a fit. One with few values may have a feature for each.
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
_MOST_LEVELS = 8
_FEW = 6


def products(first: Floats, second: Floats, depth: int) -> Floats:
    """Return the products of two blocks' bends whose frequencies sum to `depth` or less."""
    parts = [first[k] * second[1 : depth - k + 1] for k in range(1, min(depth, len(first)))]
    return np.concatenate([first[:0], *parts])


class Blocks:
    """The features of one task's variables: a row for each feature, a column for each value.

    Parameters
    ----------
    by_level
        Whether a variable with few values gets a feature for each, in place of the cosines.
    """

    def __init__(self, task: Task, by_level: bool = False) -> None:
        self.task, self._by_level = task, by_level
        self._centred: dict[int, tuple[Floats, Floats]] = {}
        self._levels: dict[int, Floats] = {}

    def of(self, v: int) -> Floats:
        """Return the centred features of v's observations: v itself, and then its bends."""
        return self._centre(v)[0]

    def at(self, v: int, values: Floats) -> Floats:
        """Return the features that observations with these values would have."""
        means = self._centre(v)[1]
        return self._expand(v, values) - means

    def table(self, rows: Floats) -> Floats:
        """Give each row a few features of each variable, the first of which is itself in sds."""
        return np.hstack([2 * self.at(v, column)[:_FEW].T for v, column in enumerate(rows.T)])

    def sds_beyond(self, v: int, value: float) -> Floats:
        """Return how many sds the value lies below all of v's observations, and above them."""
        observed = self.task.data[:, v]
        gaps = np.array([observed.min() - value, value - observed.max()])
        return np.asarray(gaps.clip(0) / self.task.scales[v], float)

    def products(self, a: int, b: int, depth: int) -> Floats:
        """Return the `products` of a's and b's observed blocks."""
        return products(self.of(a), self.of(b), depth)

    def pairs(self, variables: Sequence[int], depth: int) -> list[Floats]:
        """Return the `products` of each pair, or none where there would be too many to fit."""
        if len(variables) > _MOST_PAIRED:
            return []
        return [self.products(a, b, depth) for a, b in combinations(variables, 2)]

    def _centre(self, v: int) -> tuple[Floats, Floats]:
        if v not in self._centred:
            observed = self.task.data[:, v]
            if self._by_level and len(levels := np.unique(observed)) <= _MOST_LEVELS:
                self._levels[v] = levels
            features = self._expand(v, observed)
            means = features.mean(axis=1, keepdims=True)
            self._centred[v] = features - means, means
        return self._centred[v]

    def _expand(self, v: int, values: Floats) -> Floats:
        standard = (values - self.task.means[v]) / self.task.scales[v]
        if (levels := self._levels.get(v)) is not None:
            tents = [np.interp(values, levels, levels == level) for level in levels[1:-1]]
            return np.array([standard / 2, *tents])
        slowest = np.sin(np.pi / 2 * np.tanh(standard / _SQUASH_SDS))
        # Chebyshev's recurrence gives every multiple of an angle's cosine from the first.
        cosines = np.polynomial.chebyshev.chebvander(slowest, _COSINES).T
        return np.vstack([standard / 2, _AMPLITUDES[:, None] * cosines[1:]])
