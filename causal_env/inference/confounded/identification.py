"""The identification formula for linear-Gaussian data with hidden confounders.

Tian's algorithm computes Q[C] = P(C | do(everything else)) for each district C that matters. It
alternates two steps: drop the variables that are not C's ancestors, and keep only the factors of
C's district. Here every Q is a linear system: some variables follow regressions, and all the others
are independent, as if they had been randomized.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from causal_env.agent import Query
from causal_env.arrays import Floats
from causal_env.graphs.diagram import Diagram
from causal_env.inference.regression import slopes


def identified_effect(
    diagram: Diagram, query: Query, covariances: Mapping[tuple[int, ...], Floats]
) -> Floats | None:
    """Return Y's slope on each treatment, or None if the data do not identify it.

    Parameters
    ----------
    diagram
        Its nodes are the positions.
    covariances
        The covariance matrix of each data set, by the variables randomized in it; ``()`` is for
        the observations. Each district uses the first data set that serves it.
    """
    size = len(diagram.nodes)
    system = np.zeros((size, size))
    for district in diagram.query_districts(*query):
        targets = next((t for t in covariances if diagram.serves(t, district)), None)
        if targets is None:
            return None
        effects = _effects_on(diagram, district, targets, covariances[targets])
        # Slopes on other variables are 0 in truth, and only sampling noise here.
        causes = sorted({p for v in district for p in diagram.parents(v)}.difference(district))
        system[np.ix_(district, causes)] = effects[np.ix_(district, causes)]
    total = np.linalg.inv(np.eye(size) - system)
    return np.asarray(total[query.outcome[0], list(query.treatment)], float)


def _effects_on(
    diagram: Diagram, district: Sequence[int], targets: Collection[int], covariance: Floats
) -> Floats:
    """Compute Q[district] from the data set in which the `targets` were randomized.

    The district's rows of the answer hold its slopes on the variables outside it.
    """
    order = diagram.topological_order()
    ancestors = set(diagram.ancestors(district, without=targets))
    nodes = _district_of(diagram, district, [v for v in order if v in ancestors])
    weights, variances = np.zeros(covariance.shape), covariance.diagonal().copy()
    parents = {v: diagram.parents(v) for v in nodes}
    for place, v in enumerate(nodes):
        # Given its district among the earlier variables, and that district's parents, v is
        # independent of all the other earlier ones.
        near = _district_of(diagram, [v], nodes[: place + 1])
        if given := sorted(set(near).union(*(parents[u] for u in near)) - {v}):
            weights[v, given] = slopes(covariance, v, given)
        variances[v] -= weights[v] @ covariance[v]
    effects = np.asarray(np.linalg.inv(np.eye(len(order)) - weights), float)
    if len(nodes) == len(district):
        return effects
    others = set(order).difference(nodes)
    return _effects_on(diagram, district, others, effects * variances @ effects.T)


def _district_of(diagram: Diagram, core: Sequence[int], within: Sequence[int]) -> list[int]:
    district = set(next(part for part in diagram.districts(within) if core[0] in part))
    return [v for v in within if v in district]
