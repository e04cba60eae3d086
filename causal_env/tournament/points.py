"""How a point of a sweep is written, in the names of variants and of an agent's copies."""

import json
from collections.abc import Mapping
from typing import Any

AGENTS = "agents"
"""What a swept key starts with if it is an agent's option."""


def shown(value: Any) -> str:
    """Write a swept value."""
    return json.dumps(value) if isinstance(value, bool | list | dict) else str(value)


def label(point: Mapping[str, Any]) -> str:
    """Write a point.

    Examples
    --------
    >>> label({"lab.budget": 2, "lab.values": [-1, 1]})
    'lab.budget=2, lab.values=[-1, 1]'
    """
    return ", ".join(f"{key}={shown(value)}" for key, value in point.items())
