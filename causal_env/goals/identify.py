"""The goal ``identify``: buy experiments that identify an effect in a diagram, and estimate it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from causal_env.design.rivals import Floor
from causal_env.design.solver.search_limit import DESIGN_STEPS
from causal_env.goals.estimate import Estimate
from causal_env.goals.goal import Columns, Submission
from causal_env.goals.measure import Measure
from causal_env.worlds.world import WorldSource


class Identify(Estimate):
    """An estimate earns merit only if the experiments identify the effect, so luck earns none."""

    aim = "buy experiments that determine an effect, and estimate it"
    merit_text = "the estimate's accuracy, from 0 to 1, if the experiments identify the effect"
    columns = {"identified": bool, **Estimate.columns}
    measures = (
        *Estimate.measures,
        Measure(
            "identified",
            "Effects identified",
            "Worlds whose experiments identify the effect.",
            digits=1,
            share=True,
            gist="worlds in which the experiments determine the effect",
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
        return Floor(plan.lower_bound, exact=plan.optimal and fits, settleable=True)

    @property
    def worthless_error(self) -> float:
        """The tolerance alone, since a guess that nothing identifies earns nothing anyway."""
        return self.task.tolerance

    def judge(self, submission: Submission) -> tuple[float, Columns]:
        task = self.task
        assert task.diagram and task.query
        bought = {experiment.targets for experiment in submission.experiments}
        identified = task.diagram.identifies(*task.query, bought)
        merit, columns = super().judge(submission)
        return merit if identified else 0.0, {"identified": identified, **columns}

    def unanswered(self) -> Columns:
        return {"identified": False}

    def verdict(self, row: Mapping[str, Any]) -> str:
        identified = "identified" if row["identified"] else "not identified"
        return f"the effect is {identified}; {super().verdict(row)}"
