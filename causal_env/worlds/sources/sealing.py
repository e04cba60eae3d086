"""Linear-Gaussian worlds in which nothing observable hints at the true DAG.

Simulated data often betrays causal order, through variances that grow downstream or noise that is
equal everywhere. So one DAG only fixes a joint distribution. The hidden DAG is then drawn uniformly
from its equivalence class, and refitted to that same joint.
"""

import numpy as np

from causal_env.arrays import Floats
from causal_env.graphs.orientations import sample_member
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.worlds.models.linear import LinearGaussian


def sealed(
    weights: Floats, dag: PartialDAG, essential: PartialDAG, rng: np.random.Generator
) -> tuple[PartialDAG, LinearGaussian]:
    """Draw the hidden DAG and its model from upper-triangular weights and their DAG."""
    hidden = sample_member(essential, rng)  # first, as it refuses a huge class at once
    weights, noise_sd, loadings = with_unit_variances(weights)
    for v in essential.undirected_variables():
        if (parents := hidden.parents(v)) != dag.parents(v):
            causes = loadings[parents]
            fitted = np.linalg.solve(causes @ causes.T, causes @ loadings[v])
            weights[:, v] = 0
            weights[parents, v] = fitted
            noise_sd[v] = np.linalg.norm(loadings[v] - fitted @ causes)
    return hidden, LinearGaussian(weights, np.zeros(dag.size), noise_sd)


def with_unit_variances(weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Scale each variable to variance 1 as it is built from its parents and unit noise.

    Returns the weights, scaled in place, the noise sds, and each variable's loadings on the noises.
    """
    loadings, scales = np.eye(len(weights)), np.ones(len(weights))
    edges = weights.T != 0
    for v in np.flatnonzero(edges.any(axis=1)).tolist():
        (parents,), row = edges[v].nonzero(), loadings[v]
        row += weights[:, v][parents].dot(loadings.take(parents, axis=0))
        scales[v] = scale = row.dot(row) ** -0.5
        row *= scale
    weights *= scales
    return weights, scales, loadings
