"""Probability tables drawn from their posterior, and exact sums over many draws at once.

Most rows of a large table are seen rarely or never. Each row therefore leans on the table that
ignores one parent, as far as the counts support. That table is drawn too, so unseen rows err
together, and averaging over them cannot fake a confident answer.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from causal_env.arrays import Floats, Integers

DRAWS = 64
_DOUBT = 1.0
_PRIOR_SIZES = np.geomspace(0.5, 32, 7)


class Factor(NamedTuple):
    """A function of some variables: one axis for each variable, then an axis of draws.

    The draws come last because NumPy is quick only along a long last axis.
    """

    variables: tuple[int, ...]
    values: Floats


def draw_tables(
    columns: Iterable[Integers], shape: Sequence[int], rng: np.random.Generator
) -> Iterator[Floats]:
    """Yield `DRAWS` tables of the last column given the others."""
    cells = np.ravel_multi_index(tuple(columns), tuple(shape))
    counts = np.bincount(cells, minlength=math.prod(shape)).reshape(shape)
    overall = counts.reshape(-1, shape[-1]).sum(axis=0) + 0.5
    if counts.ndim == 1:
        yield from rng.dirichlet(overall, DRAWS)
        return
    shares = overall / overall.sum()
    coarser = [counts.sum(axis, keepdims=True) + shares for axis in range(counts.ndim - 1)]
    evidence = np.array([_log_evidence(counts, pooled - counts) for pooled in coarser])
    # The rows that were seen say little about which parent matters in those that were not.
    likeliest = np.exp(evidence - evidence.max())
    each = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    chances = np.ravel(likeliest / likeliest.sum() + _DOUBT * each / each.sum())
    for choice in rng.choice(len(chances), DRAWS, p=chances / chances.sum()):
        ignored, size = divmod(choice, len(_PRIOR_SIZES))
        yield _dirichlet(counts + _PRIOR_SIZES[size] * _dirichlet(coarser[ignored], rng), rng)


def _log_evidence(counts: Integers, others: Floats) -> Floats:
    """Score each prior size by how well every row is predicted from the rows pooled with it."""
    from scipy.special import gammaln

    seen, totals, sizes = counts > 0, counts.sum(axis=-1), _PRIOR_SIZES[:, None]
    priors = sizes * (others / others.sum(axis=-1, keepdims=True))[seen]
    of_cells = gammaln(priors + counts[seen]) - gammaln(priors)
    of_rows = gammaln(sizes + totals[totals > 0]) - gammaln(sizes)
    return np.asarray(of_cells.sum(axis=1) - of_rows.sum(axis=1), float)


def _dirichlet(weights: Floats, rng: np.random.Generator) -> Floats:
    """Draw each row with its own weights, which numpy's own function cannot."""
    drawn = rng.standard_gamma(weights)
    drawn += 1e-100
    rows = drawn.reshape(-1, drawn.shape[-1])
    rows /= rows.dot(np.ones((rows.shape[1], 1)))  # quicker than a sum along so short an axis
    return drawn


def elimination_order(
    scopes: Iterable[Sequence[int]], kept: Sequence[int], sizes: Sequence[int]
) -> tuple[list[int], int]:
    """Order all but `kept`, smallest table first; also return the cells of the largest table."""
    around: dict[int, set[int]] = {}
    for scope in scopes:
        for v in scope:
            around.setdefault(v, set()).update(scope)

    def cells(v: int) -> int:
        return math.prod(sizes[u] for u in around[v])

    order, largest = [], 0
    left = {v: cells(v) for v in sorted(around.keys() - set(kept))}
    while left:
        v = min(left, key=left.__getitem__)
        largest = max(largest, left.pop(v))
        for u in around[v] - {v}:
            around[u] = (around[u] | around[v]) - {v}
            if u in left:
                left[u] = cells(u)
        order.append(v)
    return order, largest


def eliminate(factors: Sequence[Factor], order: Sequence[int], kept: Sequence[int]) -> Floats:
    """Multiply the factors, and sum out the variables in `order`, which leaves those `kept`."""
    for v in order:
        holding = [f for f in factors if v in f.variables]
        scope = tuple(sorted({u for f in holding for u in f.variables} - {v}))
        factors = [f for f in factors if v not in f.variables] + [_product(holding, scope)]
    return _product(factors, tuple(kept)).values


def _product(factors: Sequence[Factor], scope: tuple[int, ...]) -> Factor:
    """Multiply two at a time, the smallest first, and sum out what is not in the scope."""
    *others, largest = sorted(factors, key=lambda factor: factor.values.size)
    if len(others) > 1:
        others = [_product(others, tuple(sorted({v for f in others for v in f.variables})))]
    axis = {v: i for i, v in enumerate({v for f in factors for v in f.variables}, start=1)}
    operands: list[Any] = []
    for factor in (*others, largest):
        operands += factor.values, [*(axis[v] for v in factor.variables), 0]
    return Factor(scope, np.einsum(*operands, [*(axis[v] for v in scope), 0]))
