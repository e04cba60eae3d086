"""The baseline that chooses blindly."""

from causal_env.agent import Treatment
from causal_env.inference.inferring_agent import InferringAgent


class Random(InferringAgent):
    """Picks any variable with an undirected edge, with ACI's inference."""

    def choose(self, budget: float) -> Treatment | None:
        if not self.relevant_variables():
            return None
        return self.experiment(
            self.any_of(self.untried(self.working_graph.undirected_variables(), budget))
        )
