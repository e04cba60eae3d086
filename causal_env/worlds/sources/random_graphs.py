"""Random DAGs, as boolean matrices in which ``edges[a, b]`` means a → b and a < b."""

from collections.abc import Callable
from typing import Literal, Self

import numpy as np
import pydantic
from numpy.typing import NDArray

from causal_env.worlds.world import MAX_VARIABLES, WorldSource

Edges = NDArray[np.bool_]
Family = Literal["erdos-renyi", "scale-free", "chordal", "tree", "star", "line", "complete"]


class RandomGraphSource(WorldSource):
    """The keys that say how a DAG is drawn.

    Attributes
    ----------
    edge_probability, mean_degree
        The density of ``erdos-renyi``; give at most one.
    attachments
        How many earlier variables a new one joins: exactly this many in ``scale-free``, and a
        clique of 1 up to this many in ``chordal``.
    """

    graph: Family = "erdos-renyi"
    variables: int = pydantic.Field(30, ge=2, le=MAX_VARIABLES)
    edge_probability: float = pydantic.Field(0.15, gt=0, le=1)
    mean_degree: float | None = pydantic.Field(None, gt=0)
    attachments: int = pydantic.Field(3, ge=1)

    @pydantic.model_validator(mode="after")
    def _keys_suit_the_graph(self) -> Self:
        users = {
            "edge_probability": ["erdos-renyi"],
            "mean_degree": ["erdos-renyi"],
            "attachments": ["scale-free", "chordal"],
        }
        for key, families in users.items():
            if self.graph not in families and getattr(self, key) != _default(key):
                raise ValueError(f"{key} applies to {' and '.join(families)} graphs only")
        if self.mean_degree and self.edge_probability != _default("edge_probability"):
            raise ValueError("give edge_probability or mean_degree, not both")
        return self

    def largest(self) -> int:
        return self.variables

    def draw_edges(self, rng: np.random.Generator) -> Edges:
        """Draw one DAG."""
        return _FAMILIES[self.graph](self, rng)


def _default(key: str) -> object:
    return RandomGraphSource.model_fields[key].default


def _empty(size: int) -> Edges:
    return np.zeros((size, size), dtype=bool)


def _forwards(size: int) -> Edges:
    positions = np.arange(size)
    return positions[:, None] < positions


def _erdos_renyi(source: RandomGraphSource, rng: np.random.Generator) -> Edges:
    size = source.variables
    density = source.mean_degree / (size - 1) if source.mean_degree else source.edge_probability
    return (rng.random((size, size)) < density) & _forwards(size)


def _scale_free(source: RandomGraphSource, rng: np.random.Generator) -> Edges:
    """Barabási and Albert's growth: earlier variables become parents in proportion to degree."""
    edges, degrees = _empty(source.variables), np.zeros(source.variables)
    degrees[0] = 1
    for v in range(1, source.variables):
        shares = degrees[:v] / degrees[:v].sum()
        parents = rng.choice(v, min(v, source.attachments), replace=False, p=shares)
        edges[parents, v] = True
        degrees[parents] += 1
        degrees[v] = len(parents)
    return edges


def _chordal(source: RandomGraphSource, rng: np.random.Generator) -> Edges:
    """Each variable's parents are a clique, so the essential graph is wholly undirected."""
    edges, families = _empty(source.variables), [[0]]
    for v in range(1, source.variables):
        *others, anchor = families[rng.integers(v)]
        size = int(rng.integers(source.attachments)) + 1
        parents = [*rng.permutation(others)[: size - 1].tolist(), anchor]
        edges[parents, v] = True
        families.append([*parents, v])
    return edges


def _tree(source: RandomGraphSource, rng: np.random.Generator) -> Edges:
    edges, later = _empty(source.variables), np.arange(1, source.variables)
    edges[rng.integers(later), later] = True
    return edges


def _star(source: RandomGraphSource, rng: np.random.Generator) -> Edges:
    edges = _empty(source.variables)
    edges[0, 1:] = True
    return edges


def _line(source: RandomGraphSource, rng: np.random.Generator) -> Edges:
    """Each edge points either way with equal chance, as in the ACI paper's Proposition 4."""
    heights = np.cumsum(rng.choice([-1, 1], source.variables))
    rank = np.argsort(np.argsort(heights, kind="stable"))
    edges = _empty(source.variables)
    edges[np.minimum(rank[:-1], rank[1:]), np.maximum(rank[:-1], rank[1:])] = True
    return edges


def _complete(source: RandomGraphSource, rng: np.random.Generator) -> Edges:
    return _forwards(source.variables)


_FAMILIES: dict[Family, Callable[[RandomGraphSource, np.random.Generator], Edges]] = {
    "erdos-renyi": _erdos_renyi,
    "scale-free": _scale_free,
    "chordal": _chordal,
    "tree": _tree,
    "star": _star,
    "line": _line,
    "complete": _complete,
}
