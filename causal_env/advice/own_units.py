"""Turn what the model finds, on its own scales, into the lab's units and labels."""

import numpy as np

from causal_env.advice.believing import Believed
from causal_env.advice.findings import Best
from causal_env.arrays import Floats
from causal_env.inference.belief.improvement import Improvement

_KNOTS = 13


def own_slopes(believed: Believed, x: int, slopes: list[float]) -> list[float]:
    """Give slopes as the change between x's ends: for each unit, or in all between labels."""
    seen = believed.seen
    cause = seen.at(x)
    if not (cause.log or cause.labels or seen.at(seen.response).log):
        return slopes
    low, high = cause.shown_ends
    width = 1.0 if isinstance(low, str) or isinstance(high, str) else high - low
    steps = np.array(cause.ends) - seen.data[:, x].mean()
    starts, ends = own_means(believed, x, np.outer(steps, slopes))
    return [float(change) / width for change in ends - starts]


def best_of(believed: Believed) -> Best | None:
    """Return what to set, or None if nothing should help.

    Experiments are taken at face value if they refute the observations, or the best lies beyond
    these, where a line through them may have levelled off.
    """
    seen, task, posterior = believed.seen, believed.belief.task, believed.posterior.copy()
    best = Improvement(posterior, task).best()
    lows, highs = seen.data.min(axis=0), seen.data.max(axis=0)
    is_beyond = any(not lows[x] <= value <= highs[x] for x, value in best.do.items())
    if is_beyond or any(map(believed.refutes, seen.targets)):
        posterior.model = believed.models[-1]
        best = Improvement(posterior, task).best()
    if not best.do or best.high <= 0:
        return None
    ((x, value),) = best.do.items()
    means = own_means(believed, x, task.sign * np.array([best.gain, best.low, best.high]))
    gains = task.sign * (means - seen.at(seen.response).values.mean())
    return Best(seen.names[x], seen.at(x).shown(value), *gains.tolist())


def own_means(believed: Believed, x: int, shifts: Floats) -> Floats:
    """Return the response's mean for each shift that holding x gives it in the model."""
    seen = believed.seen
    cause, y = seen.data[:, x], seen.data[:, seen.response]
    if not seen.at(seen.response).log:
        means: Floats = y.mean() + shifts
        return means.clip(0, 1) if seen.counted_state else means
    # On a log scale the mean depends on the spread that x leaves (Duan's smearing, 1983).
    knots = np.linspace(cause.min(), cause.max(), _KNOTS)
    population = believed.posterior.population
    heights, _ = believed.models[0].contrasts(population, x, knots, np.eye(_KNOTS))
    part = np.interp(cause, knots, np.median(heights, axis=0))
    return np.asarray(np.exp(y - part + part.mean()).mean() * np.exp(shifts))
