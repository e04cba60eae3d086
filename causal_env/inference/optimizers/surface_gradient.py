"""The knowledge gradient on Gaussian processes, for worlds that a belief cannot model."""

from collections.abc import Callable

import numpy as np

from causal_env.agent.task import LEAST_STAKES
from causal_env.arrays import Floats
from causal_env.inference.optimizers.adjusted_curve import adjusted_surfaces
from causal_env.inference.optimizers.improving_agent import ImprovingAgent, expected_excess
from causal_env.inference.optimizers.response_surface import ResponseSurface

REPEATS = 30
"""How many experiments at one setting a Gaussian process looks ahead. One bit tells too little."""


class SurfaceGradient(ImprovingAgent):
    """Takes each setting as independent of the others for one step, which gives a closed form."""

    def __init__(self, eagerness: float, trials: int) -> None:
        super().__init__(trials)
        self.eagerness = eagerness

    def least_worth(self) -> float:
        stakes = max(LEAST_STAKES, *(each.mean.max() for each in self.surfaces))
        return self.task.cost_weight * float(stakes) / (self.task.full_cost or 1) / self.eagerness

    def start_surfaces(self) -> list[ResponseSurface]:
        return adjusted_surfaces(self.task)

    def promise(self) -> Callable[[ResponseSurface], Floats]:
        """Value a setting by its knowledge gradient against the recommendation or its runner-up."""
        safe = np.concatenate([[-np.inf, 0], *(each.mean - each.sd / 2 for each in self.surfaces)])
        second, first = np.partition(safe, -2)[-2:]
        noise = 1 / (REPEATS * self.task.samples) + self.task.drift**2 / REPEATS

        def gradient(surface: ResponseSurface) -> Floats:
            rival = np.where(surface.mean - surface.sd / 2 == first, second, first)
            change = surface.sd**2 / np.sqrt(surface.sd**2 + noise)
            return expected_excess(-abs(surface.mean - rival), change)

        return gradient
