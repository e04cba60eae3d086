"""The experiments that a lab has done."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from causal_env.advice.column_reading import read_amounts
from causal_env.advice.columns import Column
from causal_env.advice.far_values import codes_among, far_among, refusal
from causal_env.advice.observations import Observations
from causal_env.advice.table_reading import TableSource, table_from
from causal_env.agent import RANDOMIZE, Result
from causal_env.arrays import Floats, Integers, frozen
from causal_env.errors import InputError, unknown
from causal_env.formats.labels import label_key
from causal_env.formats.missing import missing_among
from causal_env.formats.names import fold, matcher
from causal_env.formats.table import Table
from causal_env.wording import some

SAME_VALUE = 0.1
"""Values this close, in observed sds, are one setting, as when each sample's value is measured."""
MOST_FIXED_VALUES = 8
"""With more values than this, a target's rows are one experiment with a randomized value."""

_HEADINGS = ("target", "variable", "intervention"), ("value", "dose")
_TARGETS_APART = re.compile(r"\s*[+;&]\s*")
_VALUES_APART = re.compile(r"\s*[;&]\s*|(?<=[^\s;&+])(?<![\d.][eE])\s*\+\s*")
"""A plus parts two values, unless it is a sign or an exponent's."""


def read_experiments(source: TableSource, seen: Observations) -> tuple[list[Result], list[str]]:
    """Group a table's samples into experiments, whatever their order, and warn of what is lost."""
    response, warnings = seen.names[seen.response], []
    headings = [[word for word in words if word != fold(response)] for words in _HEADINGS]
    table = table_from(source, "experiments", expect=[*headings, response])
    target, value = (table.column(*words) for words in headings)
    failed = np.isnan(_read(table, response, seen.columns[response]))
    if failed.any():
        where = table.row_names(*np.flatnonzero(failed))
        warnings.append(f"Left out of the experiments, for a missing {response}: {where}.")
    table = table.with_rows(np.flatnonzero(~failed).tolist())
    targets, values = _settings(table, target, value, seen)
    batch = None if fold(response) == "batch" else table.find("batch")
    labels = list(map(fold, table.text(batch, gaps=True))) if batch else [""] * len(table)
    batches = np.unique(["", *labels], return_inverse=True)[1][1:] - 1  # -1 for no label
    numbers: dict[object, int] = {}
    distinct = zip(targets, map(bytes, values), strict=True)
    settings = np.array([numbers.setdefault(each, len(numbers)) for each in distinct], int)

    data, unused = np.full((len(table), len(seen.names)), np.nan), defaultdict(list)
    has_categories = any(seen.columns[name].kind == "category" for name in seen.roots)
    match = matcher(seen.names)
    for heading in (heading for heading in table.columns if heading not in (target, value, batch)):
        if (name := match(heading)) is None or seen.columns[name].is_grouping:
            unused["they are neither batch nor an amount of the observations"].append(heading)
        elif has_categories and name != response:
            unused["categories shift them"].append(heading)
        else:
            x = seen.names.index(name)
            data[:, x] = _measured(table, heading, seen.at(x), settings)

    groups = defaultdict(list)
    for row in np.lexsort([*data.T, *values.T[::-1]]).tolist():
        groups[targets[row], int(batches[row]), tuple(np.isnan(values[row]))].append(row)
    results = [
        result
        for (variables, number, _), rows in sorted(groups.items())
        for result in _results(variables, number, values[rows], data[rows], seen)
    ]
    gaps = [np.isnan(result.data) for result in results if result.data is not None]
    if patchy := {x for gap in gaps for x in np.flatnonzero(gap.any(axis=0) & ~gap.all(axis=0))}:
        unused["most replicates of some value lack them"] = [seen.names[x] for x in sorted(patchy)]
    warnings += [f"Not used in the experiments, as {why}: {some(unused[why])}." for why in unused]
    return results, warnings


def cost_so_far(results: Sequence[Result], prices: Floats) -> float:
    """Add up the experiments' prices. A variable that is now forbidden has none."""
    bought = {(tuple(r.do), -1 - n if r.batch is None else r.batch) for n, r in enumerate(results)}
    return math.fsum(prices[x] for targets, _ in bought for x in targets if prices[x] < math.inf)


def tested_values(x: int, results: Sequence[Result]) -> Floats:
    """Return the value of x in each sample in which it was set; NaN where that is unknown."""
    return np.concatenate([[], *(result.assigned[x] for result in results if x in result.do)])


def doses_of(x: int, results: Sequence[Result]) -> Floats:
    """Return those of the `tested_values` that are known."""
    values = tested_values(x, results)
    return np.asarray(values[~np.isnan(values)])


def _settings(
    table: Table, target: str, value: str, seen: Observations
) -> tuple[list[tuple[int, ...]], Floats]:
    """Return each row's targets in increasing order, and each variable's value where it is one."""
    cells, variables = np.array(table.text(target), object), {}
    values = np.zeros((len(table), len(seen.names)))
    for typed in dict.fromkeys(cells):
        rows = np.flatnonzero(cells == typed).tolist()
        variables[typed] = _targets(typed, table.place(rows[0], target), seen)
        parts = _split(table.with_rows(rows), value, len(variables[typed]))
        for x, part in zip(variables[typed], parts, strict=True):
            values[rows, x] = _values(part, value, seen.at(x))
    return [tuple(sorted(variables[typed])) for typed in cells], values


def _targets(typed: str, place: str, seen: Observations) -> list[int]:
    """Return the variables that a cell names: none for a control."""
    match = matcher(seen.columns)
    if not match(typed) and fold(typed) == "control":
        return []
    positions = []
    for part in [typed] if match(typed) else _TARGETS_APART.split(typed):
        if (name := match(part)) is None:
            fault = unknown("variable", part, [*seen.names, "control"])
            raise InputError(f"{place}: {fault} (columns that were left out do not count)")
        if (x := seen.names.index(name)) == seen.response:
            raise InputError(f"{place}: {name!r} is the response; name the variable that was set")
        if x in positions:
            raise InputError(f"{place}: {name!r} is named twice")
        positions.append(x)
    return positions


def _split(table: Table, value: str, count: int) -> list[Table]:
    """Return a table for each of `count` targets, whose values are that target's alone."""
    if count < 2:
        return [table] * count
    cells = [
        [cell] * count if fold(cell) == "unknown" else _VALUES_APART.split(cell)
        for cell in table.text(value)
    ]
    if wrong := [row for row, parts in enumerate(cells) if len(parts) != count]:
        place = table.place(wrong[0], value)
        raise InputError(f"{place}: {count} targets need {count} values, in order, as in 2 + -1")
    return [replace(table, cells={**table.cells, value: part}) for part in zip(*cells, strict=True)]


def _values(table: Table, heading: str, column: Column) -> Floats:
    """Read the values that a variable was set to, into the model's units."""
    known = [row for row, cell in enumerate(table.text(heading)) if fold(cell) != "unknown"]
    values = np.full(len(table), np.nan)
    values[known] = _read(table.with_rows(known), heading, column)
    # Doses may lie far from the observations, so only the plainest codes count.
    is_code = codes_among(column, np.append(values, column.values))[: len(table)]
    if unusable := [row for row in known if is_code[row] or np.isnan(values[row])]:
        place, cell = table.place(unusable[0], heading), table.text(heading)[unusable[0]]
        raise InputError(f"{place}: {cell} is likely a code for a gap; write a value, or unknown")
    return column.modelled(values)


def _measured(table: Table, heading: str, column: Column, settings: Integers) -> Floats:
    """Read a variable's readings. A far one is believed if all of its replicates are far too."""
    values = _read(table, heading, column)
    if not column.labels:
        pooled = np.append(values, column.values)
        far = far_among(column, pooled)[: len(values)]
        agreed = (np.bincount(settings, ~far) == 0) & (np.bincount(settings) > 1)
        refused = (far & ~agreed[settings]) | codes_among(column, pooled)[: len(values)]
        if refused.any():
            raise refusal(table, heading, values, refused)
    return column.modelled(values)


def _read(table: Table, heading: str, column: Column) -> Floats:
    """Read a variable in its own units, or by its labels, with NaN for a gap."""
    if not column.labels:
        values = read_amounts(table, heading, column.declared)
        if column.log and (values < 0).any():
            place = table.place(int(np.argmax(values < 0)), heading)
            raise InputError(f"{place}: this has no log; correct it, or declare the scale linear")
        return values
    cells = table.text(heading, gaps=True)
    keys = list(map(label_key, cells))
    gaps = [*missing_among(set(keys)), *map(label_key, column.declared.missing)]
    codes = dict.fromkeys(gaps, math.nan) | {label_key(x): n for n, x in enumerate(column.labels)}
    for row, key in enumerate(keys):
        if key not in codes:
            raise InputError(
                f"{table.place(row, heading)}: in the observations, {column.name} is never "
                f"{cells[row][:60]!r}; write one of: {some(column.labels, 14)}"
            )
    return np.array([codes[key] for key in keys], float)


def _results(
    targets: tuple[int, ...], batch: int, values: Floats, data: Floats, seen: Observations
) -> Iterator[Result]:
    """Make experiments of the sorted samples of some targets. With no batch, each value is one."""
    values, response = values[:, targets], seen.response
    steps = abs(np.diff(values, axis=0)) > SAME_VALUE * seen.data[:, targets].std(axis=0)
    apart = batch < 0 and len(np.unique(np.nan_to_num(values), axis=0)) <= MOST_FIXED_VALUES
    cuts = np.flatnonzero(steps.any(axis=1) & apart) + 1
    for held, readings in zip(np.split(values, cuts), np.split(data, cuts), strict=True):
        assigned = dict(zip(targets, map(frozen, held.T), strict=True))
        do = {x: float(v[0]) if np.ptp(v) == 0 else RANDOMIZE for x, v in assigned.items()}
        y = frozen(readings[:, response].copy())
        distinct, settings = np.unique(np.nan_to_num(held), axis=0, return_inverse=True)
        # Whole rows join the observations, where only straight trends within a batch count.
        if len(distinct) != 2 or np.isnan(held).any() or np.isnan(readings).any():
            readings[:, response] = np.nan
        filled = frozen(_filled(readings, settings))
        yield Result(do, y, assigned, filled, batch=None if batch < 0 else batch)


def _filled(readings: Floats, settings: Integers) -> Floats:
    """Give each gap the mean of its replicates, unless most of those are gaps too."""
    gaps, filled = np.isnan(readings), readings.copy()
    for x in np.flatnonzero(gaps.any(axis=0) & ~gaps.all(axis=0)):
        for setting in np.unique(settings[gaps[:, x]]):
            rows = settings == setting
            if gaps[rows, x].mean() <= 0.5:
                filled[rows & gaps[:, x], x] = np.nanmean(readings[rows, x])
    return filled
