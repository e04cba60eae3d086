"""Markov equivalence: from a DAG to its essential graph, and back to the class's members.

The functions that take a partly directed graph expect one that is propagated and has members: an
essential graph, perhaps with further edges oriented.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from causal_env.errors import InputError, LimitError
from causal_env.graphs.bits import members
from causal_env.graphs.partial_dag import PartialDAG

MAX_LOCAL_ORIENTATIONS = 250_000
"""The most (variable, parent set) pairs in one chain component; a 15-clique just fits."""

_LARGEST_CLIQUE = 15


def topological_order(dag: PartialDAG, names: Sequence[str] | None = None) -> list[int]:
    """Put causes before their effects, or name a cycle in an `InputError`."""
    order: list[int] = []
    placed = 0
    for first in range(dag.size):
        path = [] if placed >> first & 1 else [first]
        on_path = 1 << first
        while path:
            waiting = dag.parent_masks[path[-1]] & ~placed
            if not waiting:
                order.append(path.pop())
                placed |= 1 << order[-1]
                continue
            parent = waiting.bit_length() - 1
            if on_path >> parent & 1:
                cycle = [parent, *reversed(path[path.index(parent) :])]
                loop = " -> ".join(names[v] if names else str(v) for v in cycle)
                raise InputError(f"the edges form a cycle, {loop}; remove one of them")
            path.append(parent)
            on_path |= 1 << parent
    return order


def essential_graph(dag: PartialDAG) -> PartialDAG:
    """Keep the directions that all equivalent DAGs share (Chickering 1995).

    Examples
    --------
    >>> essential_graph(PartialDAG.from_edges(4, [(0, 1), (1, 3), (2, 3)]))
    PartialDAG.from_edges(4, directed=[(1, 3), (2, 3)], undirected=[(0, 1)])
    """
    essential = dag.copy()
    compelled = essential.parent_masks
    for v in topological_order(dag):
        parents = dag.parent_masks[v]
        # An edge into v is reversible only if one parent has all the others among its own.
        last = _sink_of(dag, parents)
        if last is not None and not compelled[last] & ~parents:
            compelled[v] = compelled[last]
            essential.sibling_masks[v] |= parents & ~compelled[v]
            for parent in members(parents & ~compelled[v]):
                essential.child_masks[parent] ^= 1 << v
                essential.sibling_masks[parent] |= 1 << v
    return essential


def _sink_of(dag: PartialDAG, nodes: int) -> int | None:
    """Return the one of `nodes` that all the others point to, if there is one."""
    if not nodes:
        return None
    sink = nodes.bit_length() - 1
    while later := dag.child_masks[sink] & nodes:
        sink = later.bit_length() - 1
    return sink if nodes & ~dag.parent_masks[sink] == 1 << sink else None


def any_member(graph: PartialDAG) -> PartialDAG:
    """Return one DAG that the graph allows."""
    dag = graph.copy()
    for v in range(dag.size):
        if dag.sibling_masks[v]:  # making every sibling a child is always possible
            dag.assume([(v, s) for s in dag.siblings(v)])
    return dag


def parent_set_masks(graph: PartialDAG, v: int) -> list[int]:
    """List v's possible parent sets, as masks.

    Siblings can point into v together exactly when they form a clique and no other sibling points
    into them (Fang and He 2020), so only such sets are grown: a 25-leaf star takes 26 steps.
    """
    siblings = graph.sibling_masks[v]
    found = [graph.parent_masks[v]]
    if not siblings:
        return found
    parents_first = sorted(
        members(siblings), key=lambda s: (graph.parent_masks[s] & siblings).bit_count()
    )
    for s in parents_first:
        needed, barred = graph.parent_masks[s] & siblings, siblings & ~graph.neighbour_mask(s)
        smaller = found[:1] if barred == siblings else found  # a hub's leaf is a parent only alone
        found += [mask | 1 << s for mask in smaller if not (needed & ~mask or barred & mask)]
        check_size(len(found))
    return found


def local_orientations(graph: PartialDAG, v: int) -> list[list[int]]:
    """List each parent set that v has in some DAG that the graph allows.

    Examples
    --------
    >>> local_orientations(PartialDAG.from_edges(3, undirected=[(0, 1), (1, 2)]), 1)
    [[], [0], [2]]
    """
    return [members(mask) for mask in parent_set_masks(graph, v)]


def check_components(graph: PartialDAG, components: Sequence[Sequence[int]]) -> None:
    """Refuse components that have too many local orientations, before anything is built on them."""
    for component in components:
        if len(component) > _LARGEST_CLIQUE:
            for count in accumulate(len(parent_set_masks(graph, v)) for v in component):
                check_size(count)


def check_size(local_orientation_count: int) -> None:
    """Raise `LimitError` past `MAX_LOCAL_ORIENTATIONS`."""
    if local_orientation_count > MAX_LOCAL_ORIENTATIONS:
        raise LimitError(
            f"a chain component has over {MAX_LOCAL_ORIENTATIONS:,} local orientations, the limit "
            "(a clique of 15 variables just fits); use a sparser or smaller graph"
        )


def most_edges_left(graph: PartialDAG, v: int) -> int:
    """Count the undirected edges that remain, at worst, once all of v's edges are oriented."""
    siblings, most = graph.siblings(v), 0
    # Swapping two twins changes nothing, so it only matters how many of them are parents. This
    # leaves a 12-clique 12 cases, not 2,048.
    kind = {
        s: (graph.sibling_masks[s] | 1 << s, graph.parent_masks[s], graph.child_masks[s])
        for s in siblings
    }
    tried = set()
    for parents in parent_set_masks(graph, v):
        twins = Counter(kind[s] for s in siblings if parents >> s & 1)
        case = frozenset(twins.items())
        if case not in tried:
            tried.add(case)
            after = graph.copy()
            after.assume((s, v) if parents >> s & 1 else (v, s) for s in siblings)
            most = max(most, sum(mask.bit_count() for mask in after.sibling_masks) // 2)
    return most
