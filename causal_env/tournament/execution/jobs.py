"""What workers are sent: their inputs once, then jobs, each a world and who must play it."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from causal_env.files import UserFile
from causal_env.lab.streams import STREAMS_VERSION
from causal_env.tournament.entrants import Entrant
from causal_env.tournament.execution.loading import loading_limit, runs_users_code
from causal_env.tournament.execution.versions import Versions, bytecode_version
from causal_env.tournament.metrics import Metric
from causal_env.tournament.storage.columns import Record
from causal_env.tournament.storage.world_ids import worlds_of
from causal_env.usercode.fingerprints import imports_fingerprint, toolkit_fingerprint
from causal_env.usercode.opened_files import LostWatch, OpenedFile

if TYPE_CHECKING:
    from causal_env.tournament.plan import Tournament
    from causal_env.tournament.storage.store import Store

MAX_BATCH = 200
_STORED = """
SELECT agent, json_group_array(episode) FROM episodes
WHERE scenario = ? AND variant = ? AND episode < ? GROUP BY agent
"""

Outcome = Record | OpenedFile | LostWatch
"""What workers report: an episode, or news of the files that the episodes after it depend on."""

Save = Callable[[list[Outcome], list[Versions]], None]
"""Stores outcomes, and the versions of the workers that played them."""


@dataclass(frozen=True)
class WorkerInputs:
    """All that a worker needs, with no path that must exist on its machine.

    Attributes
    ----------
    variants
        Each variant's label, and its scenario's `dump`.
    worlds
        For each variant, the hash that its worlds' ids start with.
    build, imports
        What a worker must match: `this_build`, and the fingerprint of what the files import.
    python
        The `bytecode_version` of the code that travels by value.
    python_variants, loading_seconds
        The variants whose worlds run a user's code, and how long such code may take to load.
    """

    seed: int
    timeout: float
    variants: list[tuple[str, dict[str, Any]]]
    worlds: list[str]
    files: list[UserFile]
    entrants: tuple[Entrant, ...]
    metrics: tuple[Metric, ...]
    build: tuple[int, str]
    imports: str
    python: str
    python_variants: frozenset[int]
    loading_seconds: float


def this_build() -> tuple[int, str]:
    """Identify the installed causal-env, as far as it decides the rows."""
    return STREAMS_VERSION, toolkit_fingerprint()


def worker_inputs(tournament: Tournament, config: Mapping[str, Any]) -> WorkerInputs:
    """Gather the inputs of a tournament, which the store knows by this configuration."""
    worlds = worlds_of(config)
    return WorkerInputs(
        tournament.seed,
        tournament.timeout,
        [(variant.label, variant.scenario.dump()) for variant in tournament.variants],
        [worlds[variant.scenario.name, variant.label] for variant in tournament.variants],
        tournament.files(),
        tournament.entrants,
        tournament.metrics,
        (config["streams_version"], config["toolkit"]),
        imports_fingerprint(tournament.files()),
        bytecode_version(),
        frozenset(v for v, one in enumerate(tournament.variants) if runs_users_code(one.scenario)),
        loading_limit(tournament.timeout),
    )


class Job(NamedTuple):
    """One world, and the entrants that have not played it; both by position in the inputs."""

    variant: int
    episode: int
    entrants: list[int]


class Backlog:
    """The episodes that a store lacks, dealt in order so that a partial study is a balanced one.

    Attributes
    ----------
    total, missing
        How many rows the tournament has, and how many of them the store lacked at the start.
    worlds
        How many jobs are still to deal.
    """

    def __init__(self, tournament: Tournament, store: Store) -> None:
        entrants, variants = tournament.entrants, tournament.variants
        entered = [[v.scenario.name not in one.skips for one in entrants] for v in variants]
        self._lacking = np.tile(entered, (tournament.episodes, 1, 1))
        self.total = int(np.count_nonzero(self._lacking))
        places = {entrant.name: e for e, entrant in enumerate(entrants)}
        for v, variant in enumerate(variants):
            wanted = variant.scenario.name, variant.label, tournament.episodes
            for agent, episodes in store.select(_STORED, *wanted):
                if agent in places:
                    self._lacking[json.loads(episodes), v, places[agent]] = False
        self.missing = int(np.count_nonzero(self._lacking))
        self.worlds = int(np.count_nonzero(self._lacking.any(axis=2)))
        self._jobs, self._lock = self._in_order(), Lock()

    def deal(self, wanted: int, workers: int) -> list[Job]:
        """Hand out a batch, a smaller one near the end so that all workers finish together."""
        with self._lock:
            jobs = list(islice(self._jobs, max(1, min(wanted, self.worlds // (2 * workers)))))
            self.worlds -= len(jobs)
        return jobs

    def _in_order(self) -> Iterator[Job]:
        for episode, variants in enumerate(self._lacking):
            for v, lacking in enumerate(variants.tolist()):
                if any(lacking):
                    yield Job(v, episode, [e for e, lacks in enumerate(lacking) if lacks])


def next_batch_size(size: int, seconds: float, aim: float) -> int:
    """Size the next batch to take about `aim` seconds, given what the last one took."""
    return max(1, min(int(size * aim / max(seconds, 1e-6)), 4 * size, MAX_BATCH))
