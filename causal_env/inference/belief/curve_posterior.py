"""One variable's effect as a curve, from the observations and the experiments on it together.

The observations give a spline's weights a normal distribution, which a hidden cause or a misfit
widens. An experiment measures the curve where its dose got to, plus its batch's offsets. So under
each back-door set and each of the lab's `Conditions` the posterior is normal, and the whole is a
mixture of those. Inside, everything is in sds of Y.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.special import softmax

from causal_env.agent import Result, Task
from causal_env.arrays import Floats
from causal_env.inference.belief.conditions import Conditions
from causal_env.inference.belief.effect import Source
from causal_env.inference.belief.posterior import Mixture
from causal_env.inference.estimators.splines import SplineFit

_PRIOR_SAMPLES = 4
"""The observations count as this many samples toward Y's variance in an experiment."""
_LEAST_MISFIT = 0.3
"""Besides scaling the curve, a misfit adds a smooth one of this size."""
_DOSE_STEPS, _DOSE_REST = {-1.5: 0.18, 0.0: 0.64, 1.5: 0.18}, 0.44
"""Three narrower normals that add up to about a standard one."""
_VALUES = 13
_QUANTILES = np.linspace(0.005, 0.995, 60)


class _Groups(NamedTuple):
    """The samples of each value in each batch. A control's value is NaN."""

    values: Floats
    batches: Floats
    counts: Floats
    means: Floats
    squares: Floats


class _Part(NamedTuple):
    """One normal of the mixture. Its unknowns are the spline's weights, the shift and the dose."""

    conditions: Conditions
    fit: SplineFit
    mean: Floats
    covariance: Floats
    log_weight: float


class CurvePosterior:
    """How far holding x at any value moves Y's mean.

    Parameters
    ----------
    fits
        The curve in the observations under each likely back-door set, with that set's probability.
    results
        Those count that set x alone to known values, and so do controls.

    Attributes
    ----------
    values
        The values among which the best is sought. They go no further than x's ends or its tests.
    weights
        The probability of each normal of the mixture.
    source
        ``"experiments"`` if any bear on the curve.
    """

    def __init__(
        self,
        task: Task,
        x: int,
        fits: Mapping[SplineFit, float],
        conditions: Sequence[Conditions] = (Conditions(),),
        results: Sequence[Result] = (),
    ) -> None:
        self._task, self._centre = task, task.means[x]
        self._sd = float(task.sds[task.response])
        self.spline = next(iter(fits)).spline
        self._smooth = self._smooth_curves()
        groups = _grouped(results, x, task.means[task.response], self._sd)
        legal = [*task.values[x], *groups.values]
        self.values = np.unique(self.spline.grid(_VALUES).clip(np.nanmin(legal), np.nanmax(legal)))
        self.source: Source = "observations" if np.isnan(groups.values).all() else "experiments"
        labs = _as_they_bear_on(x, conditions)
        self._parts = [
            self._updated(each, lab, share * prior / len(versions), groups)
            for fit, share in fits.items()
            for lab, prior in labs.items()
            for versions in [[fit, _straightened(fit)] if lab.misfit >= 1 else [fit]]
            for each in versions
        ]
        self.weights: Floats = softmax([part.log_weight for part in self._parts])

    def condition_probabilities(self) -> list[tuple[Conditions, float]]:
        """Return the conditions of each normal of the mixture, with its probability."""
        return [(p.conditions, float(w)) for p, w in zip(self._parts, self.weights, strict=True)]

    def normals(self, values: Floats) -> tuple[Floats, Floats]:
        """Return each normal's mean shifts at some values, and their covariances, in Y's units."""
        rows = self._sd * np.pad(self.spline.at(values), [(0, 0), (0, 2)])
        means = np.array([rows @ part.mean for part in self._parts])
        return means, np.array([rows @ part.covariance @ rows.T for part in self._parts])

    def shifts(self, values: Floats) -> list[Mixture]:
        """Return the distribution of the shift at each value."""
        means, covariances = self.normals(values)
        sds = np.sqrt(covariances.diagonal(axis1=1, axis2=2).clip(0))
        return [Mixture(*each, self.weights) for each in zip(means.T, sds.T, strict=True)]

    def share(self) -> float:
        """Return the expected curve's variance over the observed values, as a share of Y's."""
        expected = self.weights @ np.array([part.mean[1:-2] for part in self._parts])
        return min(float(expected @ expected), 1.0)

    def contrast(self, value: float) -> float:
        """Return what to compare a value with: the best so far or, for that, the furthest."""
        best = self.values[np.argmax(self._task.sign * self.weights @ self.normals(self.values)[0])]
        return float(best if best != value else self.values[abs(self.values - value).argmax()])

    def forecast(self, held: Floats, samples: int, values: Floats) -> tuple[Floats, Floats, Floats]:
        """Forecast a batch whose samples are shared between one value or two.

        Its summaries are Y's mean and, with two values, half their difference. For each normal,
        this gives their means, their variances, and their covariances with the shifts at `values`.
        """
        patterns = np.array([[0.5, 0.5], [0.5, -0.5]]) if len(held) == 2 else np.ones((1, 1))
        asked, forecasts = self._sd * np.pad(self.spline.at(values), [(0, 0), (0, 2)]), []
        for part in self._parts:
            lab = part.conditions
            rows = patterns @ self._loadings(part.fit, lab, held)
            noise = part.fit.spread / samples + lab.stray**2 + (lab.drift * patterns.sum(1)) ** 2
            variances = (rows @ part.covariance @ rows.T).diagonal() + noise
            forecasts.append((rows @ part.mean, variances, rows @ part.covariance @ asked.T))
        means, variances, shared = map(np.array, zip(*forecasts, strict=True))
        return means, variances, shared

    def _updated(self, fit: SplineFit, lab: Conditions, prior: float, groups: _Groups) -> _Part:
        # As for a line, a hidden cause can fake only about as much as the noise that it leaves.
        doubt = (2 * lab.bias**2 * fit.noise + (lab.misfit * _LEAST_MISFIT) ** 2) * self._smooth
        doubt += lab.misfit**2 * np.outer(fit.weights, fit.weights)
        variances, directions = np.linalg.eigh(fit.covariance + doubt)
        root = block_diag(directions * np.sqrt(variances.clip(0)), np.eye(2))
        mean = np.append(fit.weights, [0, 0])

        rows = self._loadings(fit, lab, groups.values)
        expected = np.where(np.isnan(groups.values), 1, fit.spread)
        spreads = (_PRIOR_SAMPLES * expected + groups.squares) / (
            _PRIOR_SAMPLES + groups.counts - 1
        )
        sds = np.sqrt(spreads / groups.counts + lab.stray**2 + self._beyond(groups.values) ** 2)
        # Each row now has a noise of 1, and each unknown a standard normal prior.
        design = np.column_stack([rows @ root, lab.drift * groups.batches]) / sds[:, None]
        gaps = (groups.means - rows @ mean) / sds
        precision = np.eye(design.shape[1]) + design.T @ design
        covariance = np.linalg.inv(precision)
        moved = covariance @ (gaps @ design)
        distance = np.sum((gaps - design @ moved) ** 2) + moved @ moved
        density = -(distance + np.linalg.slogdet(precision)[1]) / 2 - np.log(sds).sum()
        own = slice(len(root))
        after = mean + root @ moved[own], root @ covariance[own, own] @ root.T
        return _Part(lab, fit, *after, float(np.log(prior) + density))

    def _loadings(self, fit: SplineFit, lab: Conditions, values: Floats) -> Floats:
        """Return how Y's mean at each value follows from the unknowns."""
        treated, steps = ~np.isnan(values)[:, None], np.nan_to_num(values - self._centre)
        less, reached, more = (
            self.spline.at(self._centre + dose * steps) * treated
            for dose in (lab.dose - lab.dose_sd, lab.dose, lab.dose + lab.dose_sd)
        )
        by_dose = (more - less) @ fit.weights / 2
        return np.column_stack([reached, np.full(len(values), lab.shift), by_dose])

    def _beyond(self, values: Floats) -> Floats:
        """Return how many sds each value lies outside the observations, where a curve may turn."""
        spline = self.spline
        inside = values.clip(spline.observed.min(), spline.observed.max())
        return np.nan_to_num(abs(spline.standard(values) - spline.standard(inside)))

    def _smooth_curves(self) -> Floats:
        """Return the covariance of the weights of a random tilt plus a random bend."""
        values = np.quantile(self.spline.observed, _QUANTILES)
        z, terms = self.spline.standard(values), self.spline.at(values)
        projection = np.linalg.pinv(terms - terms.mean(axis=0))
        kernel = np.outer(z, z) + np.exp(-((z[:, None] - z) ** 2) / 2)
        return np.asarray(projection @ kernel @ projection.T, float)


def _straightened(fit: SplineFit) -> SplineFit:
    """Return the fit without its bends. Where it is far off, a hidden cause may fake them all."""
    line = np.arange(len(fit.weights)) < 2
    return replace(
        fit, weights=fit.weights * line, covariance=fit.covariance * np.outer(line, line)
    )


def _as_they_bear_on(x: int, conditions: Sequence[Conditions]) -> dict[Conditions, float]:
    """Return the conditions that differ for x's curve, with their priors.

    Another variable's hidden cause leaves x's regression right. A doubtful dose is split in three,
    since Y's mean follows the dose in a line only for a short way.
    """
    priors: dict[Conditions, float] = defaultdict(float)
    for lab in conditions:
        own = lab._replace(bias=lab.bias * (lab.confounded == x), confounded=-1, freedom=0, prior=1)
        for sds, share in _DOSE_STEPS.items():
            dose, dose_sd = lab.dose + sds * lab.dose_sd, _DOSE_REST * lab.dose_sd
            priors[own._replace(dose=dose, dose_sd=dose_sd)] += share * lab.prior
    return priors


def _grouped(results: Sequence[Result], x: int, centre: float, sd: float) -> _Groups:
    parts = [np.empty((5, 0))]
    for number, result in enumerate(results):
        held = result.assigned.get(x, np.full(len(result.y), np.nan))
        if not result.do or (set(result.do) == {x} and not np.isnan(held).any()):
            y = (result.y - centre) / sd
            values, group, counts = np.unique(held, return_inverse=True, return_counts=True)
            means = np.bincount(group, y) / counts
            squares = np.bincount(group, (y - means[group]) ** 2)
            batch = np.full(len(values), -1 - number if result.batch is None else result.batch)
            parts.append(np.array([values, batch, counts, means, squares]))
    values, batches, counts, means, squares = np.hstack(parts)
    return _Groups(values, batches[:, None] == np.unique(batches), counts, means, squares)
