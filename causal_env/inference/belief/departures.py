"""How far each variable's effect on Y departs from the line that a DAG's regressions give it."""

import numpy as np

from causal_env.agent import Task
from causal_env.arrays import Floats
from causal_env.discovery.sampling import Population
from causal_env.inference.estimators.splines import Splines

_MOST_ROWS = 5000
_MOST_BACK_DOORS = 3
_POINTS = 7


def departures(task: Task, population: Population, slopes: Floats) -> tuple[Floats, Floats]:
    """Compare each variable's line with its curve, adjusted for its likeliest parents.

    A line can be off in two ways. Its slope is wrong if a mediator or a common cause acts through
    a curve, which is a *tilt*. And the effect itself may curve away from any line, which is a
    *bend*. Only as much of a bend counts as exceeds the curve's own error.

    Parameters
    ----------
    slopes
        The lines' slopes, as DAGs by variables. These and the answers are in observed sds.

    Returns
    -------
    tilts, bends
        The root mean square of each, for each variable.
    """
    y, splines = task.response, Splines(task.data, task.response, _MOST_ROWS)
    squares, acts = np.zeros((len(task.names), 2)), population.ancestors(y)
    for x in (x for x in range(len(task.names)) if x != y):
        found, counts = [], []
        for parents in population.parent_sets(x, y, _MOST_BACK_DOORS):
            marks = np.isin(range(len(task.names)), parents)
            theirs = acts[:, x] & (population.arrows[:, :, x] == marks).all(axis=1)
            fit = splines.fit(x, parents)
            tilt = fit.weights[1] - slopes[theirs, x].mean() if theirs.any() else 0.0
            terms = fit.spline.at(fit.spline.grid(_POINTS))[:, 2:]
            errors = (terms @ fit.covariance[2:, 2:] @ terms.T).diagonal()
            bend = max(float(np.mean((terms @ fit.weights[2:]) ** 2 - errors)), 0.0)
            # A bend also moves the slope between the ends, which lie 2 sd from the mean.
            found.append([tilt**2 + bend / 4, bend])
            counts.append(theirs.sum() or 1)
        squares[x] = np.average(found, axis=0, weights=counts)
    tilts, bends = np.sqrt(squares).T.copy()
    return tilts, bends
