"""Prepare a table of observations for `causal_env.discovery.scores`."""

import math

import numpy as np

from causal_env.arrays import Floats, standardized
from causal_env.discovery.collinearity import constant_columns
from causal_env.discovery.scores import Scores

_PRIOR_SCALE, _PRIOR_FREEDOM = 2.5, 3
"""BGe's prior expects variances near 1, and correlations of any size, the weak ones included."""
_MOST_CELLS = 20_000
"""A family of discrete variables with a larger table is ruled out."""
_MOST_ROWS_FOR_CURVES = 120
"""A sum of curves is only roughly right, and more rows would take its misfit for further edges."""


def scores_of(
    data: Floats, *, discrete: bool = False, curves: bool = False, weight: float = 1.0
) -> Scores:
    """Prepare the scores of a table. With `curves`, a parent may act through any gentle curve."""
    rows, size = data.shape
    constant = constant_columns(data)
    data = np.where(constant, 0, data) if constant.any() else data
    features = np.zeros((rows, 0)) if discrete else _features(data, curves)
    count = np.arange(features.shape[1] + 1.0)
    counted = min(rows, _MOST_ROWS_FOR_CURVES) if curves else rows
    log_gamma = np.vectorize(math.lgamma)
    prior = _PRIOR_FREEDOM + count + 1
    constants = log_gamma((counted + prior) / 2) - log_gamma(prior / 2)
    constants += (prior + count) / 2 * math.log(_PRIOR_SCALE)
    states = np.ascontiguousarray(data.T if discrete else np.zeros((0, 0)), np.int32)
    slots = 1 << min(max(14, (200 * size**2).bit_length()), 21)
    width = features.shape[1] // size
    gram = features.T @ features * (counted / rows) + _PRIOR_SCALE * np.eye(features.shape[1])
    if width:  # constants would explain one another perfectly, so each counts as unrelated noise
        first = width * np.flatnonzero(constant)
        gram[first, first] += counted
    return Scores(
        gram=gram,
        width=width,
        constants=constants,
        exponents=(counted + prior) / 2,
        states=states,
        sizes=states.max(axis=1, initial=0).astype(np.int64) + 1,
        weight=float(weight),
        keys=np.zeros(slots, np.uint64),
        values=np.zeros(slots),
        members=np.zeros(max(size, features.shape[1]) + 1, np.int64),
        root=np.zeros((len(count), len(count))),
        cells=np.zeros(rows, np.int32),
        counts=np.zeros(_MOST_CELLS * discrete, np.int64),
    )


def _features(data: Floats, curves: bool) -> Floats:
    """Standardize each column, and follow it by bounded bends that are uncorrelated with it."""
    standard = standardized(data)
    if not curves:
        return standard
    bounded = np.tanh(standard / 2)
    powers = np.stack(
        [bounded**0, standard, bounded**2, bounded**3, bounded**4, bounded**5], axis=2
    )
    basis, triangle = np.linalg.qr(powers.transpose(1, 0, 2))
    new = abs(np.diagonal(triangle, axis1=1, axis2=2)) > 1e-8  # few values allow few bends
    scales = np.sqrt(len(data)) * new * np.array([0, 1, 0.5, 0.3, 0.2, 0.2])
    return np.asarray((basis * scales[:, None])[:, :, 1:].transpose(1, 0, 2), float).reshape(
        len(data), -1
    )
