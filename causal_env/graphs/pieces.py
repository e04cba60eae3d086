"""Taking a variable out of a connected piece of a component, without searching the piece.

A variable's *branches* are the connected parts of the whole component without it. Taking it out of
a piece can cut only the branch through which the piece was entered; the others come off whole.
A hub's branches are tied in *bundles*, or a star would list all its leaves again for each leaf.
"""

from collections.abc import Sequence

from causal_env.graphs.bits import components, lowest, mask_of, members, union
from causal_env.graphs.partial_dag import PartialDAG

_BUNDLE_SIZE = 10


class Splitter:
    """Splits the pieces that arise in `Orientations`.

    Attributes
    ----------
    whole
        The component.
    bundles
        What each bundle holds: branches, or smaller bundles.
    """

    def __init__(self, graph: PartialDAG, component: Sequence[int]) -> None:
        self.whole = mask_of(component)
        self.bundles: dict[int, tuple[int, ...]] = {}
        self._parts: dict[int, tuple[int, ...]] = {}
        self._neighbours = [0] * graph.size
        for v in component:
            self._neighbours[v] = graph.neighbour_mask(v) & self.whole
        self._branches = {
            v: self._bundled(components(self.whole ^ 1 << v, self._neighbours)) for v in component
        }

    def boundary_and_sources(self, piece: int, above: int) -> tuple[int, list[int]]:
        """Return those of `above` that touch the piece, and its members that touch all of them."""
        boundary, sources = 0, piece
        for u in members(above):
            if self._neighbours[u] & piece:
                boundary |= 1 << u
                sources &= self._neighbours[u]
        return boundary, members(sources)

    def split(self, piece: int, v: int) -> tuple[int, ...]:
        """Return the connected parts of a piece without its source v, some of them in bundles."""
        branches = self._branches[v]
        if len(branches) == 1:
            return self._within_branch(piece ^ 1 << v, v)
        parts, unchecked = [], branches[:]
        for branch in unchecked:
            if branch & piece == branch:
                parts.append(branch)
            elif branch in self.bundles:
                unchecked += self.bundles[branch]
            else:
                parts += self._within_branch(branch & piece, v)
        return tuple(parts if branches[0] in self.bundles else sorted(parts, key=lowest))

    def _within_branch(self, rest: int, v: int) -> tuple[int, ...]:
        parts = self._parts.get(rest)
        if parts is None:
            near = self._neighbours[v] & rest
            one = near.bit_length() - 1
            # The rest stays connected if every path through v can go through `one` instead.
            connected = near and near & ~self._neighbours[one] == 1 << one
            parts = (rest,) if connected else tuple(components(rest, self._neighbours))
            self._parts[rest] = parts
        return parts

    def _bundled(self, branches: list[int]) -> list[int]:
        if len(branches) <= _BUNDLE_SIZE:
            return branches
        count = len(branches) // _BUNDLE_SIZE + 1
        bundles = [tuple(branches[first::count]) for first in range(count)]
        self.bundles.update({union(bundle): bundle for bundle in bundles})
        return self._bundled(list(map(union, bundles)))
