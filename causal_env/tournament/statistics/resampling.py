"""The bootstrap and the sign-flip test, on sums whose first axis is the unit of resampling.

A resample only changes how often each unit counts, or its sign. So one matrix product resamples
every agent and measure at once, on the same worlds.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import special

from causal_env.arrays import Floats
from causal_env.errors import InputError

_BATCH = 500
_FLIPS = 10_000
ROUNDING = 1e-11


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
        units = min(strata)
        if units < 2:
            return value, value * np.nan, value * np.nan
        counts = _bootstrap_counts(self.seed, self.resamples, tuple(strata))
        batches = np.array_split(counts, self.resamples // 100)  # as floats, they take much memory
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = [np.tensordot(own, top, 1) / np.tensordot(own, bottom, 1) for own in batches]
        drawn = np.concatenate(ratios)
        last = np.maximum((~np.isnan(drawn)).sum(axis=0) - 1, 0)
        cut = (_tail(units, self.confidence) * last).astype(int)
        low, high = np.take_along_axis(np.sort(drawn, axis=0), np.stack([cut, last - cut]), axis=0)
        return value, np.minimum(low, value), np.maximum(high, value)

    def sign_flip(self, leads: Floats) -> Floats:
        """Return a two-sided p-value for each column of differences between two agents.

        If two agents are interchangeable, each world's difference is as likely with either sign.
        """
        rng = np.random.default_rng(self.seed)
        totals = leads.sum(axis=0)
        observed = np.abs(totals) - ROUNDING * np.abs(leads).sum(axis=0)  # which breaks no tie
        # The smallest p-value must survive the correction for all the pairs.
        batches = math.ceil(max(_FLIPS, 2 * len(totals) / (1 - self.confidence)) / _BATCH)
        as_large = np.zeros(len(totals))
        for _ in range(batches):
            kept = rng.integers(2, size=(_BATCH, len(leads)), dtype=bool)
            as_large += (np.abs(2 * (kept @ leads) - totals) >= observed).sum(axis=0)
        return (as_large + 1) / (batches * _BATCH + 1)


@lru_cache(maxsize=2)
def _bootstrap_counts(seed: int, resamples: int, strata: tuple[int, ...]) -> NDArray[np.uint8]:
    """Count how often each resample draws each unit. A study's tables and curves share these."""
    rng = np.random.default_rng(seed)
    counts = np.empty((resamples, sum(strata)), np.uint8)
    for end, size in zip(np.cumsum(strata), strata, strict=True):
        for row, picks in zip(counts, rng.integers(size, size=(resamples, size)), strict=True):
            row[end - size : end] = np.bincount(picks, minlength=size)
    return counts


def _tail(units: int, confidence: float) -> float:
    """Give the share of resamples to cut from each end of an interval.

    Plain percentiles are too narrow on few worlds, as z is beside Student's t.

    Examples
    --------
    >>> round(_tail(10, 0.95), 4), round(_tail(2000, 0.95), 4)
    (0.0086, 0.0249)
    """
    t = special.stdtrit(units - 1, (1 + confidence) / 2)
    return float(special.ndtr(-t * math.sqrt(units / (units - 1))))
