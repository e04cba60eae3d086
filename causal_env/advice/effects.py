"""The belief's effects on Y, as advice reports them: once identified, and as curves if curved."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from causal_env.advice.curvature import Curve, find_curve
from causal_env.agent import Result, Task
from causal_env.inference.belief import Belief
from causal_env.inference.belief.effect import Source

IDENTIFIED_ABOVE = 0.9
"""The probability above which a cause, or an edge's direction, counts as known."""

_ASSOCIATED = 3.0
"""In standard errors of a correlation."""
_REFUTED, _WEAKEST_DOSE = 2.0, 0.6
"""Results refute a curve if they fall this many standard errors short of this share of it."""
_NARROW = 0.25
"""In sds of Y for an sd of the variable. An interval this narrow is an answer, even around 0."""


@dataclass(frozen=True)
class Effect:
    """The change in Y's mean when a variable is raised by one unit, with a 95% interval.

    Attributes
    ----------
    curve
        The effect itself, where it is clearly not straight. The estimate is then only an average
        slope, which may be 0 for a strong effect.
    source
        ``"observations"``, or ``"experiments"`` once the variable has been set.
    """

    estimate: float
    low: float
    high: float
    curve: Curve | None = None
    source: Source = "observations"

    @property
    def is_zero(self) -> bool:
        """Whether the variable is taken to have no effect at all."""
        return self.low == self.high == 0 and not self.curve


def effects_of(
    belief: Belief, variables: Iterable[int], results: Sequence[Result], *, learned: bool
) -> dict[int, Effect | None]:
    """Return each variable's effect, or None while it is unidentified."""
    task, slopes = belief.task, belief.effects()
    sds, tested = np.sqrt(task.covariance.diagonal()), {x for result in results for x in result.do}
    effects: dict[int, Effect | None] = {}
    for x in variables:
        slope, shares = slopes[x], belief.reading_probabilities(x)
        likeliest, none = max(shares, key=shares.__getitem__), shares.get(None, 0.0)
        acts = 1 - none > IDENTIFIED_ABOVE
        curve = _curve(task, x, likeliest) if acts and likeliest is not None else None
        if acts:
            agreed = shares[likeliest] > IDENTIFIED_ABOVE or slope.low * slope.high >= 0
            identified = agreed or x in tested or curve is not None
        elif x in tested:
            identified = (slope.high - slope.low) * sds[x] < _NARROW * sds[task.response]
        elif learned and _associated(task, x):
            # Only colliders clear it, and a hidden cause fakes those, so experiments must agree.
            identified = bool(tested) and none == 1
        else:
            identified = none > IDENTIFIED_ABOVE and slope.low == slope.high == 0
        effect = Effect(slope.estimate, slope.low, slope.high, curve, slope.source)
        effects[x] = effect if identified else None
    return effects


def refuted_curves(
    task: Task, effects: Mapping[int, Effect | None], results: Sequence[Result]
) -> list[int]:
    """Return the variables whose experiments moved Y by clearly less than their curves say.

    Only differences within a batch count, so that no offset can refute a curve.
    """
    refuted = []
    for x, curve in ((x, each.curve) for x, each in effects.items() if each and each.curve):
        values, means = np.array([(point.value, point.mean) for point in curve.points]).T
        expected, seen = [], []
        for result in (result for result in results if set(result.do) == {x}):
            held = result.assigned[x]
            inside = abs(held - np.clip(held, values[0], values[-1])) <= np.ptp(values) / 10
            if inside.any():
                on_curve = np.interp(held[inside], values, means)
                expected.append(on_curve - on_curve.mean())
                seen.append(result.y[inside] - result.y[inside].mean())
        along, y = (np.concatenate([[], *parts]) for parts in (expected, seen))
        error = np.sqrt(task.covariance[task.response, task.response] * (along @ along))
        if along @ y + _REFUTED * error < _WEAKEST_DOSE * (along @ along):
            refuted.append(x)
    return refuted


def chance_of_no_effect(belief: Belief, x: int) -> float:
    """Return the probability that x is no ancestor of the response."""
    return belief.reading_probabilities(x).get(None, 0.0)


def hides_a_curve(belief: Belief, variables: Iterable[int]) -> bool:
    """Return whether Y turns as some variable grows, which a belief in lines doubts is a cause."""
    y, chances = belief.task.response, belief.edge_probabilities()
    causes = {a for (a, b), chance in chances.items() if b == y and chance > 0.25}
    doubted = (x for x in variables if chance_of_no_effect(belief, x) > 1 - IDENTIFIED_ABOVE)
    curves = (_curve(belief.task, x, sorted(causes - {x})) for x in doubted)
    return any(curve and "then" in curve.shape for curve in curves)


def _associated(task: Task, x: int) -> bool:
    cov, y = task.covariance, task.response
    return bool(len(task.data) * cov[x, y] ** 2 > _ASSOCIATED**2 * cov[x, x] * cov[y, y])


def _curve(task: Task, x: int, adjusted: Iterable[int]) -> Curve | None:
    return find_curve(task.data[:, x], task.data[:, task.response], task.data[:, list(adjusted)])
