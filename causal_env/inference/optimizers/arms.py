"""What a bandit believes of its arms, where variables have states and where they have ranges.

An arm is one thing that can be tried. Both classes list each arm's `targets`, and have the same
methods.
"""

import math
from collections import Counter
from itertools import product

import numpy as np

from causal_env.agent import Task
from causal_env.arrays import Floats
from causal_env.errors import LimitError
from causal_env.inference.models.forecasts import Setting
from causal_env.inference.optimizers.optimizing_agent import Targets
from causal_env.inference.optimizers.response_surface import gains

MAX_ARMS = 100_000

SLOPE_SD = 0.5
"""The prior's spread for a slope, in sds of Y per sd of the target."""


class BetaArms:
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
        """Draw how well each arm does."""
        return rng.beta(self.successes, self.failures)

    def setting(self, arm: int) -> Setting:
        """Return what to set to pull an arm."""
        return dict(zip(*self.arms[arm], strict=True))

    def best(self) -> Setting:
        """Return the setting that is expected to do best."""
        return self.setting(int(np.argmax(self.successes / (self.successes + self.failures))))

    def learn(self, assigned: dict[int, Floats], y: Floats) -> None:
        """Count the samples of `y`, given each target's values in increasing order of target."""
        task = self.task
        rows = zip(y.tolist(), *(values.tolist() for values in assigned.values()), strict=True)
        for (state, *at), count in Counter(rows).items():
            if (arm := self.places.get((tuple(assigned), tuple(at)))) is not None:
                reward = (1 + task.sign * task.values[task.response].encode(state)) / 2
                self.successes[arm] += count * reward
                self.failures[arm] += count * (1 - reward)


class SlopeArms:
    """A Bayesian regression for each set, through the observed means, in standard units.

    Arrays have a row for each set, and are padded to the size of the largest.
    """

    def __init__(self, task: Task, sets: list[Targets]) -> None:
        self.task, self.targets = task, [one for one in sets if one]
        self.places = {one: place for place, one in enumerate(self.targets)}
        self.sds = task.sds + 1e-300
        sizes = np.array([len(one) for one in self.targets], int)
        width = sizes.max(initial=1)
        self.used = np.arange(width) < sizes[:, None]
        ends = np.array([(values.low, values.high) for values in task.values])
        self.shifts = np.zeros((len(sizes), width, 2))
        standard_ends = (ends - task.means[:, None]) / self.sds[:, None]
        self.shifts[self.used] = standard_ends[[v for one in self.targets for v in one]]
        self.precisions = np.tile(np.eye(width) / SLOPE_SD**2, (len(sizes), 1, 1))
        self.moments = np.zeros((len(sizes), width, 1))

    def draw(self, rng: np.random.Generator) -> Floats:
        """Draw how well each arm does."""
        noise = np.zeros_like(self.moments)
        noise[self.used] = rng.standard_normal((self.used.sum(), 1))
        moments = self.moments + np.linalg.cholesky(self.precisions) @ noise
        self.drawn = np.linalg.solve(self.precisions, moments)
        return self._gains(self.drawn)

    def setting(self, arm: int) -> Setting:
        """Return what to set to pull an arm."""
        return self._ends(arm, self.drawn)

    def best(self) -> Setting:
        """Return the setting that is expected to do best."""
        slopes = np.asarray(np.linalg.solve(self.precisions, self.moments), float)
        expected = self._gains(slopes)
        return self._ends(int(expected.argmax()), slopes) if expected.max() > 0 else {}

    def learn(self, assigned: dict[int, Floats], y: Floats) -> None:
        """Add samples to the regression of the set that was assigned."""
        if (arm := self.places.get(tuple(assigned))) is not None:
            task, size = self.task, len(assigned)
            x = np.array([(values - task.means[v]) / self.sds[v] for v, values in assigned.items()])
            self.precisions[arm, :size, :size] += x @ x.T
            self.moments[arm, :size, 0] += x @ gains(task, y)

    def _gains(self, slopes: Floats) -> Floats:
        """Return each set's gain, with every target at the end that its slope favours."""
        return np.asarray((slopes * self.shifts).max(axis=2).sum(axis=1), float)

    def _ends(self, arm: int, slopes: Floats) -> Setting:
        values, pairs = self.task.values, zip(self.targets[arm], slopes[arm, :, 0], strict=False)
        return {v: float(values[v].high if slope > 0 else values[v].low) for v, slope in pairs}
