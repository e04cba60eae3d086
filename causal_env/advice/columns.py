"""A variable of a lab's table, and the way between its own units and the numbers of the model."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from causal_env.agent import Range, States
from causal_env.arrays import Floats
from causal_env.formats.variables import Declared

VariableKind = Literal["amount", "two-state", "category", "batch"]

FEW_VALUES = 12


@dataclass(frozen=True)
class ColumnReading:
    """How a column was read, in the words of the table of variables.

    `values` lists what it may be set to, or is a range such as ``"0..10"``.
    """

    kind: str
    scale: str | None = None
    values: tuple[float | str, ...] | str | None = None


class Levels(States):
    """The few values that an amount or a category may be set to, as the model has them."""

    def far_from(self, observed: Floats) -> float:
        return Range(self.low, self.high).far_from(observed)


@dataclass(frozen=True, eq=False)
class Column:
    """One column, as it was read.

    Attributes
    ----------
    values
        A number for each row in its own units, or NaN for a gap. With `labels`, a label's position.
    log
        Whether it is modelled by its logarithm. A zero counts as half its least positive value.
    scores
        For a category, the number that stands for each label: the response's mean at that level.
    """

    name: str
    kind: VariableKind
    values: Floats = field(repr=False)
    labels: tuple[str, ...] = ()
    declared: Declared = field(default_factory=Declared)
    log: bool = False
    scores: Floats | None = None

    @property
    def is_grouping(self) -> bool:
        """Whether it only sorts the rows into groups."""
        return self.kind in ("category", "batch")

    @cached_property
    def levels(self) -> Floats:
        """Its different values, in order."""
        return np.unique(self.values[~np.isnan(self.values)])

    @cached_property
    def choices(self) -> Floats | None:
        """All the values that it may be set to, if they were listed or are few."""
        if self.labels:
            return self.levels[np.isin(self.levels, self.declared.positions_among(self.labels))]
        if self.declared.values:
            return None if self.declared.is_range else np.array(self.declared.numbers)
        return self.levels if self.has_few_values else None

    @property
    def has_few_values(self) -> bool:
        """Whether it has only a few different values, each repeated."""
        return len(self.levels) <= min(FEW_VALUES, len(self.values) / 3)

    @cached_property
    def ends(self) -> Range:
        """In the model: as declared, or else the mean plus and minus 2 sd, within what was seen."""
        if self.choices is not None:
            ends = self.modelled(self.choices)
        elif self.declared.values:
            ends = self.modelled(np.array(self.declared.numbers))
        else:
            seen = self.modelled(self.values)
            wide = seen.mean() + np.array([-2, 2]) * seen.std()
            rounded = np.array([self._rounded(end) for end in self.in_own_units(wide)])
            ends = self.modelled(rounded.clip(self.levels[0], self.levels[-1]))
        return Range(float(ends.min()), float(ends.max()))

    def allowed(self, tested: Floats) -> Range | Levels:
        """Return what the search for a best value may try, in the model, given the tested ones."""
        if self.choices is not None:
            return Levels(np.unique(self.modelled(self.choices)).tolist())
        reached = self.ends if self.declared.values else [*self.ends, *tested]
        return Range(float(min(reached)), float(max(reached)))

    @property
    def reading(self) -> ColumnReading:
        """How it was read, for the output."""
        if self.labels:
            labels = tuple(self.labels[int(level)] for level in self.levels)
            return ColumnReading("batch" if self.kind == "batch" else "category", None, labels)
        low, high = self._limits
        listed = () if self.choices is None else tuple(self.choices.tolist())
        scale = "log" if self.log else "linear"
        return ColumnReading("amount", scale, listed or f"{low:.12g}..{high:.12g}")

    def modelled(self, values: Floats) -> Floats:
        """Turn values in its own units into the model's."""
        if self.scores is not None:
            return np.interp(values, np.arange(len(self.scores)), self.scores)
        if self.log:
            zero = self.levels[self.levels > 0][0] / 2
            as_zero = values <= (zero if self.levels[0] == 0 else 0)  # no dose lies below none
            return np.log(np.where(as_zero, zero, values))
        return values

    def in_own_units(self, modelled: Floats) -> Floats:
        """Undo `modelled`, for an amount."""
        if not self.log:
            return modelled
        values = np.array([float(f"{value:.4g}") for value in np.exp(modelled)])
        return np.where(modelled == self.modelled(np.zeros(1)), 0, values)

    def shown(self, modelled: float) -> float | str:
        """Give the nearest value that the column could hold, as the lab would write it."""
        if self.choices is not None:
            nearest = self.choices[abs(self.modelled(self.choices) - modelled).argmin()]
            return self.labels[int(nearest)] if self.labels else float(nearest)
        if (at_limit := self.modelled(self._limits) == modelled).any():
            return float(self._limits[at_limit][0])
        return self._rounded(float(self.in_own_units(np.array([modelled]))[0]))

    @property
    def shown_ends(self) -> tuple[float | str, float | str]:
        """Its ends, as the lab would write them."""
        return self.shown(self.ends.low), self.shown(self.ends.high)

    @property
    def _limits(self) -> Floats:
        return np.array(self.declared.numbers or self.levels)[[0, -1]]

    def _rounded(self, value: float) -> float:
        """Keep two digits of the sd, or of the value on a log scale. Whole numbers stay whole."""
        size = value if self.log and value else self.values.std()
        decimals = 1 - math.floor(math.log10(size))
        if (self.levels == self.levels.round()).all():
            decimals = min(decimals, 0)
        return float(round(value, decimals)) + 0.0  # never -0.0
