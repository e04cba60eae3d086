"""Tell what kind of variable a column holds, from its cells and its name."""

import re
from dataclasses import replace

import numpy as np

from causal_env.advice.columns import Column, Kind
from causal_env.arrays import Floats
from causal_env.errors import InputError
from causal_env.formats.dates import are_dates, days_of, days_of_digits
from causal_env.formats.labels import read_labels
from causal_env.formats.names import fold, tidy
from causal_env.formats.table import Table

MOST_LEVELS = 12
ROWS_PER_LEVEL = 3

_LARGEST = 1e30
_FEWEST_SERIALS = 12
_IDENTIFIER = re.compile(
    r"(?:.* )?(?:id|uuid|barcode)|id .*|index|idx|counter|no|nr"
    r"|(?:sample|subject|patient|participant|animal|mouse|plate|well|batch|run|row|pot|plot|cage"
    r"|replicate|rep|record|serial|lot|block|site|operator)(?: (?:no|nr|num|number|code))?"
)
_MOMENT = re.compile(r"(?:.* )?(?:date|datetime|timestamp)|date .*|time stamp|year|month|day")
_QUANTITY = re.compile(
    r"dos(?:e|age)|conc(?:entration)?|amount|temp(?:erature)?|ph|age|time|duration|hours|minutes"
    r"|days|weeks|[mnuμk]g|[muμ]l|[mnuμ]m|ppm|percent"
)
_EPOCH_SECONDS = 1e9
_WITH_UNIT = re.compile(r"[$€£]?[+\-−]?\d[\d.,]* ?([^\d\s.,:/_-]\D*)?")


def read_column(table: Table, name: str, *, response: bool = False) -> Column:
    """Read a column with its gaps. The response is an amount or has two states."""
    place = f"{table.name}: column {name!r}"
    if not tidy(name).isprintable():
        raise InputError(f"{place} has a control character; rename it")
    if table.holds_numbers(name):
        column = Column(name, "amount", table.measurements(name, gaps=True))
        size = np.nanmax(abs(column.values), initial=0)
        if size and not 1 / _LARGEST < size < _LARGEST:
            raise InputError(f"{place} reaches {size:g}; change its unit")
        return column if response else _of_numbers(column)
    column = Column(name, "category", *read_labels(table.cells[name]))
    if not response:
        return _of_words(column, place)
    if len(column.labels) > 2:
        raise InputError(
            f"{place} holds {len(column.labels)} words, such as {column.labels[0][:40]!r}; "
            "the response must be numbers, or two states such as yes and no"
        )
    return replace(column, kind="two-state")


def has_few_levels(column: Column) -> bool:
    """Tell whether there are enough rows to give each of its values a mean of its own."""
    rows = np.count_nonzero(~np.isnan(column.values))
    return len(column.levels) <= min(MOST_LEVELS, rows / ROWS_PER_LEVEL)


def names_a_quantity(name: str) -> bool:
    """Tell whether a name, such as ``dose`` or ``zinc (mg)``, says that numbers are no codes."""
    return any(map(_QUANTITY.fullmatch, _title(name).split()))


def _of_numbers(column: Column) -> Column:
    levels, title = column.levels, _title(column.name)
    if len(levels) < 2:
        return column
    whole = bool((levels % 1 == 0).all())
    if (days := days_of_digits(levels)) is not None:
        return _bookkeeping(column, "date", days)
    if _MOMENT.fullmatch(title) or ("time" in title.split() and levels[0] > _EPOCH_SECONDS):
        return _bookkeeping(column, "date", levels)
    rows = np.count_nonzero(~np.isnan(column.values))
    serial = _FEWEST_SERIALS <= len(levels) == rows > 0.8 * np.ptp(levels)
    if whole and (serial or _IDENTIFIER.fullmatch(title)):
        return _bookkeeping(column, "identifier", levels)
    return column


def _of_words(column: Column, place: str) -> Column:
    labels, title = column.labels, _title(column.name)
    if labels and are_dates(labels):
        return _bookkeeping(column, "date", days_of(labels))
    if _MOMENT.fullmatch(title) or _IDENTIFIER.fullmatch(title):
        return _bookkeeping(column, "identifier", None)
    if len(labels) <= 2:
        return replace(column, kind="two-state")
    if not has_few_levels(column) and all(map(_WITH_UNIT.fullmatch, labels)):
        units = {fold(label).lstrip("+-−0123456789., ") for label in labels}
        if len(units) == 1 or labels[0][0] in "$€£":
            raise InputError(
                f"{place} has a unit in its cells, as in {labels[0][:40]!r}; write plain numbers"
            )
    return _bookkeeping(column, "identifier", None)


def _bookkeeping(column: Column, kind: Kind, scale: Floats | None) -> Column:
    """Make a category of a few plates or days. Of many, keep each level's place on a scale."""
    if has_few_levels(column):
        return replace(column, kind="category")
    if scale is None:
        return replace(column, kind="identifier")
    return Column(column.name, kind, np.interp(column.values, column.levels, scale))


def _title(name: str) -> str:
    """Split a name into words in lower case, as ``SampleID`` into ``sample id``."""
    return " ".join(re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name))))
