"""Experiments in linear models, whose means have one joint Gaussian likelihood.

`causal_env.inference.sampler.predictions` has the formulas. Where effects may be curved, each one's
departure from its line is one more Gaussian term.
"""

import copy
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from causal_env.agent import Experiment, Result, Task, Varied
from causal_env.arrays import Floats
from causal_env.inference.curves.departures import Curves
from causal_env.inference.models.forecasts import Forecasts, Outlook, Setting
from causal_env.inference.models.measurements import Measurement, at_fixed_shifts, design, stacked
from causal_env.inference.models.model import Doubts, LabModel, shows_everything
from causal_env.inference.models.tables import Tables
from causal_env.inference.regression import slopes
from causal_env.inference.sampler.evidence import Evidence
from causal_env.inference.sampler.packing import evidence_of, lines_of
from causal_env.inference.sampler.population import Population
from causal_env.inference.sampler.predictions import (
    DOSE,
    DOSE_SD,
    FREEDOM,
    FULL_DOSE,
    MISFIT,
    OFF_TARGET,
    STRAY,
    Lines,
    forecast_experiments,
)

EXACT_GAIN = 1e4
"""Exact evidence counts as this many times as many rows and samples."""
_MOST_FREEDOM = 400
"""Experiments share the error of a predicted variance, which this cap stands in for."""
_FIRST_LABELLED_BATCH = 10**6


class LinearModel(LabModel):
    """Predicts from each hypothesis's regressions, under the conditions that it names.

    Parameters
    ----------
    most_edges
        The most edges that a hypothesis can have.
    """

    def __init__(
        self, task: Task, doubts: Doubts, scored: Tables, fitted: Tables, most_edges: int
    ) -> None:
        super().__init__(task, doubts, scored, fitted)
        self.straight, self._most_edges = True, most_edges
        self._gain = EXACT_GAIN if task.exact else 1.0
        self._sds = task.scales
        # A variance is known less well where the tails are heavy.
        self._efficiency = self._gain * 2 / (max(_kurtosis(task), 3) - 1)
        most = self._efficiency * min(len(task.data) / 2, _MOST_FREEDOM)
        self._conditions = np.array(doubts.conditions, float)
        self._conditions[:, FREEDOM] = self._conditions[:, FREEDOM].clip(max=most)
        self._curves: Curves | None = None
        self._done: list[Measurement] = []
        self._earlier, self._effects_batch = 0, FULL_DOSE

    def along(self, curves: Curves) -> Self:
        """Return the model in which effects may leave their lines, before any experiment."""
        curved = copy.copy(self)
        curved._curves, curved.straight = curves, not curves.observed
        return curved

    def at_face_value(self) -> Self:
        """Return the model in which a target's effect is what its experiments show, by any path."""
        wary = copy.copy(self)
        wary._conditions = self._conditions.copy()
        wary._conditions[:, [MISFIT, OFF_TARGET, DOSE, DOSE_SD, STRAY]] = 1, 1, 1, 0, 0
        wary._effects_batch = -1
        return wary

    @property
    def observed_curves(self) -> bool:
        """Whether the observations show that some effect is not straight."""
        return bool(self._curves and self._curves.observed)

    def forecast(
        self, population: Population, experiments: Sequence[Experiment]
    ) -> list[Forecasts]:
        return self.outlook(population, [], experiments).forecasts

    def slopes(self, population: Population) -> tuple[Floats, Floats]:
        """Along a curve, a slope is that of the line between the ends of the allowed values."""
        y, asked = self.task.response, []
        for x, allowed in enumerate(self.task.values):
            low, high = (self._standard(x, end) for end in (allowed.low, allowed.high))
            points = ([low, high], [-1 / (high - low), 1 / (high - low)]) if low < high else None
            asked.append(Measurement({x: 1.0}, points, y, 0.0, 1.0, self._effects_batch))
        means, sds = self._in_units_of_y(population, asked)
        return means / self._sds, sds / self._sds

    def contrasts(
        self, population: Population, x: int, values: Floats, weights: Floats
    ) -> tuple[Floats, Floats]:
        """Return sums of Y's shifts at some values of x, one for each row of weights, and sds."""
        shifts, y = self._standard(x, values), self.task.response
        asked = [
            Measurement({x: row @ shifts}, (shifts.tolist(), row), y, 0.0, 1.0, self._effects_batch)
            for row in weights
        ]
        return self._in_units_of_y(population, asked)

    def shifts(self, population: Population, settings: Sequence[Setting]) -> tuple[Floats, Floats]:
        return self._in_units_of_y(population, list(map(self._reached, settings)))

    def outlook(
        self, population: Population, settings: Sequence[Setting], experiments: Sequence[Experiment]
    ) -> Outlook:
        designs = list(map(self._planned, experiments))
        asked = [*map(self._reached, settings), *(each for one in designs for each in one)]
        (means, errors, variances), covariances = self._answers(population, asked, len(settings))
        spreads = errors + variances / [each.samples for each in asked]
        sd, theirs = self._sds[self.task.response], self._conditions[population.conditions, FREEDOM]
        forecasts, shared, first = [], [], len(settings)
        for one in designs:
            own = slice(first, first + len(one))
            mean, spread = means[:, own], spreads[:, own]
            ours = (one[0].samples / self._gain - len(one)) * self._efficiency
            if ours > 2 and theirs.all():
                mean = np.column_stack([mean, np.log(variances[:, first])])
                spread = np.column_stack([spread, 2 / (ours - 1) + 2 / theirs])
            forecasts.append(Forecasts(mean, spread))
            shared.append(covariances[:, own] * sd)
            first = own.stop
        return Outlook(means[:, : len(settings)] * sd, forecasts, shared)

    def imagine(
        self, one: Population, assigned: dict[int, Floats], rng: np.random.Generator
    ) -> Floats:
        count, y = len(next(iter(assigned.values()))), self.task.response
        asked, patterns = self._design(assigned, count, y)
        (means, _, variances), covariance = self._answers(one, asked, len(asked))
        truth = rng.multivariate_normal(means[0], covariance[0], check_valid="ignore")
        noise = rng.standard_normal(count)
        if self.task.exact:
            noise -= patterns @ (noise @ patterns) / count
            noise /= noise.std(ddof=1)
        standard = patterns @ truth + np.sqrt(variances[0, 0]) * noise
        return np.asarray(self.task.means[y] + self._sds[y] * standard, float)

    def _learn(self, results: Sequence[Result], population: Population) -> None:
        self._earlier = len(self._done)
        for result in results:
            if not shows_everything(result):
                self._done = self._done + self._measured(result)
        if self._curves and self._could_show_a_curve():
            self.straight = False

    def _could_show_a_curve(self) -> bool:
        """Return whether there is a control, or the targets average more than two values each."""
        has_control = any(not m.shifts for m in self._done)
        settings = {(*m.shifts, s) for m in self._done if m.points for s in np.ravel(m.points[0])}
        targets = {x for x, _ in settings}
        return has_control or len(settings) > 2 * len(targets)

    def _evidence(self) -> Evidence:
        return evidence_of(self._lines([]), self._earlier, self._conditions)

    def _measured(self, result: Result) -> list[Measurement]:
        """Summarize the samples of Y, and of any other variable that was measured and not set."""
        task, first = self.task, len(self._done)
        shown = {task.response: result.y}
        if result.data is not None:
            measured = np.flatnonzero(~np.isnan(result.data).any(axis=0)).tolist()
            shown |= {v: result.data[:, v] for v in measured if v not in result.do}
        batch = first if result.batch is None else _FIRST_LABELLED_BATCH + result.batch
        measurements = []
        for outcome, values in shown.items():
            samples = self._standard(outcome, values)
            asked, patterns = self._design(result.assigned, len(samples), outcome)
            seen = samples @ patterns / len(samples)
            own = [
                each._replace(batch=batch, summary=first + number, value=seen[number])
                for number, each in enumerate(asked)
            ]
            left, degrees_of_freedom = samples - patterns @ seen, len(samples) - len(asked)
            values_known = not np.isnan(list(asked[0].shifts.values())).any()
            if outcome == task.response and degrees_of_freedom > 0 and values_known:
                variance = max(float(left @ left) / degrees_of_freedom, 1e-12)
                own = [each._replace(variance=variance) for each in own]
                own[0] = own[0]._replace(freedom=degrees_of_freedom * self._efficiency)
            measurements += own
        return measurements

    def _reached(self, do: Setting) -> Measurement:
        """Return the shift of Y's mean when the targets reach their values, with no offset."""
        return self._fixed(do, 1)._replace(level=0.0, batch=self._effects_batch)

    def _planned(self, experiment: Experiment) -> list[Measurement]:
        count = experiment.sample_count(self.task)
        fixed = {x: v for x, v in experiment.do.items() if not isinstance(v, Varied)}
        if len(fixed) == len(experiment.do):
            return [self._fixed(fixed, count)]
        assigned = experiment.assign(self.task, np.random.default_rng)
        return self._design(assigned, count, self.task.response)[0]

    def _fixed(self, do: Setting, count: int) -> Measurement:
        shifts = {x: float(self._standard(x, value)) for x, value in do.items()}
        return at_fixed_shifts(shifts, self.task.response, count * self._gain)

    def _design(
        self, assigned: Mapping[int, Floats], count: int, outcome: int
    ) -> tuple[list[Measurement], Floats]:
        shifts = {x: self._standard(x, values) for x, values in assigned.items()}
        curved = bool(self._curves) and outcome == self.task.response
        return design(shifts, count, outcome, self._gain, curved)

    def _standard(self, v: int, values: Floats | float) -> Floats:
        return np.asarray((values - self.task.means[v]) / self._sds[v], float)

    def _lines(self, asked: Sequence[Measurement]) -> Lines:
        measurements = stacked([*self._done, *asked], len(self._sds), self._curves)
        outcomes = sorted({self.task.response, *measurements.outcome.tolist()})
        families = self.fitted.families()
        return lines_of(families, measurements, outcomes, len(self._done), self._most_edges)

    def _in_units_of_y(
        self, population: Population, asked: Sequence[Measurement]
    ) -> tuple[Floats, Floats]:
        means, errors, _ = self._answers(population, asked)[0]
        sd = self._sds[self.task.response]
        return means * sd, np.sqrt(errors.clip(0)) * sd

    def _answers(
        self, population: Population, asked: Sequence[Measurement], compared: int = 0
    ) -> tuple[Floats, Floats]:
        """Return what `forecast_experiments` does, with covariances for the first `compared`."""
        answers = np.zeros((3, len(population), len(asked)))
        shared = np.zeros((len(population), len(asked), compared))
        lines, no_weights = self._lines(asked), np.zeros((0, 0, 0))
        forecast_experiments(lines, population.parts, self._conditions, answers, shared, no_weights)
        return answers, shared


def _kurtosis(task: Task) -> float:
    """Return the larger kurtosis of Y and of what the other variables leave of it."""
    y, others = task.response, np.arange(len(task.names)) != task.response
    weights = np.zeros(len(task.names))
    weights[others] = slopes(task.covariance, y, np.flatnonzero(others).tolist())
    centred = task.data[:, y] - task.means[y]
    left = centred - (task.data @ weights - task.means @ weights)
    return max(float(np.mean(x**4) / (np.mean(x**2) ** 2 or 1)) for x in (left, centred))
