"""The one reader of users' tables.

`read_table` finds the separator and the header, and keeps every cell as text with its line. The
caller then asks for the columns that it needs, as text or as numbers. Empty rows and titles above
the header are passed over; every other row is either read, or refused with its line number.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise

import numpy as np

from causal_env.arrays import Floats
from causal_env.errors import InputError, unknown
from causal_env.files import UserFile
from causal_env.formats.names import fold, matcher, some
from causal_env.formats.numerals import (
    AMBIGUOUS,
    loose_number,
    parse_column,
    proven_marks,
)
from causal_env.formats.rows import NumberedRow, split_table

_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null"})
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


class MissingColumnError(InputError):
    """No row of a table holds all the expected column names."""


@dataclass(frozen=True)
class Table:
    """A table's cells as text. Methods find a column whatever its letter case.

    Attributes
    ----------
    name
        What messages call the file.
    cells
        Each column's cells, without padding, by its name in the header.
    lines
        Each row's line in the file, counted from 1.
    labels
        The row labels that R and pandas write in a first column with no name, if there are any.
    """

    name: str
    cells: Mapping[str, Sequence[str]] = field(repr=False)
    lines: Sequence[int] = field(repr=False)
    labels: Sequence[str] = field(default=(), repr=False)
    separator: str = ","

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
        if spellings[0] in self.cells:
            return spellings[0]
        if (found := self.find(*spellings)) is None:
            raise InputError(f"{self.name}: {unknown('column', spellings[0], self.cells)}")
        return found

    def place(self, row: int, column: str) -> str:
        """Name a cell, to begin a message. Rows count from 0."""
        return f"{self.name}, line {self.lines[row]}, column {self.column(column)!r}"

    def text(self, column: str) -> Sequence[str]:
        """Give a column's cells, and refuse an empty one."""
        cells = self.cells[self.column(column)]
        if "" in cells:
            place = self.place(cells.index(""), column)
            raise InputError(f"{place}: this cell is empty; fill it in, or delete the row")
        return cells

    def numbers(self, column: str, words: Mapping[str, float] | None = None) -> Floats:
        """Give a column as finite numbers, or as what ``words`` (in lower case) stand for."""
        cells = self.cells[self.column(column)]
        if not cells:
            return np.empty(0)
        joined = "\n".join(cells)
        values = parse_column(joined, self._decimal_mark(column, joined))
        for row in np.flatnonzero(~np.isfinite(values)).tolist():
            word = fold(cells[row])
            if words and word in words:
                values[row] = words[word]
                continue
            fault = f"{cells[row][:60]!r} is not a finite number"
            if word in _MISSING:
                fault = f"the value is missing ({cells[row]!r})" if word else "this cell is empty"
            choices = ", ".join(["a plain number", *filter(None, words or ())])
            mend = f"write one of: {choices}" if words else f"write {choices}, or delete the row"
            raise InputError(f"{self.place(row, column)}: {fault}; {mend}")
        return values

    def array(self, columns: Iterable[str] | None = None) -> Floats:
        """Give these columns, or all, as an array of rows by columns."""
        return np.column_stack(
            [self.numbers(c) for c in (self.cells if columns is None else columns)]
        )

    @cached_property
    def _proven_marks(self) -> set[str]:
        return set().union(*(proven_marks("\n".join(cells)) for cells in self.cells.values()))

    def _decimal_mark(self, column: str, joined: str) -> str:
        """Settle what 1,234 or 1.234 means: by its own column, or else by the whole table."""
        own = proven_marks(joined)
        if len(own) == 1:
            return own.pop()
        doubtful = {cell[1]: cell for cell in AMBIGUOUS.finditer(joined)}
        # Semicolons come from places where a point may group thousands.
        marks = own or self._proven_marks or ({"."} if self.separator != ";" else set())
        for mark, cell in doubtful.items():
            if marks != {mark}:
                place = self.place(joined.count("\n", 0, cell.start()), column)
                raise InputError(
                    f"{place}: {cell[0]!r} can be read two ways; write {cell[0].replace(mark, '')} "
                    f"if it is a whole number, or {cell[0]}0 if it has decimals"
                )
        return next(iter(doubtful), ".")


def read_table(file: UserFile, expect: Iterable[str | Sequence[str]] = ()) -> Table:
    r"""Read a table with a header, separated by commas, semicolons, tabs, bars or spaces.

    Parameters
    ----------
    file
        The file. A table with a header and no rows is valid.
    expect
        Columns that must be there, each a name or a sequence of its accepted names. Give all
        that are known: they tell the header from any title, however that looks.

    Examples
    --------
    >>> file = UserFile("lab.csv", b"Monday's run\n\nDose;Yield\n1,5;20\n2;31\n")
    >>> table = read_table(file, expect=["yield"])
    >>> table.columns, table.numbers("dose").tolist(), table.place(1, "yield")
    (('Dose', 'Yield'), [1.5, 2.0], "lab.csv, line 5, column 'Yield'")
    """
    refuse_workbook(file)
    wanted = [[names] if isinstance(names, str) else names for names in expect]
    folded = [{fold(name) for name in names} for names in wanted]
    separator, (line, header), rows = split_table(file.name, file.text(), folded)
    place = f"{file.name}, line {line}"
    for names, spellings in zip(wanted, folded, strict=True):
        if not spellings.intersection(map(fold, header)):
            raise MissingColumnError(
                f"{place}: no column is named {names[0]!r}; the header reads "
                f"{some([repr(name[:40]) for name in header], 30)}. Mend it, or add a header row"
            )
    if 2 * sum(map(_is_fraction, header)) >= sum(map(bool, header)):
        raise InputError(f"{place}: the table starts with numbers; add a header row of names")
    cells, labels = _columns(file.name, (line, header), rows, separator)
    return Table(file.name, cells, [line for line, _ in rows], labels, separator)


def refuse_workbook(file: UserFile) -> None:
    """Name the real mend for a spreadsheet, which is otherwise just said not to be text."""
    if file.suffix in _WORKBOOKS:
        raise InputError(f"{file.name}: this is a workbook; save the sheet as CSV in UTF-8")


def _is_fraction(cell: str) -> bool:
    return ("." in cell or "," in cell) and not np.isnan(loose_number(cell))


def _columns(
    name: str, header: NumberedRow, rows: Sequence[NumberedRow], separator: str
) -> tuple[dict[str, Sequence[str]], Sequence[str]]:
    """Turn rows into named columns, and set any row labels apart."""
    line, names = header
    if _header_lacks_corner(names, rows):
        names = ("", *names)
    for row_line, cells in rows:
        # Between spaces an empty cell vanishes, and those after it move to the wrong columns.
        if any(cells[len(names) :]) or (separator == " " and len(cells) < len(names)):
            raise InputError(
                f"{name}, line {row_line}: this row has {len(cells)} cells, but the header on "
                f"line {line} has {len(names)}; give one cell for each column, in quotes if it "
                f"holds {separator!r}"
            )
    for title, count in Counter(filter(None, names)).items():
        if count > 1:
            raise InputError(
                f"{name}, line {line}: {count} columns are named {title!r}; the header must give "
                "each column a name of its own"
            )
    named: dict[str, Sequence[str]] = {}
    labels: Sequence[str] = ()
    width, padding = len(names), ("",) * len(names)
    # One flat tuple: an iterator for each row, as zip makes, slows a long table out of proportion.
    flat = tuple(chain.from_iterable((cells + padding)[:width] for _, cells in rows))
    for position, title in enumerate(names, 1):
        cells = flat[position - 1 :: width]
        if title and title != "Unnamed: 0":
            named[title] = cells
        elif any(cells):
            if named or not _are_row_labels(cells):
                row = next(row for row, cell in enumerate(cells) if cell)
                raise InputError(
                    f"{name}, line {rows[row][0]}: {cells[row][:60]!r} is in column {position}, "
                    f"which has no name on line {line}; name that column, or delete it"
                )
            labels = cells
    if not named:
        raise InputError(f"{name}, line {line}: no column has a name; add a header row")
    return named, labels


def _are_row_labels(cells: Sequence[str]) -> bool:
    """Accept distinct labels, or the count that starts again where pandas joined two tables."""
    if len(set(cells)) == len(cells):
        return not any(map(_is_fraction, cells))
    counts = [int(cell) if cell.isdecimal() else -1 for cell in cells]
    return max(counts) > 2 and all(b in (0, a + 1) for a, b in pairwise([-1, *counts]))


def _header_lacks_corner(names: Sequence[str], rows: Sequence[NumberedRow]) -> bool:
    """Recognize R's ``write.table``, whose header has no cell above the row labels."""
    if not rows or any(len(cells) != len(names) + 1 or not cells[-1] for _, cells in rows):
        return False
    labels = [cells[0] for _, cells in rows]
    return labels in (list(names), [str(row) for row in range(1, len(rows) + 1)])
