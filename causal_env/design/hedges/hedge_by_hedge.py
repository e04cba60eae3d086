"""Algorithm 1 of Akbari, Etesami and Kiyavash (2022), for one district.

Hit the hedges found so far. If a hedge is left, add it to them and start again. With a cheapest
hitting set each time, the first design that identifies is optimal. With a greedy one, it is
within a logarithmic factor.
"""

import heapq
from collections.abc import Sequence

from causal_env.design.hedges.district_requirement import DistrictRequirement
from causal_env.design.hitting_set import cheapest_hitting_set
from causal_env.design.solver.search_limit import SearchLimit
from causal_env.graphs.bits import members


def hitting_set(requirement: DistrictRequirement, limit: SearchLimit) -> tuple[int, float]:
    """Run the algorithm with exact hitting sets."""
    found: list[int] = []
    chosen, bound = 0, 0.0
    while (hull := requirement.left(chosen)) and limit.step():
        found.append(_find_hedge(requirement, hull))
        cheapest = cheapest_hitting_set(requirement.costs, found, limit=limit)
        chosen, bound = cheapest.chosen, max(bound, cheapest.lower_bound)
    return chosen, bound


def approximate(requirement: DistrictRequirement, limit: SearchLimit) -> tuple[int, float]:
    """Run the algorithm with greedy hitting sets."""
    # For each variable, the hedges found so far that it is in, as a mask over their numbers.
    hits = dict.fromkeys(members(requirement.choices), 0)
    chosen, newest = 0, 1
    while (hull := requirement.left(chosen)) and limit.step():
        for node in members(_find_hedge(requirement, hull) & requirement.choices):
            hits[node] |= newest
        newest <<= 1
        chosen = _greedy_hitting_set(requirement.costs, hits, unhit=newest - 1)
    return chosen, 0.0


def _find_hedge(requirement: DistrictRequirement, hull: int) -> int:
    """Remove the cheapest variable until one more removal would leave no hedge: lines 4 to 10."""
    for node in sorted(members(hull), key=requirement.costs.__getitem__):
        if hull >> node & 1:
            smaller = requirement.hedges.hull(hull ^ 1 << node)
            if not smaller:
                break
            hull = smaller
    return hull


def _greedy_hitting_set(costs: Sequence[float], hits: dict[int, int], unhit: int) -> int:
    """Take the variable with the least cost per hedge newly hit, until all are hit."""
    # A variable's rate only worsens, so only the queue's head needs bringing up to date.
    queue = sorted((costs[node] / hit.bit_count(), node) for node, hit in hits.items() if hit)
    chosen = 0
    while unhit:
        rate, node = heapq.heappop(queue)
        if count := (hits[node] & unhit).bit_count():
            if costs[node] / count > rate:
                heapq.heappush(queue, (costs[node] / count, node))
            else:
                chosen |= 1 << node
                unhit &= ~hits[node]
    return chosen
