"""Exact sums over a network's tables, by variable elimination, for many draws of them at once."""

import math
from collections.abc import Iterable, Sequence
from functools import reduce
from string import ascii_letters
from typing import NamedTuple

import numpy as np

from causal_env.arrays import Floats, Integers
from causal_env.inference.estimators.tables import DRAWS, count_cells, draw_tables

_MOST_CELLS = 10_000
_MOST_BYTES_KEPT = 32_000_000

Scope = tuple[int, ...]


class _Factor(NamedTuple):
    """Its values have an axis for each variable of the scope, and then one of draws."""

    scope: Scope
    values: Floats


_ONE = _Factor((), np.ones(DRAWS))


class TableSums:
    """The tables of any families, each a variable's parents followed by itself.

    The DAGs of one class share most families, so recent tables are kept.

    Parameters
    ----------
    columns, sizes
        Each variable's observed states, and how many it has.
    """

    def __init__(self, columns: Integers, sizes: Sequence[int]) -> None:
        self._columns, self._sizes = columns, sizes
        self._kept: dict[Scope, Floats] = {}

    def table(self, family: Scope) -> Floats:
        """Return draws of one family's table. A fixed seed makes them depend on the task alone."""
        if family not in self._kept:
            if sum(table.nbytes for table in self._kept.values()) > _MOST_BYTES_KEPT:
                self._kept.clear()
            counts = count_cells(self._columns[list(family)], [self._sizes[v] for v in family])
            tables = draw_tables(counts, np.random.default_rng([len(family), *family]))
            self._kept[family] = np.moveaxis(tables, 0, -1).copy()
        return self._kept[family]

    def summed(self, families: Sequence[Scope], kept: Scope) -> Floats | None:
        """Multiply the families' tables, and sum out all variables but those `kept`.

        The answer is None if that would need too large a table.
        """
        order = _elimination_order(families, kept, self._sizes)
        if order is None:
            return None
        factors = [_Factor(family, self.table(family)) for family in families]
        for v in order:
            holding = [factor for factor in factors if v in factor.scope]
            factors = [factor for factor in factors if v not in factor.scope]
            *smaller, largest = sorted(holding, key=lambda factor: factor.values.size)
            factors.append(_product(reduce(_product, smaller, _ONE), largest, without=v))
        scope, values = reduce(_product, factors)
        return values.transpose(*map(scope.index, kept), -1)


def _product(a: _Factor, b: _Factor, without: int | None = None) -> _Factor:
    """Multiply two factors, and sum one variable out."""
    letters = dict(zip(dict.fromkeys(a.scope + b.scope), ascii_letters, strict=False))
    scope = tuple(v for v in letters if v != without)
    of_a, of_b, left = ("".join(letters[v] for v in each) for each in (a.scope, b.scope, scope))
    return _Factor(scope, np.einsum(f"{of_a}...,{of_b}...->{left}...", a.values, b.values))


def _cells(variables: Iterable[int], sizes: Sequence[int]) -> int:
    return math.prod([sizes[v] for v in variables])


def _elimination_order(
    families: Iterable[Scope], kept: Scope, sizes: Sequence[int]
) -> list[int] | None:
    """Order all but `kept`, smallest table first, unless one of the tables would be too large."""
    around: dict[int, set[int]] = {}
    for family in families:
        for v in family:
            around.setdefault(v, set()).update(family)
    order, left = [], {v: _cells(around[v], sizes) for v in sorted(around.keys() - set(kept))}
    while left:
        v = min(left, key=left.__getitem__)
        order.append(v)
        if left.pop(v) > _MOST_CELLS:
            return None
        for u in around[v] - {v}:
            around[u] |= around[v]
            around[u].remove(v)
            if u in left:
                left[u] = _cells(around[u], sizes)
    return order
