"""The bootstrap and the sign-flip test, on sums whose first axis is the unit of resampling.

A resample only changes how often each unit counts, or its sign. So one matrix product resamples
every agent and measure at once, on the same worlds.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, stdtrit

from causal_env.arrays import Floats
from causal_env.errors import InputError

_BATCH = 500
_FLIPS = 10_000


@dataclass(frozen=True)
class Resampling:
    """The level of intervals and tests, the number of bootstrap resamples, and their seed."""

    confidence: float = 0.95
    resamples: int = 2000
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 < self.confidence < 1:
            raise InputError(f"confidence must lie between 0 and 1, not {self.confidence!r}")
        if self.resamples < 100:
            raise InputError(f"resamples must be at least 100, not {self.resamples!r}")

    def ratio(
        self, top: Floats, bottom: Floats, strata: list[int]
    ) -> tuple[Floats, Floats, Floats]:
        """Return the ratios of sums over the first axis, and the two ends of their intervals.

        A ratio over zero is NaN, and so is an interval that rests on a single world.
        """
        total = bottom.sum(axis=0)
        value = top.sum(axis=0) / np.where(total > 0, total, np.nan)
        if (units := min(strata)) < 2:
            return value, value * np.nan, value * np.nan
        with np.errstate(divide="ignore", invalid="ignore"):
            drawn = np.divide(*self._resampled_sums([top, bottom], strata))
        # Plain percentiles are too narrow on few worlds, as z is beside Student's t.
        reach = stdtrit(units - 1, (1 - self.confidence) / 2) * math.sqrt(units / (units - 1))
        last = np.maximum((~np.isnan(drawn)).sum(axis=0) - 1, 0)
        cut = (ndtr(reach) * last).astype(int)
        low, high = np.take_along_axis(np.sort(drawn, axis=0), np.stack([cut, last - cut]), axis=0)
        return value, np.minimum(low, value), np.maximum(high, value)

    def _resampled_sums(self, arrays: list[Floats], strata: list[int]) -> list[Floats]:
        rng = np.random.default_rng(self.seed)
        sums = [np.zeros((self.resamples, *array.shape[1:])) for array in arrays]
        for end, size in zip(np.cumsum(strata), strata, strict=True):
            for first in range(0, self.resamples, _BATCH):
                batch = min(_BATCH, self.resamples - first)
                picks = rng.integers(size, size=(batch, size)) + size * np.arange(batch)[:, None]
                counts = np.bincount(picks.ravel(), minlength=picks.size).reshape(batch, size)
                for total, array in zip(sums, arrays, strict=True):
                    total[first : first + batch] += np.tensordot(counts, array[end - size : end], 1)
        return sums

    def sign_flip(self, sums: Floats, pairs: list[tuple[int, int]]) -> Floats:
        """Return a two-sided p-value for each pair of columns.

        If two agents are interchangeable, each world's difference is as likely with either sign.
        """
        first, second = np.array(pairs).T
        rng = np.random.default_rng(self.seed)
        totals, sizes = sums.sum(axis=0), np.abs(sums).sum(axis=0)
        # Rounding must neither break a tie nor pass for a difference.
        observed = np.abs(totals[first] - totals[second]) - 1e-11 * (sizes[first] + sizes[second])
        # The smallest p-value must survive the correction for all the pairs.
        batches = math.ceil(max(_FLIPS, 2 * len(pairs) / (1 - self.confidence)) / _BATCH)
        as_large = np.zeros(len(pairs))
        for _ in range(batches):
            flipped = (
                np.where(rng.integers(2, size=(_BATCH, len(sums)), dtype=bool), 1.0, -1) @ sums
            )
            as_large += (np.abs(flipped[:, first] - flipped[:, second]) >= observed).sum(axis=0)
        return (as_large + 1) / (batches * _BATCH + 1)


def holm(p: Floats) -> Floats:
    """Adjust p-values by Holm's step-down method.

    Examples
    --------
    >>> holm(np.array([0.04, 0.01, 0.03])).round(2)
    array([0.06, 0.03, 0.06])
    """
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
