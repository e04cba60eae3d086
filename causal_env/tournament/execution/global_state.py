"""The process-wide random generators: seeded for agents that use them, kept for the caller."""

import hashlib
import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from causal_env.lab.episode_setup import Setup


def seed_global_generators(setup: Setup, agent: str) -> None:
    """Make an episode repeatable even if its agent draws from `random` or ``numpy.random``."""
    key = ascii((setup.seed, setup.scenario.name, setup.episode, agent))
    seed = int.from_bytes(hashlib.sha256(key.encode()).digest()[:4])
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002


@contextmanager
def global_generators_kept() -> Iterator[None]:
    """Undo whatever loading a user's file, or a library, does to the global generators."""
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
