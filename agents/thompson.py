"""Thompson sampling, as a structural causal bandit (Lee and Bareinboim, NeurIPS 2018).

It draws each arm's mean from its posterior, and pulls the arm whose draw is best. With discrete
variables, an arm is a set of targets with their states, and has a beta posterior, as in the paper.
With continuous ones, each set has a Gaussian posterior over its slopes, and is pulled at the ends
of its ranges.

The lab sells no experiment that sets nothing. So a pull of the empty arm reads the next
observations, and its regret is no part of ``cumulative_regret``.
"""

import math
from collections import Counter
from itertools import product

import numpy as np

from causal_env.agent import Result, Task
from causal_env.arrays import Floats
from causal_env.errors import InputError, LimitError, unknown
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.inference.optimizers.optimizing_agent import (
    OptimizingAgent,
    Targets,
    every_set,
    promising_sets,
)

ARMS = {"possibly-optimal": promising_sets, "all": every_set}
MAX_ARMS = 100_000

SLOPE_SD = 0.5
"""The prior's spread for a slope, in sds of Y per sd of the target."""

Setting = dict[int, float]


class Thompson(OptimizingAgent):
    """Pulls the arm whose posterior draw is best, until the budget is spent.

    Parameters
    ----------
    arms
        ``"possibly-optimal"`` for the sets that the diagram says can be best, or ``"all"``.
    trials
        When to stop if there is no budget, or experiments are free.
    """

    def __init__(self, arms: str = "possibly-optimal", trials: int = 20) -> None:
        super().__init__(trials)
        if arms not in list(ARMS):
            raise InputError(unknown("arms", str(arms), ARMS))
        self.arms = arms

    def reset(self, task: Task, graph: PartialDAG, rng: np.random.Generator) -> None:
        super().reset(task, graph, rng)
        kind = _Bernoulli if task.discrete else _Slopes
        self.posterior: _Bernoulli | _Slopes = kind(task, ARMS[self.arms](task))
        self.prices = self.prices_of(self.posterior.targets)
        self.watched = 0

    def choose(self, budget: float) -> Setting | None:
        task = self.task
        # Watching takes its share of the budget, which on a bandit counts the pulls.
        while (
            payable := self.payable(self.prices, budget - task.sample_cost * self.watched)
        ).any():
            drawn = self.posterior.draw(self.rng)
            if do := self.posterior.setting(int(np.where(payable, drawn, -np.inf).argmax())):
                return do
            if not len(y := task.data[self.watched : self.watched + task.samples, task.response]):
                break
            self.watched += len(y)
            self.posterior.learn({}, y)
        return None

    def update(self, result: Result) -> None:
        super().update(result)
        self.posterior.learn(dict(sorted(result.assigned.items())), result.y)

    def recommend(self) -> Setting | None:
        return self.posterior.best() if self.posterior.targets else None


class _Bernoulli:
    """A beta posterior for each arm. A response with more states gives fractional successes."""

    def __init__(self, task: Task, sets: list[Targets]) -> None:
        if sum(math.prod(len(task.values[v]) for v in one) for one in sets) > MAX_ARMS:
            raise LimitError(f"there are over {MAX_ARMS:,} arms; lower lab.max_targets")
        self.task = task
        self.arms = [(one, at) for one in sets for at in product(*(task.values[v] for v in one))]
        self.targets = [one for one, _ in self.arms]
        self.places = {arm: place for place, arm in enumerate(self.arms)}
        self.successes, self.failures = np.ones((2, len(self.arms)))

    def draw(self, rng: np.random.Generator) -> Floats:
        return rng.beta(self.successes, self.failures)

    def setting(self, arm: int) -> Setting:
        return dict(zip(*self.arms[arm], strict=True))

    def best(self) -> Setting:
        return self.setting(int(np.argmax(self.successes / (self.successes + self.failures))))

    def learn(self, assigned: dict[int, Floats], y: Floats) -> None:
        rows = zip(y.tolist(), *(values.tolist() for values in assigned.values()), strict=True)
        for (state, *at), count in Counter(rows).items():
            if (arm := self.places.get((tuple(assigned), tuple(at)))) is not None:
                reward = (
                    1 + self.task.sign * self.task.values[self.task.response].encode(state)
                ) / 2
                self.successes[arm] += count * reward
                self.failures[arm] += count * (1 - reward)


class _Slopes:
    """A Bayesian regression for each set, through the observed means, in standard units."""

    def __init__(self, task: Task, sets: list[Targets]) -> None:
        self.task, self.targets = task, [one for one in sets if one]
        self.sds = np.sqrt(task.covariance.diagonal()) + 1e-300
        self.ends = np.array([(values.low, values.high) for values in task.values])
        self.precisions = {one: np.eye(len(one)) / SLOPE_SD**2 for one in self.targets}
        self.moments = {one: np.zeros(len(one)) for one in self.targets}

    def draw(self, rng: np.random.Generator) -> Floats:
        self.drawn = []
        for one in self.targets:
            noise = np.linalg.cholesky(self.precisions[one]) @ rng.standard_normal(len(one))
            self.drawn.append(self._pulled(one, self.moments[one] + noise))
        return np.array([gain for gain, _ in self.drawn])

    def setting(self, arm: int) -> Setting:
        return self.drawn[arm][1]

    def best(self) -> Setting:
        expected = (self._pulled(one, self.moments[one]) for one in self.targets)
        return max([(0.0, {}), *expected], key=lambda arm: arm[0])[1]

    def learn(self, assigned: dict[int, Floats], y: Floats) -> None:
        task, one = self.task, tuple(assigned)
        if one in self.precisions:
            x = np.array([(values - task.means[v]) / self.sds[v] for v, values in assigned.items()])
            self.precisions[one] += x @ x.T
            gains = task.sign * (y - task.means[task.response]) / self.sds[task.response]
            self.moments[one] += x @ gains

    def _pulled(self, one: Targets, moments: Floats) -> tuple[float, Setting]:
        """Return the best gain and setting under the slopes that these moments give."""
        targets, slopes = list(one), np.linalg.solve(self.precisions[one], moments)
        ends = self.ends[targets, (slopes > 0).astype(int)]
        gain = slopes @ ((ends - self.task.means[targets]) / self.sds[targets])
        return float(gain), dict(zip(one, ends.tolist(), strict=True))
