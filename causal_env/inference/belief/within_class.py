"""The exact posterior over one equivalence class, from the whole distribution of Y's samples.

Every member starts equally likely. An experiment on X reweighs them by X's reading alone, so the
posterior is exact however large the class: see `causal_env.graphs.orientations`.
"""

from collections.abc import Callable

from causal_env.agent import Result
from causal_env.graphs.partial_dag import Edge, PartialDAG
from causal_env.graphs.readings import Reading, Readings, relevant_components
from causal_env.graphs.weighted_class import WeightedComponent, entropy
from causal_env.inference.belief.posterior import Posterior
from causal_env.inference.belief.reading_likelihood import likelihood_for
from causal_env.inference.estimators.base import Estimator


class ClassPosterior(Posterior):
    """Trusts the starting graph. The estimator is built only if some edge is in doubt."""

    def __init__(
        self, start: PartialDAG, readings: Readings, estimator: Callable[[], Estimator]
    ) -> None:
        self._components = [
            WeightedComponent(start, part, readings)
            for part in relevant_components(start, readings.response)
        ]
        self._home = {x: component for component in self._components for x in component.readings}
        self._likelihoods = {
            x: likelihood_for(estimator(), x, component.readings[x])
            for x, component in self._home.items()
            if len(component.readings[x]) > 1
        }
        self._probabilities: dict[Edge, float] = {}
        for component in self._components:
            self._probabilities.update(component.edge_probabilities())
        self._unclaimed = list(self._probabilities)

    @property
    def variables(self) -> list[int]:
        return list(self._likelihoods)

    def learn(self, x: int, result: Result) -> None:
        if x in self._likelihoods:
            likelihood, component = self._likelihoods[x], self._home[x]
            likelihood.observe(result)
            component.weigh(x, likelihood.log_likelihoods)
            self._probabilities.update(moved := component.edge_probabilities())
            self._unclaimed += moved

    def claim(self, graph: PartialDAG, confidence: float) -> None:
        for a, b in self._unclaimed:
            if self._probabilities[a, b] > confidence:
                graph.add(a, b)
            elif self._probabilities[b, a] <= confidence:
                graph.add(a, b, directed=False)
        self._unclaimed = []

    def edge_probabilities(self) -> dict[Edge, float]:
        return dict(self._probabilities)

    def reading_probabilities(self, x: int) -> dict[Reading, float]:
        component = self._home[x]
        return dict(
            zip(component.readings[x], component.reading_probabilities(x).tolist(), strict=True)
        )

    def expected_open_edges(self) -> float:
        return sum(
            sum(component.edge_probabilities(as_ancestor_edge=True).values())
            for component in self._components
        )

    def doubt(self, x: int) -> float:
        return entropy(self._home[x].reading_probabilities(x))

    def information(self, x: int, value: float) -> float:
        return self._likelihoods[x].information(self._home[x].reading_probabilities(x), value)
