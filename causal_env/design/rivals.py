"""The cheapest variables that tell rival DAGs apart by Y alone.

Two DAGs are *rivals* if their ancestor edges differ, and their *obstacle* is the set of variables
that read differently in them. A design must hit every obstacle, but few need listing:

- A reading says no more than that certain edges at X point in and certain others out.
- Any two equivalent DAGs are joined by reversals of covered edges, each edge at most once
  (Chickering 1995). So a reading on which the two agree holds all along the way.

Hence a set that misses some obstacle also misses that of a single reversal, which changes the
parents, and so the readings, of just two variables. With a response of None, for the whole graph,
both read differently, so a design is a vertex cover of the covered edges.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from causal_env.design.hitting_set import cheapest_hitting_set
from causal_env.graphs.bits import mask_of, members
from causal_env.graphs.equivalence import parent_set_masks
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.graphs.readings import Readings, open_edges, relevant_variables

MAX_SEARCH_STEPS = 200_000


@dataclass(frozen=True)
class Floor:
    """The least cost of settling a world, known in hindsight.

    Attributes
    ----------
    cost
        The floor, or a proven lower bound on it if not `exact`.
    settleable
        Whether the allowed variables tell the truth from every rival. If not, `cost` covers the
        rivals that they do tell apart.
    """

    cost: float
    exact: bool
    settleable: bool


def floor(
    truth: PartialDAG,
    start: PartialDAG,
    response: int | None,
    costs: Sequence[float],
    max_steps: int = MAX_SEARCH_STEPS,
) -> Floor:
    """Find the cheapest set that hits the obstacle of the truth with each of its rivals.

    Examples
    --------
    >>> truth = PartialDAG.from_edges(3, [(0, 1), (1, 2)])
    >>> start = PartialDAG.from_edges(3, undirected=[(0, 1), (1, 2)])
    >>> floor(truth, start, response=2, costs=[3, 1, math.inf])
    Floor(cost=3.0, exact=True, settleable=True)
    """
    readings = Readings(start, response, truth)
    variables = relevant_variables(start, response)
    # First orient all that buying every allowed variable would show.
    knowable = start.copy()
    for x in variables:
        if costs[x] < math.inf and knowable.sibling_masks[x]:
            knowable.assume(readings.implied_edges(knowable, x, [readings.in_dag(truth, x)]))
    obstacles = _reversal_obstacles(knowable, start, variables, readings, costs)
    found = cheapest_hitting_set(costs, obstacles, max_steps=max_steps)
    return Floor(found.lower_bound, found.optimal, not open_edges(truth, knowable, response))


def cheapest_batch(graph: PartialDAG, readings: Readings, costs: Sequence[float]) -> list[int]:
    """Find the cheapest set that is enough whichever of the graph's DAGs is true."""
    y = readings.response
    possible = range(graph.size) if y is None else set(graph.possible_ancestors(y))
    variables = [v for v in graph.undirected_variables() if v in possible]
    obstacles = _reversal_obstacles(graph, graph, variables, readings, costs)
    return members(cheapest_hitting_set(costs, obstacles, max_steps=MAX_SEARCH_STEPS).chosen)


def _reversal_obstacles(
    graph: PartialDAG,
    reversible: PartialDAG,
    variables: Sequence[int],
    readings: Readings,
    costs: Sequence[float],
) -> list[int]:
    """List the obstacles of reversing, in a DAG of `graph`, an edge undirected in `reversible`."""
    parent_sets = {v: set(parent_set_masks(graph, v)) for v in variables}
    allowed = mask_of(v for v in variables if costs[v] < math.inf)

    read, obstacles = readings.as_mask, set()
    for a in variables:
        for b in members(reversible.sibling_masks[a]):
            bit_a, bit_b = 1 << a, 1 << b
            if not allowed & (bit_a | bit_b):
                continue
            for shared in parent_sets[a]:
                # a → b is covered: b's parents are a and a's parents.
                if (shared | bit_a) not in parent_sets[b] or shared & bit_b:
                    continue
                obstacle = 0
                if allowed & bit_a and read(a, shared) != read(a, shared | bit_b):
                    obstacle |= bit_a
                if allowed & bit_b and read(b, shared) != read(b, shared | bit_a):
                    obstacle |= bit_b
                obstacles.add(obstacle)
    return sorted(obstacles - {0})
