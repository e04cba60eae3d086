"""A variable of a lab's table: its kind, and how its values become numbers and words again."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from causal_env.agent import Range
from causal_env.arrays import Floats
from causal_env.formats.labels import label_key

Kind = Literal["amount", "two-state", "category", "identifier", "date"]

_FEW_VALUES = 5


@dataclass(frozen=True, eq=False)
class Column:
    """One column, as it was read.

    Attributes
    ----------
    values
        A number for each row, or NaN for a gap. With `labels`, it is the label's position.
    labels
        The words of a two-state column or a category, if it holds words.
    """

    name: str
    kind: Kind
    values: Floats = field(repr=False)
    labels: tuple[str, ...] = ()

    @property
    def settable(self) -> bool:
        """Whether it may be advised as a target, and has an effect per unit."""
        return self.kind in ("amount", "two-state")

    @cached_property
    def levels(self) -> Floats:
        """Its different values, in order."""
        return np.unique(self.values[~np.isnan(self.values)])

    @property
    def words(self) -> Mapping[str, float]:
        """The number for which each label stands, by its `label_key`."""
        return {label_key(label): float(code) for code, label in enumerate(self.labels)}

    def shown(self, value: float) -> float | str:
        """Give a value as the lab would write it: as its label, if it has one."""
        return self.labels[round(value)] if self.labels else float(value)

    def encoded(self, values: Floats) -> Floats:
        """Turn values into rows of the numeric table.

        A category of k levels takes k - 1 numbers, so that each level may have any mean. They are
        Helmert contrasts, each of one level with all the earlier ones, and so are uncorrelated.
        """
        if self.kind != "category":
            return values[:, None]
        levels, counts = np.unique(self.values, return_counts=True)
        share = counts[1:] / counts.cumsum()[1:]
        return np.asarray((values[:, None] == levels[1:]) - share * (values[:, None] <= levels[1:]))


def advised_range(values: Floats) -> Range:
    """Return the mean plus or minus 2 sd, rounded, and within what was observed."""
    least, most = float(values.min()), float(values.max())
    if len(np.unique(values)) <= _FEW_VALUES:
        return Range(least, most)
    mean, sd = float(values.mean()), float(values.std())
    whole = (values % 1 == 0).all()
    decimals = min(1 - int(np.floor(np.log10(sd))), 0 if whole else 99)
    low, high = (round(mean + shift, decimals) for shift in (-2 * sd, 2 * sd))
    return Range(max(low, least), min(high, most))
