"""Experiments on data of any kind, predicted by adjusting for the target's parents.

P(Y | do(X)) depends on a DAG only through whether X is an ancestor of Y and, if so, X's parents.
An `Estimator` forecasts the likeliest few parent sets, and any other counts as one of those at
random. Of an experiment with several targets, only whether Y changed is used.
"""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from typing import Self

import numpy as np

from causal_env.agent import Experiment, Result
from causal_env.arrays import Floats, Integers
from causal_env.discovery.chain import Evidence, evidence_of
from causal_env.discovery.predictions import fits_of
from causal_env.discovery.sampling import Population
from causal_env.graphs.readings import Reading
from causal_env.inference.belief.conditions import Conditions
from causal_env.inference.belief.predictors import Forecasts, Outlook, Predictor, Setting
from causal_env.inference.belief.reading_likelihood import (
    ChangeLikelihood,
    ForecastLikelihood,
    ReadingLikelihood,
)
from causal_env.inference.estimators.base import Estimator
from causal_env.inference.evidence import batches

_MOST_PARENT_SETS = 6
_FAINT = 0.8
"""The chance that an effect is too faint to see, where the observations show none."""
_CLEAR_CHANGE = 4.0
"""How many standard errors a change is expected to be, where its size cannot be forecast."""


class FamilyPredictor(Predictor):
    """Keeps, for each set of targets that was bought, its results and the readings compared."""

    def __init__(self, estimator: Estimator) -> None:
        self._estimator, self._task = estimator, estimator.task
        self._results: dict[tuple[int, ...], list[Result]] = {}
        self._parent_sets: dict[tuple[int, ...], list[tuple[int, ...]]] = {}
        self._tables: dict[tuple[int, ...], Floats] = {}
        self._earlier: dict[tuple[int, ...], Floats] = {}

    def after(self, results: Sequence[Result], population: Population) -> Self:
        later, bought = copy.copy(self), set()
        later._results = dict(self._results)
        for result in results:
            if targets := tuple(sorted(result.do)):  # with no offsets, a control tells nothing
                later._results[targets] = [*later._results.get(targets, []), result]
                bought.add(targets)
        later._parent_sets, later._tables, later._earlier = {}, {}, self._tables
        for targets in later._results:
            known = self._parent_sets.get(targets, [])
            listed = list(dict.fromkeys([*known, *self._likeliest(population, targets)]))
            later._parent_sets[targets] = listed
            if listed == known and targets not in bought:
                later._tables[targets] = self._tables[targets]
            else:
                *each, none = later._likelihood(targets, listed).log_likelihoods
                faint = later._chance_too_faint(targets, listed)
                each = list(np.logaddexp(np.log1p(-faint) + each, np.log(faint) + none))
                other = np.logaddexp.reduce(each) - np.log(len(each))
                later._tables[targets] = np.array([*each, other, none])
        return later

    def evidence(self) -> Evidence:
        size = len(self._task.names)
        fits = fits_of(np.eye(size), len(self._task.data), self._task.response)
        entries = [
            (targets, self._parent_sets[targets], self._earlier.get(targets, np.zeros(2)), table)
            for targets, table in self._tables.items()
        ]
        return evidence_of(fits, np.array([Conditions()], float), entries=entries)

    def forecast(
        self, population: Population, experiments: Sequence[Experiment]
    ) -> list[Forecasts]:
        forecasts = []
        for experiment in experiments:
            targets, count = experiment.targets, experiment.sample_count(self._task)
            listed = self._likeliest(population, targets)
            reading = self._readings(population, targets, listed)
            likelihood = self._likelihood(targets, listed)
            if isinstance(likelihood, ForecastLikelihood):
                means, variances = likelihood.summaries(experiment)
            else:  # a repeat says little more, since the same doubt about its size remains
                repeats = len(self._results.get(targets, []))
                size = _CLEAR_CHANGE * min(1, count / 100) ** 0.5 / 4**repeats
                means, variances = np.array([[size], [0]]), np.ones((2, 1))
            forecasts.append(Forecasts(means[reading], variances[reading]))
        return forecasts

    def slopes(self, population: Population) -> tuple[Floats, Floats]:
        means, sds = np.zeros((2, len(population), len(self._task.names)))
        for x in set(range(len(self._task.names))) - {self._task.response}:
            means[:, x], sds[:, x] = self._in_each(population, x, self._estimator.slope)
        return means, sds

    def shifts(self, population: Population, settings: Sequence[Setting]) -> tuple[Floats, Floats]:
        """Each setting has one target."""
        means, sds = np.zeros((2, len(population), len(settings)))
        for s, ((x, value),) in enumerate(do.items() for do in settings):
            shift = partial(self._estimator.shift, value=value)
            means[:, s], sds[:, s] = self._in_each(population, x, shift)
        return means, sds

    def outlook(
        self, population: Population, settings: Sequence[Setting], experiments: Sequence[Experiment]
    ) -> Outlook:
        """Only Y's mean at each value counts, and within a DAG it tells of that setting alone."""
        task, forecasts, shared = self._task, [], []
        noise = task.covariance[task.response, task.response] or 1.0
        for experiment in experiments:
            (x, assigned), *others = experiment.assign(task, np.random.default_rng).items()
            if others or not task.values_known:
                forecasts += self.forecast(population, [experiment])
                shared.append(np.zeros((len(population), 0, len(settings))))
                continue
            groups = batches(task, Result(experiment.do, assigned, {x: assigned}), x)
            means, sds = self.shifts(population, [{x: group.value} for group in groups])
            forecasts.append(
                Forecasts(means, sds**2 + noise / np.array([len(g.y) for g in groups]))
            )
            same = [[np.isclose(do.get(x, np.nan), g.value) for do in settings] for g in groups]
            shared.append(sds[:, :, None] ** 2 * np.array(same))
        return Outlook(self.shifts(population, settings)[0], forecasts, shared)

    def imagine(
        self, one: Population, assigned: dict[int, Floats], rng: np.random.Generator
    ) -> Floats:
        """With several targets, only the last cause in causal order acts, as none can block it."""
        causes = one.ancestors(self._task.response)[0]
        x = max(assigned, key=lambda v: causes[v] * one.ancestors(v).sum())
        reading = tuple(np.flatnonzero(one.arrows[0, :, x]).tolist()) if causes[x] else None
        return self._estimator.imagine(x, reading, assigned[x], rng)

    def _in_each(
        self, population: Population, x: int, estimate: Callable[..., tuple[float, float]]
    ) -> Floats:
        """Return an estimate about x in each DAG, and its standard error."""
        listed = population.parent_sets(x, self._task.response, _MOST_PARENT_SETS)
        results = self._results.get((x,), [])
        fitted = np.array([estimate(x, reading, results=results) for reading in [*listed, None]])
        return fitted[self._readings(population, (x,), listed)].T

    def _chance_too_faint(self, targets: tuple[int, ...], listed: list[tuple[int, ...]]) -> Floats:
        """Return, for each parent set, the chance of an effect that no experiment could see.

        Forecasts with an effect are vaguer than the one without, so a faint cause would otherwise
        lose to "no effect" just for being faint.
        """
        if not self._sizes_known(targets):
            return np.full(len(listed), _FAINT / 4)
        unobserved = ForecastLikelihood(self._estimator, targets[0], [*listed, None])
        distances = np.zeros(len(listed))
        for result in self._results[targets]:
            means, variances = unobserved.summaries(Experiment(result.do, len(result.y)))
            apart = ((means - means[-1]) ** 2 / variances).mean(axis=1)
            distances = np.maximum(distances, apart[:-1])
        return np.asarray(_FAINT * np.exp(-np.minimum(distances, 100) / 4), float)

    def _sizes_known(self, targets: tuple[int, ...]) -> bool:
        return len(targets) == 1 and self._task.values_known

    def _likeliest(self, population: Population, targets: tuple[int, ...]) -> list[tuple[int, ...]]:
        if not self._sizes_known(targets):
            return [()]
        return population.parent_sets(targets[0], self._task.response, _MOST_PARENT_SETS)

    def _readings(
        self, population: Population, targets: tuple[int, ...], listed: list[tuple[int, ...]]
    ) -> Integers:
        """Return each DAG's place among the listed parent sets, or the next for no effect."""
        size = len(self._task.names)
        rows = np.array([np.isin(np.arange(size), parents) for parents in listed])
        nearest = (population.arrows[:, None, :, targets[0]] != rows).sum(axis=2).argmin(axis=1)
        acts = population.ancestors(self._task.response)[:, targets].any(axis=1)
        return np.where(acts, nearest, len(listed))

    def _likelihood(
        self, targets: tuple[int, ...], listed: list[tuple[int, ...]]
    ) -> ReadingLikelihood:
        kind = ForecastLikelihood if self._sizes_known(targets) else ChangeLikelihood
        readings: list[Reading] = [*listed, None]
        likelihood = kind(self._estimator, targets[0], readings)
        for result in self._results.get(targets, []):
            likelihood.observe(result)
        return likelihood
