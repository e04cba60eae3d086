"""Branch and cut.

Solve the linear relaxation, add the obstacles that its solution hits too lightly, and solve again.
When none is found, fix a variable each way. The search dives until a branch is closed, and then
takes up the branch with the lowest bound, so stopping early leaves a useful one.
"""

import heapq
import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from causal_env.arrays import Bools, Floats
from causal_env.design.solver.costs import TOLERANCE, as_integers
from causal_env.design.solver.joint import JointModel
from causal_env.design.solver.relaxation import VIOLATION, Relaxation
from causal_env.design.solver.requirement import Requirement
from causal_env.design.solver.search_limit import SearchLimit
from causal_env.design.solver.sharing import Design, merged, total_cost

# Rounds of cuts for fractional values, at the first branch and at each later one.
ROOT_ROUNDS = 50
BRANCH_ROUNDS = 2
# Solves between two roundings, and those after which a search counts as long.
ROUNDING_INTERVAL = 10
LONG_SEARCH = 60


@dataclass
class _Branch:
    bound: float
    low: Bools
    high: Bools


class BranchAndCut:
    """The search for a design that costs less than `best`, which it replaces as it goes."""

    def __init__(
        self,
        group: Sequence[Requirement],
        best: Design,
        limit: SearchLimit,
        suggestions: Iterable[Design],
    ) -> None:
        self.best, self.cost, self.limit = best, total_cost(best), limit
        self.suggestions = suggestions
        self.model = model = JointModel(group)
        numerators, scale = as_integers(set(model.costs.tolist()))
        self.unit = math.gcd(*numerators) / scale  # every cost is a multiple of this
        self.relaxation = Relaxation(model.costs)
        self.relaxation.add(model.rows())
        self.scaled_for = math.inf
        self.solves = 0

    @property
    def cutoff(self) -> float:
        """The bound from which a branch cannot beat the best design by a whole unit."""
        return self.cost - max(self.unit - 1e-9 * self.cost, TOLERANCE * self.cost)

    def run(self) -> float:
        """Search, and return a lower bound: the best design's cost, if it is proven."""
        costs, order = self.model.costs, itertools.count()
        root = _Branch(0.0, np.zeros(len(costs), dtype=bool), np.ones(len(costs), dtype=bool))
        queue = [(root.bound, next(order), root)]
        while queue and queue[0][0] < self.cutoff and not self.limit.spent:
            branch = heapq.heappop(queue)[-1]
            while (values := self.tighten(branch)) is not None:
                if self.limit.spent:
                    heapq.heappush(queue, (branch.bound, next(order), branch))
                    break
                if np.array_equal(branch.low, branch.high):
                    break
                other, branch = self.split(branch, values)
                heapq.heappush(queue, (other.bound, next(order), other))
        if not queue or queue[0][0] >= self.cutoff:
            return self.cost
        return queue[0][0]

    def offer(self, design: Design) -> None:
        """Keep a design if it is the cheapest so far."""
        if total_cost(design) < self.cost:
            self.best, self.cost = design, total_cost(design)

    def tighten(self, branch: _Branch) -> Floats | None:
        """Raise a branch's bound by cutting; return its last values, or None if it is closed."""
        rounds = BRANCH_ROUNDS if self.solves else ROOT_ROUNDS
        while True:
            values = self.solve(branch)
            self.look_for_designs(values)
            if branch.bound >= self.cutoff:
                return None
            if self.limit.spent:
                return values
            whole = bool(np.all(np.minimum(values, 1 - values) < VIOLATION))
            if whole:
                values = values.round()
            if whole or rounds > 0:
                rounds -= 1
                if self.relaxation.add(self.model.cuts(values, self.limit)):
                    continue
            if whole:
                self.offer(merged(self.model.rounded(values), self.limit))
            if branch.bound >= self.cutoff:
                return None
            if self.cost > self.scaled_for / 2:  # or else solve again, on a finer scale
                return values

    def solve(self, branch: _Branch) -> Floats:
        """Solve a branch's relaxation, without the variables that are too dear by themselves."""
        if self.cost <= self.scaled_for / 2:
            self.scaled_for = self.cost
            self.relaxation.rescale(self.scaled_for)
        self.limit.step()
        branch.high &= branch.low | (self.model.costs < self.cost)
        values, bound = self.relaxation.solve(branch.low, branch.high, self.limit.seconds)
        branch.bound = max(branch.bound, bound)
        self.solves += 1
        return values

    def look_for_designs(self, values: Floats) -> None:
        """Round the values now and then, and try the suggestions once the search is long."""
        if self.solves % ROUNDING_INTERVAL == 0:
            self.offer(merged(self.model.rounded(values), self.limit))
        if self.solves == LONG_SEARCH:
            for design in self.suggestions:
                self.offer(design)

    def split(self, branch: _Branch, values: Floats) -> list[_Branch]:
        """Return the two sides of the variable that has the most cost at stake."""
        free = branch.high & ~branch.low
        undecided = free & (np.minimum(values, 1 - values) >= VIOLATION)
        if (undecided & self.model.decisive).any():
            undecided &= self.model.decisive
        weights = np.where(self.model.decisive, 1, self.model.costs / self.cost + 1e-9)
        stakes = weights**2 * (values * (1 - values) + VIOLATION)
        # Whole values can leave a gap when costs differ by more than the solver resolves.
        variable = np.where(undecided if undecided.any() else free, stakes, -1).argmax()
        children = []
        for side in (False, True):
            low, high = branch.low.copy(), branch.high.copy()
            low[variable] = high[variable] = side
            children.append(_Branch(branch.bound, low, high))
        return children
