"""The columns of the two results tables. docs/results.md defines each one.

Columns go by name. A store gains one when a row first brings it, and one that it lacks reads as
empty, so a new goal or measure needs no new format.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from causal_env.goals.by_name import all_goals, goals_among, measures_of, step_columns
from causal_env.goals.claims import EDGE_COLUMNS

Cells = tuple[Any, ...]

SKETCHED_EPISODES = 5
"""How many of each variant's first worlds are stored with a sketch to draw."""

_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Kind(NamedTuple):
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
BOOLEAN = Kind("BOOLEAN", "boolean", bool)
LIST = Kind("JSON TEXT", "object", lambda items: _to_json(items) if items else "[]")

_BY_TYPE: dict[type, Kind] = {str: TEXT, int: INTEGER, float: REAL, bool: BOOLEAN, list: LIST}
BY_SQL = {kind.sql: kind for kind in _BY_TYPE.values()}


def _kinds(*groups: Mapping[str, type]) -> dict[str, Kind]:
    return {name: _BY_TYPE[of] for group in groups for name, of in group.items()}


KEY = {"scenario": str, "variant": str, "agent": str, "episode": int}

EPISODES = _kinds(
    KEY,
    {"seed": int, "world": str, "world_id": str},
    {"goal": str, "status": str, "interventions": int, "cost": float},
    EDGE_COLUMNS,
    *(goal.columns for goal in all_goals().values()),
    {"score": float, "floor": float, "floor_exact": bool, "settleable": bool},
    {"seconds": float, "reference": bool, "traceback": str, "notes": str, "metric_errors": str},
    {"model": str, "assisted": bool, "model_tokens": int, "tool_calls": int},
    {"ending": str, "transcript": str},
)
STEPS = _kinds(
    KEY,
    {"step": int, "targets": list, "values": list, "samples": int, "cost": float},
    step_columns(),
)
TABLES = {"episodes": EPISODES, "steps": STEPS}
"""The columns that this causal-env knows. An episode's row may bring more, which hold numbers."""


ENDINGS = ("", "_low", "_high")
"""What follows a measure's name in the columns of its value and of its interval."""
STANDING = ["rank", "rank_best", "rank_worst", "episodes", "played", "failed"]
DIFFERENCE = ["difference", "difference_low", "difference_high", "p", "p_adjusted", "apart"]
"""What a leaderboard adds to the measures, and what a paired test gives."""


def free_names(goals: Iterable[str]) -> set[str]:
    """Return the columns of numbers that only other goals log, which a user's metric may fill.

    So a new goal takes no name, such as ``shd``, from a study that does not play it.
    """
    logged = {name for goal in all_goals().values() for name in goal.columns}
    played = {name for goal in goals_among(goals) for name in goal.columns}
    return {name for name in logged - played if EPISODES[name] is REAL}


def taken_names(goals: Iterable[str]) -> list[str]:
    """List the names that mean something in the episodes, to SQLite or in a leaderboard."""
    free = free_names(goals)
    measures = {*measures_of(all_goals().values()), "floor"} - free
    ends = [name + end for name in measures for end in ENDINGS]
    return [*EPISODES.keys() - free, *ends, *STANDING, *DIFFERENCE, "rowid", "oid", "_rowid_"]


def encoded(row: Mapping[str, Any], columns: Mapping[str, Kind]) -> Cells:
    """Turn a row into the cells to store."""
    cells = []
    for name, kind in columns.items():
        value = row.get(name)
        cells.append(None if value is None else kind.encode(value))
    return tuple(cells)


def decoded(cells: Cells, columns: Mapping[str, Kind]) -> dict[str, Any]:
    """Turn stored cells back into a row."""
    readers: dict[Kind, Callable[[Any], Any]] = {LIST: json.loads, BOOLEAN: bool}
    return {
        name: readers[kind](cell) if kind in readers and cell is not None else cell
        for (name, kind), cell in zip(columns.items(), cells, strict=True)
    }
