"""Small linear worlds, and lists of all their graphs, to check a belief against."""

import itertools
from dataclasses import dataclass

import numpy as np

from causal_env import PartialDAG, Result, Task
from causal_env.agent import Range
from causal_env.inference import Belief, Knowledge


def every_dag(size):
    pairs = list(itertools.combinations(range(size), 2))
    ways = np.array(list(itertools.product(range(3), repeat=len(pairs))))
    dags = np.zeros((len(ways), size, size), bool)
    for k, (a, b) in enumerate(pairs):
        dags[:, a, b], dags[:, b, a] = ways[:, k] == 1, ways[:, k] == 2
    return dags[~np.linalg.matrix_power(dags.astype(int), size).any(axis=(1, 2))]


def log_prior(dags, prior):
    apart = np.triu(~(dags | dags.mT), 1)
    colliders = ((dags.astype(int) @ dags.mT) * apart).sum(axis=(1, 2))
    return -(prior.edge_cost * dags).sum(axis=(1, 2)) - prior.collider_cost * np.log1p(colliders)


def expected(dags, logs):
    weights = np.exp(logs - logs.max())
    return np.tensordot(weights / weights.sum(), dags, 1)


def as_matrix(belief):
    matrix = np.zeros((belief.graph.size,) * 2)
    for edge, probability in belief.edge_probabilities().items():
        matrix[edge] = probability
    return matrix


def task_of(data, samples=100, **rules):
    """The last column is Y, and the others may be set from -2 to 2."""
    size = data.shape[1]
    names, costs = tuple(f"X{v}" for v in range(size)), np.append(np.ones(size - 1), np.inf)
    values = (Range(-2, 2),) * size
    return Task(names, size - 1, costs, data, values, samples, **{"start": "none"} | rules)


def belief_of(task, **options):
    return Belief(task, PartialDAG.from_edges(len(task.names)), "linear", **options)


@dataclass
class LinearWorld:
    """Its variables have an sd of 1 before reading, which adds the share `error` of noise."""

    weights: np.ndarray
    noise: np.ndarray
    hidden: list
    error: float

    @classmethod
    def of(cls, size, arrows, hidden=None, factor=0.0, error=0.0):
        weights, noise = np.zeros((size, size)), np.eye(size)
        for edge, weight in arrows.items():
            weights[edge] = weight
        for (a, b), covariance in (hidden or {}).items():
            noise[a, b] = noise[b, a] = covariance
        noise += factor**2
        effects = np.linalg.inv(np.eye(size) - weights)
        sds = np.sqrt((effects.T @ noise @ effects).diagonal())
        weights, noise = weights * sds[:, None] / sds, noise / np.outer(sds, sds)
        return cls(weights, noise, list(hidden or {}), error)

    @property
    def known(self):
        return Knowledge.of(PartialDAG.from_matrix(self.weights != 0), self.hidden)

    def moments(self, do):
        """The means and the covariance of the readings."""
        size = len(self.noise)
        free = ~np.isin(range(size), list(do))
        effects = np.linalg.inv(np.eye(size) - self.weights * free)
        covariance = effects.T @ (self.noise * np.outer(free, free)) @ effects
        means = np.array([do.get(v, 0.0) for v in range(size)]) @ effects
        return means, covariance + np.eye(size) * self.error / (1 - self.error)

    def effect(self, x):
        return self.moments({x: 1.0})[0][-1]

    def sample(self, count, rng, do=None):
        return rng.multivariate_normal(*self.moments(do or {}), count)

    def result(self, do, count, rng, shown=()):
        """Y is shown, and any other variables that are named."""
        data = self.sample(count, rng, do)
        assigned = {x: np.full(count, value) for x, value in do.items()}
        seen = np.isin(range(len(self.noise)), [*shown, *do, len(self.noise) - 1])
        return Result(do, data[:, -1], assigned, np.where(seen, data, np.nan) if shown else None)
