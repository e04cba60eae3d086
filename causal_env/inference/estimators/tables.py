"""Probability tables drawn from their posterior.

Most rows of a large table are seen rarely or never. Each row therefore leans on the table that
ignores one parent, as far as the counts support. That table is drawn too, so unseen rows err
together, and averaging over them cannot fake a confident answer.

A draw from a Dirichlet distribution is a row of gamma variates, divided by its sum.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import numpy as np

from causal_env.arrays import Floats, Integers

DRAWS = 64
_PRIOR_SIZES = np.geomspace(0.5, 32, 7)
_TINY = 1e-100


def count_cells(columns: Iterable[Integers], shape: Sequence[int]) -> Integers:
    """Count the observations with each combination of states."""
    cells = np.ravel_multi_index(tuple(columns), tuple(shape))
    return np.bincount(cells, minlength=math.prod(shape)).reshape(shape)


def draw_tables(counts: Integers, rng: np.random.Generator) -> Floats:
    """Draw `DRAWS` tables of the last variable given the others."""
    if counts.ndim == 1:
        return rng.dirichlet(counts + 0.5, DRAWS)
    gammas = np.array(list(_gammas(counts, np.zeros(0), rng)))
    return _normalized(gammas, counts.shape[-1]).reshape(DRAWS, *counts.shape)


def draw_averaged_tables(counts: Integers, rng: np.random.Generator) -> Floats:
    """Draw as `draw_tables` does, and average over the first of three variables, by its shares."""
    states, sums = counts.shape[-1], []
    for gammas in _gammas(counts, counts.sum(axis=(1, 2), dtype=float), rng):
        table, strata = _normalized(gammas[: counts.size], states), gammas[counts.size :]
        sums.append(strata.dot(table.reshape(len(strata), -1)))
    return _normalized(np.array(sums), states).reshape(DRAWS, *counts.shape[1:])


def _normalized(gammas: Floats, states: int) -> Floats:
    rows = gammas.reshape(-1, states) + _TINY
    rows /= rows.dot(_ones(states))  # quicker than a sum along so short an axis
    return rows


@cache
def _ones(count: int) -> Floats:
    return np.ones((count, 1))


def _gammas(counts: Integers, further: Floats, rng: np.random.Generator) -> Iterator[Floats]:
    """Yield the gamma variates of each table's cells, and then some with the `further` shapes."""
    overall = counts.reshape(-1, counts.shape[-1]).sum(axis=0) + 0.5
    shares = overall / overall.sum()
    coarser = [counts.sum(axis, keepdims=True) + shares for axis in range(counts.ndim - 1)]
    picks = rng.choice(len(coarser) * len(_PRIOR_SIZES), DRAWS, p=_chances(counts, coarser))
    ways = []
    for pooled in coarser:
        places = np.arange(pooled.size)
        cells = places.reshape(pooled.shape) + np.zeros_like(counts)
        ways.append((pooled.ravel(), places // len(shares), cells.ravel()))
    # A call costs far more than its variates, so each draws a table and the next one's coarser one.
    seen, pending = counts.ravel().astype(float), [np.zeros(0)]
    for number, pick in enumerate(picks.tolist()):
        ignored, size = divmod(pick, len(_PRIOR_SIZES))
        pooled, rows, cells = ways[ignored]
        gammas = rng.standard_gamma(np.concatenate([*pending, pooled]))
        if number:
            yield gammas[: -len(pooled)]
        coarse = gammas[-len(pooled) :] + _TINY
        coarse *= (_PRIOR_SIZES[size] / np.bincount(rows, coarse))[rows]
        pending = [seen + coarse[cells], further]
    yield rng.standard_gamma(np.concatenate(pending))


def _chances(counts: Integers, coarser: Sequence[Floats]) -> Floats:
    """Return the chance of leaning on each coarser table with each prior size."""
    evidence = np.array([_log_evidence(counts, pooled - counts) for pooled in coarser])
    # The rows that were seen say little about which parent matters in those that were not.
    likeliest = np.exp(evidence - evidence.max())
    each = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    chances = np.ravel(likeliest / likeliest.sum() + each / each.sum())
    return np.asarray(chances / chances.sum(), float)


def _log_evidence(counts: Integers, others: Floats) -> Floats:
    """Score each prior size by how well every row is predicted from the rows pooled with it."""
    from scipy.special import gammaln

    seen, totals, sizes = counts > 0, counts.sum(axis=-1), _PRIOR_SIZES[:, None]
    priors = sizes * (others / others.sum(axis=-1, keepdims=True))[seen]
    of_cells = gammaln(priors + counts[seen]) - gammaln(priors)
    of_rows = gammaln(sizes + totals[totals > 0]) - gammaln(sizes)
    return np.asarray(of_cells.sum(axis=1) - of_rows.sum(axis=1), float)
