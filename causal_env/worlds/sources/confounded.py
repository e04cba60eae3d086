"""``kind = "confounded"``: random linear-Gaussian worlds with hidden confounders, and a query."""

import numpy as np
import pydantic

from causal_env.arrays import Floats, Integers
from causal_env.errors import InputError
from causal_env.graphs.diagram import Diagram
from causal_env.graphs.hedges import Adjacency, only_experiments_identify
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.inference.confounded.path_model import PathModel, check_parameters
from causal_env.worlds.models.linear import LinearGaussian
from causal_env.worlds.sources.random_graphs import (
    Edges,
    RandomGraphSource,
    with_hidden_pairs,
)
from causal_env.worlds.sources.sealing import with_unit_variances
from causal_env.worlds.world import World

_MOST_DRAWS = 20_000
"""Among 35 variables, only about one draw in 1,500 leaves a linear effect open."""
LEAST_OPEN = 0.1
"""How far an open effect moves, per unit of a change that the observations cannot show."""
_UNSEEN = 1e-12
"""A change is unseen if its Fisher information is under this share of the largest."""
_FAINT = 1e-8
"""Far above what an unseen change does to the squared covariances of the noises."""


class ConfoundedWorlds(RandomGraphSource):
    """Worlds whose query observation does not identify, but some allowed design does.

    Y is the last variable, and the treatment is drawn from its ancestors.

    Attributes
    ----------
    confounding_probability
        The chance that a pair of variables shares a hidden cause of its own.
    treatments
        How many variables the query sets.
    open_if_linear
        Whether to draw only queries that no number of observations would settle, even for an
        agent that knows the world to be linear.
    """

    variables: int = pydantic.Field(12, ge=2, le=100)
    confounding_probability: float = pydantic.Field(0.2, gt=0, le=1)
    treatments: int = pydantic.Field(1, ge=1)
    open_if_linear: bool = False

    def linear_gaussian(self) -> bool:
        return True

    def has_query(self) -> bool:
        return True

    def has_confounders(self) -> bool:
        return True

    def draw(self, episode: int, rng: np.random.Generator) -> World:
        size, response, names = self.variables, self.variables - 1, self.variable_names()
        for _ in range(_MOST_DRAWS):
            edges = self.draw_edges(rng)
            dag = PartialDAG.from_matrix(edges)
            shared = np.triu(rng.random((size, size)) < self.confounding_probability, 1)
            causes = rng.permutation(dag.ancestors(response)[:-1])
            treatment = sorted(causes[: self.treatments].tolist())
            costs = self.draw_costs(names, response, rng)
            costs[response] = np.inf
            if len(treatment) < self.treatments or not _worth_asking(dag, shared, treatment, costs):
                continue
            model = self._model(edges, np.argwhere(shared), rng)
            if self.open_if_linear and _surely_settled(model, shared, treatment):
                continue
            pairs = tuple((a, b) for a, b in np.argwhere(shared).tolist())
            diagram = Diagram(range(size), dag.directed_edges(), pairs)
            if not self.open_if_linear or _left_open(diagram, model, treatment):
                name = f"confounded-{size}-{episode}"
                return World(name, names, response, costs, dag, model, pairs, tuple(treatment))
        raise InputError(
            "world: no draw gave a query that needs an experiment and allows one; raise "
            "edge_probability or confounding_probability, or lower treatments or forbidden_share"
        )

    def _model(self, edges: Edges, pairs: Integers, rng: np.random.Generator) -> LinearGaussian:
        whole = with_hidden_pairs(edges, pairs)
        weights, noise_sd, _ = with_unit_variances(self.draw_weights(whole, rng))
        return LinearGaussian(weights, np.zeros(len(whole)), noise_sd).hiding_first(len(pairs))


def _worth_asking(dag: PartialDAG, shared: Edges, treatment: list[int], costs: Floats) -> bool:
    """Return whether identifying the effect takes an experiment, and the allowed ones will do."""
    siblings = PartialDAG.from_matrix(shared | shared.T).sibling_masks
    graph = Adjacency(dag.parent_masks, dag.child_masks, siblings)
    return only_experiments_identify(
        graph, treatment, dag.size - 1, np.flatnonzero(costs == np.inf)
    )


def _surely_settled(model: LinearGaussian, shared: Edges, treatment: list[int]) -> bool:
    """Return whether the effect is far from open, which is far quicker to tell than `_left_open`.

    The noises of two variables that share no hidden cause are uncorrelated. The effect is settled
    if each change of the weights that moves it would correlate two such noises, among Y's causes.
    """
    check_parameters(int(len(shared) + np.count_nonzero(model.weights) + shared.sum()))
    reaches_y = model.effects[:, -1] != 0
    causes, effects = np.nonzero(model.weights * reaches_y)
    unconfounded = ~(shared | shared.T | np.eye(len(shared), dtype=bool)) & reaches_y
    # For each edge, how its weight moves the covariance of its effect's noise with each other's.
    moved = (model.effects.T @ model.noise_covariance)[causes] * unconfounded[effects]
    across = moved.take(effects, axis=1)
    seen = (moved @ moved.T) * (effects[:, None] == effects) + across * across.T
    from_treatment = model.joint_effects(treatment)
    to_y = model.effects[:, -1] - model.effects[:, treatment] @ from_treatment[:, -1]
    gradients = from_treatment[:, causes] * to_y[effects] / (LEAST_OPEN / 2)
    # Along a direction that is faintly seen and yet moves the effect, the result is negative.
    seen -= _FAINT * gradients.T @ gradients
    np.fill_diagonal(seen, seen.diagonal() + _FAINT)
    try:
        np.linalg.cholesky(seen)
    except np.linalg.LinAlgError:
        return False
    return True


def _left_open(diagram: Diagram, model: LinearGaussian, treatment: list[int]) -> bool:
    """Return whether the effect moves with some change that no observation would show."""
    paths = PathModel(diagram, diagram.nodes[-1])
    truth = paths.at(paths.pack(model.weights, model.noise_covariance)[None])
    strengths, directions = np.linalg.eigh(truth.information[0])
    unseen = directions[:, strengths < _UNSEEN * strengths[-1]]
    movements = truth.predict(treatment).gradients[0, :-1] @ unseen
    return bool(np.linalg.norm(movements) > LEAST_OPEN * len(treatment) ** 0.5)
