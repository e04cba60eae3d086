"""Prepare tables of numbers or of states for `causal_env.discovery.scores`."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from causal_env.arrays import Bools, Floats
from causal_env.discovery.collinearity import constant_columns, correlations
from causal_env.discovery.learning import MAX_LEARNED_VARIABLES
from causal_env.discovery.masks import packed
from causal_env.discovery.scores import PRIOR_SCALE, Scores

_MOST_CELLS = 20_000
"""A family of discrete variables with a larger table is ruled out."""


def scores_of(data: Floats, *, discrete: bool = False) -> Scores:
    """Prepare the scores of some observations."""
    if discrete:
        return state_scores(data, np.zeros(data.shape, bool), np.ones(len(data)))
    gram = len(data) * with_constant(correlations(data))
    gram[1:, 1:] += PRIOR_SCALE * np.eye(data.shape[1])
    return number_scores(gram, len(data), data.shape[1])


def with_constant(covariance: Floats) -> Floats:
    """Return the mean products of a constant and of some centred features."""
    products = np.eye(len(covariance) + 1)
    products[1:, 1:] = covariance
    return products


def number_scores(gram: Floats, rows: float, size: int) -> Scores:
    """Prepare the scores of `size` variables, none of which was set, from their products."""
    # Among more variables than can be learned, the edges are given, so few families are ever tried.
    families = 200 * (size**2 if size <= MAX_LEARNED_VARIABLES else size)
    slots = 1 << min(max(16, families.bit_length()), 21)
    most_regressors = len(gram) + size
    return Scores(
        gram=gram,
        rows=float(rows),
        width=(len(gram) - 1) // size,
        targets=packed(np.zeros((0, size), bool)),
        set_grams=np.zeros((0, *gram.shape)),
        set_rows=np.zeros(0),
        states=np.zeros((0, 0), np.int32),
        sizes=np.zeros(0, np.int64),
        row_weights=np.zeros((0, 0), np.float32),
        weight=1.0,
        salt=np.uint64(0),
        keys=np.zeros(slots, np.uint64),
        values=np.zeros(slots),
        parents=np.zeros(2 * size, np.int64),
        members=np.zeros(most_regressors, np.int64),
        root=np.zeros((most_regressors, most_regressors)),
        family_rows=0.0,
        cells=np.zeros(0, np.int32),
        counts=np.zeros(0),
    )


def state_scores(data: Floats, was_set: Bools, weights: Floats) -> Scores:
    """Prepare the scores of states, given the cells that were set and what each row counts."""
    data = np.where(constant_columns(data), 0, data)
    sizes = data.max(axis=0).astype(np.int64) + 1
    left_alone = np.where(was_set, sizes, data)
    states: NDArray[np.int32] = np.ascontiguousarray(np.hstack([data, left_alone]).T, np.int32)
    return replace(
        number_scores(np.eye(1), len(data), len(sizes)),
        states=states,
        sizes=np.concatenate([sizes, sizes + was_set.any(axis=0)]),
        row_weights=np.ascontiguousarray(~was_set.T * weights, np.float32),
        cells=np.zeros(len(data), np.int32),
        counts=np.zeros(_MOST_CELLS),
    )
