"""``kind = "random"``: a fresh world for each episode."""

import math
from typing import Literal, Self

import numpy as np
import pydantic

from causal_env.arrays import Floats
from causal_env.errors import InputError
from causal_env.graphs.equivalence import essential_graph
from causal_env.graphs.orientations import sample_member
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.graphs.readings import relevant_components
from causal_env.worlds.models.linear import LinearGaussian
from causal_env.worlds.models.mechanisms import Noise
from causal_env.worlds.models.partly_hidden import PartlyHidden
from causal_env.worlds.models.structural import StructuralModel
from causal_env.worlds.sources.random_graphs import (
    MAX_DRAWS,
    Edges,
    RandomGraphSource,
    with_hidden_pairs,
)
from causal_env.worlds.sources.random_mechanisms import discrete_model, nonlinear_model, with_noises
from causal_env.worlds.sources.sealing import sealed
from causal_env.worlds.world import MAX_VARIABLES, Model, World

_FACTOR = 0
"""The hidden factor's place among the hidden causes."""
_MIXED_NOISES: tuple[Noise, ...] = ("exponential", "gumbel", "laplace", "student-t")


class RandomWorlds(RandomGraphSource):
    """Random worlds that name no treatment.

    Attributes
    ----------
    response
        Which variable is Y, judged in the essential graph, with ties broken at random.
    mechanism
        How each variable depends on its parents.
    noise
        The shape of continuous variables' noise. ``"mixed"`` gives each variable a skewed or a
        heavy-tailed one, at random.
    states
        How many states each discrete variable has.
    sealed
        If false, the drawn DAG is the truth. A linear world then has unit noise, and its variances
        leak its order.
    redraw_settled
        Whether a world with no open edge is drawn again.
    fewest_causes
        A world is drawn again until Y has this many causes, direct or not. They must be causes in
        every DAG that sealing could choose, or the rule itself would hint at the true one.
    hidden_causes
        How many unmeasured variables each cause a random pair.
    hidden_factor
        The weight of one unmeasured cause of every variable.
    """

    response: Literal["any", "highest-degree", "most-parents-and-siblings"] = "highest-degree"
    mechanism: Literal["linear", "nonlinear", "discrete"] = "linear"
    noise: Literal[Noise, "mixed"] = "gaussian"
    states: int = pydantic.Field(3, ge=2, le=100)
    sealed: bool = True
    redraw_settled: bool = True
    fewest_causes: int = pydantic.Field(0, ge=0)
    hidden_causes: int = pydantic.Field(0, ge=0, le=MAX_VARIABLES)
    hidden_factor: float = pydantic.Field(0, ge=0, le=100)

    @pydantic.model_validator(mode="after")
    def _keys_agree(self) -> Self:
        of_numbers = ["noise", "weights", "signs", "hidden_factor"]
        unused = of_numbers if self.mechanism == "discrete" else ["states"]
        self.refuse_unused(unused, f'mechanism = "{self.mechanism}"')
        if self.hidden_causes > (pairs := math.comb(self.variables, 2)):
            raise ValueError(f"hidden_causes: {self.variables} variables have {pairs} pair(s) only")
        return self

    def has_confounders(self) -> bool:
        return bool(self.hidden_causes or self.hidden_factor)

    def linear_gaussian(self) -> bool:
        return (self.mechanism, self.noise) == ("linear", "gaussian")

    def draw(self, episode: int, rng: np.random.Generator) -> World:
        whole, equivalents, response = self._draw_structure(rng)
        names, hidden = self.variable_names(), len(whole) - self.variables
        costs = self.draw_costs(names, response, rng)
        dag, built = self._build(whole, equivalents, rng)
        model: Model = built
        if hidden:
            dag = PartialDAG.from_matrix(dag.to_matrix()[hidden:, hidden:])
            if isinstance(built, LinearGaussian):
                model = built.hiding_first(hidden)
            else:
                model = PartlyHidden(built, tuple(range(hidden, len(whole))))
        causes = tuple(tuple(np.flatnonzero(row).tolist()) for row in whole[:hidden, hidden:])
        name = f"{self.graph}-{self.variables}-{episode}"
        standardized = self.sealed and self.mechanism == "linear"
        return World(name, names, response, costs, dag, model, causes, standardized=standardized)

    def _draw_structure(self, rng: np.random.Generator) -> tuple[Edges, PartialDAG, int]:
        """Draw DAGs until one keeps the rules, and give it with its equivalence class and Y.

        Hidden causes are its first variables, and stay causes throughout that class.
        """
        for _ in range(MAX_DRAWS):
            edges = self.draw_edges(rng)
            equivalents = essential_graph(PartialDAG.from_matrix(edges))
            response = self._choose_response(equivalents, rng)
            if self.redraw_settled and not relevant_components(equivalents, response):
                continue
            if self.has_confounders():
                edges = self._with_hidden_causes(edges, rng)
                equivalents = essential_graph(PartialDAG.from_matrix(edges))
            hidden = len(edges) - self.variables
            for cause in range(hidden):
                equivalents.assume([(cause, effect) for effect in equivalents.siblings(cause)])
            measured = [v for v in equivalents.ancestors(hidden + response) if v >= hidden]
            if len(measured) > self.fewest_causes:
                return edges, equivalents, response
        if self.fewest_causes:
            raise InputError(
                f"world: in none of {MAX_DRAWS} draws had Y {self.fewest_causes} causes in every "
                "equivalent DAG; use a denser erdos-renyi graph, or lower fewest_causes"
            )
        raise InputError(
            f"world: none of {MAX_DRAWS} draws had an open edge; change the graph's density, "
            "or set redraw_settled = false"
        )

    def _with_hidden_causes(self, edges: Edges, rng: np.random.Generator) -> Edges:
        every_pair = np.transpose(np.triu_indices(self.variables, 1))
        chosen = rng.choice(len(every_pair), self.hidden_causes, replace=False)
        whole = with_hidden_pairs(edges, every_pair[np.sort(chosen)])
        if self.hidden_factor:
            whole = np.pad(whole, (1, 0))
            whole[_FACTOR, -self.variables :] = True
        return whole

    def _build(
        self, edges: Edges, equivalents: PartialDAG, rng: np.random.Generator
    ) -> tuple[PartialDAG, LinearGaussian | StructuralModel]:
        """Return the true DAG and its model, in which the hidden causes are still variables."""
        dag = PartialDAG.from_matrix(edges)
        if self.mechanism == "linear":
            weights = self.draw_weights(edges, rng)
            if self.sealed:
                dag, model = sealed(weights, dag, equivalents, rng)
            else:
                model = LinearGaussian(weights, np.zeros(dag.size), np.ones(dag.size))
            if self.noise == "gaussian":
                return dag, model
            return dag, with_noises(model, dag, self._draw_noises(dag.size, rng))
        if self.sealed:
            dag = sample_member(equivalents, rng)
        if self.mechanism == "discrete":
            return dag, discrete_model(dag, self.states, rng)
        weights = self.draw_weights(dag.to_matrix().astype(bool), rng)
        return dag, nonlinear_model(dag, weights, self._draw_noises(dag.size, rng), rng)

    def draw_weights(self, edges: Edges, rng: np.random.Generator) -> Floats:
        weights = super().draw_weights(edges, rng)
        if self.hidden_factor:
            weights[_FACTOR] = self.hidden_factor * edges[_FACTOR]
        return weights

    def _draw_noises(self, count: int, rng: np.random.Generator) -> list[Noise]:
        shapes = _MIXED_NOISES if self.noise == "mixed" else (self.noise,)
        return [shapes[i] for i in rng.integers(len(shapes), size=count)]

    def _choose_response(self, essential: PartialDAG, rng: np.random.Generator) -> int:
        if self.response == "any":
            return int(rng.integers(essential.size))
        counts = essential.degrees(count_children=self.response == "highest-degree")
        most = max(counts)
        best = [v for v, count in enumerate(counts) if count == most]
        return best[rng.integers(len(best))]
