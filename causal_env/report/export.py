"""A table of results as CSV or JSON Lines."""

import csv
import io
import json
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from causal_env.atomic_write import write_whole
from causal_env.errors import InputError

_FORMULA_STARTS = ("=", "+", "-", "@")
_CHUNK = 10_000


def check_destination(path: Path, overwrite: bool = False) -> None:
    """Refuse a path that `export_table` would refuse, before any long work."""
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"{path}: the name must end in .csv or .jsonl")
    if path.exists() and not overwrite:
        raise InputError(f"{path}: this file exists; choose another name, or add --overwrite")


def export_table(table: pd.DataFrame, path: str | Path, *, overwrite: bool = False) -> None:
    """Write a table as CSV or JSON Lines, by the path's ending, with numbers at full precision.

    In CSV, a list is written as JSON, and text that a spreadsheet would run as a formula gets a
    leading apostrophe. JSON Lines keeps all text as it is.
    """
    path = Path(path)
    check_destination(path, overwrite)
    write_whole(path, (line.encode() for line in _WRITERS[path.suffix.lower()](table)))


def _records(table: pd.DataFrame) -> Iterator[dict[Any, Any]]:
    for first in range(0, len(table), _CHUNK):
        for record in table.iloc[first : first + _CHUNK].to_dict("records"):
            yield {name: None if _is_nan(value) else value for name, value in record.items()}


def _is_nan(value: object) -> bool:
    return isinstance(value, float) and math.isnan(value)


def _json_lines(table: pd.DataFrame) -> Iterator[str]:
    return (json.dumps(record) + "\n" for record in _records(table))


def _csv_lines(table: pd.DataFrame) -> Iterator[str]:
    yield _csv_line(table.columns)
    yield from (_csv_line(record.values()) for record in _records(table))


def _csv_line(values: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(_cell, values))
    return line.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value


_WRITERS = {".csv": _csv_lines, ".jsonl": _json_lines}
