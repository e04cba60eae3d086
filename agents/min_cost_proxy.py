"""Minimum-cost design with hidden confounders, when experiments show only Y.

The problem is that of Akbari, Etesami and Kiyavash, "Minimum Cost Intervention Design for Causal
Effect Identification", ICML 2022. Their hedges assume that every variable is shown, so this agent
works in the linear model instead. There an experiment gives Y's slope on each target and Y's
remaining variance, and a cheap variable can stand in for a dear treatment:

1. Fit the model to all the data, from several starts.
2. Forecast the error that each plan of a few experiments would leave, by Fisher information.
3. Take the plan of best expected score, and buy its cheapest experiment. Stop if that plan is
   empty; otherwise go back to 1.

It assumes that targets reach their values. Offsets do no harm, as only slopes and variances count.

Where confounders are dense, effects tend to be small, and it may buy more than they are worth.
"""

from itertools import combinations

import numpy as np

from causal_env.agent import BOTH_ENDS, RANDOMIZE, Experiment, Task
from causal_env.agents.fit_only import FitOnly
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.inference.confounded.path_forecast import ErrorForecast

MAX_OFFERS = 100
LONGEST_PLAN = 3
BEAM = 4
"""How many plans of each length are extended."""
LEAST_GAIN = 0.005
"""The score that an experiment must add beyond its price, so that free ones come to an end."""


class MinCostProxy(FitOnly):
    """Buys the cheapest experiments that pin the effect down, and plans again after each."""

    goals = frozenset({"estimate"})

    def reset(self, task: Task, graph: PartialDAG, rng: np.random.Generator) -> None:
        super().reset(task, graph, rng)
        self.offers = [_varied(targets) for targets in self._target_sets()]
        self.prices = np.array([offer.price(task) for offer in self.offers])
        unseen = np.zeros(task.samples)
        self.trials = [self.fits.trial(o.assign(task, lambda v: rng), unseen) for o in self.offers]

    def choose(self, budget: float) -> Experiment | None:
        task, forecast = self.task, ErrorForecast(self.fits, self.query, self.trials)
        charges = task.cost_weight * self.prices / (task.full_cost or np.inf) + LEAST_GAIN
        best: tuple[int, ...] = ()
        beam, least_loss = [best], forecast.after([best])[0] / task.tolerance**2
        for _ in range(LONGEST_PLAN):
            longer = {tuple(sorted((*plan, i))) for plan in beam for i in range(len(charges))}
            plans = [
                plan
                for plan in sorted(longer)
                if self.prices[[*plan]].sum() <= budget and charges[[*plan]].sum() < least_loss
            ]
            if not plans:
                break
            losses = forecast.after(plans) / task.tolerance**2 + charges.take(plans).sum(axis=1)
            beam = [plans[i] for i in losses.argsort(kind="stable")[:BEAM]]
            if losses.min() < least_loss:
                best, least_loss = beam[0], losses.min()
        return self.offers[min(best, key=lambda i: self.prices[i])] if best else None

    def _target_sets(self) -> list[tuple[int, ...]]:
        """Return Y's causes alone, the treatment, and the cheapest pairs."""
        task = self.task
        assert task.diagram
        causes = task.affordable(task.diagram.ancestors([task.response]), np.inf)
        treatments = [tuple(v for v in part.treatment if v in causes) for part in self.query.parts]
        pairs = sorted(combinations(causes, 2), key=task.cost_of_each)
        sets = dict.fromkeys([*combinations(causes, 1), *treatments, *pairs[:MAX_OFFERS]])
        return [targets for targets in sets if 0 < len(targets) <= task.max_targets]


def _varied(targets: tuple[int, ...]) -> Experiment:
    """The two ends give the sharpest slope, but two targets at both ends would move as one."""
    return Experiment(dict.fromkeys(targets, RANDOMIZE) | {targets[0]: BOTH_ENDS})
