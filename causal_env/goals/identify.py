"""The goal ``identify``: buy experiments that identify an effect in a diagram, and estimate it."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from causal_env.agent import Agent, Query, Task
from causal_env.arrays import Floats
from causal_env.design.rivals import Floor
from causal_env.design.solver.search_limit import DESIGN_STEPS
from causal_env.errors import IllegalChoiceError
from causal_env.goals.goal import Columns, Goal, Submission
from causal_env.goals.measure import Measure
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.worlds.world import World, WorldSource


class Identify(Goal):
    """An estimate earns merit only if the experiments identify the effect, so luck earns none."""

    merit_text = "1 minus the effect error, if the experiments identify the effect"
    columns = {"identified": bool, "effect_error": float}
    measures = (
        Measure(
            "effect_error",
            "Effect error",
            "The root mean square error of the estimated effects, in sds of the response per sd.",
            paired=False,  # agents leave different episodes without an estimate
        ),
        Measure(
            "identified",
            "Effects identified",
            "Worlds whose experiments identify the effect.",
            digits=1,
            share=True,
        ),
    )
    agents = ("min-cost-id", "direct", "naive")

    @classmethod
    def refusal(cls, worlds: WorldSource, start: str, readout: str) -> str | None:
        if (start, readout) != ("diagram", "all"):
            return 'it needs lab.start = "diagram" and lab.readout = "all"'
        if not worlds.has_query():
            return "it needs an effect to identify; name world.treatment"
        return None

    @classmethod
    def briefed(cls, task: Task, world: World, start: PartialDAG) -> Task:
        asked = replace(task, query=Query(world.treatment, (world.response,)))
        return super().briefed(asked, world, start)

    @classmethod
    def priced(cls, task: Task, world: World, start: PartialDAG) -> Collection[int]:
        return world.treatment

    @cached_property
    def floor(self) -> Floor | None:
        from causal_env.design.hedges.min_cost import min_cost_design

        task = self.task
        assert task.diagram and task.query
        costs = dict(enumerate(task.costs.tolist()))
        plan = min_cost_design(
            task.diagram, *task.query, costs, time_limit=None, max_steps=DESIGN_STEPS
        )
        fits = all(len(targets) <= task.max_targets for targets in plan.experiments)
        bound = plan.cost if plan.optimal else plan.lower_bound
        return Floor(bound, exact=plan.optimal and fits, settleable=True)

    def hand_in(self, agent: Agent) -> Floats | None:
        return self._checked(agent.estimate())

    def judge(self, submission: Submission) -> tuple[float, Columns]:
        task = self.task
        assert task.diagram and task.query
        bought = {experiment.targets for experiment in submission.experiments}
        identified = task.diagram.identifies(*task.query, bought)
        if submission.answer is None:
            return 0.0, {"identified": identified, "effect_error": None}
        standardized = self.world.model.standardized_effects(task.response)
        assert standardized
        sds = standardized[1]
        errors = (submission.answer - self._truth) * sds[self._treatment] / sds[task.response]
        error = math.sqrt(np.mean(errors**2))
        return identified * max(0.0, 1 - error), {"identified": identified, "effect_error": error}

    def unanswered(self) -> Columns:
        return {"identified": False}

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
        treatment = ", ".join(names[v] for v in self._treatment)
        return f"the effect of {treatment} on {names[self.task.response]}"

    def verdict(self, row: Mapping[str, Any]) -> str:
        error = row["effect_error"]
        estimate = "no estimate" if error is None else f"the estimate is off by {error:.3f} sd"
        return f"the effect is {'' if row['identified'] else 'not '}identified; {estimate}"

    def effects(self, agent: Agent) -> Iterator[tuple[int, float | None, float | None]]:
        if (estimate := self.hand_in(agent)) is not None:
            yield from zip(self._treatment, estimate.tolist(), self._truth.tolist(), strict=True)

    @property
    def _treatment(self) -> list[int]:
        return list(self.world.treatment)

    @property
    def _truth(self) -> Floats:
        slopes = self.world.model.slopes(self._treatment, self.task.response)
        assert slopes is not None
        return slopes

    def _checked(self, estimate: Any) -> Floats | None:
        if estimate is None:
            return None
        try:
            slopes = np.asarray(estimate, dtype=float).reshape(len(self._treatment))
        except (TypeError, ValueError):
            slopes = np.array([math.nan])
        if not np.isfinite(slopes).all():
            raise IllegalChoiceError(
                f"estimate() returned {estimate!r:.60}; return None, or {len(self._treatment)} "
                "finite slope(s) in the order of task.query.treatment"
            )
        return slopes
