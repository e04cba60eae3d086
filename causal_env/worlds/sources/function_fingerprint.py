"""A fingerprint of a graph's Python functions: their code, and what they return for fixed inputs.

The answers cover what the code cannot show, such as a library's function or a file that is read.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from causal_env.arrays import Floats
from causal_env.errors import InputError
from causal_env.usercode.fingerprints import value_fingerprint
from causal_env.worlds.models.partly_hidden import PartlyHidden
from causal_env.worlds.sources.functions import TRIAL_ROWS, FunctionModel, UserFunction
from causal_env.worlds.sources.named_model import NamedModel


def fingerprint(named: NamedModel) -> str:
    """Return a hash that changes with the graph or with any of its functions."""
    model = named.model.whole if isinstance(named.model, PartlyHidden) else named.model
    assert isinstance(model, FunctionModel)
    parts: list[Any] = [named.names, model.parents]
    if isinstance(named.model, PartlyHidden):
        parts.append(named.model.shown)
    data = model.observe(TRIAL_ROWS, np.random.default_rng(0))
    for mechanism, parents in zip(model.mechanisms, model.parents, strict=True):
        assert isinstance(mechanism, UserFunction)
        answers = [_answer(mechanism, x) for x in _inputs(mechanism, data[:, list(parents)])]
        parts += [mechanism.allowed, mechanism.function, answers]
    return value_fingerprint(parts)


def _inputs(mechanism: UserFunction, causes: Floats) -> Iterator[Floats]:
    """Yield observed causes, then others that only experiments would bring about."""
    rng = np.random.default_rng(0)
    yield causes
    yield rng.permuted(causes, axis=0)
    if not mechanism.states:
        for spread in (3, 100):
            yield causes + spread * causes.std(axis=0) * rng.uniform(-1, 1, causes.shape)


def _answer(mechanism: UserFunction, causes: Floats) -> bytes | None:
    # Single precision hides the last digits, in which machines differ.
    with np.errstate(all="ignore"):
        try:
            values = mechanism.call(causes.astype(np.float32), np.random.default_rng(0))
        except InputError:
            return None
        return np.nan_to_num(values).astype(np.float32).tobytes()
