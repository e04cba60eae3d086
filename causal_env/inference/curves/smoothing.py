"""Gaussian-process regression as ridge regression on groups of features."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from causal_env.arrays import Floats

_ROUNDS = 3
_PRIOR_VARIANCE = 0.3
"""Of a coefficient, as a share of the outcomes' variance, before the data have their say."""


class Smooth(NamedTuple):
    """A fitted regression.

    Attributes
    ----------
    features
        A row for each coefficient, the intercept first, and a column for each observation.
    inverse
        The coefficients' posterior covariance, per unit of residual variance.
    coefficients, fitted
        A row for each feature, and for each observation, with a column for each outcome.
    noise
        The residual variance.
    """

    features: Floats
    inverse: Floats
    coefficients: Floats
    fitted: Floats
    noise: float


def smooth(groups: Sequence[Sequence[Floats]], outcomes: Floats) -> Smooth:
    """Regress the outcomes' columns on blocks of features, shrinking each group as the data ask.

    Each group's prior variance follows MacKay's (1992) updates. They are pulled towards a fixed
    value, or a weak effect would be shrunk to nothing and reported as certain.
    """
    features = np.concatenate([np.ones((1, len(outcomes))), *(b for g in groups for b in g)])
    group = np.repeat(np.arange(len(groups)), [sum(map(len, blocks)) for blocks in groups])
    gram, right = features @ features.T, features @ outcomes
    noise = float(outcomes.var(axis=0).mean()) + 1e-9
    least, start = 1e-3 * noise, _PRIOR_VARIANCE * noise
    variances = np.full(len(groups), start)
    for _ in range(_ROUNDS):
        penalties = noise / variances[group]
        inverse = np.asarray(np.linalg.inv(gram + np.diag(np.append(0, penalties))), float)
        coefficients = inverse @ right
        determined = np.bincount(group, 1 - penalties * inverse.diagonal()[1:], len(groups))
        squares = np.bincount(group, np.mean(coefficients[1:] ** 2, axis=1), len(groups))
        variances = (squares + start) / (determined + 1)
        noise = max((np.sum(outcomes**2) - np.sum(coefficients * right)) / outcomes.size, least)
    return Smooth(features, inverse, coefficients, features.T @ coefficients, float(noise))
