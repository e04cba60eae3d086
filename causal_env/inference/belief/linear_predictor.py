"""Experiments in linear models, whose means have one joint Gaussian likelihood.

An experiment comes down to Y's mean, a contrast for each way in which its targets varied, and the
variance that is left. `causal_env.discovery.predictions` has the formulas.
"""

import copy
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from causal_env.agent import Experiment, Result, Task, Varied
from causal_env.arrays import Floats
from causal_env.discovery.chain import Evidence, evidence_of
from causal_env.discovery.predictions import FULL_DOSE, Measurements, fits_of, forecast, room_for
from causal_env.discovery.sampling import Population
from causal_env.inference.belief.conditions import Conditions
from causal_env.inference.belief.departures import departures
from causal_env.inference.belief.predictors import Forecasts, Outlook, Predictor, Setting

_EXACT = 1e4
"""Exact evidence counts as this many times as many rows and samples."""
_MOST_FREEDOM = 400
"""Experiments share the error of a predicted variance, which this cap stands in for."""
_PRIOR_ROWS = 2.5
"""Where observations are fewer than variables, so many rows of no correlation join them."""


class _Measurement(NamedTuple):
    """One entry of `Measurements`, with the shifts by target."""

    shifts: Mapping[int, float]
    level: float
    samples: float
    batch: int = -1
    value: float = 0.0
    variance: float = 1.0
    freedom: float = 0.0


class LinearPredictor(Predictor):
    """Predicts from each DAG's regressions, under whichever of the conditions goes with it."""

    straight = True

    def __init__(self, task: Task, conditions: Sequence[Conditions], kurtosis: float = 3.0) -> None:
        self._task, self._gain = task, _EXACT if task.exact else 1.0
        self._sds = task.sds
        self._sds[self._sds == 0] = 1
        correlation = task.covariance / np.outer(self._sds, self._sds)
        rows, size = len(task.data) * self._gain, len(correlation)
        if rows <= size:  # some regressions would fit perfectly, and then predict with no error
            correlation = (rows * correlation + _PRIOR_ROWS * np.eye(size)) / (rows + _PRIOR_ROWS)
        self._fits = fits_of(correlation, rows, task.response)
        # A variance is known less well where the tails are heavy.
        self._efficiency = self._gain * 2 / (max(kurtosis, 3) - 1)
        most = self._efficiency * min(len(task.data) / 2, _MOST_FREEDOM)
        self._conditions = np.array(
            [each._replace(freedom=min(each.freedom, most)) for each in conditions], float
        )
        self._done: list[_Measurement] = []
        self._earlier = 0

    def among_curves(self, population: Population) -> Self:
        """Return a predictor that doubts each variable's line as far as its curve departs from it.

        A curve elsewhere in the table then widens no effect that it leaves straight.
        """
        slopes = self.slopes(population)[0] * self._sds / self._sds[self._task.response]
        tilts, bends = departures(self._task, population, slopes)
        doubting = copy.copy(self)
        doubting._fits = self._fits._replace(tilts=tilts, bends=bends)
        return doubting

    def bent_by(self, bends: Floats) -> Self:
        """Return a predictor whose causes may leave their lines at least this far, in sds of Y."""
        doubting = copy.copy(self)
        doubting._fits = self._fits._replace(bends=np.maximum(self._fits.bends, bends))
        return doubting

    def after(self, results: Sequence[Result], population: Population) -> Self:
        later = copy.copy(self)
        later._earlier = len(self._done)
        for result in results:
            later._done = later._done + later._measured(result)
        return later

    def evidence(self) -> Evidence:
        done = self._stacked(self._done)
        return evidence_of(self._fits, self._conditions, done=done, earlier=self._earlier)

    def forecast(
        self, population: Population, experiments: Sequence[Experiment]
    ) -> list[Forecasts]:
        designs = [self._planned(experiment) for experiment in experiments]
        asked = [each for design in designs for each in design]
        means, errors, variances = self._answers(population, asked)[0]
        spreads = errors + variances / [each.samples for each in asked]
        theirs = self._conditions[population.conditions, Conditions._fields.index("freedom")]
        forecasts, first = [], 0
        for design in designs:
            own = slice(first, first + len(design))
            mean, spread = means[:, own], spreads[:, own]
            ours = (design[0].samples / self._gain - len(design)) * self._efficiency
            if ours > 2 and theirs.all():
                mean = np.column_stack([mean, np.log(variances[:, first])])
                spread = np.column_stack([spread, 2 / (ours - 1) + 2 / theirs])
            forecasts.append(Forecasts(mean, spread))
            first = own.stop
        return forecasts

    def slopes(self, population: Population) -> tuple[Floats, Floats]:
        units = [_Measurement({x: 1.0}, 0.0, 1.0, batch=FULL_DOSE) for x in range(len(self._sds))]
        means, errors, _ = self._answers(population, units)[0]
        scale = self._sds[self._task.response] / self._sds
        return means * scale, np.sqrt(errors.clip(0)) * scale

    def shifts(self, population: Population, settings: Sequence[Setting]) -> tuple[Floats, Floats]:
        means, errors, _ = self._answers(population, list(map(self._reached, settings)))[0]
        sd = self._sds[self._task.response]
        return means * sd, np.sqrt(errors.clip(0)) * sd

    def outlook(
        self, population: Population, settings: Sequence[Setting], experiments: Sequence[Experiment]
    ) -> Outlook:
        designs = [list(map(self._reached, settings)), *map(self._planned, experiments)]
        asked = [each for design in designs for each in design]
        answers, covariances = self._answers(population, asked, together=True)
        sd, count = self._sds[self._task.response], len(settings)
        ends = np.cumsum([len(design) for design in designs])
        shared = np.split(covariances[:, :, :count] * sd, ends, axis=1)[1:-1]
        return Outlook(answers[0, :, :count] * sd, self.forecast(population, experiments), shared)

    def imagine(
        self, one: Population, assigned: dict[int, Floats], rng: np.random.Generator
    ) -> Floats:
        count, y = len(next(iter(assigned.values()))), self._task.response
        design, patterns = self._design(assigned, count)
        (means, errors, variances), covariance = self._answers(one, design, together=True)
        np.fill_diagonal(covariance[0], errors[0])
        truth = rng.multivariate_normal(means[0], covariance[0], check_valid="ignore")
        noise = rng.standard_normal(count)
        if self._task.exact:
            noise -= patterns @ (noise @ patterns) / count
            noise /= noise.std(ddof=1)
        standard = patterns @ truth + np.sqrt(variances[0, 0]) * noise
        return np.asarray(self._task.means[y] + self._sds[y] * standard, float)

    def _measured(self, result: Result) -> list[_Measurement]:
        y = self._task.response
        samples = (result.y - self._task.means[y]) / self._sds[y]
        design, patterns = self._design(result.assigned, len(samples))
        values = samples @ patterns / len(samples)
        left, freedom = samples - patterns @ values, len(samples) - len(design)
        batch = len(self._done) if result.batch is None else 10**6 + result.batch
        measured = [
            each._replace(batch=batch, value=value)
            for each, value in zip(design, values, strict=True)
        ]
        if freedom > 0 and not np.isnan(list(design[0].shifts.values())).any():
            variance = max(left @ left / freedom, 1e-12)
            measured[0] = measured[0]._replace(
                variance=variance, freedom=freedom * self._efficiency
            )
        return measured

    def _reached(self, do: Setting) -> _Measurement:
        """Return the shift of Y's mean when the targets reach their values, with no offset."""
        shifts = {x: (v - self._task.means[x]) / self._sds[x] for x, v in do.items()}
        return _Measurement(shifts, 0.0, 1.0, batch=FULL_DOSE)

    def _planned(self, experiment: Experiment) -> list[_Measurement]:
        count = experiment.sample_count(self._task)
        fixed = {x: v for x, v in experiment.do.items() if not isinstance(v, Varied)}
        if len(fixed) == len(experiment.do):
            return [_Measurement(self._reached(fixed).shifts, 1.0, count * self._gain)]
        return self._design(experiment.assign(self._task, np.random.default_rng), count)[0]

    def _design(
        self, assigned: Mapping[int, Floats], count: int
    ) -> tuple[list[_Measurement], Floats]:
        """Return the mean and the contrasts, and their orthogonal patterns over the samples."""
        targets = list(assigned)
        shifts = np.array([assigned[x] for x in targets], float).reshape(len(targets), count).T
        shifts = (shifts - self._task.means[targets]) / self._sds[targets]
        centre = shifts.mean(axis=0)
        patterns, sizes, ways = np.linalg.svd(np.nan_to_num(shifts - centre), full_matrices=False)
        varied = sizes > 1e-6 * np.sqrt(count)
        rows = [centre, *(ways[varied] * sizes[varied, None] / np.sqrt(count))]
        design = [
            _Measurement(dict(zip(targets, row, strict=True)), float(not i), count * self._gain)
            for i, row in enumerate(rows)
        ]
        return design, np.column_stack([np.ones(count), patterns[:, varied] * np.sqrt(count)])

    def _answers(
        self, population: Population, asked: Sequence[_Measurement], together: bool = False
    ) -> tuple[Floats, Floats]:
        stacked = self._stacked([*self._done, *asked])
        answers = np.zeros((3, len(population), len(asked)))
        covariances = np.zeros((len(population) * together, len(asked), len(asked)))
        conditions = self._conditions[population.conditions]
        room = room_for(stacked, len(self._done))
        forecast(self._fits, population.dags, conditions, stacked, room, answers, covariances)
        return answers, covariances

    def _stacked(self, measurements: Sequence[_Measurement]) -> Measurements:
        shape = len(self._sds), len(measurements)
        targets, shifts = np.zeros(shape, bool), np.zeros(shape)
        for m, each in enumerate(measurements):
            for x, shift in each.shifts.items():
                targets[x, m], shifts[x, m] = True, shift
        numbers = np.array([each[1:] for each in measurements], float).reshape(-1, 6).T.copy()
        level, count, batch, value, variance, freedom = numbers
        batches = batch.astype(np.int64)
        return Measurements(targets, shifts, level, batches, count, value, variance, freedom)
