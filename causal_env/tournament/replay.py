"""One episode in this process, to be looked at closely: played anew, or replayed from a store.

A replay needs no agent. The world is rebuilt from the stored scenario and seed, and the logged
experiments are run again, which gives the very samples that the agent saw.
"""

import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from causal_env.agent import Agent, Result
from causal_env.errors import InputError, one_of
from causal_env.files import UserFile
from causal_env.lab.bench import Bench
from causal_env.lab.episode import play
from causal_env.lab.episode_setup import Setup, set_up
from causal_env.lab.rows import Log, logged_experiment
from causal_env.lab.scenario import Scenario
from causal_env.lab.streams import STREAMS_VERSION
from causal_env.tournament.entrants import AgentTable, Entrant
from causal_env.tournament.execution.global_state import seed_global_generators
from causal_env.tournament.storage.configuration import Config
from causal_env.tournament.storage.earlier_formats import secrets_in
from causal_env.tournament.storage.results import StoredResults
from causal_env.tournament.storage.store import reading
from causal_env.tournament.storage.world_ids import is_python
from causal_env.usercode.shown_options import STAND_IN, revealed
from causal_env.worlds.sources.world_fingerprints import world_fingerprints


@dataclass(frozen=True)
class Logged:
    """A stored episode, its world, and its agent's entry in the configuration."""

    setup: Setup
    log: Log
    entry: dict[str, Any]

    def results(self) -> list[Result]:
        """Run the logged experiments again."""
        bench = Bench(self.setup, full_readout=self.log.episode["reference"])
        return [bench.run(logged_experiment(step, self.setup)) for step in self.log.steps[1:]]

    def agent_table(self, ask: Callable[[str], str]) -> AgentTable:
        """Return what loads the agent again, as its source is today. `ask` gives secrets."""
        name, use, options = self.log.episode["agent"], self.entry["use"], self.entry["options"]
        if use is None or STAND_IN in json.dumps(options):
            raise InputError(
                f"agent {name!r} was made of Python objects that only its script or notebook has; "
                "replay its log without --live"
            )
        options = {key: revealed(value, ask, key) for key, value in options.items()}
        return AgentTable(use=use, name=name, stream=self.entry.get("stream"), options=options)


def one_thread() -> Any:
    """Return a context in which linear algebra gives the same last digits as in a worker."""
    return threadpool_limits(1)


def play_here(setup: Setup, entrant: Entrant, watch: Callable[[Result], None]) -> tuple[Log, Agent]:
    """Play as a worker would, but in reach of a debugger, and return the agent too."""
    make = entrant.load()
    seed_global_generators(setup, entrant.stream)
    agent = make()
    with one_thread():
        return play(setup, agent, entrant.name, watch, stream=entrant.stream), agent


def find_logged(
    results: StoredResults,
    agent: str,
    episode: int,
    scenario: str | None = None,
    variant: str | None = None,
    trust: bool = False,
) -> Logged:
    """Fetch an episode and rebuild its world.

    The scenario and the variant may be left out where the study has only one. A world written in
    Python is code, which runs only with `trust`.
    """
    config, folder = results.config, results.folder
    if not config:
        raise InputError(f"{folder}: no episode has been played here")
    if config["streams_version"] != STREAMS_VERSION:
        raise InputError(
            f"{folder}: its episodes came from version {config['streams_version']} of the random "
            f"streams, and this causal-env has version {STREAMS_VERSION}; use the causal-env that "
            "played them, or read them with `causal-env export`"
        )
    agent = one_of("agent", agent, config["agents"])
    scenario = one_of("--scenario", scenario, config["scenarios"])
    variants = {v["variant"]: v for v in config["variants"] if v["scenario"] == scenario}
    variant = one_of("--variant", variant, variants)
    key = (scenario, variant, agent, episode)
    with reading(folder) as store:
        files = store.files()
    if (row := results.row_of(*key)) is None:
        raise InputError(
            f"{folder}: agent {agent!r} has not played episode {episode} of {scenario!r}; the "
            f"study's episodes run from 0 to {config['episodes'] - 1}"
        )
    with one_thread():
        setup = set_up(_restored(variants[variant], files, trust, folder), config["seed"], episode)
    for column in filter(row.get, ("traceback", "notes")):
        row[column] = secrets_in(config, column).hidden(row[column])
    return Logged(setup, Log(row, results.steps_of(*key)), config["agents"][agent])


def _restored(variant: Config, files: list[UserFile], trust: bool, folder: Path) -> Scenario:
    if not is_python(variant["settings"]["world"]):
        return Scenario.restore(variant["settings"], files)
    if not trust:
        raise InputError(
            f"{folder}: rebuilding this world runs Python code kept in these results; add --trust "
            "(trust=True) if you know where they come from"
        )
    scenario = Scenario.restore(variant["settings"], files)
    if "answers" not in variant:
        logging.getLogger(__name__).warning(
            "These results are of an earlier release. If a module or a file that this world reads "
            "has changed since, the samples shown are not the ones that the agent saw."
        )
    elif variant["answers"] != world_fingerprints(scenario.world)["answers"]:
        raise InputError(
            f"{folder}: this world's functions give other values than they did; restore the "
            "modules, files and environment variables that they read, and replay from the folder "
            "where the study was run"
        )
    return scenario
