"""The base of agents that are given a diagram and a query, and write only the design."""

from abc import abstractmethod
from collections.abc import Iterable

import numpy as np

from causal_env.agent import RANDOMIZE, Agent, Experiment, Query, Result, Task, Treatment
from causal_env.arrays import Floats
from causal_env.graphs.diagram import Diagram
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.inference.confounded.identification import identified_effect


class IdentifyingAgent(Agent):
    """Runs a design with randomized values, and estimates by the identification formula.

    The formula reads every variable, so where only Y is shown, such an agent is a reference.
    """

    needs = frozenset({"diagram", "full-readout"})
    goals = frozenset({"identify", "estimate"})
    diagram: Diagram
    query: Query

    @abstractmethod
    def design(self) -> Iterable[Iterable[int]]:
        """Return the sets of variables to randomize, one for each experiment."""

    def reset(self, task: Task, graph: PartialDAG, rng: np.random.Generator) -> None:
        super().reset(task, graph, rng)
        assert task.diagram and task.query
        self.diagram, self.query = task.diagram, task.query
        self._planned = [tuple(sorted(targets)) for targets in self.design()]
        self._data: dict[tuple[int, ...], Floats] = {(): task.data}
        self._covariances: dict[tuple[int, ...], Floats] = {(): np.cov(task.data, rowvar=False)}

    def choose(self, budget: float) -> Treatment | None:
        """Buy the next planned experiment, unless the rest cannot all be bought."""
        left = self._planned
        prices = [
            Experiment(dict.fromkeys(targets, RANDOMIZE)).price(self.task) for targets in left
        ]
        if not left or sum(prices) > budget or np.inf in prices:
            return None
        if max(map(len, left)) > self.task.max_targets:
            return None
        return dict.fromkeys(left[0], RANDOMIZE)

    def update(self, result: Result) -> None:
        """Keep the samples, if every target varied: a constant gives no slope."""
        targets = tuple(sorted(result.do))
        if all(value is RANDOMIZE for value in result.do.values()) and targets in self._planned:
            self._planned.remove(targets)
        if result.data is not None and all(np.ptp(values) for values in result.assigned.values()):
            earlier = self._data.get(targets, result.data[:0])
            self._data[targets] = np.concatenate([earlier, result.data])
            self._covariances[targets] = np.cov(self._data[targets], rowvar=False)

    def estimate(self) -> Floats | None:
        parts = [self.estimate_part(part) for part in self.query.parts]
        found = [slopes for slopes in parts if slopes is not None]
        return np.hstack(found) if len(found) == len(parts) else None

    def estimate_part(self, part: Query) -> Floats | None:
        """Return the slopes of one joint treatment, or None if the data do not identify them."""
        largest_first = sorted(self._data, key=lambda targets: -len(self._data[targets]))
        covariances = {targets: self._covariances[targets] for targets in largest_first}
        return identified_effect(self.diagram, part, covariances)
