"""The randomized trial: always enough, and often dearer than it need be."""

from collections.abc import Iterable

import numpy as np

from causal_env.agent import Query, Result, Task
from causal_env.arrays import Floats
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.inference.identifying_agent import IdentifyingAgent


class Direct(IdentifyingAgent):
    """Randomizes the treatment itself. Where only Y is shown, it regresses Y on the values set."""

    needs = frozenset({"diagram"})

    def design(self) -> Iterable[Iterable[int]]:
        if self.query.joint:
            return [self.query.treatment]
        causes = set(self.diagram.ancestors(self.query.outcome)) & set(self.query.treatment)
        return [[v] for v in self.task.affordable(sorted(causes), np.inf)]

    def reset(self, task: Task, graph: PartialDAG, rng: np.random.Generator) -> None:
        super().reset(task, graph, rng)
        self._trials: dict[tuple[int, ...], Floats] = {}

    def update(self, result: Result) -> None:
        super().update(result)
        if result.data is None:
            targets = tuple(sorted(result.do))
            values = [result.assigned[v] for v in targets]
            design = np.column_stack([*values, np.ones(len(result.y))])
            fitted, _, rank, _ = np.linalg.lstsq(design, result.y, rcond=None)
            if rank > len(targets):
                self._trials[targets] = fitted[:-1]

    def estimate_part(self, part: Query) -> Floats | None:
        trial = self._trials.get(part.treatment)
        return super().estimate_part(part) if trial is None else trial
