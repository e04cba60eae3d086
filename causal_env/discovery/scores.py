"""Local scores: how well some parents explain a variable, with the parameters integrated out.

Numbers get the BGe score (Geiger and Heckerman 2002, as corrected by Kuipers, Moffa and Heckerman
2014), and states get BDeu (Heckerman, Geiger and Chickering 1995). Both give equivalent DAGs the
same sum. A search asks for the same few families again and again, so scores are cached.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from causal_env.arrays import Floats
from causal_env.discovery.compiling import inlined, internal
from causal_env.discovery.masks import Ints, Masks, family_key, list_members

_IMAGINED_ROWS = 4.0
"""BDeu's equivalent sample size."""
IMPOSSIBLE = -1e100


class Scores(NamedTuple):
    """The observations as `local_score` needs them, with its cache and its room to work.

    Attributes
    ----------
    gram, width
        For numbers: the products of the features, of which each variable has `width` in a row.
    constants, exponents
        The parts of the score that depend only on the number of features among the parents.
    states, sizes
        For states: a row of them for each variable, and how many each has. Otherwise empty.
    weight
        What every score is multiplied by.
    """

    gram: Floats
    width: int
    constants: Floats
    exponents: Floats
    states: NDArray[np.int32]
    sizes: Ints
    weight: float
    keys: Masks
    values: Floats
    members: Ints
    root: Floats
    cells: NDArray[np.int32]
    counts: Ints


@inlined
def local_score(scores: Scores, v: int, parents: Masks) -> float:
    """Return the log marginal likelihood of v given its parents, up to a constant."""
    key = family_key(v, parents)
    slot = key & np.uint64(len(scores.keys) - 1)
    if scores.keys[slot] != key:
        scores.keys[slot], scores.values[slot] = key, _computed(scores, v, parents)
    return float(scores.values[slot])


@internal
def _computed(scores: Scores, v: int, parents: Masks) -> float:
    count = list_members(parents, scores.members)
    score = _of_states(scores, v, count) if len(scores.sizes) else _of_numbers(scores, v, count)
    return scores.weight * score


@internal
def cholesky(matrix: Floats, chosen: Ints, count: int, root: Floats) -> None:
    """Factor the rows and columns that are chosen. The diagonal holds reciprocals."""
    for i in range(count):
        for j in range(i + 1):
            rest = matrix[chosen[i], chosen[j]]
            for k in range(j):
                rest -= root[i, k] * root[j, k]
            root[i, j] = rest * root[j, j] if j < i else 1 / math.sqrt(max(rest, 1e-30))


@internal
def _of_numbers(scores: Scores, v: int, parents: int) -> float:
    members, width = scores.members, scores.width
    count = parents * width
    for i in range(count - 1, -1, -1):
        members[i] = members[i // width] * width + i % width
    members[count] = v * width
    cholesky(scores.gram, members, count + 1, scores.root)
    shrinkage = 1.0
    for i in range(count):
        shrinkage *= scores.root[i, i]
    fit = 2 * scores.exponents[count] * math.log(scores.root[count, count])
    return float(scores.constants[count] + fit + math.log(shrinkage))


@internal
def _of_states(scores: Scores, v: int, parents: int) -> float:
    cells, counts, states = scores.cells, scores.counts, scores.sizes[v]
    scores.members[parents] = v
    size = 1
    for i in range(parents + 1):
        u = scores.members[i]
        column, radix = scores.states[u], np.int32(scores.sizes[u])
        size *= scores.sizes[u]
        if size > len(counts):
            return IMPOSSIBLE
        kept = radix if i else np.int32(0)
        for row in range(len(cells)):
            cells[row] = cells[row] * kept + column[row]
    for cell in range(size):
        counts[cell] = 0
    for row in range(len(cells)):
        counts[cells[row]] += 1
    each, score = _IMAGINED_ROWS / size, 0.0
    empty_cell, empty_row = math.lgamma(each), math.lgamma(each * states)
    for first in range(0, size, states):
        total = 0
        for cell in range(first, first + states):
            if counts[cell]:
                total += counts[cell]
                score += math.lgamma(each + counts[cell]) - empty_cell
        if total:
            score -= math.lgamma(each * states + total) - empty_row
    return score
