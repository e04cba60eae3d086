"""What all code in a process shares: the global random generators, and some settings."""

import hashlib
import os
import random
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

from causal_env.lab.episode_setup import Setup


def seed_global_generators(setup: Setup, stream: str) -> None:
    """Make an episode repeatable even if its agent draws from `random` or ``numpy.random``."""
    key = ascii((setup.seed, setup.scenario.name, setup.episode, stream))
    seed = int.from_bytes(hashlib.sha256(key.encode()).digest()[:4])
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002


@contextmanager
def settings_kept() -> Iterator[None]:
    """Undo what one episode sets for the whole process, and could fail the next agent with."""
    filters = list(warnings.filters)
    limit = sys.getrecursionlimit()
    streams = sys.stdout, sys.stderr
    folder = os.curdir
    with suppress(OSError):  # the working folder may have been deleted
        folder = os.getcwd()  # noqa: PTH109
    try:
        with np.errstate():
            yield
    finally:
        sys.setrecursionlimit(max(limit, sys.getrecursionlimit()))
        with suppress(OSError):
            os.chdir(folder)
        sys.stdout, sys.stderr = streams
        if sys.stderr.closed:
            sys.stdout = sys.stderr = os.fdopen(2, "w", 1, errors="backslashreplace", closefd=False)
        # catch_warnings would do this every time, and so repeat warnings that are shown once.
        if warnings.filters != filters:
            warnings.resetwarnings()
            warnings.filters += filters  # type: ignore[operator]
