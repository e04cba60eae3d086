"""A scenario: how worlds are drawn, the lab's rules, and the score's weights."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic

from causal_env.agent import Agent
from causal_env.catalog import find_file, is_tournament
from causal_env.discovery.learning import Learner
from causal_env.errors import InputError, unknown
from causal_env.files import UserFile
from causal_env.goals.by_name import all_goals, goal_named
from causal_env.goals.goal import Goal
from causal_env.settings import Settings, files_in, parse, read_toml
from causal_env.worlds.sources.kinds import AnySource

MAX_CELLS = 50_000_000
"""The most numbers in one table of observations or samples: 400 MB."""

NEEDS = ("full-readout", "diagram")

Share = Annotated[float, pydantic.Field(ge=0, le=1)]


class Rules(Settings):
    """The ``[lab]`` table; docs/scenarios.md explains each key."""

    readout: Literal["response", "all"] = "response"
    evidence: Literal["samples", "exact"] = "samples"
    start: Literal["essential", "learned", "none", "diagram"] = "essential"
    learner: Learner = "orders"
    observations: int = pydantic.Field(2500, ge=2)
    samples: int = pydantic.Field(1000, ge=1)
    max_targets: int = pydantic.Field(1, ge=1)
    names: Literal["hidden", "real"] = "hidden"
    max_steps: int | None = pydantic.Field(None, ge=1)
    budget: float = pydantic.Field(math.inf, ge=0, allow_inf_nan=True)
    spare_budget: float | None = pydantic.Field(None, ge=0)
    values: tuple[float, float] | None = None
    fewest_samples: int | None = pydantic.Field(None, ge=1)
    sample_cost: float = pydantic.Field(0, ge=0)
    shift: float = pydantic.Field(0, ge=0)
    drift: float = pydantic.Field(0, ge=0)
    efficacy: tuple[Share, Share] = (1, 1)
    measurement_error: float = pydantic.Field(0, ge=0, lt=1)
    may_be_confounded: bool | None = None

    @pydantic.field_validator("values", "efficacy")
    @classmethod
    def _low_then_high(cls, values: tuple[float, float] | None) -> tuple[float, float] | None:
        if values and values[0] > values[1]:
            raise ValueError(f"give [low, high], not {list(values)}")
        return values

    @pydantic.model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if self.least_samples > self.samples:
            raise ValueError(f"fewest_samples cannot be above samples, which is {self.samples}")
        for key in ("measurement_error", "may_be_confounded"):
            if getattr(self, key) and self.start not in ("none", "learned"):
                raise ValueError(f'{key} needs start = "none" or "learned"')
        if self.measurement_error and self.evidence == "exact":
            raise ValueError('evidence = "exact" leaves no room for measurement_error')
        return self

    @property
    def least_samples(self) -> int:
        """The fewest samples that an experiment may ask for."""
        return self.fewest_samples or self.samples


class Weights(Settings):
    """The ``[score]`` table."""

    wrong_penalty: float = pydantic.Field(3, ge=0)
    cost_weight: float = pydantic.Field(0.25, ge=0)
    tolerance: float = pydantic.Field(0.2, gt=0)
    direction: Literal["max", "min"] = "max"


def _usual_goal(rules: Rules) -> str:
    if rules.start != "diagram":
        return "orient"
    return "identify" if rules.readout == "all" else "estimate"


class Scenario(Settings):
    """A checked scenario. It holds its files' contents, so it can travel to other machines.

    Examples
    --------
    >>> load_scenario("paper").changed({"lab.budget": 2}).lab.budget
    2.0
    """

    name: str
    description: str = ""
    world: AnySource
    lab: Rules = Rules()
    score: Weights = Weights()
    goal: str = pydantic.Field(default_factory=lambda given: _usual_goal(given.get("lab", Rules())))

    @pydantic.model_validator(mode="before")
    @classmethod
    def _with_the_goals_defaults(cls, table: Any) -> Any:
        goal = all_goals().get(str(table.get("goal"))) if isinstance(table, Mapping) else None
        return _merged({"lab": goal.lab_defaults}, table) if goal and goal.lab_defaults else table

    @pydantic.model_validator(mode="after")
    def _rules_suit_the_worlds(self) -> Self:
        lab, size = self.lab, self.world.largest()
        if self.world.has_confounders() and lab.start == "essential":
            raise ValueError(
                'worlds with hidden common causes need lab.start = "none", "learned" or "diagram"'
            )
        if reason := self.goal_type.refusal(self.world, lab.start, lab.readout):
            raise ValueError(f"the goal {self.goal!r} does not suit this scenario: {reason}")
        if lab.spare_budget is not None and self.goal_type.floor is Goal.floor:
            raise ValueError(f"lab.spare_budget: the goal {self.goal!r} has no floor; use budget")
        if lab.evidence == "exact":
            if not self.world.linear_gaussian():
                raise ValueError('lab.evidence = "exact" needs linear-Gaussian worlds')
            if lab.observations <= size or lab.least_samples < 3:
                raise ValueError(f"exact evidence needs over {size} observations, and 3 samples")
        if max(lab.observations, lab.samples) * size > MAX_CELLS:
            raise ValueError(
                f"a table may hold {MAX_CELLS:,} numbers; lower lab.observations or lab.samples"
            )
        return self

    @property
    def goal_type(self) -> type[Goal]:
        """The class of the goal."""
        return goal_named(self.goal)

    @property
    def has_diagram(self) -> bool:
        """Whether agents are given the whole causal diagram, so that no edge is open."""
        return self.lab.start == "diagram"

    @property
    def may_be_confounded(self) -> bool:
        """Whether agents are told that causes may be hidden. A diagram cannot keep that back."""
        if self.lab.may_be_confounded is None or self.has_diagram:
            return self.world.has_confounders()
        return self.lab.may_be_confounded

    def files(self) -> list[UserFile]:
        """Return the users' files that the scenario holds."""
        return files_in(self)

    def dump(self) -> dict[str, Any]:
        """Return every setting as plain data, with each file as its content's hash."""
        return self.model_dump(exclude={"description"})

    @classmethod
    def restore(cls, dumped: Mapping[str, Any], files: Iterable[UserFile]) -> Self:
        """Rebuild a scenario from its `dump` and its `files`."""
        return parse(cls, dumped, f"scenario {dumped['name']!r}", files=files)

    def changed(self, changes: Mapping[str, Any], folder: Path = Path()) -> Self:
        """Return the scenario with new values for dotted keys, such as ``"lab.budget"``."""
        table = self.model_dump(exclude_unset=True)
        for key, value in changes.items():
            for part in reversed(key.split(".")):
                value = {part: value}
            table = _merged(table, value)
        return parse(type(self), table, f"scenario {self.name!r}", folder, self.files())

    def is_reference(self, agent: type[Agent] | Agent) -> bool:
        """Return whether the agent is shown more than the scenario's other agents are."""
        return "full-readout" in agent.needs and self.lab.readout != "all"

    def check_suits(self, agent: type[Agent] | Agent, name: str) -> None:
        """Refuse an agent that cannot play this scenario."""
        _check_declarations(agent, name)
        if "diagram" in agent.needs and not self.has_diagram:
            raise InputError(
                f"agent {name!r} needs a diagram, which scenario {self.name!r} does not give; "
                "play it on a scenario such as 'confounded'"
            )
        if agent.goals is not None and self.goal not in agent.goals:
            raise InputError(
                f"agent {name!r} plays only for {' or '.join(map(repr, sorted(agent.goals)))}, but "
                f"the goal of scenario {self.name!r} is {self.goal!r}"
            )
        size = self.world.largest()
        sees_all = "full-readout" in agent.needs or self.lab.readout == "all"
        # Exact moments take a row for each variable, for each target's values, and for the mean.
        fewest = size + min(self.lab.max_targets, size - 1) + 1
        if sees_all and self.lab.evidence == "exact" and self.lab.least_samples < fewest:
            raise InputError(
                f"agent {name!r}: an exact full readout of scenario {self.name!r} takes at least "
                f"{fewest} samples; raise lab.samples"
            )
        if agent.orients_edges and self.has_diagram:
            raise InputError(
                f"agent {name!r} orients edges, but scenario {self.name!r} gives the whole "
                f"diagram; use an agent such as {', '.join(self.goal_type.agents)}"
            )


def _check_declarations(agent: type[Agent] | Agent, name: str) -> None:
    for key in ("needs", "goals"):
        if isinstance(value := getattr(agent, key), str):
            raise InputError(f"agent {name!r}: write {key} = {{{value!r}}}, as a set")
    for need in agent.needs:
        if need not in NEEDS:
            raise InputError(f"agent {name!r}: {unknown('need', need, NEEDS)}")


def load_scenario(target: str | Path | Scenario, folder: Path = Path()) -> Scenario:
    """Load a scenario by its name, or by its file's path from `folder`."""
    if isinstance(target, Scenario):
        return target
    return _load(find_file(target, folder), extended=())


def goal_in(path: Path) -> str:
    """Return the goal of a scenario's file, without the data that loading it may download."""
    table, read = read_toml(path), {path.resolve()}
    while "extends" in table:
        path = find_file(str(table.pop("extends")), path.parent)
        if path.resolve() not in read:
            read.add(path.resolve())
            table = _merged(read_toml(path), table)
    return str(table.get("goal") or _usual_goal(parse(Rules, table.get("lab", {}), str(path))))


def _load(path: Path, extended: tuple[Path, ...]) -> Scenario:
    if path.resolve() in extended:
        raise InputError(f"{path}: extends: this scenario ends up extending itself")
    if is_tournament(path):
        raise InputError(f"{path}: this is a tournament; give one of its scenarios")
    table = {"name": path.stem, **read_toml(path)}
    if "extends" not in table:
        return parse(Scenario, table, str(path), path.parent)
    try:
        base_path = find_file(str(table.pop("extends")), path.parent)
    except InputError as error:
        raise InputError(f"{path}: extends: {error}") from None
    base = _load(base_path, (*extended, path.resolve()))
    inherited = base.model_dump(exclude_unset=True, exclude={"description"})
    return parse(Scenario, _merged(inherited, table), str(path), path.parent, base.files())


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Overlay nested tables; a ``[world]`` of another kind starts afresh."""
    if changes.get("kind", base.get("kind")) != base.get("kind"):
        return dict(changes)
    merged = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merged(base[key], value) if nested else value
    return merged
