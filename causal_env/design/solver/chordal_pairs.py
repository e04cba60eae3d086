"""Obstacles that are pairs and form a chordal graph, as a tree's or a clique's do, need no search.

A member whose neighbours all touch each other is settled by taking its cost off theirs (Frank
1975). This also decides which of several equally cheap sets the planners buy, so their episodes
depend on its order.
"""

from collections.abc import Sequence

from causal_env.design.solver.costs import as_integers
from causal_env.graphs.bits import mask_of, members


def cover_without_search(costs: Sequence[float], pairs: Sequence[int]) -> int | None:
    """Return a cheapest hitting set, or None if the obstacles are no such pairs."""
    if not pairs:
        return 0
    if any(pair.bit_count() != 2 for pair in pairs):
        return None
    adjacent = [0] * len(costs)
    for pair in pairs:
        for member in members(pair):
            adjacent[member] |= pair ^ 1 << member
    touched = [member for member, others in enumerate(adjacent) if others]
    exact_costs, _ = as_integers([costs[member] for member in touched])
    unpaid = dict(zip(touched, exact_costs, strict=True))
    settled, left = [], mask_of(touched)
    waiting = left
    while waiting:
        member = waiting.bit_length() - 1
        waiting ^= 1 << member
        others = adjacent[member] & left
        if unpaid[member] > 0:
            if any(others & ~adjacent[other] != 1 << other for other in members(others)):
                continue
            settled.append(member)
            for other in members(others):
                unpaid[other] -= unpaid[member]
        left ^= 1 << member
        waiting = (waiting | others) & left
    if left:
        return None
    spared = 0
    for member in [*reversed(settled), *sorted(touched, key=costs.__getitem__, reverse=True)]:
        if not adjacent[member] & spared:
            spared |= 1 << member
    return mask_of(touched) ^ spared
