"""The goal ``estimate``: find how far each treatment moves Y, by any means."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from causal_env.agent import Agent, Query, SeparateQuery, Task
from causal_env.arrays import Floats
from causal_env.errors import IllegalChoiceError, InputError
from causal_env.goals.goal import Columns, Goal, Submission
from causal_env.goals.measure import Measure
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.worlds.true_slopes import true_sds, true_slopes
from causal_env.worlds.world import World


class Estimate(Goal):
    """Earns ``1 - (effect_error / worthless_error) ** 2``, and at least 0.

    With a known diagram, the query is the joint effect of the world's treatment. Otherwise it is
    each treatment's own total effect. In a world that names no treatment, every variable is one.
    """

    aim = "find how far a treatment moves the response"
    merit_text = (
        "1 minus the square of the effect error over its tolerance (or over the error of answering "
        "0, if that is less), and at least 0"
    )
    columns: ClassVar[Mapping[str, type]] = {"effect_error": float}
    measures: ClassVar[Sequence[Measure]] = (
        Measure(
            "effect_error",
            "Effect error",
            "The root mean square error of the estimated effects, in sds of the response per sd.",
            paired=False,  # agents leave different episodes without an estimate
            gist="how far the estimated effects are from the true ones",
        ),
    )
    agents: ClassVar[Sequence[str]] = ("min-cost-proxy", "direct", "fit-only", "naive")

    @classmethod
    def usual_agents(cls, start: str) -> Sequence[str]:
        return cls.agents if start == "diagram" else ("bayes", "min-cost", "aci", "random")

    @classmethod
    def briefed(cls, task: Task, world: World, start: PartialDAG) -> Task:
        all_but_y = tuple(v for v in range(start.size) if v != task.response)
        kind = Query if task.diagram and world.treatment else SeparateQuery
        query = kind(world.treatment or all_but_y, (task.response,))
        if reason := _why_no_slope(task, world, query):
            raise InputError(
                f"the goal {cls.name!r} does not suit the world {world.name}: {reason}"
            )
        return super().briefed(replace(task, query=query), world, start)

    @classmethod
    def priced(cls, task: Task, world: World, start: PartialDAG) -> Collection[int]:
        if world.treatment and np.isfinite(task.costs[list(world.treatment)]).all():
            return world.treatment
        if task.start in ("essential", "learned") and not world.treatment:
            return start.undirected_variables()
        return range(start.size)

    def hand_in(self, agent: Agent) -> Floats | None:
        return self.checked(agent.estimate())

    def checked(self, answer: Any) -> Floats | None:
        if answer is None:
            return None
        try:
            slopes = np.asarray(answer, dtype=float).reshape(len(self._treatment))
        except (TypeError, ValueError):
            slopes = np.array([math.nan])
        if not np.isfinite(slopes).all():
            raise IllegalChoiceError(
                f"estimate() returned {answer!r:.60}; return None, or {len(self._treatment)} "
                "finite slope(s) in the order of task.query.treatment"
            )
        return slopes

    def judge(self, submission: Submission) -> tuple[float, Columns]:
        if submission.answer is None:
            return 0.0, {"effect_error": None}
        error, worthless = self._error_of(submission.answer), self.worthless_error
        merit = 1 - (error / worthless) ** 2 if error < worthless else 0.0
        return merit, {"effect_error": error}

    @property
    def worthless_error(self) -> float:
        """The error that earns nothing: the tolerance, or that of answering 0 if it is smaller.

        Most variables of a large world have no effect, so zeros alone are within any tolerance.
        """
        return min(self.task.tolerance, self._error_of(np.zeros_like(self._truth)))

    @classmethod
    def action_fields(cls, size: int, slots: int) -> dict[str, spaces.Space[Any]]:
        return {"estimate": spaces.Box(-1, 1, (size,), np.float64)}

    @classmethod
    def observation_fields(cls, size: int) -> dict[str, spaces.Space[Any]]:
        return {"treatment": spaces.MultiBinary(size)}

    def observed(self, size: int) -> Columns:
        return {"treatment": np.isin(np.arange(size), self._treatment).astype(np.int8)}

    def encode(self, answer: Any, size: int, slots: int) -> Columns:
        """Write each slope as ``arctan(slope) * 2 / pi``. No slope gives 1, which means none."""
        encoded = np.zeros(size)
        encoded[self._treatment] = 1 if answer is None else np.arctan(answer) * 2 / np.pi
        return {"estimate": encoded}

    def decode(self, action: Mapping[str, Any]) -> Floats | None:
        encoded = np.asarray(action["estimate"], float)[self._treatment]
        return np.tan(encoded * np.pi / 2) if (abs(encoded) < 1).all() else None

    def question(self, names: Sequence[str]) -> str:
        treatment = ", ".join(names[v] for v in self.world.treatment)
        if not self._query.joint:
            treatment = f"each of {treatment}" if treatment else "each variable"
        return f"the effect of {treatment} on {names[self.task.response]}"

    def verdict(self, row: Mapping[str, Any]) -> str:
        error = row["effect_error"]
        return "no estimate" if error is None else f"the estimate is off by {error:.3f} sd"

    def effects(self, agent: Agent) -> Iterator[tuple[int, float | None, float | None]]:
        if (estimate := self.hand_in(agent)) is not None:
            yield from zip(self._treatment, estimate.tolist(), self._truth.tolist(), strict=True)

    @property
    def _query(self) -> Query:
        assert self.task.query
        return self.task.query

    @property
    def _treatment(self) -> list[int]:
        return list(self._query.treatment)

    @cached_property
    def _truth(self) -> Floats:
        world, values = self.world, self.task.values
        return np.hstack([true_slopes(world, part.treatment, values) for part in self._query.parts])

    @cached_property
    def _to_sds(self) -> Floats:
        """What turns each slope into sds of Y per sd of its variable."""
        sds = true_sds(self.world)
        return np.asarray(sds[self._treatment] / (sds[self.task.response] or 1), float)

    def _error_of(self, slopes: Floats) -> float:
        """Return the root mean square error, in sds of Y per sd."""
        errors = (slopes - self._truth) * self._to_sds
        return math.hypot(*errors) / math.sqrt(len(errors))


def _why_no_slope(task: Task, world: World, query: Query) -> str | None:
    if task.stock:
        return "replayed data has no known true effect; fit a model to it instead"
    if world.model.linear:
        return None
    for v in (task.response, *query.treatment):
        name, values = world.names[v], task.values[v]
        if len(values) > 2:
            return f"{name!r} has {len(values)} states in no order, so a slope means nothing"
        if values.low == values.high and v != task.response:
            return f"{name!r} may take only one value, so it has no slope; widen its values"
    return None
