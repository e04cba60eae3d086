"""OptSingle, adapted to Y alone.

Hauser and Bühlmann, "Two Optimal Strategies for Active Learning of Causal Models from
Interventional Data", IJAR 2014. It spends nothing on components that cannot hold an ancestor edge.
"""

from causal_env.agent import Treatment
from causal_env.graphs.equivalence import most_edges_left
from causal_env.inference.change_tests import ResponseChanged
from causal_env.inference.inference import Inference
from causal_env.inference.inferring_agent import InferringAgent


class OptSingle(InferringAgent):
    """Picks the variable that leaves fewest undirected edges at worst; learns only if Y changed."""

    inference_type: type[Inference] = ResponseChanged

    def choose(self, budget: float) -> Treatment | None:
        candidates = self.untried(self.relevant_variables(), budget)
        return self.experiment(
            self.best(candidates, lambda x: -most_edges_left(self.working_graph, x))
        )
