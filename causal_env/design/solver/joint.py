"""One model that both assigns districts to experiments and chooses each experiment's targets.

Experiment e has a variable ``sets[e, v]`` for each target, and ``serves[e, d]`` for each district:

- each district is served: the sum over e of ``serves[e, d]`` is at least 1;
- a served district has each obstacle hit: its ``sets[e, v]`` sum to ``serves[e, d]`` or more;
- and is left alone: ``sets[e, v] + serves[e, d]`` is at most ``serves[e, e]``, for v in d.

Experiment e is named after the first district that it serves, so no design appears twice.
"""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from causal_env.arrays import Floats
from causal_env.design.solver.relaxation import VIOLATION, Constraint
from causal_env.design.solver.requirement import Requirement, pruned
from causal_env.design.solver.search_limit import SearchLimit
from causal_env.design.solver.sharing import Design, SharedExperiment
from causal_env.graphs.bits import mask_of, members, union

CUTS_AT_ONCE = 100


class JointModel:
    """The model's variables, as columns, and its constraints.

    Attributes
    ----------
    serves, sets
        For each experiment, the column of each requirement's index, and of each target.
    costs, decisive
        Each column's cost, and whether it is one of `serves`, which are best decided first.
    """

    def __init__(self, requirements: Sequence[Requirement]) -> None:
        useful = union(requirement.useful for requirement in requirements)
        prices = requirements[0].costs
        # Two experiments merge at no loss unless one sets a variable in a district of the other.
        # So all experiments but one serve an exposed district. The last is for safe ones only.
        exposed = [requirement for requirement in requirements if requirement.district & useful]
        safe = [requirement for requirement in requirements if not requirement.district & useful]
        self.requirements, self.exposed = [*exposed, *safe], len(exposed)
        self.serves: list[dict[int, int]] = []
        self.sets: list[dict[int, int]] = []
        costs: list[float] = []
        for first, leader in enumerate(self.requirements[: len(exposed) + 1]):
            guests = [
                index
                for index, requirement in enumerate(self.requirements)
                if index >= first and _may_share(requirement, leader)
            ]
            targets = union(self.requirements[index].useful for index in guests) & ~leader.district
            self.serves.append(dict(zip(guests, itertools.count(len(costs)))))
            costs += [0.0] * len(guests)
            self.sets.append(dict(zip(members(targets), itertools.count(len(costs)))))
            costs += [prices[node] for node in members(targets)]
        self.costs = np.array(costs)
        self.decisive = np.zeros(len(costs), dtype=bool)
        self.decisive[[column for serves in self.serves for column in serves.values()]] = True

    def rows(self) -> Iterator[Constraint]:
        """Yield the constraints to start with."""
        for index, requirement in enumerate(self.requirements):
            yield Constraint(tuple(serves[index] for serves in self.serves if index in serves))
            for obstacle in requirement.listed:
                yield self._hitting(min(index, self.exposed), index, obstacle)
        for first in range(self.exposed):
            serves, sets = self.serves[first], self.sets[first]
            for index, column in serves.items():
                if index != first:
                    yield Constraint((serves[first],), (column,), 0)
                    for node in members(self.requirements[index].district):
                        if node in sets:
                            yield Constraint((serves[first],), (column, sets[node]), 0)

    def cuts(self, values: Floats, limit: SearchLimit) -> Iterator[Constraint]:
        """Yield more constraints. If `values` are whole and no design, they break one of these."""
        for first, serves in enumerate(self.serves):
            weights = [0.0] * len(self.requirements[0].costs)
            for node, weight in self._weights(first, values).items():
                weights[node] = weight
            for index, column in serves.items():
                share = values[column] - VIOLATION
                if share > 0 and not limit.out_of_time:
                    light = self.requirements[index].lighter_than(share, weights)
                    for obstacle in itertools.islice(light, CUTS_AT_ONCE):
                        if limit.out_of_time:
                            return
                        yield self._hitting(first, index, obstacle)

    def rounded(self, values: Floats) -> Design:
        """Make a design from `values`, no dearer than they are if they are one."""
        assigned: dict[int, list[Requirement]] = {}
        for index, requirement in enumerate(self.requirements):
            shares = [values[serves[index]] if index in serves else -1 for serves in self.serves]
            assigned.setdefault(int(np.argmax(shares)), []).append(requirement)
        design: Design = []
        for first, requirements in assigned.items():
            design += _rounded(requirements, self._weights(first, values))
        return design

    def _weights(self, first: int, values: Floats) -> dict[int, float]:
        """Return how far `values` set each target of an experiment."""
        return {node: values.item(column) for node, column in self.sets[first].items()}

    def _hitting(self, first: int, index: int, obstacle: int) -> Constraint:
        """Say that an experiment hits an obstacle, if it serves the obstacle's district."""
        sets = self.sets[first]
        targets = tuple([sets[node] for node in members(obstacle) if node in sets])
        return Constraint(targets, (self.serves[first][index],), 0)


def _may_share(one: Requirement, other: Requirement) -> bool:
    """Say whether neither district holds a variable that the other's experiment must set."""
    return not one.forced & other.district and not other.forced & one.district


def _rounded(
    requirements: list[Requirement], weights: dict[int, float]
) -> Iterator[SharedExperiment]:
    """Serve the districts together with the targets of most weight; any that cannot, alone."""
    districts = union(requirement.district for requirement in requirements)
    suggested = mask_of(node for node, weight in weights.items() if weight > VIOLATION)
    targets, together = suggested & ~districts, []
    for requirement in requirements:
        extended = requirement.completed(targets, districts) & ~districts
        if requirement.is_hit(extended):
            targets = extended
            together.append(requirement)
        else:
            alone = requirement.completed(suggested & requirement.useful)
            yield SharedExperiment(pruned([requirement], alone), (requirement,))
    if together:
        costs = together[0].costs
        order = sorted(members(targets), key=lambda node: (weights.get(node, 0), -costs[node]))
        yield SharedExperiment(pruned(together, targets, order), tuple(together))
