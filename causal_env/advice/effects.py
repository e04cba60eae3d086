"""The belief's effects on Y, as advice reports them: once identified, and as curves if curved."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr

from causal_env.advice.believing import IDENTIFIED_ABOVE, Believed, widest
from causal_env.advice.curves import curve_of
from causal_env.advice.experiments import doses_of
from causal_env.advice.findings import ReportedEffect
from causal_env.advice.own_units import own_slopes
from causal_env.arrays import Floats
from causal_env.inference.belief.effect import Source

_NARROW = 0.25
"""In sds of Y for an sd of the variable. An interval this narrow is an answer, even around 0."""
_ONLY_ZERO_ABOVE = 0.975
"""If no effect is this likely, a 95% interval holds nothing else."""
_CHANCE_PER_P = 50
"""Experiments leave no effect at most this many times as likely as their p-value."""


class Conclusion(NamedTuple):
    """A variable's effect, or None while it is unidentified, and the chance that it has none."""

    effect: ReportedEffect | None
    no_effect: float


def conclusions(believed: Believed) -> dict[str, Conclusion]:
    """Judge each variable that has an effect to report."""
    seen, population = believed.seen, believed.posterior.population
    slopes = np.array([model.slopes(population) for model in believed.models])
    return {seen.names[x]: _concluded(believed, x, slopes[..., x]) for x in seen.targets}


def _concluded(believed: Believed, x: int, slopes: Floats) -> Conclusion:
    """Judge x, given each model's means and sds of its slope.

    A likely cause is identified once it was tested, or has a curve, or its sign or back-door set is
    settled. Any other variable is identified if experiments show its effect to be tiny, or a given
    graph leaves it none.
    """
    task, graph_given = believed.belief.task, believed.kept.complete
    dosed = len(doses_of(x, believed.results)) > 0
    source: Source = "experiments" if dosed else "observations"
    none = _chance_of_no_effect(believed, x)
    slopes, curve = slopes if dosed else slopes[:1], None
    if 1 - none > IDENTIFIED_ABOVE:
        curve = curve_of(believed, x)
    elif len(slopes) > 1:
        none = min(none, _CHANCE_PER_P * _p_value(*slopes[1]))
        if 1 - none > IDENTIFIED_ABOVE:  # the experiments show what the graphs do not
            slopes = slopes[1:]

    nothing = Conclusion(ReportedEffect(0.0, 0.0, 0.0, source=source), none)
    if graph_given and none > _ONLY_ZERO_ABOVE:
        return nothing
    estimate, low, high = widest(slopes)
    if 1 - none > IDENTIFIED_ABOVE:
        back_doors = believed.belief.reading_probabilities(x)
        agreed = max(back_doors.values()) > IDENTIFIED_ABOVE or low * high >= 0
        identified = agreed or curve is not None or any(x in r.do for r in believed.results)
    else:
        width = np.ptp(widest(slopes[-1:])) if dosed else np.inf
        identified = width * task.sds[x] < _NARROW * task.sds[task.response]
    if not identified:
        return Conclusion(None, none if graph_given else min(none, IDENTIFIED_ABOVE))
    if none > _ONLY_ZERO_ABOVE:
        return nothing
    estimate, *ends = own_slopes(believed, x, [estimate, low, high])
    return Conclusion(ReportedEffect(estimate, min(ends), max(ends), curve, source), none)


def _p_value(means: Floats, sds: Floats) -> float:
    """Return twice the chance of a slope's less likely sign."""
    positive = float(ndtr(means / sds).mean())
    return 2 * min(positive, 1 - positive)


def _chance_of_no_effect(believed: Believed, x: int) -> float:
    seen = believed.seen
    if seen.names[x] not in seen.roots:
        return believed.belief.reading_probabilities(x).get(None, 0.0)
    if (seen.names[x], seen.names[seen.response]) in believed.kept.arrows:
        return 0.0
    # The belief joins a root to everything. So weigh one mean of Y against one for each level,
    # under Zellner's g-prior.
    rows, levels = len(seen.data), len(seen.at(x).levels)
    unexplained = 1 - np.corrcoef(seen.data[:, x], seen.data[:, seen.response])[0, 1] ** 2
    g = rows / levels
    log_odds = (rows - 1) * np.log1p(g * unexplained) - (rows - levels) * np.log1p(g)
    return float(expit(log_odds / 2))
