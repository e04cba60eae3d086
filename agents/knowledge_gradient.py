"""The knowledge gradient (Frazier, Powell and Dayanik, SIAM J. Control Optim. 2008), on the belief.

It recommends the intervention with the most gain to expect, and buys the experiment that should
raise that gain the most for its price. One result reweighs whole causal models, so it also tells
about variables that were never set.

A known diagram leaves the belief one hypothesis. But the belief cannot follow curves or states
under several targets. In such worlds the same rule runs on `cbo`'s Gaussian processes instead, with
each setting taken as independent for one step, which gives a closed form.
"""

import numpy as np

from causal_env.agent import Choice, Result, Task
from causal_env.agent.task import LEAST_STAKES
from causal_env.agents.cbo import CausalBayesianOptimization
from causal_env.arrays import Floats
from causal_env.errors import InputError
from causal_env.graphs.partial_dag import Edge, PartialDAG
from causal_env.inference.belief.belief import Belief, confidence_for
from causal_env.inference.belief.knowledge import Knowledge
from causal_env.inference.estimators.by_name import suited_estimator
from causal_env.inference.optimizers.response_surface import ResponseSurface, expected_excess

LEAST_VALUE = 1e-4
"""In sds of Y. Without it, a free experiment would always be worth its price."""
FURTHEST_SEEN = 3.0
"""In sds. The observations cannot vouch for a straight line further from the mean."""
COST_EXPONENT = 0.7
REPEATS = 30
"""How many experiments at one setting a Gaussian process looks ahead. One bit tells too little."""


class KnowledgeGradient(CausalBayesianOptimization):
    """Buys what most raises the gain to expect from its recommendation, while that pays.

    Parameters
    ----------
    eagerness
        An experiment is bought if this many times its value would earn its price in the score.
        Looking one step ahead undervalues it, since it also shows what to try next.
    trials
        The number of experiments at which to stop if no budget or price says when.
    """

    lent_belief: Belief | None = None
    """Set by a caller whose belief has seen every result already."""

    def __init__(self, eagerness: float = 2.0, trials: int = 20) -> None:
        super().__init__(trials)
        if not eagerness > 0:
            raise InputError(f"eagerness must be positive, unlike {eagerness!r}")
        self.eagerness = eagerness

    def reset(self, task: Task, graph: PartialDAG, rng: np.random.Generator) -> None:
        self.belief: Belief | None = None
        if not task.diagram:
            self.belief = self.lent_belief or Belief(task, graph, confidence=confidence_for(task))
        elif _straight_throughout(task, graph):
            known = Knowledge.of(graph, task.diagram.bidirected)
            self.belief = Belief(task, graph.copy(), "linear", known=known)
        super().reset(task, graph, rng)

    def start_surfaces(self) -> list[ResponseSurface]:
        return [] if self.belief else super().start_surfaces()

    def choose(self, budget: float) -> Choice | None:
        if not self.belief:
            return self.choose_on_surfaces(budget)
        task, sd = self.task, float(self.task.sds[self.task.response])
        least = self.least_gain_per_cost(self.belief.gain_at_stake(LEAST_STAKES * sd))
        best, most = None, 0.0
        for experiment, value in self.belief.trials(budget):
            price = experiment.price(task)
            charged = task.cost_weight * price > 0 or (price > 0 and budget < np.inf)
            pays = value > max(least * price, LEAST_VALUE * sd)
            merit = value / max(price, 1e-12) ** COST_EXPONENT
            if pays and (charged or self.done < self.trials) and merit > most:
                best, most = experiment, merit
        return best

    def choose_on_surfaces(self, budget: float) -> Choice | None:
        """Value a setting by its knowledge gradient against the recommendation or its runner-up."""
        safe = np.concatenate([[-np.inf, 0], *(surface.safe for surface in self.surfaces)])
        second, first = np.partition(safe, -2)[-2:]
        noise = 1 / (REPEATS * self.task.samples) + self.task.drift**2 / REPEATS

        def gradient(surface: ResponseSurface) -> Floats:
            rival = np.where(surface.safe == first, second, first)
            change = surface.sd**2 / np.sqrt(surface.sd**2 + noise)
            return expected_excess(-abs(surface.mean - rival), change)

        stakes = max([LEAST_STAKES, *(surface.mean.max() for surface in self.surfaces)])
        return self.most_promising(gradient, budget, self.least_gain_per_cost(stakes))

    def least_gain_per_cost(self, stakes: float) -> float:
        """The score's merit is a share of the best gain, and its price a share of the full cost."""
        return self.task.cost_weight * stakes / (self.task.full_cost or 1) / self.eagerness

    def update(self, result: Result) -> None:
        super().update(result)
        if self.belief and self.belief is not self.lent_belief:
            self.belief.update(result)

    def recommend(self) -> dict[int, float] | None:
        return self.belief.recommend() if self.belief else super().recommend()

    def edge_probabilities(self) -> dict[Edge, float] | None:
        if self.belief and not self.task.diagram:
            return dict(self.belief.edge_probabilities())
        return None

    def confounding_probabilities(self) -> dict[Edge, float] | None:
        if self.belief and not self.task.diagram:
            return self.belief.confounding_probabilities()
        return None


def _straight_throughout(task: Task, dag: PartialDAG) -> bool:
    """Return whether the observations look linear, and cover the values that may be set."""
    reach = FURTHEST_SEEN * task.sds
    covered = all(abs(v - task.means[x]) <= reach[x] for x in task.settable for v in task.values[x])
    return covered and suited_estimator(task, dag) == "linear"
