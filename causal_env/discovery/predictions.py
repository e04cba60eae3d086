"""What a linear DAG, fitted to the observations, predicts for experiments, and with what error.

All numbers are in observed sds, from the observed means. Once the targets are cut loose, let t(v)
be the total effect on Y of v's own noise, and d the shift of every mean. Y's mean shifts by d(Y),
and its variance is the sum of t(v)² σ(v)². Each fitted intercept and slope is off by a normal
error, which reaches the prediction through t and d. Writing every prediction as *loadings* on those
errors, and on the lab's offsets and doses, gives all the experiments one joint Gaussian likelihood.
"""

import math
from typing import NamedTuple

import numpy as np

from causal_env.arrays import Floats
from causal_env.discovery.compiling import compiled, internal
from causal_env.discovery.masks import Bools, Ints, Masks, family_key, list_members, order_ancestors
from causal_env.discovery.references import by_reference
from causal_env.discovery.scores import cholesky

SHIFT, DRIFT, DOSE, DOSE_SD, CONFOUNDED, BIAS, MISFIT, FREEDOM, STRAY = range(9)
"""The columns of a table of conditions; `causal_env.inference.belief.conditions` explains them."""
FULL_DOSE = -2
"""The batch of a measurement to come whose targets reach their values, whatever the lab."""
_UNKNOWN_SHIFT = 2.0
"""The sd of a target's shift where its value is unknown."""
_LEAST_MISFIT = 0.3
"""A cause whose line is flat may still act, as if its standardized effect were this large."""


class Measurements(NamedTuple):
    """Linear summaries of experiments' samples of Y. The last axis has one entry for each.

    Attributes
    ----------
    targets, shifts
        For each variable, whether it is set and how far from its mean. NaN is unknown.
    level
        1 for a mean of samples, and 0 for a contrast within them, which cancels every offset.
    batch
        Measurements with one number share a drift. Those to come have -1, or `FULL_DOSE`.
    samples, value
        The number of samples, and what they gave.
    variance, freedom
        Y's variance within the experiment, and its degrees of freedom; 0 if it is not to be used.
    """

    targets: Bools
    shifts: Floats
    level: Floats
    batch: Ints
    samples: Floats
    value: Floats
    variance: Floats
    freedom: Floats


def no_measurements(size: int) -> Measurements:
    """Return none at all."""
    none, batches = np.zeros(0), np.zeros(0, np.int64)
    targets = np.zeros((size, 0), bool)
    return Measurements(targets, np.zeros((size, 0)), none, batches, none, none, none, none)


class Fits(NamedTuple):
    """The observations, and each variable's regression on the parents that it last had.

    `tilts` and `bends` are the sds by which curves put each variable's effect off its line: in the
    slope, and in each measurement.
    """

    correlation: Floats
    rows: float
    response: int
    tilts: Floats
    bends: Floats
    keys: Masks
    counts: Ints
    parents: Ints
    roots: Floats
    slopes: Floats
    noise_sds: Floats
    ancestors: Masks
    order: Ints


class Predicted(NamedTuple):
    """Room for one DAG's predictions of some measurements, along the last axis."""

    shifts: Floats
    reach: Floats
    loadings: Floats
    mean: Floats
    variance: Floats
    own_error: Floats
    root: Floats
    gaps: Floats


def fits_of(correlation: Floats, rows: float, response: int) -> Fits:
    """Make room for the regressions."""
    size = len(correlation)
    return Fits(
        correlation + 1e-9 * np.eye(size),
        float(rows),
        response,
        np.zeros(size),
        np.zeros(size),
        np.zeros(size, np.uint64),
        np.zeros(size, np.int64),
        np.zeros((size, size), np.int64),
        np.zeros((size, size, size)),
        np.zeros((size, size)),
        np.zeros(size),
        np.zeros((size + 63) // 64, np.uint64),
        np.zeros(size, np.int64),
    )


def room_for(measurements: Measurements, done: int) -> Predicted:
    """Make room for predicting measurements, of which the first `done` have values."""
    size, count = measurements.targets.shape
    errors = size * (size + 1) // 2 + 2 * size + 3
    shapes = [(size, count), (size, count), (errors, count), count, count, count, (done, count)]
    return Predicted(*map(np.zeros, [*shapes, count]))


@internal
def _fit(fits: Fits, v: int, mask: Masks) -> None:
    key = family_key(v, mask)
    if fits.keys[v] != key:
        parents, root, slopes = fits.parents[v], fits.roots[v], fits.slopes[v]
        count = list_members(mask, parents)
        parents[count] = v
        cholesky(fits.correlation, parents, count + 1, root)
        for j in range(count - 1, -1, -1):
            rest = root[count, j]
            for i in range(j + 1, count):
                rest -= root[i, j] * slopes[i]
            slopes[j] = rest * root[j, j]
        unbiased = fits.rows / max(fits.rows - count - 1, 1.0)
        fits.keys[v], fits.counts[v] = key, count
        fits.noise_sds[v] = math.sqrt(unbiased) / root[count, count]


@internal
def predict(
    fits: Fits, dag: Masks, found: int, condition: Floats, asked: Measurements, out: Predicted
) -> int:
    """Fill `out` up to ``own_error``, and count the rows of loadings.

    ``fits.order`` must start with the `found` ancestors of Y.
    """
    count, y = len(asked.level), fits.response
    shifts, reach, loadings = out.shifts, out.reach, out.loadings
    for v in fits.order[:found]:
        _fit(fits, v, dag[v])
        for m in range(count):
            shifts[v, m], reach[v, m] = 0.0, v == y
        for j in range(fits.counts[v]):
            parent, slope = fits.parents[v, j], fits.slopes[v, j]
            for m in range(count):
                shifts[v, m] += slope * shifts[parent, m]
        for m in range(count):
            if asked.targets[v, m]:
                known = asked.shifts[v, m] == asked.shifts[v, m]
                dose = 1.0 if asked.batch[m] == FULL_DOSE else condition[DOSE]
                shifts[v, m] = dose * asked.shifts[v, m] if known else 0.0
    for m in range(count):
        out.mean[m], out.variance[m] = shifts[y, m], 1e-12
        out.own_error[m] = condition[STRAY] ** 2 * (asked.batch[m] != FULL_DOSE)
        loadings[0, m] = condition[SHIFT] * asked.level[m]
    rows = min(found, 1)  # a literal 1 would have numba compile the callees twice
    for place in range(found - 1, -1, -1):
        rows = _load_target(fits, fits.order[place], condition, asked, out, rows)
        rows = _load_regression(fits, fits.order[place], asked, out, rows)
    return rows


@internal
def _load_target(
    fits: Fits, v: int, condition: Floats, asked: Measurements, out: Predicted, row: int
) -> int:
    """Add the doubts about setting v, and then cut it loose where it is set."""
    count, is_set = len(asked.level), False
    if condition[CONFOUNDED] == v:
        # A hidden cause of v and Y is mistaken for an effect of v, or of v's own noise.
        bias = condition[BIAS] * fits.noise_sds[fits.response]
        for m in range(count):
            surprise = out.shifts[v, m]
            for j in range(fits.counts[v]):
                surprise -= fits.slopes[v, j] * out.shifts[fits.parents[v, j], m]
            out.loadings[row, m] = bias * out.shifts[v, m]
            out.loadings[row + 1, m] = bias * surprise / fits.noise_sds[v]
        row += 2
    bent = condition[MISFIT] > 0 or fits.tilts[v] > 0
    for m in range(count):
        out.loadings[row, m] = out.loadings[row + 1, m] = 0.0
        if asked.targets[v, m]:
            shift, reach = asked.shifts[v, m], out.reach[v, m]
            if shift == shift:
                dose_sd = condition[DOSE_SD] * (asked.batch[m] != FULL_DOSE)
                out.loadings[row + bent, m] = dose_sd * shift * reach
                # A misfit tilts v's line, for all its experiments, and also bends it.
                misfit = condition[MISFIT] ** 2 * (_LEAST_MISFIT**2 + reach**2)
                out.loadings[row, m] += shift * math.sqrt(misfit + fits.tilts[v] ** 2)
                out.own_error[m] += misfit * (shift * asked.level[m]) ** 2 / 2
                out.own_error[m] += fits.bends[v] ** 2 * (asked.batch[m] != FULL_DOSE)
            else:
                out.own_error[m] += _UNKNOWN_SHIFT**2 * (0.01 + reach**2)
            out.reach[v, m], is_set = 0.0, True
    return row + (is_set and bent) + (is_set and condition[DOSE_SD] > 0)


@internal
def _load_regression(fits: Fits, v: int, asked: Measurements, out: Predicted, row: int) -> int:
    """Add v's noise and the errors of its regression, and pass its reach on to its parents."""
    count, loadings, root = len(asked.level), out.loadings, fits.roots[v]
    reach, shifts, variance, level = out.reach, out.shifts, out.variance, asked.level
    noise_sd, error_sd = fits.noise_sds[v], fits.noise_sds[v] / math.sqrt(fits.rows)
    for m in range(count):
        variance[m] += (reach[v, m] * noise_sd) ** 2
        loadings[row, m] = reach[v, m] * error_sd * level[m]
    row += 1
    for j in range(fits.counts[v]):
        parent, slope = fits.parents[v, j], fits.slopes[v, j]
        for m in range(count):
            reach[parent, m] += slope * reach[v, m]
            loadings[row + j, m] = reach[v, m] * error_sd * shifts[parent, m] * root[j, j]
        for i in range(j):
            for m in range(count):
                loadings[row + j, m] -= root[j, i] * root[j, j] * loadings[row + i, m]
    return int(row + fits.counts[v])


@internal
def condition_on(
    condition: Floats, asked: Measurements, done: int, out: Predicted, rows: int
) -> None:
    """Condition each measurement on those before it among the first `done`.

    This leaves its standardized gap in ``gaps`` if it is done, and else its shift in the mean.
    ``root`` is the transposed Cholesky factor of their covariance.
    """
    count, root, loadings = len(asked.level), out.root, out.loadings
    for m in range(count):
        out.gaps[m] = asked.value[m] - out.mean[m] if m < done else 0.0
    for e in range(done):
        for m in range(e, count):
            shared = asked.batch[m] == asked.batch[e]
            root[e, m] = shared * condition[DRIFT] ** 2 * asked.level[e] * asked.level[m]
        root[e, e] += out.own_error[e] + out.variance[e] / asked.samples[e]
        for row in range(rows):
            loading = loadings[row, e]
            if loading != 0:
                for m in range(e, count):
                    root[e, m] += loading * loadings[row, m]
        for before in range(e):
            for m in range(e, count):
                root[e, m] -= root[before, e] * root[before, m]
        scale = 1 / math.sqrt(max(root[e, e], 1e-30))
        for m in range(e, count):
            root[e, m] *= scale
        out.gaps[e] *= scale
        for m in range(e + 1, count):
            out.gaps[m] -= root[e, m] * out.gaps[e]


@internal
def log_density(condition: Floats, done: Measurements, out: Predicted, e: int) -> float:
    """Return a measurement's share of the log likelihood, after `condition_on`."""
    density = -math.log(out.root[e, e]) - out.gaps[e] ** 2 / 2
    if done.freedom[e] and condition[FREEDOM]:
        # The ratio of two estimates of a variance has an F distribution.
        ours, theirs = done.freedom[e], condition[FREEDOM]
        ratio = ours / theirs * done.variance[e] / out.variance[e]
        density += ours / 2 * math.log(ratio) - (ours + theirs) / 2 * math.log1p(ratio)
        density += math.lgamma((ours + theirs) / 2) - math.lgamma(theirs / 2)
    return float(density)


@compiled
def forecast(
    all_fits: Fits,
    dags: Masks,
    conditions: Floats,
    measurements: Measurements,
    room: Predicted,
    answers: Floats,
    covariances: Floats,
) -> None:
    """Forecast the measurements that are not done, in each DAG under its row of conditions.

    `answers` gets three arrays of DAGs by measurements: the mean, the variance of its error, and
    Y's variance. Unless it is empty, `covariances` gets those of the errors, but for drift.
    """
    fits, asked, out = by_reference(all_fits), by_reference(measurements), by_reference(room)
    done, count = len(out.root), len(asked.level)
    for p in range(len(dags)):
        condition, (mean, error, variance) = (
            conditions[p],
            (answers[0, p], answers[1, p], answers[2, p]),
        )
        found = order_ancestors(dags[p], fits.response, fits.ancestors, fits.order)
        rows = predict(fits, dags[p], found, condition, asked, out)
        condition_on(condition, asked, done, out, rows)
        for m in range(done, count):
            mean[m - done], variance[m - done] = out.mean[m] - out.gaps[m], out.variance[m]
            error[m - done] = out.own_error[m] + (condition[DRIFT] * asked.level[m]) ** 2
        for row in range(rows + done):
            sign, loads = (1.0, out.loadings[row]) if row < rows else (-1.0, out.root[row - rows])
            for m in range(done, count):
                error[m - done] += sign * loads[m] ** 2
            for first in range(done, count if len(covariances) else done):
                for m in range(done, count):
                    covariances[p, first - done, m - done] += sign * loads[first] * loads[m]
