"""The mean gain of an intervention as the observations predict it, with no form assumed.

Y is regressed on the blocks of the targets and of their parents, and averaged over the parents'
observed values: the back-door adjustment. Beyond the data it falls back to no gain.
"""

from itertools import combinations

import numpy as np

from causal_env.agent import Task
from causal_env.arrays import Floats
from causal_env.inference.curves.blocks import Blocks, products
from causal_env.inference.curves.smoothing import smooth
from causal_env.inference.optimizers.optimizing_agent import promising_sets
from causal_env.inference.optimizers.response_surface import ResponseSurface, gains

_FAR_ERROR = 0.2
"""In sds of Y, far from the data. A surface adds this to the doubt that it has of its own."""
_DEPTH = 4
"""Of the products of two variables' blocks."""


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
    diagram = task.diagram
    if not diagram or any(map(diagram.siblings, targets)):
        return None
    parents = sorted({p for v in targets for p in diagram.parents(v)}.difference(targets))
    if not set(targets).isdisjoint(diagram.ancestors(parents)):
        return None
    blocks, pairs = Blocks(task, by_level=True), list(combinations(range(len(targets)), 2))

    def features(values: Floats) -> list[list[Floats]]:
        own = [blocks.at(x, column) for x, column in zip(targets, values.T, strict=True)]
        return [own, [products(own[a], own[b], _DEPTH) for a, b in pairs]]

    observed = features(task.data[:, list(targets)])
    y = gains(task, task.data[:, [task.response]])
    fit = smooth([*observed, [blocks.of(v) for v in parents]], y)
    own, joint = features(settings)
    at = np.vstack([np.ones(len(settings)), *own, *joint])
    used = slice(len(at))
    variance = fit.noise * np.einsum("is,ij,js->s", at, fit.inverse[used, used], at, optimize=True)
    ends = task.data[:, list(targets)].min(axis=0), task.data[:, list(targets)].max(axis=0)
    beyond = (settings - settings.clip(*ends)) / task.scales[list(targets)]
    trust = np.exp(-(beyond**2).sum(axis=1) / 2)
    error = np.sqrt(trust**2 * variance + (1 - trust**2) * _FAR_ERROR**2)
    return trust * (fit.coefficients[used, 0] @ at), error
