"""The exact search. The problem is NP-hard, and no one method suits all sizes."""

from collections.abc import Iterable, Sequence

from causal_env.design.solver.packing import branch_and_bound
from causal_env.design.solver.requirement import Requirement
from causal_env.design.solver.search_limit import SearchLimit
from causal_env.design.solver.sharing import Design, SharedExperiment, combined, total_cost
from causal_env.graphs.bits import union


def exact(
    group: Sequence[Requirement], limit: SearchLimit, suggestions: Iterable[Design] = ()
) -> tuple[Design, float]:
    """Return the best design found, and a lower bound: its cost, if it is proven.

    The `suggestions` are drawn only in a long search, so they may be slow to make.
    """
    useful = union(requirement.useful for requirement in group)
    if any(requirement.district & useful for requirement in group):
        # These are only a start, so they get no steps to prove themselves, and half of the time.
        seconds = limit.seconds / 2 / len(group)
        alone = [branch_and_bound([requirement], SearchLimit(0, seconds)) for requirement in group]
        design, bound = combined(group, alone, limit)
    else:  # nothing stands in the way of one experiment for all
        targets, bound = branch_and_bound(group, limit)
        design = [SharedExperiment(targets, tuple(group))]
    if limit.spent or bound >= total_cost(design):
        return design, bound

    # Importing the linear solver takes longer than most small problems do.
    from causal_env.design.solver.branch_and_cut import BranchAndCut

    search = BranchAndCut(group, design, limit, suggestions)
    bound = max(bound, search.run())
    return search.best, bound
