"""A study's results as DataFrames. Reading them needs neither its scenario nor its agent files."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from causal_env.errors import InputError
from causal_env.tournament.storage.columns import TABLES, Cells
from causal_env.tournament.storage.store import Store, reading
from causal_env.tournament.storage.world_ids import world_columns, worlds_of

if TYPE_CHECKING:
    import pandas as pd

    from causal_env.drawing.sketch import Sketch
    from causal_env.lab.rows import Row

_ROWS_PER_READ = 10_000
_DTYPES = {str: "string", int: "Int64", float: "Float64", bool: "boolean", list: "object"}
_ORDER = {"episodes": ["agent", "episode"], "steps": ["agent", "episode", "step"]}
_PLACE = ("scenario", "variant")
_NAMES = (*_PLACE, "agent", "goal", "status")
_DETAILS = ("world", "world_id", "notes", "metric_errors", "transcript")
_COUNTS = (*_PLACE, "agent", "episode", "step", "cost", "wrong")


class StoredResults:
    """The results in a folder as they were when it was opened. Each table is read on first use.

    Rows are sorted by scenario, variant (numbers by size), agent, episode and step, however they
    were played.

    Attributes
    ----------
    folder
        Where the store is, as an absolute path: tables are read later, perhaps after a chdir.
    config
        The resolved configuration and the versions.

    Notes
    -----
    `config` has these keys:

    - ``name``, ``description``, ``seed``, ``timeout``: the tournament's.
    - ``episodes``: the most that any run asked for.
    - ``scenarios``: each one's settings with all defaults filled in, and each file as its SHA-256.
    - ``variants``: each one's ``point`` of the sweep and its ``settings``. For worlds in Python,
      also fingerprints of their ``imports`` and of their functions' ``answers``.
    - ``agents``: each one's ``use``, ``options``, ``stream``, ``file`` and ``fingerprint``. A
      sweep's copy also has ``copy_of`` and its ``point``.
    - ``metrics``, ``metric_files``, ``python_files``: fingerprints of the metrics, and of worlds'
      Python files.
    - ``format``: the store's format.
    - ``removals``: how many runs have dropped episodes to play them again, if any has.
    - ``toolkit``, ``streams_version``: a fingerprint of causal-env's code, and the version of the
      random streams.
    - ``versions``, ``resumed_with``: Python's and the packages' versions on the first worker that
      played, and any others that workers had.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        with reading(folder) as store:
            self.config = store.config()
            self._columns = {table: store.columns(table) for table in TABLES}
            self._last_row = {
                table: store.select(f"SELECT max(rowid) FROM {table}").fetchone()[0]
                for table in TABLES
            }

    @cached_property
    def episodes(self) -> pd.DataFrame:
        """One row for each agent in each world."""
        rows = self._table("episodes", self._columns["episodes"])
        if rows["world_id"].isna().any():  # format 1 only implies the columns of the world
            seed, worlds = self.config["seed"], worlds_of(self.config)
            keys = rows[[*_PLACE, "episode"]].to_numpy()
            implied = [world_columns(seed, worlds[name, label], n) for name, label, n in keys]
            for column in ("seed", "world_id"):
                rows.loc[:, column] = [cells[column] for cells in implied]
        return rows

    @cached_property
    def steps(self) -> pd.DataFrame:
        """One row for each experiment, after a step 0 for the claim before any."""
        return self._table("steps", self._columns["steps"])

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """The `episodes` as a report needs them: fewer columns, and names as categories."""
        columns = self._columns["episodes"].items()
        needed = {name: kind for name, kind in columns if name not in _DETAILS and kind is not list}
        return self._table("episodes", needed).astype(dict.fromkeys(_NAMES, "category"))

    def step_counts(self, scenario: str, variant: str, measure: str = "recovered") -> pd.DataFrame:
        """Read what a measure's curves need of the steps, whose edges could fill the memory."""
        columns = {name: self._columns["steps"].get(name, float) for name in (*_COUNTS, measure)}
        return self._table("steps", columns, only=(scenario, variant))

    def metric_errors(self) -> dict[str, list[str]]:
        """List the errors of each metric that has any."""
        if not self.config.get("metrics"):
            return {}
        errors: dict[str, list[str]] = {}
        condition = "metric_errors NOT NULL ORDER BY scenario, variant, episode, agent"
        with self._as_opened() as store:
            for [lines] in store.rows("episodes", ["metric_errors"], condition):
                for metric, _, error in (line.partition(": ") for line in lines.split("\n")):
                    errors.setdefault(metric, []).append(error)
        return errors

    def steps_of(self, scenario: str, variant: str, agent: str, episode: int) -> list[Row]:
        """Read one episode's steps, without loading the whole table."""
        with self._as_opened() as store:
            return store.of_episode("steps", (scenario, variant, agent, int(episode)))

    def row_of(self, scenario: str, variant: str, agent: str, episode: int) -> Row | None:
        """Read one episode's row, if it was played."""
        with self._as_opened() as store:
            found = store.of_episode("episodes", (scenario, variant, agent, int(episode)))
        return found[0] if found else None

    def sketch(self, scenario: str, variant: str, episode: int) -> Sketch | None:
        """Return what to draw of a world; only each variant's first five episodes have one."""
        from causal_env.drawing.sketch import Sketch

        query = "SELECT json FROM sketches WHERE scenario = ? AND variant = ? AND episode = ?"
        with reading(self.folder) as store:
            found = store.select(query, scenario, variant, int(episode)).fetchone()
        return TypeAdapter(Sketch).validate_json(found[0]) if found else None

    @contextmanager
    def _as_opened(self) -> Iterator[Store]:
        """Open the store again, unless it has lost episodes that these results had."""
        with reading(self.folder) as store:
            if store.config().get("removals") != self.config.get("removals"):
                raise InputError(
                    f"{self.folder}: some episodes were played again after these results were "
                    "opened; open them anew with load_results. To keep old episodes, copy the "
                    "folder before replacing them"
                )
            yield store

    def _table(
        self, table: str, columns: Mapping[str, type], only: tuple[str, str] | None = None
    ) -> pd.DataFrame:
        import pandas as pd

        cells = {name: kind for name, kind in columns.items() if name not in _PLACE}
        condition = "scenario = ? AND variant = ? AND rowid <= ?"
        parts = []
        with self._as_opened() as store:
            for variant in sorted(self.config.get("variants", []), key=_sweep_order):
                place = variant["scenario"], variant["variant"]
                if only not in (None, place):
                    continue
                cursor = store.rows(table, cells, condition, *place, self._last_row[table])
                batches = iter(partial(cursor.fetchmany, _ROWS_PER_READ), [])
                if frames := [_frame(rows, cells) for rows in batches]:
                    own = pd.concat(frames, ignore_index=True).sort_values(_ORDER[table])
                    parts.append(own.assign(scenario=place[0], variant=place[1]))
        whole = pd.concat(parts, ignore_index=True) if parts else _frame([], columns)
        return whole[list(columns)].astype(dict.fromkeys(_PLACE, "string"))


def _sweep_order(variant: Mapping[str, Any]) -> tuple[str, list[tuple[str, float, str]]]:
    return variant["scenario"], [
        (key, value if isinstance(value, int | float) else 0, str(value))
        for key, value in variant["point"].items()
    ]


def _frame(rows: list[Cells], columns: Mapping[str, type]) -> pd.DataFrame:
    import pandas as pd

    frame = pd.DataFrame(rows, columns=list(columns))
    for name, kind in columns.items():
        if kind is list:
            cells = ",".join(frame[name].fillna("null"))
            frame[name] = pd.Series(json.loads(f"[{cells}]"), dtype=object)
    return frame.astype({name: _DTYPES[kind] for name, kind in columns.items()})
