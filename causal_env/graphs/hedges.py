"""Hedges: the obstacles that keep an effect from being identified.

A *district* is a set of variables that bidirected edges connect. A *hedge* of a district is a
larger set in which every variable reaches the district twice, without leaving the set: along
directed edges, and along bidirected ones. The district's distribution under an intervention on
everything else can be computed exactly when no hedge is left (Shpitser and Pearl 2006).

The union of two hedges is a hedge, so there is a largest one, the *hull*. Here sets are bit masks,
and a hedge is given by its variables outside the district, so 0 means that there is none.
:class:`~causal_env.graphs.diagram.Diagram` offers the same by name.
"""

import heapq
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from causal_env.graphs.bits import (
    components,
    first_nodes,
    lowest,
    mask_of,
    members,
    neighbours_of,
    reach,
)


@dataclass(frozen=True)
class Adjacency:
    """Each variable's parents, children and bidirected neighbours, as masks."""

    parents: Sequence[int]
    children: Sequence[int]
    siblings: Sequence[int]


class Hedges:
    """The hedges of one district.

    Attributes
    ----------
    district, parents, siblings : int
        The district, and its parents and bidirected neighbours outside it.
    forced : int
        The variables that are both. Each is a hedge on its own.
    """

    def __init__(self, graph: Adjacency, district: int) -> None:
        self.graph = graph
        self.district = district
        self.parents = neighbours_of(district, graph.parents)
        self.siblings = neighbours_of(district, graph.siblings)
        self.forced = self.parents & self.siblings
        self.outside = first_nodes(len(graph.parents)) & ~district

    def hull(self, within: int = -1, holding: int = 0) -> int:
        """Return the largest hedge inside `within`, if it includes `holding`."""
        within &= self.outside
        causing = reach(self.parents & within, self.graph.parents, within)
        while not holding & ~causing:
            within = reach(self.siblings & causing, self.graph.siblings, causing)
            if within == causing:
                return within
            if holding & ~within:
                break
            causing = reach(self.parents & within, self.graph.parents, within)
            if causing == within:
                return within
        return 0

    def shrink(self, hedge: int, weights: Sequence[float], below: float = math.inf) -> int:
        """Return a minimal hedge inside `hedge`, dropping heavy variables first.

        Gives up, with 0, once the variables that must stay weigh `below`.
        """
        needed, weight = 0, 0.0
        for node in sorted(members(hedge), key=weights.__getitem__, reverse=True):
            if not hedge >> node & 1:
                continue
            if smaller := self.hull(hedge ^ 1 << node, needed):
                hedge = smaller
                continue
            needed |= 1 << node
            weight += weights[node]
            if weight >= below:
                return 0
        return hedge

    def minimal(self, within: int = -1) -> int:
        """Return a small hedge inside `within` that holds no smaller one."""
        if alone := self.forced & within:
            return lowest(alone)
        if pair := next(self.pairs(within), 0):
            return pair
        equal_weights = [1.0] * len(self.graph.parents)
        return next(self.light(within, equal_weights), 0)

    def pairs(self, within: int) -> Iterator[int]:
        """Yield the minimal hedges of two variables: a parent, and a sibling confounded with it."""
        within &= ~self.forced
        for parent in members(self.parents & within):
            both = self.graph.parents[parent] & self.graph.siblings[parent]
            for sibling in members(both & self.siblings & within):
                yield 1 << parent | 1 << sibling

    def light(
        self, within: int, weights: Sequence[float], below: float = math.inf
    ) -> Iterator[int]:
        """Yield minimal hedges inside `within` that weigh little, and less than `below`.

        The lightest hedge is NP-hard to find. This starts at each neighbour of the district, and
        adds lightest paths of both kinds until every variable has its two. Without a limit, it
        yields a hedge if there is one.
        """
        hull = self.hull(within)
        if not hull:
            return
        graph = self.graph
        directed = _Paths(self.parents, graph.parents, graph.children, hull, weights)
        bidirected = _Paths(self.siblings, graph.siblings, graph.siblings, hull, weights)
        starts = sorted(
            (directed.weight[node] + bidirected.weight[node] - weights[node], node)
            for node in members((self.parents | self.siblings) & hull)
        )
        seen, covered = set(), 0
        for weight, start in starts:
            if weight >= below:
                return
            if covered >> start & 1:
                continue
            hedge, causing, confounded = 1 << start, 0, 0
            while hedge != causing or hedge != confounded:
                causing = directed.connect(hedge, causing)
                hedge = confounded = bidirected.connect(causing, confounded)
            if hedge not in seen:
                seen.add(hedge)
                if hedge := self.shrink(hedge, weights, below):
                    covered |= hedge
                    yield hedge


def only_experiments_identify(
    graph: Adjacency, treatment: Iterable[int], outcome: int, forbidden: Iterable[int]
) -> bool:
    """Say whether the effect has hedges, and each of them has a variable that may be set."""
    ancestors = reach(1 << outcome, graph.parents, ~mask_of(treatment))
    districts = [Hedges(graph, district) for district in components(ancestors, graph.siblings)]
    unset = mask_of(forbidden)
    return any(d.hull() for d in districts) and not any(d.hull(unset) for d in districts)


class _Paths:
    """Each variable's lightest path to the district along one kind of edge, by Dijkstra's method.

    `ends` touch the district; `outward` steps away from it, and `inward` is the reverse.
    """

    def __init__(
        self,
        ends: int,
        outward: Sequence[int],
        inward: Sequence[int],
        within: int,
        weights: Sequence[float],
    ) -> None:
        self.ends, self.inward = ends, inward
        self.weight = {node: weights[node] for node in members(ends & within)}
        self.next: dict[int, int] = {}
        queue = sorted((weight, 0, node) for node, weight in self.weight.items())
        within &= ~ends
        while within:
            weight, length, node = heapq.heappop(queue)
            # Weights lie on nodes, so the first path that finds a node is its lightest.
            if found := outward[node] & within:
                within ^= found
                for other in members(found):
                    self.next[other] = node
                    self.weight[other] = total = weight + weights[other]
                    heapq.heappush(queue, (total, length + 1, other))

    def connect(self, nodes: int, connected: int) -> int:
        """Extend `connected`, whose variables have their path inside it, to hold `nodes`."""
        while waiting := nodes & ~connected:
            node = waiting.bit_length() - 1
            path = 1 << node
            while not (self.ends >> node & 1 or self.inward[node] & connected):
                node = self.next[node]
                path |= 1 << node
            connected |= path
        return connected
