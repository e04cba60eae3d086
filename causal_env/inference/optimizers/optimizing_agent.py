"""The base of the bandits and Bayesian optimizers: the sets to try, their prices, and stopping."""

import math
from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np

from causal_env.agent import Agent, Experiment, Result, Task
from causal_env.arrays import Bools, Floats
from causal_env.errors import LimitError, whole_number
from causal_env.graphs.intervention_sets import MAX_SETS, minimal_sets, possibly_optimal_sets
from causal_env.graphs.partial_dag import PartialDAG

Targets = tuple[int, ...]


class OptimizingAgent(Agent):
    """An agent for the goal ``optimize`` that may spend its whole budget.

    Parameters
    ----------
    trials
        The number of experiments at which to stop where no budget says when: if there is none, or
        if experiments are free.
    """

    goals = frozenset({"optimize"})

    def __init__(self, trials: int = 20) -> None:
        self.trials: int = whole_number("trials", trials, 0)

    def reset(self, task: Task, graph: PartialDAG, rng: np.random.Generator) -> None:
        super().reset(task, graph, rng)
        self.done = 0

    def update(self, result: Result) -> None:
        self.done += 1

    def prices_of(self, sets: Iterable[Targets]) -> Floats:
        """Return the price of an experiment on each set."""
        return np.array([Experiment(dict.fromkeys(one, 0)).price(self.task) for one in sets], float)

    def payable(self, prices: Floats, budget: float) -> Bools:
        """Say which of these prices may still be paid."""
        if self.done < self.trials:
            return prices <= budget
        return (prices <= budget) & (prices > 0) & (budget < math.inf)


def every_set(task: Task, sizes: Sequence[int] | None = None) -> list[Targets]:
    """List the sets of allowed variables with these sizes; by default, any that is legal."""
    allowed, sizes = task.settable, sizes or range(task.max_targets + 1)
    if sum(math.comb(len(allowed), size) for size in sizes) > MAX_SETS:
        raise LimitError(f"there are over {MAX_SETS:,} sets to try; lower lab.max_targets")
    return [one for size in sizes for one in combinations(allowed, size)]


def promising_sets(task: Task) -> list[Targets]:
    """List the sets that can be best. Without a diagram, any can."""
    if not task.diagram:
        return every_set(task)
    sets = possibly_optimal_sets(task.diagram, task.response, task.settable)
    if len(sets[-1]) <= task.max_targets:
        return sets
    # Where such a set is too large to be legal, the best legal one may be any minimal set.
    return minimal_sets(task.diagram, task.response, task.settable, task.max_targets)
