"""The classical inferences, which ask only whether a distribution changed."""

from causal_env.agent import Result, Task
from causal_env.graphs.equivalence import local_orientations
from causal_env.graphs.partial_dag import Edge, PartialDAG
from causal_env.graphs.readings import Reading
from causal_env.inference.evidence import evidence_of_change
from causal_env.inference.inference import Inference


class ResponseChanged(Inference):
    """Learns only whether the target is an ancestor of Y.

    Each experiment rules readings out for good. It claims the edges on which the readings still
    standing agree, and all that follows.
    """

    reads_y_alone = True

    def __init__(self, task: Task, graph: PartialDAG, estimator: str = "auto") -> None:
        super().__init__(task, graph, estimator)
        self._standing: dict[int, list[Reading]] = {}

    def learn(self, x: int, result: Result) -> None:
        if x == self.task.response:  # once set, Y tells nothing
            return
        possible = self.readings.possible(self.graph, x)
        if len(possible) == 1:
            return
        self._standing[x] = self.fitting(x, possible, result)
        if len(self._standing[x]) == 1:  # its edges then say all that it does
            self.graph.assume(self.readings.implied_edges(self.graph, x, self._standing.pop(x)))
        # A result that left several readings standing can orient more once other edges are known.
        while edges := self._first_implied_edges():
            self.graph.assume(edges)

    def fitting(self, x: int, readings: list[Reading], result: Result) -> list[Reading]:
        """Keep the readings with an effect if Y changed, and otherwise the one without."""
        changed = evidence_of_change(self.task, self.task.response, result.y) > 0
        return [reading for reading in readings if (reading is not None) == changed]

    def _first_implied_edges(self) -> list[Edge]:
        for x, readings in self._standing.items():
            if edges := self.readings.implied_edges(self.graph, x, readings):
                return edges
        return []


class NeighboursChanged(Inference):
    """Orients all the target's edges from a full readout: neighbours that change are children."""

    def learn(self, x: int, result: Result) -> None:
        if result.data is None:
            return
        change = {
            s: evidence_of_change(self.task, s, result.data[:, s]) for s in self.graph.siblings(x)
        }
        parents = min(
            local_orientations(self.graph, x),
            key=lambda parents: sum(change.get(p, 0) for p in parents),
        )
        self.graph.assume((s, x) if s in parents else (x, s) for s in change)
