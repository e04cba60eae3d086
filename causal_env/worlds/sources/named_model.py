"""One model with named variables, which every episode of a scenario plays.

Networks, fitted graphs, Python functions and replayed data all end here. Variables are sorted by
name, so the order in which a file lists them changes no episode.
"""

from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pydantic

from causal_env.arrays import Floats
from causal_env.errors import InputError, LimitError, unknown
from causal_env.formats.names import matcher
from causal_env.graphs.diagram import Diagram, project_latents
from causal_env.graphs.partial_dag import Edge, PartialDAG
from causal_env.worlds.models.linear import LinearGaussian
from causal_env.worlds.models.mechanisms import Mechanism
from causal_env.worlds.models.partly_hidden import PartlyHidden
from causal_env.worlds.models.structural import StructuralModel
from causal_env.worlds.sources.costs import Pricing
from causal_env.worlds.world import MAX_VARIABLES, Model, World, WorldSource

KEPT_MODELS = 16
"""How many models of each kind a process keeps, so that it builds none again for each episode."""


class Equation(NamedTuple):
    """A variable's mechanism, and its parents' names in the order in which it takes them."""

    parents: Sequence[str]
    mechanism: Mechanism


@dataclass(frozen=True, eq=False)
class NamedModel:
    """A world, less its response, treatment and costs."""

    names: tuple[str, ...]
    dag: PartialDAG
    model: Model
    confounded: tuple[Edge, ...] = ()

    @classmethod
    def of(
        cls, source: str, equations: Mapping[str, Equation], hidden: Collection[str] = ()
    ) -> Self:
        """Join the variables' equations. The hidden leave only what they imply for the rest."""
        edges = sorted((cause, name) for name in equations for cause in equations[name].parents)
        names, dag = checked_dag(source, equations, edges)
        parents = tuple(tuple(map(names.index, equations[name].parents)) for name in names)
        model = StructuralModel(parents, tuple(equations[name].mechanism for name in names))
        if not hidden:
            # A linear model's closed form samples faster, and can give exact evidence.
            return cls(names, dag, model.linear or model)
        diagram = project_latents(Diagram(names, edges), hidden)
        shown, dag = checked_dag(
            f"{source}, less its hidden nodes", diagram.nodes, diagram.directed
        )
        pairs = tuple((diagram.position(a), diagram.position(b)) for a, b in diagram.bidirected)
        return cls(shown, dag, PartlyHidden(model, tuple(map(names.index, shown))), pairs)


class FixedModelSource(Pricing, WorldSource):
    """Episodes differ in their samples, the variables' positions, and any random costs.

    Attributes
    ----------
    response
        Y's name.
    treatment
        The variables whose joint effect on Y is asked for, by the goals that ask for one.
    """

    response: str = pydantic.Field(coerce_numbers_to_str=True)
    treatment: tuple[str, ...] = ()

    @pydantic.field_validator("treatment", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        several = isinstance(given, Iterable) and not isinstance(given, str)
        return sorted(map(str, given if several else [given]))

    @abstractmethod
    def load(self) -> NamedModel:
        """Return the model, from a cache outside these settings, which travel to workers."""

    @pydantic.model_validator(mode="after")
    def _draw_now(self) -> Self:
        self.draw(0, np.random.default_rng(0))
        return self

    def draw(self, episode: int, rng: np.random.Generator) -> World:
        loaded = self.load()
        response = position(self.response, loaded.names, "response")
        costs = self.draw_costs(loaded.names, response, rng)
        treatment = self._treatment(loaded.names, response)
        return World(
            f"{self.kind}-{episode}",
            loaded.names,
            response,
            costs,
            loaded.dag,
            loaded.model,
            loaded.confounded,
            treatment,
        )

    def largest(self) -> int:
        return len(self.load().names)

    def linear_gaussian(self) -> bool:
        return isinstance(self.load().model, LinearGaussian)

    def has_query(self) -> bool:
        return bool(self.treatment)

    def has_confounders(self) -> bool:
        return bool(self.load().confounded)

    def _treatment(self, names: Sequence[str], response: int) -> tuple[int, ...]:
        found = {position(name, names, "treatment") for name in self.treatment}
        if response in found:
            raise InputError(f"treatment: {names[response]!r} is the response; name its causes")
        return tuple(sorted(found))


def position(name: str, names: Sequence[str], place: str) -> int:
    """Find a variable, whatever the letter case in which it was typed."""
    if (found := matcher(names)(name)) is None:
        raise InputError(f"{place}: {unknown('variable', name, names)}")
    return names.index(found)


def node_names(graph: Any) -> dict[Any, str]:
    """Name each node of a networkx graph."""
    names = {node: str(node) for node in graph.nodes}
    if len(set(names.values())) < len(names):
        raise InputError("two nodes of the graph print alike; give each a name of its own")
    return names


def checked_dag(
    source: str, variables: Iterable[str], edges: Iterable[tuple[str, str]]
) -> tuple[tuple[str, ...], PartialDAG]:
    """Return the sorted names and their DAG, or say why there is none.

    Examples
    --------
    >>> checked_dag("mine", ["y", "x"], [("x", "y")])[0]
    ('x', 'y')
    """
    names = tuple(sorted(variables))
    if len(names) > MAX_VARIABLES:
        raise LimitError(
            f"{source}: a world may have {MAX_VARIABLES:,} variables, not {len(names):,}"
        )
    if len(names) < 2:
        raise InputError(f"{source}: a world needs at least 2 variables; this has {len(names)}")
    try:
        return names, dag_over(names, list(edges))
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def dag_over(names: Sequence[str], edges: Sequence[tuple[str, str]]) -> PartialDAG:
    """Return the DAG with these variables in this order, or say why there is none."""
    diagram = Diagram(names, edges)
    if len(diagram.directed) < len(edges):
        [((cause, effect), _)] = Counter(edges).most_common(1)
        raise InputError(f"the edge {cause} -> {effect} is listed twice; keep one")
    positions = [(diagram.position(cause), diagram.position(effect)) for cause, effect in edges]
    return PartialDAG.from_edges(len(names), positions)


def check_varies(source: str, names: Sequence[str], data: Floats) -> None:
    """Refuse observations from which no effect could be estimated."""
    if len(data) < 2:
        raise InputError(f"{source}: at least 2 rows of observations are needed, not {len(data)}")
    if constant := [repr(names[v]) for v in np.flatnonzero(np.ptp(data, axis=0) == 0).tolist()]:
        verb, them = ("has", "it") if len(constant) == 1 else ("each have", "them")
        raise InputError(
            f"{source}: {', '.join(constant)} {verb} the same value in every observation; remove "
            f"{them} from the graph"
        )
