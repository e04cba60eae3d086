"""Values that lie so far from all the rest that they may be slips, or codes for a missing value."""

from collections.abc import Collection, Iterator

import numpy as np

from causal_env.advice.columns import Column
from causal_env.arrays import Bools, Floats
from causal_env.errors import InputError
from causal_env.formats.missing import likely_codes
from causal_env.formats.table import Table
from causal_env.wording import some

_NORMAL_RANGE = 3.5
"""In interquartile ranges. A rest that is wider has long tails, which reach further."""
_MOST_LEVELS = 50


def far_among(column: Column, values: Floats) -> Bools:
    """Mark the values that lie beyond all the rest by more than their whole range."""
    modelled = column.modelled(values)
    levels = np.unique(modelled[~np.isnan(modelled)])
    if len(levels) < 3:
        return np.zeros(len(values), bool)
    # The rest start as the three quarters that lie closest, and take in whatever they reach.
    count = max(3 * len(levels) // 4, 2)
    first = (levels[count - 1 :] - levels[: 1 - count]).argmin()
    rest = levels[first : first + count]
    while True:
        quartiles = rest[-1 - len(rest) // 4] - rest[len(rest) // 4]
        for_long_tails = np.ptp(rest) / (_NORMAL_RANGE * quartiles)
        for_few_values = 3 if len(rest) == 2 else 1  # as in doses of 0, 1 and 3
        reach = np.ptp(rest) * max(for_long_tails, for_few_values)
        reached = levels[(levels >= rest[0] - reach) & (levels <= rest[-1] + reach)]
        if len(reached) == len(rest):
            is_far: Bools = (modelled < rest[0]) | (modelled > rest[-1])
            return is_far & ~_declared(column, values)
        rest = reached


def codes_among(column: Column, values: Floats) -> Bools:
    """Mark customary codes such as -999, which no scale would show among widely spread amounts."""
    codes = [code for code in likely_codes(values[~np.isnan(values)]) if code <= -99]
    return np.isin(values, codes) & ~_declared(column, values)


def far_faults(table: Table, columns: Collection[Column]) -> Iterator[InputError]:
    """Refuse each column's far values, unless the other columns follow them."""
    for column in (column for column in columns if not column.labels):
        values, others = column.values, [other for other in columns if other is not column]
        far, refused = far_among(column, values), codes_among(column, values)
        is_low = values < values[~far].min()
        for side in filter(np.any, [far & is_low, far & ~is_low]):
            # One code may fill several cells of a row, which then seem to follow each other.
            is_shared = any((other.values[side] == values[side]).any() for other in others)
            if is_shared or not _follow(others, side):
                refused |= side
        if refused.any():
            yield refusal(table, column.name, values, refused)


def refusal(table: Table, name: str, values: Floats, refused: Bools) -> InputError:
    """Name the far values with their lines, and the ways to settle them."""
    listed = some([f"{value:.10g}" for value in np.unique(values[refused])], 4)
    return InputError(
        f"{table.name}, column {table.column(name)!r}: {listed} on "
        f"{table.row_names(*np.flatnonzero(refused))} lies far from all other values, so "
        "it may be a slip or a code. Correct it or, with --variables, list it under missing, or "
        "give a range under values that holds it"
    )


def _declared(column: Column, values: Floats) -> Bools:
    numbers = [] if column.labels else column.declared.numbers
    if column.declared.is_range:
        return (values >= numbers[0]) & (values <= numbers[-1])
    return np.isin(values, numbers)


def _follow(others: Collection[Column], rows: Bools) -> bool:
    """Tell whether the other columns set these rows apart, by their Mahalanobis distance."""
    blocks = [
        c.values[:, None] == c.levels[1:_MOST_LEVELS] if c.labels else c.modelled(c.values)
        for c in others
    ]
    design = np.column_stack(blocks).astype(float)
    design = (design - design.mean(axis=0)) / design.std(axis=0)
    marks, (count, width) = rows - rows.mean(), design.shape
    share = marks @ design @ np.linalg.lstsq(design, marks)[0] / (marks @ marks)
    squared_distance = (count - width - 1) * share / max(1 - share, 1e-9) / (marks @ marks)
    # One row must lie over 3 sds out, beyond what chance gives. Many need to lie only 1 sd out.
    return bool(squared_distance > max(1, (3**2 + 2 * width) / rows.sum()))
