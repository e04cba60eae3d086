"""The classical inferences, which ask only whether a distribution changed."""

from collections.abc import Iterable

from causal_env.agent import Result, Task
from causal_env.graphs.equivalence import local_orientations
from causal_env.graphs.readings import Reading
from causal_env.inference.elimination import Elimination
from causal_env.inference.evidence import evidence_of_change
from causal_env.inference.inference import Inference


def by_change_in_y(task: Task, readings: Iterable[Reading], result: Result) -> list[Reading]:
    """Keep the readings with an effect if Y changed, and otherwise the one without."""
    changed = evidence_of_change(task, task.response, result.y) > 0
    return [reading for reading in readings if (reading is not None) == changed]


class ResponseChanged(Elimination):
    """Learns only whether the target is an ancestor of Y."""

    def learn(self, x: int, result: Result) -> None:
        self.keep(x, by_change_in_y(self.task, self.readings.possible(self.graph, x), result))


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
