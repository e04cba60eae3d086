"""ACI, active causal effect identification.

Wang, Wu, Huang and Zhou, "Cost-effectively Identifying Causal Effects When Only Response Variable
is Observable", ICML 2020, Algorithm 3. Its Algorithm 1 is `causal_env.graphs.readings`, and its
Algorithm 2 is `causal_env.inference.nearest_reading`.

Departures from the paper's text:

- A component's ancestors of Y may reach it by any route. Counting only paths outside the component
  loops for ever, because a partly oriented graph is no longer a chain graph.
- The component that holds Y is kept.
- All structures in which X is not an ancestor of Y form one class, whatever their back-door sets.
- Means are compared by squared error, since absolute error matches the median.
- The paper has no costs. If a selection set is all forbidden or unaffordable, any untried variable
  of the component whose readings differ will do.
"""

from causal_env.agent import Treatment
from causal_env.inference.inferring_agent import InferringAgent
from causal_env.inference.nearest_reading import NearestReading


class ACI(InferringAgent):
    """Picks, of the variables sure to orient an ancestor edge, the one with the most siblings."""

    inference_type = NearestReading

    def choose(self, budget: float) -> Treatment | None:
        return self.experiment(self.best(self.candidates(budget), self.working_graph.sibling_count))

    def candidates(self, budget: float) -> list[int]:
        """Decompose the claim, and gather what can be bought of each component's selection set."""
        candidates: list[int] = []
        ancestors = set(self.working_graph.ancestors(self.task.response))
        for part in self.working_graph.undirected_components():
            if inside := ancestors.intersection(part):
                selected = self.untried(self.selection_set(inside), budget)
                if not selected:
                    selected = [x for x in self.untried(part, budget) if self.readings_differ(x)]
                candidates += selected
        return candidates

    def selection_set(self, ancestors: set[int]) -> list[int]:
        """Return the variables sure to orient an edge at a component's ancestors of Y: Figure 2."""
        graph, response = self.working_graph, self.task.response
        if response in ancestors:
            return graph.siblings(response)
        if joined := [v for v in ancestors if ancestors.intersection(graph.siblings(v))]:
            return sorted(joined)
        return sorted({s for v in ancestors for s in graph.siblings(v)})

    def readings_differ(self, x: int) -> bool:
        """Return whether an experiment on x can tell any of its possible structures apart."""
        return len(self.inference.readings.possible(self.working_graph, x)) > 1
