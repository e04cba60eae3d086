"""A curved effect as advice reports it: a few points, and its shape in words."""

from itertools import groupby

import numpy as np

from causal_env.advice.believing import Believed, widest
from causal_env.advice.columns import FEW_VALUES
from causal_env.advice.experiments import doses_of
from causal_env.advice.findings import Curve, CurvePoint
from causal_env.advice.own_units import own_means
from causal_env.arrays import Floats

_STRONG, _MODERATE = 0.25, 0.05
_POINTS = 7
_SURE = 3.0
"""In sds of the belief. A step or a bend that is smaller may be chance."""
_LEAST_BEND = 0.1
"""In sds of Y. A curve that stays nearer to a line is reported as a slope."""
_COMPARED = 200


def curve_of(believed: Believed, x: int) -> Curve | None:
    """Return x's effect as a curve, taking x to be a cause, unless a line may do as well."""
    task, model = believed.belief.task, believed.models[0]
    population = believed.posterior.population
    y, cause = task.response, believed.seen.at(x)
    if model.straight or cause.labels:
        return None
    tested = doses_of(x, [result for result in believed.results if len(result.do) == 1])
    spanned = task.data[:, x]
    if len(tested) and np.ptp(tested) > np.ptp(spanned):
        spanned = tested if len(np.unique(tested)) > 2 else np.append(tested, np.median(spanned))
    values = _few_across(spanned)
    causing = population[np.flatnonzero(population.ancestors(y)[:, x])].spread(_COMPARED)

    def sums(weights: Floats) -> tuple[Floats, Floats]:
        """Return the typical mean of each row's weighted sum of the effects, and its sd."""
        means, sds = model.contrasts(causing, x, values, weights)
        # The surer hypotheses count, since one with any hidden cause doubts every curve in full.
        return np.median(means, axis=0), np.quantile(sds, 0.1, axis=0)

    each, scales = np.eye(len(values)), [values]
    if cause.log and not believed.seen.at(y).log:  # a line in the lab's units is no curve either
        scales.append(cause.in_own_units(values))
    for scale in scales:
        line = np.vander(scale - scale.mean(), 2)
        bends, errors = sums(each - line @ np.linalg.pinv(line))
        if not (abs(bends) > np.maximum(_SURE * errors, _LEAST_BEND * task.sds[y])).any():
            return None

    models = believed.models if len(tested) else [model]
    answers = np.array([m.contrasts(causing, x, values, each) for m in models])
    answers[:, 1] = np.hypot(answers[:, 1], task.sds[y] / np.sqrt(len(task.data)))
    shifts = np.array([widest(answers[..., place]) for place in range(len(values))])
    rows = np.column_stack([cause.in_own_units(values), own_means(believed, x, shifts)])
    heights = shifts[:, 0]
    share = min(float(np.interp(spanned, values, heights).var() / task.covariance[y, y]), 1.0)
    turns = np.flatnonzero([True, *np.diff(np.diff(heights) > 0), True])
    return Curve(
        shape=_shape(*sums(np.diff(each[turns], axis=0))),
        share=share,
        strength="strong" if share > _STRONG else "moderate" if share > _MODERATE else "weak",
        points=tuple(CurvePoint(*row) for row in rows.tolist()),
        source="experiments" if len(tested) else "observations",
    )


def _few_across(values: Floats) -> Floats:
    """Return all the different values if they are few, or else round ones across the most."""
    if len(levels := np.unique(values)) <= FEW_VALUES:
        return levels
    low, high = np.quantile(levels, [0.025, 0.975])
    decimals = 2 - int(np.ceil(np.log10((high - low) / _POINTS)))
    return np.linspace(low, high, _POINTS).round(decimals) + 0.0


def _shape(steps: Floats, errors: Floats) -> str:
    """Name the steps between a curve's ends, peaks and troughs that are both sure and sizeable."""
    clear = abs(steps) > np.maximum(_SURE * errors, 0.03 * abs(steps).max())
    moves = [move for move, _ in groupby("rises" if s > 0 else "falls" for s in steps[clear])]
    if len(moves) == 1:
        return f"{moves[0]} at an uneven rate"
    return ", then ".join(moves) or "shows no clear trend"
