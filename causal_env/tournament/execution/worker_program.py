"""What a worker's process runs, the only place where a tournament's agents play.

Before each agent and each metric it sends a `Turn`, so its `Worker` always knows what to store
if the process ends. After an agent's last metric it sends the episode's `Record`.
"""

import time
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from causal_env.agent import Agent
from causal_env.catalog import load_agent
from causal_env.errors import IllegalChoiceError, InputError, LabError
from causal_env.lab.episode import play
from causal_env.lab.episode_setup import Setup, set_up
from causal_env.lab.rows import Log, failed
from causal_env.tournament.entrants import Entrant
from causal_env.tournament.execution.global_state import seed_global_generators, settings_kept
from causal_env.tournament.execution.jobs import Job
from causal_env.tournament.execution.loading import building
from causal_env.tournament.metrics import as_number, finished
from causal_env.tournament.plan import Tournament
from causal_env.tournament.storage.configuration import resolved_config
from causal_env.tournament.storage.records import Record, record, sketch_json
from causal_env.tournament.storage.world_ids import world_columns, worlds_of
from causal_env.usercode.clock import clock
from causal_env.usercode.fingerprints import source_fingerprint, this_build
from causal_env.usercode.secret_options import Secrets
from causal_env.wording import cause, without_middle
from causal_env.worlds.sources.world_fingerprints import world_fingerprints

_LONGEST_TRACEBACK = 20_000
_LONGEST_METRIC_ERROR = 500
_SAME_CODE = "install the same code everywhere, and leave it unchanged during a run"


@dataclass(frozen=True)
class Turn:
    """The time of an agent, or of one of its metrics, starts.

    Attributes
    ----------
    so_far
        The episode as it stands: a failure, until its agent has finished.
    """

    so_far: Record
    metric: str | None = None


def with_metric_error(episode: Record, metric: str, problem: str) -> Record:
    """Add a line to an episode's ``metric_errors``."""
    line = f"{metric}: {without_middle(problem, _LONGEST_METRIC_ERROR)}"
    earlier = episode.row.get("metric_errors")
    return episode.changed(metric_errors=f"{earlier}\n{line}" if earlier else line)


class LoadedTournament:
    """A tournament whose agents and metrics are loaded, each within so many `seconds`."""

    def __init__(self, tournament: Tournament, seconds: float) -> None:
        if tournament.build != this_build():
            raise InputError(f"a worker has {this_build()}, not {tournament.build}; {_SAME_CODE}")
        self._tournament, self._loading_seconds = tournament, seconds
        self._worlds = worlds_of(resolved_config(tournament))
        self._secrets = Secrets(frozenset().union(*(e.secrets.texts for e in tournament.entrants)))
        self._makers, self._metrics = {}, {}
        for entrant in tournament.entrants:
            doing = f"agent {entrant.name!r}: loading on a worker"
            with clock.limited(seconds, doing), np.errstate():
                self._makers[entrant.name] = _loaded(entrant)
        for metric in tournament.metrics:
            with clock.limited(seconds, f"metric {metric.name!r}: loading"):
                self._metrics[metric.name] = metric.load()
        self._checked_variants: set[int] = set()

    def play(self, job: Job) -> Iterator[Turn | Record]:
        """Build a world once, and play each of the job's entrants in it."""
        variant = self._tournament.variants[job.variant]
        scenario, seed = variant.scenario, self._tournament.seed
        with building(scenario, job.episode, self._loading_seconds):
            is_new = job.variant not in self._checked_variants
            if is_new and world_fingerprints(scenario.world) != variant.fingerprints:
                raise InputError(
                    f"scenario {scenario.name!r}: what its functions import or read differs on a "
                    f"worker; {_SAME_CODE}"
                )
            self._checked_variants.add(job.variant)
            setup = set_up(scenario, seed, job.episode)
        worlds = self._worlds[scenario.name, variant.label]
        place = {"variant": variant.label, **world_columns(seed, worlds, job.episode)}
        sketch = sketch_json(setup)
        # Making this row computes the floor, outside any agent's time.
        failure = failed(setup, "", "error", "", 0)
        with clock.limited(self._tournament.timeout):
            for entrant in (self._tournament.entrants[e] for e in job.entrants):
                reference = scenario.is_reference(entrant.declared)
                who = place | {"agent": entrant.name, "reference": reference}
                yield Turn(record(failure, sketch, **who))
                log, agent = self._attempt(setup, entrant)
                log.episode.update(self._secrets.hidden_in(log.episode), **who)
                episode = record(log, sketch)
                if agent is not None:
                    episode = episode.changed(**dict.fromkeys(self._metrics))
                    for name in self._metrics:
                        yield Turn(episode, name)
                        episode = self._measured(episode, name, setup, agent, log)
                del agent
                yield episode

    def _attempt(self, setup: Setup, entrant: Entrant) -> tuple[Log, Agent | None]:
        """Play an episode, whatever its agent raises. Also return the agent, if it finished."""
        seed_global_generators(setup, entrant.stream)
        began = time.perf_counter()
        try:
            with settings_kept():
                agent = self._makers[entrant.name]()
                return play(setup, agent, entrant.name, stream=entrant.stream), agent
        except LabError as error:
            raise type(error)(self._secrets.hidden(str(error))) from None
        except BaseException as error:
            seconds = time.perf_counter() - began
            return failed(setup, entrant.name, "error", described(error), seconds), None

    def _measured(self, episode: Record, name: str, setup: Setup, agent: Agent, log: Log) -> Record:
        """Add a metric's value to an episode, or why it has none."""
        argument = finished(setup, agent, log.episode)
        seed_global_generators(setup, f"metric {name}")
        try:
            with settings_kept():
                return episode.changed(**{name: as_number(self._metrics[name](argument))})
        except BaseException as error:
            return with_metric_error(episode, name, self._secrets.hidden(_in_a_line(error)))


_tournament: LoadedTournament


def load(tournament: Tournament, seconds: float) -> Iterator[bool]:
    """Make this process ready to play, and say so."""
    global _tournament
    _tournament = LoadedTournament(tournament, seconds)
    yield True


def play_jobs(jobs: list[Job]) -> Iterator[Turn | Record]:
    """Play a batch of the loaded tournament."""
    for job in jobs:
        yield from _tournament.play(job)


def _loaded(entrant: Entrant) -> Callable[[], Agent]:
    try:
        entrant.sample()  # what an agent loads once, such as a model, is then off its clock
    except InputError as error:
        raise InputError(f"on a worker: {error}; {_SAME_CODE}") from error
    spec, file = entrant.spec, entrant.file
    if spec and source_fingerprint(load_agent(spec, file), file) != entrant.fingerprint:
        raise InputError(f"agent {entrant.name!r}: a worker has other source for it; {_SAME_CODE}")
    return entrant.load()


def _in_a_line(error: BaseException) -> str:
    """Give a metric's error, and the line of the metric that led to it."""
    if isinstance(error, InputError):
        return str(error).partition("\n")[0]
    frames = traceback.extract_tb(error.__traceback__)  # the first is this module's
    place = f" ({frames[1].filename}, line {frames[1].lineno})" if len(frames) > 1 else ""
    return cause(described(error)) + place


def described(error: BaseException) -> str:
    """Format a traceback, or only the message of an illegal choice, which the lab raises."""
    if isinstance(error, IllegalChoiceError):
        return f"IllegalChoiceError: {error}"
    frames = error.__traceback__.tb_next if error.__traceback__ else None
    text = "".join(traceback.format_exception(type(error), error, frames)).rstrip()
    return without_middle(text, _LONGEST_TRACEBACK)
