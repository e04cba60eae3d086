"""What a worker's process runs, the only place where a tournament's agents play.

For each job it sends `WorldReady`, then a `Record` an agent, so its `Worker` always knows whose
turn it is.
"""

import functools
import json
import operator
import time
import traceback
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass

import numpy as np

from causal_env.agent import Agent
from causal_env.catalog import built_in_agents
from causal_env.errors import IllegalChoiceError, InputError, LabError
from causal_env.lab.episode import Log, Row, failed, play
from causal_env.lab.episode_setup import Setup, set_up
from causal_env.lab.scenario import Scenario
from causal_env.tournament.entrants import AgentFactory, Entrant, sample_of
from causal_env.tournament.execution.global_state import Alarms, seed_global_generators
from causal_env.tournament.execution.jobs import Job, Outcome, WorkerInputs, this_build
from causal_env.tournament.execution.serving import clock
from causal_env.tournament.execution.versions import Versions, bytecode_version, installed_versions
from causal_env.tournament.storage.columns import SKETCHED_EPISODES, record
from causal_env.usercode.fingerprints import (
    agent_sources,
    imports_fingerprint,
    source_fingerprint,
    world_sources,
)
from causal_env.usercode.opened_files import FileWatch
from causal_env.wording import without_middle

_LONGEST_TRACEBACK = 20_000
_SAME_CODE = "install the same code everywhere, and leave it unchanged during a run"


@dataclass(frozen=True)
class WorldReady:
    """A world is ready, and its first agent's time starts.

    Attributes
    ----------
    failure, references
        The row of an episode that fails in this world, and which entrants are references in it.
    """

    failure: Row
    references: list[bool]
    sketch: str | None


def out_of_time(timeout: float) -> str:
    """Say why an episode was stopped."""
    return f"The episode took more than its timeout of {timeout:g} s."


class LoadedTournament:
    """A worker's inputs, unpacked."""

    def __init__(self, inputs: WorkerInputs) -> None:
        _check_python(inputs)
        if inputs.build != this_build():
            raise InputError(
                f"a worker has another causal-env than the run started with; {_SAME_CODE}"
            )
        self._inputs = inputs
        self._makers: list[AgentFactory] = []
        self._samples: list[Agent] = []
        self._alarms: list[Alarms] = []
        self._secrets = functools.reduce(operator.or_, (e.secrets for e in inputs.entrants))
        self._files = FileWatch()
        for entrant in inputs.entrants:
            self._load(entrant)
        if inputs.imports != imports_fingerprint(inputs.files):
            raise InputError(
                "a module that a world's file imports is missing or differs on a worker; "
                f"{_SAME_CODE}"
            )
        self._scenario = functools.cache(self._restored)

    def _load(self, entrant: Entrant) -> None:
        owner, doing = ("agent", entrant.name), f"agent {entrant.name!r}: loading on a worker"
        if watched := entrant.options or entrant.spec not in built_in_agents():
            self._files.watch(owner)
        with (
            clock.limited(self._inputs.loading_seconds, doing),
            np.errstate(),
            self._files.turn_of(owner),
            (alarms := Alarms()),
        ):
            self._makers.append(make := _loaded(entrant))
            self._samples.append(sample_of(entrant))
        self._alarms.append(alarms)
        if watched:
            self._files.watch(owner, agent_sources(make.agent, entrant.file))

    def _restored(self, variant: int) -> Scenario:
        scenario = Scenario.restore(self._inputs.variants[variant][1], self._inputs.files)
        if variant in self._inputs.python_variants:
            self._files.watch(("scenario", scenario.name), world_sources(scenario.files()))
        return scenario

    def play(self, job: Job) -> Iterator[WorldReady | Outcome]:
        """Build a world once, and play each of the job's entrants in it."""
        setup = self._build(job)
        variant = {"variant": self._inputs.variants[job.variant][0]}
        references = [setup.scenario.is_reference(sample) for sample in self._samples]
        drawn = _sketch(setup) if job.episode < SKETCHED_EPISODES else None
        yield from self._files.news()
        # Making this row computes the floor, outside any agent's time.
        yield WorldReady(failed(setup, "", "error", "", 0).episode | variant, references, drawn)
        with clock.limited(self._inputs.timeout):
            for e in job.entrants:
                log = self._attempt(setup, e)
                yield from self._files.news()
                row = self._secrets.hidden_in(log.episode)
                yield record(row | variant | {"reference": references[e]}, log.steps, drawn)

    def _build(self, job: Job) -> Setup:
        inputs = self._inputs
        limit: AbstractContextManager[None] = nullcontext()
        name = inputs.variants[job.variant][1]["name"]
        if job.variant in inputs.python_variants:
            self._files.watch(("scenario", name))
            doing = f"scenario {name!r}, episode {job.episode}: building the world"
            limit = clock.limited(inputs.loading_seconds, doing)
        with limit, self._files.turn_of(("scenario", name)):
            return set_up(self._scenario(job.variant), inputs.seed, job.episode)

    def _attempt(self, setup: Setup, entrant: int) -> Log:
        """Play an episode, whatever its agent raises."""
        name, timeout = self._inputs.entrants[entrant].name, self._inputs.timeout
        seed_global_generators(setup, name)
        turn = self._files.turn_of(("agent", name), ("scenario", setup.scenario.name))
        clock.restart()
        began = time.perf_counter()
        try:
            # An agent's np.seterr ends with its episode.
            with np.errstate(), self._alarms[entrant], turn:
                log = play(setup, self._makers[entrant](), name)
        except LabError:
            raise
        except BaseException as error:
            log = failed(setup, name, "error", described(error), time.perf_counter() - began)
        if clock.elapsed() > timeout:
            return failed(setup, name, "timeout", out_of_time(timeout), time.perf_counter() - began)
        return log


_tournament: LoadedTournament


def load(inputs: WorkerInputs) -> Iterator[Versions]:
    """Make this process ready to play, and say which versions it has."""
    global _tournament
    _tournament = LoadedTournament(inputs)
    yield installed_versions()


def play_jobs(jobs: list[Job]) -> Iterator[WorldReady | Outcome]:
    """Play a batch of the loaded tournament."""
    for job in jobs:
        yield from _tournament.play(job)


def _check_python(inputs: WorkerInputs) -> None:
    """Refuse another Python's bytecode, which loads without complaint and then crashes."""
    if inputs.python == bytecode_version():
        return
    pickles = {f"agent {entrant.name!r}": entrant.pickled for entrant in inputs.entrants}
    pickles |= {file.name: file.content for file in inputs.files if file.suffix != ".py"}
    for name, pickled in pickles.items():
        if b"cloudpickle" in pickled:
            raise InputError(
                f"a worker has {bytecode_version()}, and cannot run the code of {name}, which was "
                f"sent from {inputs.python}; use the same Python everywhere, or put that code in a "
                ".py file"
            )


def _loaded(entrant: Entrant) -> AgentFactory:
    try:
        make = entrant.load()
    except InputError as error:
        raise InputError(f"on a worker: {error}; {_SAME_CODE}") from error
    if entrant.spec and source_fingerprint(make.agent, entrant.file) != entrant.fingerprint:
        raise InputError(
            f"agent {entrant.name!r}: a worker has other source for it than the run started with; "
            f"{_SAME_CODE}"
        )
    return make


def _sketch(setup: Setup) -> str:
    from causal_env.lab.sketching import sketch

    return json.dumps(asdict(sketch(setup)))


def described(error: BaseException) -> str:
    """Format a traceback, or only the message of an illegal choice, which the lab raises."""
    if isinstance(error, IllegalChoiceError):
        return f"IllegalChoiceError: {error}"
    frames = error.__traceback__ and error.__traceback__.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames)).rstrip()
    return without_middle(text, _LONGEST_TRACEBACK)
