"""Structural models of any kind, sampled one variable at a time, causes first.

A hard intervention replaces the targets' mechanisms by the set values. Each variable draws from a
random stream of its own, so leaving out those that cannot affect Y changes none of Y's samples.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from causal_env.agent import Range, States
from causal_env.arrays import Floats, Integers
from causal_env.graphs.equivalence import topological_order
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.worlds.models.exact_sums import mean_table
from causal_env.worlds.models.linear import LinearGaussian
from causal_env.worlds.models.mechanisms import Linear, Mechanism, ProbabilityTable
from causal_env.worlds.world import MeanResponse, Model, Request, Samples


@dataclass(frozen=True)
class StructuralModel(Model):
    """One mechanism for each variable. The variables are all continuous, or all discrete.

    Attributes
    ----------
    parents
        Each variable's parents, in the order in which its mechanism takes them.

    Examples
    --------
    >>> triple = Linear(np.array([3.0]), noise_sd=0)
    >>> model = StructuralModel(((), (0,)), (Linear(np.zeros(0)), triple))
    >>> model.intervene(Request({0: np.full(2, 3.0)}, 1, 2, np.random.default_rng(0))).y
    array([9., 9.])
    """

    parents: tuple[tuple[int, ...], ...]
    mechanisms: tuple[Mechanism, ...]

    @classmethod
    def on(cls, dag: PartialDAG, mechanisms: Iterable[Mechanism]) -> Self:
        """Return the model whose mechanisms take their parents in increasing order."""
        return cls(tuple(tuple(dag.parents(v)) for v in range(dag.size)), tuple(mechanisms))

    @cached_property
    def dag(self) -> PartialDAG:
        """The model's graph."""
        edges = [(p, v) for v, parents in enumerate(self.parents) for p in parents]
        return PartialDAG.from_edges(len(self.parents), edges)

    def observe(self, count: int, rng: np.random.Generator, exact: bool = False) -> Floats:
        return np.ascontiguousarray(self._sample(range(len(self.parents)), {}, count, rng))

    def intervene(self, request: Request) -> Samples:
        y, assigned = request.response, request.assigned
        wanted = range(len(self.parents)) if request.full else self._causes(y, assigned)
        data = self._sample(wanted, assigned, request.count, request.rng)
        return Samples(data[:, y].copy(), assigned, data if request.full else None)

    def reordered(self, order: Integers) -> Self:
        old, new = order.tolist(), np.argsort(order).tolist()
        return replace(
            self,
            parents=tuple(tuple(new[p] for p in self.parents[v]) for v in old),
            mechanisms=tuple(self.mechanisms[v] for v in old),
        )

    def allowed_values(self, data: Floats) -> tuple[Range | States, ...]:
        usual = self.linear.allowed_values(data) if self.linear else super().allowed_values(data)
        return tuple(own.allowed or usual[v] for v, own in enumerate(self.mechanisms))

    def mean_response(self, targets: list[int], response: int) -> MeanResponse | None:
        if self.linear:
            return self.linear.mean_response(targets, response)
        tables = [m.probabilities for m in self.mechanisms if isinstance(m, ProbabilityTable)]
        if len(tables) < len(self.mechanisms):
            return None
        summed = self._causes(response, targets).difference(targets)
        means = mean_table(
            {v: tables[v] for v in self._order if v in summed},
            self.parents,
            {v: tables[v].shape[-1] for v in targets},
        )
        if means is None:
            return None
        return lambda values: np.resize(means[tuple(values.T.astype(np.intp))], len(values))

    @cached_property
    def _order(self) -> list[int]:
        return topological_order(self.dag)

    @cached_property
    def linear(self) -> LinearGaussian | None:
        linear = [m for m in self.mechanisms if isinstance(m, Linear)]
        if len(linear) < len(self.mechanisms):
            return None
        weights = np.zeros((len(linear), len(linear)))
        for v, mechanism in enumerate(linear):
            weights[list(self.parents[v]), v] = mechanism.weights
        intercepts, noise_sd = np.array([(m.intercept, m.noise_sd) for m in linear], float).T
        return LinearGaussian(weights, intercepts, np.abs(noise_sd))

    def _causes(self, response: int, targets: Collection[int]) -> set[int]:
        """Return the response and all that still affects it once the targets are set."""
        found, waiting = {response}, [response]
        for v in waiting:
            if v not in targets:
                waiting += [p for p in self.parents[v] if p not in found]
                found.update(self.parents[v])
        return found

    def _sample(
        self,
        wanted: Collection[int],
        assigned: Mapping[int, Floats],
        count: int,
        rng: np.random.Generator,
    ) -> Floats:
        """Fill the columns of `wanted`, which holds the parents of each member that is not set."""
        key = int(rng.integers(2**63))
        data = np.zeros((count, len(self.parents)), order="F")
        for v in self._order:
            if v in assigned:
                data[:, v] = assigned[v]
            elif v in wanted:
                own = np.random.default_rng([key, v])
                data[:, v] = self.mechanisms[v].sample(data[:, list(self.parents[v])], own)
        return data
