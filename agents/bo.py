"""Bayesian optimization that is blind to the graph: the baseline of Aglietti et al. (2020).

It sets every allowed variable in every experiment. Where the lab permits fewer targets, it searches
each set of as many as are permitted. It buys the setting with the most expected improvement for
its price (Jones et al. 1998).
"""

from collections.abc import Callable

import numpy as np

from causal_env.agent import Choice, Result, Task
from causal_env.arrays import Floats
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.inference.optimizers.optimizing_agent import OptimizingAgent, every_set
from causal_env.inference.optimizers.response_surface import ResponseSurface, expected_excess

MARGIN = 0.1
"""In sds of Y. Only what is gained beyond this counts, so that polishing a peak can wait."""


class BayesianOptimization(OptimizingAgent):
    """Sets all the variables at once, by the expected improvement of a Gaussian process."""

    def start_surfaces(self) -> list[ResponseSurface]:
        """Return the prior of each set that is to be searched."""
        size = min(self.task.max_targets, len(self.task.settable))
        sets = every_set(self.task, [size])
        return [ResponseSurface(self.task, targets) for targets in sets if targets]

    def reset(self, task: Task, graph: PartialDAG, rng: np.random.Generator) -> None:
        super().reset(task, graph, rng)
        self.surfaces = self.start_surfaces()
        self.prices = self.prices_of(surface.targets for surface in self.surfaces)

    def choose(self, budget: float) -> Choice | None:
        # Leaving things alone gains 0, and is always on offer.
        best = max((s.mean[s.counts > 0].max(initial=0) for s in self.surfaces), default=0)
        return self.most_promising(lambda s: expected_excess(s.mean - best - MARGIN, s.sd), budget)

    def most_promising(
        self, promise: Callable[[ResponseSurface], Floats], budget: float, least: float = -np.inf
    ) -> dict[int, float] | None:
        """Return the setting with the most promise per cost, unless that is under `least`."""
        offers = []
        for place in np.flatnonzero(self.payable(self.prices, budget)):
            surface = self.surfaces[place]
            promised = promise(surface)
            peaks = np.flatnonzero(promised == promised.max())
            point = int(peaks[self.rng.integers(len(peaks))])
            worth = promised[point] / max(self.prices[place], 1e-12)
            offers.append((worth, self.rng.random(), surface.setting(point)))
        if not offers:
            return None
        worth, _, setting = max(offers)
        return setting if worth >= least else None

    def update(self, result: Result) -> None:
        super().update(result)
        for surface in self.surfaces:
            if set(surface.targets) == set(result.do):
                surface.learn(result)

    def recommend(self) -> dict[int, float] | None:
        most, do = 0.0, None
        for surface in self.surfaces:
            if surface.safe.max() > most:
                most, do = surface.safe.max(), surface.setting(int(surface.safe.argmax()))
        return do
