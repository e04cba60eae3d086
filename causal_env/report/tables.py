"""A table of text, the same for a terminal, a notebook and a paper, and how figures are written."""

import math
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from causal_env.goals.measure import Measure

FrameRow = Mapping[Hashable, Any]
"""A row of a DataFrame."""

EMPTY = "-"


class TextColumn(NamedTuple):
    """A heading, the texts below it, and the rows in which they are bold."""

    heading: str
    texts: list[str]
    bold: Collection[int] = ()


@dataclass(frozen=True)
class TextTable:
    """Columns that name each row, and then columns of figures."""

    title: str
    names: list[TextColumn]
    figures: list[TextColumn]
    notes: list[str] = field(default_factory=list)

    def rows(self) -> list[tuple[str, ...]]:
        """List the headings, and then each row's texts."""
        columns = ([column.heading, *column.texts] for column in self.names + self.figures)
        return list(zip(*columns, strict=True))


def number(measure: Measure, value: float) -> str:
    """Write a value; a share becomes a percentage, without its sign."""
    if math.isnan(value):
        return EMPTY
    if measure.share:
        value *= 100
    if abs(value) >= 1e6 or (measure.name == "cost" and 0 < value < 0.1):
        return f"{value:.3g}"
    return f"{value:z.{measure.digits}f}"


def with_unit(measure: Measure, value: float) -> str:
    """Write a value with its unit."""
    text = number(measure, value)
    return f"{text}%" if measure.share and text != EMPTY else text


def interval(measure: Measure, row: FrameRow, column: str = "") -> str:
    """Write the interval of the measure, or of another `column` in its unit, if there is one."""
    low, high = (row[f"{column or measure.name}_{end}"] for end in ("low", "high"))
    return "" if math.isnan(low) else f"{number(measure, low)}, {number(measure, high)}"


def with_interval(measure: Measure, row: FrameRow) -> str:
    """Write a value, and its interval in brackets."""
    value, ends = with_unit(measure, row[measure.name]), interval(measure, row)
    return f"{value} [{ends}]" if ends else value
