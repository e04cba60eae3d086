"""What an experiment may be required to do: set a variable of each of some obstacles."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from causal_env.design.solver.costs import cost_of
from causal_env.graphs.bits import members, union


@dataclass(eq=False)
class Requirement:
    """Obstacles that are all listed. A subclass may find more as the search needs them.

    Attributes
    ----------
    useful, forced : int
        The allowed variables that may be in an obstacle, and some that are an obstacle alone.
    listed : list of int
        The obstacles, those of `forced` included, without their forbidden variables.
    district : int
        The variables that the experiment must leave alone.
    """

    costs: Sequence[float]
    useful: int
    forced: int
    listed: list[int]
    district: int = 0

    def is_hit(self, chosen: int) -> bool:
        """Say whether `chosen` hits every obstacle."""
        return all(obstacle & chosen for obstacle in self.listed)

    def completed(self, chosen: int, avoid: int = 0) -> int:
        """Extend `chosen` to hit every obstacle, with no search and if possible without `avoid`."""
        return chosen | union(each for each in self.listed if not each & chosen)

    def lighter_than(self, share: float, weights: Sequence[float]) -> Iterator[int]:
        """Yield obstacles that weigh less than `share`: at least one, if any weighs nothing."""
        return (each for each in self.listed if cost_of(weights, each) < share)


def pruned(
    requirements: Sequence[Requirement], chosen: int, order: Iterable[int] | None = None
) -> int:
    """Drop the variables that no requirement needs: those in `order`, or all, dearest first."""
    if order is None:
        order = dearest_first(requirements[0].costs, chosen)
    hits = (obstacle & chosen for each in requirements for obstacle in each.listed)
    needed = union(hit for hit in hits if hit.bit_count() == 1)  # this spares most of the checks
    for node in order:
        rest = chosen ^ 1 << node
        helped = (each for each in requirements if each.useful >> node & 1)
        if not needed >> node & 1 and all(each.is_hit(rest) for each in helped):
            chosen = rest
    return chosen


def dearest_first(costs: Sequence[float], chosen: int) -> list[int]:
    """List a set's members by falling cost."""
    return sorted(members(chosen), key=costs.__getitem__, reverse=True)
