"""A distribution over an equivalence class, reweighted by evidence about readings."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import accumulate, chain, groupby
from operator import and_
from typing import NamedTuple

import numpy as np

from causal_env.arrays import Floats, Integers
from causal_env.graphs.bits import members
from causal_env.graphs.orientations import NO_SOURCE, Orientations, orient_by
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
        self._orientations = listed = Orientations(graph, variables)
        self._siblings = {v: graph.sibling_masks[v] for v in sorted(variables)} | {NO_SOURCE: 0}
        self._layers = _layers(listed)
        # Each pair of a variable and a reading has a label, by which its choices are summed.
        labelled: dict[int, dict[Reading, int]] = {v: {} for v in (*variables, NO_SOURCE)}
        labels, has_effect = [], []
        for v, parents in zip(listed.sources, listed.parents, strict=True):
            unread = v in (readings.response, NO_SOURCE)
            reading = () if unread else readings.given_parents(v, parents)
            if reading not in labelled[v]:
                labelled[v][reading] = len(has_effect)
                has_effect.append(reading is not None)
            labels.append(labelled[v][reading])
        self.readings = {v: list(labelled[v]) for v in variables}
        self._labels_of = {v: np.array(list(labelled[v].values())) for v in variables}
        self._labels = np.array(labels)
        self._has_effect = np.array(has_effect)[self._labels]
        self._sources = np.array(listed.sources)
        self._reweigh(np.zeros(len(has_effect)))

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
        return self._label_shares[self._labels_of[x]]

    def edge_probabilities(self, *, as_ancestor_edge: bool = False) -> dict[Edge, float]:
        """Return P(a → b), or P(a → b and a is Y's ancestor), both ways round each edge."""
        edges, tails, choices, ruled_out = self._arrows
        shares = self._shares * self._has_effect if as_ancestor_edge else self._shares
        # A hub's choices have few parents and many children, so count the parents and subtract.
        totals = np.bincount(self._sources - NO_SOURCE, shares)[tails - NO_SOURCE]
        totals -= np.bincount(ruled_out, shares[choices], len(edges))
        return dict(zip(edges, np.minimum(totals, 1.0).tolist(), strict=True))

    def expected_ancestor_edges(self) -> float:
        """Return how many of the edges should leave an ancestor of Y."""
        return float(self._shares.dot(self._ancestor_edge_counts))

    @cached_property
    def _ancestor_edge_counts(self) -> Floats:
        _, tails, choices, _ = self._arrows
        siblings = np.bincount(tails - NO_SOURCE)[self._sources - NO_SOURCE]
        children = siblings - np.bincount(choices, minlength=len(siblings))
        return np.asarray(children * self._has_effect, float)

    def _reweigh(self, log_weights: Floats) -> None:
        self._log_weights = log_weights
        self._shares = _choice_probabilities(self._layers, log_weights[self._labels])
        self._label_shares = np.asarray(np.bincount(self._labels, self._shares), float)

    @cached_property
    def _arrows(self) -> tuple[list[Edge], Integers, Integers, Integers]:
        """Each a → b, its a, and pairs of a choice and an a → b that it rules out."""
        edges = [(a, b) for a, siblings in self._siblings.items() for b in members(siblings)]
        (tails, heads), listed = np.array(edges).T, self._orientations
        masks = list(map(and_, listed.parents, map(self._siblings.get, listed.sources)))
        choices = np.arange(len(masks)).repeat(list(map(int.bit_count, masks)))
        parents = np.fromiter(chain.from_iterable(map(cache(members), masks)), np.intp)
        place = np.empty((tails[-1] + 1,) * 2, np.int32)
        place[tails, heads] = range(len(edges))
        return edges, tails, choices, place[self._sources[choices], parents].astype(np.intp)


class _Layer(NamedTuple):
    """The pieces of one size, which can be summed at once since none is part of another.

    Attributes
    ----------
    pieces
        Their numbers.
    choices, firsts, piece_of
        Their choices, where each piece's begin, and each choice's piece.
    parts, choice_of
        The pieces that these choices leave, and the place of the choice that leaves each.
    """

    pieces: slice
    choices: Integers
    firsts: Integers
    piece_of: Integers
    parts: Integers
    choice_of: Integers


def _layers(orientations: Orientations) -> list[_Layer]:
    number = {piece: i for i, piece in enumerate(orientations.spans)}
    layers = []
    for _, group in groupby(orientations.spans, int.bit_count):
        pieces = list(group)
        spans = [orientations.spans[piece] for piece in pieces]
        rests = [orientations.rests[i] for span in spans for i in span]
        columns = (
            list(chain(*spans)),
            [0, *accumulate(map(len, spans[:-1]))],
            [number[piece] for piece, span in zip(pieces, spans, strict=True) for _ in span],
            [number[part] for rest in rests for part in rest],
            [place for place, rest in enumerate(rests) for _ in rest],
        )
        numbers = slice(number[pieces[0]], number[pieces[-1]] + 1)
        layers.append(_Layer(numbers, *(np.array(column, np.intp) for column in columns)))
    return layers


def _choice_probabilities(layers: Sequence[_Layer], log_weights: Floats) -> Floats:
    """Return each choice's probability, if a DAG weighs the product of its choices' weights."""
    log_totals, arises = np.zeros((2, layers[-1].pieces.stop))
    within_piece = []
    for pieces, choices, firsts, piece_of, parts, choice_of in layers:
        logs = log_weights[choices] + np.bincount(choice_of, log_totals[parts], len(choices))
        log_totals[pieces] = np.logaddexp.reduceat(logs, firsts)
        within_piece.append(np.exp(logs - log_totals[piece_of]))
    shares, arises[-1] = np.empty(len(log_weights)), 1.0
    for layer in reversed(layers):
        shares[layer.choices] = chosen = within_piece.pop() * arises[layer.piece_of]
        np.add.at(arises, layer.parts, chosen[layer.choice_of])
    return shares


def entropy(probabilities: Floats) -> float:
    """Return the entropy in nats."""
    positive = probabilities[probabilities > 0]
    return -float(positive.dot(np.log(positive)))
