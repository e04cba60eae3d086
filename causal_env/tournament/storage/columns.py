"""The columns of the two results tables. docs/results.md defines each one.

Columns go by name. A store gains one when a row first brings it, and one that it lacks reads as
empty, so a new goal or measure needs no new format.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from causal_env.goals.by_name import all_goals, goals_among, measures_of, step_columns
from causal_env.goals.claims import EDGE_COLUMNS

Cells = tuple[Any, ...]

SKETCHED_EPISODES = 5
"""How many of each variant's first worlds are stored with a sketch to draw."""

KEY = {"scenario": str, "variant": str, "agent": str, "episode": int}

EPISODES: dict[str, type] = {
    **KEY,
    **{"seed": int, "world": str, "world_id": str},
    **{"goal": str, "status": str, "interventions": int, "cost": float},
    **EDGE_COLUMNS,
    **{name: kind for goal in all_goals().values() for name, kind in goal.columns.items()},
    **{"score": float, "floor": float, "floor_exact": bool, "settleable": bool},
    **{"seconds": float, "reference": bool, "traceback": str, "notes": str, "metric_errors": str},
    **{"model": str, "assisted": bool, "model_tokens": int, "tool_calls": int},
    **{"ending": str, "transcript": str},
}
STEPS: dict[str, type] = {
    **KEY,
    **{"step": int, "targets": list, "values": list, "samples": int, "cost": float},
    **step_columns(),
}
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
    return {name for name in logged - played if EPISODES[name] is float}


def taken_names(goals: Iterable[str]) -> list[str]:
    """List the names that mean something in the episodes, to SQLite or in a leaderboard."""
    free = free_names(goals)
    measures = {*measures_of(all_goals().values()), "floor"} - free
    ends = [name + end for name in measures for end in ENDINGS]
    return [*EPISODES.keys() - free, *ends, *STANDING, *DIFFERENCE, "rowid", "oid", "_rowid_"]


_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_WRITERS: dict[type, Callable[[Any], Any]] = {
    # SQLite refuses lone surrogates, which an agent's message may hold.
    str: lambda text: text.encode(errors="backslashreplace").decode(),
    list: lambda items: _to_json(items) if items else "[]",
}
_READERS: dict[type, Callable[[Any], Any]] = {list: json.loads, bool: bool}


def encoded(row: Mapping[str, Any], columns: Mapping[str, type]) -> Cells:
    """Turn a row into the cells to store."""
    cells = []
    for name, kind in columns.items():
        value = row.get(name)
        cells.append(None if value is None else _WRITERS.get(kind, kind)(value))
    return tuple(cells)


def decoded(cells: Cells, columns: Mapping[str, type]) -> dict[str, Any]:
    """Turn stored cells back into a row."""
    return {
        name: _READERS[kind](cell) if kind in _READERS and cell is not None else cell
        for (name, kind), cell in zip(columns.items(), cells, strict=True)
    }
