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
    weights, noise_sd, loadings = standardized(weights)
    for v in range(dag.size):
        parents = hidden.parents(v) if essential.siblings(v) else None
        if parents is not None and parents != dag.parents(v):
            causes = loadings[parents]
            fitted = np.linalg.solve(causes @ causes.T, causes @ loadings[v])
            weights[:, v] = 0
            weights[parents, v] = fitted
            noise_sd[v] = np.linalg.norm(loadings[v] - fitted @ causes)
    return hidden, LinearGaussian(weights, np.zeros(dag.size), noise_sd)


def standardized(weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Scale each variable to variance 1 as it is built from its parents and unit noise.

    Returns the new weights, the noise sds, and each variable's row of loadings on the noises.
    """
    loadings, scales = np.eye(len(weights)), np.ones(len(weights))
    for v, column in enumerate(weights.T):
        parents = column.nonzero()[0]
        if len(parents):
            loadings[v] += column[parents] @ loadings[parents]
            scales[v] = (loadings[v] @ loadings[v]) ** -0.5
            loadings[v] *= scales[v]
    return weights * scales, scales, loadings
