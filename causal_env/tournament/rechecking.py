"""Before a study resumes, play its first episodes again, and compare them with the stored rows.

That notices whatever alters those episodes, such as a data file, an environment variable or a
library, and whether an agent, a world or a metric depends on it.
"""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from causal_env.catalog import built_in_agents
from causal_env.errors import InputError
from causal_env.lab.scenario import Scenario
from causal_env.tournament.entrants import AgentTable
from causal_env.tournament.execution.jobs import Backlog, Play
from causal_env.tournament.execution.loading import Loader
from causal_env.tournament.plan import Tournament
from causal_env.tournament.storage.columns import KEY, STEPS, decoded, encoded
from causal_env.tournament.storage.configuration import Config, family_of, variants_of
from causal_env.tournament.storage.records import Record
from causal_env.tournament.storage.resuming import ConflictError
from causal_env.tournament.storage.store import Store
from causal_env.tournament.storage.world_ids import is_python
from causal_env.tournament.sweeps import Variant
from causal_env.wording import cause, title

EPISODES = 3
"""How many episodes of each agent are played again in each variant."""

_FREE_TO_DIFFER = {"seconds", "notes", "traceback", "metric_errors"}
_FIRST_EPISODES = """
SELECT episode FROM episodes WHERE scenario = ? AND variant = ? AND agent = ? AND status = 'ok'
ORDER BY episode LIMIT ?
"""


def with_stored_parts(
    tournament: Tournament, stored: Config, store: Store, loader: Loader
) -> Tournament:
    """Add the study's variants and agents that a run leaves out, but no code that it does not name.

    Otherwise a run of only new agents, or only new variants, would have nothing to play again.
    """
    variants = {(one.scenario.name, one.label): one for one in tournament.variants}
    entrants = {one.name: one for one in tournament.entrants}
    for key, variant in variants_of(stored).items():
        if key not in variants:
            is_code = is_python(variant["settings"]["world"])
            trusted = tournament.files() if is_code else store.files()
            with suppress(InputError):  # its Python is not among this run's files
                scenario = Scenario.restore(variant["settings"], trusted)
                variants[key] = Variant(scenario, variant["point"], loader.fingerprints(scenario))
    for name, entry in stored["agents"].items():
        if name not in entrants and entry["use"] in built_in_agents():
            stream, options = entry["stream"], entry["options"]
            table = AgentTable(use=entry["use"], name=name, stream=stream, options=options)
            family, point = family_of(name, entry), entry.get("point", {})
            with suppress(InputError):  # it may need an extra that is not installed here
                entrants[name] = replace(loader.enter(table), family=family, point=point)
    return replace(tournament, variants=tuple(variants.values()), entrants=tuple(entrants.values()))


def recheck(tournament: Tournament, stored: Config, store: Store, play: Play) -> None:
    """Raise `ConflictError` if any agent's first episodes now come out differently."""
    known = (one for one in tournament.entrants if one.name in stored["agents"])
    entrants = [one for one in known if one.declared.repeatable]
    tournament = replace(tournament, entrants=tuple(entrants))
    wanted = np.zeros((stored["episodes"], len(tournament.variants), len(entrants)), bool)
    for lineup, (v, e) in tournament.lineups().items():
        wanted[[n for [n] in store.select(_FIRST_EPISODES, *lineup, EPISODES)], v, e] = True
    records = [record for batch in play(tournament, Backlog(wanted)) for record in batch]
    changed = [(one.row, change) for one in records if (change := _first_change(one, store))]
    if changed:
        row, change = changed[0]
        raise ConflictError(
            f"agent {row['agent']!r} no longer plays episode {row['episode']} of "
            f"{title(row['scenario'], row['variant'])} as it was stored: {change}. If that agent "
            "cannot repeat an episode, as a served model cannot, set repeatable = False in its "
            "class. Otherwise restore the file, environment variable or library that has changed",
            {row["agent"] for row, _ in changed},
        )


def _first_change(record: Record, store: Store) -> str | None:
    row, key = record.row, tuple(record.row[name] for name in KEY)
    if row["status"] != "ok":
        return f"it fails with {cause(row['traceback']):.200}"
    [stored_row] = store.of_episode("episodes", key)
    columns = store.columns("episodes")
    for column, now in decoded(encoded(row, columns), columns).items():
        if column not in _FREE_TO_DIFFER and not _is_close(stored_row[column], now):
            return f"{column} was {stored_row[column]} and is now {now}"
    for stored_step, cells in zip(store.of_episode("steps", key), record.steps, strict=True):
        for column, now in decoded(cells, STEPS).items():
            if not _is_close(stored_step[column], now):
                return f"step {stored_step['step']} has other {column}"
    return None


def _is_close(stored: Any, now: Any) -> bool:
    """Compare two cells, but for the last digits, in which machines differ."""
    if isinstance(stored, list) and isinstance(now, list):
        return len(stored) == len(now) and all(map(_is_close, stored, now))
    if isinstance(now, float) and math.isnan(now):  # SQLite stores NaN as NULL
        return stored is None
    if isinstance(stored, float) and isinstance(now, float):
        return math.isclose(stored, now, rel_tol=1e-6, abs_tol=1e-9)
    return bool(stored == now)
