"""A linear model fitted to a DAG, and the sampling error of what is computed from it.

The DAG's missing edges are knowledge too: a covariance refitted to them is less noisy than the
sample's. All members of an equivalence class give the same fit.

Each variable is written as a row of *loadings* on independent standard normal noises, so that a
covariance is the product of two rows, and a regression is a projection.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from causal_env.agent import Task
from causal_env.arrays import Floats
from causal_env.graphs.equivalence import topological_order
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.inference.regression import solve, stacks

_RIDGE = 1e-12
"""Keeps collinear variables invertible, as a share of each variance."""


class GaussianFit:
    """The maximum-likelihood fit, which grows by the variables that are asked about.

    A learned graph may lack true edges, so there the fit keeps the whole sample covariance.

    Attributes
    ----------
    loadings
        A row for each variable, which is 0 until it is included.
    """

    def __init__(self, task: Task, dag: PartialDAG) -> None:
        self._task, self._dag = task, dag
        self._included: list[int] = []
        self.loadings = np.zeros((dag.size, dag.size))
        # For each edge, its child and one vector of an orthonormal basis of that child's parents.
        self._children: list[int] = []
        self._bases = np.zeros((0, dag.size))

    def include(self, variables: Iterable[int]) -> None:
        """Fit these variables and their ancestors, if they are new."""
        new = set(self._dag.ancestors(*variables)).difference(self._included)
        if new:
            bases = [self._add(v) for v in self._order if v in new]
            self._bases = np.concatenate([self._bases, *bases])

    def residuals(self, loadings: Floats, regressors: Sequence[Sequence[int]]) -> Floats:
        """Return, for each list of variables, what a regression on them leaves of the rows."""
        left = np.tile(loadings, (len(regressors), 1, 1))
        for places, variables in stacks(regressors):
            causes = self.loadings[variables]
            left[places] -= solve(causes @ causes.mT, causes @ loadings.T).mT @ causes
        return left

    def covariance_error(self, a: Floats, b: Floats) -> Floats:
        """Return the error of each covariance ``a[i] @ b[i]``, on independent standard normals.

        This is the delta method, with one normal for each edge weight and each noise variance.
        """
        count = len(self._task.data)
        weights = a.take(self._children, axis=1) * (b @ self._bases.T)
        weights += weights if b is a else b.take(self._children, axis=1) * (a @ self._bases.T)
        return np.asarray(np.hstack([weights, np.sqrt(2) * a * b]) / np.sqrt(count), float)

    @cached_property
    def _order(self) -> list[int]:
        return topological_order(self._dag)

    def _add(self, v: int) -> Floats:
        """Regress v on its parents, which are included already, and return their basis."""
        parents = self._included.copy() if self._task.learned else self._dag.parents(v)
        covariance = self._task.covariance[np.ix_([*parents, v], [*parents, v])]
        ridge = _RIDGE * covariance.diagonal() + np.finfo(float).tiny
        weights = solve((covariance + np.diag(ridge))[:-1, :-1], covariance[-1, :-1])
        unexplained = covariance[-1, -1] - weights @ covariance[-1, :-1]
        self.loadings[v] = weights @ self.loadings[parents]
        self.loadings[v, v] = np.sqrt(max(unexplained, 0) + ridge[-1])
        self._included.append(v)
        self._children += [v] * len(parents)
        return np.asarray(np.linalg.qr(self.loadings[parents].T).Q.T, float)
