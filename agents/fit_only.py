"""The baseline that asks how far linearity alone goes."""

import numpy as np

from causal_env.agent import Agent, Choice, Result, Task
from causal_env.arrays import Floats
from causal_env.errors import whole_number
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.inference.confounded.path_fits import PathFits


class FitOnly(Agent):
    """Buys nothing, and fits the diagram's linear model, with correlated noise, to the data.

    Parameters
    ----------
    starts
        How many fits to run. The estimate is their mean, weighted by likelihood.
    """

    needs = frozenset({"diagram"})
    goals = frozenset({"identify", "estimate"})

    def __init__(self, starts: int = 12) -> None:
        self.starts = whole_number("starts", starts, 1, 100)

    def reset(self, task: Task, graph: PartialDAG, rng: np.random.Generator) -> None:
        super().reset(task, graph, rng)
        assert task.query
        self.query, self.fits = task.query, PathFits(task, rng, self.starts)

    def choose(self, budget: float) -> Choice | None:
        return None

    def update(self, result: Result) -> None:
        self.fits.add(self.fits.trial(result.assigned, result.y))

    def estimate(self) -> Floats:
        return np.hstack([self.fits.slopes(part.treatment) for part in self.query.parts])
