"""A distribution over an equivalence class, reweighted by evidence about readings."""

from collections.abc import Iterable, Sequence

import numpy as np

from causal_env.arrays import Floats
from causal_env.graphs.orientations import Orientations, orient_by
from causal_env.graphs.partial_dag import Edge, PartialDAG
from causal_env.graphs.readings import Reading, Readings


class WeightedComponent:
    """The orientations of one component: uniform, until `weigh` says otherwise.

    Attributes
    ----------
    readings
        Each variable's possible readings, in the order that all arrays here follow.

    Examples
    --------
    >>> pair = PartialDAG.from_edges(2, undirected=[(0, 1)])
    >>> component = WeightedComponent(pair, [0, 1], Readings(pair, response=1))
    >>> component.readings[0]
    [(), None]
    >>> component.weigh(0, np.log([3, 1]))
    >>> round(component.edge_probabilities()[0, 1], 2)
    0.75
    """

    def __init__(self, graph: PartialDAG, variables: Sequence[int], readings: Readings) -> None:
        self._orientations = Orientations(graph, variables)
        self._siblings = {v: graph.siblings(v) for v in variables}
        rows: dict[int, list[int]] = {v: [] for v in variables}
        labels: dict[int, list[int]] = {v: [] for v in variables}
        numbered: dict[int, dict[Reading, int]] = {v: {} for v in variables}
        for row, (v, parents, _) in enumerate(self._orientations.choices):
            reading = () if v == readings.response else readings.given_parents(v, parents)
            rows[v].append(row)
            labels[v].append(numbered[v].setdefault(reading, len(numbered[v])))
        self.readings = {v: list(found) for v, found in numbered.items()}
        self._rows = {v: np.array(found) for v, found in rows.items()}
        self._labels = {v: np.array(found) for v, found in labels.items()}
        self._outgoing: dict[int, Floats] = {}
        self._log_weights = np.zeros(len(self._orientations.choices))
        self._shares: Floats = np.array(self._orientations.probabilities())

    def weigh(self, x: int, log_likelihoods: Floats) -> None:
        """Set the finite log likelihood of all evidence about x, under each of its readings."""
        self._log_weights = self._log_weights.copy()  # so that a shallow copy stands alone
        self._log_weights[self._rows[x]] = log_likelihoods[self._labels[x]]
        self._shares = np.array(self._orientations.probabilities(self._log_weights.tolist()))

    def orient(self, graphs: Iterable[PartialDAG], rng: np.random.Generator) -> None:
        """Give each graph, in place, an orientation drawn by its probability."""
        shares = self._shares.tolist()
        for graph in graphs:
            orient_by(self._orientations.sample(rng, shares), graph)

    def parent_set_probabilities(self, x: int) -> Floats:
        """Return the probability of each local orientation of x."""
        return self._shares.take(self._rows[x])

    def reading_probabilities(self, x: int) -> Floats:
        """Return the probability of each of ``readings[x]``."""
        return np.asarray(np.bincount(self._labels[x], self.parent_set_probabilities(x)), float)

    def edge_probabilities(self, *, as_ancestor_edge: bool = False) -> dict[Edge, float]:
        """Return P(a → b), or P(a → b and a is Y's ancestor), both ways round each edge."""
        probabilities: dict[Edge, float] = {}
        for a, siblings in self._siblings.items():
            shares = self.parent_set_probabilities(a)
            if as_ancestor_edge and None in self.readings[a]:
                shares = shares * (self._labels[a] != self.readings[a].index(None))
            totals = np.minimum(shares @ self._outgoing_edges(a), 1.0).tolist()
            probabilities.update(zip(((a, b) for b in siblings), totals, strict=True))
        return probabilities

    def _outgoing_edges(self, v: int) -> Floats:
        """Mark, for each local orientation of v, the siblings that it makes children."""
        if v not in self._outgoing:
            masks = (self._orientations.choices[row].parents for row in self._rows[v])
            marks = [[~mask >> s & 1 for s in self._siblings[v]] for mask in masks]
            self._outgoing[v] = np.array(marks, dtype=float)
        return self._outgoing[v]


def entropy(probabilities: Floats) -> float:
    """Return the entropy in nats."""
    positive = probabilities[probabilities > 0]
    return float(-positive @ np.log(positive))
