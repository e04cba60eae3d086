"""The goal ``optimize``: recommend the intervention that moves the response's mean the most."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from causal_env.agent import Agent, Experiment, Task, Varied
from causal_env.agent.task import LEAST_STAKES
from causal_env.errors import IllegalChoiceError, InputError
from causal_env.goals.goal import Columns, Goal, Submission
from causal_env.goals.measure import Measure
from causal_env.goals.slots import decode_experiment, encode_experiment, target_slots
from causal_env.graphs.diagram import Diagram
from causal_env.graphs.intervention_sets import minimal_sets
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.worlds.optimum import Optimum, TrueMeans, best_intervention, true_means
from causal_env.worlds.world import World


class Optimize(Goal):
    """Earns the share of the best gain that the recommendation reaches."""

    aim = "find the intervention that moves the response the most"
    merit_text = (
        f"1 minus the regret over the best gain (or over {LEAST_STAKES} sd of the response, if "
        "that is more), and at least -1"
    )
    columns = {
        "regret": float,
        "best_gain": float,
        "cumulative_regret": float,
        "best_gain_error": float,
        "recommended": list,
    }
    measures = (
        Measure(
            "regret",
            "Regret",
            "How much of the best gain the recommendation misses, in the response's units.",
            gist="the best possible gain less the gain found, in Y's units",
        ),
        Measure(
            "best_gain",
            "Best gain",
            "How far the best intervention moves the response's true mean, in its units.",
            gist="how far the best intervention moves the response",
        ),
        Measure(
            "cumulative_regret",
            "Cumulative regret",
            "The regret of each experiment, times its number of samples, summed over the episode.",
            digits=1,
            paired=False,  # a failed episode has none
            gist="the regret of all the samples bought",
        ),
    )
    agents = ("knowledge-gradient", "cbo", "bo", "thompson", "regression")

    @classmethod
    def briefed(cls, task: Task, world: World, start: PartialDAG) -> Task:
        if task.stock:
            raise InputError('replayed data has no true optimum; use world.kind = "fitted"')
        # The search is cached, so running it now keeps it out of every agent's time.
        _ = cls(world, task, start).optimum
        return super().briefed(task, world, start)

    @cached_property
    def optimum(self) -> Optimum:
        """The best intervention that an agent may recommend."""
        task, order = self.task, self._order
        diagram = Diagram(order, self.world.dag.directed_edges())
        settable = task.affordable(order, np.inf)
        allowed = tuple(
            (tuple(self._place[v] for v in targets), tuple(task.values[v] for v in targets))
            for targets in minimal_sets(diagram, task.response, settable, task.max_targets)
        )
        found = best_intervention(self._means, allowed, task.sign)
        return found._replace(do={order[v]: value for v, value in found.do.items()})

    def regret(self, do: Mapping[int, Any]) -> float:
        """Return how far an intervention's mean falls short of the best. Values may be arrays."""
        mean = self._means.under({self._place[v]: value for v, value in do.items()})
        return max(0.0, self.task.sign * (self.optimum.mean - mean))

    def hand_in(self, agent: Agent) -> dict[int, float] | None:
        return self.checked(agent.recommend())

    def checked(self, answer: Any) -> dict[int, float] | None:
        if answer is None or (isinstance(answer, Mapping) and not answer):
            return None
        if not isinstance(answer, Mapping) or any(isinstance(x, Varied) for x in answer.values()):
            raise IllegalChoiceError(
                f"recommend() returned {answer!r:.60}; return {{variable: number}}, or None to "
                "leave things alone"
            )
        try:
            do = Experiment(answer).checked(self.task).do
        except IllegalChoiceError as error:
            raise IllegalChoiceError(f"recommend() returned {answer!r:.60}: {error}") from None
        return {v: value for v, value in do.items() if not isinstance(value, Varied)}

    def judge(self, submission: Submission) -> tuple[float, Columns]:
        do = submission.answer or {}
        regret, best_gain = self.regret(do), self.regret({})
        stakes = max(best_gain, LEAST_STAKES * self._means.sd)
        bought = zip(submission.experiments, submission.applied, strict=True)
        missed = (self.regret(values) * one.sample_count(self.task) for one, values in bought)
        merit = 1.0
        if regret:
            merit = 1 - regret / stakes if regret < 2 * stakes else -1.0
        return merit, self.unanswered() | {
            "regret": regret,
            "cumulative_regret": float(sum(missed)),
            "recommended": [(self.world.names[v], value) for v, value in do.items()],
        }

    def unanswered(self) -> Columns:
        gain = self.regret({})
        return {"regret": gain, "best_gain": gain, "best_gain_error": self.optimum.error}

    @classmethod
    def action_fields(cls, size: int, slots: int) -> dict[str, spaces.Space[Any]]:
        return {
            "recommended": target_slots(size, slots),
            "recommended_values": spaces.Box(-1, 1, (slots,), np.float64),
        }

    @classmethod
    def observation_fields(cls, size: int) -> dict[str, spaces.Space[Any]]:
        return {"maximize": spaces.MultiBinary(1)}

    def observed(self, size: int) -> Columns:
        return {"maximize": np.array([self.task.direction == "max"], np.int8)}

    def encode(self, answer: Any, size: int, slots: int) -> Columns:
        action = encode_experiment(Experiment(self.checked(answer) or {}), self.task, slots)
        return {"recommended": action["targets"], "recommended_values": action["values"]}

    def decode(self, action: Mapping[str, Any]) -> dict[int, float] | None:
        targets, values = action["recommended"], action["recommended_values"]
        slots = {"targets": targets, "values": values, "randomize": np.zeros(len(targets))}
        experiment = decode_experiment(slots, self.task)
        return self.checked(experiment.do) if experiment else None

    def question(self, names: Sequence[str]) -> str:
        aim = "highest" if self.task.direction == "max" else "lowest"
        return f"the intervention that gives {names[self.task.response]} its {aim} mean"

    def verdict(self, row: Mapping[str, Any]) -> str:
        names = self.world.names
        chosen = {names.index(name): value for name, value in row["recommended"] or ()}
        verdict = (
            f"recommends {self._describe(chosen)}, with regret {row['regret']:.3g}; the best is "
            f"{self._describe(self.optimum.do)}, which gains {row['best_gain']:.3g}"
        )
        if error := row["best_gain_error"]:
            verdict += f" (standard error {error:.1g})"
        return verdict

    def _describe(self, do: Mapping[int, float]) -> str:
        return f"do({Experiment(do).describe(self.world.names)})" if do else "to set nothing"

    @cached_property
    def _order(self) -> list[int]:
        """The variables by name, so that episodes which shuffle one model share one search."""
        return sorted(range(len(self.world.names)), key=self.world.names.__getitem__)

    @cached_property
    def _place(self) -> dict[int, int]:
        return {v: place for place, v in enumerate(self._order)}

    @cached_property
    def _means(self) -> TrueMeans:
        model = self.world.model.reordered(np.array(self._order))
        return true_means(model, self._place[self.task.response])
