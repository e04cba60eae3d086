"""A belief that gives clearly curved effects as curves, and finds the best point along them."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from causal_env.agent import Experiment, Result, Task, Varied
from causal_env.arrays import Floats
from causal_env.inference.belief.belief import Belief
from causal_env.inference.belief.curve_posterior import CurvePosterior
from causal_env.inference.belief.improvement import Improvement
from causal_env.inference.belief.posterior import Mixture, Posterior
from causal_env.inference.belief.predictors import Forecasts, Outlook, Setting
from causal_env.inference.estimators.splines import Splines

_MOST_BACK_DOORS, _LEAST_SHARE = 3, 0.05
_SAME_VALUE = 0.1
"""In observed sds."""


class CurvedBelief(Belief):
    """Weighs graphs by lines, as any belief does where the lab's conditions are in doubt.

    It also keeps a curve for each likely cause whose effect is clearly not straight. Those curves,
    in place of the lines, decide what is best to set and which experiment could change that.

    Parameters
    ----------
    targets
        The variables that may get a curve. The other parameters are those of `Belief`.
    """

    def __init__(self, *arguments: Any, targets: Collection[int], **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._targets = targets
        self.splines = Splines(self.task.data, self.task.response)
        self._results: tuple[Result, ...] = ()

    def update(self, result: Result, *more: Result) -> None:
        super().update(result, *more)
        self._results += (result, *more)
        vars(self).pop("curves", None)

    @cached_property
    def curves(self) -> dict[int, CurvePosterior]:
        """The curve of each likely cause that has one."""
        curves = {}
        for x in sorted(self._targets):
            shares = {r: p for r, p in self.reading_probabilities(x).items() if r is not None}
            if sum(shares.values()) <= self.confidence:
                continue
            first, *rivals = sorted(shares, key=lambda reading: -shares[reading])[:_MOST_BACK_DOORS]
            if (fit := self.splines.fit(x, first)).curved:
                fits = {fit: shares[first]}
                fits |= {
                    self.splines.fit(x, r): shares[r] for r in rivals if shares[r] > _LEAST_SHARE
                }
                curves[x] = CurvePosterior(self.task, x, fits, self._conditions, self._results)
        return curves

    @cached_property
    def _improvement(self) -> Improvement:
        return _AlongCurves(self.posterior, self.task, self.curves, self._results)


class _AlongCurves(Improvement):
    """Takes the shifts of curved variables from their curves. Each setting has one target."""

    def __init__(
        self,
        posterior: Posterior,
        task: Task,
        curves: Mapping[int, CurvePosterior],
        results: Sequence[Result],
    ) -> None:
        super().__init__(posterior, task)
        self._curves, self._unlabelled = curves, [r for r in results if r.batch is None]

    def values(self, experiments: Sequence[Experiment]) -> list[float]:
        """A repeat with no batch label would be read as the same batch, so it has no value."""
        pairs = zip(experiments, super().values(experiments), strict=True)
        return [0.0 if self._is_repeat(experiment) else value for experiment, value in pairs]

    def _is_repeat(self, experiment: Experiment) -> bool:
        ((x, value),) = experiment.do.items()
        if x not in self._curves or isinstance(value, Varied):
            return False
        near = _SAME_VALUE * np.sqrt(self._task.covariance[x, x])
        return any((abs(r.assigned[x] - value) < near).any() for r in self._unlabelled if x in r.do)

    def _values_to_try(self, x: int) -> list[float]:
        if x in self._curves:
            return list(self._curves[x].values.tolist())
        return super()._values_to_try(x)

    def _shifts(self, settings: Sequence[Setting]) -> list[Mixture]:
        shifts = super()._shifts(settings)
        for x, curve in self._curves.items():
            places, values = _settings_of(x, settings)
            for place, shift in zip(places, curve.shifts(values), strict=True):
                shifts[place] = shift
        return shifts

    def _outlook(self, settings: Sequence[Setting], experiments: Sequence[Experiment]) -> Outlook:
        shifts, forecasts, shared = super()._outlook(settings, experiments)
        for x, curve in self._curves.items():
            places, values = _settings_of(x, settings)
            # Each DAG is dealt one normal of the curve's mixture.
            turns = np.random.default_rng(x).permutation(len(shifts)) + 0.5
            dealt = np.searchsorted(curve.weights.cumsum(), turns / len(shifts))
            shifts[:, places] = curve.normals(values)[0][dealt]
            for e, experiment in enumerate(experiments):
                shared[e][:, :, places] = 0
                if x in experiment.do:
                    count = experiment.sample_count(self._task)
                    forecast = curve.forecast(self._held(x, experiment), count, values)
                    means, variances, covariances = (each[dealt] for each in forecast)
                    forecasts[e] = Forecasts(means, variances)
                    shared[e] = np.zeros((*means.shape, len(settings)))
                    shared[e][:, :, places] = covariances
        return Outlook(shifts, forecasts, shared)

    def _held(self, x: int, experiment: Experiment) -> Floats:
        """Return an experiment's values. Where there are offsets, a lone one gets a contrast."""
        task, value = self._task, experiment.do[x]
        if isinstance(value, Varied):
            return np.array(task.values[x], float)
        paired = experiment.sample_count(task) > 1 and not task.ideal
        return np.array([value, self._curves[x].contrast(value)][: 1 + paired])


def _settings_of(x: int, settings: Sequence[Setting]) -> tuple[list[int], Floats]:
    places = [place for place, do in enumerate(settings) if x in do]
    return places, np.array([settings[place][x] for place in places], float)
