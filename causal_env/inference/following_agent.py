"""The base of agents that learn from a full readout, but have no rule for choosing."""

from abc import abstractmethod

import numpy as np

from causal_env.agent import Agent, Choice, Result, Task
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.inference.missing_start import learn_missing_start


class FollowingAgent(Agent):
    """Buys what a guide would buy, and makes its own claim from every variable's samples.

    Attributes
    ----------
    start
        The starting graph.
    results
        The experiments so far.
    """

    needs = frozenset({"full-readout"})
    orients_edges = True

    def __init__(self, guide: Agent) -> None:
        self._guide = guide

    def reset(self, task: Task, graph: PartialDAG, rng: np.random.Generator) -> None:
        super().reset(task, graph, rng)
        learn_missing_start(task, graph)
        self.start = graph.copy()
        self.results: list[Result] = []
        # The guide keeps the stream, so that its choices never depend on this agent's draws.
        self.rng = rng.spawn(1)[0]
        self._guide.reset(task, graph.copy(), rng)

    def choose(self, budget: float) -> Choice | None:
        return self._guide.choose(budget)

    def update(self, result: Result) -> None:
        self._guide.update(result)
        if result.data is None or not len(result.data):
            return
        self.results.append(result)
        for component in self.start.undirected_components():
            if not result.do.keys().isdisjoint(component):
                for v in component:
                    for sibling in self.start.siblings(v):
                        self.graph.add(v, sibling, directed=False)
                self.orient(component)

    @abstractmethod
    def orient(self, component: list[int]) -> None:
        """Orient afresh, in ``self.graph``, a chain component that holds the last target."""
