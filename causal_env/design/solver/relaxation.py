"""One warm linear programme over [0, 1] variables, which gains rows as the search goes on."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import highspy
import numpy as np

from causal_env.arrays import Bools, Floats

VIOLATION = 1e-4
"""A row that falls short by less is met, and a value this near to 0 or 1 is whole."""


class Constraint(NamedTuple):
    """The constraint ``sum(x[plus]) - sum(x[minus]) >= least``."""

    plus: tuple[int, ...]
    minus: tuple[int, ...] = ()
    least: float = 1


class Relaxation:
    """The programme, with a copy of its rows' entries from which to work out bounds."""

    def __init__(self, costs: Floats) -> None:
        self._costs, self._scale = costs, 1.0
        self._columns = np.arange(len(costs), dtype=np.int32)
        self._highs = highspy.Highs()  # type: ignore[no-untyped-call]
        self._highs.setOptionValue("output_flag", False)
        self._highs.setOptionValue("presolve", "off")
        # Devex pricing: exact edge weights cost more to rebuild after each change than they save.
        self._highs.setOptionValue("simplex_dual_edge_weight_strategy", 1)
        self._highs.addVars(len(costs), np.zeros(len(costs)), np.ones(len(costs)))
        self._rows: set[Constraint] = set()
        self._least = np.empty(0)
        # The entries, row by row.
        self._row = self._column = np.empty(0, dtype=np.intp)
        self._sign = np.empty(0)

    def rescale(self, ceiling: float) -> None:
        """Fit the solver's absolute tolerances to solutions that cost up to `ceiling`."""
        self._scale = ceiling / 1e6
        scaled = np.minimum(self._costs, ceiling) / self._scale
        self._highs.changeColsCost(len(scaled), self._columns, scaled)

    def add(self, rows: Iterable[Constraint]) -> bool:
        """Add the rows that are new, and say whether there were any."""
        new = [row for row in dict.fromkeys(rows) if row not in self._rows]
        if not new:
            return False
        sizes = [len(row.plus) + len(row.minus) for row in new]
        columns = [column for row in new for column in row.plus + row.minus]
        signs = [sign for row in new for sign in [1.0] * len(row.plus) + [-1.0] * len(row.minus)]
        least, most = [row.least for row in new], [math.inf] * len(new)
        starts = np.cumsum(sizes) - sizes
        self._highs.addRows(len(new), least, most, len(columns), starts, columns, signs)
        self._row = np.append(self._row, len(self._rows) + np.arange(len(new)).repeat(sizes))
        self._column = np.append(self._column, columns)
        self._sign = np.append(self._sign, signs)
        self._least = np.append(self._least, least)
        self._rows.update(new)
        return True

    def solve(self, low: Bools, high: Bools, seconds: float) -> tuple[Floats, float]:
        """Return values from `low` to `high`, and a bound on the cost: infinite if nothing fits."""
        highs = self._highs
        highs.changeColsBounds(len(low), self._columns, low.astype(float), high.astype(float))
        highs.setOptionValue("time_limit", highs.getRunTime() + seconds)
        highs.run()
        if highs.getModelStatus() == highspy.HighsModelStatus.kInfeasible:
            return low.astype(float), math.inf
        solution = highs.getSolution()
        if not (solution.value_valid and solution.dual_valid):
            return low.astype(float), float(self._costs[low].sum())
        # Any multipliers that are not negative give a true bound. Working it out here keeps it
        # true whatever the solver's tolerances, and when it stopped early.
        duals = np.maximum(solution.row_dual, 0) * self._scale
        charged = np.bincount(self._column, self._sign * duals[self._row], len(low))
        reduced = self._costs - charged
        bound = (duals * self._least).sum() + (reduced * np.where(reduced > 0, low, high)).sum()
        return np.clip(solution.col_value, low, high), float(bound)
