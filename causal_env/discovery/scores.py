"""Local scores: how well some parents explain a variable, with the parameters integrated out.

Numbers get the BGe score (Geiger and Heckerman 2002, as corrected by Kuipers, Moffa and Heckerman
2014), and states get BDeu (Heckerman, Geiger and Chickering 1995). Both give equivalent DAGs the
same sum. A variable is scored on every row in which it was not set. A search asks for the same few
families again and again, so scores are cached.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causal_env.arrays import Floats
from causal_env.discovery.compiling import inlined, internal
from causal_env.discovery.masks import ZERO, Ints, Masks, family_key, holds, list_members
from causal_env.discovery.records import record

PRIOR_SCALE, _PRIOR_FREEDOM = 2.5, 3
"""BGe's prior expects variances near 1, and correlations of any size, the weak ones included."""
_IMAGINED_ROWS = 4.0
"""BDeu's equivalent sample size."""
IMPOSSIBLE = -1e100


@record
class Scores:
    """The data as `local_score` needs them, with its cache and its room to work.

    Attributes
    ----------
    gram, rows, width
        For numbers: the features' products over all the rows, with the prior's. A constant comes
        first, and then `width` features for each variable, the first of which is itself.
    targets, set_grams, set_rows
        Each set of variables that experiments have set, and its part of `gram` and of `rows`.
    states, sizes, row_weights
        For states, and otherwise empty: a row of them for each variable, and then a row in which
        being set is one more state; how many each has; and what a sample counts for each variable.
    weight
        What every score is multiplied by.
    salt
        Part of every key of the cache, so that it changes with `gram`.
    members, root, family_rows
        The features of the latest regression, the Cholesky factor of their products, and its rows.
    """

    gram: Floats
    rows: float
    width: int
    targets: Masks
    set_grams: Floats
    set_rows: Floats
    states: NDArray[np.int32]
    sizes: Ints
    row_weights: NDArray[np.float32]
    weight: float
    salt: Any
    keys: Masks
    values: Floats
    parents: Ints
    members: Ints
    root: Floats
    family_rows: float
    cells: NDArray[np.int32]
    counts: Floats


@inlined
def local_score(scores: Scores, dag: Masks, v: int) -> float:
    """Return the log marginal likelihood of v given its parents, up to a constant."""
    key = family_key(dag, v) + scores.salt
    slot = key & np.uint64(len(scores.keys) - 1)
    if scores.keys[slot] != key:
        scores.keys[slot], scores.values[slot] = key, _computed(scores, dag, v)
    return float(scores.values[slot])


@internal
def _computed(scores: Scores, dag: Masks, v: int) -> float:
    if len(scores.sizes):
        return bdeu(scores, v, list_members(dag, v, scores.parents))
    return bge(scores, gather(scores, dag, v, ZERO))


@internal
def gather(scores: Scores, dag: Masks, v: int, spare: int) -> int:
    """Put the products of v's regressors and of v itself in ``root``, and count the regressors.

    They are the constant, some `spare` places for the caller to fill, and the parents' features.
    """
    members, root, gram, width = scores.members, scores.root, scores.gram, scores.width
    count = 1 + spare
    for i in range(count):
        members[i] = 0
    for i in range(list_members(dag, v, scores.parents)):
        for feature in range(width):
            members[count] = 1 + scores.parents[i] * width + feature
            count += 1
    members[count] = 1 + v * width
    for i in range(count + 1):
        for j in range(i + 1):
            root[i, j] = gram[members[i], members[j]]
    scores.family_rows = scores.rows
    for group in range(len(scores.targets)):
        if holds(scores.targets, group, v):
            scores.family_rows -= scores.set_rows[group]
            for i in range(count + 1):
                for j in range(i + 1):
                    root[i, j] -= scores.set_grams[group, members[i], members[j]]
    return count


@internal
def bge(scores: Scores, count: int) -> float:
    """Factor what `gather` left in ``root``, with reciprocals on the diagonal, and score it."""
    root, shrinkage = scores.root, 1.0
    for i in range(count + 1):
        for j in range(i + 1):
            rest = root[i, j]
            for k in range(j):
                rest -= root[i, k] * root[j, k]
            root[i, j] = rest * root[j, j] if j < i else 1 / math.sqrt(max(rest, 1e-30))
    for i in range(1, count):
        shrinkage *= root[i, i]
    prior = _PRIOR_FREEDOM + count
    posterior = scores.family_rows + prior
    score = math.lgamma(posterior / 2) - math.lgamma(prior / 2)
    score += (prior + count - 1) / 2 * math.log(PRIOR_SCALE)
    score += posterior * math.log(root[count, count]) + math.log(max(shrinkage, 1e-300))
    return float(scores.weight * score)


def complete_score(spectrum: Floats, rows: float) -> float:
    """Sum `bge` over a complete graph, up to a constant, from the covariance's eigenvalues."""
    size = len(spectrum)
    gammas = sum(math.lgamma((rows + _PRIOR_FREEDOM + 1 + k) / 2) for k in range(size))
    log_volume = np.log(rows * spectrum + PRIOR_SCALE).sum()
    return float(gammas - (rows + _PRIOR_FREEDOM + size) / 2 * log_volume)


@internal
def bdeu(scores: Scores, v: int, count: int) -> float:
    """Score v given the first `count` rows of states that ``parents`` names."""
    cells, counts, states = scores.cells, scores.counts, scores.sizes[v]
    scores.parents[count] = v
    size = 1
    for i in range(count + 1):
        u = scores.parents[i]
        column, radix = scores.states[u], np.int32(scores.sizes[u])
        size *= scores.sizes[u]
        if size > len(counts):
            return IMPOSSIBLE
        kept = radix if i else np.int32(0)  # the first variable overwrites the last call's cells
        for row in range(len(cells)):
            cells[row] = cells[row] * kept + column[row]
    for cell in range(size):
        counts[cell] = 0
    weights = scores.row_weights[v]
    for row in range(len(cells)):
        counts[cells[row]] += weights[row]
    each, score = _IMAGINED_ROWS / size, 0.0
    empty_cell, empty_row = math.lgamma(each), math.lgamma(each * states)
    for first in range(0, size, states):
        total = 0.0
        for cell in range(first, first + states):
            if counts[cell]:
                total += counts[cell]
                score += math.lgamma(each + counts[cell]) - empty_cell
        if total:
            score -= math.lgamma(each * states + total) - empty_row
    return scores.weight * score
