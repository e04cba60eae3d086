"""Each variable's effect on Y, with an interval that allows for doubt about the graph.

Each reading gives its own regression slope, with a Student t around it. The interval holds the
middle 95% of their mixture, in which each reading weighs its probability.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import stats

from causal_env.advice.curvature import Curve, find_curve
from causal_env.agent import Task
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.graphs.readings import Reading

IDENTIFIED_ABOVE = 0.9
"""The probability above which a reading, or an edge's direction, counts as known."""

_NEGLIGIBLE = 1e-4
_QUANTILES = (np.arange(1020) + 0.5) / 1020  # the 26th is exactly 2.5%


@dataclass(frozen=True)
class Effect:
    """The change in Y's mean when a variable is raised by one unit, with a 95% interval.

    Attributes
    ----------
    curve
        The effect itself, where it is clearly not straight. The estimate is then only an average
        slope, which may be 0 for a strong effect.
    """

    estimate: float
    low: float
    high: float
    curve: Curve | None = None


def effect_of(task: Task, x: int, shares: Mapping[Reading, float], tested: bool) -> Effect | None:
    """Return x's effect, or None while it is unidentified.

    It is identified once one reading is likely enough, or once x was `tested` and the readings
    that remain nearly agree: together they at most double the likeliest one's interval.
    """
    leader = max(shares, key=shares.__getitem__)
    settled = shares[leader] > IDENTIFIED_ABOVE
    if not (settled or tested):
        return None
    kept = [reading for reading in shares if shares[reading] > _NEGLIGIBLE * shares[leader]]
    fits = {reading: _slope_and_error(task, x, reading) for reading in kept}
    standard = stats.t.ppf(_QUANTILES, len(task.data) - max(len(r or ()) for r in kept) - 2)
    points = np.concatenate([slope + error * standard for slope, error in fits.values()])
    weights = np.repeat([shares[reading] for reading in kept], len(standard))
    low, high = np.quantile(points, [0.025, 0.975], weights=weights, method="inverted_cdf").tolist()
    slope, error = fits[leader]
    if not settled and high - low > 2 * (2 * 1.96 * error):
        return None
    curve = None if leader is None else _curve(task, x, leader)
    return Effect(slope, min(low, slope), max(high, slope), curve)


def unlearned_curves(
    task: Task, learned: PartialDAG, effects: Mapping[int, Effect | None]
) -> dict[int, str]:
    """Warn of each variable that a learner of straight lines wrongly cut off from the response."""
    y, warnings = task.response, {}
    causes = [*learned.parents(y), *learned.siblings(y)]
    for x, effect in effects.items():
        cut_off = effect == Effect(0, 0, 0) and y not in learned.possible_ancestors(x)
        if cut_off and x not in causes and (curve := _curve(task, x, causes)):
            name, response = task.names[x], task.names[y]
            warnings[x] = (
                f"{response} has a {curve.strength}, curved relation to {name}: it {curve.shape}. "
                f"Learning a graph finds only straight ones, so the effect of {name} is left "
                "unidentified; give a graph with this edge."
            )
    return warnings


def _curve(task: Task, x: int, adjusted: Iterable[int]) -> Curve | None:
    return find_curve(task.data[:, x], task.data[:, task.response], task.data[:, list(adjusted)])


def _slope_and_error(task: Task, x: int, reading: Reading) -> tuple[float, float]:
    """Return the back-door slope, and a standard error (HC3) that allows for unequal noise."""
    if reading is None:
        return 0.0, 0.0
    columns = [*reading, x]
    basis, triangle = np.linalg.qr(task.data[:, columns] - task.means[columns])
    y = task.data[:, task.response] - task.means[task.response]
    influence = basis[:, -1] / triangle[-1, -1]
    leverage = np.sum(basis**2, axis=1) + 1 / len(y)
    residuals = (y - basis @ (basis.T @ y)) / np.maximum(1 - leverage, 1e-6)
    return float(influence @ y), float(np.linalg.norm(influence * residuals))
