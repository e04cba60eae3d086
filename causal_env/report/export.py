"""A table of results as CSV or JSON Lines."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from causal_env.atomic_write import write_whole
from causal_env.errors import InputError

_FORMULA_STARTS = ("=", "+", "-", "@")
_readable_json = json.JSONEncoder(check_circular=False, ensure_ascii=False).encode


def export_table(table: pd.DataFrame, path: str | Path, *, overwrite: bool = False) -> None:
    """Write a table as CSV or JSON Lines, by the path's ending, with numbers at full precision.

    In CSV, a list is written as JSON, and text that a spreadsheet would run as a formula gets a
    leading apostrophe. JSON Lines keeps all text as it is.
    """
    path = Path(path)
    writer = {".csv": _csv, ".jsonl": _json_lines}.get(path.suffix.lower())
    if writer is None:
        raise InputError(f"{path}: the name must end in .csv or .jsonl")
    if path.exists() and not overwrite:
        raise InputError(f"{path}: this file exists; choose another name, or add --overwrite")
    write_whole(path, map(str.encode, writer(table)))


def _json_lines(table: pd.DataFrame) -> Iterator[str]:
    encode = json.JSONEncoder(check_circular=False, default=np.generic.item).encode
    columns = [cells.astype(object).where(cells.notna(), None) for _, cells in table.items()]
    names = table.columns.tolist()
    for row in zip(*columns, strict=True):
        yield encode(dict(zip(names, row, strict=True))) + "\n"


def _csv(table: pd.DataFrame) -> Iterator[str]:
    cells = table.rename(columns=_cell)
    for name in cells.select_dtypes(exclude=["number", "bool"]):
        cells[name] = pd.Series(map(_cell, cells[name].tolist()), cells.index, dtype=object)
    yield cells.to_csv(index=False, lineterminator="\r\n")


def _cell(value: object) -> object:
    if isinstance(value, list):
        return _readable_json(value) if value else "[]"
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value
