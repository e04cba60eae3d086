"""Experiments on curves or states, predicted by adjusting for the target's parents.

P(Y | do(X)) depends on a DAG only through whether X is an ancestor of Y and, if so, X's parents.
An `Estimator` forecasts the likeliest few parent sets, and any other counts as one of those at
random. Of an experiment with several targets, only whether Y changed is used.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from causal_env.agent import Experiment, Result
from causal_env.arrays import Floats, Integers
from causal_env.graphs.readings import Reading
from causal_env.inference.estimators.base import Estimator
from causal_env.inference.evidence import value_groups
from causal_env.inference.models.forecasts import Forecasts, Outlook, Setting
from causal_env.inference.models.measurements import stacked
from causal_env.inference.models.model import Doubts, LabModel, shows_everything
from causal_env.inference.models.reading_likelihood import (
    ChangeLikelihood,
    ForecastLikelihood,
    ReadingLikelihood,
)
from causal_env.inference.models.tables import Tables
from causal_env.inference.sampler.evidence import Evidence
from causal_env.inference.sampler.packing import Entry, evidence_of, lines_of
from causal_env.inference.sampler.population import Population

_MOST_PARENT_SETS = 6
_FAINT = 0.8
"""The chance that an effect is too faint to see, where the observations show none."""
_CLEAR_CHANGE = 4.0
"""How many standard errors a change is expected to be, where its size cannot be forecast."""


class AdjustedModel(LabModel):
    """Keeps, for each set of targets that was bought, its results and the readings compared."""

    def __init__(
        self, estimator: Estimator, doubts: Doubts, scored: Tables, fitted: Tables
    ) -> None:
        super().__init__(estimator.task, doubts, scored, fitted)
        self._estimator = estimator
        self._results: tuple[Result, ...] = ()
        self._entries: dict[tuple[int, ...], Entry] = {}

    def _learn(self, results: Sequence[Result], population: Population) -> None:
        self._results += tuple(results)
        # With no offsets, a control tells nothing.
        bought = {tuple(sorted(r.do)) for r in results if r.do and not shows_everything(r)}
        entries = {}
        for targets in sorted(bought.union(self._entries)):
            old = self._entries.get(targets, Entry(targets, [], np.zeros(2), np.zeros(2)))
            listed = list(dict.fromkeys([*old.parent_sets, *self._likeliest(population, targets)]))
            unchanged = listed == old.parent_sets and targets not in bought
            after = old.after if unchanged else self._log_likelihoods(targets, listed)
            entries[targets] = Entry(targets, listed, old.after, after)
        self._entries = entries

    def _evidence(self) -> Evidence:
        none = stacked([], len(self.task.names), None)
        lines = lines_of(self.fitted.families(), none, [self.task.response], 0, 0)
        conditions = np.array(self.doubts.conditions, float)
        return evidence_of(lines, 0, conditions, list(self._entries.values()))

    def _log_likelihoods(self, targets: tuple[int, ...], listed: list[tuple[int, ...]]) -> Floats:
        """Weigh the targets' results under each parent set, under any other, and with no effect."""
        *each, none = self._likelihood(targets, listed).log_likelihoods
        faint = self._chance_too_faint(targets, listed)
        each = list(np.logaddexp(np.log1p(-faint) + each, np.log(faint) + none))
        other = np.logaddexp.reduce(each) - np.log(len(each))
        return np.array([*each, other, none])

    def _results_of(self, targets: tuple[int, ...]) -> list[Result]:
        return [result for result in self._results if tuple(sorted(result.do)) == targets]

    def forecast(
        self, population: Population, experiments: Sequence[Experiment]
    ) -> list[Forecasts]:
        forecasts = []
        for experiment in experiments:
            targets, count = experiment.targets, experiment.sample_count(self.task)
            listed = self._likeliest(population, targets)
            reading = self._readings(population, targets, listed)
            likelihood = self._likelihood(targets, listed)
            if isinstance(likelihood, ForecastLikelihood):
                means, variances = likelihood.summaries(experiment)
            else:  # a repeat says little more, since the same doubt about its size remains
                repeats = len(self._results_of(targets))
                size = _CLEAR_CHANGE * min(1, count / 100) ** 0.5 / 4**repeats
                means, variances = np.array([[size], [0]]), np.ones((2, 1))
            forecasts.append(Forecasts(means[reading], variances[reading]))
        return forecasts

    def slopes(self, population: Population) -> tuple[Floats, Floats]:
        means, sds = np.zeros((2, len(population), len(self.task.names)))
        for x in set(range(len(self.task.names))) - {self.task.response}:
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
        task, forecasts, shared = self.task, [], []
        noise = task.covariance[task.response, task.response] or 1.0
        for experiment in experiments:
            (x, assigned), *others = experiment.assign(task, np.random.default_rng).items()
            if others or not task.values_known:
                forecasts += self.forecast(population, [experiment])
                shared.append(np.zeros((len(population), 0, len(settings))))
                continue
            groups = value_groups(task, Result(experiment.do, assigned, {x: assigned}), x)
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
        causes = one.ancestors(self.task.response)[0]
        x = max(assigned, key=lambda v: one.ancestors(v).sum() if causes[v] else 0)
        reading = tuple(np.flatnonzero(one.arrows[0, :, x]).tolist()) if causes[x] else None
        return self._estimator.imagine(x, reading, assigned[x], rng)

    def _in_each(
        self, population: Population, x: int, estimate: Callable[..., tuple[float, float]]
    ) -> Floats:
        """Return an estimate about x in each DAG, and its standard error."""
        listed = self._commonest_parents(population, x)
        results = self._results_of((x,))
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
        for result in self._results_of(targets):
            means, variances = unobserved.summaries(Experiment(result.do, len(result.y)))
            apart = ((means - means[-1]) ** 2 / variances).mean(axis=1)
            distances = np.maximum(distances, apart[:-1])
        return np.asarray(_FAINT * np.exp(-np.minimum(distances, 100) / 4), float)

    def _sizes_known(self, targets: tuple[int, ...]) -> bool:
        return len(targets) == 1 and self.task.values_known

    def _likeliest(self, population: Population, targets: tuple[int, ...]) -> list[tuple[int, ...]]:
        if not self._sizes_known(targets):
            return [()]
        return self._commonest_parents(population, targets[0])

    def _commonest_parents(self, population: Population, x: int) -> list[tuple[int, ...]]:
        return list(population.parent_sets(x, self.task.response))[:_MOST_PARENT_SETS] or [()]

    def _readings(
        self, population: Population, targets: tuple[int, ...], listed: list[tuple[int, ...]]
    ) -> Integers:
        """Return each DAG's place among the listed parent sets, or the next for no effect."""
        size = len(self.task.names)
        rows = np.array([np.isin(np.arange(size), parents) for parents in listed])
        nearest = (population.arrows[:, None, :, targets[0]] != rows).sum(axis=2).argmin(axis=1)
        acts = population.ancestors(self.task.response)[:, targets].any(axis=1)
        return np.where(acts, nearest, len(listed))

    def _likelihood(
        self, targets: tuple[int, ...], listed: list[tuple[int, ...]]
    ) -> ReadingLikelihood:
        kind = ForecastLikelihood if self._sizes_known(targets) else ChangeLikelihood
        readings: list[Reading] = [*listed, None]
        likelihood = kind(self._estimator, targets[0], readings)
        for result in self._results_of(targets):
            if not shows_everything(result):  # the tables count those
                likelihood.observe(result)
        return likelihood
