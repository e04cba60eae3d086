"""A sweep tries every combination of some settings.

Those of a scenario give its variants. Those of an agent give its copies, which play side by side in
each variant.
"""

import itertools
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from causal_env.errors import InputError, LimitError
from causal_env.lab.scenario import Scenario

MAX_POINTS = 1_000
AGENTS = "agents"
"""What a swept key starts with if it is an agent's option."""

Point = dict[str, Any]


@dataclass(frozen=True)
class Variant:
    """A scenario at one point of the sweep. Without a sweep, the point and its label are empty.

    Attributes
    ----------
    fingerprints
        For worlds that are written in Python, those of their ``imports`` and their ``answers``.
    """

    scenario: Scenario
    point: Mapping[str, Any]
    fingerprints: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, scenario: Scenario, point: Mapping[str, Any], folder: Path) -> Self:
        """Apply a point, whose paths start from `folder`."""
        return cls(scenario.changed(point, folder) if point else scenario, point)

    @property
    def label(self) -> str:
        """The point as the ``variant`` column has it, such as ``"lab.budget=2"``."""
        return label(self.point)


def written(value: Any) -> str:
    """Write a swept value."""
    return json.dumps(value) if isinstance(value, bool | list | dict) else str(value)


def label(point: Mapping[str, Any]) -> str:
    """Write a point.

    Examples
    --------
    >>> label({"lab.budget": 2, "lab.values": [-1, 1]})
    'lab.budget=2, lab.values=[-1, 1]'
    """
    return ", ".join(f"{key}={written(value)}" for key, value in point.items())


def split_keys(table: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """Part a scenario's dotted keys from each agent's options.

    Examples
    --------
    >>> split_keys({"lab": {"budget": [1, 2]}, "agents.v1.2.depth": [1, 3]})
    ({'lab.budget': [1, 2]}, {'v1.2': {'depth': [1, 3]}})
    """
    keys: dict[str, Any] = {}
    options: dict[str, dict[str, Any]] = {}
    for key, value in _dotted(table):
        prefix, _, rest = key.partition(".")
        if prefix == AGENTS:
            agent, _, name = rest.rpartition(".")
            if not (agent and name):
                raise InputError(f"{key}: name an agent and its option, as in {AGENTS}.NAME.OPTION")
            settings = options.setdefault(agent, {})
        else:
            settings, name = keys, key
        if name in settings:
            raise InputError(f"{key} is listed twice; keep one")
        settings[name] = value
    return keys, options


def sweep_points(sweep: Mapping[str, Any]) -> list[dict[str, Any]]:
    """List every combination. Keys are sorted, so their order in a file renames no variant.

    Examples
    --------
    >>> sweep_points({"lab.samples": [10], "lab.budget": [1, 2.0]})
    [{'lab.budget': 1, 'lab.samples': 10}, {'lab.budget': 2, 'lab.samples': 10}]
    """
    if labels := sweep.keys() & {"name", "description"}:
        raise InputError(f"{min(labels)} cannot be swept; sweep a key of world, lab or score")
    return [_plain(point) for point in _combinations(sweep)]


def copies(agent: str, sweep: Mapping[str, Any]) -> Iterator[tuple[str, Point, Point]]:
    """Yield each copy's name, its swept options as given, and the same as plain data.

    Examples
    --------
    >>> [name for name, _, _ in copies("mine", {"depth": [1, 2], "greedy": [True]})]
    ['mine(depth=1, greedy=true)', 'mine(depth=2, greedy=true)']
    """
    for options in _combinations(sweep, f"{AGENTS}.{agent}."):
        plain = _plain(options)
        if " at 0x" in label(plain):  # an address, as in Python's own text for an object
            raise InputError(
                f"agent {agent!r}: a swept value names its copy, so sweep numbers, texts or named "
                "functions; or list each copy as an agent, all with the same stream"
            )
        yield f"{agent}({label(plain)})", options, plain


def _combinations(sweep: Mapping[str, Any], prefix: str = "") -> list[Point]:
    axes = {key: _axis(prefix + key, sweep[key]) for key in sorted(sweep)}
    if (count := math.prod(map(len, axes.values()))) > MAX_POINTS:
        raise LimitError(f"it has {count:,} points, over the limit of {MAX_POINTS:,}; drop some")
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def _dotted(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Undo the nesting that TOML gives a dotted key without quotes. An option may be a table."""
    for key, value in table.items():
        is_option = str(key).startswith(f"{AGENTS}.") and key.count(".") > 1
        if isinstance(value, Mapping) and not is_option:
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _axis(key: str, given: Any) -> list[Any]:
    """Check a key's values. An agent's option may be a secret, so no message quotes one."""
    is_listed = isinstance(given, Iterable) and not isinstance(given, str)
    values = list(itertools.islice(given, 10**6)) if is_listed else []
    if not values:
        raise InputError(f"{key}: give a list of values, such as [1, 2]")
    if len({written(_plain(value)) for value in values}) < len(values):
        raise InputError(f"{key}: a value is listed twice; keep one")
    return [value.item() if isinstance(value, np.generic) else value for value in values]


def _plain(value: Any) -> Any:
    """Make a value plain data, with one spelling for 2 and 2.0."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(value[key]) for key in sorted(value)}
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return int(value)
    if isinstance(value, int | float | None):
        return value
    return str(getattr(value, "__name__", value))
