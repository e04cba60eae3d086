"""What an experiment may be required to do: set a variable of each of some obstacles."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from causal_env.design.solver.search_limit import SearchLimit
from causal_env.graphs.bits import members, union

MAX_DISCOVERED = 100


@dataclass(eq=False)
class Requirement:
    """Obstacles that are all listed. A subclass may find more as the search needs them.

    Attributes
    ----------
    useful, forced : int
        The allowed variables that may be in an obstacle, and those that are an obstacle alone.
    known : list of int
        The obstacles so far that `forced` misses, without their forbidden variables.
    district : int
        The variables that the experiment must leave alone.
    """

    costs: Sequence[float]
    useful: int
    forced: int
    known: list[int]
    district: int = 0

    def is_hit(self, chosen: int) -> bool:
        """Say whether `chosen` hits every obstacle."""
        return not self.forced & ~chosen and all(obstacle & chosen for obstacle in self.known)

    def completed(self, chosen: int, avoid: int = 0) -> int:
        """Extend `chosen` to hit every obstacle, with no search and if possible without `avoid`."""
        return chosen | self.forced | union(each for each in self.known if not each & chosen)

    def unlisted(self, chosen: int, weights: Sequence[float], below: float) -> Iterator[int]:
        """Yield obstacles that `chosen` misses, lighter than `below`.

        It may overlook some, but not all if `below` is infinite or they weigh nothing.
        """
        return iter(())

    def discover(
        self, chosen: int, weights: Sequence[float], limit: SearchLimit, below: float = math.inf
    ) -> list[int]:
        """Add some `unlisted` obstacles to the known ones, while time is left, and return them."""
        if limit.out_of_time:
            return []
        found = itertools.islice(self.unlisted(chosen, weights, below), MAX_DISCOVERED)
        in_time = itertools.takewhile(lambda _: not limit.out_of_time, found)
        distinct = list(dict.fromkeys(obstacle & self.useful for obstacle in in_time))
        self.known += distinct
        return distinct


def pruned(
    requirements: Sequence[Requirement], chosen: int, order: Iterable[int] | None = None
) -> int:
    """Drop the variables that no requirement needs: those in `order`, or all, dearest first."""
    if order is None:
        order = dearest_first(requirements[0].costs, chosen)
    hits = (obstacle & chosen for each in requirements for obstacle in each.known)
    needed = union(hit for hit in hits if hit.bit_count() == 1)  # this spares most of the checks
    needed |= union(each.forced for each in requirements)
    for node in order:
        rest = chosen ^ 1 << node
        helped = (each for each in requirements if each.useful >> node & 1)
        if not needed >> node & 1 and all(each.is_hit(rest) for each in helped):
            chosen = rest
    return chosen


def dearest_first(costs: Sequence[float], chosen: int) -> list[int]:
    """List a set's members by falling cost."""
    return sorted(members(chosen), key=costs.__getitem__, reverse=True)
