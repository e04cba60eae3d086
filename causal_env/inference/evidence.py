"""Comparing an experiment's samples with predictions, and with the observations."""

from collections.abc import Sequence
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np

from causal_env.agent import Result, Task
from causal_env.arrays import Floats
from causal_env.graphs.readings import Reading
from causal_env.inference.estimators.base import Estimator
from causal_env.inference.estimators.counts import CountsEstimator

Discrepancy = Literal["auto", "means", "distribution", "likelihood"]

FALSE_ALARM_RATE = 0.005
_GROUPS = 8
_TAIL_GUARD = 0.01
_CERTAIN = 1e6


class ValueGroup(NamedTuple):
    """Samples of Y that share the target's value."""

    value: float
    y: Floats


def value_groups(task: Task, result: Result, x: int) -> list[ValueGroup]:
    """Group the samples by x's value; many distinct values are grouped into a few intervals."""
    values, y = result.assigned[x], result.y
    low, high = float(values.min()), float(values.max())
    if low == high:
        return [ValueGroup(low, y)]
    if task.exact:  # only the regression line is exact, so its two ends stand for the samples
        line = np.polynomial.Polynomial.fit(values, y, 1)
        return [ValueGroup(value, np.full(len(y) // 2, line(value))) for value in (low, high)]
    distinct = np.unique(values)
    if task.discrete or len(distinct) <= _GROUPS:
        return [ValueGroup(float(value), y[values == value]) for value in distinct]
    groups = np.array_split(np.argsort(values, kind="stable"), _GROUPS)
    return [ValueGroup(float(values[group].mean()), y[group]) for group in groups]


def nearest_readings(
    estimator: Estimator,
    x: int,
    readings: Sequence[Reading],
    evidence: Sequence[ValueGroup],
    discrepancy: Discrepancy = "means",
    margin: float = 0,
) -> list[Reading]:
    """Return the reading whose prediction is nearest to the samples, with any that tie.

    ``"auto"`` compares means under the linear estimator, whose readings differ in a slope alone,
    and likelihoods under the others, whose predictions differ widely in their errors.
    Likelihoods within `margin` nats of the best count as tied.
    """
    if estimator.task.exact or (discrepancy == "auto" and estimator.straight):
        discrepancy = "means"
    if discrepancy in ("auto", "likelihood"):
        misfits = np.sum([_misfit(estimator, x, readings, group) for group in evidence], axis=0)
        return list(compress(readings, misfits <= misfits.min() + 2 * margin + 1e-9))
    distance = _gap_in_means if discrepancy == "means" else _gap_in_distribution
    count = sum(len(group.y) for group in evidence)
    gaps = np.sqrt(sum(len(b.y) / count * distance(estimator, x, readings, b) for b in evidence))
    return list(compress(readings, gaps <= gaps.min() + 1e-11))


def _misfit(estimator: Estimator, x: int, readings: Sequence[Reading], group: ValueGroup) -> Floats:
    """Return minus twice the log density of the samples' summary, under each reading's forecast."""
    mean, noise, error = estimator.forecast(x, readings, group.value, len(group.y))
    gap, covariance = estimator.summarize(group.y) - mean, noise + error @ error.mT
    distance = np.sum(gap * np.linalg.solve(covariance, gap[:, :, None])[:, :, 0], axis=1)
    return -2 * estimator.log_density(distance, covariance)


def _gap_in_means(
    estimator: Estimator, x: int, readings: Sequence[Reading], group: ValueGroup
) -> Floats:
    """Return squared errors; absolute ones would match the median, not the mean."""
    y = estimator.task.response
    seen, variance = group.y.sum() / len(group.y), estimator.task.covariance[y, y] or 1
    return np.array([(estimator.mean(x, r, group.value) - seen) ** 2 / variance for r in readings])


def _gap_in_distribution(
    estimator: Estimator, x: int, readings: Sequence[Reading], group: ValueGroup
) -> Floats:
    """Return squared Hellinger distances between states, or else Anderson-Darling distances."""
    seen, gaps = np.sort(group.y), []
    for reading in readings:
        points, weights = estimator.distribution(x, reading, group.value)
        if isinstance(estimator, CountsEstimator):
            shares = np.bincount(seen.astype(int), minlength=len(points)) / len(seen)
            gaps.append(np.sum((np.sqrt(weights) - np.sqrt(shares)) ** 2))
        else:
            below = np.bincount(np.searchsorted(seen, points), weights, len(seen) + 1).cumsum()[:-1]
            shares = np.searchsorted(seen, seen, "right") / len(seen)
            gaps.append(np.mean((below - shares) ** 2 / (shares * (1 - shares) + _TAIL_GUARD)))
    return np.array(gaps)


def evidence_of_change(task: Task, v: int, samples: Floats) -> float:
    """Return how far a test finds v's samples from its observations; above 0 means changed.

    This is half of a chi-squared statistic's excess over its critical value, so it is on the scale
    of a log likelihood ratio. It compares states, or else means and spreads.
    """
    from scipy.special import chdtri

    observed = task.data[:, v]
    if task.exact:
        sd = observed.std(ddof=1)
        gap = abs(samples.mean() - observed.mean()) + abs(samples.std(ddof=1) - sd)
        return _CERTAIN if gap > 1e-9 * sd else -_CERTAIN
    both, weight = np.concatenate([samples, observed]), 1 / len(samples) + 1 / len(observed)
    if task.discrete:
        features = (both[:, None] == np.unique(both)[1:]).astype(float)
    else:
        features = np.column_stack([both, abs(both - np.median(both))])
    if not features.size:
        return -_CERTAIN
    gap = features[: len(samples)].mean(axis=0) - features[len(samples) :].mean(axis=0)
    spread = np.atleast_2d(np.cov(features, rowvar=False))
    statistic = gap @ np.linalg.pinv(spread * weight) @ gap
    return float(statistic - chdtri(len(gap), FALSE_ALARM_RATE)) / 2
