"""Quick designs for one district, with no promise of the least cost (Akbari et al. 2022).

Each chooses inside the hull that the forced parents leave, and may stop short at its limit.
Every hedge holds a path of each kind between a parent of the district and one of its bidirected
neighbours. So cutting all the paths of one kind is enough, and that is a minimum cut.
"""

from collections.abc import Sequence

from causal_env.design.hedges.district_requirement import DistrictRequirement
from causal_env.design.solver.costs import as_integers, cost_of
from causal_env.design.solver.search_limit import SearchLimit
from causal_env.graphs.bits import mask_of, members


def greedy(requirement: DistrictRequirement, limit: SearchLimit) -> tuple[int, float]:
    """Set the variable that takes the most cost out of the hull for its own, until none is left."""
    chosen, hull = 0, requirement.hull

    def cost_per_removed(node: int) -> tuple[float, float]:
        removed = hull ^ requirement.hedges.hull(hull ^ 1 << node)
        cost = requirement.costs[node]
        if cost == 0:
            return 0, 0
        return cost / cost_of(requirement.costs, removed & requirement.choices), cost

    while hull and limit.step():
        chosen |= 1 << min(members(hull & requirement.choices), key=cost_per_removed)
        hull = requirement.hedges.hull(hull & ~chosen)
    return chosen, 0.0


def bidirected_cut(requirement: DistrictRequirement, limit: SearchLimit) -> tuple[int, float]:
    """Cut every bidirected path between the district and its parents."""
    return _cut(requirement, requirement.hedges.graph.siblings, limit)


def directed_cut(requirement: DistrictRequirement, limit: SearchLimit) -> tuple[int, float]:
    """Cut every directed path from the district's bidirected neighbours to the district."""
    return _cut(requirement, requirement.hedges.graph.children, limit)


def _cut(
    requirement: DistrictRequirement, neighbours: Sequence[int], limit: SearchLimit
) -> tuple[int, float]:
    """Separate the district's siblings from its parents; be greedy if forbidden nodes join them."""
    if not requirement.hull or limit.out_of_time:
        return 0, 0.0

    import networkx as nx

    hedges, hull, choices = requirement.hedges, requirement.hull, members(requirement.choices)
    # A node is an edge from its entry, v, to its exit, ~v. An edge with no capacity is unlimited.
    network: nx.DiGraph[int | str] = nx.DiGraph()
    network.add_edges_from(("source", node) for node in members(hedges.siblings & hull))
    network.add_edges_from((~node, "sink") for node in members(hedges.parents & hull))
    for node in members(hull):
        network.add_edge(node, ~node)
        if not hedges.parents >> node & 1:
            onward = members(neighbours[node] & hull & ~hedges.siblings)
            network.add_edges_from((~node, other) for other in onward)
    # With rounded capacities, networkx can return a partition that is no cut.
    capacities, _ = as_integers(requirement.costs[node] for node in choices)
    for node, capacity in zip(choices, capacities, strict=True):
        network.edges[node, ~node]["capacity"] = capacity
    try:
        _, (near, far) = nx.minimum_cut(network, "source", "sink")
    except nx.NetworkXUnbounded:
        return greedy(requirement, limit)
    return mask_of(node for node in choices if node in near and ~node in far), 0.0
