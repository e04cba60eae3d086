"""Choose the columns and rows that advice can use, and say what became of the others."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from causal_env.advice.column_checks import is_no_line, wild_rows
from causal_env.advice.column_kinds import ROWS_PER_LEVEL, has_few_levels, names_a_quantity
from causal_env.advice.columns import Column
from causal_env.formats.table import Table
from causal_env.wording import count, shortened, some

_MOST_CODES = 8
_MOST_NAMED = 30


@dataclass
class Sieve:
    """A table's columns, while rows and columns are taken out of them.

    Attributes
    ----------
    needed
        The columns that stay whatever they hold: the response, and those of a given graph.
    """

    table: Table
    columns: dict[str, Column]
    needed: Collection[str]
    rows: NDArray[np.intp] = field(init=False)
    _notes: list[str] = field(init=False, default_factory=list)
    _left_out: dict[str, list[str]] = field(init=False, default_factory=lambda: defaultdict(list))

    def __post_init__(self) -> None:
        self.rows = np.arange(len(self.table))

    def leave_out(self, name: str, reason: str) -> None:
        """Take a column out, for a reason that completes "Left out"."""
        del self.columns[name]
        self._left_out[reason].append(name)

    def drop_useless_columns(self) -> None:
        """Take out the columns that no effect can be learned from."""
        for name, column in list(self.columns.items()):
            if name not in self.needed and (reason := _useless(column)):
                self.leave_out(name, reason)

    def drop_gaps(self) -> None:
        """Take out the rows with a gap."""
        gaps = {name: np.isnan(column.values) for name, column in self.columns.items()}
        if (lost := np.any(list(gaps.values()), axis=0)).any():
            most = sorted(gaps, key=lambda name: -gaps[name].sum())
            where = some([f"{name} ({gaps[name].sum():,})" for name in most if gaps[name].any()])
            self._notes.append(
                f"Left out for a missing value: {lost.sum():,} of {count(len(lost), 'row')} "
                f"({self.table.row_names(self.rows[lost].tolist())}). The gaps are in {where}."
            )
            self._keep(~lost)

    def drop_wild_values(self) -> None:
        """Take out the rows with a wild value, one of which could flatten an effect."""
        tame, found = np.ones(len(self.rows), bool), []
        for name, column in self.columns.items():
            if column.kind == "amount" and len(wild := wild_rows(column.values)):
                tame[wild], rest = False, np.delete(column.values, wild)
                found.append(
                    f"{name} is {some([f'{value:.10g}' for value in column.values[wild]])} on "
                    f"{self.table.row_names(self.rows[wild].tolist())}, and otherwise "
                    f"{rest.min():.6g} to {rest.max():.6g}"
                )
        if found:
            more = f"; and {len(found) - 5} more columns" * (len(found) > 5)
            self._notes.append(
                f"Left out for a wild value: {count(int((~tame).sum()), 'row')}. "
                f"{'; '.join(found[:5])}{more}. Check for a typing slip or another unit."
            )
            self._keep(tame)

    def settle_kinds(self, response: str) -> None:
        """Tell two states and coded categories from amounts, now that the rows are final."""
        amounts = {name: c for name, c in self.columns.items() if c.settable}
        for name, column in amounts.items():
            levels = column.levels
            few = len(levels) <= _MOST_CODES and has_few_levels(column)
            if len(levels) == 2:
                self.columns[name] = replace(column, kind="two-state")
            elif (
                few and name != response and (levels % 1 == 0).all() and not names_a_quantity(name)
            ):
                others = [c.values for c in amounts.values() if c is not column]
                if is_no_line(column.values, np.column_stack(others)):
                    self.columns[name] = replace(column, kind="category")

    def drop_groupings(self) -> None:
        """Take out categories that only sort an amount into bands, as a grade does a yield."""
        amounts = [c for c in self.columns.values() if c.kind == "amount" and not has_few_levels(c)]
        for name, column in list(self.columns.items()):
            if name not in self.needed and column.kind == "category" and len(column.levels) > 2:
                banded = next((amount for amount in amounts if _bands(column, amount)), None)
                if banded:
                    self.leave_out(name, f"as mere bands of {banded.name}")

    def losses(self) -> Iterator[str]:
        """Say what was left out, once for each reason."""
        yield from self._notes
        for reason, names in self._left_out.items():
            yield f"Left out {reason}: {some(names, _MOST_NAMED)}."

    def adjustments(self) -> Iterator[str]:
        """Say which columns are only adjusted for."""
        if adjusted := [_described(c) for c in self.columns.values() if not c.settable]:
            yield (
                f"Adjusted for, and never advised as a target: {some(adjusted, _MOST_NAMED)}. If "
                "one is an outcome of the other columns, leave it out with --ignore."
            )

    def _keep(self, rows: NDArray[np.bool_]) -> None:
        self.rows = self.rows[rows]
        self.columns = {n: replace(c, values=c.values[rows]) for n, c in self.columns.items()}


def _useless(column: Column) -> str | None:
    present = column.values[~np.isnan(column.values)]
    counts: Sequence[int] = np.unique(present, return_counts=True)[1].tolist()
    if 2 * len(present) < len(column.values):
        return "for being mostly empty"
    if column.kind == "identifier":
        return "as an identifier, or text with many different values"
    if len(counts) < 2:
        return "for never varying"
    if len(present) - max(counts) < ROWS_PER_LEVEL <= max(counts):
        return "for varying in only a row or two"
    return None


def _bands(category: Column, amount: Column) -> bool:
    """Tell whether the levels split the amount at points where it has no gap of its own."""
    order = np.argsort(amount.values, kind="stable")
    changes = np.diff(category.values[order]) != 0
    if changes.sum() >= len(category.levels):
        return False
    steps = np.diff(amount.values[order])
    return bool(steps[changes].max() < steps[~changes].max())


def _described(column: Column) -> str:
    if column.kind != "category":
        return f"{column.name} ({'a steady trend' if column.kind == 'date' else 'an identifier'})"
    shown = (column.shown(level) for level in column.levels)
    levels = [shortened(each, 20) if isinstance(each, str) else f"{each:.12g}" for each in shown]
    return f"{column.name} (the categories {some(levels, 5)})"
