"""What a linear hypothesis, fitted to the tables, predicts for experiments, and with what error.

All numbers are in observed sds, from the observed means. Once the targets are cut loose, let t(v)
be the total effect on Y of v's own noise, and d the shift of every mean. Y's mean shifts by d(Y),
and its variance is the sum of t(v)² σ(v)². Each fitted intercept and slope is off by a normal
error, which reaches the prediction through t and d. Writing every prediction as *loadings* on those
errors, and on the lab's doses, gives all the experiments one joint Gaussian likelihood.
"""

import math
from typing import Any

from causal_env.arrays import Bools, Floats
from causal_env.discovery.compiling import entry_point, internal, merged
from causal_env.discovery.masks import ZERO, Ints, Masks, add_ancestors, clear
from causal_env.discovery.records import by_address, record
from causal_env.inference.sampler.families import Families, assume, fit, start_fitting

SHIFT, DRIFT, DOSE, DOSE_SD, MISFIT, FREEDOM, STRAY, PRIOR, OFF_TARGET = range(9)
"""The columns of a table of `causal_env.inference.Conditions`."""
FULL_DOSE = -2
"""The batch of a measurement to come whose targets reach their values, whatever the lab."""
LEAST_MISFIT = 0.3
"""A cause whose line is flat may still act, as if its standardized effect were this large."""
_UNKNOWN_SHIFT = 2.0
"""The sd of a target's shift where its value is unknown."""


@record
class Measurements:
    """Linear summaries of experiments' samples. The first axis has one entry for each.

    Attributes
    ----------
    targets, shifts
        For each variable, whether it is set and how far from its mean. NaN is unknown.
    outcome
        The variable that is measured.
    level
        1 for a mean of samples, and 0 for a contrast within them, which cancels every offset.
    batch
        Measurements with one number share a drift. Those to come have -1, or `FULL_DOSE`.
    summary
        Those with one number are the same summary of the same samples, for different outcomes.
    samples, value
        The number of samples, and what they gave.
    variance, freedom
        The variance within the experiment, or 0; and the degrees of freedom with which it counts.
    bends, doubts, wiggles
        Empty where effects are straight. Otherwise how far a curve takes each off its line, and how
        that changes as the dose falls short; the covariance of the errors in that; and what a
        misfit of 1 adds to this covariance.
    """

    targets: Bools
    shifts: Floats
    outcome: Ints
    level: Floats
    batch: Ints
    summary: Ints
    samples: Floats
    value: Floats
    variance: Floats
    freedom: Floats
    bends: Floats
    doubts: Floats
    wiggles: Floats


@record
class Lines:
    """One hypothesis's fitted edges, and its predictions of some measurements.

    Attributes
    ----------
    outcomes
        The variables that are measured.
    found, order, count
        These and their ancestors: marked, with causes first, and how many they are.
    firsts
        By places in that order, the number of each variable's first edge.
    parents, slopes, roots
        For each edge: its parent, its weight, and its row of the Cholesky factor of its family.
    factor_weights
        Each variable's own loading on the factor.
    loadings, columns
        Each measurement's loadings on the errors of slopes and doses, and how many are in use.
    noises
        Its loadings on each variable's own noise, by place, and last on the factor.
    mean, own_error, acts
        Its mean; a variance that it shares with no other; and whether a target can move it.
    root, gaps
        What `_condition_on` leaves.
    """

    families: Families
    asked: Measurements
    outcomes: Ints
    found: Masks
    order: Ints
    count: int
    firsts: Ints
    parents: Ints
    slopes: Floats
    roots: Floats
    factor_weights: Floats
    shifts: Floats
    reach: Floats
    loadings: Floats
    columns: int
    noises: Floats
    mean: Floats
    own_error: Floats
    acts: Bools
    root: Floats
    gaps: Floats


@internal
def find_ancestors(lines: Lines, dag: Masks) -> None:
    """Find the variables that bear on the outcomes."""
    clear(lines.found, ZERO)
    lines.count = 0
    for outcome in lines.outcomes:
        lines.count = add_ancestors(dag, outcome, lines.found, lines.order, lines.count)


@merged
def predict(lines: Lines, dag: Masks, hidden: Masks, condition: Floats, done: int) -> None:
    """Fit the ancestors, predict every measurement, and condition on the first `done`."""
    families, firsts = lines.families, lines.firsts
    start_fitting(families)
    for place in range(lines.count):
        v = lines.order[place]
        fit(families, dag, hidden, v)
        root, first, edges = families.scores.root, firsts[place], families.counts[v] - 2
        firsts[place + 1] = first + edges
        skipped = 1
        while families.scores.members[skipped] == 0:  # the stand-ins, which no experiment shifts
            skipped += 1
        lines.factor_weights[v] = families.factor[1 + v]
        for j in range(edges):
            feature, slope = families.features[v, 1 + j], -families.slopes[v, 1 + j]
            lines.parents[first + j], lines.slopes[first + j] = feature - 1, slope
            lines.factor_weights[v] -= slope * families.factor[feature]
            for i in range(j + 1):
                lines.roots[first + j, i] = root[skipped + j, skipped + i]
    lines.columns = firsts[lines.count]
    if condition[DOSE_SD] > 0 or condition[MISFIT] > 0:
        lines.columns += 2 * lines.count
    for m in range(len(lines.mean)):
        _shift_means(lines, condition, m)
        _trace_back(lines, condition, m)
    _condition_on(lines, condition, done)


@internal
def _shift_means(lines: Lines, condition: Floats, m: int) -> None:
    asked, shifts, firsts = lines.asked, lines.shifts, lines.firsts
    dose = 1.0 if asked.batch[m] == FULL_DOSE else condition[DOSE]
    for place in range(lines.count):
        v, shift = lines.order[place], 0.0
        if not asked.targets[m, v]:
            for edge in range(firsts[place], firsts[place + 1]):
                shift += lines.slopes[edge] * shifts[lines.parents[edge]]
        elif not math.isnan(asked.shifts[m, v]):
            shift = dose * asked.shifts[m, v]
        shifts[v], lines.reach[0, v], lines.reach[1, v] = shift, 0.0, 0.0
    lines.mean[m] = shifts[asked.outcome[m]]


@internal
def _trace_back(lines: Lines, condition: Floats, m: int) -> None:
    """Pass the outcome's dependence back through the graph, and note the loadings on the way.

    The first row of ``reach`` is each variable's total effect. The second is what its noise adds to
    that by way of hidden causes, which setting the variable does not cut.
    """
    families, asked, firsts, reach = lines.families, lines.asked, lines.firsts, lines.reach
    loadings, roots, shifts, noises = lines.loadings, lines.roots, lines.shifts, lines.noises
    reach[0, asked.outcome[m]] = 1.0
    lines.own_error[m] = 0.0 if asked.batch[m] == FULL_DOSE else condition[STRAY] ** 2
    lines.acts[m], noises[m, lines.count] = False, 0.0
    for column in range(firsts[lines.count], lines.columns):
        loadings[m, column] = 0.0
    link = families.linked_count - 1
    for place in range(lines.count - 1, -1, -1):
        v, first = lines.order[place], firsts[place]
        effect, noise_sd = reach[0, v], families.noise_sds[v]
        if asked.targets[m, v]:
            _doubt_target(lines, condition, m, place)
            effect = 0.0
        for j in range(firsts[place + 1] - first):
            parent = lines.parents[first + j]
            reach[0, parent] += lines.slopes[first + j] * effect
            rest = effect * noise_sd * shifts[parent]
            for i in range(j):
                rest -= roots[first + j, i] * loadings[m, first + i]
            loadings[m, first + j] = rest * roots[first + j, j]
        noises[m, lines.count] += effect * lines.factor_weights[v]
        effect += reach[1, v]
        noises[m, place] = effect * noise_sd
        if link >= 0 and families.linked[link] == v:
            for c in range(link):
                reach[1, families.linked[c]] += families.spills[link, c] * effect
            link -= 1
    if lines.acts[m] and len(asked.bends):
        lines.mean[m] += _bend(lines, condition, m)


@internal
def _bend(lines: Lines, condition: Floats, m: int) -> float:
    shortfall = 0.0 if lines.asked.batch[m] == FULL_DOSE else 1 - condition[DOSE]
    return float(lines.asked.bends[m, 0] + shortfall * lines.asked.bends[m, 1])


@internal
def _doubt_target(lines: Lines, condition: Floats, m: int, place: int) -> None:
    """Add the doubts about how far a target went, and about its line."""
    asked, v = lines.asked, lines.order[place]
    shift, effect = asked.shifts[m, v], lines.reach[0, v]
    # With one outcome, every variable here is its ancestor, even if the slopes happen to cancel.
    lines.acts[m] |= effect != 0 or len(lines.outcomes) == 1
    column = lines.firsts[lines.count] + 2 * place
    if math.isnan(shift):
        lines.own_error[m] += _UNKNOWN_SHIFT**2 * (0.01 + effect**2 + condition[MISFIT] ** 2)
    elif column < lines.columns:
        dose_sd = 0.0 if asked.batch[m] == FULL_DOSE else condition[DOSE_SD]
        lines.loadings[m, column] = shift * dose_sd * effect
        tilt = condition[MISFIT] * math.sqrt(LEAST_MISFIT**2 + effect**2)
        lines.loadings[m, column + 1] = shift * tilt


@internal
def _covariance(lines: Lines, condition: Floats, e: int, m: int) -> float:
    """Return the covariance of two measurements, but for their samples' own noise."""
    asked, loadings = lines.asked, lines.loadings
    total = lines.own_error[m] if e == m else 0.0
    for column in range(lines.columns):
        total += loadings[e, column] * loadings[m, column]
    if asked.level[e] and asked.level[m]:
        total += _noise_covariance(lines, e, m) / lines.families.scores.rows
        if asked.outcome[e] == asked.outcome[m]:
            total += condition[SHIFT] ** 2
            if e == m or (asked.batch[m] >= 0 and asked.batch[e] == asked.batch[m]):
                total += condition[DRIFT] ** 2
    in_the_lab = asked.batch[e] != FULL_DOSE and asked.batch[m] != FULL_DOSE
    if condition[OFF_TARGET] and in_the_lab and asked.outcome[e] == asked.outcome[m]:
        for v in range(asked.shifts.shape[1]):
            pushes = asked.shifts[e, v] * asked.shifts[m, v]
            if not math.isnan(pushes):
                total += condition[OFF_TARGET] ** 2 * pushes
    if len(asked.bends) and lines.acts[e] and lines.acts[m]:
        total += asked.doubts[e, m] + condition[MISFIT] ** 2 * asked.wiggles[e, m]
        # A hidden cause may fake the whole curve.
        faked = 1.0 if lines.families.linked_count else condition[MISFIT] ** 2
        total += faked * _bend(lines, condition, e) * _bend(lines, condition, m)
    return float(total)


@internal
def _noise_covariance(lines: Lines, e: int, m: int) -> float:
    """Return the covariance of two outcomes in one sample."""
    noises, outcome = lines.noises, lines.asked.outcome
    total = lines.families.error + 1e-12 if outcome[e] == outcome[m] else 0.0
    for place in range(lines.count + 1):
        total += noises[e, place] * noises[m, place]
    return float(total)


@internal
def _sample_covariance(lines: Lines, e: int, m: int) -> float:
    """Return the `_noise_covariance`, or beside a hidden cause the variance seen, if that is more.

    Where the observations cannot part an arrow from a hidden cause, the fit gives all to the arrow.
    It then predicts the least variance that there can be.
    """
    predicted = _noise_covariance(lines, e, m)
    if e == m and lines.families.linked_count:
        return max(predicted, float(lines.asked.variance[m]))
    return predicted


@internal
def _condition_on(lines: Lines, condition: Floats, done: int) -> None:
    """Condition each measurement on those before it among the first `done`.

    ``root`` gets the Cholesky factor of their covariance. ``gaps`` gets each one's standardized gap
    if it is done, and otherwise what to take off its mean.
    """
    asked, root, gaps = lines.asked, lines.root, lines.gaps
    for m in range(len(gaps)):
        gap = asked.value[m] - lines.mean[m] if m < done else 0.0
        for e in range(min(m + 1, done)):
            rest = _covariance(lines, condition, e, m)
            if asked.summary[e] == asked.summary[m]:
                rest += _sample_covariance(lines, e, m) / asked.samples[m]
            for before in range(e):
                rest -= root[m, before] * root[e, before]
            if e < m:
                root[m, e] = rest / root[e, e]
                gap -= root[m, e] * gaps[e]
            else:
                root[m, m] = math.sqrt(max(rest, 1e-30))
                gap /= root[m, m]
        gaps[m] = gap


@internal
def log_density(lines: Lines, condition: Floats, e: int) -> float:
    """Return a measurement's share of the log likelihood, after `predict`."""
    density = -math.log(lines.root[e, e]) - lines.gaps[e] ** 2 / 2
    ours, theirs = lines.asked.freedom[e], condition[FREEDOM]
    if ours and theirs:
        # The ratio of two estimates of a variance has an F distribution.
        ratio = ours / theirs * lines.asked.variance[e] / _noise_covariance(lines, e, e)
        density += ours / 2 * math.log(ratio) - (ours + theirs) / 2 * math.log1p(ratio)
        density += math.lgamma((ours + theirs) / 2) - math.lgamma(theirs / 2)
    return float(density)


@internal
def _remaining_covariance(lines: Lines, condition: Floats, e: int, m: int) -> float:
    """Return the `_covariance` of two measurements to come, given those that are done."""
    covariance = _covariance(lines, condition, e, m)
    for before in range(lines.root.shape[1]):
        covariance -= lines.root[m, before] * lines.root[e, before]
    return float(covariance)


@entry_point
def forecast_experiments(
    given: Lines,
    hypotheses: Any,
    conditions: Floats,
    answers: Floats,
    shared: Floats,
    weights: Floats,
) -> None:
    """Forecast the measurements that are not done, under each hypothesis of a population.

    `answers` gets three arrays of hypotheses by measurements: the mean, the variance of its error,
    and a sample's variance. `shared` gets the errors' covariances with those of the first few.
    Unless it is empty, `weights` gets each edge's.
    """
    lines = by_address(given)
    dags, hiddens, labs, versions, factors = hypotheses
    done = lines.root.shape[1]
    for p in range(len(dags)):
        condition = conditions[labs[p]]
        assume(lines.families, versions[p], factors[p])
        find_ancestors(lines, dags[p])
        predict(lines, dags[p], hiddens[p], condition, done)
        for place in range(lines.count if len(weights) else 0):
            v = lines.order[place]
            for edge in range(lines.firsts[place], lines.firsts[place + 1]):
                weights[p, lines.parents[edge], v] = lines.slopes[edge]
        for asked in range(answers.shape[2]):
            m = done + asked
            answers[0, p, asked] = lines.mean[m] - lines.gaps[m]
            answers[1, p, asked] = _remaining_covariance(lines, condition, m, m)
            answers[2, p, asked] = _noise_covariance(lines, m, m)
            for other in range(shared.shape[2]):
                shared[p, asked, other] = _remaining_covariance(lines, condition, done + other, m)
