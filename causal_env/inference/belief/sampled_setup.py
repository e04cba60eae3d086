"""Start a sampled posterior: set up its prior and its lab model, and draw its first hypotheses."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from causal_env.agent import Experiment, Range, Task
from causal_env.discovery.elimination import sparsest_order
from causal_env.discovery.learning import check_learnable
from causal_env.discovery.masks import packed
from causal_env.discovery.order_search import search
from causal_env.discovery.scored_data import scores_of
from causal_env.graphs.equivalence import any_member
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.graphs.readings import Readings
from causal_env.graphs.weighted_class import WeightedComponent
from causal_env.inference.belief.knowledge import Knowledge
from causal_env.inference.belief.sampled import SampledPosterior
from causal_env.inference.curves.linearity import looks_linear_in_some_order
from causal_env.inference.estimators.by_name import suited_estimator
from causal_env.inference.models.by_task import allowing_for_curves, model_for
from causal_env.inference.models.conditions import Conditions
from causal_env.inference.models.spoiling import Spoiler
from causal_env.inference.sampler.prior import GraphPrior
from causal_env.inference.sampler.sampler import from_observations, populated, population_size


def over_all_graphs(
    task: Task,
    start: PartialDAG,
    estimator: str,
    conditions: Sequence[Conditions],
    spoilers: Sequence[Spoiler],
    known: Knowledge,
) -> SampledPosterior:
    """Return the posterior over every hypothesis that keeps to what is known."""
    prior, rng = _prior(task, known), np.random.default_rng(0)
    if prior.addable.any():
        check_learnable(start.size)
    if estimator == "auto":
        estimator = _estimator_for(task, prior)
    model = model_for(task, estimator, prior, conditions, spoilers)
    prior, population = from_observations(
        prior,
        model.scored.observed_scores(),
        lambda share: model.likelihood(observed=share),
        len(task.data),
        rng,
    )
    model = allowing_for_curves(model, estimator, population)
    return SampledPosterior(prior, model, population, start)


def _estimator_for(task: Task, prior: GraphPrior) -> str:
    """Name the estimator that suits the observations, whichever way the edges point."""
    if task.discrete:
        return "counts"
    joined = prior.required
    if prior.addable.any():
        scores, costs = scores_of(task.data), np.full(joined.shape, np.log(prior.size))
        best = search(scores, costs, np.random.default_rng(0), 2, sparsest_order(scores))[0]
        joined = joined | best.arrows | best.arrows.T
    graph = PartialDAG.from_matrix(joined & prior.allowed)
    return "linear" if looks_linear_in_some_order(task, graph) else "flexible"


def over_one_class(
    task: Task,
    start: PartialDAG,
    estimator: str,
    conditions: Sequence[Conditions],
    spoilers: Sequence[Spoiler],
) -> SampledPosterior:
    """Return the posterior over the DAGs of an essential graph."""
    check_learnable(start.size)
    rng = np.random.default_rng(0)
    if estimator == "auto":
        estimator = suited_estimator(task, any_member(start))
    marks = start.to_matrix().astype(bool)
    none = np.zeros_like(marks)
    prior = GraphPrior(marks, marks | marks.T, none, none, one_class=True)
    model = model_for(task, estimator, prior, conditions, spoilers)
    members = [start.copy() for _ in range(population_size(prior))]
    readings = Readings(start, task.response)
    for part in start.undirected_components():
        WeightedComponent(start, part, readings).orient(members, rng)
    arrows = np.array([dag.to_matrix() for dag in members], bool)
    population = populated(packed(arrows.transpose(0, 2, 1)), prior, model.likelihood(), rng)
    model = allowing_for_curves(model, estimator, population)
    return SampledPosterior(prior, model, population, start)


@cache
def warm_up() -> None:
    """Load the compiled loops, or compile them, so that no agent's time includes that."""
    task = Task(("x", "y"), 1, np.ones(2), np.eye(2), (Range(0, 1),) * 2, samples=2)
    start = PartialDAG.from_edges(2)
    posterior = over_all_graphs(task, start, "linear", [Conditions()], [], Knowledge())
    posterior.appraise([Experiment({0: 1})])


def _prior(task: Task, known: Knowledge) -> GraphPrior:
    size = len(task.names)
    allowed, required = known.matrices(size)
    confounded, apart = known.hidden_causes(size), ~np.eye(size, dtype=bool)
    in_doubt = known.doubtful_hidden_causes(size) & task.may_be_confounded
    return GraphPrior(allowed & apart, required, confounded, in_doubt)
