"""From a tournament file, or the same settings in Python, to a tournament checked in full."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pydantic

from causal_env.catalog import find_file, is_tournament
from causal_env.errors import InputError
from causal_env.files import UserFile
from causal_env.lab.scenario import Scenario, load_scenario
from causal_env.settings import Settings, parse, read_toml
from causal_env.tournament.entrants import AgentTable, Entrant
from causal_env.tournament.execution.loading import Loader
from causal_env.tournament.sweeps import Variant, sweep_points, variant_at

Scenarios = str | Path | Scenario | Sequence[str | Path | Scenario]

MAX_EPISODES = 10_000_000


class TournamentFile(Settings):
    """A tournament's settings; docs/tournaments.md explains each key."""

    description: str = ""
    seed: int = 0
    episodes: int = pydantic.Field(100, ge=1, le=MAX_EPISODES)
    timeout: float = pydantic.Field(60, gt=0, allow_inf_nan=True)
    scenarios: list[Any]
    agents: list[AgentTable] | None = None
    sweep: dict[str, Any] = pydantic.Field(default_factory=dict)

    @pydantic.field_validator("scenarios", "agents", mode="before")
    @classmethod
    def _one_or_more(cls, given: Any) -> Any:
        single = isinstance(given, str | Mapping | Scenario | type) or not isinstance(
            given, Iterable
        )
        if not (listed := [given] if single else list(given)):
            raise ValueError("list at least one")
        return listed

    @pydantic.field_validator("scenarios")
    @classmethod
    def _names_or_files(cls, scenarios: list[Any]) -> list[Any]:
        for scenario in scenarios:
            if not isinstance(scenario, str | Path | Scenario):
                raise ValueError(f"give a scenario's name or file, not {scenario!r:.60}")
        return scenarios


@dataclass(frozen=True)
class Tournament:
    """Every agent in the same worlds, resolved and ready to play."""

    name: str
    description: str
    seed: int
    episodes: int
    timeout: float
    scenarios: tuple[Scenario, ...]
    variants: tuple[Variant, ...]
    entrants: tuple[Entrant, ...]

    def files(self) -> list[UserFile]:
        """Return the users' world and agent files."""
        files = [file for variant in self.variants for file in variant.scenario.files()]
        files += [entrant.file for entrant in self.entrants if entrant.file]
        return list({file.digest: file for file in files}.values())


def plan_tournament(scenarios: Scenarios = "quickstart", **given: Any) -> Tournament:
    """Check everything that can be checked before the first episode.

    Parameters
    ----------
    scenarios
        A tournament's name or file, or one or more scenarios.
    given
        Keys of a tournament file. Those that are not None replace the file's.

    Examples
    --------
    >>> tournament = plan_tournament("line", agents=["aci"], sweep={"lab.budget": [1, 2]})
    >>> [variant.label for variant in tournament.variants]
    ['lab.budget=1', 'lab.budget=2']
    """
    given = {key: value for key, value in given.items() if value is not None}
    path = find_file(scenarios) if isinstance(scenarios, str | Path) else None
    if path and is_tournament(path):
        table = read_toml(path)
        parse(TournamentFile, table, str(path))
    else:
        path, table, given = None, {}, {"scenarios": scenarios, **given}
    settings = parse(TournamentFile, table | given, "tournament")

    @contextmanager
    def reading(key: str) -> Iterator[Path]:
        """Give the folder that a key's paths start from, and name its file in errors."""
        file = path if key not in given else None
        try:
            yield file.parent if file else Path()
        except InputError as error:
            place = f"{file}: {key}: " if file else "sweep: " * (key == "sweep")
            raise type(error)(f"{place}{error}") from error

    with Loader(settings.timeout) as loader, loader.rehearsing():
        with reading("scenarios") as folder:
            loaded = tuple(load_scenario(scenario, folder) for scenario in settings.scenarios)
            _check_distinct("scenario", [scenario.name for scenario in loaded], 'name = "..."')
        with reading("sweep") as folder:
            points = sweep_points(settings.sweep)
            variants = tuple(variant_at(s, point, folder) for s in loaded for point in points)
        with reading("agents") as folder:
            tables = settings.agents or _default_agents(variants)
            entrants = _entrants(tables, variants, folder, loader)
        for variant in variants:
            loader.check_first_world(variant.scenario, settings.seed)
    return Tournament(
        name=path.stem if path else "-".join(scenario.name for scenario in loaded),
        description=settings.description,
        seed=settings.seed,
        episodes=settings.episodes,
        timeout=settings.timeout,
        scenarios=loaded,
        variants=variants,
        entrants=entrants,
    )


def _default_agents(variants: Sequence[Variant]) -> list[AgentTable]:
    goal, *others = dict.fromkeys(variant.scenario.goal_type for variant in variants)
    specs = [spec for spec in goal.agents if all(spec in other.agents for other in others)]
    if not specs:
        goals = " and ".join(repr(each.name) for each in (goal, *others))
        raise InputError(f"no built-in agent is a default for {goals}; name the agents to play")
    return [AgentTable.model_validate(spec) for spec in specs]


def _entrants(
    tables: Sequence[AgentTable], variants: Sequence[Variant], folder: Path, loader: Loader
) -> tuple[Entrant, ...]:
    entrants = []
    for table in tables:
        entrant, declared = loader.enter(table, folder)
        for variant in variants:
            variant.scenario.check_suits(declared, entrant.name)
        entrants.append(entrant)
    _check_distinct("agent", [entrant.name for entrant in entrants], '{ use = ..., name = "..." }')
    return tuple(entrants)


def _check_distinct(kind: str, names: Sequence[str], renaming: str) -> None:
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"two {kind}s are called {name!r}; drop one, or rename it with {renaming}")
