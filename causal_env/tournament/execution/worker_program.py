"""The program in a worker process, the only place where a tournament's agents play.

It reads its inputs, then batches of jobs. For each job it sends `Built`, then a `Record` an agent,
so its `Worker` always knows whose turn it is. If it crashes or is stopped for time, the last thing
that it sends is the stack, as text.
"""

import faulthandler
import functools
import json
import os
import pickle
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from causal_env.errors import IllegalChoiceError, InputError
from causal_env.lab.episode import Log, Row, failed, play
from causal_env.lab.episode_setup import Setup, set_up
from causal_env.lab.scenario import Scenario
from causal_env.tournament.entrants import AgentFactory, Entrant
from causal_env.tournament.execution.global_state import seed_global_generators
from causal_env.tournament.execution.jobs import Job, WorkerInputs, this_build
from causal_env.tournament.storage.columns import SKETCHED_EPISODES, Record, record
from causal_env.usercode.fingerprints import imports_fingerprint, source_fingerprint

CLOCK_RESTARTED = "clock restarted"
_LONGEST_TRACEBACK = 20_000
_SAME_CODE = "install the same code everywhere, and leave it unchanged during a run"


class Built(NamedTuple):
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


class Clock:
    """Times an episode, anew whenever it imports a module that this process has not seen.

    Otherwise the agent that plays first in a fresh worker would pay for loading SciPy, and one
    agent's crash could make the next one time out. It hears of imports as a `sys.meta_path` finder
    that finds nothing.
    """

    def __init__(self, announce: Callable[[], None]) -> None:
        self._announce = announce
        self._seen: set[str] = set()
        self._began: float | None = None
        sys.meta_path.insert(0, self)

    def start(self) -> None:
        self._began = time.perf_counter()

    def stop(self) -> float:
        began, self._began = self._began, None
        return time.perf_counter() - began if began else 0.0

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if self._began and name not in self._seen:
            self._seen.add(name)
            self._announce()
            self.start()


class Player:
    """A worker's inputs, unpacked."""

    def __init__(self, inputs: WorkerInputs, clock: Clock) -> None:
        if inputs.build != this_build():
            raise InputError(
                f"a worker has another causal-env than the run started with; {_SAME_CODE}"
            )
        self._kit, self._clock = inputs, clock
        with np.errstate():
            self._makers = [_loaded(entrant) for entrant in inputs.entrants]
            self._samples = [make() for make in self._makers]
        if inputs.imports != imports_fingerprint(inputs.files):
            raise InputError(
                "a module that a world's file imports is missing or differs on a worker; "
                f"{_SAME_CODE}"
            )
        self._scenario = functools.cache(
            lambda v: Scenario.restore(inputs.variants[v][1], inputs.files)
        )

    def play(self, job: Job) -> Iterator[Built | Record]:
        """Build a world once, and play each of the job's entrants in it."""
        inputs, scenario = self._kit, self._scenario(job.variant)
        variant = {"variant": inputs.variants[job.variant][0]}
        references = [scenario.is_reference(sample) for sample in self._samples]
        setup = set_up(scenario, inputs.seed, job.episode)
        drawn = _sketch(setup) if job.episode < SKETCHED_EPISODES else None
        # Making this row computes the floor, outside any agent's time.
        yield Built(failed(setup, "", "error", "", 0).episode | variant, references, drawn)
        for e in job.entrants:
            log = self._attempt(setup, self._makers[e], inputs.entrants[e].name)
            yield record(log.episode | variant | {"reference": references[e]}, log.steps, drawn)

    def _attempt(self, setup: Setup, make: AgentFactory, name: str) -> Log:
        """Play an episode, whatever its agent raises."""
        seed_global_generators(setup, name)
        self._clock.start()
        began, timeout = time.perf_counter(), self._kit.timeout
        try:
            with np.errstate():  # an agent's np.seterr ends with its episode
                log = play(setup, make(), name)
        except BaseException as error:
            log = failed(setup, name, "error", described(error), time.perf_counter() - began)
        if self._clock.stop() > timeout:
            return failed(setup, name, "timeout", out_of_time(timeout), time.perf_counter() - began)
        return log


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
    half = _LONGEST_TRACEBACK // 2
    return text if len(text) <= _LONGEST_TRACEBACK else f"{text[:half]} [...] {text[-half:]}"


def _take_over_pipes() -> tuple[Callable[[], object], Callable[[object], None]]:
    """Keep the standard streams for messages. What agents print goes to standard error."""
    inbox, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    _silence(0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    faulthandler.enable(outbox, all_threads=False)
    if sys.platform != "win32":
        faulthandler.register(signal.SIGUSR1, outbox, all_threads=False, chain=True)
        os.register_at_fork(after_in_child=lambda: _silence(inbox.fileno(), outbox.fileno()))

    def send(message: object) -> None:
        outbox.write(pickle.dumps(message))
        outbox.flush()

    return functools.partial(pickle.load, inbox), send


def _silence(*descriptors: int) -> None:
    with Path(os.devnull).open("r+b") as nothing:
        for descriptor in descriptors:
            os.dup2(nothing.fileno(), descriptor)


def main() -> None:
    """Serve until the pipe closes."""
    receive, send = _take_over_pipes()
    with suppress(EOFError, BrokenPipeError):
        try:
            inputs = receive()
            assert isinstance(inputs, WorkerInputs)
            player = Player(inputs, Clock(lambda: send(CLOCK_RESTARTED)))
            while isinstance(jobs := receive(), list):
                for job in jobs:
                    for message in player.play(job):
                        send(message)
        except InputError as error:
            send(error)
