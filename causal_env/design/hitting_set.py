"""The cheapest set that shares a member with each of some listed obstacles."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from causal_env.design.solver.chordal_pairs import cover_without_search
from causal_env.design.solver.costs import cost_of
from causal_env.design.solver.exact import exact
from causal_env.design.solver.requirement import Requirement
from causal_env.design.solver.search_limit import SearchLimit
from causal_env.graphs.bits import first_nodes, mask_of, union


@dataclass(frozen=True)
class HittingSet:
    """The best set found, as a mask, and a cost that no hitting set is below."""

    chosen: int
    cost: float
    lower_bound: float

    @property
    def optimal(self) -> bool:
        """Whether the set is proven to be a cheapest one."""
        return self.lower_bound >= self.cost


def cheapest_hitting_set(
    costs: Sequence[float],
    obstacles: Iterable[int],
    *,
    max_steps: int | None = None,
    limit: SearchLimit | None = None,
) -> HittingSet:
    """Find the cheapest set that hits every obstacle. It has no needless member, even a free one.

    Parameters
    ----------
    costs : sequence of float
        Each member's cost, zero or more. ``math.inf`` forbids it.
    obstacles : iterable of int
        Masks over `costs`. Their order makes no difference.
    max_steps : int, optional
        After this many linear programmes, return the best set so far.
    limit : SearchLimit, optional
        A limit shared with other searches, in place of `max_steps`.

    Raises
    ------
    ValueError
        If all the members of some obstacle are forbidden.

    Examples
    --------
    >>> cheapest_hitting_set([1, 3, 1.5], [0b011, 0b110])
    HittingSet(chosen=5, cost=2.5, lower_bound=2.5)
    """
    forbidden = mask_of([member for member, cost in enumerate(costs) if not cost < math.inf])
    allowed = first_nodes(len(costs)) & ~forbidden
    distinct = {obstacle & allowed for obstacle in obstacles}
    if 0 in distinct:
        raise ValueError("an obstacle has no allowed member, so nothing hits it")
    forced = union(obstacle for obstacle in distinct if obstacle.bit_count() == 1)
    rest = sorted(obstacle for obstacle in distinct if not obstacle & forced)
    cover = cover_without_search(costs, rest)
    if cover is not None:
        chosen, bound = forced | cover, math.inf
    else:
        requirement = Requirement(costs, union(distinct), forced, sorted(distinct))
        (experiment,), bound = exact([requirement], limit or SearchLimit(max_steps))
        chosen = experiment.targets
    cost = cost_of(costs, chosen)
    return HittingSet(chosen, cost, min(cost, bound))
