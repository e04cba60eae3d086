"""The experiments that a lab has done."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from causal_env.advice.observations import Observations
from causal_env.advice.table_reading import TableSource, table_from
from causal_env.agent import RANDOMIZE, Result, Value
from causal_env.arrays import Floats, frozen
from causal_env.errors import InputError, unknown
from causal_env.formats.missing import likely_codes
from causal_env.formats.names import fold, matcher
from causal_env.formats.table import Table
from causal_env.inference.belief.curved_belief import SAME_VALUE

MOST_FIXED_VALUES = 8
"""With more values than this, a target's rows are one experiment with a randomized value."""


_TARGET = ("target", "variable", "intervention")
_VALUE = ("value", "dose")
_TARGETS_APART = re.compile(r"\s*[+;&]\s*")
_VALUES_APART = re.compile(r"\s*[;&]\s*|(?<=[^\s;&+])(?<![\d.][eE])\s*\+\s*")
"""A plus parts two values, unless it is a sign or an exponent's."""


def read_experiments(source: TableSource, observations: Observations) -> list[Result]:
    """Group a table's samples into experiments, in an order that does not depend on its own."""
    response = observations.names[observations.response]
    headings = [[word for word in words if word != response] for words in (_TARGET, _VALUE)]
    table = table_from(source, "experiments", expect=[*headings, response])
    target, value = (table.column(*words) for words in headings)
    if table.column(response) in (target, value):
        raise InputError(
            f"{table.name}: one column cannot also be the response {response!r}; name the others "
            "variable and dose"
        )
    column = observations.columns[response]
    y = observations.read(response, table, response) if column.labels else table.array([response])
    y = _bounded(table, response, y.ravel())
    targets, values = _settings(table, target, value, observations)
    batches = _batches(table, response)

    groups: dict[tuple[tuple[int, ...], int, tuple[bool, ...]], list[int]] = {}
    for row in np.lexsort([y, *values.T[::-1]]).tolist():
        unknowns = tuple(map(math.isnan, values[row]))
        groups.setdefault((targets[row], batches[row], unknowns), []).append(row)
    return [
        result
        for (variables, batch, _), rows in sorted(groups.items())
        for result in _results(variables, batch, values[rows], y[rows], observations)
    ]


def cost_so_far(results: Sequence[Result], prices: Floats) -> float:
    """Add up the experiments' prices. A variable that is now forbidden has none."""
    bought = {(tuple(r.do), -1 - n if r.batch is None else r.batch) for n, r in enumerate(results)}
    return math.fsum(prices[x] for targets, _ in bought for x in targets if prices[x] < math.inf)


def _batches(table: Table, response: str) -> list[int]:
    """Number each row's batch, with -1 for none."""
    column = table.find("batch")
    if column in (None, table.column(response)):
        return [-1] * len(table)
    labels = list(map(fold, table.cells[table.column("batch")]))
    numbers = {label: n for n, label in enumerate(sorted({"", *labels}), -1)}
    return [numbers[label] for label in labels]


def _settings(
    table: Table, target: str, value: str, observations: Observations
) -> tuple[list[tuple[int, ...]], Floats]:
    """Return each row's targets in increasing order, and a column of values for each place."""
    cells = table.text(target)
    rows_of: dict[str, list[int]] = {}
    for row, typed in enumerate(cells):
        rows_of.setdefault(typed, []).append(row)
    typed_targets = {
        typed: _targets(typed, table.place(rows[0], target), observations)
        for typed, rows in rows_of.items()
    }
    values = np.zeros((len(table), max(map(len, typed_targets.values()), default=0)))
    for typed, rows in rows_of.items():
        variables = typed_targets[typed]
        parts = _split(table.with_rows(rows), value, len(variables))
        for x, part in zip(variables, parts, strict=True):
            values[rows, sorted(variables).index(x)] = _values(part, value, x, observations)
    return [tuple(sorted(typed_targets[typed])) for typed in cells], values


def _targets(typed: str, place: str, observations: Observations) -> list[int]:
    """Return the variables that a cell names: none for a control."""
    match, settable = matcher(observations.columns), observations.header
    if not match(typed) and fold(typed) == "control":
        return []
    positions = []
    for part in [typed] if match(typed) else _TARGETS_APART.split(typed):
        if (name := match(part)) is None:
            if matcher(observations.left_out)(part):
                raise InputError(
                    f"{place}: {part!r} was left out of the observations; add it to the graph, "
                    "take it out of --ignore, or delete these rows"
                )
            raise InputError(f"{place}: {unknown('variable', part, [*settable, 'control'])}")
        if (x := observations.names.index(name)) == observations.response:
            raise InputError(f"{place}: {name!r} is the response; name the variable that was set")
        if name not in settable:
            column = observations.columns[name]
            remedy = f"; if it is an amount, call it '{name} amount'"
            raise InputError(
                f"{place}: {name!r} is only adjusted for ({column.kind}), so it cannot be a target"
                + remedy * (column.kind == "category" and not column.labels)
            )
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
    row = next((row for row, parts in enumerate(cells) if len(parts) != count), None)
    if row is not None:
        raise InputError(
            f"{table.place(row, value)}: {count} targets need {count} values, in their order, as "
            "in 2 + -1"
        )
    return [replace(table, cells={**table.cells, value: part}) for part in zip(*cells, strict=True)]


def _values(table: Table, value: str, x: int, observations: Observations) -> Floats:
    values = observations.read(observations.names[x], table, value, {"unknown": math.nan})
    # Doses may lie far from the observations, so only the plainest codes count.
    codes = likely_codes(np.append(observations.data[:, x], values[~np.isnan(values)]))
    for row in np.flatnonzero(np.isin(values, codes) & (values <= -99))[:1].tolist():
        raise InputError(
            f"{table.place(row, value)}: {values[row]:g} is likely a code for a missing value; "
            "write the value that was set, or unknown"
        )
    return _bounded(table, value, values)


def _bounded(table: Table, column: str, numbers: Floats) -> Floats:
    for row in np.flatnonzero(abs(numbers) > 1e40)[:1].tolist():
        raise InputError(f"{table.place(row, column)}: this is far beyond any observation")
    return numbers


def _results(
    targets: tuple[int, ...], batch: int, values: Floats, y: Floats, observations: Observations
) -> Iterator[Result]:
    """Make experiments of the sorted samples of some targets. With no batch, each value is one."""
    values = values[:, : len(targets)]
    steps = abs(np.diff(values, axis=0)) > SAME_VALUE * observations.data[:, targets].std(axis=0)
    apart = batch < 0 and len(np.unique(np.nan_to_num(values), axis=0)) <= MOST_FIXED_VALUES
    cuts = np.flatnonzero(steps.any(axis=1) & apart) + 1
    for held, seen in zip(np.split(values, cuts), np.split(y, cuts), strict=True):
        assigned = dict(zip(targets, map(frozen, held.T), strict=True))
        do = {x: _value(each) for x, each in assigned.items()}
        yield Result(do, frozen(seen), assigned, batch=None if batch < 0 else batch)


def _value(assigned: Floats) -> Value:
    return float(assigned[0]) if (assigned == assigned[0]).all() else RANDOMIZE
