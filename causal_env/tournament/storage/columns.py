"""The columns of the two results tables. docs/results.md defines each one."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

Cells = tuple[Any, ...]

SKETCHED_EPISODES = 5
"""How many of each variant's first worlds are stored with a sketch to draw."""

_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


@dataclass(frozen=True)
class Kind:
    """How a column's values are declared, written and read."""

    sql: str
    dtype: str
    encode: Callable[[Any], Any]


def _text(value: str) -> str:
    # SQLite refuses lone surrogates, which an agent's message may hold.
    return value.encode(errors="backslashreplace").decode()


TEXT = Kind("TEXT", "string", _text)
INTEGER = Kind("INTEGER", "Int64", int)
REAL = Kind("REAL", "Float64", float)
BOOLEAN = Kind("INTEGER", "boolean", bool)
LIST = Kind("TEXT", "object", lambda items: _to_json(items) if items else "[]")

KEY = {"scenario": TEXT, "variant": TEXT, "agent": TEXT, "episode": INTEGER}
EPISODES = KEY | {
    "world": TEXT,
    "status": TEXT,
    "interventions": INTEGER,
    "cost": REAL,
    "open_edges": INTEGER,
    "recovered": INTEGER,
    "wrong": INTEGER,
    "undecided": INTEGER,
    "spurious": INTEGER,
    "solved": BOOLEAN,
    "identified": BOOLEAN,
    "score": REAL,
    "floor": REAL,
    "floor_exact": BOOLEAN,
    "settleable": BOOLEAN,
    "effect_error": REAL,
    "seconds": REAL,
    "reference": BOOLEAN,
    "traceback": TEXT,
    "notes": TEXT,
}
STEPS = KEY | {
    "step": INTEGER,
    "targets": LIST,
    "values": LIST,
    "cost": REAL,
    "recovered": INTEGER,
    "wrong": INTEGER,
    "recovered_edges": LIST,
    "wrong_edges": LIST,
    "undecided_edges": LIST,
    "spurious_edges": LIST,
    "probabilities": LIST,
}
TABLES = {"episodes": EPISODES, "steps": STEPS}


class Record(NamedTuple):
    """All that is stored of one episode, ready to insert: workers do the encoding."""

    episode: Cells
    steps: list[Cells]
    sketch: Cells | None


def record(
    episode: Mapping[str, Any], steps: Sequence[Mapping[str, Any]], sketch: str | None
) -> Record:
    """Encode an episode's row, its steps' rows, and its world's sketch in JSON."""
    key = {name: episode[name] for name in KEY}
    return Record(
        _cells(episode, EPISODES),
        [_cells({**key, **step}, STEPS) for step in steps],
        (key["scenario"], key["variant"], key["episode"], sketch) if sketch else None,
    )


def decoded(cells: Cells, columns: Mapping[str, Kind]) -> dict[str, Any]:
    """Turn a stored row back into Python values."""
    readers: dict[Kind, Callable[[Any], Any]] = {LIST: json.loads, BOOLEAN: bool}
    return {
        name: readers[kind](cell) if kind in readers and cell is not None else cell
        for (name, kind), cell in zip(columns.items(), cells, strict=True)
    }


def _cells(row: Mapping[str, Any], columns: Mapping[str, Kind]) -> Cells:
    return tuple(
        [
            None if (cell := row[name]) is None else kind.encode(cell)
            for name, kind in columns.items()
        ]
    )
