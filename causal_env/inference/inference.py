"""Inference: the half of an agent that turns results into a claim, whoever chose them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property

from causal_env.agent import Result, Task
from causal_env.graphs.partial_dag import Edge, PartialDAG
from causal_env.graphs.readings import Readings
from causal_env.inference.estimators.base import Estimator
from causal_env.inference.estimators.by_name import estimator_for


class Inference(ABC):
    """Keeps `graph`, the claim, up to date in place.

    Parameters
    ----------
    graph
        The starting graph.
    estimator
        An estimator's name, or ``"auto"``.
    """

    def __init__(self, task: Task, graph: PartialDAG, estimator: str = "auto") -> None:
        self.task, self.graph = task, graph
        self.readings = Readings(graph, task.response)
        self._estimator_name = estimator

    @cached_property
    def estimator(self) -> Estimator:
        """Predicts experiments from the observations."""
        return estimator_for(self.task, self.readings.member, self._estimator_name)

    def update(self, result: Result) -> None:
        """Learn from an experiment. Readings say nothing about several targets at once."""
        if len(result.do) == 1 and len(result.y):
            self.learn(int(*result.do), result)

    @abstractmethod
    def learn(self, x: int, result: Result) -> None:
        """Learn from an experiment on x alone."""

    def edge_probabilities(self) -> Mapping[Edge, float] | None:
        """Return P(a → b) for the edges in doubt, if this inference has probabilities."""
        return None

    def effects(self) -> dict[int, float | None]:
        """Estimate each variable's effect on Y by back-door adjustment; None while unidentified."""
        effects: dict[int, float | None] = {}
        for x in range(self.graph.size):
            if x != self.task.response:
                reading, *rivals = self.readings.outcomes(self.graph, x)
                effects[x] = None if rivals else self.estimator.effect(x, reading)
        return effects
