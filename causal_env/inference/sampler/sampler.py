"""Keep a population of hypotheses distributed as the posterior, by sequential Monte Carlo.

New data are let in by degrees. At each degree the hypotheses are reweighed, resampled, and moved by
the `chain`. All work is counted in steps, never in seconds, so a seed gives the same population on
any machine.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from causal_env.arrays import Bools, Floats
from causal_env.discovery.elimination import sparsest_order
from causal_env.discovery.masks import Ints, Masks, packed
from causal_env.discovery.order_search import restarts_for, search
from causal_env.discovery.scores import Scores
from causal_env.inference.sampler.chain import Chain, sample_graphs
from causal_env.inference.sampler.factor_start import start_some_with_a_factor
from causal_env.inference.sampler.moves import Space
from causal_env.inference.sampler.packing import Likelihood
from causal_env.inference.sampler.population import Population
from causal_env.inference.sampler.prior import FEW_VARIABLES, GraphPrior

Bridge = Callable[[float], Likelihood]
"""Gives the likelihood in which the latest data count by a share, from 0 to 1."""

_FLATTENING = 3
"""The searches' optima start with their scores divided by this, so that close rivals survive."""
_FIRST_ROWS = 100
"""Where causes may be hidden, the observations at first count for no more rows than this."""
_ISLANDS = 20
"""The rest of those rows are let in by so many separate parts of the population.

Where the chain mixes slowly, a whole population soon descends from a few hypotheses, and is sure of
whatever they share by chance. Islands that end at rival graphs show that doubt instead.
"""
_FIRST_SWEEPS, _SWEEPS, _LAST_SWEEPS = 3.0, 1.5, 2.0
_LEAST_EFFECTIVE = 0.5
"""The share of the population that must still count after one degree."""
_MOST_DEGREES = 10
_FACTOR_STEPS = 6
"""The steps of a round that are not for the graph, where there may be a factor."""
_MOST_EFFORT, _FEWEST_IF_DENSE = 25_000, 64
"""Large, dense graphs get a smaller population, so that an episode keeps within its time."""
_WORK, _FEWEST = 70_000, 300
_CONFOUNDED_WORK, _FEWEST_CONFOUNDED = 16_000, 160
"""A population's size times its variables squared, and its least size. Hidden causes are slower."""
_ROUNDS_PER_SWEEP = 2
"""How often a sweep turns from the graph to the rest of a hypothesis."""


def population_size(prior: GraphPrior) -> int:
    """Return how many hypotheses to keep: more where they are small, and so cheap."""
    # A sweep tries each edge a few times, and refitting a family takes the square of its size.
    effort = prior.size * prior.mean_parents * (1 + (prior.mean_parents / 4) ** 2)
    if prior.confoundable.any():
        usual = np.clip(_CONFOUNDED_WORK / prior.size**2, _FEWEST_CONFOUNDED, 400)
        effort *= 2
    else:
        most = 5000 if prior.addable.any() or prior.one_class else 1000
        usual = np.clip(_WORK / prior.size**2, _FEWEST, most)
    return int(np.clip(_MOST_EFFORT / (1 + effort), _FEWEST_IF_DENSE, usual))


def populated(
    dags: Masks, prior: GraphPrior, likelihood: Likelihood, rng: np.random.Generator
) -> Population:
    """Complete some DAGs to hypotheses, with the rest drawn from its prior."""
    count, conditions = len(dags), likelihood.condition_priors
    return Population(
        dags=dags,
        hidden=np.tile(packed(prior.confounded), (count, 1, 1)),
        conditions=rng.choice(len(conditions), count, p=conditions),
        versions=rng.choice(len(likelihood.version_priors), count, p=likelihood.version_priors),
        factors=rng.standard_normal((count, (prior.size + 1) * likelihood.has_factor)),
    )


def from_observations(
    prior: GraphPrior, scores: Scores, observed: Bridge, rows: int, rng: np.random.Generator
) -> tuple[GraphPrior, Population]:
    """Fit the prior's charges, and draw hypotheses given so many rows of observations alone.

    They start at the best DAGs that a search finds. Where causes may be hidden, they then settle
    under a share of the observations, where rival explanations are easier to reach.
    """
    searched = replace(prior, edge_cost=math.log(prior.size)).edge_costs
    costs = np.where(prior.required & prior.allowed.T, -np.inf, searched)
    restarts = restarts_for(prior.size)
    if prior.addable.any():
        optima = search(scores, costs, rng, restarts, sparsest_order(scores))
    else:
        optima = search(scores, costs, rng, min(restarts, prior.turnable.sum() // 4))
    prior = prior.fitted_to(optima[0].arrows, scores.rows)

    small = prior.size <= FEW_VARIABLES
    share, sweeps, spells = 1.0, _FIRST_SWEEPS, 3 if small and prior.addable.any() else 2
    if small and prior.confoundable.any():
        # Few variables make short sweeps, and say little about a factor, which then moves slowly.
        sweeps *= max(1, 4 / prior.size) ** 4
        share, spells = min(_FIRST_ROWS / rows, 0.99), 1
    likelihood, everything = observed(share), np.ones(prior.size, bool)
    totals = np.array([found.scores.sum() for found in optima]).round(6)
    repeats = (totals == totals[:, None]).sum(axis=1)  # being found again makes none likelier
    chosen = _resampled(totals / _FLATTENING - np.log(repeats), population_size(prior), rng)
    dags = np.array([found.dag for found in optima])[chosen]
    population = populated(dags, prior, likelihood, rng)
    start_some_with_a_factor(population, scores, costs, rng)
    for _ in range(spells):  # each learns anew which pairs are worth trying
        population, _ = _moved(population, prior, everything, likelihood, sweeps, rng)
    if share < 1:
        population = bridged(population, prior, everything, observed, share, 2, rng, _ISLANDS)
    return prior, population


def bridged(
    population: Population,
    prior: GraphPrior,
    focus: Bools,
    bridge: Bridge,
    share: float,
    news: int,
    rng: np.random.Generator,
    islands: int = 1,
) -> Population:
    """Raise the share of the latest data to 1, as fast as leaves enough hypotheses counting.

    They are worth `news` experiments, and bear mostly on the edges of the variables in `focus`.
    The hypotheses are parted into `islands`, and only those on the same island compete.
    """
    whole = bridge(1.0)
    current = _weighed(population, prior, bridge(share))
    for degrees_left in range(_MOST_DEGREES * news, 0, -1):
        gains = _weighed(population, prior, whole) - current
        part = _largest_part(gains, islands)
        if part == 1 or degrees_left == 1:
            break
        share += part * (1 - share)
        likelihood = bridge(share)
        gains = _by_island(_weighed(population, prior, likelihood) - current, islands)
        population = population[_resampled(gains, len(population), rng)]
        population, current = _moved(population, prior, focus, likelihood, _SWEEPS, rng)
    population = population[_resampled(_by_island(gains, islands), len(population), rng)]
    upheaval = 1.0
    if not share:  # a result that needs no degrees, and changes little, needs little mending
        upheaval = min(0.2 + (1 - _effective_share(gains)) / (1 - _LEAST_EFFECTIVE), 1)
    return _moved(population, prior, focus, whole, upheaval * _LAST_SWEEPS, rng)[0]


def _weighed(population: Population, prior: GraphPrior, likelihood: Likelihood) -> Floats:
    """Return each hypothesis's log likelihood."""
    return _run(population, likelihood, prior.idle_space, rounds=0, graph_steps=0, other_steps=0)


def _moved(
    population: Population,
    prior: GraphPrior,
    focus: Bools,
    likelihood: Likelihood,
    sweeps: float,
    rng: np.random.Generator,
) -> tuple[Population, Floats]:
    """Return the population after some sweeps of the chain, and its log likelihoods."""
    other_steps = 0
    if likelihood.has_factor:
        other_steps = _FACTOR_STEPS
    elif len(likelihood.condition_priors) > 1 or len(likelihood.version_priors) > 1:
        other_steps = 2
    rounds = math.ceil(_ROUNDS_PER_SWEEP * sweeps) if other_steps else 1
    space, moved = prior.space(population, focus, rng), population[:]
    graph_steps = math.ceil(sweeps * len(space.pairs) / rounds)
    return moved, _run(moved, likelihood, space, rounds, graph_steps, other_steps)


def _run(
    population: Population,
    likelihood: Likelihood,
    space: Space,
    rounds: int,
    graph_steps: int,
    other_steps: int,
) -> Floats:
    chain = Chain(
        families=likelihood.families,
        evidence=likelihood.evidence,
        space=space,
        condition_priors=likelihood.condition_priors.cumsum(),
        version_priors=likelihood.version_priors.cumsum(),
        rounds=rounds,
        graph_steps=graph_steps,
        other_steps=other_steps,
        dags=population.dags,
        hidden=population.hidden,
        conditions=population.conditions,
        versions=population.versions,
        factors=population.factors,
        likelihoods=np.zeros(len(population)),
    )
    sample_graphs(chain)
    return chain.likelihoods


def _largest_part(gains: Floats, islands: int) -> float:
    """Return the largest part of some log weights that leaves enough hypotheses counting."""
    part = 1.0
    while part > 1e-8 and _effective_share(_by_island(part * gains, islands)) < _LEAST_EFFECTIVE:
        part *= 0.8
    return part


def _by_island(log_weights: Floats, count: int) -> Floats:
    """Scale the weights so that each of `count` runs of hypotheses keeps its size."""
    island = np.arange(len(log_weights)) * count // len(log_weights)
    totals = np.logaddexp.reduceat(log_weights, island.searchsorted(range(count)))
    return np.asarray(log_weights - (totals - np.log(np.bincount(island)))[island], float)


def _effective_share(log_weights: Floats) -> float:
    """Return the effective sample size, as a share of the population."""
    weights = np.exp(log_weights - log_weights.max())
    return float(weights.sum() ** 2 / weights.dot(weights) / len(weights))


def _resampled(log_weights: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Resample systematically. Copies stay together, which the chain's caches like."""
    cumulative = np.exp(log_weights - log_weights.max()).cumsum()
    spots = (np.arange(count) + rng.random()) / count * cumulative[-1]
    return np.asarray(np.searchsorted(cumulative, spots), np.int64)
