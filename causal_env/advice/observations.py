"""A lab's observations, checked so that every regression on them has an answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from causal_env.agent import Range
from causal_env.arrays import Floats, frozen
from causal_env.discovery.collinearity import describe_redundant, redundant_columns
from causal_env.errors import InputError, LimitError
from causal_env.files import UserFile
from causal_env.formats.names import matcher, some, tidy
from causal_env.formats.numerals import parse_column
from causal_env.formats.table import read_table

TableSource = pd.DataFrame | str | Path

MAX_COLUMNS = 500
SPARE_ROWS = 10
"""How many more rows than columns a table needs."""

_FEW_LEVELS = 5
_LARGEST = 1e30
_NEARLY_COLLINEAR = 1e-3


def table_file(source: TableSource, role: str) -> UserFile:
    """Read a path, or write a DataFrame as CSV, so that both meet the same reader and checks."""
    if isinstance(source, pd.DataFrame):
        return UserFile(f"{role} (as CSV)", source.to_csv(index=False, na_rep="NaN").encode())
    if not isinstance(source, str | Path):
        raise InputError(f"{role}: give a DataFrame or a path, not a {type(source).__name__}")
    return UserFile.read(source)


@dataclass(frozen=True, eq=False)
class Observations:
    """The table of observations, in an order that does not depend on the file's.

    Attributes
    ----------
    name
        What messages call the file.
    header
        The variables in the file's order.
    names
        The variables in the order of the columns of `data`.
    left_out
        The columns of text.
    """

    name: str
    header: tuple[str, ...]
    names: tuple[str, ...]
    response: int
    data: Floats = field(repr=False)
    left_out: tuple[str, ...] = ()

    def ranges(self) -> tuple[Range, ...]:
        """Return the two values that each variable may be advised to take."""
        return tuple(map(_range, self.data.T))

    def warnings(self) -> list[str]:
        """Point out columns that do not look like continuous measurements of their own."""
        found = []
        if self.left_out:
            found.append(f"Left out, as neither numbers nor in the graph: {some(self.left_out)}.")
        for name, column in zip(self.names, self.data.T, strict=True):
            levels = np.unique(column)
            if len(levels) <= _FEW_LEVELS:
                found.append(
                    f"{name} takes only {len(levels)} values. They are treated as amounts, not as "
                    "categories."
                )
            elif len(levels) == len(column) and (np.diff(levels) == 1).all():
                found.append(
                    f"{name} looks like a row number, but is treated as a variable. If it is one, "
                    "delete the column."
                )
        unexplained = 1 / np.linalg.inv(np.corrcoef(self.data.T)).diagonal()
        if twins := [self.names[v] for v in np.flatnonzero(unexplained < _NEARLY_COLLINEAR)]:
            found.append(
                f"Other columns explain over {1 - _NEARLY_COLLINEAR:.1%} of each of {some(twins)}. "
                "If one is computed from others, as a rounded total or another unit is, delete it."
            )
        return found


def read_observations(
    source: TableSource, response: str, in_graph: Sequence[str] | None = None
) -> Observations:
    """Read a table with a column of numbers for each variable.

    A column of text may be a note, or a cause such as a strain. Only a graph can tell which.
    """
    table = read_table(table_file(source, "data"), expect=[response])
    response = table.column(response)
    text = [name for name, cells in table.cells.items() if _has_no_number(cells)]
    for name in text:
        if in_graph is None or matcher([response, *in_graph])(name):
            raise InputError(
                f"{table.name}: column {name!r} holds no numbers; write its values as numbers, or "
                "delete it if it is not a variable"
            )
    header = tuple(name for name in table.columns if name not in text)
    names = tuple(sorted(header))
    if len(names) > MAX_COLUMNS:
        raise LimitError(f"{table.name}: it has {len(names)} columns; the limit is {MAX_COLUMNS}")
    if len(names) < 2:
        raise InputError(f"{table.name}: {response!r} is the only column; add its possible causes")
    for name in table.columns:
        if not tidy(name).isprintable():
            raise InputError(f"{table.name}: column {name!r} has a control character; rename it")
    data = table.array(names)
    if len(data) < len(names) + SPARE_ROWS:
        raise InputError(
            f"{table.name}: too few rows: column {response!r} has {len(data)} values, and relating "
            f"{len(names)} columns takes at least {len(names) + SPARE_ROWS}; add observations"
        )
    for name, size in zip(names, abs(data).max(axis=0), strict=True):
        if size and not 1 / _LARGEST < size < _LARGEST:
            raise InputError(f"{table.name}: column {name!r} reaches {size:g}; change its unit")
    # Sorting forgets the file's order, and shuffling makes any part of the rows a fair sample.
    as_bytes = data.view(f"V{data[0].nbytes}").ravel()
    data = data[np.random.default_rng(0).permutation(np.argsort(as_bytes))]
    for column, sources in redundant_columns(data).items():
        fault = describe_redundant(column, sources, names)
        mend = (
            "delete one of these columns" if sources else "delete it, or add rows where it varies"
        )
        raise InputError(f"{table.name}: {fault}; {mend}")
    return Observations(table.name, header, names, names.index(response), frozen(data), tuple(text))


def _has_no_number(cells: Sequence[str]) -> bool:
    return bool(cells) and all(
        np.isnan(parse_column("\n".join(part), mark)).all()
        for part in (cells[:1], cells)
        for mark in ".,"
    )


def _range(column: Floats) -> Range:
    """Return the mean plus or minus 2 sd, rounded, and within what was observed."""
    least, most = float(column.min()), float(column.max())
    if len(np.unique(column)) <= _FEW_LEVELS:
        return Range(least, most)
    mean, sd = float(column.mean()), float(column.std())
    whole = (column % 1 == 0).all()
    decimals = min(1 - int(np.floor(np.log10(sd))), 0 if whole else 99)
    low, high = (round(mean + shift, decimals) for shift in (-2 * sd, 2 * sd))
    return Range(max(low, least), min(high, most))
