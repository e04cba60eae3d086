"""Search by clique separators, within a logarithmic factor of the floor.

Choo, Shiragur and Bhattacharyya, "Verification and Search Algorithms for Causal DAGs", NeurIPS
2022, with one target an experiment. Setting a clique that halves a component leaves components of
at most half its size, so there are few rounds.

Departures:

- As in the authors' code, a member of a separator is skipped once all its edges are oriented.
- The paper has no costs. If a separator is all forbidden or unaffordable, any untried variable of
  the component will do.
"""

import numpy as np

from causal_env.agent import Task, Treatment
from causal_env.graphs.equivalence import any_member, topological_order
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.inference.change_tests import NeighboursChanged
from causal_env.inference.inferring_agent import InferringAgent


class Separator(InferringAgent):
    """In each round, sets every member of a clique that halves each component; sees all."""

    needs = frozenset({"full-readout"})
    inference_type = NeighboursChanged

    def reset(self, task: Task, graph: PartialDAG, rng: np.random.Generator) -> None:
        super().reset(task, graph, rng)
        self.round: list[int] = []

    def choose(self, budget: float) -> Treatment | None:
        self.round = self.untried(filter(self.working_graph.sibling_count, self.round), budget)
        if not self.round:
            for part in self.relevant_components():
                separator = self.untried(self.clique_separator(part), budget)
                self.round += separator or self.untried(part, budget)[:1]
        return self.experiment(self.round[0]) if self.round else None

    def clique_separator(self, component: list[int]) -> list[int]:
        """Find a clique that leaves no piece of over half (Gilbert, Rose and Edenbrandt 1984)."""
        graph = self.working_graph
        # Any DAG of the class, read from its sinks up, gives a perfect elimination order.
        left = [v for v in topological_order(any_member(graph)) if v in component]
        piece_sizes = dict.fromkeys(component, 1)
        while True:
            v = left.pop()
            clique = [u for u in left if graph.adjacent(u, v)]
            if piece_sizes[v] > len(component) / 2 or not clique:
                return [*clique, v]
            piece_sizes[clique[-1]] += piece_sizes[v]
