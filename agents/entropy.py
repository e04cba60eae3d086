"""The maximum-entropy rule, adapted to Y alone.

He and Geng, "Active Learning of Causal Networks with Intervention Experiments and Optimal Designs",
JMLR 2008. It spends nothing on components that cannot hold an ancestor edge.
"""

from causal_env.agent import Treatment
from causal_env.graphs.weighted_class import WeightedComponent, entropy
from causal_env.inference.change_tests import ResponseChanged
from causal_env.inference.inference import Inference
from causal_env.inference.inferring_agent import InferringAgent


class Entropy(InferringAgent):
    """Picks the variable whose local orientation is most uncertain; learns only if Y changed."""

    inference_type: type[Inference] = ResponseChanged

    def choose(self, budget: float) -> Treatment | None:
        entropies: dict[int, float] = {}
        for part in self.relevant_components():
            component = WeightedComponent(self.working_graph, part, self.planning_readings())
            for x in self.untried(part, budget):
                entropies[x] = entropy(component.parent_set_probabilities(x))
        return self.experiment(self.best(entropies, entropies.__getitem__))
