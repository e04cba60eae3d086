"""From a table's rows to its named columns, with any row labels set apart."""

from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np

from causal_env.errors import InputError
from causal_env.formats.numerals import loose_number
from causal_env.formats.rows import NumberedRow
from causal_env.formats.table import Cells

PANDAS_INDEX = "Unnamed: 0"


def is_fraction(cell: str) -> bool:
    """Say whether a cell is a number with decimals, which no name or label is likely to be."""
    return ("." in cell or "," in cell) and not np.isnan(loose_number(cell))


def named_columns(
    name: str, header: NumberedRow, rows: Sequence[NumberedRow], separator: str
) -> tuple[dict[str, Cells], Sequence[str]]:
    """Turn rows into named columns, and set any row labels apart."""
    line, names = header
    if _header_lacks_corner(names, rows):
        names = ("", *names)
    for row_line, cells in rows:
        # Between spaces an empty cell vanishes, and those after it move to the wrong columns.
        lost_a_cell = separator == " " and len(cells) < len(names)
        if lost_a_cell or any(cells[len(names) :]):
            raise InputError(
                f"{name}, line {row_line}: this row has {len(cells)} cells, but the header on "
                f"line {line} has {len(names)}; give one cell for each column, in quotes if it "
                f"holds {separator!r}"
            )
    named: dict[str, Cells] = {}
    labels: Sequence[str] = ()
    width, padding = len(names), ("",) * len(names)
    # One flat tuple: an iterator for each row, as zip makes, slows a long table out of proportion.
    flat = tuple(chain.from_iterable((cells + padding)[:width] for _, cells in rows))
    for position, title in enumerate(names, 1):
        cells = flat[position - 1 :: width]
        if title and title != PANDAS_INDEX:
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
        return not any(map(is_fraction, cells))
    counts = [int(cell) if cell.isdecimal() else -1 for cell in cells]
    counts_on_or_restarts = all(now in (0, last + 1) for last, now in pairwise([-1, *counts]))
    return max(counts) > 2 and counts_on_or_restarts


def _header_lacks_corner(names: Sequence[str], rows: Sequence[NumberedRow]) -> bool:
    """Recognize R's ``write.table``, whose header has no cell above the row labels."""
    if not rows or any(len(cells) != len(names) + 1 or not cells[-1] for _, cells in rows):
        return False
    labels = [cells[0] for _, cells in rows]
    return labels in (list(names), [str(row) for row in range(1, len(rows) + 1)])
