"""Columns of DataFrames and workbooks, whose numbers are numbers already."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from numbers import Real
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from causal_env.arrays import Floats


class TypedCells(Sequence[str]):
    """A column that reads as text where a name is wanted, and gives its numbers untouched.

    Examples
    --------
    >>> cells = TypedCells(np.array([1.234, "forbidden", None], object))
    >>> list(cells), cells.numbers().tolist()
    (['1.234', 'forbidden', ''], [1.234, nan, nan])
    """

    def __init__(self, values: NDArray[Any]) -> None:
        self.values = values

    @property
    def numeric(self) -> bool:
        """Whether the column can hold nothing but numbers."""
        return self.values.dtype.kind in "iuf"

    def numbers(self) -> Floats:
        """Give a copy of the numbers, with NaN for every other cell."""
        if self.numeric:
            return self.values.astype(float)
        return np.array([v if _is_number(v) else np.nan for v in self.values.tolist()], float)

    @cached_property
    def _texts(self) -> tuple[str, ...]:
        return tuple(map(cell_text, self.values.tolist()))

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)

    @overload
    def __getitem__(self, row: int) -> str: ...
    @overload
    def __getitem__(self, row: slice) -> Sequence[str]: ...
    def __getitem__(self, row: int | slice) -> str | Sequence[str]:
        return self._texts[row]


def cell_text(value: object) -> str:
    """Write a value on one line without padding; None and NaN are empty."""
    if value is None or (isinstance(value, float) and np.isnan(value)):
        return ""
    return str(value).replace("\n", " ").strip()


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
