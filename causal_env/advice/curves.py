"""A curved effect as advice reports it: a few points, and its shape in words."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from causal_env.arrays import Floats, Integers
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
        The curve's variance over its values, as a share of the response's; at most 1.
    strength
        ``"strong"`` for a share above a quarter, ``"weak"`` below 5%, or else ``"moderate"``.
    points
        The curve at values that span the middle 95% of the observations, or at the tested values
        if only experiments show it.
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
            f"Over these values, the curve's variance is {'at least ' * (self.share == 1)}"
            f"{self.share:.0%} of that of {response}. It rests on {_RESTS_ON[self.source]}."
        )


def curve_of(posterior: CurvePosterior, observed_mean: float, *, chance: bool = False) -> Curve:
    """Summarize what is believed of a curve, given the response's mean in the observations.

    `chance` says that the mean is a probability, which a spline may overshoot.
    """
    values, points = posterior.spline.grid(_POINTS), []
    for value, shift in zip(values.tolist(), posterior.shifts(values), strict=True):
        effect = Effect.of_mixture(*shift, posterior.source)
        means = observed_mean + np.array([effect.estimate, effect.low, effect.high])
        points.append(CurvePoint(value, *(means.clip(0, 1) if chance else means).tolist()))
    share = posterior.share()
    strength = "strong" if share > _STRONG else "moderate" if share > _MODERATE else "weak"
    likeliest = posterior.normals(values)[1][posterior.weights.argmax()]
    heights = np.array([point.mean for point in points])
    # Few samples stand behind each tested value, so steps that go one way are judged together.
    kept = _turns(heights) if posterior.source == "experiments" else np.arange(len(heights))
    shape = _shape(heights[kept], likeliest[np.ix_(kept, kept)])
    return Curve(shape, share, strength, tuple(points), posterior.source)


def _turns(means: Floats) -> Integers:
    """Return the places of the first and last points, and of each peak and trough."""
    return np.flatnonzero([True, *np.diff(np.diff(means) > 0), True])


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
