"""A lab's observations, as a table of numbers on which every regression has an answer."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from causal_env.advice.columns import Column
from causal_env.arrays import Floats, standardized
from causal_env.graphs.partial_dag import Edge

Pair = tuple[str, str]


@dataclass(frozen=True, eq=False)
class Observations:
    """The table of observations, in an order that does not depend on the file's.

    Attributes
    ----------
    columns
        The variables by name, in the file's order.
    names, data
        The variable at each position, and its column of numbers, as `numeric_table` gives them.
    prices
        The price of setting each variable.
    roots
        The categories that nothing causes, which were taken out of the other columns.
    """

    columns: Mapping[str, Column]
    names: tuple[str, ...]
    response: int
    data: Floats = field(repr=False)
    prices: Mapping[str, float]
    roots: tuple[str, ...]

    def at(self, x: int) -> Column:
        """Return the column at a position."""
        return self.columns[self.names[x]]

    @cached_property
    def targets(self) -> tuple[int, ...]:
        """The positions with an effect to report: all but the response and unpriced categories."""
        names = [n for n, c in self.columns.items() if not c.is_grouping or self.prices[n] < np.inf]
        return tuple(x for x in map(self.names.index, names) if x != self.response)

    @property
    def counted_state(self) -> str | None:
        """The state that counts as 1, if the response is two words, or 0 and 1."""
        column = self.at(self.response)
        if column.labels:
            return column.labels[1]
        return "1" if column.levels.tolist() == [0, 1] else None

    def by_name(self, chances: Mapping[Edge, float], drawn: Collection[Pair]) -> dict[Pair, float]:
        """Name the edges. Of a root's, only those count that were `drawn`, either way round."""
        given = set(map(frozenset, drawn))
        named = {(self.names[a], self.names[b]): chances[a, b] for a, b in sorted(chances)}
        return {
            pair: chance
            for pair, chance in named.items()
            if frozenset(pair) in given or set(pair).isdisjoint(self.roots)
        }


def numeric_table(
    columns: Mapping[str, Column], response: str, roots: Sequence[str]
) -> tuple[dict[str, Column], dict[str, Floats]]:
    """Give each variable one column of numbers, and each category its scores.

    A category's column holds the response's mean at each row's level. The `roots`' shifts are taken
    out of every other column but the response. So, given the roots' columns, only the relations
    within their levels are left, however many levels they have.
    """
    numbers = {n: c.modelled(c.values) for n, c in columns.items() if not c.is_grouping}
    y, scored = numbers[response], dict(columns)
    for name, column in columns.items():
        if column.is_grouping and name not in roots:
            scored[name] = _scored(column, y, _shifts(y, [column])[0])
    if roots:
        groups = [columns[name] for name in roots]
        # Doses that are spread evenly over the levels need no shift, and so keep their few values.
        few = [name for name in numbers if name != response and columns[name].choices is not None]
        even = {name: numbers[name] for name in few if _is_even(numbers[name], groups)}
        for column, shifts in zip(groups, _shifts(y, groups, even.values()), strict=True):
            scored[column.name] = _scored(column, y, shifts)
        for name in numbers.keys() - {response, *even}:
            numbers[name] = numbers[name] - _row_shifts(numbers[name], groups, even.values())
    return scored, numbers | {n: c.modelled(c.values) for n, c in scored.items() if c.is_grouping}


def _scored(column: Column, y: Floats, shifts: Floats) -> Column:
    """Score a category. Its column must vary even if all levels tie, as with matched controls."""
    if np.ptp(shifts) < (least := 1e-6 * y.std()):
        shifts = least * np.arange(len(shifts))
    return replace(column, scores=y.mean() + shifts)


def _is_even(values: Floats, groups: Sequence[Column]) -> bool:
    """Tell whether the levels explain little more of these values than chance would."""
    by_chance = sum(len(column.levels) for column in groups) / len(values)
    return bool(_row_shifts(values, groups).var() < min(3 * by_chance, 0.5) * values.var())


def _row_shifts(values: Floats, groups: Sequence[Column], given: Iterable[Floats] = ()) -> Floats:
    pairs = zip(_shifts(values, groups, given), groups, strict=True)
    return np.asarray(sum(shifts[column.values.astype(int)] for shifts, column in pairs))


def _shifts(values: Floats, groups: Sequence[Column], given: Iterable[Floats] = ()) -> list[Floats]:
    """Fit a shift for each level of each category, in one regression with the `given` columns."""
    from scipy import sparse  # slow to import, and most tables have no category
    from scipy.sparse.linalg import lsqr

    blocks = [sparse.eye_array(len(c.labels), format="csr")[c.values.astype(int)] for c in groups]
    blocks += [sparse.csr_array(standardized(each)[:, None]) for each in given]
    fit = lsqr(sparse.hstack(blocks), standardized(values), atol=1e-13, btol=1e-13)[0]
    return np.split(values.std() * fit, np.cumsum([len(c.labels) for c in groups]))[:-1]
