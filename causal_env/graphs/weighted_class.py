"""A distribution over an equivalence class, reweighted by evidence about readings."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from causal_env.arrays import Floats, Integers
from causal_env.graphs.bits import members
from causal_env.graphs.choice_sums import ChoiceSums
from causal_env.graphs.orientations import NO_SOURCE, Orientations, orient_by
from causal_env.graphs.partial_dag import Edge, PartialDAG
from causal_env.graphs.readings import Reading, Readings


class _Arrows(NamedTuple):
    """Each a → b with its a, and each pair of one of a's choices and an a → b that it rules out."""

    edges: list[Edge]
    tails: Integers
    choices: Integers
    ruled_out: Integers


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
        self._orientations = listed = Orientations(graph, variables)
        self._sums = ChoiceSums(listed)
        self._siblings = {v: graph.sibling_masks[v] for v in sorted(variables)} | {NO_SOURCE: 0}
        # Each pair of a variable and a reading has a label, by which its choices are summed.
        new_label = count().__next__
        label_of = {v: defaultdict[Reading, int](new_label) for v in (*variables, NO_SOURCE)}
        labels, ancestor_edges = [], []  # each choice's label, and the ancestor edges that it makes
        for v, parents in zip(listed.sources, listed.parents, strict=True):
            unread = v in (readings.response, NO_SOURCE)
            reading = () if unread else readings.given_parents(v, parents)
            labels.append(label_of[v][reading])
            children = self._siblings[v] & ~parents
            ancestor_edges.append(0 if reading is None else children.bit_count())
        self.readings = {v: list(label_of[v]) for v in variables}
        self._labels_of = {v: np.array(list(label_of[v].values())) for v in variables}
        self._labels, self._ancestor_edges = np.array(labels), np.array(ancestor_edges, float)
        self._sources = np.array(listed.sources)
        self._reweigh(np.zeros(max(labels) + 1))

    def weigh(self, x: int, log_likelihoods: Floats) -> None:
        """Set the finite log likelihood of all evidence about x, under each of its readings."""
        log_weights = self._log_weights.copy()  # so that a shallow copy stands alone
        log_weights[self._labels_of[x]] = log_likelihoods
        self._reweigh(log_weights)

    def orient(self, graphs: Iterable[PartialDAG], rng: np.random.Generator) -> None:
        """Give each graph, in place, an orientation drawn by its probability."""
        shares = self._shares.tolist()
        for graph in graphs:
            orient_by(self._orientations.sample(rng, shares), graph)

    def parent_set_probabilities(self, x: int) -> Floats:
        """Return the probability of each local orientation of x."""
        return self._shares.compress(self._sources == x)

    def reading_probabilities(self, x: int) -> Floats:
        """Return the probability of each of ``readings[x]``."""
        return np.asarray(self._label_shares[self._labels_of[x]], float)

    def doubt(self, x: int) -> float:
        """Return the entropy of x's reading, in nats."""
        return entropy(self.reading_probabilities(x))

    def edge_probabilities(self, *, as_ancestor_edge: bool = False) -> dict[Edge, float]:
        """Return P(a → b), or P(a → b and a is Y's ancestor), both ways round each edge."""
        edges, tails, choices, ruled_out = self._arrows
        shares = self._shares * (self._ancestor_edges > 0) if as_ancestor_edge else self._shares
        totals = np.zeros(tails[-1] + 2)  # `NO_SOURCE` points to the last, which is no variable
        np.add.at(totals, self._sources, shares)
        # A hub's choices have few parents and many children, so count the parents and subtract.
        outward = totals[tails] - np.bincount(ruled_out, shares[choices], len(edges))
        return dict(zip(edges, np.minimum(outward, 1.0).tolist(), strict=True))

    def expected_ancestor_edges(self) -> float:
        """Return how many of the edges should leave an ancestor of Y."""
        return float(self._shares.dot(self._ancestor_edges))

    def _reweigh(self, log_weights: Floats) -> None:
        self._log_weights = log_weights
        self._shares = self._sums.probabilities(log_weights[self._labels])
        self._label_shares = np.bincount(self._labels, self._shares)

    @cached_property
    def _arrows(self) -> _Arrows:
        edges = [(a, b) for a, siblings in self._siblings.items() for b in members(siblings)]
        tails, heads = np.array(edges).T
        sources, parents = self._orientations.sources, self._orientations.parents
        masks = [mask & self._siblings[v] for v, mask in zip(sources, parents, strict=True)]
        choices = np.arange(len(masks)).repeat(list(map(int.bit_count, masks)))
        pointing_in = np.fromiter(chain.from_iterable(map(cache(members), masks)), np.intp)
        place = np.empty((tails[-1] + 1,) * 2, np.intp)
        place[tails, heads] = range(len(edges))
        return _Arrows(edges, tails, choices, place[self._sources[choices], pointing_in])


def entropy(probabilities: Floats) -> float:
    """Return the entropy in nats."""
    return -math.fsum([p * math.log(p) for p in probabilities.tolist() if p > 0])
