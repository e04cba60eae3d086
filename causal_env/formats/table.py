"""A user's table. The caller asks for the columns that it needs, as text or as numbers."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from causal_env.arrays import Floats
from causal_env.errors import InputError, unknown
from causal_env.formats.missing import MISSING_MARKS, likely_codes
from causal_env.formats.names import fold, matcher
from causal_env.formats.numerals import (
    AMBIGUOUS,
    parse_column,
    proven_marks,
    stray_mark,
)
from causal_env.formats.summary_rows import summary_rows
from causal_env.formats.typed_cells import TypedCells
from causal_env.wording import some

TRUTH_VALUES = {"true": 1.0, "false": 0.0}

_MARK_NAMES = {".": "point", ",": "comma"}
_HUNDREDS = re.compile(r"^[+\-−]?[1-9]\d\d$", re.MULTILINE)
_Read = TypeVar("_Read")


class MissingColumnError(InputError):
    """No row of a table holds all the expected column names."""


@dataclass(frozen=True, eq=False)
class Table:
    """A table's cells as text. Methods find a column whatever its letter case.

    Attributes
    ----------
    name
        What messages call the file.
    cells
        Each column's cells, without padding, by its name in the header.
    lines
        Each row's line in the file, counted from 1, or its position in a DataFrame.
    labels
        The row labels that R and pandas write in a first column with no name, if there are any.
    row_word
        What messages call a row.
    repeated
        The names that several columns share, with their number. Such a column cannot be read.
    """

    name: str
    cells: Mapping[str, Sequence[str]] = field(repr=False)
    lines: Sequence[int] = field(repr=False)
    labels: Sequence[str] = field(default=(), repr=False)
    separator: str = ","
    row_word: str = "line"
    repeated: Mapping[str, int] = field(default_factory=dict)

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
        if found in self.repeated:
            raise InputError(
                f"{self.name}: {self.repeated[found]} columns are named {found!r}; the header "
                "must give each column a name of its own"
            )
        return found

    def requiring(self, expect: Iterable[str | Sequence[str]]) -> Self:
        """Refuse a table that lacks any of these columns, each a name or its accepted names."""
        require_columns(self.name, self.columns, accepted_names(expect))
        return self

    def row_name(self, row: int) -> str:
        """Name a row as the user would find it. Rows count from 0."""
        return f"{self.row_word} {self.lines[row]}"

    def place(self, row: int, column: str | None = None) -> str:
        """Name a row or one of its cells, to begin a message."""
        place = f"{self.name}, {self.row_name(row)}"
        return place if column is None else f"{place}, column {self.column(column)!r}"

    def with_rows(self, rows: Sequence[int]) -> Self:
        """Keep only these rows."""

        def kept(cells: Sequence[str]) -> Sequence[str]:
            if isinstance(cells, TypedCells):
                return TypedCells(cells.values[list(rows)])
            return [cells[row] for row in rows] if cells else ()

        cells = {name: kept(column) for name, column in self.cells.items()}
        lines = [self.lines[row] for row in rows]
        return replace(self, cells=cells, lines=lines, labels=kept(self.labels))

    def text(self, column: str) -> Sequence[str]:
        """Give a column's cells, and refuse an empty one."""
        cells = self.cells[self.column(column)]
        if "" in cells:
            place = self.place(cells.index(""), column)
            raise InputError(f"{place}: this cell is empty; fill it in, or delete the row")
        return cells

    def numbers(
        self, column: str, words: Mapping[str, float] | None = None, *, gaps: bool = False
    ) -> Floats:
        """Give a column as finite numbers, or as what ``words`` (in lower case) stand for."""
        cells = self.cells[self.column(column)]
        values = cells.numbers() if isinstance(cells, TypedCells) else np.full(len(cells), np.nan)
        written = np.isnan(values)
        if written.any():
            joined = "\n".join(cells if written.all() else np.where(written, list(cells), ""))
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
                fault = self.describe_gap(row, column)
            choices = ", ".join(["a plain number", *filter(None, words or ())])
            fix = f"write one of: {choices}" if words else f"write {choices}, or delete the row"
            raise InputError(f"{self.place(row, column)}: {fault}; {fix}")
        return values

    def describe_gap(self, row: int, column: str) -> str:
        """Say that a cell holds no value."""
        if cell := self.cells[self.column(column)][row]:
            return f"the value is missing ({cell!r})"
        return "this cell is empty" if self.row_word == "line" else "the value is missing"

    def measurements(self, column: str) -> Floats:
        """Do as `numbers`, but read True and False as 1 and 0, and refuse codes such as -999."""
        cells = self.cells[self.column(column)]
        numeric = isinstance(cells, TypedCells) and cells.numeric
        logical = not numeric and len(cells) and fold(cells[0]) in TRUTH_VALUES
        values = self.numbers(column, TRUTH_VALUES if logical else None)
        if codes := likely_codes(values):
            rows = np.flatnonzero(np.isin(values, codes)).tolist()
            raise InputError(
                f"{self.name}, column {self.column(column)!r}: "
                f"{' or '.join(f'{code:.10g}' for code in codes)} is likely a code for a missing "
                f"value, on {self.row_names(rows)}; fill in or delete each such row. If it was "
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
        others = [self.labels, *(cells for name, cells in self.cells.items() if name not in read)]
        labels = [c for c in others if not (isinstance(c, TypedCells) and c.numeric)]
        data = np.column_stack([np.empty((len(self), 0)), *measured.values()])
        if rows := summary_rows(data, labels):
            raise InputError(
                f"{self.name}, {self.row_names(rows)}: this looks like a total, a mean or another "
                "summary of other rows; delete it, so that each row is one sample"
            )

    def row_names(self, rows: Sequence[int]) -> str:
        """Name the first few of these rows."""
        plural = "s" if len(rows) > 1 else ""
        return f"{self.row_word}{plural} {some([str(self.lines[row]) for row in rows])}"

    @cached_property
    def _proven_marks(self) -> set[str]:
        texts = (cells for cells in self.cells.values() if not isinstance(cells, TypedCells))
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


def accepted_names(expect: Iterable[str | Sequence[str]]) -> list[Sequence[str]]:
    """List the names that each expected column may have."""
    return [[names] if isinstance(names, str) else names for names in expect]


def require_columns(place: str, header: Sequence[str], wanted: Sequence[Sequence[str]]) -> None:
    """Refuse a header that lacks any of the columns."""
    present = set(map(fold, header))
    if absent := [repr(names[0]) for names in wanted if present.isdisjoint(map(fold, names))]:
        raise MissingColumnError(
            f"{place}: no column is named {' or '.join(absent)}; the header reads "
            f"{some([repr(name[:40]) for name in header], 30)}. Correct it, or add a header row"
        )
