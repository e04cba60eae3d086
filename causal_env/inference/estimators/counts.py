"""Back-door adjustment by smoothed counts, for discrete data.

Counting Y within each stratum of the back-door set wastes what the graph knows, and many strata
never show the value that an experiment sets. So tables are fitted to a whole DAG in which X has the
reading, X's own table is cut out, and the rest is summed exactly. With unlimited data that equals
the back-door formula. Plain strata serve where the graph may be wrong, or is too dense to sum.
"""

from collections.abc import Sequence

import numpy as np

from causal_env.agent import Task
from causal_env.arrays import Floats
from causal_env.errors import InputError
from causal_env.graphs.equivalence import any_member, essential_graph, local_orientations
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.graphs.readings import Reading, Readings
from causal_env.inference.estimators.base import Estimator, Forecast, Question
from causal_env.inference.estimators.table_sums import TableSums
from causal_env.inference.estimators.tables import DRAWS, count_cells, draw_averaged_tables


class CountsEstimator(Estimator):
    """Smoothed tables, in which rare and unseen states give wide errors."""

    def __init__(self, task: Task, member: PartialDAG) -> None:
        if not task.discrete:
            raise InputError("the estimator 'counts' needs discrete variables; use 'auto'")
        super().__init__(task, member)
        self._columns = task.data.T.astype(np.intp)
        self._sizes = [len(states) for states in task.values]
        self._essential = essential_graph(member)
        self._readings = Readings(member, task.response)
        self._tables = TableSums(self._columns, self._sizes)
        self._parents: dict[int, dict[Reading, list[int]]] = {}
        self._answers: dict[tuple[int, Reading], Floats] = {}

    def distribution(self, x: int, reading: Reading, value: float) -> tuple[Floats, Floats]:
        shares = self._draws(x, reading, value).mean(axis=0)
        return np.arange(len(shares), dtype=float), shares

    def mean_error(self, x: int, reading: Reading, value: float) -> float:
        draws = self._draws(x, reading, value)
        return float(np.std(draws @ np.arange(draws.shape[1]), ddof=1))

    def summarize(self, y: Floats) -> Floats:
        """Return the root of each state's share, whose noise is the same for rare and common."""
        counts = np.bincount(y.astype(np.intp), minlength=self._sizes[self.task.response])
        return np.sqrt((counts + 3 / 8) / len(y))  # Anscombe's offset

    def forecast_all(self, questions: Sequence[Question]) -> Forecast:
        shares = [self._draws(x, r, value) for x, readings, value, _ in questions for r in readings]
        variances = np.array([[[0.25 / q.sample_count]] for q in questions for _ in q.readings])
        roots = np.sqrt(np.array(shares).mT + variances)
        mean = roots.mean(axis=2)
        error = (roots - mean[:, :, None]) / np.sqrt(DRAWS - 1)
        return Forecast(mean, variances * np.eye(mean.shape[1]), error)

    def _draws(self, x: int, reading: Reading, value: float) -> Floats:
        """Return draws of P(Y | do(x = value)), a row each."""
        if reading is None:
            return self._tables.table((self.task.response,))
        if (x, reading) not in self._answers:
            answer = self._by_whole_graph(x, reading)
            self._answers[x, reading] = self._by_strata(x, reading) if answer is None else answer
        return self._answers[x, reading][:, round(value)]

    def _by_whole_graph(self, x: int, reading: Reading) -> Floats | None:
        y = self.task.response
        if self.task.learned or (dag := self._member_with(x, reading)) is None:
            return None
        for parent in dag.parents(x):
            dag.remove(parent, x)
        families = [(*dag.parents(v), v) for v in dag.ancestors(y) if v != x]
        return self._tables.summed(families, (x, y))

    def _member_with(self, x: int, reading: Reading) -> PartialDAG | None:
        """Return a DAG of the class in which x has this reading, if there is one."""
        if x not in self._parents:
            self._parents[x] = {}
            for parents in sorted(local_orientations(self._essential, x), key=len):
                family = PartialDAG.from_edges(self.member.size, [(p, x) for p in parents])
                self._parents[x].setdefault(self._readings.in_dag(family, x), parents)
        if reading not in self._parents[x]:
            return None
        graph, parents = self._essential.copy(), self._parents[x][reading]
        graph.assume([(s, x) if s in parents else (x, s) for s in graph.siblings(x)])
        return any_member(graph)

    def _by_strata(self, x: int, back_door: tuple[int, ...]) -> Floats:
        y, rng = self.task.response, np.random.default_rng([x, *back_door])
        stratum = np.zeros_like(self._columns[y])
        for v in back_door:
            stratum = np.unique(stratum * self._sizes[v] + self._columns[v], return_inverse=True)[1]
        shape = stratum.max() + 1, self._sizes[x], self._sizes[y]
        counts = count_cells([stratum, self._columns[x], self._columns[y]], shape)
        return draw_averaged_tables(counts, rng)
