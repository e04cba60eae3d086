"""Causal diagrams with hidden confounders, and what can be identified in them.

A directed edge is a direct cause. A bidirected edge is a hidden common cause. For the query
P(outcome | do(treatment)), let S be the outcome's ancestors once the treatment is deleted. The
query is identified when each district of S is *served*: some experiment, or plain observation,
leaves the district alone and sets a variable of each of its hedges (Kivva et al. 2022).
"""

import graphlib
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from causal_env.errors import InputError, unknown
from causal_env.graphs.bits import components, first_nodes, mask_of, members, neighbours_of, reach
from causal_env.graphs.hedges import Adjacency, Hedges
from causal_env.wording import some

Node: TypeAlias = Any
"""A variable's name: anything hashable."""

Nodes: TypeAlias = tuple[Node, ...]
"""A set of variables, in the diagram's order."""


@dataclass(frozen=True, init=False)
class Diagram:
    """An acyclic graph of causes, with bidirected edges for hidden confounders.

    Parameters
    ----------
    nodes : iterable of hashable
        The variables. Every set that a method returns is a tuple in this order.
    directed : iterable of (cause, effect)
    bidirected : iterable of pairs
        A repeated edge of either kind counts once.

    Examples
    --------
    The front door identifies the effect of x on y. A direct edge closes it.

    >>> door = Diagram(["x", "m", "y"], [("x", "m"), ("m", "y")], [("x", "y")])
    >>> door.identifies(["x"], ["y"])
    True
    >>> closed = Diagram(door.nodes, [*door.directed, ("x", "y")], door.bidirected)
    >>> closed.identifies(["x"], ["y"]), closed.find_hedge(["y"])
    (False, ('x', 'y'))
    >>> closed.identifies(["x"], ["y"], experiments=[["x"]])
    True
    """

    nodes: Nodes
    directed: tuple[tuple[Node, Node], ...]
    bidirected: tuple[tuple[Node, Node], ...]
    adjacency: Adjacency = field(repr=False, compare=False)
    _positions: dict[Node, int] = field(repr=False, compare=False)
    _order: Nodes = field(repr=False, compare=False)

    def __init__(
        self,
        nodes: Iterable[Node],
        directed: Iterable[Iterable[Node]] = (),
        bidirected: Iterable[Iterable[Node]] = (),
    ) -> None:
        positions: dict[Node, int] = {}
        for node in nodes:
            if not isinstance(node, Hashable):
                raise InputError(f"{node!r} cannot name a variable; use a string or a number")
            if node in positions:
                raise InputError(f"the variable {node!r} is listed twice; give each its own name")
            positions[node] = len(positions)
        object.__setattr__(self, "nodes", tuple(positions))
        object.__setattr__(self, "_positions", positions)

        parents, children, siblings = ([0] * len(positions) for _ in range(3))
        object.__setattr__(self, "directed", self._link(directed, "->", children, parents))
        object.__setattr__(self, "bidirected", self._link(bidirected, "<->", siblings, siblings))
        adjacency = Adjacency(tuple(parents), tuple(children), tuple(siblings))
        object.__setattr__(self, "adjacency", adjacency)
        object.__setattr__(self, "_order", self._sort())

    def _link(
        self, edges: Iterable[Iterable[Node]], arrow: str, forward: list[int], backward: list[int]
    ) -> tuple[tuple[Node, Node], ...]:
        """Check the edges, enter them in the two lists of masks, and return the distinct ones."""
        distinct = []
        for edge in edges:
            if arrow == "->" and isinstance(edge, set | frozenset):
                raise InputError(f"the edge {edge!r} is a set; write it as (cause, effect)")
            try:
                tail, head = edge
            except (TypeError, ValueError):
                raise InputError(f"an edge is a pair of variables, but one is {edge!r}") from None
            try:
                start, end = self.position(tail), self.position(head)
            except InputError as error:
                raise InputError(f"the edge {tail} {arrow} {head}: {error}") from None
            if start == end:
                raise InputError(f"the edge {tail} {arrow} {head} is a self-loop; remove it")
            if not forward[start] >> end & 1:
                forward[start] |= 1 << end
                backward[end] |= 1 << start
                distinct.append((self.nodes[start], self.nodes[end]))
        return tuple(distinct)

    def _sort(self) -> Nodes:
        sorter = graphlib.TopologicalSorter({node: self.parents(node) for node in self.nodes})
        try:
            return tuple(sorter.static_order())
        except graphlib.CycleError as error:
            cycle = " -> ".join(map(str, error.args[1]))
            raise InputError(
                f"the directed edges form the cycle {cycle}; remove or reverse one of them"
            ) from None

    def position(self, node: Node) -> int:
        """Return a variable's index in `nodes`."""
        try:
            return self._positions[node]
        except (KeyError, TypeError):
            if isinstance(node, str) and all(isinstance(name, str) for name in self.nodes):
                raise InputError(unknown("variable", node, self.nodes)) from None
            listed = some([repr(name) for name in self.nodes], 10)
            raise InputError(f"unknown variable {node!r}; choose from {listed}") from None

    def mask(self, nodes: Iterable[Node]) -> int:
        """Pack variables into a bit mask over `nodes`."""
        if isinstance(nodes, str) or not isinstance(nodes, Iterable):
            raise InputError(f"expected a list of variables; write [{nodes!r}], not {nodes!r}")
        return mask_of(map(self.position, nodes))

    def names(self, mask: int) -> Nodes:
        """Unpack a bit mask into variables."""
        return tuple(self.nodes[position] for position in members(mask))

    def parents(self, node: Node) -> Nodes:
        """Return a variable's direct causes."""
        return self.names(self.adjacency.parents[self.position(node)])

    def children(self, node: Node) -> Nodes:
        """Return a variable's direct effects."""
        return self.names(self.adjacency.children[self.position(node)])

    def siblings(self, node: Node) -> Nodes:
        """Return the variables that share a hidden confounder with this one."""
        return self.names(self.adjacency.siblings[self.position(node)])

    def topological_order(self) -> Nodes:
        """Return the variables with every cause before its effects."""
        return self._order

    def ancestors(self, nodes: Iterable[Node], without: Iterable[Node] = ()) -> Nodes:
        """Return `nodes` and their ancestors, once the variables `without` are deleted."""
        kept = ~self.mask(without)
        return self.names(reach(self.mask(nodes) & kept, self.adjacency.parents, kept))

    def districts(self, within: Iterable[Node] | None = None) -> tuple[Nodes, ...]:
        """Split the variables, or those `within`, into the parts that bidirected edges connect."""
        kept = self.mask(self.nodes if within is None else within)
        return tuple(map(self.names, components(kept, self.adjacency.siblings)))

    def query_districts(
        self, treatment: Iterable[Node], outcome: Iterable[Node]
    ) -> tuple[Nodes, ...]:
        """Return the districts of the outcome's ancestors, once the treatment is deleted."""
        treated, measured = self.mask(treatment), self.mask(outcome)
        if not measured:
            raise InputError("the outcome is empty; name at least one variable")
        if both := self.names(treated & measured):
            raise InputError(f"{both[0]!r} is both a treatment and an outcome; keep it in one")
        ancestors = reach(measured, self.adjacency.parents, ~treated)
        return tuple(map(self.names, components(ancestors, self.adjacency.siblings)))

    def _hedges_of(self, district: Iterable[Node]) -> Hedges:
        inside = self.mask(district)
        if len(components(inside, self.adjacency.siblings)) != 1:
            raise InputError(
                f"{braces(self.names(inside))} is not a district: bidirected edges must connect it"
            )
        return Hedges(self.adjacency, inside)

    def find_hedge(self, district: Iterable[Node], without: Iterable[Node] = ()) -> Nodes | None:
        """Return a minimal hedge, district included, that avoids `without`; or None."""
        hedges, deleted = self._hedges_of(district), self.mask(without)
        if both := self.names(hedges.district & deleted):
            raise InputError(f"{both[0]!r} is in the district, so it cannot be left out")
        hedge = hedges.minimal(~deleted)
        return self.names(hedges.district | hedge) if hedge else None

    def serves(self, experiment: Iterable[Node], district: Iterable[Node]) -> bool:
        """Say whether an experiment avoids a district and hits all of its hedges."""
        hedges, targets = self._hedges_of(district), self.mask(experiment)
        return not targets & hedges.district and not hedges.hull(~targets)

    def identifies(
        self,
        treatment: Iterable[Node],
        outcome: Iterable[Node],
        experiments: Iterable[Iterable[Node]] = (),
    ) -> bool:
        """Say whether observation and the experiments identify P(outcome | do(treatment))."""
        available = [(), *(self.names(self.mask(experiment)) for experiment in experiments)]
        return all(
            any(self.serves(experiment, district) for experiment in available)
            for district in self.query_districts(treatment, outcome)
        )


def braces(nodes: Iterable[Node]) -> str:
    """Write a set of variables for a message."""
    return "{" + ", ".join(map(str, nodes)) + "}"


def project_latents(diagram: Diagram, latent: Iterable[Node]) -> Diagram:
    """Remove unmeasured variables, and keep what they imply for the rest (Verma and Pearl 1990).

    A path through latent variables becomes a directed edge, and a latent common cause becomes a
    bidirected one.

    Examples
    --------
    >>> full = Diagram(["u", "x", "m", "y"], [("u", "x"), ("u", "y"), ("x", "m"), ("m", "y")])
    >>> project_latents(full, ["u", "m"])
    Diagram(nodes=('x', 'y'), directed=(('x', 'y'),), bidirected=(('x', 'y'),))
    """
    hidden, graph = diagram.mask(latent), diagram.adjacency
    if not hidden:
        return diagram
    measured = members(first_nodes(len(diagram.nodes)) & ~hidden)
    # A variable's sources are itself and the latent variables that reach it unmeasured.
    sources = {node: reach(1 << node, graph.parents, hidden) for node in measured}
    directed, bidirected = [], []
    for index, node in enumerate(measured):
        name = diagram.nodes[node]
        causes = neighbours_of(sources[node], graph.parents)
        confounded = sources[node] | neighbours_of(sources[node], graph.siblings)
        directed += [(cause, name) for cause in diagram.names(causes & ~hidden)]
        bidirected += [
            (diagram.nodes[other], name)
            for other in measured[:index]
            if sources[other] & confounded
        ]
    return Diagram([diagram.nodes[node] for node in measured], directed, bidirected)
