"""Random DAGs, as boolean matrices in which ``edges[a, b]`` means a → b and a < b."""

from typing import Literal, Self

import numpy as np
import pydantic
from numpy.typing import NDArray

from causal_env.arrays import Floats, Integers
from causal_env.worlds.sources.costs import Pricing
from causal_env.worlds.world import MAX_VARIABLES, WorldSource

MAX_DRAWS = 200

Edges = NDArray[np.bool_]
Family = Literal["erdos-renyi", "scale-free", "chordal", "tree", "star", "line", "complete"]


class RandomGraphSource(WorldSource, Pricing):
    """The keys that say how a DAG and its weights are drawn.

    Attributes
    ----------
    edge_probability, mean_degree
        The density of ``erdos-renyi``; give at most one.
    attachments
        How many earlier variables a new one joins: exactly this many in ``scale-free``, and a
        clique of 1 up to this many in ``chordal``.
    weights
        The range of an edge's absolute weight.
    signs
        Whether weights have random signs, or are all positive.
    """

    graph: Family = "erdos-renyi"
    variables: int = pydantic.Field(30, ge=2, le=MAX_VARIABLES)
    edge_probability: float = pydantic.Field(0.15, gt=0, le=1)
    mean_degree: float | None = pydantic.Field(None, gt=0)
    attachments: int = pydantic.Field(3, ge=1)
    weights: tuple[pydantic.PositiveFloat, pydantic.PositiveFloat] = (0.5, 1.5)
    signs: Literal["mixed", "positive"] = "mixed"

    @pydantic.model_validator(mode="after")
    def _keys_suit_the_graph(self) -> Self:
        of_other_graphs = []
        if self.graph != "erdos-renyi":
            of_other_graphs += ["edge_probability", "mean_degree"]
        if self.graph not in ("scale-free", "chordal"):
            of_other_graphs += ["attachments"]
        self.refuse_unused(of_other_graphs, f'graph = "{self.graph}"')
        if self.mean_degree:
            self.refuse_unused(["edge_probability"], "a graph with a mean_degree")
        return self

    def refuse_unused(self, keys: list[str], case: str) -> None:
        """Refuse any of these keys that is not at its default."""
        for key in keys:
            if getattr(self, key) != type(self).model_fields[key].default:
                raise ValueError(f"{key} does not apply to {case}")

    def largest(self) -> int:
        return self.variables

    def draw_edges(self, rng: np.random.Generator) -> Edges:
        """Draw one DAG."""
        size = self.variables
        forwards = ~np.tri(size, dtype=bool)
        edges = np.zeros((size, size), dtype=bool)
        match self.graph:
            case "erdos-renyi":
                degree = self.mean_degree
                chance = degree / (size - 1) if degree else self.edge_probability
                edges = (rng.random((size, size)) < chance) & forwards
            case "scale-free":
                _attach_by_degree(edges, self.attachments, rng)
            case "chordal":
                _attach_to_cliques(edges, self.attachments, rng)
            case "tree":
                later = np.arange(1, size)
                edges[rng.integers(later), later] = True
            case "star":
                edges[0, 1:] = True
            case "line":  # each edge points either way, as in the ACI paper's Proposition 4
                heights = np.cumsum(rng.choice([-1, 1], size))
                rank = np.argsort(np.argsort(heights, kind="stable"))
                edges[np.minimum(rank[:-1], rank[1:]), np.maximum(rank[:-1], rank[1:])] = True
            case "complete":
                edges = forwards
        return edges

    def draw_weights(self, edges: Edges, rng: np.random.Generator) -> Floats:
        """Give each edge a weight."""
        drawn = rng.uniform(min(self.weights), max(self.weights), int(np.count_nonzero(edges)))
        if self.signs == "mixed":
            drawn[rng.random(len(drawn)) < 0.5] *= -1
        weights = np.zeros(edges.shape)
        weights[edges] = drawn
        return weights

    def variable_names(self) -> tuple[str, ...]:
        """Return the worlds' own names, which follow the order of drawing."""
        return tuple(f"V{v}" for v in range(self.variables))


def with_hidden_pairs(edges: Edges, pairs: Integers) -> Edges:
    """Put a cause of each pair before the measured variables. It is hidden later."""
    hidden = len(pairs)
    whole = np.zeros((hidden + len(edges),) * 2, bool)
    whole[hidden:, hidden:] = edges
    whole[np.arange(hidden)[:, None], hidden + pairs] = True
    return whole


def _attach_by_degree(edges: Edges, attachments: int, rng: np.random.Generator) -> None:
    """Barabási and Albert's growth: earlier variables become parents in proportion to degree."""
    degrees = np.zeros(len(edges))
    degrees[0] = 1
    for v in range(1, len(edges)):
        shares = degrees[:v] / degrees[:v].sum()
        parents = rng.choice(v, min(v, attachments), replace=False, p=shares)
        edges[parents, v] = True
        degrees[parents] += 1
        degrees[v] = len(parents)


def _attach_to_cliques(edges: Edges, attachments: int, rng: np.random.Generator) -> None:
    """Each variable's parents are a clique, so the essential graph is wholly undirected."""
    families = [[0]]
    for v in range(1, len(edges)):
        *others, anchor = families[rng.integers(v)]
        size = int(rng.integers(attachments)) + 1
        parents = [*rng.permutation(others)[: size - 1].tolist(), anchor]
        edges[parents, v] = True
        families.append([*parents, v])
