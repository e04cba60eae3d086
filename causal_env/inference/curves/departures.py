"""How far each variable's effect on Y departs from its line, as a Gaussian process.

A line can be off in two ways. The effect itself may curve, and its slope is wrong if a mediator or
a common cause acts through a curve. Both show as the difference between two regressions on the
same back-door set: one on blocks, and one on lines. All numbers are in observed sds.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from causal_env.agent import Task
from causal_env.arrays import Floats, standardized
from causal_env.inference.curves.blocks import Blocks
from causal_env.inference.curves.smoothing import smooth

_MOST_ROWS = 5000
_MOST_BACK_DOORS = 3
_WIGGLE = 0.5
"""The sd of the smooth curve that a misfit of 1 adds to any effect."""

BackDoors = Mapping[tuple[int, ...], float]
"""A variable's back-door sets, the likeliest first, each with its weight."""


class Probe(NamedTuple):
    """A weighted sum of a variable's effects at some shifts."""

    shifts: Floats
    weights: Floats


class _Fit(NamedTuple):
    """One back-door set's share, and its curve as weights on the variable's block."""

    share: float
    curve: Floats
    line: float
    covariance: Floats


class Curves:
    """Every variable's departure from its line.

    Parameters
    ----------
    back_doors
        For each variable. With none, the observations are taken to show no curve. Experiments may
        still show one: beyond the observed values, or under a misfit.
    weakest
        The least share of the way that a target may go.
    """

    def __init__(self, task: Task, back_doors: Mapping[int, BackDoors], weakest: float) -> None:
        self.response, self.observed = task.response, bool(back_doors)
        self._task, self._back_doors, self._weakest = task, back_doors, weakest
        self._blocks = Blocks(replace(task, data=task.data[:_MOST_ROWS]), by_level=True)
        sds = task.scales
        self._lowest = (task.data.min(axis=0) - task.means) / sds
        self._highest = (task.data.max(axis=0) - task.means) / sds
        self._fits: dict[int, list[_Fit]] = {}

    def departures(self, x: int, probes: Sequence[Probe]) -> tuple[Floats, Floats, Floats]:
        """Return the probes' `bends`, `doubts` and `wiggles`, as `Measurements` describes them."""
        shifts = np.concatenate([probe.shifts for probe in probes])
        owners = np.repeat(range(len(probes)), [len(probe.shifts) for probe in probes])
        weights = np.eye(len(probes))[:, owners] * np.concatenate([p.weights for p in probes])

        doubts = np.zeros((len(shifts), len(shifts)))
        for beyond in (shifts - self._highest[x], self._lowest[x] - shifts):
            # A random walk from the last value, which slows so that far points still join up.
            walked = 2 * (np.sqrt(1 + beyond.clip(0)) - 1)
            doubts += np.minimum.outer(walked, walked)
        wiggles = _WIGGLE**2 * np.exp(-(np.subtract.outer(shifts, shifts) ** 2) / 2)
        bends = np.zeros((len(shifts), 2))
        for fit in self._fitted(x):
            full, weak = self._features(x, shifts), self._features(x, self._weakest * shifts)
            bend, weak_bend = (each @ fit.curve - each[:, 0] * fit.line for each in (full, weak))
            bends[:, 0] += fit.share * bend
            bends[:, 1] += fit.share * (weak_bend - bend) / (1 - self._weakest or 1)
            doubts += fit.share * (full @ fit.covariance @ full.T + np.outer(bend, bend))
        doubts -= np.outer(bends[:, 0], bends[:, 0])
        return weights @ bends, weights @ doubts @ weights.T, weights @ wiggles @ weights.T

    def _features(self, x: int, shifts: Floats) -> Floats:
        return self._blocks.at(x, self._task.means[x] + self._task.sds[x] * shifts).T

    def _fitted(self, x: int) -> list[_Fit]:
        if x not in self._back_doors:
            return []
        if x not in self._fits:
            likeliest = list((self._back_doors[x] or {(): 1}).items())[:_MOST_BACK_DOORS]
            total = sum(weight for _, weight in likeliest)
            self._fits[x] = [self._fit(x, others, weight / total) for others, weight in likeliest]
        return self._fits[x]

    def _fit(self, x: int, back_door: tuple[int, ...], share: float) -> _Fit:
        own, others = self._blocks.of(x), [self._blocks.of(v) for v in back_door]
        y = standardized(self._blocks.task.data[:, [self.response]])
        lines, bends = [block[:1] for block in others], [block[1:] for block in others]
        curved = smooth([[own[:1]], [own[1:]], lines, bends], y)
        straight = smooth([[own[:1]], lines], y)
        places = slice(1, 1 + len(own))
        covariance = curved.noise * curved.inverse[places, places]
        return _Fit(share, curved.coefficients[places, 0], straight.coefficients[1, 0], covariance)
