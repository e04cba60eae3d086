"""Read a column by its cells alone, unless the lab has declared what it is."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from causal_env.advice.columns import Column, VariableKind
from causal_env.advice.far_values import far_among
from causal_env.arrays import Floats
from causal_env.errors import InputError
from causal_env.formats.labels import label_key, read_labels
from causal_env.formats.names import fold, tidy
from causal_env.formats.numerals import loose_number, parse_column
from causal_env.formats.table import Table
from causal_env.formats.variables import Declared

_LARGEST = 1e30
_WITH_UNIT = re.compile(r"[$€£]\d[\d.,]*|[+\-−]?\d[\d.,]* ?[^\d\s.,:/_-]\D*")
_LOG_MARGIN = 4.0
"""The log-likelihood by which the log scale must win, so that chance seldom picks it."""


def read_column(table: Table, name: str, declared: Declared, *, is_response: bool) -> Column:
    """Read a column with its gaps."""
    place = f"{table.name}: column {name!r}"
    if not tidy(name).isprintable():
        raise InputError(f"{place} has a control character; rename it")
    if declared.kind in ("batch", "category") and not is_response:
        return _of_words(table, name, "batch" if declared.kind == "batch" else "category", declared)
    try:
        return Column(name, "amount", read_amounts(table, name, declared), (), declared)
    except InputError:
        column = _of_words(table, name, "category", declared)
        is_truth = set(map(label_key, column.labels)) == {"no", "yes"}
        has_numbers = not np.isnan(parse_column("\n".join(column.labels), ".")).all()
        is_mostly_empty = np.isnan(column.values).mean() > 0.5
        is_amount = declared.kind == "amount" or (has_numbers and not is_mostly_empty)
        if is_amount and not is_truth:
            raise
    if len(column.labels) <= 2:
        return replace(column, kind="two-state")
    example = repr(column.labels[0][:40])
    units = {fold(label).strip("+-−0123456789., ") for label in column.labels}
    if len(units) == 1 and _WITH_UNIT.fullmatch(column.labels[0]) and not column.has_few_values:
        raise InputError(f"{place} has a unit in its cells, as in {example}; write plain numbers")
    if is_response:
        raise InputError(f"{place} has words like {example}; a response is numbers or two states")
    return column


def read_amounts(table: Table, name: str, declared: Declared) -> Floats:
    """Read numbers, with NaN for a gap and for whatever is declared to mean one."""
    values = table.numbers(name, dict.fromkeys(declared.missing, np.nan), gaps=True)
    values[np.isin(values, list(map(loose_number, declared.missing)))] = np.nan
    size = np.nanmax(abs(values), initial=0)
    if size and not 1 / _LARGEST < size < _LARGEST:
        raise InputError(f"{table.name}: column {name!r} reaches {size:g}; change its unit")
    return values


def _of_words(table: Table, name: str, kind: VariableKind, declared: Declared) -> Column:
    missing = set(map(label_key, declared.missing))
    cells = table.text(name, gaps=True)
    gaps = {cell for cell in set(cells) if label_key(cell) in missing}
    values, labels = read_labels(["" if cell in gaps else cell for cell in cells])
    return Column(name, kind, values, labels, declared)


def on_their_scales(columns: Mapping[str, Column]) -> dict[str, Column]:
    """Model by its logarithm each amount that is better explained so.

    As in Box and Cox (1964), a scale explains a column by the normal likelihood of its values. The
    log must win twice: for the column alone, and given the other columns. Skew by itself can win
    both, so the log must also not clearly weaken the column's relations to the others.
    """
    linear = [column for column in columns.values() if not column.is_grouping]
    tried = [replace(column, log=_suits_logs(column)) for column in linear]
    if not any(column.log for column in tried):
        return dict(columns)
    before, after = (np.array([_comparable(c, c.values) for c in each]) for each in (linear, tried))
    left = [rows.var(axis=1) * unexplained_shares(rows) for rows in (before, after)]
    gains = before.shape[1] / 2 * np.log(left[0] / left[1])
    weakening = np.log(unexplained_shares(after) / _unexplained_in_place(before, after))
    by_chance = 2.5 * np.sqrt(len(linear))  # each other column adds to its noise
    wins = (gains > _LOG_MARGIN) & (before.shape[1] / 2 * weakening < by_chance)
    chosen = [c for c, won in zip(tried, wins, strict=True) if won or c.declared.scale == "log"]
    return {**columns, **{column.name: column for column in chosen}}


def _suits_logs(column: Column) -> bool:
    """Tell whether the log wins for a column alone. Values that even it leaves far have no say."""
    declared = column.declared
    has_no_log = bool(column.labels) or min([column.levels[0], *declared.numbers]) < 0
    if declared.scale == "log" and has_no_log:
        raise InputError(f"{declared.place}: this column holds words or negatives, so has no log")
    if declared.scale or has_no_log or len(column.levels) < 3:
        return declared.scale == "log"
    logged = replace(column, log=True)
    if column.has_few_values:  # a few doses, which a lab spaces evenly or by dilution
        return _unevenness(logged.modelled(column.levels)) < _unevenness(column.levels) - 1e-6
    near = column.values[~far_among(logged, column.values)]
    logs = _comparable(logged, near)
    return bool(len(near) * np.log(near.std() / logs.std()) > _LOG_MARGIN)


def _unevenness(levels: Floats) -> float:
    return float(np.diff(levels).max() / np.ptp(levels))


def _comparable(column: Column, values: Floats) -> Floats:
    """Multiply logs by the geometric mean, which puts their spread into the column's own units."""
    unit = np.exp(np.log(values[values > 0]).mean()) if column.log else 1.0
    return unit * column.modelled(values)


def unexplained_shares(rows: Floats) -> Floats:
    """Return the share of each row's variance that its regression on all the others leaves."""
    return np.asarray(1 / np.linalg.inv(np.corrcoef(rows) + 1e-12 * np.eye(len(rows))).diagonal())


def _unexplained_in_place(substitutes: Floats, rows: Floats) -> Floats:
    """Return each row's unexplained share, if it alone were replaced by its substitute."""
    count = len(rows)
    correlation = np.corrcoef(rows, substitutes)
    precision = np.linalg.inv(correlation[:count, :count] + 1e-12 * np.eye(count))
    slopes = precision @ correlation[:count, count:]
    explained_by_all = (slopes * correlation[:count, count:]).sum(axis=0)
    only_by_own_row = slopes.diagonal() ** 2 / precision.diagonal()
    return np.asarray(1 - explained_by_all + only_by_own_row, float).clip(1e-12)
