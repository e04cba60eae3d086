"""Exact sums over a network's tables, by variable elimination, for many draws of them at once."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from causal_env.arrays import Floats, Integers
from causal_env.inference.estimators.tables import DRAWS, count_cells, draw_tables

_MOST_CELLS = 10_000
_MOST_BYTES_KEPT = 32_000_000

Scope = tuple[int, ...]


class _Factor(NamedTuple):
    """The product of some families' tables, summed over all variables but its scope.

    Its values have an axis of draws, and then one for each variable of the scope.
    """

    families: frozenset[Scope]
    scope: Scope
    values: Floats


class TableSums:
    """The tables of any families, each a variable's parents followed by itself.

    The DAGs of one class share most families, so recent tables and partial sums are kept.

    Parameters
    ----------
    columns, sizes
        Each variable's observed states, and how many it has.
    """

    def __init__(self, columns: Integers, sizes: Sequence[int]) -> None:
        self._columns, self._sizes = columns, sizes
        self._kept: dict[Hashable, _Factor] = {}
        self._bytes_kept = 0

    def table(self, family: Scope) -> Floats:
        """Return draws of one family's table."""
        return self._remembered(family, self._draw, family).values

    def summed(self, families: Sequence[Scope], kept: Scope) -> Floats | None:
        """Multiply the tables of Y's ancestors, and sum out all variables but those `kept`.

        The answer is None if that would need too large a table.
        """
        order = _elimination_order(families, kept, self._sizes)
        if order is None:
            return None
        factors = [self._remembered(family, self._draw, family) for family in families]
        for v in (*order, *kept):
            while len(holding := [f for f in factors if v in f.scope]) > 1:
                a, b, *_ = sorted(holding, key=lambda factor: factor.values.size)
                factors = [f for f in factors if f is not a and f is not b]
                # A variable is summed out as soon as no other factor holds it.
                summed = frozenset(a.scope).difference(kept, *[f.scope for f in factors])
                key = a.families | b.families, frozenset(a.scope + b.scope) - summed
                factors.append(self._remembered(key, self._product, a, b, summed))
        return _arranged(factors[0], kept)

    def _draw(self, family: Scope) -> _Factor:
        """Draw from a fixed seed, so that forecasts depend on the task alone."""
        counts = count_cells(self._columns[list(family)], [self._sizes[v] for v in family])
        tables = draw_tables(counts, np.random.default_rng([len(family), *family]))
        return _Factor(frozenset([family]), family, tables)

    def _product(self, a: _Factor, b: _Factor, summed: frozenset[int]) -> _Factor:
        """Multiply as matrices, a pair for each draw and each state of the variables in both."""
        both = [v for v in b.scope if v in a.scope and v not in summed]
        inner = [v for v in b.scope if v in summed]
        rows = [v for v in a.scope if v not in b.scope]
        columns = [v for v in b.scope if v not in a.scope]
        stack, width = DRAWS * _cells(both, self._sizes), _cells(inner, self._sizes)
        left = _arranged(a, (*both, *rows, *inner)).reshape(stack, -1, width)
        right = _arranged(b, (*both, *inner, *columns)).reshape(stack, width, -1)
        scope = (*both, *rows, *columns)
        values = (left @ right).reshape(-1, *[self._sizes[v] for v in scope])
        return _Factor(a.families | b.families, scope, values)

    def _remembered(self, key: Hashable, make: Callable[..., _Factor], *given: object) -> _Factor:
        if (factor := self._kept.pop(key, None)) is None:
            factor = make(*given)
            self._bytes_kept += factor.values.nbytes
        self._kept[key] = factor
        while self._bytes_kept > _MOST_BYTES_KEPT:
            self._bytes_kept -= self._kept.pop(next(iter(self._kept))).values.nbytes
        return factor


def _cells(variables: Iterable[int], sizes: Sequence[int]) -> int:
    return math.prod([sizes[v] for v in variables])


def _arranged(factor: _Factor, scope: Scope) -> Floats:
    return factor.values.transpose(0, *[1 + factor.scope.index(v) for v in scope])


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
