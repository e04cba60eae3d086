"""An experiment, with its price and the rules that it must keep, and its result."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Self

import numpy as np

from causal_env.agent.task import Task
from causal_env.agent.values import BOTH_ENDS, RANDOMIZE, Value, Varied
from causal_env.arrays import Floats
from causal_env.errors import IllegalChoiceError

Treatment = Mapping[int, Value]
"""The variables to set, each with its value."""

WORDS = {RANDOMIZE: "random", BOTH_ENDS: "both ends"}


@dataclass(frozen=True)
class Experiment:
    """A hard intervention. Wherever one is asked for, its mapping `do` alone will also do.

    Attributes
    ----------
    do
        Each target's value.
    samples
        How many samples to take, from ``task.fewest_samples`` to ``task.samples``, the default.

    Examples
    --------
    >>> from causal_env import load_scenario, set_up
    >>> task = set_up(load_scenario("paper"), seed=0, episode=0).task
    >>> Experiment({3: 2.0}).price(task)
    1.0
    >>> Experiment({3: 99.0}).checked(task)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    causal_env.errors.IllegalChoiceError: variable 3 (X3) cannot be set to 99.0: it takes values ...
    """

    do: Treatment
    samples: int | None = None

    @classmethod
    def of(cls, choice: object) -> "Experiment":
        """Return an agent's choice as an experiment."""
        experiment = choice if isinstance(choice, Experiment) else cls(choice)  # type: ignore[arg-type]
        if not isinstance(experiment.do, Mapping) or not experiment.do:
            raise IllegalChoiceError(
                f"choose() returned {choice!r:.60}; return {{variable: value}}, or None to stop"
            )
        return experiment

    @property
    def targets(self) -> tuple[int, ...]:
        """The variables that are set, in increasing order."""
        return tuple(sorted(self.do))

    def sample_count(self, task: Task) -> int:
        """Return how many samples are asked for."""
        return task.samples if self.samples is None else self.samples

    def price(self, task: Task) -> float:
        """Return what it costs."""
        targets = sum([task.costs[v] for v in sorted(self.do)])
        return float(targets + task.sample_cost * self.sample_count(task))

    def assign(self, task: Task, rng: Callable[[int], np.random.Generator]) -> dict[int, Floats]:
        """Return each target's value in each sample. `rng` gives a target's generator."""
        count, assigned = self.sample_count(task), {}
        for v, value in self.do.items():
            if value is RANDOMIZE:
                assigned[v] = task.values[v].draw(rng(v), count)
            elif value is BOTH_ENDS:
                assigned[v] = np.resize(np.array(task.values[v], float), count)
            else:
                assigned[v] = np.full(count, value, float)
        return assigned

    def describe(self, names: Sequence[str], digits: int = 3) -> str:
        """Write it as ``X1 = 2, X4 = random``."""
        return ", ".join(
            f"{names[v]} = {WORDS[value] if isinstance(value, Varied) else f'{value:.{digits}g}'}"
            for v, value in self.do.items()
        )

    def checked(
        self, task: Task, budget: float = math.inf, bought: Mapping[tuple[int, ...], int] = {}
    ) -> Self:
        """Return it with sorted targets and plain numbers, or raise `IllegalChoiceError`.

        `bought` says how often each set of targets was bought before.
        """
        if len(self.do) > task.max_targets:
            raise IllegalChoiceError(
                f"an experiment may set {task.max_targets} variable(s), not {len(self.do)}",
                "see task.max_targets",
            )
        for v in self.do:
            _check_target(task, v)
        do = {int(v): _checked_value(task, v, self.do[v]) for v in sorted(self.do)}
        count = self.sample_count(task)
        if not (isinstance(count, Integral) and task.fewest_samples <= count <= task.samples):
            raise IllegalChoiceError(
                f"an experiment takes from {task.fewest_samples} to {task.samples} samples, not "
                f"{count!r:.40}",
                "see task.fewest_samples",
            )
        if (price := self.price(task)) > budget:
            raise IllegalChoiceError(
                f"setting {', '.join(task.names[v] for v in do)} costs {price:g}, over the "
                f"{budget:g} left in the budget",
                "compare task.costs with choose()'s argument",
            )
        if task.stock:
            _check_stock(task, tuple(do), bought)
        return type(self)(do, int(count))


Choice = Experiment | Treatment
"""What an agent may ask for."""


def _check_target(task: Task, v: object) -> None:
    if isinstance(v, bool) or not isinstance(v, Integral) or not 0 <= int(v) < len(task.names):
        raise IllegalChoiceError(
            f"{v!r} is not a variable; use a position from 0 to {len(task.names) - 1}"
        )
    if v == task.focus:
        raise IllegalChoiceError(f"variable {v} is the response, which can never be set here")
    if task.costs[int(v)] == math.inf:
        raise IllegalChoiceError(
            f"variable {v} ({task.names[int(v)]}) is forbidden; choose one with a finite cost"
        )


def _check_stock(
    task: Task, targets: tuple[int, ...], bought: Mapping[tuple[int, ...], int]
) -> None:
    if len(targets) > 1:
        raise IllegalChoiceError("replayed data has conditions for single variables only")
    if not task.in_stock(targets[0], bought.get(targets, 0)):
        raise IllegalChoiceError(
            f"every row for {task.names[targets[0]]} has been served", "see task.stock"
        )


def _checked_value(task: Task, v: int, value: object) -> Value:
    if isinstance(value, Varied):
        return value
    number = float(value) if isinstance(value, Real) else math.nan
    if not task.values[v].admits(number):
        raise IllegalChoiceError(
            f"variable {v} ({task.names[v]}) cannot be set to {value!r:.40}: it takes "
            f"{task.values[v].describe()}",
            "see task.values",
        )
    return number


@dataclass(frozen=True, eq=False)
class Result:
    """One experiment and its samples.

    Attributes
    ----------
    do
        The experiment, as it was asked for.
    y
        The samples of the response.
    assigned
        For each target, the value that was asked for in each sample; NaN where that is unknown.
    data
        Under a full readout, the samples of every variable.
    batch
        Results with one number share their offset. By default each is a batch of its own.
    """

    do: Treatment
    y: Floats = field(repr=False)
    assigned: Mapping[int, Floats] = field(repr=False)
    data: Floats | None = field(default=None, repr=False)
    batch: int | None = None
