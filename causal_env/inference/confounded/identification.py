"""The identification formula for linear-Gaussian data with hidden confounders.

Tian's algorithm computes Q[C] = P(C | do(everything else)) for each district C that matters. It
alternates two steps: drop the variables that are not C's ancestors, and keep only the factors of
C's district. Here every Q is a linear system, ``x = slopes @ outside + noise``, on which dropping
is a selection of rows and a factor is a regression.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from causal_env.agent import Query
from causal_env.arrays import Floats
from causal_env.graphs.diagram import Diagram
from causal_env.inference.regression import slopes, solve


class _Kernel(NamedTuple):
    """Q[nodes], in causal order: slopes on all variables (0 on `nodes`), and noise covariance."""

    nodes: list[int]
    slopes: Floats
    noise: Floats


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
        kernel = _district_kernel(diagram, district, targets, covariances[targets])
        # Slopes on other variables are 0 in truth, and only sampling noise here.
        causes = sorted({p for v in district for p in diagram.parents(v)})
        system[np.ix_(kernel.nodes, causes)] = kernel.slopes[:, causes]
    total = np.linalg.inv(np.eye(size) - system)
    return np.asarray(total[query.outcome[0], list(query.treatment)], float)


def _district_kernel(
    diagram: Diagram, district: Sequence[int], targets: Collection[int], covariance: Floats
) -> _Kernel:
    """Compute Q[district] from the data set in which the `targets` were randomized."""
    order = diagram.topological_order()
    ancestors = set(diagram.ancestors(district, without=targets))
    kept = [v for v in order if v in ancestors]
    nodes = _district_of(diagram, district, kept)
    weights, variances = np.zeros((len(nodes), len(order))), np.zeros(len(nodes))
    parents = {v: diagram.parents(v) for v in nodes}
    for row, v in enumerate(nodes):
        # Given its district among the earlier variables, and that district's parents, v is
        # independent of all the other earlier ones.
        near = _district_of(diagram, [v], nodes[: row + 1])
        given = sorted(set(near).union(*(parents[u] for u in near)) - {v})
        if given:
            weights[row, given] = slopes(covariance, v, given)
        variances[row] = covariance[v, v] - weights[row] @ covariance[v]
    kernel = _product(nodes, weights, variances)
    while len(kernel.nodes) > len(district):
        outside = set(order) - set(kernel.nodes)
        kernel = _marginal(kernel, diagram.ancestors(district, without=outside))
        kernel = _factors(kernel, _district_of(diagram, district, kernel.nodes))
    return kernel


def _district_of(diagram: Diagram, core: Sequence[int], within: Sequence[int]) -> list[int]:
    district = set(next(part for part in diagram.districts(within) if core[0] in part))
    return [v for v in within if v in district]


def _marginal(kernel: _Kernel, kept: Collection[int]) -> _Kernel:
    rows = [row for row, v in enumerate(kernel.nodes) if v in kept]
    nodes = [kernel.nodes[row] for row in rows]
    return _Kernel(nodes, kernel.slopes[rows], kernel.noise[np.ix_(rows, rows)])


def _factors(kernel: _Kernel, kept: list[int]) -> _Kernel:
    """Multiply the kept variables' conditionals, each given all of the kernel's earlier ones."""
    weights, variances = np.zeros((len(kept), kernel.slopes.shape[1])), np.zeros(len(kept))
    for row, v in enumerate(kept):
        at = kernel.nodes.index(v)
        on_earlier = solve(kernel.noise[:at, :at], kernel.noise[:at, at])
        weights[row] = kernel.slopes[at] - on_earlier @ kernel.slopes[:at]
        weights[row, kernel.nodes[:at]] = on_earlier
        variances[row] = kernel.noise[at, at] - on_earlier @ kernel.noise[:at, at]
    return _product(kept, weights, variances)


def _product(nodes: list[int], weights: Floats, variances: Floats) -> _Kernel:
    """Solve regressions with independent noises for the nodes, in terms of all other variables."""
    spread = np.linalg.inv(np.eye(len(nodes)) - weights[:, nodes])
    outside = weights.copy()
    outside[:, nodes] = 0
    return _Kernel(nodes, spread @ outside, spread * variances @ spread.T)
