"""Separate random streams, so that nothing depends on what else was played, or in what order."""

import hashlib
import json

import numpy as np

STREAMS_VERSION = 1
"""Raised whenever a seed would give a different episode."""


def stream(*key: str | int | list[int]) -> np.random.Generator:
    """Return the generator for a key. It is hashed, so no stream reveals another's seed."""
    digest = hashlib.sha256(json.dumps(key).encode()).digest()
    return np.random.Generator(np.random.PCG64(np.frombuffer(digest, "<u4")))
