"""From a tournament file, or the same settings in Python, to a tournament checked in full."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pydantic

from causal_env.catalog import find_file, is_tournament
from causal_env.errors import InputError, unknown
from causal_env.files import UserFile
from causal_env.lab.scenario import Scenario, load_scenario
from causal_env.settings import Settings, parse, read_toml
from causal_env.tournament.entrants import AgentTable, Entrant
from causal_env.tournament.execution.loading import Loader
from causal_env.tournament.execution.process import WorkerProcess
from causal_env.tournament.metrics import Metric, check_names
from causal_env.tournament.sweeps import Variant, copies, split_keys, sweep_points
from causal_env.usercode.fingerprints import this_build

Scenarios = str | Path | Scenario | Sequence[str | Path | Scenario]

MAX_EPISODES = 10_000_000

_Options = Mapping[str, dict[str, Any]]


class TournamentFile(Settings):
    """A tournament's settings; docs/tournaments.md explains each key."""

    description: str = ""
    seed: int = 0
    episodes: int = pydantic.Field(100, ge=1, le=MAX_EPISODES)
    timeout: float = pydantic.Field(60, gt=0, allow_inf_nan=True)
    scenarios: list[str | Path | pydantic.InstanceOf[Scenario]] = pydantic.Field(min_length=1)
    agents: list[AgentTable] | None = pydantic.Field(None, min_length=1)
    sweep: dict[str, Any] = pydantic.Field(default_factory=dict)
    metrics: list[str | Callable[..., Any]] = pydantic.Field(default_factory=list)
    skip_mismatches: bool = False

    @pydantic.field_validator("scenarios", "agents", "metrics", mode="before")
    @classmethod
    def _one_or_more(cls, given: Any) -> Any:
        is_one = isinstance(given, str | Mapping | Scenario | type)
        return list(given) if isinstance(given, Iterable) and not is_one else [given]


@dataclass(frozen=True)
class Tournament:
    """Every agent in the same worlds, ready to play on any machine that has the same `build`."""

    name: str
    description: str
    seed: int
    episodes: int
    timeout: float
    scenarios: tuple[Scenario, ...]
    variants: tuple[Variant, ...]
    entrants: tuple[Entrant, ...]
    metrics: tuple[Metric, ...]
    build: str = field(default_factory=this_build)

    def lineups(self) -> dict[tuple[str, str, str], tuple[int, int]]:
        """Map who plays where, by scenario, variant and agent, to the positions of the last two."""
        return {
            (variant.scenario.name, variant.label, entrant.name): (v, e)
            for v, variant in enumerate(self.variants)
            for e, entrant in enumerate(self.entrants)
            if variant.scenario.name not in entrant.skips
        }

    def files(self) -> list[UserFile]:
        """Return the users' files of worlds, agents and metrics."""
        files = [file for variant in self.variants for file in variant.scenario.files()]
        files += [entrant.file for entrant in self.entrants if entrant.file]
        files += [metric.file for metric in self.metrics if metric.file]
        return list({file.digest: file for file in files}.values())


def plan_tournament(
    process: WorkerProcess,
    scenarios: Scenarios,
    changes: Mapping[str, Any] | None = None,
    **given: Any,
) -> Tournament:
    """Check everything that can be checked before the first episode.

    Parameters
    ----------
    process
        Where agents and metrics are loaded.
    scenarios
        A tournament's name or file, or one or more scenarios.
    changes
        New values for dotted keys, which the sweep then leaves alone.
    given
        Keys of a tournament file. Those that are not None replace the file's.

    Examples
    --------
    >>> with WorkerProcess() as process:
    ...     plan = plan_tournament(process, "line", agents="aci", sweep={"lab.budget": [1, 2]})
    >>> [variant.label for variant in plan.variants]
    ['lab.budget=1', 'lab.budget=2']
    """
    given = {key: value for key, value in given.items() if value is not None}
    path = find_file(scenarios) if isinstance(scenarios, str | Path) else None
    if path and is_tournament(path):
        table = read_toml(path)
        parse(TournamentFile, table, str(path))
    else:
        path, table = None, {}
        given["scenarios"] = scenarios
    settings = parse(TournamentFile, table | given, "tournament")

    @contextmanager
    def reading(key: str) -> Iterator[Path]:
        """Give the folder that a key's paths start from, and name its file in errors."""
        file = path if key not in given else None
        try:
            yield file.parent if file else Path()
        except InputError as error:
            if file or key == "sweep":
                error.args = (f"{file}: {key}: {error}" if file else f"{key}: {error}",)
            raise

    loader = Loader(process, settings.timeout)
    changed_keys, changed_options = split_keys(changes or {})
    with reading("scenarios") as folder:
        loaded = [load_scenario(scenario, folder) for scenario in settings.scenarios]
    if changed_keys:
        loaded = [scenario.changed(changed_keys) for scenario in loaded]
    _check_distinct("scenario", [scenario.name for scenario in loaded], 'name = "..."')
    with reading("sweep") as folder:
        swept_keys, swept_options = split_keys(settings.sweep)
        points = sweep_points(_without(swept_keys, changed_keys))
        variants = [Variant.of(scenario, point, folder) for scenario in loaded for point in points]
    with reading("metrics") as folder:
        metrics = [loader.load_metric(metric, folder) for metric in settings.metrics]
        check_names(metrics, [variant.scenario.goal for variant in variants])
    with reading("agents") as folder:
        entrants: list[Entrant] = []
        for agent in settings.agents or _default_agents(variants):
            entrants += _entrants(agent, changed_options, swept_options, folder, loader)
        renaming = 'NAME=SPEC or { use = ..., name = "..." }'
        _check_distinct("agent", [entrant.name for entrant in entrants], renaming)
    _check_entered(changed_options, entrants)
    # A file may sweep the options of an agent that this run leaves out.
    if "sweep" in given or "agents" not in given:
        with reading("sweep"):
            _check_entered(swept_options, entrants)
    entrants = _with_skips(entrants, variants, loader, settings)
    unplayed = frozenset.intersection(*(entrant.skips for entrant in entrants))
    loaded = [scenario for scenario in loaded if scenario.name not in unplayed]
    return Tournament(
        name=path.stem if path else "-".join(scenario.name for scenario in loaded),
        description=settings.description,
        seed=settings.seed,
        episodes=settings.episodes,
        timeout=settings.timeout,
        scenarios=tuple(loaded),
        variants=tuple(
            replace(variant, fingerprints=loader.fingerprints(variant.scenario))
            for variant in variants
            if variant.scenario.name not in unplayed
        ),
        entrants=tuple(entrants),
        metrics=tuple(metrics),
    )


def _default_agents(variants: Sequence[Variant]) -> list[AgentTable]:
    scenarios = [variant.scenario for variant in variants]
    first, *others = (each.goal_type.usual_agents(each.lab.start) for each in scenarios)
    specs = [spec for spec in first if all(spec in other for other in others)]
    if not specs:
        goals = " and ".join(dict.fromkeys(repr(each.goal) for each in scenarios))
        raise InputError(f"no built-in agent is a default for {goals}; name the agents to play")
    return [AgentTable.model_validate(spec) for spec in specs]


def _without(table: Mapping[str, Any], keys: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key not in keys}


def _check_entered(options: _Options, entrants: Sequence[Entrant]) -> None:
    names = {entrant.family for entrant in entrants}
    for name, own in options.items():
        if name not in names:
            raise InputError(f"agents.{name}.{next(iter(own))}: {unknown('agent', name, names)}")


def _entrants(
    table: AgentTable, changed: _Options, swept: _Options, folder: Path, loader: Loader
) -> Iterator[Entrant]:
    """Enter an agent with its changed options or, if any are swept, its copies."""
    family = table.name or loader.load(table, folder).name
    options = table.options | changed.get(family, {})
    sweep = _without(swept.get(family, {}), changed.get(family, {}))
    for name, own, point in copies(family, sweep):
        entrant = loader.enter(table.model_copy(update={"options": options | own}), folder)
        # A copy's name shows its values, so it is given only once they are known to be no secrets.
        if hidden := entrant.hidden.intersection(point):
            raise InputError(
                f"agent {family!r}: its copies' names would show {min(hidden)}, which may be "
                f"a secret; to sweep it, set shown_options = {{{min(hidden)!r}}} in its class"
            )
        yield replace(entrant, name=name, point=point) if point else entrant


def _with_skips(
    entrants: list[Entrant], variants: Sequence[Variant], loader: Loader, settings: TournamentFile
) -> list[Entrant]:
    """Refuse, or have an entrant skip, each scenario that does not suit it in every variant."""
    skips: dict[str, set[str]] = {entrant.name: set() for entrant in entrants}
    every_scenario = {variant.scenario.name for variant in variants}
    for variant in variants:
        for name, error in loader.mismatches(variant.scenario, settings.seed, entrants).items():
            skips[name].add(variant.scenario.name)
            if not settings.skip_mismatches or skips[name] == every_scenario:
                raise error
    return [replace(entrant, skips=frozenset(skips[entrant.name])) for entrant in entrants]


def _check_distinct(kind: str, names: Sequence[str], renaming: str) -> None:
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"two {kind}s are called {name!r}; drop one, or rename it with {renaming}")
