"""Each variable's regression on its causes, under any hypothesis, and the score that it gives.

**Spoiled observations.** A hypothesis names one version of the observations' covariance, with its
number of rows, and takes its hidden factor out of that. The graph is fitted to what remains.

**Hidden causes** correlate two variables' noise. So a variable is also regressed on a stand-in for
each one that it shares with an earlier variable: that variable's noise, less what the other earlier
noises explain of it (Drton, Eichler and Richardson 2009). Variables that are linked in this way
form a *district*, which is scored as a whole.
"""

import math

import numpy as np

from causal_env.arrays import Floats
from causal_env.discovery.compiling import inlined, internal, merged
from causal_env.discovery.masks import (
    ZERO,
    Ints,
    Masks,
    add_ancestors,
    clear,
    family_key,
    holds,
    is_empty,
    list_members,
    lowest_member,
    scrambled,
    toggle,
)
from causal_env.discovery.records import record
from causal_env.discovery.scores import PRIOR_SCALE, Scores, bdeu, bge, gather, local_score

LEAST_FACTOR, FACTOR_SD = 0.15, 0.4
"""A factor's typical weight exceeds the first by a half-normal amount, whose sd is the second.

Each variable's own noise has the weight 1.
"""
_LEAST_RIDGE = 0.1
_DISTRICT = ZERO + 1
"""The row of ``Families.marks`` that holds the latest district."""


@record
class Families:
    """The data, in all their versions, and the regressions that were fitted last.

    Attributes
    ----------
    covariances, roots
        The features' covariance matrices, and their covariances with the whitened variables.
    matrices, version_rows, errors, log_volumes
        For each version: the place of its covariance, its rows, its share of measurement error,
        and what makes its scores comparable with those of the others.
    other_gram, other_rows
        What the prior and the experiments add to the observations.
    factor, error, log_volume
        Under the last `assume`: each feature's covariance with the factor, and the rest likewise.
    features, slopes, counts, noise_sds
        For each variable: the features whose weighted sum is its noise, with itself last; their
        weights; how many they are; and the sd of what the earlier noises leave of that noise.
    linked, linked_count, spills, precision
        The variables fitted so far that have a hidden cause. By their places there: each one's
        regression on the earlier ones' noises, and the inverse of the noises' covariance.
    products, multiplied
        The sums of products of those noises, and for how many they are worked out.
    stand_ins, ridges, weights, residuals, district, order, marks
        Room to work.
    """

    scores: Scores
    covariances: Floats
    roots: Floats
    matrices: Ints
    version_rows: Floats
    errors: Floats
    log_volumes: Floats
    other_gram: Floats
    other_rows: float
    factor: Floats
    error: float
    log_volume: float
    features: Ints
    slopes: Floats
    counts: Ints
    noise_sds: Floats
    linked: Ints
    linked_count: int
    spills: Floats
    precision: Floats
    products: Floats
    multiplied: int
    stand_ins: Floats
    ridges: Floats
    weights: Floats
    residuals: Floats
    district: Ints
    order: Ints
    marks: Masks


@internal
def assume(families: Families, version: int, factor: Floats) -> None:
    """Make the scores those of one version of the observations, less a factor.

    The factor's numbers are standard normal at first, if it has any. The first gives its size, and
    is negative where there is none. The others give its direction.
    """
    scores = families.scores
    size, numbers_used = 0.0, 0
    if len(factor) and factor[0] > 0:
        size, numbers_used = LEAST_FACTOR + FACTOR_SD * factor[0], len(factor)
    salt, squares = scrambled(np.uint64(version + 1)), 0.0
    for i in range(1, numbers_used):
        salt = scrambled(salt ^ np.uint64(np.int64(size * factor[i] * 2.0**40)))
        squares += (size * factor[i]) ** 2
    if salt == scores.salt:
        return
    matrix, rows = families.matrices[version], families.version_rows[version]
    loadings = families.factor
    gram, covariances, roots = scores.gram, families.covariances, families.roots
    scale = size / math.sqrt(1 + squares)  # so that some variance always remains
    for i in range(len(gram)):
        loadings[i] = 0.0
        for j in range(1, numbers_used):
            loadings[i] += scale * roots[matrix, i, j - 1] * factor[j]
    for i in range(len(gram)):
        for j in range(len(gram)):
            remainder = covariances[matrix, i, j] - loadings[i] * loadings[j]
            gram[i, j] = rows * remainder + families.other_gram[i, j]
    scores.salt, scores.rows = salt, rows + families.other_rows
    shrinking = (rows - len(factor)) / 2 * math.log1p(squares)
    families.log_volume = scores.weight * (families.log_volumes[version] - shrinking)
    families.error = families.errors[version]


@merged
def total_score(families: Families, dag: Masks, hidden: Masks) -> float:
    """Return the log likelihood of the tables, under the last `assume`."""
    total = families.log_volume
    for v in range(len(dag)):
        if is_empty(hidden, v) or _is_first_of_its_district(families, hidden, v):
            total += score_around(families, dag, hidden, v, v)
    return total


@internal
def score_around(families: Families, dag: Masks, hidden: Masks, a: int, b: int) -> float:
    """Return the part of `total_score` that a and b are in. They may be one variable."""
    if is_empty(hidden, a) and is_empty(hidden, b):
        score = local_score(families.scores, dag, a)
        return score if a == b else score + local_score(families.scores, dag, b)
    return _districts_score(families, dag, hidden, a, b)


@merged
def _districts_score(families: Families, dag: Masks, hidden: Masks, a: int, b: int) -> float:
    score = 0.0
    for v in (a, b):
        if is_empty(hidden, v):
            score += local_score(families.scores, dag, v)
        else:
            score += _district_score(families, dag, hidden, v)
            if holds(families.marks, _DISTRICT, b):
                break
    return score


@internal
def _mark_district(families: Families, hidden: Masks, v: int) -> int:
    """List v's district, mark it in ``marks``, and count it."""
    marks, district = families.marks, families.district
    clear(marks, _DISTRICT)
    toggle(marks, _DISTRICT, v)
    district[0], count, visited = v, 1, 0
    while visited < count:
        for word in range(hidden.shape[1]):
            fresh = hidden[district[visited], word] & ~marks[_DISTRICT, word]
            marks[_DISTRICT, word] |= fresh
            while fresh:
                district[count] = 64 * word + lowest_member(fresh)
                count += 1
                fresh &= fresh - np.uint64(1)
        visited += 1
    return count


@internal
def merged_district_size(families: Families, hidden: Masks, a: int, b: int) -> int:
    """Return how large their district would be if a and b shared a hidden cause."""
    size = _mark_district(families, hidden, a)
    return (
        size if holds(families.marks, _DISTRICT, b) else size + _mark_district(families, hidden, b)
    )


@internal
def _is_first_of_its_district(families: Families, hidden: Masks, v: int) -> bool:
    _mark_district(families, hidden, v)
    list_members(families.marks, _DISTRICT, families.district)
    return bool(families.district[0] == v)


@merged
def _district_score(families: Families, dag: Masks, hidden: Masks, v: int) -> float:
    """Fit the members of v's district in a causal order, unless their score is in the cache."""
    scores, marks = families.scores, families.marks
    district, order = families.district, families.order
    _mark_district(families, hidden, v)
    clear(marks, ZERO)
    ordered = ZERO
    for i in range(list_members(marks, _DISTRICT, district)):
        ordered = add_ancestors(dag, district[i], marks, order, ordered)
    key, count = scores.salt, 0
    for i in range(ordered):
        if holds(marks, _DISTRICT, order[i]):
            district[count] = order[i]
            count += 1
            key = scrambled(key ^ family_key(dag, order[i])) + family_key(hidden, order[i])
    slot = key & np.uint64(len(scores.keys) - 1)
    if scores.keys[slot] != key:
        score = 0.0
        start_fitting(families)
        for i in range(count):
            if len(scores.sizes):
                score += _score_of_states(families, dag, hidden, i)
            else:
                score += fit(families, dag, hidden, district[i])
        scores.keys[slot], scores.values[slot] = key, score
    return float(scores.values[slot])


@internal
def _score_of_states(families: Families, dag: Masks, hidden: Masks, place: int) -> float:
    """With states, an earlier variable stands in for a hidden cause, wherever it was left alone."""
    scores, v = families.scores, families.district[place]
    count = list_members(dag, v, scores.parents)
    for earlier in range(place):
        if holds(hidden, v, families.district[earlier]):
            scores.parents[count] = len(dag) + families.district[earlier]
            count += 1
    return bdeu(scores, v, count)


@inlined
def start_fitting(families: Families) -> None:
    """Forget the variables that were fitted so far."""
    families.linked_count = families.multiplied = 0


@internal
def fit(families: Families, dag: Masks, hidden: Masks, v: int) -> float:
    """Regress v on its parents, and on stand-ins for its hidden causes among the ``linked``.

    Returns its score. ``scores.root`` is left as `bge` leaves it.
    """
    scores, place, precision = families.scores, families.linked_count, families.precision
    stand_ins, shared = families.stand_ins, ZERO
    for a in range(place):
        if holds(hidden, v, families.linked[a]):
            for c in range(place):
                stand_ins[shared, c] = precision[a, c] / precision[a, a]
            # The prior in `gram` cannot part an arrow from a hidden cause of the same pair.
            is_parent = holds(dag, v, families.linked[a])
            families.ridges[shared] = PRIOR_SCALE if is_parent else _LEAST_RIDGE
            shared += 1
    count = gather(scores, dag, v, shared)
    if shared:
        _fill_stand_ins(families, v, shared, count)
    score = bge(scores, count)

    root, weights = scores.root, families.weights
    weights[count] = -1.0
    for j in range(count - 1, -1, -1):
        rest = root[count, j]
        for i in range(j + 1, count):
            rest -= root[i, j] * weights[i]
        weights[j] = rest * root[j, j]
    for j in range(count + 1 - shared):
        regressor = j + shared if j else 0
        families.features[v, j] = scores.members[regressor]
        families.slopes[v, j] = -weights[regressor]
    families.counts[v] = count + 1 - shared
    squares = 1 / root[count, count] ** 2
    is_linked = not is_empty(hidden, v)
    if is_linked:
        _link(families, v, shared)
    if shared:
        squares, gain = _allow_for_set_partners(families, v, squares)
        score += gain
    families.noise_sds[v] = math.sqrt(squares / max(scores.family_rows - count, 1.0))
    if is_linked:
        _extend_precision(families, v)
    return score


@internal
def _link(families: Families, v: int, shared: int) -> None:
    """Add the variable just fitted to those whose noises may be correlated."""
    place, spills = families.linked_count, families.spills
    for c in range(place):
        spills[place, c] = 0.0
        for z in range(shared):
            spills[place, c] += families.weights[1 + z] * families.stand_ins[z, c]
    spills[place, place] = -1.0
    families.linked[place] = v
    families.linked_count += 1


@internal
def _extend_precision(families: Families, v: int) -> None:
    """Add the noise of the variable that was linked last."""
    place, spills, precision = families.linked_count - 1, families.spills, families.precision
    for c in range(place + 1):
        precision[place, c] = precision[c, place] = 0.0
    sharpness = 1 / families.noise_sds[v] ** 2
    for c in range(place + 1):
        for e in range(place + 1):
            precision[c, e] += sharpness * spills[place, c] * spills[place, e]


@internal
def _allow_for_set_partners(families: Families, v: int, squares: float) -> tuple[float, float]:
    """Return v's residual sum of squares with its rows weighted, and what that adds to its score.

    Setting a variable hides its noise, and so leaves more of its partners unexplained. Were all
    rows given one variance, a false arrow that puts the set variable last would seem to help.
    """
    scores, residuals, place = families.scores, families.residuals, families.linked_count - 1
    weighted, gain = squares, 0.0
    for group in range(len(scores.targets)):
        if holds(scores.targets, group, v) or not _sets_a_partner(families, group):
            continue
        # v's residual as a sum of features: first as it usually is, and then in these experiments.
        for feature in range(residuals.shape[1]):
            residuals[0, feature] = residuals[1, feature] = 0.0
        for c in range(place + 1):
            a = families.linked[c]
            for j in range(families.counts[a]):
                weight = families.spills[place, c] * families.slopes[a, j]
                residuals[0, families.features[a, j]] += weight
                if not holds(scores.targets, group, a):
                    residuals[1, families.features[a, j]] += weight
        usual, widened, seen = 1e-9, 1e-9, 0.0
        for i in range(residuals.shape[1]):
            if residuals[0, i] or residuals[1, i]:
                for j in range(residuals.shape[1]):
                    observed = scores.gram[i, j] - families.other_gram[i, j]
                    usual += residuals[0, i] * observed * residuals[0, j]
                    widened += residuals[1, i] * observed * residuals[1, j]
                    seen += residuals[1, i] * scores.set_grams[group, i, j] * residuals[1, j]
        widening = max(widened / usual, 1.0)
        weighted -= seen * (1 - 1 / widening)
        gain -= scores.set_rows[group] / 2 * math.log(widening)
    weighted = max(weighted, 1e-30)
    gain += scores.family_rows / 2 * math.log(squares / weighted)
    return weighted, scores.weight * gain


@inlined
def _sets_a_partner(families: Families, group: int) -> bool:
    """Return whether some experiments set a variable on whose noise the last one is regressed."""
    place = families.linked_count - 1
    for c in range(place):
        if families.spills[place, c] and holds(families.scores.targets, group, families.linked[c]):
            return True
    return False


@internal
def _fill_stand_ins(families: Families, v: int, shared: int, count: int) -> None:
    """Fill the spare places of ``scores.root``. A noise counts as 0 where its variable was set."""
    root, members = families.scores.root, families.scores.members
    stand_ins, products, linked = families.stand_ins, families.products, families.linked
    if len(families.scores.targets):  # then the products depend on where v was set
        families.multiplied = 0
    for c in range(families.multiplied, families.linked_count):
        for e in range(c + 1):
            b, product = linked[e], 0.0
            for j in range(families.counts[b]):
                with_feature = _times_noise(families, linked[c], families.features[b, j], v, b)
                product += families.slopes[b, j] * with_feature
            products[c, e] = products[e, c] = product
    families.multiplied = families.linked_count

    for z in range(1, shared + 1):
        for i in range(count + 1):
            root[max(i, z), min(i, z)] = 0.0
        root[z, z] = families.ridges[z - 1]
        for c in range(families.linked_count):
            weight = stand_ins[z - 1, c]
            if weight:
                root[z, 0] += weight * _times_noise(families, linked[c], members[0], v, v)
                for i in range(shared + 1, count + 1):
                    root[i, z] += weight * _times_noise(families, linked[c], members[i], v, v)
                for other in range(z):
                    for e in range(families.linked_count):
                        root[z, other + 1] += weight * stand_ins[other, e] * products[c, e]


@inlined
def _times_noise(families: Families, a: int, feature: int, v: int, b: int) -> float:
    """Sum a feature times a's noise, over the rows in which none of a, v and b was set."""
    slopes, features, gram, total = families.slopes, families.features, families.scores.gram, 0.0
    for j in range(families.counts[a]):
        total += slopes[a, j] * gram[feature, features[a, j]]
    targets, grams = families.scores.targets, families.scores.set_grams
    for group in range(len(targets)):
        if holds(targets, group, a) or holds(targets, group, v) or holds(targets, group, b):
            for j in range(families.counts[a]):
                total -= slopes[a, j] * grams[group, feature, features[a, j]]
    return total
