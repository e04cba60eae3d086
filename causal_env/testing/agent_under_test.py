"""The agent under test, and the worlds that it is tested in."""

import functools
import importlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from causal_env.lab.episode_setup import Setup, set_up
from causal_env.lab.scenario import Scenario, load_scenario
from causal_env.testing.faults import Fault, own_files
from causal_env.testing.isolation import isolated
from causal_env.testing.trials import Played, Run, Trial
from causal_env.tournament.entrants import AgentFactory, AgentTable, enter
from causal_env.tournament.execution.global_state import global_generators_kept

RESET_IT = "Set everything that an episode changes in reset(), after super().reset(...)."

_SMALL = {"lab.observations": 500, "lab.samples": 200}
_AWKWARD: dict[str, Any] = {"world.costs": [0, 1, 3], "world.forbidden_share": 0.3}
_ORIENTING: list[tuple[str, dict[str, float]]] = [
    ("chordal", {"world.variables": 7}),
    ("standard", {"world.variables": 12, "world.edge_probability": 0.25}),
]
_CONFOUNDED: list[tuple[str, dict[str, float]]] = [
    ("confounded", {"world.variables": 7}),
    ("confounded", {"world.variables": 9}),
]


class AgentUnderTest:
    """An agent, and the scenarios that suit it."""

    def __init__(
        self, table: AgentTable, scenario: str | Path | Scenario | None, timeout: float
    ) -> None:
        entrant, sample = enter(table)
        self._make = AgentFactory(type(sample), table.options)
        self.agent, self.files = type(sample), own_files(type(sample))
        self._entrant, self._timeout = entrant, timeout
        self._confounded, self._own_scenario = "diagram" in sample.needs, scenario is not None
        if scenario is None:
            self.worlds = _default_worlds(self._confounded, awkward=False)
            self.worlds[0].scenario.check_suits(sample, entrant.name)
        else:
            chosen = load_scenario(scenario)
            chosen.check_suits(sample, entrant.name)
            self.worlds = _draw([chosen], 6)

    def awkward_worlds(self) -> Sequence[Setup]:
        """Return worlds with free and forbidden variables, unless the user chose the scenario."""
        return () if self._own_scenario else _default_worlds(self._confounded, awkward=True)

    def run(self, trial: Trial) -> list[Played] | Fault:
        """Play a trial, up to its first fault."""
        for setup in trial.setups:
            _ = setup.floor  # cached, outside the agent's time
        return isolated(Run(self._entrant, self._make, trial), self._timeout, self.files)

    @functools.cached_property
    def baseline(self) -> list[Played] | Fault:
        """The plain worlds in order, each with a new instance."""
        mend = "To debug it, add breakpoint() and run causal-env play SCENARIO --agent SPEC."
        played = self.run(Trial(self.worlds, mend))
        # Later trials are forked from here, and are spared the seconds that a library takes.
        with global_generators_kept():
            for episode in [] if isinstance(played, Fault) else played:
                for name in episode.imported:
                    with suppress(Exception):
                        importlib.import_module(name)
        return played

    @functools.cached_property
    def backwards(self) -> list[Played] | Fault:
        """The plain worlds, played last to first and listed first to last."""
        played = self.run(Trial(self.worlds[::-1], RESET_IT))
        return played if isinstance(played, Fault) else played[::-1]


@functools.cache
def _default_worlds(confounded: bool, awkward: bool) -> Sequence[Setup]:
    """Draw small worlds once. Agents play them in other processes, so none can spoil them."""
    changes = _SMALL | (_AWKWARD if awkward else {})
    homes = _CONFOUNDED if confounded else _ORIENTING
    scenarios = [load_scenario(name).changed(changes | keys) for name, keys in homes]
    return _draw(scenarios, 4 if awkward else 6)


def _draw(scenarios: Sequence[Scenario], count: int) -> Sequence[Setup]:
    return tuple(set_up(scenarios[i % len(scenarios)], 0, i) for i in range(count))


def with_rules(setup: Setup, rules: Mapping[str, Any]) -> Setup:
    """Return the same world under another budget or step limit."""
    return replace(setup, scenario=setup.scenario.changed(rules))
