"""A linear model fitted to a DAG, and the sampling error of what is computed from it.

The DAG's missing edges are knowledge too: a covariance refitted to them is less noisy than the
sample's. All members of an equivalence class give the same fit.
"""

import math
from collections.abc import Sequence

import numpy as np

from causal_env.agent import Task
from causal_env.arrays import Floats
from causal_env.graphs.equivalence import topological_order
from causal_env.graphs.partial_dag import PartialDAG

_RIDGE = 1e-12
"""Keeps collinear variables invertible, as a share of each variance."""


class GaussianFit:
    """The maximum-likelihood fit for some variables and their ancestors.

    A learned graph may lack true edges, so there the fit keeps the whole sample covariance.
    """

    def __init__(self, task: Task, dag: PartialDAG, variables: Sequence[int]) -> None:
        wanted = {a for v in variables for a in dag.ancestors(v)}
        order = [v for v in topological_order(dag) if v in wanted]
        self._row = {v: row for row, v in enumerate(order)}
        sample = task.covariance[np.ix_(order, order)]
        sample += np.diag(_RIDGE * sample.diagonal() + np.finfo(float).tiny)
        self._loadings = np.zeros_like(sample)
        bases, children = [np.zeros((0, len(order)))], []
        for row, v in enumerate(order):
            parents = list(range(row)) if task.learned else [self._row[p] for p in dag.parents(v)]
            family = [*parents, row]
            root = np.linalg.cholesky(sample.take(family, axis=0).take(family, axis=1))
            if parents:
                causes = self._loadings[parents]
                self._loadings[row] = np.linalg.solve(root[:-1, :-1].T, root[-1, :-1]) @ causes
                bases.append(np.linalg.qr(causes.T)[0].T)
                children += [row] * len(parents)
            self._loadings[row, row] = root[-1, -1]
        self._bases, self._children = np.concatenate(bases), np.array(children, dtype=int)
        self._root_count = math.sqrt(len(task.data))

    def loadings(self, variables: Sequence[int]) -> Floats:
        """Write each variable as a row of weights on independent standard normal noises."""
        return self._loadings[[self._row[v] for v in variables]]

    def covariance_error(self, a: Floats, b: Floats) -> Floats:
        """Return the error of each covariance ``a[i] @ b[i]``, on independent standard normals.

        This is the delta method, with one normal for each edge weight and each noise variance.
        """
        weights = a[:, self._children] * (b @ self._bases.T) + b[:, self._children] * (
            a @ self._bases.T
        )
        return np.concatenate([weights, np.sqrt(2) * a * b], axis=1) / self._root_count
