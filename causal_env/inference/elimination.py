"""Inference that commits: each experiment rules readings out for good."""

from collections.abc import Iterable, Mapping

from causal_env.agent import Task
from causal_env.graphs.partial_dag import Edge, PartialDAG
from causal_env.graphs.readings import Reading
from causal_env.inference.inference import Inference


class Elimination(Inference):
    """Claims the edges on which the readings still standing agree, and all that follows."""

    def __init__(self, task: Task, graph: PartialDAG, estimator: str = "auto") -> None:
        super().__init__(task, graph, estimator)
        self._standing: dict[int, set[Reading]] = {}

    def keep(self, x: int, outcomes: Mapping[Reading, list[Edge]], kept: Iterable[Reading]) -> None:
        """Rule out all but some of the readings in x's `outcomes`."""
        self._standing[x] = standing = set(kept)
        if len(standing) == 1:  # its edges then say all that it does
            self.graph.assume(sorted(outcomes[self._standing.pop(x).pop()]))
        # A verdict that left several readings can orient more once other edges are known.
        while edges := next(filter(None, map(self._agreed_edges, self._standing)), None):
            self.graph.assume(edges)

    def _agreed_edges(self, x: int) -> list[Edge]:
        outcomes = self.readings.outcomes(self.graph, x)
        implied = [set(outcomes[reading]) for reading in self._standing[x] & outcomes.keys()]
        return sorted(set.intersection(*implied)) if implied else []
