"""Two cases in which the cheapest design for one district takes polynomial time.

Their conditions need to hold only inside the hull that the forced parents leave.
"""

import math

from causal_env.design.hedges.district_requirement import DistrictRequirement
from causal_env.design.solver.requirement import pruned
from causal_env.errors import InputError
from causal_env.graphs.bits import members
from causal_env.graphs.diagram import Diagram, braces


def tree(requirement: DistrictRequirement, diagram: Diagram) -> int:
    """With one target and two trees, minimal hedges are disjoint: take each one's cheapest."""
    if requirement.district.bit_count() > 1:
        district = braces(diagram.names(requirement.district))
        raise unfit("tree", f"a district of one variable, but the query has {district}")
    nodes = requirement.hull | requirement.district
    graph = diagram.adjacency
    for kind, neighbours, ends in ("directed", graph.parents, 1), ("bidirected", graph.siblings, 2):
        # A hull is connected in both graphs, so counting its edges is enough.
        edges = sum((neighbours[node] & nodes).bit_count() for node in members(nodes)) // ends
        if edges >= nodes.bit_count():
            raise unfit(
                "tree",
                f"the {kind} edges of the hull to form a tree, "
                f"but its {nodes.bit_count()} variables have {edges}",
            )
    chosen = requirement.forced
    while hedge := requirement.hedges.minimal(requirement.hull & ~chosen):
        chosen |= 1 << min(members(hedge), key=requirement.costs.__getitem__)
    return chosen


def dominant_costs(requirement: DistrictRequirement, diagram: Diagram) -> int:
    """When each cost outweighs all cheaper ones together, drop variables dearest first."""
    cheaper: list[float] = []
    for node in sorted(members(requirement.choices), key=requirement.costs.__getitem__):
        cost, total = requirement.costs[node], math.fsum(cheaper)
        if cost < total:
            raise unfit(
                "dominant-costs",
                "each cost in the hull to be at least the sum of those before it in rising order, "
                f"but {diagram.nodes[node]!r} costs {cost:g} and they sum to {total:g}",
            )
        cheaper.append(cost)
    return pruned([requirement], requirement.useful)


def unfit(method: str, condition: str) -> InputError:
    """Say which of a method's conditions fails."""
    return InputError(f"the method {method!r} needs {condition}; use 'exact'")
