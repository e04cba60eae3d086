"""An experiment as a linear model sees it: a mean, and a contrast for each way that it varied.

All numbers are in observed sds, from the observed means.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from causal_env.arrays import Floats
from causal_env.inference.curves.departures import Curves, Probe
from causal_env.inference.sampler.predictions import Measurements

_MOST_GROUPS = 8
"""A curve is measured at up to this many values of one experiment."""


class Measurement(NamedTuple):
    """One entry of `Measurements`, with the shifts by target.

    Attributes
    ----------
    points
        For a lone target: some shifts, and the weights with which the effects there add up to this.
    """

    shifts: Mapping[int, float]
    points: tuple[ArrayLike, ArrayLike] | None
    outcome: int
    level: float
    samples: float
    batch: int = -1
    summary: int = -1
    value: float = 0.0
    variance: float = 0.0
    freedom: float = 0.0


def at_fixed_shifts(shifts: Mapping[int, float], outcome: int, samples: float) -> Measurement:
    """Return the mean of some samples, all with the same shifts."""
    points = (list(shifts.values()), [1.0]) if len(shifts) == 1 else None
    return Measurement(shifts, points, outcome, 1.0, samples)


def design(
    shifts: Mapping[int, Floats], count: int, outcome: int, gain: float, curved: bool
) -> tuple[list[Measurement], Floats]:
    """Return the mean and the contrasts of `count` samples, and their orthogonal patterns.

    Each sample counts as `gain` samples. Where effects may be `curved`, a lone target gets enough
    contrasts to tell its values apart.
    """
    table = np.array(list(shifts.values()), float).reshape(len(shifts), count).T
    lone = curved and len(shifts) == 1 and not np.isnan(table).any()
    groups = _grouped(table[:, 0]) if lone else np.zeros((count, 0))
    varying = np.nan_to_num(np.hstack([table, groups]))
    patterns = np.ones((count, 1))
    for column in varying.T:
        rest = column - patterns @ (column @ patterns) / count
        if rest.std() > 1e-6:
            patterns = np.column_stack([patterns, rest / rest.std()])

    measurements = []
    for number, pattern in enumerate(patterns.T):
        is_mean = number == 0
        own = pattern @ (table if is_mean else np.nan_to_num(table)) / count
        points = None
        if lone:
            points = table[:, 0] @ groups / groups.sum(axis=0), pattern @ groups / count
        by_target = dict(zip(shifts, own.tolist(), strict=True))
        level = 1.0 if is_mean else 0.0
        measurements.append(Measurement(by_target, points, outcome, level, count * gain))
    return measurements, patterns


def stacked(measurements: Sequence[Measurement], size: int, curves: Curves | None) -> Measurements:
    """Pack measurements for the compiled loops."""
    count = len(measurements)
    targets, shifts = np.zeros((count, size), bool), np.zeros((count, size))
    for m, each in enumerate(measurements):
        for x, shift in each.shifts.items():
            targets[m, x], shifts[m, x] = True, shift
    numbers = np.array([each[2:] for each in measurements], float).reshape(count, 8).T.copy()
    outcome, level, samples, batch, summary, value, variance, freedom = numbers
    outcomes, batches, summaries = np.array([outcome, batch, summary], np.int64)
    return Measurements(
        targets,
        shifts,
        outcomes,
        level,
        batches,
        summaries,
        samples,
        value,
        variance,
        freedom,
        *_departures(measurements, curves),
    )


def _departures(
    measurements: Sequence[Measurement], curves: Curves | None
) -> tuple[Floats, Floats, Floats]:
    count = len(measurements) if curves else 0
    bends, (doubts, wiggles) = np.zeros((count, 2)), np.zeros((2, count, count))
    probes: dict[int, dict[int, Probe]] = {}
    for m, each in enumerate(measurements):
        if curves and each.points and each.outcome == curves.response:
            (x,), (shifts, weights) = each.shifts, np.array(each.points, float)
            probes.setdefault(x, {})[m] = Probe(shifts, weights)
    for x, own in probes.items():
        assert curves
        places = list(own)
        square = np.ix_(places, places)
        bends[places], doubts[square], wiggles[square] = curves.departures(x, list(own.values()))
    return bends, doubts, wiggles


def _grouped(values: Floats) -> Floats:
    """Mark the samples of each value in a column. Many values are grouped into a few intervals."""
    levels, places = np.unique(values, return_inverse=True)
    groups = min(len(levels), _MOST_GROUPS)
    return np.eye(groups)[places * groups // len(levels)]
