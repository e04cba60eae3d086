"""What is known of a graph for sure, before any data."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from causal_env.arrays import Bools
from causal_env.errors import InputError
from causal_env.graphs.equivalence import topological_order
from causal_env.graphs.partial_dag import Edge, PartialDAG


@dataclass(frozen=True)
class Knowledge:
    """Constraints that every DAG of a belief keeps. Each is some pairs of positions.

    Attributes
    ----------
    arrows
        Edges with their direction, as (cause, effect).
    joined
        Edges whose direction is unknown.
    absent
        Pairs with no edge either way.
    barred
        Directions that are ruled out, whether or not the pair is joined the other way.
    """

    arrows: Collection[Edge] = ()
    joined: Collection[Edge] = ()
    absent: Collection[Edge] = ()
    barred: Collection[Edge] = ()

    @classmethod
    def of(cls, dag: PartialDAG) -> "Knowledge":
        """Return the knowledge that leaves only this DAG."""
        apart = [pair for pair in combinations(range(dag.size), 2) if not dag.adjacent(*pair)]
        return cls(arrows=dag.directed_edges(), absent=apart)

    def matrices(self, size: int) -> tuple[Bools, Bools]:
        """Mark the arrows that are allowed, and the pairs that must be joined."""
        arrows, joined, absent, barred = (
            _marks(pairs, size) for pairs in (self.arrows, self.joined, self.absent, self.barred)
        )
        allowed = ~(arrows.T | absent | absent.T | barred)
        required = arrows | arrows.T | joined | joined.T
        for a, b in np.argwhere(required & ~allowed & ~allowed.T)[:1]:
            raise InputError(f"the edge between {a} and {b} is both known and ruled out")
        topological_order(PartialDAG.from_matrix(required & allowed & ~allowed.T))
        return allowed, required


def _marks(pairs: Collection[Edge], size: int) -> Bools:
    marks, ends = np.zeros((size, size), bool), np.array([*pairs]).reshape(-1, 2)
    wrong = (ends[:, 0] == ends[:, 1]) | ~np.isin(ends, range(size)).all(axis=1)
    for pair in ends[wrong][:1].tolist():
        raise InputError(f"an edge joins two positions from 0 to {size - 1}, not {tuple(pair)}")
    marks[*ends.astype(int).T] = True
    return marks
