"""What workers are sent: the tournament once, then jobs, each a world and who must play it."""

import json
from collections.abc import Callable, Generator
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from causal_env.tournament.plan import Tournament
from causal_env.tournament.storage.records import Record
from causal_env.tournament.storage.store import Store

MAX_BATCH = 200
_STORED = """
SELECT json_group_array(episode) FROM episodes
WHERE scenario = ? AND variant = ? AND agent = ? AND episode < ?
"""

Batches = Generator[list[Record], None, None]
"""Episodes as they end, a few at a time. Closing this stops the play."""
Play = Callable[[Tournament, "Backlog"], Batches]


class Job(NamedTuple):
    """One world, and the entrants that have not played it; by position in the tournament."""

    variant: int
    episode: int
    entrants: list[int]


def missing_from(store: Store, tournament: Tournament) -> NDArray[np.bool_]:
    """Mark what a store lacks of a tournament, by episode, variant and entrant."""
    shape = tournament.episodes, len(tournament.variants), len(tournament.entrants)
    lacking = np.zeros(shape, bool)
    for lineup, (v, e) in tournament.lineups().items():
        [[stored]] = store.select(_STORED, *lineup, tournament.episodes)
        lacking[:, v, e] = True
        lacking[json.loads(stored), v, e] = False
    return lacking


class Backlog:
    """Jobs to play, dealt episode by episode so that a partial study is a balanced one."""

    def __init__(self, wanted: NDArray[np.bool_]) -> None:
        self._wanted, self._lock = wanted, Lock()
        self._worlds = np.argwhere(wanted.any(axis=2))

    def __len__(self) -> int:
        return len(self._worlds)

    def deal(self, size: int, workers: int) -> list[Job]:
        """Hand out a batch, a smaller one near the end so that all workers finish together."""
        with self._lock:
            size = max(1, min(size, len(self) // (2 * workers)))
            dealt, self._worlds = self._worlds[:size].tolist(), self._worlds[size:]
        return [Job(v, n, np.flatnonzero(self._wanted[n, v]).tolist()) for n, v in dealt]


def next_batch_size(size: int, seconds: float, aim: float) -> int:
    """Size the next batch to take about `aim` seconds, given what the last one took."""
    fitting = int(size * aim / max(seconds, 1e-6))
    return max(1, min(fitting, 4 * size, MAX_BATCH))
