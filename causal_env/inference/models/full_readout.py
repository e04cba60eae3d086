"""What an experiment would show of every variable, under each hypothesis."""

from collections.abc import Mapping, Sequence

import numpy as np

from causal_env.agent import Experiment
from causal_env.arrays import Floats
from causal_env.graphs.equivalence import topological_order
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.inference.curves.blocks import Blocks
from causal_env.inference.curves.smoothing import smooth
from causal_env.inference.models.conditions import Conditions
from causal_env.inference.models.forecasts import Forecasts
from causal_env.inference.models.measurements import design, stacked
from causal_env.inference.models.model import LabModel
from causal_env.inference.sampler.packing import lines_of
from causal_env.inference.sampler.population import Population
from causal_env.inference.sampler.predictions import forecast_experiments

_USUAL_WEIGHT = 0.5
"""Stands for every edge's where lines say little: with curves or states."""
_TELLING_SAMPLES = 50
"""Where only the usual weight is known, so many earlier samples halve what more are worth."""


def forecast_readouts(
    model: LabModel,
    population: Population,
    experiments: Sequence[Experiment],
    samples_so_far: Mapping[int, int],
) -> list[Forecasts]:
    """Forecast how far each experiment moves the other variables' means.

    The summaries are mixes of those that the observations show to be uncorrelated, with an sd of 1.
    """
    task, size = model.task, population.size
    weights = _weights(model, population) if model.straight else _USUAL_WEIGHT * population.arrows
    effects = np.linalg.inv(np.eye(size, dtype=np.float32) - weights.astype(np.float32))
    correlation = model.doubts.versions[0].covariance
    precision = np.linalg.inv(correlation + np.eye(size) * (model.doubts.versions[0].error + 0.02))
    forecasts = []
    for experiment in experiments:
        count, targets = experiment.sample_count(task), list(experiment.do)
        assigned = experiment.assign(task, np.random.default_rng)
        shifts = {x: (values - task.means[x]) / task.scales[x] for x, values in assigned.items()}
        rows = [list(each.shifts.values()) for each in design(shifts, count, 0, 1, False)[0]]
        if model.doubts.offsets:  # they hide the mean, and leave the contrasts
            rows = rows[1:]
        pushes = np.array(rows).reshape(-1, len(targets))
        free = ~np.isin(range(size), targets)
        # Each target's push is what holds it at its value, whatever the other targets do.
        moved = pushes @ np.linalg.solve(effects[:, targets][:, :, targets], effects[:, targets])
        means = moved[:, :, free] @ np.linalg.cholesky(precision[free][:, free])
        variance = 1 / count + np.sum(pushes**2) / len(task.data) / 4
        if not model.straight:
            variance *= 1 + (min(samples_so_far.get(x, 0) for x in targets) / _TELLING_SAMPLES) ** 2
        means = means.reshape(len(population), -1)
        forecasts.append(Forecasts(means, np.full(means.shape, variance)))
    return forecasts


def imagine_all(
    model: LabModel, one: Population, assigned: Mapping[int, Floats], rng: np.random.Generator
) -> Floats:
    """Draw every variable for each of the targets' values, under one hypothesis.

    Each sample starts as an observation, and keeps that one's noises, with their hidden causes.
    """
    task, dag = model.task, PartialDAG.from_matrix(one.arrows[0])
    observed = task.data[rng.integers(len(task.data), size=len(next(iter(assigned.values()))))]
    samples, blocks, changed = observed.copy(), Blocks(task, by_level=True), set(assigned)
    weights = _weights(model, one)[0] if model.straight else None
    for v in topological_order(dag):
        parents = dag.parents(v)
        if v in assigned:
            samples[:, v] = assigned[v]
        elif changed.intersection(parents):
            changed.add(v)
            if weights is not None:
                moved = (samples - observed) / task.scales
                samples[:, v] += moved @ weights[:, v] * task.scales[v]
            else:
                samples[:, v] = _along_curves(blocks, v, parents, observed, samples, rng)
    return samples


def _along_curves(
    blocks: Blocks,
    v: int,
    parents: list[int],
    observed: Floats,
    samples: Floats,
    rng: np.random.Generator,
) -> Floats:
    """Return v's new values, by a regression on its parents' blocks."""
    task, column = blocks.task, blocks.task.data[:, [v]]
    outcomes = 1.0 * (column == np.array(task.values[v])) if task.discrete else column
    fit = smooth([[blocks.of(u) for u in parents]], outcomes)
    before, after = (
        np.vstack([np.ones(len(rows)), *(blocks.at(u, rows[:, u]) for u in parents)]).T
        @ fit.coefficients
        for rows in (observed, samples)
    )
    if not task.discrete:
        return np.asarray(observed[:, v] + (after - before)[:, 0], float)
    cumulative = after.clip(1e-3).cumsum(axis=1)
    drawn = rng.random((len(samples), 1)) * cumulative[:, -1:]
    return np.asarray((cumulative < drawn).sum(axis=1), float)


def _weights(model: LabModel, population: Population) -> Floats:
    """Return each hypothesis's edge weights, in observed sds."""
    count, size = len(population), population.size
    edges = int(population.arrows.sum(axis=(1, 2)).max())
    lines = lines_of(model.fitted.families(), stacked([], size, None), range(size), 0, edges)
    conditions = np.array([Conditions()] * len(model.doubts.conditions), float)
    weights, nothing = np.zeros((count, size, size)), np.zeros((3, count, 0))
    forecast_experiments(lines, population.parts, conditions, nothing, nothing, weights)
    return weights
