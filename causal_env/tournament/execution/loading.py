"""Check agents, metrics and worlds before a run, in a process that can be stopped if they hang."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import TypeVar, cast

import numpy as np

from causal_env.agent import Agent
from causal_env.errors import AgentLimitError, InputError, LimitError
from causal_env.lab.episode import check_limits
from causal_env.lab.episode_setup import set_up
from causal_env.lab.scenario import Scenario
from causal_env.tournament.entrants import AgentTable, Entrant, as_entrant
from causal_env.tournament.execution.global_state import settings_kept
from causal_env.tournament.execution.process import ProcessEndedError, WorkerProcess
from causal_env.tournament.metrics import Metric, MetricFunction, as_metric
from causal_env.usercode import pickling
from causal_env.usercode.clock import clock
from causal_env.worlds.sources.world_fingerprints import python_worlds_in, world_fingerprints

T = TypeVar("T")

LEAST_LOADING_SECONDS = 10.0
"""A short timeout, meant for quick episodes, still leaves a file this long to load."""


def loading_limit(timeout: float) -> float:
    """Return the seconds that an agent, a metric or a world may take to load."""
    return max(timeout, LEAST_LOADING_SECONDS)


def building(scenario: Scenario, episode: int, seconds: float) -> AbstractContextManager[None]:
    """Time the building of a world, if that runs a user's code."""
    doing = f"scenario {scenario.name!r}, episode {episode}: building the world"
    return clock.limited(seconds if python_worlds_in(scenario.world) else math.inf, doing)


@dataclass(frozen=True)
class Loader:
    """Loads code in a process. That can go on to play, with its imports done."""

    process: WorkerProcess
    timeout: float

    def enter(self, table: AgentTable, folder: Path = Path()) -> Entrant:
        """Load an agent, and make an instance to learn what it declares."""
        entrant = self.load(table, folder)
        return self._call(f"agent {entrant.name!r}", "making an instance", _declared, entrant)

    def load(self, table: AgentTable, folder: Path) -> Entrant:
        """Load an agent's spec, or take its class, but make no instance."""
        if not isinstance(table.use, str):
            return as_entrant(table, folder)
        what = f"agent {table.name or table.use!r}"
        return self._call(what, "loading", as_entrant, table, folder)

    def load_metric(self, given: str | MetricFunction, folder: Path) -> Metric:
        """Load a metric's spec, or take its function."""
        if not isinstance(given, str):
            return as_metric(given)
        return self._call(f"metric {given!r}", "loading", as_metric, given, folder)

    def fingerprints(self, scenario: Scenario) -> dict[str, str]:
        """Fingerprint worlds in Python. The caller's process may hold older modules or data."""
        what = f"scenario {scenario.name!r}"
        return self._call(what, "calling its functions", world_fingerprints, scenario.world)

    def mismatches(
        self, scenario: Scenario, seed: int, entrants: Sequence[Entrant]
    ) -> dict[str, InputError]:
        """Say, by name, why some entrants do not suit a scenario, or its first world."""
        found, waiting = {}, []
        for entrant in entrants:
            try:
                scenario.check_suits(entrant.declared, entrant.name)
                waiting.append(entrant)
            except InputError as error:
                found[entrant.name] = error
        while waiting:
            arguments = scenario, seed, list(waiting), loading_limit(self.timeout), self.timeout
            try:
                for refusal in self.process.run(_past_limits, *arguments):
                    name = waiting.pop(0).name
                    if refusal:
                        found[name] = LimitError(refusal)
            except ProcessEndedError as ended:
                if ended.limit.doing:
                    raise
                del waiting[:1]  # its hang or crash is a failure, for the run to score
        return found

    def _call(self, what: str, doing: str, function: Callable[..., T], *arguments: object) -> T:
        call = pickling.to_send(partial(function, *arguments), [], what)
        [result] = self.process.run(_limited, call, loading_limit(self.timeout), what, doing)
        return cast(T, result)


# The rest runs in the process.


def _limited(call: bytes, seconds: float, what: str, doing: str) -> Iterator[object]:
    with clock.limited(seconds, f"{what}: {doing}"), np.errstate():
        result = pickling.received(call, what)()
    yield result


def _declared(entrant: Entrant) -> Entrant:
    agent = entrant.sample()
    names = [name for name in Agent.__annotations__ if hasattr(Agent, name)]
    return replace(entrant, declared=SimpleNamespace(**{n: getattr(agent, n) for n in names}))


def _past_limits(
    scenario: Scenario, seed: int, entrants: list[Entrant], seconds: float, timeout: float
) -> Iterator[str]:
    """Start each entrant in the first world, and yield the limit that it names, or nothing."""
    with building(scenario, 0, seconds):
        setup = set_up(scenario, seed, 0)
    for entrant in entrants:
        refusal = ""
        # Any other error is a failure, for the run to score.
        with clock.limited(timeout), settings_kept(), suppress(Exception, SystemExit):
            try:
                check_limits(setup, entrant.load()(), entrant.name)
            except AgentLimitError as error:
                refusal = entrant.secrets.hidden(str(error))
        yield refusal
