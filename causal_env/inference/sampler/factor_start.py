"""A first guess at a hidden cause of all variables, and at the DAG that goes with it.

The best DAG with no factor has soaked it up in extra edges, and no single step of the chain leads
away from there. So some hypotheses start from a factor analysis, in turn with a search for the DAG.
"""

import numpy as np
from scipy.linalg import eigh

from causal_env.arrays import Bools, Floats
from causal_env.discovery.elimination import sparsest_order
from causal_env.discovery.masks import packed
from causal_env.discovery.order_search import search
from causal_env.discovery.scored_data import number_scores, with_constant
from causal_env.discovery.scores import Scores
from causal_env.inference.regression import unmixing
from causal_env.inference.sampler.families import FACTOR_SD, LEAST_FACTOR
from causal_env.inference.sampler.population import Population

_SEARCHES, _RESTARTS, _REFITS = 3, 2, 10
_ROWS, _EXTRA_EDGE_COST = 150, 2.0
"""The searches keep only clear edges, or they would soak up the factor again."""


def start_some_with_a_factor(
    population: Population, scores: Scores, edge_costs: Floats, rng: np.random.Generator
) -> None:
    """Replace every other hypothesis in place, if there may be a factor and effects are lines."""
    if not population.factors.size or scores.width > 1:
        return
    covariance, size = scores.gram[1:, 1:] / scores.rows, population.size
    loadings = _loadings(covariance, np.eye(size) / 2)
    for _ in range(_SEARCHES):
        gram = _ROWS * with_constant(covariance - np.outer(loadings, loadings))
        remainder = number_scores(gram, _ROWS, size)
        costs, order = edge_costs + _EXTRA_EDGE_COST, sparsest_order(remainder)
        arrows = search(remainder, costs, rng, _RESTARTS, order)[0].arrows
        for _ in range(_REFITS):
            explained = _fitted(arrows, covariance - np.outer(loadings, loadings))
            loadings = _loadings(covariance, explained)
    if loadings.any():
        population.dags[::2] = packed(arrows.T)
        population.factors[::2] = _as_numbers(loadings, covariance)


def _loadings(covariance: Floats, explained: Floats) -> Floats:
    """Return the likeliest covariances with a factor, given the covariance of all else."""
    ratios, directions = eigh(covariance, explained)
    return np.asarray(explained @ directions[:, -1] * np.sqrt(max(ratios[-1] - 1, 0)), float)


def _fitted(arrows: Bools, covariance: Floats) -> Floats:
    """Return the covariance of the DAG's linear model that fits best."""
    unmix = unmixing(covariance, arrows)
    effects, noises = np.linalg.inv(unmix), (unmix.T @ covariance @ unmix).diagonal()
    return np.asarray(effects.T * noises @ effects, float)


def _as_numbers(loadings: Floats, covariance: Floats) -> Floats:
    """Return the size and the direction that `assume` turns into these loadings."""
    variances, directions = np.linalg.eigh(covariance)
    whitened = directions / np.sqrt(variances) @ directions.T @ loadings
    weights = whitened / np.sqrt(1 - whitened @ whitened)
    size = np.sqrt(np.mean(weights**2))
    return np.append((size - LEAST_FACTOR) / FACTOR_SD, weights / size)
