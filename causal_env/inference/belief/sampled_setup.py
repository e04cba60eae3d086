"""Start a sampled posterior: choose the scores and the predictor that suit the observations."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from causal_env.agent import Task
from causal_env.arrays import Bools
from causal_env.discovery.learning import check_learnable, learn_graph
from causal_env.discovery.sampling import Population, Sampler
from causal_env.discovery.scored_data import scores_of
from causal_env.graphs.equivalence import any_member
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.graphs.readings import Readings
from causal_env.graphs.weighted_class import WeightedComponent
from causal_env.inference.belief.conditions import Conditions
from causal_env.inference.belief.family_predictor import FamilyPredictor
from causal_env.inference.belief.knowledge import Knowledge
from causal_env.inference.belief.linear_predictor import LinearPredictor
from causal_env.inference.belief.predictors import Predictor
from causal_env.inference.belief.sampled import SampledPosterior
from causal_env.inference.estimators.by_name import ESTIMATORS, suited_estimator

_TRUST = 0.8
"""The weight of the observations' score. No prior suits every world, so it is flattened."""
_TRUST_IN_DOUBT = 0.6
"""Its weight for a real lab with no graph, where hidden causes and faint edges fake arrows."""
_MOST_IN_DOUBT = 800
"""The most DAGs where the conditions are unknown too, since few then share a cached likelihood."""
_CURVED_FREEDOM = 4.0
"""Lines predict the variance of curved data only roughly."""


def over_all_graphs(
    task: Task,
    start: PartialDAG,
    estimator: str,
    conditions: Sequence[Conditions],
    known: Knowledge,
) -> SampledPosterior:
    """Return the posterior over every DAG that keeps to what is known."""
    allowed, required = known.matrices(start.size)
    rng = np.random.default_rng(0)
    if estimator == "auto":
        estimator = estimator_given(task, known, rng)
    elif _has_open_pairs(allowed, required):
        check_learnable(start.size)
    curves, in_doubt = estimator == "flexible", len(conditions) > 1
    trust = _TRUST_IN_DOUBT if in_doubt and _has_open_pairs(allowed, required) else _TRUST
    scores = scores_of(task.data, discrete=task.discrete, curves=curves, weight=trust)
    sampler = Sampler(scores, allowed, required, one_class=False)
    predictor = _predictor(task, estimator, conditions)
    count = min(sampler.population_size, _MOST_IN_DOUBT) if in_doubt else 0
    population = sampler.from_observations(predictor.evidence(), rng, count)
    predictor = _allowing_for_curves(predictor, estimator, population)
    return SampledPosterior(sampler, predictor, population, start, task.response)


def estimator_given(task: Task, known: Knowledge, rng: np.random.Generator) -> str:
    """Name the estimator that suits the observations, whichever way the edges point."""
    allowed, required = known.matrices(len(task.names))
    guess = PartialDAG.from_matrix(np.triu(required))
    if _has_open_pairs(allowed, required):
        guess = any_member(learn_graph(task.data, rng, discrete=task.discrete))
    return suited_estimator(task, guess, guessed=True)


def over_one_class(
    task: Task, start: PartialDAG, estimator: str, conditions: Sequence[Conditions]
) -> SampledPosterior:
    """Return the posterior over the DAGs of an essential graph."""
    check_learnable(start.size)
    rng = np.random.default_rng(0)
    if estimator == "auto":
        estimator = suited_estimator(task, any_member(start))
    marks = start.to_matrix().astype(bool)
    sampler = Sampler(scores_of(task.data[:2]), marks, marks | marks.T, one_class=True)
    predictor = _predictor(task, estimator, conditions)
    members = [start.copy() for _ in range(sampler.population_size)]
    readings = Readings(start, task.response)
    for part in start.undirected_components():
        WeightedComponent(start, part, readings).orient(members, rng)
    arrows = np.array([dag.to_matrix() for dag in members], bool)
    population = Population.of(arrows, predictor.evidence(), rng)
    predictor = _allowing_for_curves(predictor, estimator, population)
    return SampledPosterior(sampler, predictor, population, start, task.response)


def _has_open_pairs(allowed: Bools, required: Bools) -> bool:
    return bool(np.triu((allowed | allowed.T) & ~required, 1).any())


def _predictor(task: Task, estimator: str, conditions: Sequence[Conditions]) -> Predictor:
    if estimator == "linear" and task.values_known:
        return LinearPredictor(task, conditions, _kurtosis(task))
    if estimator != "counts" and list(conditions) != [Conditions()]:
        # Only lines allow for the lab's conditions, so curves become doubt about the lines.
        if estimator == "flexible":
            conditions = list(map(_loosened, conditions))
        return LinearPredictor(task, conditions, _kurtosis(task))
    # With no graph to lean on, an estimator adjusts for the given parents and nothing else.
    empty = PartialDAG.from_edges(len(task.names))
    return FamilyPredictor(ESTIMATORS[estimator](replace(task, start="none"), empty))


def _loosened(conditions: Conditions) -> Conditions:
    return conditions._replace(freedom=min(conditions.freedom, _CURVED_FREEDOM))


def _allowing_for_curves(predictor: Predictor, estimator: str, population: Population) -> Predictor:
    if estimator == "flexible" and isinstance(predictor, LinearPredictor):
        return predictor.among_curves(population)
    return predictor


def _kurtosis(task: Task) -> float:
    """Return the larger kurtosis of Y and of what the other variables leave of it."""
    centred, y = task.data - task.means, task.response
    others = np.delete(centred, y, axis=1)
    left = centred[:, y] - others @ np.linalg.lstsq(others, centred[:, y])[0]
    return max(float(np.mean(x**4) / (np.mean(x**2) ** 2 or 1)) for x in (left, centred[:, y]))
