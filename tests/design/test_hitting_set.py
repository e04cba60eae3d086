import itertools
import math
import random
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp

from causal_env.design import hitting_set
from causal_env.design.hitting_set import cheapest_hitting_set
from causal_env.graphs.bits import mask_of, members


def hits(chosen, obstacles):
    return all(chosen & obstacle for obstacle in obstacles)


def check(found, costs, obstacles, optimum):
    assert hits(found.chosen, obstacles)
    assert not any(hits(found.chosen ^ 1 << member, obstacles) for member in members(found.chosen))
    assert found.cost == math.fsum(costs[member] for member in members(found.chosen))
    assert found.lower_bound <= optimum * (1 + 1e-11)
    if found.optimal:
        assert found.cost == pytest.approx(optimum, rel=1e-11, abs=0)


def by_milp(costs, obstacles):
    rows = [[obstacle >> member & 1 for member in range(len(costs))] for obstacle in obstacles]
    result = milp(
        costs,
        constraints=LinearConstraint(rows, lb=1),
        integrality=np.ones(len(costs)),
        bounds=Bounds(0, 1),
        options={"mip_rel_gap": 0},
    )
    return round(result.fun)


@pytest.mark.parametrize("sizes", [(2,), (2, 3, 4)], ids=["pairs", "mixed"])
@pytest.mark.parametrize(
    "prices",
    [[1], [0, 0.1, 0.2, 0.3, 1, 2.5], [1e-9, 3e-9, 1, 2, 1e9, 1e30], [2e-200, 3e-200, 7e-200]],
    ids=["unit", "fractional", "wide", "tiny"],
)
def test_agrees_with_brute_force(sizes, prices):
    rng = random.Random(1)
    for _ in range(40):
        costs = [math.inf, *rng.choices(prices, k=8)]
        obstacles = [mask_of(rng.sample(range(9), rng.choice(sizes))) for _ in range(16)]
        optimum = min(
            math.fsum(costs[member] for member in members(chosen))
            for chosen in range(0, 2**9, 2)
            if hits(chosen, obstacles)
        )
        found = cheapest_hitting_set(costs, obstacles)
        assert found.optimal
        assert found == cheapest_hitting_set(costs, reversed(obstacles))
        check(found, costs, obstacles, optimum)
        for steps in 0, 1, 3:
            check(
                cheapest_hitting_set(costs, obstacles, max_steps=steps), costs, obstacles, optimum
            )


@pytest.mark.parametrize(("size", "width", "count"), [(50, 2, 130), (30, 3, 90), (110, 3, 90)])
def test_agrees_with_an_integer_programme(size, width, count):
    rng, stopped = random.Random(2), 0
    for _ in range(3):
        costs = rng.choices(range(3, 10), k=size)
        obstacles = [mask_of(rng.sample(range(size), width)) for _ in range(count)]
        optimum = by_milp(costs, obstacles)
        for steps in 1, 5, 70, None:
            found = cheapest_hitting_set(costs, obstacles, max_steps=steps)
            check(found, costs, obstacles, optimum)
            stopped += not found.optimal
        assert found.optimal
    assert stopped


def test_chordal_graphs_need_no_search():
    rng = random.Random(3)
    starts = [rng.uniform(0, 30) for _ in range(90)]
    intervals = nx.interval_graph([(start, start + rng.uniform(0, 4)) for start in starts])
    for graph in nx.random_labeled_tree(300, seed=3), nx.complete_graph(15), intervals:
        obstacles = list(map(mask_of, nx.convert_node_labels_to_integers(graph).edges))
        costs = rng.choices(range(10), k=len(graph))
        found = cheapest_hitting_set(costs, obstacles, max_steps=0)
        assert found.optimal
        check(found, costs, obstacles, by_milp(costs, obstacles))


def test_a_long_odd_cycle():
    size = 201
    found = cheapest_hitting_set([1] * size, map(mask_of, itertools.pairwise([*range(size), 0])))
    assert (found.cost, found.optimal) == ((size + 1) / 2, True)


def test_no_obstacle_costs_nothing_and_a_forbidden_one_is_refused():
    assert cheapest_hitting_set([0, 1], []) == hitting_set.HittingSet(0, 0, 0)
    with pytest.raises(ValueError, match="no allowed member"):
        cheapest_hitting_set([math.inf, 1], [0b01])


def test_forced_and_chordal_problems_do_not_import_the_solver():
    script = (
        "import sys; from causal_env.design.hitting_set import cheapest_hitting_set as solve;"
        "solve([1] * 5, [3, 6, 12, 24]); solve([1] * 5, [1, 4, 7, 28]);"
        "sys.exit('highspy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
