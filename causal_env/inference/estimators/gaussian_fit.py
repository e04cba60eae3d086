"""A linear model fitted to a DAG, and the sampling error of what is computed from it.

The DAG's missing edges are knowledge too: a covariance refitted to them is less noisy than the
sample's. All members of an equivalence class give the same fit.

Each variable is written as a row of *loadings* on independent standard normal noises, so that a
covariance is the product of two rows, and a regression is a projection.
"""

from collections.abc import Sequence

import numpy as np

from causal_env.agent import Task
from causal_env.arrays import Floats
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.inference.regression import solve, stacks

_RIDGE = 1e-12
"""Keeps collinear variables invertible, as a share of each variance."""


class GaussianFit:
    """The maximum-likelihood fit for some variables, which include their own ancestors.

    A learned graph may lack true edges, so there the fit keeps the whole sample covariance.

    Parameters
    ----------
    order
        The variables, causes first.
    """

    def __init__(self, task: Task, dag: PartialDAG, order: Sequence[int]) -> None:
        self._count, self._rows = len(task.data), np.zeros(dag.size, np.intp)
        self._rows[order] = range(len(order))
        parents = [order[:row] if task.learned else dag.parents(v) for row, v in enumerate(order)]
        self._families = [(children, self._rows[causes]) for children, causes in stacks(parents)]
        covariance = task.covariance[np.ix_(order, order)]
        ridge = _RIDGE * covariance.diagonal() + np.finfo(float).tiny

        weights, ridged = np.zeros(covariance.shape), covariance + np.diag(ridge)
        for children, causes in self._families:
            gram = ridged[causes[:, :, None], causes[:, None]]
            with_child = covariance[children[:, None], causes]
            weights[children[:, None], causes] = solve(gram, with_child[:, :, None])[:, :, 0]
        unexplained = covariance.diagonal() - np.vecdot(weights, covariance)
        noise_sds = np.sqrt(np.maximum(unexplained, 0) + ridge)
        self._loadings = np.diag(noise_sds)
        for row in range(1, len(order)):
            self._loadings[row] += weights[row, :row] @ self._loadings[:row]

    def loadings(self, variables: Sequence[Sequence[int]]) -> Floats:
        """Return a matrix for each list of variables, with a row for each."""
        return np.asarray(self._loadings[self._rows[np.array(variables)]], float)

    def residuals(self, loadings: Floats, regressors: Sequence[Sequence[int]]) -> Floats:
        """Return what is left of each matrix's rows by their regression on some variables."""
        left = loadings.copy()
        for places, variables in stacks(regressors):
            causes = self._loadings[self._rows[variables]]
            left[places] -= solve(causes @ causes.mT, causes @ left[places].mT).mT @ causes
        return left

    def covariance_error(self, a: Floats, b: Floats) -> Floats:
        """Return the error of each covariance ``a[i] @ b[i]``, on independent standard normals.

        This is the delta method, with one normal for each edge weight and each noise variance.
        """
        implied = self._loadings @ self._loadings.T
        np.fill_diagonal(implied, implied.diagonal() * (1 + _RIDGE))  # against rounding errors
        with_variables = self._loadings @ np.vstack([a, b]).T
        errors = [np.sqrt(2) * a * b]
        for children, causes in self._families:
            # Each row's place in an orthonormal basis of a child's parents, with an axis an edge.
            roots = np.linalg.cholesky(implied[causes[:, :, None], causes[:, None]])
            places = (np.linalg.inv(roots) @ with_variables[causes]).reshape(causes.size, -1).T
            child = children.repeat(causes.shape[1])
            errors.append(a[:, child] * places[len(a) :] + b[:, child] * places[: len(a)])
        return np.asarray(np.hstack(errors) / np.sqrt(self._count), float)
