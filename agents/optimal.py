"""The reference for small classes: the least expected cost under exact evidence."""

import numpy as np

from causal_env.agent import Task, Treatment
from causal_env.design.optimal_policy import OptimalPolicy, checked_count
from causal_env.graphs.orientations import Orientations
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.inference.inferring_agent import InferringAgent


class Optimal(InferringAgent):
    """Follows the policy of least expected cost, by dynamic programming; for small classes."""

    discrepancy = "likelihood"
    margin = 1.0

    def reset(self, task: Task, graph: PartialDAG, rng: np.random.Generator) -> None:
        super().reset(task, graph, rng)
        for part in self.relevant_components():
            checked_count(Orientations(self.working_graph, part))

    def choose(self, budget: float) -> Treatment | None:
        for policy in self.policies(budget):
            if policy.first is not None:
                return self.experiment(policy.first)
        return None

    def policies(self, budget: float) -> list[OptimalPolicy]:
        """Solve each component that may hold an edge that counts."""
        costs = self.prices(budget)
        return [
            OptimalPolicy(self.working_graph, part, self.planning_readings(), costs)
            for part in self.relevant_components()
        ]
