"""The cheapest experiments that identify an effect, in a diagram with hidden confounders.

This is the problem of Akbari, Etesami and Kiyavash, "Minimum Cost Intervention Design for Causal
Effect Identification" (ICML 2022). Each district of the query that has a hedge needs an experiment
that hits all of its hedges: a weighted hitting set. Districts may share an experiment.
"""

import math
import numbers
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from causal_env.design.hedges import hedge_by_hedge, heuristics, polynomial
from causal_env.design.hedges.district_requirement import DistrictRequirement
from causal_env.design.hedges.plan import InfeasibleError, Plan, ServedDistrict
from causal_env.design.solver.costs import TOLERANCE, cost_of
from causal_env.design.solver.exact import exact
from causal_env.design.solver.requirement import pruned
from causal_env.design.solver.search_limit import SearchLimit
from causal_env.design.solver.sharing import Design, SharedExperiment, combined, total_cost
from causal_env.errors import InputError, one_of
from causal_env.graphs.bits import mask_of, union
from causal_env.graphs.diagram import Diagram, Node, braces
from causal_env.graphs.hedges import Hedges

# Each returns what it chose within the limit, and a lower bound. Both leave out the forced parents.
_BY_DISTRICT = {
    "hitting-set": hedge_by_hedge.hitting_set,
    "approximate": hedge_by_hedge.approximate,
    "bidirected-cut": heuristics.bidirected_cut,
    "directed-cut": heuristics.directed_cut,
    "greedy": heuristics.greedy,
}
_CUTS = ("directed-cut", "bidirected-cut")
_POLYNOMIAL = {"tree": polynomial.tree, "dominant-costs": polynomial.dominant_costs}

METHODS = ("exact", *_BY_DISTRICT, *_POLYNOMIAL)
"""The names that `min_cost_design` takes as its method."""

MAX_COST = 1e100


def min_cost_design(
    diagram: Diagram,
    treatment: Iterable[Node],
    outcome: Iterable[Node],
    costs: Mapping[Node, float] | None = None,
    *,
    method: str = "exact",
    time_limit: float | None = 60,
    max_steps: int | None = None,
) -> Plan:
    """Find the cheapest experiments that identify P(outcome | do(treatment)).

    Parameters
    ----------
    diagram : Diagram
    treatment, outcome : iterable of variables
    costs : mapping, optional
        What it costs to set each variable in one experiment; 1 if not given. ``math.inf`` forbids.
    method : str
        One of `METHODS`.
    time_limit : float or None
        Seconds after which the search stops, and returns its best design with a lower bound.
    max_steps : int, optional
        The same limit in search steps. With ``time_limit=None``, the plan is the same on every run.

    Returns
    -------
    Plan
        It identifies the effect, whatever the method and the limits.

    Raises
    ------
    InfeasibleError
        If some hedge has no variable that may be set.
    InputError
        For an unknown name, a bad cost, or a polynomial method whose conditions fail.

    Notes
    -----
    Every method first sets the forced parents: those that are also confounded with their district.
    No variable in a plan is needless, even a free one. Methods other than ``exact`` treat one
    district at a time, and merge experiments where that is cheaper. Where forbidden variables leave
    no finite cut, the cut methods go on as ``greedy``.

    Completing a design after the time limit can take a second more on 1,000 variables. Even then,
    ``exact`` is never dearer than setting the treatment itself. Totals that differ by less than one
    part in 10^12 count as equal, and a finite cost is at most 10^100.

    Examples
    --------
    Setting the mediator m is cheaper than setting either treatment.

    >>> diagram = Diagram(
    ...     ["a", "b", "m", "y"],
    ...     directed=[("a", "y"), ("b", "m"), ("m", "y")],
    ...     bidirected=[("a", "b"), ("a", "m"), ("b", "y")],
    ... )
    >>> plan = min_cost_design(diagram, ["a", "b"], ["y"], {"a": 10, "b": 8, "m": 1})
    >>> plan.experiments, plan.cost, plan.optimal
    ((('m',),), 1.0, True)
    """
    if not isinstance(diagram, Diagram):
        raise InputError(
            f"expected a Diagram, not a {type(diagram).__name__}; "
            "make one with Diagram(nodes, directed, bidirected)"
        )
    check_method(method, time_limit, max_steps)
    limit, treated = SearchLimit(max_steps, time_limit), diagram.mask(treatment)
    requirements = _requirements(diagram, diagram.names(treated), outcome, _prices(diagram, costs))
    unserved = [requirement for requirement in requirements if requirement.useful]
    if method in _POLYNOMIAL and len(unserved) > 1:
        first, second = (
            braces(diagram.names(requirement.district)) for requirement in unserved[:2]
        )
        condition = f"a query with hedges in one district, but both {first} and {second} have some"
        raise polynomial.unfit(method, condition)

    experiments, bounds = [], []
    for group in _independent_groups(unserved):
        if method == "exact":
            design, bound = _exact(group, diagram, treated, limit)
        else:
            design, bound = _by_district(method, group, diagram, limit)
        experiments += design
        bounds.append(bound)
    return _plan(diagram, requirements, experiments, math.fsum(bounds), method)


def check_method(method: str, time_limit: float | None, max_steps: int | None) -> None:
    """Refuse a method or a limit that `min_cost_design` does not take."""
    one_of("method", str(method), METHODS)
    for name, limit in ("time limit", time_limit), ("step limit", max_steps):
        if limit is not None and not (isinstance(limit, numbers.Real) and float(limit) >= 0):
            raise InputError(f"the {name} is {limit!r}; give a number that is zero or more")


def _prices(diagram: Diagram, costs: Mapping[Node, Any] | None) -> list[float]:
    """Check the costs, and list them by position."""
    prices = [1.0] * len(diagram.nodes)
    if costs is None:
        return prices
    if not hasattr(costs, "items"):
        raise InputError(f"costs must map variables to numbers, but is a {type(costs).__name__}")
    if isinstance(costs, defaultdict) and costs.default_factory:
        costs = dict.fromkeys(diagram.nodes, costs.default_factory()) | costs
    for node, cost in costs.items():
        try:
            position = diagram.position(node)
            number = math.nan if isinstance(cost, str | bytes) else float(cost)
        except InputError as error:
            raise InputError(f"in the costs: {error}") from None
        except (TypeError, OverflowError):
            number = math.nan
        if not (0 <= number <= MAX_COST or number == math.inf):
            raise InputError(
                f"the cost of {node!r} is {cost!r:.60}; give a number from 0 to {MAX_COST:g}, "
                "or math.inf to forbid the variable"
            )
        prices[position] = number
    return prices


def _requirements(
    diagram: Diagram, treatment: Iterable[Node], outcome: Iterable[Node], prices: list[float]
) -> list[DistrictRequirement]:
    """Reduce each district of the query, and check that it can be served."""
    forbidden = mask_of([node for node, cost in enumerate(prices) if cost == math.inf])
    requirements = []
    for district in diagram.query_districts(treatment, outcome):
        hedges = Hedges(diagram.adjacency, diagram.mask(district))
        if hedges.hull(forbidden):
            hedge = hedges.district | hedges.minimal(forbidden)
            raise InfeasibleError(district, diagram.names(hedge))
        requirements.append(DistrictRequirement(hedges, prices, forbidden))
    return requirements


def _independent_groups(
    requirements: Sequence[DistrictRequirement],
) -> list[list[DistrictRequirement]]:
    """Split the districts into groups with no useful variable in common, whose costs add."""
    groups: dict[int, list[DistrictRequirement]] = {}
    for requirement in requirements:
        touched = [useful for useful in groups if useful & requirement.useful]
        joined = [other for useful in touched for other in groups.pop(useful)]
        groups[union(touched) | requirement.useful] = [*joined, requirement]
    # The small groups go first, so that one hard group does not use up their share of the limit.
    return [groups[useful] for useful in sorted(groups, key=int.bit_count)]


def _exact(
    group: Sequence[DistrictRequirement], diagram: Diagram, treatment: int, limit: SearchLimit
) -> tuple[Design, float]:
    """Return the exact search's design and lower bound."""
    cuts = (_by_district(method, group, diagram, limit)[0] for method in _CUTS)
    design, bound = exact(group, limit, suggestions=cuts)
    # A search that is cut short can end above the plain trial, which sets the treatment itself.
    trial = treatment & union(requirement.useful for requirement in group)
    is_cheaper = cost_of(group[0].costs, trial) < total_cost(design)
    if is_cheaper and all(requirement.is_hit(trial) for requirement in group):
        design = [SharedExperiment(pruned(group, trial), tuple(group))]
    return design, bound


def _by_district(
    method: str, group: Sequence[DistrictRequirement], diagram: Diagram, limit: SearchLimit
) -> tuple[Design, float]:
    """Serve each district by another method, and return the merged design and a lower bound."""
    alone = []
    for requirement in group:
        if method in _POLYNOMIAL:
            targets = _POLYNOMIAL[method](requirement, diagram)
            bound = cost_of(requirement.costs, targets)
        else:
            chosen, bound = _BY_DISTRICT[method](requirement, limit)
            targets = pruned([requirement], requirement.completed(chosen))
            bound += cost_of(requirement.costs, requirement.forced)
        alone.append((targets, bound))
    return combined(group, alone, limit)


def _plan(
    diagram: Diagram,
    requirements: list[DistrictRequirement],
    design: Design,
    bound: float,
    method: str,
) -> Plan:
    """Put a design into names."""
    serving = {requirement: each.targets for each in design for requirement in each.requirements}
    districts = []
    for requirement in requirements:
        hedge = requirement.hedges.minimal(requirement.forced | requirement.hull)
        served = ServedDistrict(
            district=diagram.names(requirement.district),
            experiment=diagram.names(serving.get(requirement, 0)),
            forced=diagram.names(requirement.forced),
            hedge=diagram.names(requirement.district | hedge) if hedge else None,
        )
        districts.append(served)
    distinct = sorted({experiment.targets for experiment in design})
    cost = math.fsum(cost_of(requirements[0].costs, targets) for targets in distinct)
    experiments = tuple(map(diagram.names, distinct))
    optimal = bound >= cost * (1 - TOLERANCE)
    return Plan(experiments, cost, cost if optimal else bound, optimal, method, tuple(districts))
