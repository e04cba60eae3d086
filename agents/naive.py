"""The baseline that takes correlation for causation."""

import numpy as np

from causal_env.agent import Agent
from causal_env.arrays import Floats
from causal_env.inference.regression import slopes


class Naive(Agent):
    """Buys nothing, and regresses Y on the treatment."""

    needs = frozenset({"diagram"})
    goals = frozenset({"identify", "estimate"})

    def choose(self, budget: float) -> None:
        return None

    def estimate(self) -> Floats:
        task = self.task
        assert task.query
        parts = task.query.parts
        return np.hstack([slopes(task.covariance, task.response, part.treatment) for part in parts])
