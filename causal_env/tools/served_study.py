"""A study in which a model is one of the agents. Its rows are stored as a tournament's are."""

import secrets
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace

import numpy as np

from causal_env.errors import InputError
from causal_env.lab.episode_setup import set_up
from causal_env.lab.rows import Log, Row
from causal_env.lab.scenario import Scenario
from causal_env.settings import parse
from causal_env.study.run import configure
from causal_env.tools.visit import Visit
from causal_env.tournament.entrants import Entrant
from causal_env.tournament.execution.jobs import missing_from
from causal_env.tournament.execution.local import play_locally
from causal_env.tournament.execution.process import WorkerProcess
from causal_env.tournament.plan import Tournament, TournamentFile
from causal_env.tournament.replay import one_thread
from causal_env.tournament.storage.configuration import SERVED
from causal_env.tournament.storage.records import record
from causal_env.tournament.storage.store import Store
from causal_env.tournament.storage.world_ids import world_columns, worlds_of
from causal_env.tournament.sweeps import Variant
from causal_env.worlds.sources.world_fingerprints import world_fingerprints


@dataclass(frozen=True)
class Offering:
    """The worlds that a model is to play, and whether it has the belief."""

    scenario: Scenario
    seed: int
    episodes: int
    assisted: bool

    @classmethod
    def checked(
        cls, scenario: Scenario, seed: int | None, episodes: int | None, assisted: bool
    ) -> "Offering":
        """Check the settings. The seed is the truth, so by default it is one that nobody knows."""
        if assisted and scenario.has_diagram:
            raise InputError(
                f"scenario {scenario.name!r} gives the whole diagram, so no belief can assist"
            )
        given = {"scenarios": scenario, "seed": secrets.randbits(63) if seed is None else seed}
        if episodes is not None:
            given["episodes"] = episodes
        settings = parse(TournamentFile, given, "settings")
        offering = cls(scenario, settings.seed, settings.episodes, assisted)
        offering.visit(0)  # as before a tournament, so that a mistake shows at once
        return offering

    def name_for(self, model: str) -> str:
        """Return the name that a model is ranked under, unless it is given one."""
        return f"{model}+belief" if self.assisted else model

    def visit(self, episode: int) -> Visit:
        """Begin an episode. Its world is drawn to the same last digits as in a tournament."""
        with one_thread():
            return Visit(set_up(self.scenario, self.seed, episode), self.assisted)


class ServedStudy:
    """An open store, which the model has joined as an agent.

    Attributes
    ----------
    unplayed
        The episodes that the model had never begun, when it joined.
    """

    def __init__(self, store: Store, offering: Offering, agent: str) -> None:
        self._store, self._offering, self._agent = store, offering, agent
        scenario, options = offering.scenario, {"assisted": True} if offering.assisted else {}
        declared = SimpleNamespace(repeatable=False)
        model = Entrant(agent, agent, SERVED, stream=agent, options=options, declared=declared)
        tournament = Tournament(
            name=scenario.name,
            description="",
            seed=offering.seed,
            episodes=offering.episodes,
            timeout=store.config().get("timeout", TournamentFile.model_fields["timeout"].default),
            scenarios=(scenario,),
            variants=(Variant(scenario, {}, world_fingerprints(scenario.world)),),
            entrants=(model,),
            metrics=(),
        )
        with WorkerProcess() as process:  # it starts only to check a study's built-in agents
            configure(store, tournament, process, partial(play_locally, process, 1))
        self._worlds = worlds_of(store.config())[scenario.name, ""]
        self.unplayed: list[int] = np.flatnonzero(missing_from(store, tournament)).tolist()

    def save(self, log: Log, sketch: str | None) -> None:
        """Store an episode as it stands, so that not even a killed server forgets an attempt."""
        row: Row = {"model": self._agent} | log.episode
        row.update(world_columns(self._offering.seed, self._worlds, row["episode"]))
        row.update(variant="", agent=self._agent, reference=False, assisted=self._offering.assisted)
        self._store.add([record(Log(row, log.steps), sketch)])

    def keep(self, visit: Visit) -> None:
        """Save a visit or, if the lab has failed in it, drop it: that is no fault of the model."""
        if visit.is_void:
            key = self._offering.scenario.name, "", self._agent, visit.setup.episode
            self._store.configure(self._store.config(), drop=[key])
        else:
            self.save(visit.rows(), visit.sketch)
