"""The lab's rules: which experiments are legal, what they cost and what they show.

The Gymnasium environment and the agent runner both work at this bench.
"""

import math
from collections import Counter
from collections.abc import Mapping
from numbers import Real

import numpy as np

from causal_env.agent import RANDOMIZE, Experiment, Randomize, Range, Result, States, Task
from causal_env.arrays import Floats, frozen
from causal_env.errors import IllegalChoiceError
from causal_env.lab.episode_setup import Setup
from causal_env.worlds.world import Request

RANGE_SLACK = 1e-9
"""The share of a range by which rounding may overstep it, as when 2 sd comes to 1.99...98."""


class Bench:
    """One play of one world.

    Attributes
    ----------
    spent
        The cost so far.
    bought
        How often each set of targets was bought.
    """

    def __init__(self, setup: Setup, full_readout: bool = False) -> None:
        self.setup = setup
        self.spent = 0.0
        self.bought: Counter[tuple[int, ...]] = Counter()
        self._full = full_readout or setup.scenario.lab.readout == "all"

    @property
    def budget(self) -> float:
        """What is left to spend, rounded up a little so that 0.1 and 0.2 fit into 0.3."""
        whole = self.setup.scenario.lab.budget
        left = whole - self.spent
        return max(left, float(f"{left:.12g}"), 0.0) if whole < math.inf else whole

    def run(self, do: Experiment) -> Result:
        """Pay for an experiment and return its samples, or raise `IllegalChoiceError`."""
        task = self.setup.task
        do = self._checked(do)
        targets = tuple(do)
        repeat = self.bought[targets]
        rng = self.setup.stream("experiment", list(targets), repeat)
        assigned = {v: self._assign(v, value, repeat) for v, value in do.items()}
        request = Request(
            assigned, task.response, task.samples, rng, self._full, task.exact, repeat
        )
        samples = self.setup.world.model.intervene(request)
        self.bought[targets] += 1
        self.spent += _price(task, targets)
        return Result(
            do,
            frozen(samples.y),
            {v: frozen(values) for v, values in samples.assigned.items()},
            None if samples.data is None else frozen(samples.data),
        )

    def _assign(self, v: int, value: float | Randomize, repeat: int) -> Floats:
        count, allowed = self.setup.task.samples, self.setup.task.values[v]
        if value is not RANDOMIZE:
            return np.full(count, value)
        rng = self.setup.stream("values", v, repeat)
        if isinstance(allowed, Range):
            return rng.uniform(allowed.low, allowed.high, count)
        return rng.choice(np.array(allowed, dtype=float), count)

    def _checked(self, do: object) -> Experiment:
        task = self.setup.task
        if not isinstance(do, Mapping) or not do:
            raise IllegalChoiceError(
                f"choose() returned {do!r:.60}; return {{variable: value}}, or None to stop"
            )
        if len(do) > task.max_targets:
            raise IllegalChoiceError(
                f"an experiment may set {task.max_targets} variable(s), not {len(do)}; "
                "see task.max_targets"
            )
        for v in do:
            _check_target(task, v)
        checked = {int(v): _checked_value(task, v, do[v]) for v in sorted(do)}
        targets = tuple(checked)
        if (price := _price(task, targets)) > self.budget:
            raise IllegalChoiceError(
                f"setting {', '.join(task.names[v] for v in targets)} costs {price:g}, over the "
                f"{self.budget:g} left in the budget; compare task.costs with choose()'s argument"
            )
        if task.stock and len(targets) > 1:
            raise IllegalChoiceError("replayed data has conditions for single variables only")
        if not task.in_stock(targets[0], self.bought[targets]):
            raise IllegalChoiceError(
                f"every row for {task.names[targets[0]]} has been served; see task.stock"
            )
        return checked


def _price(task: Task, targets: tuple[int, ...]) -> float:
    return float(sum(task.costs[v] for v in targets))


def _check_target(task: Task, v: object) -> None:
    if (
        isinstance(v, bool)
        or not isinstance(v, int | np.integer)
        or not 0 <= int(v) < len(task.names)
    ):
        raise IllegalChoiceError(
            f"{v!r} is not a variable; use a position from 0 to {len(task.names) - 1}"
        )
    if v == task.response:
        raise IllegalChoiceError(f"variable {v} is the response, which can never be set")
    if task.costs[int(v)] == math.inf:
        raise IllegalChoiceError(
            f"variable {v} ({task.names[int(v)]}) is forbidden; choose one with a finite cost"
        )


def _checked_value(task: Task, v: int, value: object) -> float | Randomize:
    if value is RANDOMIZE:
        return RANDOMIZE
    allowed = task.values[v]
    number = float(value) if isinstance(value, Real) else math.nan
    if isinstance(allowed, States):
        legal, described = number in allowed, f"one of the states {list(allowed)}"
    else:
        slack = RANGE_SLACK * (allowed.high - allowed.low)
        legal = allowed.low - slack <= number <= allowed.high + slack
        described = f"a number from {allowed.low:g} to {allowed.high:g}"
    if not legal:
        raise IllegalChoiceError(
            f"variable {v} ({task.names[v]}) cannot be set to {value!r:.40}; give {described}, "
            "as task.values says"
        )
    return number
