"""ACI without its selection set (Wang et al. 2020, section 6.1)."""

from causal_env.agent import Treatment
from causal_env.inference.inferring_agent import InferringAgent


class MaxSiblings(InferringAgent):
    """Picks the variable with the most undirected edges, with ACI's inference."""

    def choose(self, budget: float) -> Treatment | None:
        candidates = self.untried(self.relevant_variables(), budget)
        return self.experiment(self.best(candidates, self.working_graph.sibling_count))
