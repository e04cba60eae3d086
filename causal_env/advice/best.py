"""The best intervention: the belief's among straight effects, or a point of a curve."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from causal_env.advice.advice import Best
from causal_env.advice.effects import Effect
from causal_env.advice.observations import Observations
from causal_env.inference.belief import Belief
from causal_env.inference.belief.improvement import Improvement


def best_of(
    belief: Belief, observations: Observations, effects: Mapping[int, Effect | None]
) -> Best | None:
    """Return what to set, or None if nothing should help."""
    task, costs, found = belief.task, belief.task.costs.copy(), []
    for x, effect in effects.items():
        if effect and effect.curve and costs[x] < np.inf:
            costs[x] = np.inf  # a line would miss a peak between the ends
            for point in effect.curve.points:
                means = np.array([point.mean, point.low, point.high])
                gain, *ends = (task.sign * (means - task.means[task.response])).tolist()
                found.append(Best(task.names[x], point.value, gain, min(ends), max(ends)))
    straight = Improvement(belief.posterior, replace(task, costs=costs)).best()
    for x, value in straight.do.items():
        shown = observations.shown(x, value)
        found.append(Best(task.names[x], shown, straight.gain, straight.low, straight.high))
    best = max((best for best in found if best.gain > 0), key=lambda best: best.gain, default=None)
    if best and observations.counted_state:  # a line may overshoot what a probability can do
        least, most = sorted(task.sign * (end - task.means[task.response]) for end in (0, 1))
        gain, low, high = np.clip([best.gain, best.low, best.high], least, most).tolist()
        return replace(best, gain=gain, low=low, high=high)
    return best
