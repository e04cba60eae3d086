"""The exact search: a quick design first, which is often forced, and then branch and cut."""

from collections.abc import Iterable, Sequence

from causal_env.design.solver.requirement import Requirement, pruned
from causal_env.design.solver.search_limit import SearchLimit
from causal_env.design.solver.sharing import Design, combined, total_cost


def exact(
    group: Sequence[Requirement], limit: SearchLimit, suggestions: Iterable[Design] = ()
) -> tuple[Design, float]:
    """Return the best design found, and a lower bound: its cost, if it is proven.

    The `suggestions` are drawn only in a long search, so they may be slow to make.
    """
    alone = [(pruned([each], each.completed(0)), 0.0) for each in group]
    design, bound = combined(group, alone, limit)
    if limit.spent or bound >= total_cost(design):
        return design, bound

    # Most episodes never get here, so they are spared the linear solver's import.
    from causal_env.design.solver.branch_and_cut import BranchAndCut

    search = BranchAndCut(group, design, limit, suggestions)
    bound = max(bound, search.run())
    return search.best, bound
