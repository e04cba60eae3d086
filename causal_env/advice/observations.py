"""A lab's observations, checked so that every regression on them has an answer."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from causal_env.agent import Range
from causal_env.arrays import Floats, frozen
from causal_env.discovery.collinearity import describe_redundant, redundant_columns
from causal_env.errors import InputError, LimitError, unknown
from causal_env.files import UserFile
from causal_env.formats.frames import frame_table
from causal_env.formats.graph import GraphFile
from causal_env.formats.names import fold, matcher, tidy
from causal_env.formats.numerals import parse_column
from causal_env.formats.table import TRUTH_VALUES, Table, read_table
from causal_env.wording import some

TableSource = pd.DataFrame | str | Path

MAX_COLUMNS = 500
SPARE_ROWS = 10
"""How many more rows than columns a table needs."""

_FEW_LEVELS = 5
_LARGEST = 1e30
_NEARLY_COLLINEAR = 1e-3


def table_from(source: TableSource, role: str, expect: Iterable[str | Sequence[str]]) -> Table:
    """Read a path, or take a DataFrame, which messages then call by its role."""
    if isinstance(source, pd.DataFrame):
        return frame_table(source, role, expect)
    return read_table(user_file(source, role), expect)


def user_file(path: object, role: str) -> UserFile:
    """Read a table's file."""
    if not isinstance(path, str | Path):
        raise InputError(f"{role}: give a DataFrame or a path, not a {type(path).__name__}")
    return UserFile.read(path)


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
        The columns that the graph does not mention.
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
            found.append(f"Not in the graph, and so not read: {some(self.left_out)}.")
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
    source: TableSource, response: str, graph: GraphFile | None = None
) -> Observations:
    """Read the graph's variables and the response or, with no graph, every column."""
    table = table_from(source, "data", expect=[response])
    response = table.column(response)
    used = {response, *_columns_of(graph, table)} if graph else set(table.columns)
    header, names = tuple(name for name in table.columns if name in used), tuple(sorted(used))
    if len(names) > MAX_COLUMNS:
        raise LimitError(f"{table.name}: it has {len(names)} columns; the limit is {MAX_COLUMNS}")
    if len(names) < 2:
        lacking = f"{graph.name if graph else table.name}: {response!r} is the only variable"
        raise InputError(f"{lacking}; add its possible causes")
    usable, faults = table.read_each(names, partial(_variable, table))
    if len(table) < len(usable) + SPARE_ROWS:
        table.refuse(faults)
        raise InputError(
            f"{table.name}: too few rows: column {response!r} has {len(table)} values, and "
            f"relating {len(names)} columns takes at least {len(names) + SPARE_ROWS}; add "
            "observations"
        )
    table.refuse([*faults, *_redundant(table, usable)])
    table.refuse_summaries(usable)
    data = np.column_stack(list(usable.values()))
    # Sorting forgets the file's order, and shuffling makes any part of the rows a fair sample.
    as_bytes = data.view(f"V{data[0].nbytes}").ravel()
    data = data[np.random.default_rng(0).permutation(np.argsort(as_bytes))]
    left_out = tuple(name for name in table.columns if name not in used)
    return Observations(table.name, header, names, names.index(response), frozen(data), left_out)


def _columns_of(graph: GraphFile, table: Table) -> list[str]:
    match = matcher(table.columns)
    measured = [node for node in graph.nodes if node not in graph.latent]
    if absent := [unknown("variable", n, table.columns) for n in measured if not match(n)]:
        listed = absent[0] if len(absent) == 1 else "\n  " + "\n  ".join(absent)
        raise InputError(f"{graph.name}: each variable needs a column in {table.name}: {listed}")
    return list(filter(None, map(match, graph.nodes)))


def _variable(table: Table, name: str) -> Floats:
    place = f"{table.name}: column {name!r}"
    if not tidy(name).isprintable():
        raise InputError(f"{place} has a control character; rename it")
    try:
        values = table.measurements(name)
    except InputError:
        if _has_no_number(table.cells[name]):
            raise InputError(
                f"{place} holds no numbers; write its values as numbers, or delete it if it is "
                "not a variable"
            ) from None
        raise
    size = abs(values).max(initial=0)
    if size and not 1 / _LARGEST < size < _LARGEST:
        raise InputError(f"{place} reaches {size:g}; change its unit")
    return values


def _redundant(table: Table, columns: Mapping[str, Floats]) -> Iterator[InputError]:
    if not columns:
        return
    for column, sources in redundant_columns(np.column_stack(list(columns.values()))).items():
        fault = describe_redundant(column, sources, tuple(columns))
        mend = (
            "delete one of these columns" if sources else "delete it, or add rows where it varies"
        )
        yield InputError(f"{table.name}: {fault}; {mend}")


def _has_no_number(cells: Sequence[str]) -> bool:
    return TRUTH_VALUES.keys().isdisjoint(map(fold, set(cells))) and all(
        np.isnan(parse_column("\n".join(cells), mark)).all() for mark in ".,"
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
