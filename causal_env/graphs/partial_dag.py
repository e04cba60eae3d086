"""Graphs whose edges are directed or still undirected, and Meek's rules for orienting more."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import and_, or_, xor
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from causal_env.arrays import Bools
from causal_env.graphs.bits import components, mask_of, members, reach, union

if TYPE_CHECKING:
    import networkx as nx

Edge = tuple[int, int]


@dataclass(repr=False)
class PartialDAG:
    """A graph on the positions ``0 .. size - 1``: a DAG, an essential graph or a claim.

    Nothing stops a claim from holding a cycle; it is scored edge by edge.

    Examples
    --------
    >>> graph = PartialDAG.from_edges(3, undirected=[(0, 1), (1, 2)])
    >>> graph.orient(0, 1)
    >>> graph.propagate()
    >>> graph.directed_edges()
    [(0, 1), (1, 2)]
    """

    parent_masks: list[int]
    child_masks: list[int]
    sibling_masks: list[int]

    @classmethod
    def from_edges(
        cls, size: int, directed: Iterable[Edge] = (), undirected: Iterable[Edge] = ()
    ) -> Self:
        """Build a graph from pairs of positions."""
        graph = cls([0] * size, [0] * size, [0] * size)
        for a, b in directed:
            graph.add(a, b)
        for a, b in undirected:
            graph.add(a, b, directed=False)
        return graph

    @classmethod
    def from_matrix(cls, matrix: NDArray[Any]) -> Self:
        """Read ``matrix[a, b]`` as a → b, or as a — b where ``matrix[b, a]`` is set too."""
        marks = matrix != 0
        np.fill_diagonal(marks, False)
        leaving, entering = _row_masks(marks), _row_masks(marks.T)
        both = list(map(and_, leaving, entering))
        parents, children = list(map(xor, entering, both)), list(map(xor, leaving, both))
        return cls(parents, children, both)

    def to_matrix(self) -> NDArray[np.int8]:
        """Return the matrix that `from_matrix` reads."""
        width = (self.size + 7) // 8
        rows = map(or_, self.child_masks, self.sibling_masks)
        packed = np.frombuffer(b"".join([row.to_bytes(width, "little") for row in rows]), np.uint8)
        bits = np.unpackbits(packed.reshape(-1, width), axis=1, count=self.size, bitorder="little")
        return bits.view(np.int8)

    def to_networkx(self) -> "nx.DiGraph[int]":
        """Return a directed graph that holds each undirected edge in both directions."""
        import networkx as nx

        graph: nx.DiGraph[int] = nx.DiGraph()
        graph.add_nodes_from(range(self.size))
        graph.add_edges_from(self.directed_edges(), directed=True)
        for a, b in self.undirected_edges():
            graph.add_edges_from([(a, b), (b, a)], directed=False)
        return graph

    def copy(self) -> Self:
        """Return an independent copy."""
        return type(self)(self.parent_masks[:], self.child_masks[:], self.sibling_masks[:])

    def assign(self, other: "PartialDAG") -> None:
        """Take another graph's edges in place of these."""
        vars(self).update(vars(other.copy()))

    def __repr__(self) -> str:
        directed, undirected = self.directed_edges(), self.undirected_edges()
        return f"PartialDAG.from_edges({self.size}, {directed=}, {undirected=})"

    @property
    def size(self) -> int:
        """The number of variables."""
        return len(self.parent_masks)

    def parents(self, v: int) -> list[int]:
        """Return each u with u → v."""
        return members(self.parent_masks[v])

    def children(self, v: int) -> list[int]:
        """Return each u with v → u."""
        return members(self.child_masks[v])

    def siblings(self, v: int) -> list[int]:
        """Return each u with u — v."""
        return members(self.sibling_masks[v])

    def sibling_count(self, v: int) -> int:
        """Return how many undirected edges v has."""
        return self.sibling_masks[v].bit_count()

    def degrees(self, *, count_children: bool = True) -> list[int]:
        """Count the edges at each variable; if asked, only those to its parents and siblings."""
        masks = map(or_, self.parent_masks, self.sibling_masks)
        if count_children:
            masks = map(or_, masks, self.child_masks)
        return list(map(int.bit_count, masks))

    def neighbour_mask(self, v: int) -> int:
        """Return the variables that any edge joins to v, as a mask."""
        return self.parent_masks[v] | self.child_masks[v] | self.sibling_masks[v]

    def adjacent(self, a: int, b: int) -> bool:
        """Return whether any edge joins a and b."""
        return bool(self.neighbour_mask(a) >> int(b) & 1)

    def points(self, a: int, b: int) -> bool:
        """Return whether a → b."""
        return bool(self.child_masks[a] >> int(b) & 1)

    def directed_edges(self) -> list[Edge]:
        """Return each (a, b) with a → b."""
        return [(a, b) for a, mask in enumerate(self.child_masks) for b in members(mask)]

    def undirected_edges(self) -> list[Edge]:
        """Return each a — b once, with a < b."""
        return [
            (a, b)
            for a, mask in enumerate(self.sibling_masks)
            if mask
            for b in members(mask)
            if a < b
        ]

    def undirected_components(self) -> list[list[int]]:
        """Group the variables that undirected edges join."""
        joined = union(self.sibling_masks)
        return [members(part) for part in components(joined, self.sibling_masks)]

    def undirected_variables(self) -> list[int]:
        """Return the members of the `undirected_components`, one component after another."""
        return [v for part in self.undirected_components() for v in part]

    def ancestors(self, v: int, *more: int) -> list[int]:
        """Return v and each variable with a directed path to it; likewise for any `more`."""
        return members(reach(1 << int(v) | mask_of(more), self.parent_masks))

    def possible_ancestors(self, v: int) -> list[int]:
        """Return v and each variable with a path to it that runs against no arrow."""
        return members(reach(1 << int(v), list(map(or_, self.parent_masks, self.sibling_masks))))

    def add(self, a: int, b: int, *, directed: bool = True) -> None:
        """Join a and b by a → b, or by a — b, in place of any edge between them."""
        a, b = int(a), int(b)
        self.remove(a, b)
        if directed:
            self.child_masks[a] |= 1 << b
            self.parent_masks[b] |= 1 << a
        else:
            self.sibling_masks[a] |= 1 << b
            self.sibling_masks[b] |= 1 << a

    def remove(self, a: int, b: int) -> None:
        """Leave a and b with no edge between them."""
        a, b = int(a), int(b)
        if a == b or not (0 <= a < self.size and 0 <= b < self.size):
            raise ValueError(f"an edge joins two positions from 0 to {self.size - 1}, not {a, b}")
        without_a, without_b = ~(1 << a), ~(1 << b)
        for masks in (self.parent_masks, self.child_masks, self.sibling_masks):
            masks[a] &= without_b
            masks[b] &= without_a

    def orient(self, a: int, b: int) -> None:
        """Turn the edge between a and b into a → b, and change no other edge."""
        if not self.adjacent(a, b):
            raise ValueError(f"no edge joins {a} and {b}; use add({a}, {b}) to claim a new one")
        self.add(a, b)

    def propagate(self) -> None:
        """Orient every edge that Meek's four rules imply."""
        self._propagate_from(union(self.sibling_masks))

    def assume(self, edges: Iterable[Edge]) -> None:
        """Orient these edges and all that follows, in a graph that was propagated before."""
        unchecked = 0
        for a, b in edges:
            unchecked |= self._orient_and_report(int(a), int(b))
        self._propagate_from(unchecked)

    def _propagate_from(self, unchecked: int) -> None:
        while unchecked:
            v = unchecked.bit_length() - 1
            unchecked ^= 1 << v
            for u in self.siblings(v):
                if self._is_implied(v, u):
                    unchecked |= self._orient_and_report(v, u)
                elif self._is_implied(u, v):
                    unchecked |= self._orient_and_report(u, v)

    def _orient_and_report(self, a: int, b: int) -> int:
        """Orient a → b, and return the variables at whose edges a rule may now fire.

        Each such edge is at b, or at a sibling of a that is next to b.
        """
        self.orient(a, b)
        return 1 << b | self.sibling_masks[a] & self.neighbour_mask(b)

    def _is_implied(self, a: int, b: int) -> bool:
        apart_from_b = ~self.neighbour_mask(b) & ~(1 << b)
        if self.parent_masks[a] & apart_from_b:  # rule 1: c → a — b
            return True
        if self.child_masks[a] & self.parent_masks[b]:  # rule 2: a → c → b
            return True
        between = self.sibling_masks[a] & self.parent_masks[b]
        return between != 0 and any(
            between & ~self.neighbour_mask(c) & ~(1 << c)  # rule 3: a — c → b and a — d → b
            or self.parent_masks[c] & self.sibling_masks[a] & apart_from_b  # rule 4: a — d → c → b
            for c in members(between)
        )


def _row_masks(marks: Bools) -> list[int]:
    packed = np.packbits(marks, axis=1, bitorder="little")
    rows = np.frombuffer(packed.tobytes(), f"V{packed.shape[1]}").tolist()
    return [int.from_bytes(row, "little") for row in rows]


def named(edges: Iterable[Edge], names: Sequence[str]) -> list[tuple[str, str]]:
    """Replace positions by names."""
    return [(names[a], names[b]) for a, b in edges]
