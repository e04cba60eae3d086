"""Thompson sampling, as a structural causal bandit (Lee and Bareinboim, NeurIPS 2018).

It draws each arm's mean from its posterior, and pulls the arm whose draw is best. With discrete
variables, an arm is a set of targets with their states, and has a beta posterior, as in the paper.
With continuous ones, each set has a Gaussian posterior over its slopes, and is pulled at the ends
of its ranges.

The lab sells no experiment that sets nothing. So a pull of the empty arm reads the next
observations, and its regret is no part of ``cumulative_regret``.
"""

import numpy as np

from causal_env.agent import Result, Task
from causal_env.errors import one_of
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.inference.models.forecasts import Setting
from causal_env.inference.optimizers.arms import BetaArms, SlopeArms
from causal_env.inference.optimizers.optimizing_agent import (
    OptimizingAgent,
    every_set,
    promising_sets,
)

ARMS = {"possibly-optimal": promising_sets, "all": every_set}


class Thompson(OptimizingAgent):
    """Pulls the arm whose posterior draw is best, until the budget is spent.

    Parameters
    ----------
    arms
        ``"possibly-optimal"`` for the sets that the diagram says can be best, or ``"all"``.
    trials
        When to stop if there is no budget, or experiments are free.
    """

    shown_options = ("arms",)

    def __init__(self, arms: str = "possibly-optimal", trials: int = 20) -> None:
        super().__init__(trials)
        self.arms = one_of("arms", str(arms), ARMS)

    def reset(self, task: Task, graph: PartialDAG, rng: np.random.Generator) -> None:
        super().reset(task, graph, rng)
        kind = BetaArms if task.discrete else SlopeArms
        self.posterior: BetaArms | SlopeArms = kind(task, ARMS[self.arms](task))
        self.prices = self.prices_of(self.posterior.targets)
        self.watched = 0

    def choose(self, budget: float) -> Setting | None:
        task = self.task
        # Watching takes its share of the budget, which on a bandit counts the pulls.
        while True:
            payable = self.payable(self.prices, budget - task.sample_cost * self.watched)
            if not payable.any():
                return None
            drawn = self.posterior.draw(self.rng)
            if do := self.posterior.setting(int(np.where(payable, drawn, -np.inf).argmax())):
                return do
            y = task.data[self.watched : self.watched + task.samples, task.response]
            if not len(y):
                return None
            self.watched += len(y)
            self.posterior.learn({}, y)

    def update(self, result: Result) -> None:
        super().update(result)
        self.posterior.learn(dict(sorted(result.assigned.items())), result.y)

    def recommend(self) -> Setting | None:
        return self.posterior.best() if self.posterior.targets else None
