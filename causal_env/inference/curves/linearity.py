"""Whether the observations could come from a linear model, whatever the shape of its noise.

A bent regression proves nothing by itself: with skewed or heavy-tailed noise, a linear model's
regressions bend wherever they run against the true direction. So the data count as linear if
*some* DAG of the class makes every regression straight. Gaussian data, the common case, need no
such search, and a quick look at the variables nearest Y tells them.
"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from causal_env.agent import Task
from causal_env.arrays import Floats, standardized
from causal_env.discovery.collinearity import correlations
from causal_env.graphs.equivalence import essential_graph
from causal_env.graphs.partial_dag import PartialDAG

_SCREENED_ROWS = 1000
_SCREENED_VARIABLES = 12
_SCREEN_SIGMAS = 6.0
_FALSE_TURN_RATE = 1e-3
_LEAST_TURN = 0.35
"""A correlation with a square."""
_LEAST_LEFT = 0.15
"""Skewed common causes can fake a U, but adjusting for them leaves less of it than this."""
_LEAST_ARM = 0.3
"""A correlation within each arm of a U. Skewed noise can bend a line, but seldom turns it back."""
_MOST_ROWS_IF_GUESSED = 5000
_FALSE_ALARM_RATE = 1e-5
_MOST_CAUSES_TO_PAIR = 6
_LEAST_BEND = 0.02
"""The share of the unexplained variance that curves must explain to matter."""
_GUESS_ALLOWANCE = 2.5
"""Without the true graph, an order that is slightly wrong bends a linear model a little."""


def looks_linear(task: Task, member: PartialDAG) -> bool:
    """Judge the variables that could affect Y. `member` is any DAG of the equivalence class.

    Examples
    --------
    >>> from causal_env import load_scenario, set_up
    >>> setups = [set_up(load_scenario(name), 0, 0) for name in ("nongaussian", "nonlinear")]
    >>> [looks_linear(setup.task, setup.world.dag) for setup in setups]
    [True, False]
    """
    if task.exact or _looks_gaussian(task, member):
        return True
    essential = essential_graph(member)
    return some_order_is_straight(task, essential, set(essential.possible_ancestors(task.response)))


def looks_linear_in_some_order(task: Task, graph: PartialDAG) -> bool:
    """Judge all the variables, in a graph whose undirected edges are only a guess."""
    if task.exact:
        return True
    task = replace(task, data=task.data[:_MOST_ROWS_IF_GUESSED])
    everything = set(range(graph.size))
    return not _turns(task) and some_order_is_straight(task, graph, everything, any_order=True)


def _looks_gaussian(task: Task, member: PartialDAG) -> bool:
    """Test that no variable's residual on all the others follows any variable's square or cube."""
    rows, means, covariance = task.data[:_SCREENED_ROWS], task.means, task.covariance
    if member.size > _SCREENED_VARIABLES:
        near = _nearest(member, task.response)
        rows, means, covariance = rows.take(near, 1), means[near], covariance[near].take(near, 1)
    scale = 1 / np.sqrt(covariance.diagonal() + np.finfo(float).tiny)
    precision = np.linalg.inv(covariance * scale * scale[:, None] + 1e-9 * np.eye(len(scale)))
    z = ((rows - means) * scale).astype(np.float32)
    squares = z * z
    # Hermite polynomials: under a Gaussian their variances are 2 and 6, and no line predicts them.
    second, third = z.T @ (squares - 1), z.T @ ((squares - 3) * z)
    scores = np.maximum((precision @ second) ** 2 / 2, (precision @ third) ** 2 / 6)
    scores.flat[:: len(scale) + 1] /= 1 + 6 / precision.diagonal()
    return bool((scores.max(axis=1) / precision.diagonal()).max() < _SCREEN_SIGMAS**2 * len(z))


def _turns(task: Task) -> bool:
    """Return whether some variable follows another's square about as much as the other itself.

    Such a U can be straight when read backwards, and may join the two in no linear graph.
    """
    z, rows = standardized(task.data), len(task.data)
    correlation = z.T @ z / rows
    squares = z * z / (z * z + 4)
    squares = standardized(squares - z * (z * squares).mean(axis=0))
    residuals = standardized(z @ np.linalg.inv(correlation + 1e-6 * np.eye(len(correlation))))
    plain, adjusted = (abs(outcomes.T @ squares) / rows for outcomes in (z, residuals))
    sigmas = np.sqrt(2 * np.log(plain.size / _FALSE_TURN_RATE))
    clear = np.maximum(plain, adjusted) > max(np.tanh(sigmas / rows**0.5), _LEAST_TURN)
    unexplained = adjusted > _LEAST_LEFT * plain
    suspects = np.argwhere(clear & unexplained & (plain > 0.8 * abs(correlation)))
    return any(_has_two_arms(z[:, x], z[:, y]) for y, x in suspects)


def _has_two_arms(x: Floats, y: Floats) -> bool:
    """Return whether y falls in one outer third of x and rises in the other."""
    # An arm needs two values to have a slope, which matters where there are few doses.
    values = np.unique(x)
    low, high = np.quantile(x, [1 / 3, 2 / 3]).clip(values[1], values[-2])
    pairs = np.column_stack([x, y])
    arms = [correlations(pairs[inside])[0, 1] for inside in (x <= low, x >= high)]
    return bool(min(arms) < -_LEAST_ARM and max(arms) > _LEAST_ARM)


def _nearest(dag: PartialDAG, start: int) -> list[int]:
    found = [start]
    for v in found:
        found += [u for u in dag.parents(v) + dag.children(v) if u not in found]
        if len(found) >= _SCREENED_VARIABLES:
            break
    return found[:_SCREENED_VARIABLES]


def some_order_is_straight(
    task: Task, essential: PartialDAG, left: set[int], any_order: bool = False
) -> bool:
    """Keep peeling off a variable that could come last and is straight in its neighbours."""
    powers = {v: _powers(task, v) for v in left}
    bends: dict[int, float] = {}

    def could_come_last(v: int) -> bool:
        siblings = left.intersection(essential.siblings(v))
        return any_order or all(essential.adjacent(a, b) for a, b in combinations(siblings, 2))

    while left:
        for v in filter(could_come_last, left - bends.keys()):
            causes = essential.parents(v) + [s for s in essential.siblings(v) if s in left]
            bends[v] = _bend(
                powers, v, causes, _LEAST_BEND * (_GUESS_ALLOWANCE if any_order else 1)
            )
        last = min(bends, key=bends.__getitem__)
        if bends.pop(last) > 1:
            return False
        left.remove(last)
        for sibling in essential.siblings(last):
            bends.pop(sibling, None)
    return True


def _powers(task: Task, v: int) -> Floats:
    """Return v standardized, then the first four powers of a bounded version of it."""
    z = (task.data[:, v] - task.means[v]) / task.scales[v]
    bounded = z / np.sqrt(z * z + 4)
    square = bounded * bounded
    return np.array([z, bounded, square, square * bounded, square * square])


def _bend(powers: Mapping[int, Floats], v: int, causes: list[int], least: float) -> float:
    """Return how much curves add to v's linear regression; above 1 is both sure and sizeable."""
    if not causes:
        return 0.0
    bent = [powers[c][1:] for c in causes]
    if len(causes) <= _MOST_CAUSES_TO_PAIR:
        bent += [powers[a][1:2] * powers[b][1] for a, b in combinations(causes, 2)]
    outcome = powers[v][:1]
    rows = np.concatenate([np.ones_like(outcome), *(powers[c][:1] for c in causes), *bent, outcome])
    gram = rows @ rows.T
    root = np.linalg.cholesky(gram + np.diag(1e-9 * gram.diagonal() + 1e-12))
    explained = root[-1, 1 + len(causes) :] ** 2
    # Laurent and Massart's bound on the chi-squared quantile spares the import of scipy.
    terms, rarity = len(explained) - 1, -np.log(_FALSE_ALARM_RATE)
    by_chance = (terms + 2 * np.sqrt(terms * rarity) + 2 * rarity) / outcome.size
    return float(explained[:-1].sum() / explained.sum() / max(by_chance, least))
