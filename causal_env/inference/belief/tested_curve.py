"""A curve that the experiments show, whatever the observations do.

Two values always lie on a line. So this takes three, or two and a control, which stands at the
variable's mean. Inside, everything is in sds of Y.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from causal_env.agent import Result, Task
from causal_env.arrays import Floats
from causal_env.inference.estimators.splines import LEAST_BEND, Spline, SplineFit

_SUGGESTED, _CLEAR = 0.05, 0.01
"""How often a straight effect may be doubted, and how often shown as a curve."""
_FAR, _SURPRISING = 2.0, 3.0
"""The sds by which an unknown value may move x, and those by which a result is a surprise."""
_MOST_PARTS = 8
_LEAST_VARIANCE = 1e-6
_STIFFNESS = 0.1
"""A spline's error between the tested values, as a share of the curve's size."""


class TestedCurve(NamedTuple):
    """How far the results lie from a line, whether clearly so, and a wide prior for the curve."""

    bend: float
    clear: bool
    prior: SplineFit


def curve_in(results: Sequence[Result], task: Task, x: int) -> TestedCurve | None:
    """Return x's curve, if it fits x's experiments and the controls better than a line."""
    own = [r for r in results if set(r.do) == {x} and not np.isnan(r.assigned[x]).any()]
    if not own or len(np.unique(task.data[:, x])) < 3:
        return None
    used = own + [r for r in results if not r.do and r.batch in {each.batch for each in own}]
    counts, centre = [len(r.y) for r in used], task.means[x]
    held = np.concatenate([r.assigned.get(x, np.full(len(r.y), centre)) for r in used])
    y = np.concatenate([r.y for r in used]) - task.means[task.response]
    y /= task.sds[task.response]
    labels = np.repeat([-1 if r.batch is None else r.batch for r in used], counts)
    batches = labels[:, None] == np.unique(labels)
    if len(np.unique(held)) < 3:
        return None

    line = np.column_stack([batches, (held - centre) / np.ptp(held)])
    curve = np.column_stack([batches, Spline(held).terms])
    (straight, fewer), (left, more) = _unexplained(line, y), _unexplained(curve, y)
    if more == fewer or len(y) <= more or straight - left < LEAST_BEND * straight:
        return None
    # Experiments with no label were fitted as one batch, so their own offsets count as noise.
    merged = np.array([r.batch is None for r in used])
    drifts = np.repeat(task.drift**2 * merged * counts * (merged.sum() > 1), counts)
    sds = np.sqrt(max(left / (len(y) - more), _LEAST_VARIANCE) + drifts)
    by_line, by_curve = (_unexplained(d / sds[:, None], y / sds)[0] for d in (line, curve))
    chance = fdtrc(more - fewer, len(y) - more, max(by_line - by_curve, 0) / (more - fewer))
    if chance > _SUGGESTED:
        return None
    size = max(np.sqrt(_unexplained(1.0 * batches, y)[0] / len(y)), 1)
    tested = np.concatenate([r.assigned[x] for r in own])
    prior = _wide_prior(tested, task.data[:, x], size, left / (len(y) - more))
    return TestedCurve(float(np.sqrt((straight - left) / len(y))), bool(chance < _CLEAR), prior)


def jump_in(results: Sequence[Result], task: Task, x: int) -> float:
    """Return how far unknown values of x moved Y from its controls, if x's line is too flat for it.

    Otherwise return 0.
    """
    y, variances = task.response, task.covariance.diagonal()
    squared_slope = task.covariance[x, y] ** 2 / (variances[x] * variances[y])
    jumps = [0.0]
    for result in results:
        controls = [r.y for r in results if not r.do and r.batch == result.batch]
        unknown = set(result.do) == {x} and np.isnan(result.assigned[x]).all()
        if unknown and controls and result.batch is not None:
            untreated = np.concatenate(controls)
            jump = abs(result.y.mean() - untreated.mean()) / np.sqrt(variances[y])
            expected = _FAR**2 * squared_slope + 1 / len(result.y) + 1 / len(untreated)
            jumps.append(jump * (jump > _SURPRISING * np.sqrt(expected)))
    return float(max(jumps))


def in_parts(result: Result, task: Task, x: int, batch: int) -> Iterator[Result]:
    """Split an experiment by x's value, so that each part may leave the line on its own.

    The parts share an offset. `batch` labels them if the experiment has no label. An unknown value
    becomes x's mean, so that the whole change counts as leaving the line.
    """
    held = np.nan_to_num(result.assigned[x], nan=task.means[x])
    levels, places = np.unique(held, return_inverse=True)
    parts = places * _MOST_PARTS // max(len(levels), 1)
    for rows in (parts == part for part in np.unique(parts)):
        yield replace(
            result,
            y=result.y[rows],
            assigned={v: values[rows] for v, values in {**result.assigned, x: held}.items()},
            batch=batch if result.batch is None else result.batch,
        )


def _unexplained(design: Floats, y: Floats) -> tuple[float, int]:
    """Return the sum of squares that a regression leaves, and how many terms it really has."""
    weights, _, rank, _ = np.linalg.lstsq(design, y, rcond=1e-9)
    return float(np.sum((y - design @ weights) ** 2)), int(rank)


def _wide_prior(tested: Floats, observed: Floats, size: float, noise: float) -> SplineFit:
    """Allow any curve of about this size that leaves the observations' mean where it is."""
    centre, sd = observed.mean(), observed.std()
    if len(np.unique(tested)) < 3 or not tested.min() - sd < centre < tested.max() + sd:
        tested = np.append(tested, centre.round(1 - int(np.floor(np.log10(sd)))))
    spline = Spline(tested)
    average = spline.at(observed).mean(axis=0)
    precision = np.eye(len(average)) / 4 + np.outer(average, average) / _STIFFNESS**2
    covariance = size**2 * np.linalg.inv(precision)
    spread = max(noise, _STIFFNESS**2)
    return SplineFit(spline, np.zeros(len(average)), covariance, 0.0, spread, curved=True)
