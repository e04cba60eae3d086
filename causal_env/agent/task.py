"""What an agent is told at the start of an episode."""

import copy
import sys
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from causal_env.agent.values import Range, States
from causal_env.arrays import Floats, blocks, frozen
from causal_env.graphs.diagram import Diagram

LEAST_STAKES = 0.2
"""In sds of Y. Regret is measured against the best gain, or against this if that is smaller."""


class Query(NamedTuple):
    """The effect to estimate: Y's slope on each treatment, when all of them are set together."""

    treatment: tuple[int, ...]
    outcome: tuple[int, ...]

    @property
    def joint(self) -> bool:
        """Whether each slope holds the other treatments fixed."""
        return True

    @property
    def parts(self) -> "list[Query]":
        """The joint queries whose slopes, in order, answer this one."""
        return [self] if self.joint else [Query((v,), self.outcome) for v in self.treatment]


class SeparateQuery(Query):
    """Asks for each treatment's own total effect, with nothing else set."""

    __slots__ = ()

    @property
    def joint(self) -> bool:
        return False


@dataclass(frozen=True, eq=False)
class Task:
    """What an agent is told at the start. Variables are integer positions.

    Attributes
    ----------
    names
        Each variable's name; by default it only restates the position.
    response
        Y's position.
    costs
        The price of setting each variable, ``inf`` if it is forbidden. Y is, unless `whole_graph`.
    data
        The observations, one row each and a column per variable.
    values
        Each variable's allowed `Range` or `States`.
    samples
        How many samples an experiment returns unless it asks for fewer.
        Replayed data may return fewer.
    exact
        Whether sample means and covariances equal the true ones.
    max_targets
        How many variables one experiment may set.
    start, learner
        What the starting graph is, as in the scenario, and how a graph is to be learned.
    fewest_samples, sample_cost
        An experiment may ask for this many samples or more, and pays this much for each.
    shift, drift, efficacy
        The scenario's rules for offsets and weak doses. What was drawn from them is hidden.
    may_be_confounded
        Whether two variables may share a hidden cause. Only a diagram says which do.
    measurement_error
        The share of each observed variance that is noise of the reading. A variable's readings in
        experiments have noise of that same variance. An experiment sets the true variable.
    readout
        What an experiment shows this agent: the ``"response"`` alone, or ``"all"`` variables.
    stock
        How often each variable can be bought, where that is limited (replayed data).
    values_known
        False where an experiment's value can be neither chosen nor seen (replayed data).
    goal
        The name of what is scored, such as ``"orient"``.
    direction
        Under the goal ``optimize``, whether Y's mean is to be high (``"max"``) or low (``"min"``).
    wrong_penalty, cost_weight, full_cost
        The score's weights, and the cost that it measures spending against.
    diagram
        The causal diagram, where it is known.
    query, tolerance
        The effect to estimate, if the goal asks for one, and the error at which it earns nothing.
    """

    names: tuple[str, ...]
    response: int
    costs: Floats
    data: Floats = field(repr=False)
    values: tuple[Range | States, ...]
    samples: int
    exact: bool = False
    max_targets: int = 1
    start: str = "essential"
    learner: str = "orders"
    fewest_samples: int = 0
    sample_cost: float = 0.0
    shift: float = 0.0
    drift: float = 0.0
    efficacy: tuple[float, float] = (1.0, 1.0)
    stock: tuple[float, ...] = ()
    values_known: bool = True
    goal: str = "orient"
    wrong_penalty: float = 3.0
    cost_weight: float = 0.25
    full_cost: float = 0.0
    diagram: Diagram | None = None
    query: Query | None = None
    tolerance: float = 0.2
    direction: str = "max"
    may_be_confounded: bool = False
    measurement_error: float = 0.0
    readout: str = "response"

    def __post_init__(self) -> None:
        object.__setattr__(self, "fewest_samples", self.fewest_samples or self.samples)

    @property
    def learned(self) -> bool:
        """Whether the graph must come from the observations, and so may be wrong."""
        return self.start in ("learned", "none")

    @property
    def whole_graph(self) -> bool:
        """Whether every edge counts, and Y may be set like any other variable."""
        return self.goal == "graph"

    @property
    def focus(self) -> int | None:
        """The variable whose ancestor edges count, Y, or None if every edge does."""
        return None if self.whole_graph else self.response

    @property
    def ideal(self) -> bool:
        """Whether experiments share the observations' conditions, and reach their values."""
        return not (self.shift or self.drift) and self.efficacy == (1, 1)

    @property
    def needs_sampling(self) -> bool:
        """Whether a belief would have to sample graphs, and cannot always be exact."""
        plain = self.ideal and self.max_targets == 1 and self.readout != "all"
        return not self.diagram and (self.learned or not plain)

    @cached_property
    def prices(self) -> Floats:
        """The price of setting each variable alone, with the usual number of samples."""
        return frozen(self.costs + self.sample_cost * self.samples)

    @property
    def least_prices(self) -> Floats:
        """The price of setting each variable alone, with the fewest samples."""
        return self.costs + self.sample_cost * self.fewest_samples

    @property
    def sign(self) -> int:
        """1 where Y is to be high and -1 where low, so that ``sign * y`` is always maximized."""
        return 1 if self.direction == "max" else -1

    @property
    def discrete(self) -> bool:
        """Whether the variables have states, not ranges."""
        return isinstance(self.values[self.response], States)

    @cached_property
    def means(self) -> Floats:
        """The observations' means."""
        return frozen(np.ones(len(self.data)) @ self.data / len(self.data))

    @cached_property
    def covariance(self) -> Floats:
        """The observations' covariance matrix, which serves every linear regression."""
        deviations = (block - self.means for block in blocks(self.data))
        return frozen(sum(each.T @ each for each in deviations) / (len(self.data) - 1))

    @property
    def sds(self) -> Floats:
        """The observations' standard deviations."""
        return np.sqrt(self.covariance.diagonal())

    @cached_property
    def scales(self) -> Floats:
        """What to divide each variable by to standardize it: its sd, or 1 if it never varies."""
        return frozen(np.where(self.sds > 0, self.sds, 1))

    @property
    def settable(self) -> list[int]:
        """The variables that may be set: those whose cost is finite."""
        return self.affordable(range(len(self.names)), np.inf)

    def private(self, *, full_readout: bool = False) -> "Task":
        """Return a copy for one agent, which shares the numbers but not the array objects.

        Even a read-only array can be given a new shape, which the next agent must not see.
        `full_readout` is for an agent that is shown every variable, whatever the scenario says.
        """
        twin = copy.copy(self)  # unlike `replace`, this keeps what was cached
        for name in ("costs", "prices", "data", "means", "covariance"):
            vars(twin)[name] = getattr(self, name).view()
        if full_readout:
            vars(twin)["readout"] = "all"
        return twin

    def affordable(self, variables: Collection[int], budget: float) -> list[int]:
        """Keep the variables that are allowed and cost no more than the budget."""
        prices, most = self.prices.tolist(), min(budget, sys.float_info.max)
        return [v for v in variables if prices[v] <= most]

    def in_stock(self, variable: int, bought: int) -> bool:
        """Return whether a variable that was bought this often can be bought again."""
        return not self.stock or bought < self.stock[variable]

    def charge(self, cost: float) -> float:
        """Return what a cost takes off the score."""
        return self.cost_weight * cost / self.full_cost if self.full_cost else 0.0

    def cost_of_each(self, variables: Collection[int]) -> float:
        """Return the price of buying once each of these variables that is allowed."""
        return float(sum(self.prices[v] for v in self.affordable(variables, np.inf)))
