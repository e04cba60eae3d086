"""What a district requires of an experiment: leave it alone, and hit all of its hedges."""

from collections.abc import Iterator, Sequence

from causal_env.design.solver.costs import cost_of
from causal_env.design.solver.requirement import Requirement
from causal_env.graphs.bits import mask_of, members
from causal_env.graphs.hedges import Hedges


class DistrictRequirement(Requirement):
    """Its obstacles are hedges, of which only those of one or two variables are listed.

    Attributes
    ----------
    hull, choices : int
        The hull once the forced parents are set, and those of its variables that may be set.
    """

    def __init__(self, hedges: Hedges, costs: Sequence[float], forbidden: int) -> None:
        self.hedges = hedges
        self.hull = hedges.hull(~hedges.forced)
        self.choices = self.hull & ~forbidden
        listed = [1 << node for node in members(hedges.forced)]
        listed += sorted(pair & self.choices for pair in hedges.pairs(self.hull))
        useful = self.choices | hedges.forced
        super().__init__(costs, useful, hedges.forced, listed, hedges.district)

    def left(self, chosen: int) -> int:
        """Return the hull that remains once `chosen` and the forced parents are set."""
        return self.hedges.hull(self.hull & ~chosen)

    def is_hit(self, chosen: int) -> bool:
        return not self.forced & ~chosen and not self.left(chosen)

    def completed(self, chosen: int, avoid: int = 0) -> int:
        left, allowed = self.left(chosen), self.choices & ~avoid
        # Every hedge holds a parent of the district, and a sibling.
        sides = left & self.hedges.parents, left & self.hedges.siblings
        options = [side for side in sides if not side & ~allowed] or [left & allowed]
        return chosen | self.forced | min(options, key=lambda side: cost_of(self.costs, side))

    def lighter_than(self, share: float, weights: Sequence[float]) -> Iterator[int]:
        yield from super().lighter_than(share, weights)
        light = mask_of(node for node in members(self.hull) if weights[node] < share)
        yield from self.hedges.light(light, weights, share)
