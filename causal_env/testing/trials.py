"""A trial: some watched episodes in a row, up to the first exception."""

import random
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from causal_env.agent import Agent
from causal_env.errors import IllegalChoiceError
from causal_env.lab.episode import Log, play
from causal_env.lab.episode_setup import Setup, set_up
from causal_env.lab.scenario import Scenario
from causal_env.testing.faults import Fault, Place, innermost, own_files
from causal_env.testing.watching import (
    Watch,
    changed,
    digests,
    global_random_state,
    shared_variables,
)
from causal_env.tournament.entrants import AgentFactory, Entrant

Routine = Callable[[Setup, Agent, str], Log | None]


@dataclass(frozen=True)
class Played:
    """What one episode showed.

    Attributes
    ----------
    behaviour
        All that the agent did and claimed, for comparing two plays.
    last_choice
        The line from which ``choose`` last returned.
    drew, first_draw
        Whether a global generator was used, and on which line.
    shared, carried
        The class and module variables that the episode changed, and the instance's attributes
        that were not a new agent's once it was reset.
    imported
        The modules that it was the first to import.
    """

    behaviour: str
    interventions: int
    last_choice: Place | None
    drew: bool
    first_draw: Place | None
    shared: list[str]
    carried: list[str]
    imported: list[str]


@dataclass(frozen=True)
class Trial:
    """Episodes to play in order, in one fresh process.

    Attributes
    ----------
    mend
        What to advise if the agent raises an exception.
    reuse
        Whether one instance plays them all.
    explain
        Whether to find `Played.first_draw`, `Played.shared` and `Played.carried`, which is slow.
    """

    setups: Sequence[Setup]
    mend: str
    routine: Routine = play
    reuse: bool = False
    explain: bool = False


@dataclass(frozen=True)
class Run:
    """An agent's trial, to be called in another process.

    A forked process gets the very class, whose code still knows its file. A spawned one loads the
    agent and draws the worlds again, as a tournament's worker does.
    """

    entrant: Entrant
    make: AgentFactory
    trial: Trial

    def __call__(self) -> Iterator[Played | Fault]:
        return _episodes(self.make, self.entrant.name, self.trial)

    def __reduce__(self) -> tuple[Any, ...]:
        worlds = [
            (s.scenario.dump(), s.scenario.files(), s.seed, s.episode) for s in self.trial.setups
        ]
        return _restored, (self.entrant, replace(self.trial, setups=()), worlds)


def _restored(entrant: Entrant, trial: Trial, worlds: list[tuple[Any, Any, int, int]]) -> Run:
    setups = [set_up(Scenario.restore(dump, files), *key) for dump, files, *key in worlds]
    return Run(entrant, entrant.load(), replace(trial, setups=setups))


def _episodes(make: AgentFactory, name: str, trial: Trial) -> Iterator[Played | Fault]:
    files, agent = own_files(make.agent), None

    def shared() -> dict[str, bytes]:
        return digests(shared_variables(make.agent, files)) if trial.explain else {}

    for setup in trial.setups:
        # The same in each trial, so that using these is not also reported as unrepeatable.
        random.seed(setup.episode)
        np.random.seed(setup.episode)  # noqa: NPY002
        state, before, modules = global_random_state(), shared(), set(sys.modules)
        watch = Watch(files, draws=trial.explain)
        carried: list[str] = []
        try:
            with watch.on():
                if agent is None or not trial.reuse:
                    agent = make()
                elif trial.explain:
                    carried = _carried_over(agent, make(), setup)
                log = trial.routine(setup, agent, name)
        except (Exception, SystemExit) as error:
            yield _fault(error, trial.mend, agent, watch, files)
            return
        yield Played(
            behaviour=repr(log and (log.steps, log.episode["score"])),
            interventions=log.episode["interventions"] if log else 0,
            last_choice=watch.returns.get("choose"),
            drew=global_random_state() != state,
            first_draw=watch.first_draw,
            shared=changed(before, shared()),
            carried=carried,
            imported=[module for module in list(sys.modules) if module not in modules],
        )


def _carried_over(veteran: Agent, novice: Agent, setup: Setup) -> list[str]:
    for agent in (veteran, novice):
        agent.reset(setup.task, setup.start.copy(), setup.stream("agent"))
    return changed(digests(vars(novice)), digests(vars(veteran)))


def _fault(
    error: BaseException, mend: str, agent: Agent | None, watch: Watch, files: list[str]
) -> Fault:
    if "reset" in watch.returns and not hasattr(agent, "graph"):
        mend = "Begin reset() with super().reset(task, graph, rng)."
        return Fault("reset", "The agent has no self.graph.", mend, watch.returns["reset"])
    frames = traceback.extract_tb(error.__traceback__)
    place = innermost((Place(frame.filename, frame.lineno or 0) for frame in frames), files)
    if isinstance(error, IllegalChoiceError):
        # The lab refuses after the agent has returned. Its message is "problem; mend".
        problem, _, advice = str(error).partition("; ")
        method = problem.partition("()")[0]
        if not problem.startswith("self.graph"):  # which any method may have replaced
            place = place or watch.returns.get(method if method.isidentifier() else "choose")
        kind = "overspent" if "budget" in problem else "illegal"
        advice = advice or "keep to the contract in docs/writing-an-agent.md"
        if "response" in problem or kind == "overspent":
            advice = "choose among self.task.affordable(variables, budget), or return None to stop"
        mend = f"{advice[0].upper()}{advice[1:]}."
        return Fault(kind, f"The lab refused: {problem}.", mend, place)
    kind = type(error).__name__
    if "read-only" in str(error):
        mend = "The task's and the results' arrays are read-only; change a copy()."
    if "NoneType" in str(error) and re.search(r"(?<!task)\.data\b", str(place)):
        mend = (
            'result.data is None unless the class sets needs = {"full-readout"}; or use result.y.'
        )
    return Fault(kind, f"The agent raised {kind}: {error!s:.500}", mend, place)
