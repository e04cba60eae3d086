"""One warm linear programme over [0, 1] variables, whose rows come and go."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import highspy
import numpy as np

from causal_env.arrays import Bools, Floats

VIOLATION = 1e-4
"""A row that falls short by less is met, and a value this near to 0 or 1 is whole."""

ROWS_AT_ONCE = 300
MAX_IDLE_SOLVES = 10


class Constraint(NamedTuple):
    """The constraint ``sum(x[plus]) - sum(x[minus]) >= least``."""

    plus: tuple[int, ...]
    minus: tuple[int, ...] = ()
    least: int = 1


class Relaxation:
    """The programme. All rows stay in a pool; the solver holds those that matter lately."""

    def __init__(self, costs: Floats) -> None:
        self._costs = costs
        self._columns = np.arange(len(costs), dtype=np.int32)
        self._highs = highspy.Highs()  # type: ignore[no-untyped-call]
        self._highs.setOptionValue("output_flag", False)
        self._highs.setOptionValue("presolve", "off")
        # Devex pricing: exact edge weights cost more to rebuild after each change than they save.
        self._highs.setOptionValue("simplex_dual_edge_weight_strategy", 1)
        self._highs.addVars(len(costs), np.zeros(len(costs)), np.ones(len(costs)))
        self._scale = 1.0
        self._pool: set[Constraint] = set()
        # The pool's entries, row by row.
        self._row = np.empty(0, dtype=np.intp)
        self._column = np.empty(0, dtype=np.intp)
        self._sign = np.empty(0)
        self._least = np.empty(0)
        # The pool's rows that the solver holds, in its order, and how long each has been slack.
        self._held = np.empty(0, dtype=np.intp)
        self._idle = np.empty(0, dtype=np.intp)

    def rescale(self, ceiling: float) -> None:
        """Fit the solver's absolute tolerances to solutions that cost up to `ceiling`."""
        self._scale = ceiling / 1e6
        scaled = np.minimum(self._costs, ceiling) / self._scale
        self._highs.changeColsCost(len(scaled), self._columns, scaled)

    def add(self, rows: Iterable[Constraint]) -> None:
        """Put rows in the pool."""
        new = [row for row in dict.fromkeys(rows) if row not in self._pool]
        if new:
            numbers = np.arange(len(self._pool), len(self._pool) + len(new))
            self._pool.update(new)
            sizes = [len(row.plus) + len(row.minus) for row in new]
            columns = [column for row in new for column in row.plus + row.minus]
            signs = [sign for row in new for sign in [1] * len(row.plus) + [-1] * len(row.minus)]
            self._row = np.append(self._row, np.repeat(numbers, sizes))
            self._column = np.append(self._column, columns)
            self._sign = np.append(self._sign, signs)
            self._least = np.append(self._least, [row.least for row in new])

    def enforce(self, values: Floats) -> bool:
        """Hand the solver the pool's rows that `values` break most; say whether there were any."""
        terms = self._sign * values[self._column]
        shortfall = self._least - np.bincount(self._row, terms, len(self._least))
        broken = np.flatnonzero(shortfall > VIOLATION)
        if not len(broken):
            return False
        self._release_idle_rows()
        sizes = np.bincount(self._row)[broken]
        worst = np.sort(np.argsort(-shortfall[broken] / sizes, kind="stable")[:ROWS_AT_ONCE])
        rows, sizes = broken[worst], sizes[worst]
        wanted = np.zeros(len(self._least), dtype=bool)
        wanted[rows] = True
        entries = wanted[self._row]
        self._highs.addRows(
            len(rows),
            self._least[rows],
            np.full(len(rows), math.inf),
            int(sizes.sum()),
            (np.cumsum(sizes) - sizes).astype(np.int32),
            self._column[entries].astype(np.int32),
            self._sign[entries],
        )
        self._held = np.append(self._held, rows)
        self._idle = np.append(self._idle, np.zeros_like(rows))
        return True

    def _release_idle_rows(self) -> None:
        idle = self._idle > MAX_IDLE_SOLVES
        if idle.sum() > 50:
            self._highs.deleteRows(int(idle.sum()), np.flatnonzero(idle).astype(np.int32))
            self._held, self._idle = self._held[~idle], self._idle[~idle]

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
        slack = np.array(solution.row_value) > self._least[self._held] + VIOLATION
        self._idle = (self._idle + 1) * slack
        # Any multipliers that are not negative give a true bound. Working it out here keeps it
        # true whatever the solver's tolerances, and when it stopped early.
        duals = np.zeros(len(self._least))
        duals[self._held] = np.maximum(solution.row_dual, 0) * self._scale
        charged = np.bincount(self._column, self._sign * duals[self._row], len(low))
        reduced = self._costs - charged
        bound = (duals * self._least).sum() + (reduced * np.where(reduced > 0, low, high)).sum()
        return np.clip(solution.col_value, low, high), float(bound)
