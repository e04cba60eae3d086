"""Branch and bound on bit sets: the quickest way to one experiment for a small problem.

The bound is a packing. Take an obstacle, charge its cheapest member's cost, and take that much off
each of its members; repeat until the members that are paid off hit everything. No hitting set
costs less than the charges, and the paid-off members are one (Bar-Yehuda and Even 1981).
"""

import math
from collections.abc import Sequence

from causal_env.design.solver.costs import common_unit, cost_of, cutoff
from causal_env.design.solver.requirement import Requirement, pruned
from causal_env.design.solver.search_limit import SearchLimit
from causal_env.graphs.bits import mask_of, members, union

# With up to this many variables, this many cheap branches usually end before one solve would.
SMALL = 100
SMALL_BRANCHES = 60


def branch_and_bound(requirements: Sequence[Requirement], limit: SearchLimit) -> tuple[int, float]:
    """Return targets that hit all obstacles, and a lower bound: their cost, if it is proven."""
    costs, useful = requirements[0].costs, union(each.useful for each in requirements)
    unit = common_unit(costs[node] for node in members(useful))
    free = mask_of(node for node in members(useful) if not costs[node])
    given = free | union(each.forced for each in requirements)
    max_branches = SMALL_BRANCHES if (useful & ~given).bit_count() <= SMALL else 0
    best, least, enough = useful, math.inf, math.inf
    stack = [(0.0, given, 0)]  # a branch is its bound, what it has chosen and what it has banned
    for branches in range(max_branches + 1):
        if not stack or (branches and not limit.step()):
            break
        inherited, chosen, banned = stack.pop()
        bound, paid_off, unpaid = _pack(requirements, chosen, banned, enough, limit)
        if bound >= enough:
            continue
        targets = pruned(requirements, paid_off)
        if (cost := cost_of(costs, targets)) < least:
            best, least, enough = targets, cost, cutoff(cost, unit)
        if bound >= enough or limit.out_of_time:
            stack.append((max(inherited, bound), chosen, banned))
        else:
            too_dear = (v for v in members(useful & ~paid_off) if bound + unpaid[v] >= enough)
            banned |= mask_of(too_dear)
            smallest = min(_missed(requirements, chosen, banned), key=int.bit_count)
            children = []
            for node in sorted(members(smallest), key=unpaid.__getitem__):
                children.append((max(inherited, bound + unpaid[node]), chosen | 1 << node, banned))
                banned |= 1 << node
            stack += reversed(children)
        stack = [branch for branch in stack if branch[0] < enough]
    return best, min((bound for bound, _, _ in stack), default=least)


def _missed(requirements: Sequence[Requirement], chosen: int, banned: int) -> list[int]:
    """List the known obstacles that `chosen` misses, without their `banned` members."""
    return [one & ~banned for each in requirements for one in each.known if not one & chosen]


def _pack(
    requirements: Sequence[Requirement], chosen: int, banned: int, enough: float, limit: SearchLimit
) -> tuple[float, int, list[float]]:
    """Bound the hitting sets that hold `chosen` and avoid `banned`.

    Returns the bound, one such set unless the bound reached `enough`, and the unpaid costs.
    """
    unpaid = list(requirements[0].costs)
    bound = cost_of(unpaid, chosen)
    weights = [1.0] * len(unpaid)
    for member in members(banned):
        weights[member] = 0.0
    missed = _missed(requirements, chosen, banned)
    while True:
        for obstacle in sorted(missed, key=int.bit_count):
            if obstacle & chosen:
                continue
            inside = members(obstacle)
            charge = min([unpaid[member] for member in inside], default=math.inf)
            bound += charge
            if bound >= enough:
                return bound, chosen, unpaid
            for member in inside:
                unpaid[member] -= charge
                if not unpaid[member]:
                    chosen |= 1 << member
        found = [one for each in requirements for one in each.discover(chosen, weights, limit)]
        if not found:
            break
        missed = [obstacle & ~banned for obstacle in found]
    if limit.out_of_time:
        for each in requirements:
            chosen = each.completed(chosen)
    return bound, chosen, unpaid
