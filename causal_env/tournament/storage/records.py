"""A played episode, on its way from the process that played it to the store."""

import functools
import importlib.metadata
import json
import platform
from contextlib import suppress
from dataclasses import asdict
from typing import Any, NamedTuple

from causal_env.lab.episode_setup import Setup
from causal_env.lab.rows import Log, Row
from causal_env.lab.sketching import sketch
from causal_env.tournament.storage.columns import KEY, SKETCHED_EPISODES, STEPS, Cells, encoded

_PACKAGES = ("causal-env", "numpy", "scipy", "networkx", "highspy", "numba")


class Record(NamedTuple):
    """All that is stored of one episode.

    Attributes
    ----------
    steps
        Already encoded, as that would be too much work for the one process that stores them all.
    versions
        Those of Python and of the libraries that played it.
    """

    row: Row
    steps: list[Cells]
    sketch: str | None
    versions: dict[str, str]

    def changed(self, /, **cells: Any) -> "Record":
        """Return a copy with other cells in its row."""
        return self._replace(row=self.row | cells)


def record(log: Log, sketch: str | None = None, /, **cells: Any) -> Record:
    """Make the record of an episode that this process played, with further cells for its row."""
    row = log.episode | cells
    key = {name: row[name] for name in KEY}
    return Record(row, [encoded(key | step, STEPS) for step in log.steps], sketch, _versions())


def sketch_json(setup: Setup) -> str | None:
    """Return what the store keeps to draw a world, if it is among the first few."""
    return json.dumps(asdict(sketch(setup))) if setup.episode < SKETCHED_EPISODES else None


@functools.cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[package] = importlib.metadata.version(package)
    return versions
