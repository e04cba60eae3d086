"""The agent under test, which plays its exercises in small worlds, in a worker process."""

import math
import pickle
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from causal_env.agent import Agent
from causal_env.errors import LabError
from causal_env.lab.episode import play
from causal_env.lab.episode_setup import Setup, set_up
from causal_env.lab.rows import Log
from causal_env.lab.scenario import Scenario, load_scenario
from causal_env.testing.faults import FaultError, fault_of
from causal_env.tournament.entrants import AgentTable, Entrant
from causal_env.tournament.execution.global_state import seed_global_generators, settings_kept
from causal_env.tournament.execution.loading import Loader, building, loading_limit
from causal_env.tournament.execution.process import ProcessEndedError, WorkerProcess
from causal_env.usercode.clock import clock

_SMALL = {"lab.observations": 500, "lab.samples": 200}
_AWKWARD = {"world.costs": [0, 1, 3], "world.forbidden_share": 0.3}  # free and forbidden variables


class Exercise(NamedTuple):
    """Episodes to play in order, each through `routine`; `fix` is the advice if one raises."""

    fix: str
    episodes: Sequence[int] = range(6)
    routine: Callable[[Setup, Agent, str], Log] = play
    awkward: bool = False
    one_instance: bool = False
    in_a_new_process: bool = False


class Behaviour(NamedTuple):
    """What an agent did in an episode, and whether it used a global generator."""

    steps_and_score: str
    drew: bool


class AgentUnderTest:
    """An agent, the scenarios that suit it, and the process that it mostly plays in."""

    def __init__(self, table: AgentTable, scenario: Scenario | None, loader: Loader) -> None:
        self._home, self._timeout = loader.process, loader.timeout
        self._entrant = loader.enter(table)
        self._plain = [scenario] if scenario else small_scenarios(self._entrant.declared)
        self._awkward = [scenario] if scenario else [one.changed(_AWKWARD) for one in self._plain]
        self._plain[0].check_suits(self._entrant.declared, self._entrant.name)
        self._played: dict[Exercise, dict[int, Behaviour]] = {}

    def play(self, exercise: Exercise) -> dict[int, Behaviour]:
        """Play an exercise's episodes, or recall them. Raise `FaultError` at the first fault."""
        if exercise not in self._played:
            with WorkerProcess(quiet=True) as new:
                played = self._play_in(new if exercise.in_a_new_process else self._home, exercise)
            self._played[exercise] = dict(zip(exercise.episodes, played, strict=True))
        return self._played[exercise]

    def _play_in(self, process: WorkerProcess, exercise: Exercise) -> list[Behaviour]:
        scenarios = self._awkward if exercise.awkward else self._plain
        try:
            return list(process.run(_play, self._entrant, scenarios, exercise, self._timeout))
        except ProcessEndedError as ended:
            if ended.limit.doing:
                raise
            if ended.overdue:
                problem = f"An episode took more than {self._timeout:g} s."
                fix = "Make every loop and wait end. If the agent is only slow, raise the timeout."
            else:
                problem = f"The agent's process {ended.how}."
                fix = "Return None from choose() to stop. A signal is a crash in compiled code."
            raise FaultError("stuck", problem, fix, ended.place) from None


def small_scenarios(agent: Agent) -> list[Scenario]:
    """Return quick scenarios that suit what an agent declares. Its episodes take turns in them."""
    homes: list[tuple[str, dict[str, Any]]]
    if "diagram" in agent.needs:
        name = "confounded" if agent.goals is None or "identify" in agent.goals else "proxy"
        homes = [(name, {"world.variables": 7}), (name, {"world.variables": 9})]
    elif set(agent.goals or ()) == {"optimize"}:
        lower = {"score.direction": "min", "lab.start": "essential", "lab.budget": math.inf}
        homes = [("optimize", {"world.variables": 7}), ("optimize", {"world.variables": 5} | lower)]
    else:
        sparse = {"world.variables": 12, "world.edge_probability": 0.25}
        homes = [("chordal", {"world.variables": 7}), ("standard", sparse)]
    scenarios = [load_scenario(name).changed(_SMALL | changes) for name, changes in homes]
    if agent.goals and scenarios[0].goal not in agent.goals:
        for goal in ("estimate", "optimize", "graph"):
            if goal in agent.goals:
                return [scenario.changed({"goal": goal}) for scenario in scenarios]
    return scenarios


def _play(
    entrant: Entrant, scenarios: list[Scenario], exercise: Exercise, timeout: float
) -> Iterator[Behaviour]:
    """Play in the worker process."""
    with clock.limited(loading_limit(timeout), f"agent {entrant.name!r}: loading"):
        make, agent = entrant.load(), None
        entrant.sample()  # what an agent loads once, such as a model, is then off its clock
    for episode in exercise.episodes:
        scenario = scenarios[episode % len(scenarios)]
        with building(scenario, episode, loading_limit(timeout)):
            setup = set_up(scenario, 0, episode)
        # The same in each exercise, so that using these is not also reported as unrepeatable.
        seed_global_generators(setup, entrant.name)
        state = _global_random_state()
        try:
            with clock.limited(timeout), settings_kept():
                agent = agent if agent and exercise.one_instance else make()
                log = exercise.routine(setup, agent, entrant.name)
        except LabError as error:
            raise type(error)(entrant.secrets.hidden(str(error))) from None
        except FaultError:
            raise
        except BaseException as error:
            raise fault_of(error, exercise.fix, entrant.secrets) from None
        yield Behaviour(repr((log.steps, log.episode["score"])), _global_random_state() != state)


def _global_random_state() -> object:
    return random.getstate(), pickle.dumps(np.random.get_state(legacy=False))  # noqa: NPY002
