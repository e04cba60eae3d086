"""The mean gain of an intervention as the observations predict it, with no form assumed.

A Gaussian process regresses Y on the targets and their parents, and is averaged over the parents'
observed values: the back-door adjustment. Far from the data it falls back to no gain, with the
uncertainty that it started with.
"""

from itertools import product

import numpy as np

from causal_env.agent import Task
from causal_env.arrays import Floats
from causal_env.inference.optimizers.optimizing_agent import promising_sets
from causal_env.inference.optimizers.response_surface import (
    ResponseSurface,
    gains,
    squared_distances,
)

MAX_ROWS = 300
_LENGTHS = (0.5, 1.0, 2.0, 4.0)
"""In sds of each regressor."""
_SIGNAL_SHARES = np.array([0.1, 0.3, 0.5, 0.7, 0.9])


def adjusted_surfaces(task: Task) -> list[ResponseSurface]:
    """Return a surface for each set that can be best, started from its `adjusted_curve` if any."""
    surfaces = [ResponseSurface(task, one) for one in promising_sets(task) if one]
    for surface in surfaces:
        if predicted := adjusted_curve(task, surface.targets, surface.settings):
            surface.start_from(*predicted)
    return surfaces


def adjusted_curve(
    task: Task, targets: tuple[int, ...], settings: Floats
) -> tuple[Floats, Floats] | None:
    """Return the gain at each setting and its standard error, in sds of Y.

    None means that adjusting for the parents does not identify the effect.
    """
    from scipy.linalg import cholesky, solve_triangular

    diagram = task.diagram
    if not diagram or any(map(diagram.siblings, targets)):
        return None
    parents = sorted({p for v in targets for p in diagram.parents(v)}.difference(targets))
    if not set(targets).isdisjoint(diagram.ancestors(parents)):
        return None
    sds = np.where(task.sds > 0, task.sds, 1)
    data, y = task.data[:MAX_ROWS] / sds, gains(task, task.data[:MAX_ROWS, task.response])
    x, context = data[:, list(targets)], data[:, parents]
    apart, contexts_apart = squared_distances(x, x), squared_distances(context, context)

    def fitted(length: float, share: float) -> tuple[float, float, float, Floats]:
        kernel = share * np.exp(-(apart + contexts_apart) / (2 * length**2))
        root = cholesky(kernel + (1 - share) * np.eye(len(y)), lower=True)
        surprise = solve_triangular(root, y, lower=True)
        return -surprise @ surprise / 2 - np.log(root.diagonal()).sum(), length, share, root

    fits = (fitted(*choice) for choice in product(_LENGTHS, _SIGNAL_SHARES))
    _, length, share, root = max(fits, key=lambda fit: fit[0])
    alike = np.exp(-contexts_apart / (2 * length**2)).mean(axis=1)
    near = np.exp(-squared_distances(x, settings / sds[list(targets)]) / (2 * length**2))
    reach = solve_triangular(root, share * alike[:, None] * near, lower=True)
    variance = share * alike.mean() - (reach**2).sum(axis=0)
    return solve_triangular(root, y, lower=True) @ reach, np.sqrt(np.maximum(variance, 0))
