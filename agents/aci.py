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
from causal_env.graphs.readings import relevant_components
from causal_env.inference.inferring_agent import InferringAgent


class ACI(InferringAgent):
    """Picks, of the variables sure to orient an ancestor edge, the one with the most siblings."""

    def choose(self, budget: float) -> Treatment | None:
        most_siblings = self.best(
            self.candidates(budget), lambda x: len(self.working_graph.siblings(x))
        )
        return self.experiment(most_siblings)

    def candidates(self, budget: float) -> list[int]:
        """Decompose the claim, and gather what can be bought of each component's selection set."""
        candidates: list[int] = []
        for component in relevant_components(self.working_graph, self.task.response):
            selected = self.untried(self.selection_set(component), budget)
            candidates += selected or filter(self.readings_differ, self.untried(component, budget))
        return candidates

    def selection_set(self, component: list[int]) -> list[int]:
        """Return the variables sure to orient an ancestor edge: the paper's Figure 2."""
        graph, response = self.working_graph, self.task.response
        if response in component:
            return graph.siblings(response)
        ancestors = set(graph.ancestors(response)).intersection(component)
        joined = [v for v in ancestors if ancestors.intersection(graph.siblings(v))]
        return sorted(joined or {s for v in ancestors for s in graph.siblings(v)})

    def readings_differ(self, x: int) -> bool:
        """Return whether an experiment on x can tell any of its possible structures apart."""
        return len(self.inference.readings.outcomes(self.working_graph, x)) > 1
