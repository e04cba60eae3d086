"""Exact sums over a network's tables, by variable elimination, for many draws of them at once."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from causal_env.arrays import Floats, Integers
from causal_env.inference.estimators.tables import count_cells, draw_tables

_MOST_CELLS = 10_000
_MOST_BYTES_KEPT = 16_000_000

Scope = tuple[int, ...]


class _Factor(NamedTuple):
    """The product of some families' tables, summed over all but a scope.

    Its values have an axis for each variable of the scope, and then one for the draws, which come
    last because NumPy is quick only along a long last axis.
    """

    families: frozenset[Scope]
    scope: Scope
    values: Floats


class Tables:
    """The tables of any families, each a variable's parents followed by itself.

    The DAGs of one class share most families, so recent tables and partial sums are kept.

    Parameters
    ----------
    columns, sizes
        Each variable's observed states, and how many it has.
    """

    def __init__(self, columns: Integers, sizes: Sequence[int]) -> None:
        self._columns, self._sizes = columns, sizes
        self._kept: dict[tuple[frozenset[Scope], Scope], Floats] = {}
        self._bytes_kept = 0

    def table(self, family: Scope) -> Floats:
        """Return draws of one family's table."""
        return self._table(family).values

    def summed(self, families: Sequence[Scope], scope: Scope) -> Floats | None:
        """Multiply the tables and sum out all but `scope`; None if that needs too large a table."""
        order = _elimination_order(families, scope, self._sizes)
        if order is None:
            return None
        factors = list(map(self._table, families))
        for v in order:
            holding = [f for f in factors if v in f.scope]
            left = tuple(sorted({u for f in holding for u in f.scope} - {v}))
            factors = [f for f in factors if v not in f.scope] + [self._product(holding, left)]
        return self._product(factors, scope).values

    def _table(self, family: Scope) -> _Factor:
        return self._factor([family], family, partial(self._draw, family))

    def _draw(self, family: Scope) -> Floats:
        """Draw from a fixed seed, so that forecasts depend on the task alone."""
        counts = count_cells(self._columns[list(family)], [self._sizes[v] for v in family])
        return draw_tables(counts, np.random.default_rng([len(family), *family]))

    def _product(self, factors: Sequence[_Factor], scope: Scope) -> _Factor:
        families = frozenset().union(*(factor.families for factor in factors))
        return self._factor(families, scope, partial(_multiplied, factors, scope))

    def _factor(
        self, families: Iterable[Scope], scope: Scope, make: Callable[[], Floats]
    ) -> _Factor:
        key = frozenset(families), scope
        if (values := self._kept.pop(key, None)) is None:
            values = make()
            self._bytes_kept += values.nbytes
        self._kept[key] = values
        while self._bytes_kept > _MOST_BYTES_KEPT:
            self._bytes_kept -= self._kept.pop(next(iter(self._kept))).nbytes
        return _Factor(*key, values)


def _multiplied(factors: Sequence[_Factor], scope: Scope) -> Floats:
    """Multiply two at a time, the smallest first, and sum out what is not in the scope."""
    *others, largest = sorted(factors, key=lambda factor: factor.values.size)
    if len(others) > 1:
        joint = tuple(sorted({v for factor in others for v in factor.scope}))
        others = [_Factor(frozenset(), joint, _multiplied(others, joint))]
    axis = {v: i for i, v in enumerate({v for f in factors for v in f.scope}, start=1)}
    operands: list[Any] = []
    for factor in (*others, largest):
        operands += factor.values, [*(axis[v] for v in factor.scope), 0]
    return np.asarray(np.einsum(*operands, [*(axis[v] for v in scope), 0]), float)


def _elimination_order(
    families: Iterable[Scope], kept: Scope, sizes: Sequence[int]
) -> list[int] | None:
    """Order all but `kept`, smallest table first, unless one of the tables would be too large."""
    around: dict[int, set[int]] = {}
    for family in families:
        for v in family:
            around.setdefault(v, set()).update(family)

    def cells(v: int) -> int:
        return math.prod(map(sizes.__getitem__, around[v]))

    order, left = [], {v: cells(v) for v in sorted(around.keys() - set(kept))}
    while left:
        order.append(v := min(left, key=left.__getitem__))
        if left.pop(v) > _MOST_CELLS:
            return None
        for u in around[v] - {v}:
            around[u] = (around[u] | around[v]) - {v}
            if u in left:
                left[u] = cells(u)
    return order
