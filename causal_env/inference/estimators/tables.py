"""Probability tables drawn from their posterior, and exact sums over many draws at once.

Most rows of a large table are seen rarely or never. Each row therefore leans on the table that
ignores one parent, as far as the counts support. That table is drawn too, so unseen rows err
together, and averaging over them cannot fake a confident answer.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from causal_env.arrays import Floats

DRAWS = 64
_DOUBT = 1.0
_PRIOR_SIZES = np.geomspace(0.5, 32, 7)

Integers = NDArray[np.intp]


class Factor(NamedTuple):
    """A function of some variables: an axis of draws, then one axis for each variable."""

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
    drawn = rng.standard_gamma(weights) + 1e-100
    return np.asarray(drawn / drawn.sum(axis=-1, keepdims=True), float)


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
    left = sorted(around.keys() - set(kept))
    while left:
        v = min(left, key=cells)
        largest = max(largest, cells(v))
        for u in around[v] - {v}:
            around[u] = (around[u] | around[v]) - {v}
        left.remove(v)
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
    axis = {v: i for i, v in enumerate({v for f in factors for v in f.variables}, start=1)}
    operands: list[Any] = []
    for factor in factors:
        operands += factor.values, [0, *(axis[v] for v in factor.variables)]
    return Factor(scope, np.einsum(*operands, [0, *(axis[v] for v in scope)]))
