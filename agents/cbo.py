"""Causal Bayesian optimization (Aglietti, Lu, Paleyes and González, AISTATS 2020).

It keeps a Gaussian process for each set of variables that the diagram says can be best. The prior
mean is the effect that the observations predict, and the kernel gains the product of that
prediction's errors. It buys the most expected improvement per cost.

Departures from the paper: it starts with no free experiment, and takes no further observations. The
prediction adjusts for the targets' parents, and a set for which that is not valid starts flat, as
every set does without a diagram. The kernel has a straight trend too, and its parameters are
averaged over, not fitted.
"""

from causal_env.agents.bo import BayesianOptimization
from causal_env.inference.optimizers.adjusted_curve import adjusted_surfaces
from causal_env.inference.optimizers.response_surface import ResponseSurface


class CausalBayesianOptimization(BayesianOptimization):
    """Searches only the sets that can be best, starting from what the observations predict."""

    def start_surfaces(self) -> list[ResponseSurface]:
        return adjusted_surfaces(self.task)
