"""A curved effect as advice reports it: a few points, and its shape in words."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from causal_env.arrays import Floats
from causal_env.inference.belief.curve_posterior import CurvePosterior
from causal_env.inference.belief.effect import Effect, Source

_STRONG, _MODERATE = 0.25, 0.05
_POINTS = 7
_RESTS_ON = {
    "observations": "the observations alone",
    "experiments": "the observations and the experiments together",
}


@dataclass(frozen=True)
class CurvePoint:
    """The response's mean when the cause is held at a value, with a 95% interval."""

    value: float
    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Curve:
    """A curved effect.

    Attributes
    ----------
    shape
        What the response does as the cause grows, such as ``"falls, then rises"``.
    share
        The curve's variance over the observed values, as a share of the response's; at most 1.
    strength
        ``"strong"`` for a share above a quarter, ``"weak"`` below 5%, or else ``"moderate"``.
    points
        The curve at values that span the middle 95% of the observations.
    source
        ``"observations"``, or ``"experiments"`` once the cause has been set alone to known values.
    """

    shape: str
    share: float
    strength: str
    points: tuple[CurvePoint, ...]
    source: Source

    def describe(self, cause: str, response: str) -> str:
        """Put the curve in a sentence."""
        return (
            f"{cause} has a {self.strength}, curved effect: as it grows, {response} {self.shape}. "
            f"The curve accounts for {self.share:.0%} of the variance of {response}, and rests "
            f"on {_RESTS_ON[self.source]}."
        )


def curve_of(posterior: CurvePosterior, observed_mean: float) -> Curve:
    """Summarize what is believed of a curve, given the response's mean in the observations."""
    values, points = posterior.spline.grid(_POINTS), []
    for value, shift in zip(values.tolist(), posterior.shifts(values), strict=True):
        effect = Effect.of_mixture(*shift, posterior.source)
        means = (observed_mean + each for each in (effect.estimate, effect.low, effect.high))
        points.append(CurvePoint(value, *means))
    share = posterior.share()
    strength = "strong" if share > _STRONG else "moderate" if share > _MODERATE else "weak"
    likeliest = posterior.normals(values)[1][posterior.weights.argmax()]
    shape = _shape(np.array([point.mean for point in points]), likeliest)
    return Curve(shape, share, strength, tuple(points), posterior.source)


def _shape(means: Floats, covariance: Floats) -> str:
    """Name the steps between neighbouring points that are both sure and sizeable."""
    differences = np.diff(np.eye(len(means)), axis=0)
    steps = differences @ means
    errors = np.sqrt((differences @ covariance @ differences.T).diagonal().clip(0))
    clear = abs(steps) > np.maximum(3 * errors, 0.03 * np.ptp(means))
    moves = [move for move, _ in groupby("rises" if s > 0 else "falls" for s in steps[clear])]
    if len(moves) == 1:
        return f"{moves[0]} at an uneven rate"
    return ", then ".join(moves) or "shows no clear trend"
