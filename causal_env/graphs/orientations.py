"""All orientations of a component, counted, weighed and sampled without being listed.

In every member of the class, a connected *piece* of a component has one source. Its parents are
exactly the piece's neighbours outside it, and removing it leaves smaller pieces whose orientations
are independent. So the members are the ways to choose a source in each piece that arises, and
dynamic programming over pieces has one *choice* per (variable, parent set). A 12-clique has 479
million members, but only 24,576 choices.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from causal_env.graphs.bits import components, mask_of, members
from causal_env.graphs.equivalence import check_components, check_size
from causal_env.graphs.partial_dag import PartialDAG


class Choice(NamedTuple):
    """A piece's source, all of its parents, and the pieces left without it."""

    source: int
    parents: int
    rest: list[int]


class Orientations:
    """The orientations of one component of a graph's undirected edges.

    Examples
    --------
    >>> triangle = PartialDAG.from_edges(3, undirected=[(0, 1), (0, 2), (1, 2)])
    >>> Orientations(triangle, [0, 1, 2]).count()
    6
    """

    def __init__(self, graph: PartialDAG, component: Sequence[int]) -> None:
        self._whole = mask_of(component)
        self.choices: list[Choice] = []
        neighbours = [0] * graph.size
        for v in component:
            neighbours[v] = graph.neighbour_mask(v) & self._whole
        spans: dict[int, range] = {}
        unvisited = [(self._whole, 0)]
        seen = {self._whole}
        while unvisited:
            piece, boundary = unvisited.pop()
            first, above = len(self.choices), members(boundary)
            sources = piece
            for u in above:
                sources &= neighbours[u]
            for v in members(sources):
                if graph.parent_masks[v] & piece:
                    continue
                rest = _split(piece, v, neighbours)
                self.choices.append(Choice(v, boundary | graph.parent_masks[v], rest))
                for part in rest:
                    if part not in seen:
                        seen.add(part)
                        touching = mask_of(u for u in above if neighbours[u] & part)
                        unvisited.append((part, touching | 1 << v))
            spans[piece] = range(first, len(self.choices))
            check_size(len(self.choices))
        # A piece's mask is a larger number than any of its parts', so this order is bottom-up.
        self._spans = dict(sorted(spans.items()))

    def count(self) -> int:
        """Return the number of orientations."""
        return self._counts()[self._whole]

    def _counts(self) -> dict[int, int]:
        counts: dict[int, int] = {}
        for piece, span in self._spans.items():
            counts[piece] = sum(
                math.prod(map(counts.__getitem__, self.choices[i].rest)) for i in span
            )
        return counts

    def probabilities(self, log_weights: Sequence[float] | None = None) -> list[float]:
        """Return each choice's probability, if a DAG weighs the product of its choices' weights."""
        shares = list(log_weights) if log_weights is not None else [0.0] * len(self.choices)
        log_totals: dict[int, float] = {}
        for piece, span in self._spans.items():
            logs = [
                shares[i] + sum(map(log_totals.__getitem__, self.choices[i].rest)) for i in span
            ]
            top = max(logs)
            weights = [math.exp(log - top) for log in logs]
            total = sum(weights)
            log_totals[piece] = top + math.log(total)
            shares[span.start : span.stop] = [weight / total for weight in weights]
        arises = dict.fromkeys(self._spans, 0.0)
        arises[self._whole] = 1.0
        for piece, span in reversed(self._spans.items()):
            for i in span:
                shares[i] *= arises[piece]
                for part in self.choices[i].rest:
                    arises[part] += shares[i]
        return shares

    def sample(self, rng: np.random.Generator, shares: Sequence[float] = ()) -> list[Choice]:
        """Draw one orientation: uniformly, or by the `probabilities` of the choices."""
        counts = {} if shares else self._counts()
        drawn, pieces = [], [self._whole]
        while pieces:
            span = self._spans[pieces.pop()]
            weights = shares[span.start : span.stop] or [
                math.prod(map(counts.__getitem__, self.choices[i].rest)) for i in span
            ]
            left, total = rng.random(), sum(weights)
            for i, weight in zip(span, weights, strict=True):  # noqa: B007
                left -= weight / total
                if left < 0:
                    break
            drawn.append(self.choices[i])
            pieces += self.choices[i].rest
        return drawn

    def __iter__(self) -> Iterator[tuple[Choice, ...]]:
        """List every orientation; check `count` first."""
        listed: dict[int, list[tuple[Choice, ...]]] = {}
        for piece, span in self._spans.items():
            listed[piece] = [
                sum(below, (self.choices[i],))
                for i in span
                for below in product(*(listed[part] for part in self.choices[i].rest))
            ]
        return iter(listed[self._whole])


def _split(piece: int, v: int, neighbours: Sequence[int]) -> list[int]:
    """Return the connected parts of a connected piece without v."""
    rest, near = piece ^ 1 << v, neighbours[v] & piece
    if not near:
        return []
    one = near.bit_length() - 1
    if near & ~neighbours[one] == 1 << one:  # every path through v can go through `one` instead
        return [rest]
    return components(rest, neighbours)


def class_size(graph: PartialDAG) -> int:
    """Count the DAGs that the graph allows."""
    return math.prod(Orientations(graph, part).count() for part in graph.undirected_components())


def sample_member(graph: PartialDAG, rng: np.random.Generator) -> PartialDAG:
    """Draw uniformly one of the DAGs that the graph allows."""
    dag, parts = graph.copy(), graph.undirected_components()
    check_components(graph, parts)
    for part in parts:
        orient_by(Orientations(graph, part).sample(rng), dag)
    return dag


def orient_by(choices: Iterable[Choice], graph: PartialDAG) -> None:
    """Orient a component, in place, as its choices say."""
    for source, parents, _ in choices:
        for parent in members(parents & graph.sibling_masks[source]):
            graph.orient(parent, source)
