"""Read a lab's table of observations, and refuse one that no regression could be fitted to."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from causal_env.advice.column_reading import on_their_scales, read_column, unexplained_shares
from causal_env.advice.columns import Column
from causal_env.advice.far_values import far_faults
from causal_env.advice.observations import Observations, numeric_table
from causal_env.arrays import Floats, Integers, frozen
from causal_env.discovery.collinearity import describe_redundant, redundant_columns
from causal_env.errors import InputError, LimitError
from causal_env.files import UserFile
from causal_env.formats.costs import OTHERS, VARIABLE, read_costs
from causal_env.formats.graph import GraphFile
from causal_env.formats.names import Expected
from causal_env.formats.reading import frame_table, read_table
from causal_env.formats.table import Table
from causal_env.formats.variables import Declared, read_variables
from causal_env.wording import count, some

if TYPE_CHECKING:
    import pandas as pd

TableSource: TypeAlias = "pd.DataFrame | str | Path"
CostSource: TypeAlias = "TableSource | Mapping[str, float]"

MAX_COLUMNS = 500
SPARE_ROWS = 10
"""How many more rows than columns a table needs."""
_NEARLY_COLLINEAR = 1e-3


def table_from(source: TableSource, role: str, expect: Expected, fewest_rows: int = 0) -> Table:
    """Read a path, or take a DataFrame, which messages then call by its role."""
    if isinstance(source, str | Path):
        return read_table(UserFile.read(source), expect, fewest_rows)
    import pandas as pd  # slow and large, and text files need none of it

    if not isinstance(source, pd.DataFrame):
        raise InputError(f"{role}: give a DataFrame or a path, not a {type(source).__name__}")
    return frame_table(source, role, expect)


def read_observations(
    table: Table,
    response: str,
    graph: GraphFile | None = None,
    ignore: str | Iterable[str] = (),
    variables: "TableSource | None" = None,
    costs: "CostSource | None" = None,
) -> tuple[Observations, list[str]]:
    """Read the graph's variables and the batches, or else all columns. Note what is left out."""
    response = table.column(response)
    declared: dict[str, Declared] = defaultdict(Declared)
    if variables is not None:
        declared |= read_variables(table_from(variables, "variables", [VARIABLE]), table.columns)
    if (batch := table.find("batch")) and not declared[batch].kind:
        declared[batch] = replace(declared[batch], kind="batch")
    needed = {response, *(graph.nodes if graph else ())}
    ignored = _ignored(table, ignore, declared, needed)
    kept = [name for name in table.columns if name not in ignored]
    read = [name for name in kept if not graph or name in needed or declared[name].kind == "batch"]
    if len(read) > MAX_COLUMNS:
        raise LimitError(f"{table.name}: it has {len(read)} columns; the limit is {MAX_COLUMNS}")
    columns, faults = table.read_each(
        read, lambda name: read_column(table, name, declared[name], is_response=name == response)
    )
    table.refuse(faults)
    unread = [name for name in kept if name not in read]
    notes = [f"Not in the graph, and so not read: {some(unread)}."] if unread else []

    columns = _useful(table, columns, needed, notes)
    table.refuse_summaries({name: c.values for name, c in columns.items() if not c.labels})
    complete = _complete_rows(table, columns, notes)
    if len(complete) < len(table):
        columns = _useful(table, _with_rows(columns, complete), needed, notes)
    _require_enough(table, columns, response, notes)
    columns = on_their_scales(columns)
    renumbered = replace(table, lines=[table.lines[row] for row in complete])
    table.refuse([*far_faults(renumbered, columns.values())])

    names = tuple(sorted(columns))
    order = _fair_order(np.column_stack([columns[name].values for name in names]))
    prices = _prices(table, columns, response, costs, declared)
    arrows = set(graph.directed if graph else ())
    caused = {b for a, b in arrows if (b, a) not in arrows}
    roots = [name for name in names if columns[name].is_grouping and name not in caused]
    roots.sort(key=lambda name: prices[name] < math.inf)  # so a priced one is adjusted for the rest
    columns, numbers = numeric_table(_with_rows(columns, order), response, roots)
    data = frozen(np.column_stack([numbers[name] for name in names]))
    seen = Observations(columns, names, names.index(response), data, prices, tuple(roots))
    if adjusted := [name for name in roots if prices[name] == math.inf]:
        notes.append(
            f"Adjusted for, and not advised: {some(adjusted)}. To set a category, give it a price "
            "of its own. If one is an outcome of the other columns, leave it out with --ignore."
        )
    _require_distinct(table, seen, notes)
    return seen, notes


def _ignored(
    table: Table, ignore: str | Iterable[str], declared: Mapping[str, Declared], needed: set[str]
) -> set[str]:
    if isinstance(ignore, str):
        ignore = [ignore] if table.find(ignore) else filter(None, map(str.strip, ignore.split(",")))
    ignored = {table.column(str(typed)) for typed in ignore}
    ignored |= {name for name, row in declared.items() if row.kind == "ignore"}
    if clash := sorted(ignored & needed):
        why = "it is the response or is in the graph"
        raise InputError(f"{table.name}: column {clash[0]!r} cannot be ignored, as {why}")
    return ignored


def _fair_order(rows: Floats) -> Integers:
    """Sort the rows to forget the file's order, then shuffle so that any part is a fair sample."""
    by_bytes = np.argsort(rows.view(f"V{rows[0].nbytes}").ravel())
    return np.random.default_rng(0).permutation(by_bytes)


def _with_rows(columns: Mapping[str, Column], rows: Integers) -> dict[str, Column]:
    return {name: replace(c, values=frozen(c.values[rows])) for name, c in columns.items()}


def _useful(
    table: Table, columns: Mapping[str, Column], needed: Collection[str], notes: list[str]
) -> dict[str, Column]:
    """Leave out the columns that nothing can be learned from, and add a note for each reason."""
    kept: dict[str, Column] = {}
    left_out = defaultdict(list)
    for name, column in columns.items():
        fault = _fault(column) if len(column.values) > SPARE_ROWS else None
        if fault and name in needed:
            raise InputError(f"{table.name}: column {name!r} cannot be used, for {fault}")
        if not fault and name not in needed:
            fault = _needless(column, len(table), kept.values())
        if fault:
            left_out[fault].append(name)
        else:
            kept[name] = column
    notes += [f"Left out for {why}: {some(names, limit=30)}." for why, names in left_out.items()]
    return kept


def _fault(column: Column) -> str | None:
    if len(column.levels) < 2:
        return "never varying" if len(column.levels) else "being empty"
    if column.labels and 2 * len(column.levels) > np.count_nonzero(~np.isnan(column.values)):
        return "words or dates that hardly repeat"
    return None


def _needless(column: Column, rows: int, earlier: Iterable[Column]) -> str | None:
    if 2 * np.isnan(column.values).sum() > rows:
        return "being mostly empty"
    if column.is_grouping and any(c.is_grouping and _group_alike(c, column) for c in earlier):
        return "repeating another category"
    counts = (np.array_equal(column.levels, np.arange(rows) + start) for start in (0, 1))
    return "only counting the rows" if any(counts) and not column.declared.kind else None


def _group_alike(one: Column, other: Column) -> bool:
    a, b = (np.nan_to_num(column.values, nan=-1).tolist() for column in (one, other))
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))


def _complete_rows(table: Table, columns: Mapping[str, Column], notes: list[str]) -> Integers:
    """Return the rows with no gap, and add a note on the others."""
    gaps = {name: np.isnan(column.values) for name, column in columns.items()}
    lost = np.any(list(gaps.values()), axis=0)
    if lost.any():
        most = sorted(gaps, key=lambda name: -gaps[name].sum())
        where = some([f"{name} ({gaps[name].sum():,})" for name in most if gaps[name].any()])
        notes.append(
            f"Left out for a missing value: {lost.sum():,} of {count(len(lost), 'row')} "
            f"({table.row_names(*np.flatnonzero(lost))}). The gaps are in {where}."
        )
    return np.flatnonzero(~lost)


def _require_enough(
    table: Table, columns: Mapping[str, Column], response: str, notes: Sequence[str]
) -> None:
    rows, told = len(columns[response].values), "".join(f"\n  {note}" for note in notes)
    width = sum(len(c.levels) - 1 if c.is_grouping else 1 for c in columns.values())
    if rows < (fewest := max(width, 2) + SPARE_ROWS):
        raise InputError(
            f"{table.name}: too few rows: column {response!r} has {rows} values, and relating "
            f"these columns takes at least {fewest}; add observations, or leave columns out with "
            f"--ignore{told}"
        )
    if len(columns) < 2:
        raise InputError(
            f"{table.name}: {response!r} is the only variable; add its possible causes{told}"
        )


def _prices(
    table: Table,
    columns: Mapping[str, Column],
    response: str,
    costs: "CostSource | None",
    declared: Mapping[str, Declared],
) -> dict[str, float]:
    """Price each variable. A category is forbidden unless a row of its own gives it a price."""
    usual = [name for name, c in columns.items() if not c.is_grouping and name != response]
    own = {name: row.cost for name, row in declared.items() if row.cost is not None}
    prices = dict.fromkeys(usual, own.get(OTHERS, 1.0))
    if costs is not None:
        optional = [name for name in table.columns if name not in usual or name in own]
        prices = read_costs(_cost_table(costs), table.columns, optional)
    never = [name for name, column in columns.items() if column.kind == "batch" or name == response]
    return dict.fromkeys(columns, math.inf) | prices | own | dict.fromkeys(never, math.inf)


def _cost_table(costs: CostSource) -> Table:
    if not isinstance(costs, str | Path):
        import pandas as pd

        if isinstance(costs, Mapping | pd.Series):
            costs = pd.DataFrame(list(costs.items()), columns=["variable", "cost"], dtype=object)
    return table_from(costs, "costs", [VARIABLE])


def _require_distinct(table: Table, seen: Observations, notes: list[str]) -> None:
    """Refuse the columns that others fix, and add a note on those that they nearly do."""

    def refuse(faults: Iterable[str]) -> None:
        fix = "delete one of these columns, or leave it out with --ignore"
        table.refuse([InputError(f"{table.name}: {fault}; {fix}") for fault in faults])

    columns = [seen.columns[name] for name in seen.names]
    left = seen.data.std(axis=0) / [column.modelled(column.values).std() for column in columns]
    roots = some(list(map(repr, seen.roots)))
    refuse(f"column {seen.names[x]!r} is fixed by {roots}" for x in np.flatnonzero(left < 1e-6))

    close = np.flatnonzero(unexplained_shares(seen.data.T) < _NEARLY_COLLINEAR)
    names = tuple(seen.names[x] for x in close)
    redundant = redundant_columns(seen.data[:, close])
    refuse(describe_redundant(x, sources, names) for x, sources in redundant.items())
    if twins := [name for name in names if not seen.columns[name].is_grouping]:
        notes.append(
            f"Other columns explain over {1 - _NEARLY_COLLINEAR:.1%} of each of {some(twins)}. If "
            "one is computed from others, as a rounded total is, leave it out with --ignore."
        )
