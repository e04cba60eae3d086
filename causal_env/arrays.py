"""Array types, and arrays that are safe to share between agents."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Bools = NDArray[np.bool_]


def frozen(values: ArrayLike) -> Floats:
    """Return a read-only view of the values, which not even ``setflags`` can make writable."""
    return np.asarray(np.ascontiguousarray(values, dtype=np.float64).data.toreadonly())


def standardized(values: Floats) -> Floats:
    """Scale each column to mean 0 and sd 1; a constant one becomes 0."""
    sds = values.std(axis=0)
    return np.asarray((values - values.mean(axis=0)) / np.where(sds > 0, sds, 1), float)


def blocks(table: Floats) -> list[Floats]:
    """Split a table into views of some rows each.

    Working block by block needs no temporary of the table's size, whose fresh pages would cost a
    sixth of an episode's time.
    """
    return [table[first : first + 500] for first in range(0, len(table), 500)]
