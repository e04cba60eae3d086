"""A user's table. The caller asks for the columns that it needs, as text or as numbers."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from causal_env.arrays import Floats
from causal_env.errors import InputError, unknown
from causal_env.formats.missing import MISSING_MARKS, likely_codes
from causal_env.formats.names import Expected, absent_from, fold, matcher
from causal_env.formats.numerals import AMBIGUOUS, parse_column, proven_marks, stray_mark
from causal_env.formats.summary_rows import summary_rows
from causal_env.wording import some

Cells = tuple[str, ...] | NDArray[Any]
"""A column: a text file's cells without padding, or a workbook's or DataFrame's own values."""

TRUTH_VALUES = {"true": 1.0, "false": 0.0}

_MARK_NAMES = {".": "point", ",": "comma"}
_HUNDREDS = re.compile(r"^[+\-−]?[1-9]\d\d$", re.MULTILINE)
_Read = TypeVar("_Read")


class MissingColumnError(InputError):
    """No row of a table holds all the expected column names."""


@dataclass(frozen=True, eq=False)
class Table:
    """A table's cells. Methods find a column whatever its letter case.

    Attributes
    ----------
    name
        What messages call the file.
    cells
        Each column's cells, by its name in the header.
    lines
        Each row's line in the file, counted from 1, or its position in a DataFrame.
    labels
        The row labels that R and pandas write in a first column with no name, if there are any.
    row_word
        What messages call a row.
    header
        The names as they were written. A column that shares its name cannot be read.
    """

    name: str
    cells: Mapping[str, Cells] = field(repr=False)
    lines: Sequence[int] = field(repr=False)
    labels: Sequence[str] = field(default=(), repr=False)
    separator: str = ","
    row_word: str = "line"
    header: Sequence[str] = field(default=(), repr=False)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def columns(self) -> tuple[str, ...]:
        """The header's names, in order."""
        return tuple(self.cells)

    def find(self, *spellings: str) -> str | None:
        """Give the header's name for the first of these names that it has."""
        return next(filter(None, map(matcher(self.cells), spellings)), None)

    def column(self, *spellings: str) -> str:
        """Do as `find`, but refuse a table without the column."""
        found = spellings[0] if spellings[0] in self.cells else self.find(*spellings)
        if found is None:
            raise InputError(f"{self.name}: {unknown('column', spellings[0], self.cells)}")
        if (times := self.header.count(found)) > 1:
            raise InputError(
                f"{self.name}: {times} columns are named {found!r}; the header "
                "must give each column a name of its own"
            )
        return found

    def requiring(self, expect: Expected) -> Self:
        """Refuse a table that lacks any of these columns."""
        require_columns(self.name, self.columns, expect)
        return self

    def row_names(self, *rows: int) -> str:
        """Name the first few of these rows as the user would find them. Rows count from 0."""
        plural = "s" if len(rows) > 1 else ""
        return f"{self.row_word}{plural} {some([str(self.lines[row]) for row in rows])}"

    def place(self, row: int, column: str | None = None) -> str:
        """Name a row or one of its cells, to begin a message."""
        place = f"{self.name}, {self.row_names(row)}"
        return place if column is None else f"{place}, column {self.column(column)!r}"

    def with_rows(self, rows: list[int]) -> Self:
        """Keep only these rows."""
        cells = {
            name: tuple(column[row] for row in rows) if isinstance(column, tuple) else column[rows]
            for name, column in self.cells.items()
        }
        labels = [self.labels[row] for row in rows] if self.labels else ()
        return replace(self, cells=cells, lines=[self.lines[row] for row in rows], labels=labels)

    def text(self, column: str, *, gaps: bool = False) -> Sequence[str]:
        """Give a column's cells as text. An empty one is refused, unless there may be `gaps`."""
        cells = as_text(self.cells[self.column(column)])
        if not gaps and "" in cells:
            place = self.place(cells.index(""), column)
            raise InputError(f"{place}: this cell is empty; fill it in, or delete the row")
        return cells

    def numbers(
        self, column: str, words: Mapping[str, float] | None = None, *, gaps: bool = False
    ) -> Floats:
        """Give a column as finite numbers, or as what ``words`` (in lower case) stand for."""
        values = _saved_numbers(self.cells[self.column(column)])
        if np.isfinite(values).all():
            return values
        cells, written = self.text(column, gaps=True), np.isnan(values)
        joined = "\n".join(cells if written.all() else np.where(written, cells, ""))
        values[written] = parse_column(joined, self._decimal_mark(column, joined))[written]
        for row in np.flatnonzero(~np.isfinite(values)).tolist():
            word = fold(cells[row])
            if words and word in words:
                values[row] = words[word]
                continue
            fault = f"{cells[row][:60]!r} is not a finite number"
            if word in MISSING_MARKS:
                if gaps:
                    continue
                fault = describe_gap(cells[row])
            choices = ", ".join(["a plain number", *filter(None, words or ())])
            fix = f"write one of: {choices}" if words else f"write {choices}, or delete the row"
            raise InputError(f"{self.place(row, column)}: {fault}; {fix}")
        return values

    def measurements(self, column: str) -> Floats:
        """Do as `numbers`, but read True and False as 1 and 0, and refuse codes such as -999."""
        first = as_text(self.cells[self.column(column)][:1])
        logical = any(fold(cell) in TRUTH_VALUES for cell in first)
        values = self.numbers(column, TRUTH_VALUES if logical else None)
        if codes := likely_codes(values):
            rows = np.flatnonzero(np.isin(values, codes)).tolist()
            raise InputError(
                f"{self.name}, column {self.column(column)!r}: "
                f"{' or '.join(f'{code:.10g}' for code in codes)} is likely a code for a missing "
                f"value, on {self.row_names(*rows)}; fill in or delete each such row. If it was "
                "really measured, change the column's unit"
            )
        return values

    def array(self, columns: Iterable[str] | None = None) -> Floats:
        """Give these columns of `measurements`, or all, as an array of rows by columns."""
        names = list(self.cells if columns is None else columns)
        usable, faults = self.read_each(names, self.measurements)
        self.refuse(faults)
        self.refuse_summaries(usable)
        return np.column_stack([usable[name] for name in names])

    def read_each(
        self, columns: Iterable[str], read: Callable[[str], _Read]
    ) -> tuple[dict[str, _Read], list[InputError]]:
        """Read the columns that can be read, and collect the first fault of each other one."""
        usable, faults = {}, []
        for column in columns:
            try:
                usable[column] = read(column)
            except InputError as error:
                faults.append(error)
        return usable, faults

    def refuse(self, faults: Sequence[InputError]) -> None:
        """Raise any faults of columns as one error, so that they can all be fixed at once."""
        if len(faults) == 1:
            raise faults[0]
        if faults:
            lines = [str(fault).removeprefix(self.name).lstrip(":, ") for fault in faults]
            heading = f"{self.name}: {len(faults)} columns cannot be used:"
            raise type(faults[0])("\n  ".join([heading, *lines]))

    def refuse_summaries(self, measured: Mapping[str, Floats]) -> None:
        """Refuse rows such as Total and Mean, given the columns that were read as numbers."""
        read = set(map(self.column, measured))
        others = [cells for name, cells in self.cells.items() if name not in read]
        labels = [self.labels, *(as_text(cells) for cells in others if not _is_numeric(cells))]
        data = np.column_stack([np.empty((len(self), 0)), *measured.values()])
        if rows := summary_rows(data, labels):
            raise InputError(
                f"{self.name}, {self.row_names(*rows)}: this looks like a total, a mean or another "
                "summary of other rows; delete it, so that each row is one sample"
            )

    @cached_property
    def _proven_marks(self) -> set[str]:
        texts = (cells for cells in self.cells.values() if isinstance(cells, tuple))
        return set().union(*(proven_marks("\n".join(cells)) for cells in texts))

    def _decimal_mark(self, column: str, joined: str) -> str:
        """Settle what 1,234 or 1.234 means: by its own column, or else by the whole table."""

        def place(cell: re.Match[str]) -> str:
            return self.place(joined.count("\n", 0, cell.start()), column)

        own = proven_marks(joined)
        if len(own) == 1:
            [mark] = own
            if stray := stray_mark(joined, mark):
                odd, usual = (".", ",") if "." in stray[0] else (",", ".")
                raise InputError(
                    f"{place(stray)}: {stray[0]!r} has a decimal {_MARK_NAMES[odd]} among decimal "
                    f"{_MARK_NAMES[usual]}s; use one mark for decimals, and none for thousands"
                )
            return mark
        doubtful = {cell[1]: cell for cell in AMBIGUOUS.finditer(joined)}
        if not doubtful:
            return "."
        # Semicolons come from places where a point may group thousands.
        marks = own or self._proven_marks or ({"."} if self.separator != ";" else set())
        # Beside 950, 1.186 may well be 1186. It surely is if the table's decimal mark is another.
        among_hundreds = _HUNDREDS.search(joined)
        if among_hundreds and len(self._proven_marks) == 1 and marks.isdisjoint(doubtful):
            return next(iter(marks))
        for mark, cell in doubtful.items():
            if among_hundreds or marks != {mark}:
                raise InputError(
                    f"{place(cell)}: {cell[0]!r} can be read two ways; write "
                    f"{cell[0].replace(mark, '')} if it is a whole number, or {cell[0]}0 if it has "
                    "decimals"
                )
        return next(iter(doubtful))


def cell_text(value: object) -> str:
    """Write a value on one line without padding; None and NaN are empty."""
    if value is None or (isinstance(value, float) and np.isnan(value)):
        return ""
    return str(value).replace("\n", " ").strip()


def as_text(cells: Cells) -> tuple[str, ...]:
    """Write out a column."""
    return cells if isinstance(cells, tuple) else tuple(map(cell_text, cells.tolist()))


def describe_gap(cell: str) -> str:
    """Say that a cell holds no value."""
    return (
        f"the value is missing ({cell!r})"
        if cell
        else "this cell is empty, so the value is missing"
    )


def _is_numeric(cells: Cells) -> bool:
    return not isinstance(cells, tuple) and cells.dtype.kind in "iuf"


def _saved_numbers(cells: Cells) -> Floats:
    """Copy the cells that are numbers already, and so have no mark to doubt. The rest are NaN."""
    if isinstance(cells, tuple):
        return np.full(len(cells), np.nan)
    if _is_numeric(cells):
        return cells.astype(float)
    is_number = [isinstance(cell, Real) and not isinstance(cell, bool) for cell in cells]
    return np.where(is_number, cells.astype(object), np.nan).astype(float)


def require_columns(place: str, header: Sequence[str], expect: Expected) -> None:
    """Refuse a header that lacks any of the columns."""
    if absent := list(map(repr, absent_from(header, expect))):
        raise MissingColumnError(
            f"{place}: no column is named {' or '.join(absent)}; the header reads "
            f"{some([repr(name[:40]) for name in header], 30)}. Correct it, or add a header row"
        )
