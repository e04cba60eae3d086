"""The experiments that a lab has done."""

import math
from collections.abc import Iterator

import numpy as np

from causal_env.advice.observations import Observations, TableSource, table_from
from causal_env.agent import RANDOMIZE, Result
from causal_env.arrays import Floats, frozen
from causal_env.errors import InputError, unknown
from causal_env.formats.missing import likely_codes
from causal_env.formats.names import matcher
from causal_env.formats.table import TRUTH_VALUES

MOST_FIXED_VALUES = 8
"""With more values than this, a target's rows are one experiment with a randomized value."""

SAME_VALUE = 0.1
"""Values this close, in observed sds, are one setting, as when each sample's value is measured."""

_TARGET = ("target", "variable", "intervention")
_VALUE = ("value", "dose")


def read_experiments(source: TableSource, observations: Observations) -> list[Result]:
    """Group a table's samples by target and value, in an order that does not depend on its own."""
    names, response = observations.names, observations.names[observations.response]
    headings = [[word for word in words if word != response] for words in (_TARGET, _VALUE)]
    table = table_from(source, "experiments", expect=[*headings, response])
    target, value = (table.column(*words) for words in headings)
    if table.column(response) in (target, value):
        raise InputError(
            f"{table.name}: one column cannot also be the response {response!r}; name the others "
            "variable and dose"
        )
    match, cells = matcher(names), table.text(target)
    positions = {}
    for typed in dict.fromkeys(cells):
        place = table.place(cells.index(typed), target)
        if (name := match(typed)) is None:
            if matcher(observations.left_out)(typed):
                raise InputError(f"{place}: {typed!r} is not in the graph; add it there")
            raise InputError(f"{place}: {unknown('variable', typed, names)}")
        if name == response:
            raise InputError(f"{place}: {name!r} is the response; name the variable that was set")
        positions[typed] = names.index(name)
    targets = np.array([positions[typed] for typed in cells], dtype=int)
    values = table.numbers(value, words={"unknown": math.nan, **TRUTH_VALUES})
    y = table.array([response])[:, 0]
    for x in positions.values():
        # Doses may lie far from the observations, so only the plainest codes count.
        codes = likely_codes(np.append(observations.data[:, x], values[targets == x]))
        coded = (targets == x) & np.isin(values, codes) & (values <= -99)
        for row in np.flatnonzero(coded)[:1].tolist():
            raise InputError(
                f"{table.place(row, value)}: {values[row]:g} is likely a code for a missing value; "
                "write the value that was set, or delete the row"
            )
    if np.isnan(values).any() and not np.isnan(values).all():
        raise InputError(
            f"{table.place(int(np.isnan(values).argmax()), value)}: this value is unknown, but "
            "others are given; give every value, or write unknown for all"
        )
    for column, numbers in ((value, values), (response, y)):
        for row in np.flatnonzero(abs(numbers) > 1e40)[:1].tolist():
            raise InputError(f"{table.place(row, column)}: this is far beyond any observation")
    order = np.lexsort([y, values])
    targets, values, y = targets[order], values[order], y[order]

    return [
        result
        for x in np.unique(targets).tolist()
        for result in _results(x, values[targets == x], y[targets == x], observations)
    ]


def _results(x: int, values: Floats, y: Floats, observations: Observations) -> Iterator[Result]:
    """Split one target's samples, which are sorted by value, into experiments."""
    gaps = np.diff(values) > SAME_VALUE * observations.data[:, x].std()
    cuts = np.flatnonzero(gaps & (len(np.unique(values)) <= MOST_FIXED_VALUES)) + 1
    for held, seen in zip(np.split(values, cuts), np.split(y, cuts), strict=True):
        value = float(held[0]) if held[0] == held[-1] else RANDOMIZE
        yield Result({x: value}, frozen(seen), {x: frozen(held)})
