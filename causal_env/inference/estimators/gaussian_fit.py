"""A linear model fitted to a DAG, and the sampling error of what is computed from it.

The DAG's missing edges are knowledge too: a covariance refitted to them is less noisy than the
sample's. All members of an equivalence class give the same fit.
"""

import math
from collections.abc import Sequence
from itertools import chain, groupby

import numpy as np

from causal_env.agent import Task
from causal_env.arrays import Floats, Integers
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.inference.regression import solve

_RIDGE = 1e-12
"""Keeps collinear variables invertible, as a share of each variance."""
_MOST_PADDING = 8


class GaussianFit:
    """The maximum-likelihood fit for some variables, which include their own ancestors.

    A learned graph may lack true edges, so there the fit keeps the whole sample covariance.

    Parameters
    ----------
    order
        The variables, causes first.
    """

    def __init__(self, task: Task, dag: PartialDAG, order: Sequence[int]) -> None:
        row_of = {v: row for row, v in enumerate(order)}
        self._rows = np.full(dag.size + 1, -1)
        self._rows[order] = range(len(order))
        self._root_count = math.sqrt(len(task.data))
        parents = [
            range(row) if task.learned else [row_of[p] for p in dag.parents(v)]
            for row, v in enumerate(order)
        ]
        # Regressions of a like width run as one. The last row of loadings stays 0, for padding.
        by_width = sorted(range(len(order)), key=lambda row: len(parents[row]))
        groups = [
            (rows := list(group), _padded([parents[row] for row in rows]))
            for _, group in groupby(by_width, lambda row: len(parents[row]) // _MOST_PADDING)
        ]
        self._loadings = np.zeros((len(order) + 1, len(order)))
        weighted: dict[int, tuple[Floats, Integers]] = {}
        for rows, causes in groups:
            weights, sds = _regressions(task.covariance, np.array(order), rows, causes)
            self._loadings[rows, rows] = sds
            weighted.update(zip(rows, zip(weights, causes, strict=True), strict=True))
        for row in filter(parents.__getitem__, range(len(order))):
            weights, causes = weighted[row]
            self._loadings[row] += weights.dot(self._loadings.take(causes, axis=0))
        self._children = np.array([row for row in by_width for _ in parents[row]], np.intp)
        self._bases = np.concatenate(
            [np.linalg.qr(self._loadings[causes].mT)[0].mT[causes >= 0] for _, causes in groups]
        )

    def loadings(self, variables: Sequence[Sequence[int]]) -> Floats:
        """Write each variable as a row of weights on independent standard normal noises.

        Each list of variables gives a matrix, and rows of zeros fill up the shorter ones.
        """
        return np.asarray(self._loadings.take(self._rows[_padded(variables)], axis=0), float)

    def covariance_error(self, a: Floats, b: Floats) -> Floats:
        """Return the error of each covariance ``a[i] @ b[i]``, on independent standard normals.

        This is the delta method, with one normal for each edge weight and each noise variance.
        """
        weights = a.take(self._children, axis=1) * (b @ self._bases.T)
        weights += weights if b is a else b.take(self._children, axis=1) * (a @ self._bases.T)
        return np.asarray(np.hstack([weights, np.sqrt(2) * a * b]) / self._root_count, float)


def _padded(lists: Sequence[Sequence[int]]) -> Integers:
    """Stack lists as rows, filled up with -1."""
    lengths = np.fromiter(map(len, lists), np.intp)
    padded = np.full((len(lists), lengths.max(initial=1)), -1)
    padded[np.arange(padded.shape[1]) < lengths[:, None]] = np.fromiter(chain(*lists), np.intp)
    return padded


def _regressions(
    covariance: Floats, variables: Integers, outcomes: list[int], causes: Integers
) -> tuple[Floats, Floats]:
    """Return the weights and the noise sd of each regression, given places among `variables`."""
    family, used = variables[np.column_stack([causes, outcomes])], causes >= 0
    gram = covariance[family[:, :, None], family[:, None, :]]
    ridge = _RIDGE * gram.diagonal(axis1=1, axis2=2) + np.finfo(float).tiny
    identity = np.eye(causes.shape[1])
    among = gram[:, :-1, :-1] + identity * ridge[:, :-1, None]
    among, cross = np.where(used[:, :, None] & used[:, None, :], among, identity), gram[:, -1, :-1]
    weights = solve(among, (cross * used)[:, :, None])[:, :, 0]
    unexplained = gram[:, -1, -1] - np.vecdot(weights, cross)
    return weights, np.sqrt(np.maximum(unexplained, 0) + ridge[:, -1])
