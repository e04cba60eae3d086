"""What Y alone can tell about a graph.

The *reading* of X in a DAG is ``None``, no effect, if X is not an ancestor of Y. Otherwise it is
X's minimal parental back-door set (Wang et al. 2020, Algorithm 1). Two equivalent DAGs give the
same P(Y | do(X)) exactly when X reads the same in both.

A reading is a statement about d-separation, on which all members of a class agree. So it depends
only on X's parent set, and one member answers for all of them.

A response of None stands for the whole graph. Every edge then counts, and every variable is seen,
so X's reading is its parent set.
"""

from collections.abc import Iterable
from functools import reduce
from operator import and_, or_

from causal_env.graphs.bits import mask_of, members, reach
from causal_env.graphs.equivalence import any_member, parent_set_masks
from causal_env.graphs.partial_dag import Edge, PartialDAG

Reading = tuple[int, ...] | None


def d_separated(dag: PartialDAG, a: int, b: int, given: Iterable[int] = ()) -> bool:
    """Return whether `given` blocks every path between a and b.

    Examples
    --------
    >>> collider = PartialDAG.from_edges(3, [(0, 2), (1, 2)])
    >>> d_separated(collider, 0, 1), d_separated(collider, 0, 1, given=[2])
    (True, False)
    """
    return not d_connected(dag, a, mask_of(given)) >> b & 1


def d_connected(dag: PartialDAG, start: int, given: int, within: int = -1) -> int:
    """Return all that Shachter's Bayes ball visits, the given variables included."""
    parents, children = dag.parent_masks, dag.child_masks
    rising = risen = 1 << start
    falling = fallen = 0
    while rising or falling:
        up = down = 0
        for v in members(rising & ~given | falling & given):
            up |= parents[v]
        for v in members((rising | falling) & ~given):
            down |= children[v]
        rising, falling = up & ~risen, down & within & ~fallen
        risen |= rising
        fallen |= falling
    return risen | fallen


class Readings:
    """The readings within one equivalence class, cached by parent set.

    Parameters
    ----------
    graph
        The class's essential graph, or any graph between it and one of its members.
    response
        Y's position, or None.
    member
        Any DAG of the class, if one is at hand.

    Examples
    --------
    >>> line = PartialDAG.from_edges(3, undirected=[(0, 1), (1, 2)])
    >>> Readings(line, response=2).outcomes(line, 1)
    {(): [(1, 2)], None: [(1, 0), (2, 1)]}
    """

    def __init__(
        self, graph: PartialDAG, response: int | None, member: PartialDAG | None = None
    ) -> None:
        self.response = response
        self.member = member or any_member(graph)
        self._possible_ancestors = (
            -1 if response is None else mask_of(graph.possible_ancestors(response))
        )
        self._visited: dict[int, int] = {}

    def given_parents(self, x: int, parents: int) -> Reading:
        """Return x's reading when its parents are this mask."""
        reading = self.as_mask(x, parents)
        return None if reading is None else tuple(members(reading))

    def as_mask(self, x: int, parents: int) -> int | None:
        """Return what `given_parents` does, with a mask for the back-door set."""
        if self.response is None:
            return parents
        if parents >> self.response & 1 or not self._possible_ancestors >> x & 1:
            return None
        family = parents | 1 << x
        visited = self._visited.get(family)
        if visited is None:
            # A path that falls outside the family's ancestors can never come back to it.
            within = reach(family, self.member.parent_masks) & self._possible_ancestors
            visited = d_connected(self.member, self.response, family, within)
            self._visited[family] = visited
        return visited & parents if visited >> x & 1 else None

    def in_dag(self, dag: PartialDAG, x: int) -> Reading:
        """Return x's reading in one member of the class."""
        return self.given_parents(int(x), dag.parent_masks[x])

    def possible(self, graph: PartialDAG, x: int) -> list[Reading]:
        """List the readings that `graph` allows x."""
        x = int(x)
        found = dict.fromkeys([self.as_mask(x, parents) for parents in parent_set_masks(graph, x)])
        return [None if mask is None else tuple(members(mask)) for mask in found]

    def implied_edges(self, graph: PartialDAG, x: int, readings: Iterable[Reading]) -> list[Edge]:
        """Return the undirected edges of x that point one way under all of these readings."""
        x = int(x)
        kept = {None if reading is None else mask_of(reading) for reading in readings}
        fitting = [mask for mask in parent_set_masks(graph, x) if self.as_mask(x, mask) in kept]
        return _agreed_edges(graph, x, fitting) if fitting else []

    def outcomes(self, graph: PartialDAG, x: int) -> dict[Reading, list[Edge]]:
        """Map each reading that `graph` allows x to the undirected edges that it would orient."""
        x = int(x)
        fitting: dict[Reading, list[int]] = {}
        for parents in parent_set_masks(graph, x):
            fitting.setdefault(self.given_parents(x, parents), []).append(parents)
        return {reading: _agreed_edges(graph, x, masks) for reading, masks in fitting.items()}


def _agreed_edges(graph: PartialDAG, x: int, parent_sets: list[int]) -> list[Edge]:
    siblings = graph.sibling_masks[x]
    never = siblings & ~reduce(or_, parent_sets)
    always = reduce(and_, parent_sets, siblings)
    return [(x, s) for s in members(never)] + [(s, x) for s in members(always)]


def counted_causes(graph: PartialDAG, response: int | None) -> list[int]:
    """Return the variables whose outgoing edges, the *ancestor edges*, count. Y is one of them."""
    return list(range(graph.size)) if response is None else graph.ancestors(response)


def open_edges(truth: PartialDAG, start: PartialDAG, response: int | None) -> list[Edge]:
    """Return the true ancestor edges that `start` does not show in their true direction."""
    return [
        (a, b)
        for a in counted_causes(truth, response)
        for b in members(truth.child_masks[a] & ~start.child_masks[a])
    ]


def relevant_components(graph: PartialDAG, response: int | None) -> list[list[int]]:
    """Return the components of undirected edges that hold Y or have a directed path to it."""
    ancestors = set(counted_causes(graph, response))
    return [part for part in graph.undirected_components() if not ancestors.isdisjoint(part)]


def relevant_variables(graph: PartialDAG, response: int | None) -> list[int]:
    """Return the members of the `relevant_components`, one component after another."""
    return [v for part in relevant_components(graph, response) for v in part]
