import itertools
import math
import os
import pickle
import random
import subprocess
import sys
from collections import defaultdict

import networkx as nx
import numpy as np
import pytest

from causal_env.design import hitting_set
from causal_env.design.hedges.min_cost import METHODS, InfeasibleError, min_cost_design
from causal_env.design.solver import search_limit
from causal_env.errors import InputError
from causal_env.graphs.diagram import Diagram

POLYNOMIAL = ("tree", "dominant-costs")
GENERAL = [method for method in METHODS if method not in POLYNOMIAL]
MEDIATED = Diagram("abmy", ["ay", "bm", "my"], ["ab", "am", "by"])


def check(problem, plan, optimum):
    assert problem.identified(plan.experiments)
    assert plan.cost == pytest.approx(problem.price(plan.experiments))
    assert plan.lower_bound <= optimum + 1e-9
    assert plan.optimal == (plan.lower_bound == plan.cost)


@pytest.fixture(scope="module")
def feasible(solved_problems):
    return [(problem, optimum) for problem, optimum in solved_problems if optimum < math.inf]


def test_exact_agrees_with_brute_force(feasible):
    collections = shared = 0
    for problem, optimum in feasible:
        plan = problem.solve()
        check(problem, plan, optimum)
        assert plan.optimal
        collections += len(plan.experiments) > 1
        shared += sum(bool(each.experiment) for each in plan.districts) > len(plan.experiments)
    assert min(collections, shared) > 20


@pytest.mark.parametrize("limit", [{}, {"max_steps": 0}, {"max_steps": 2}, {"time_limit": 0}])
@pytest.mark.parametrize("method", GENERAL)
def test_every_method_identifies_with_a_true_bound(feasible, method, limit):
    for problem, optimum in feasible:
        check(problem, problem.solve(method=method, **limit), optimum)


@pytest.mark.parametrize("method", GENERAL)
def test_a_plan_explains_itself_and_sets_nothing_needless(feasible, method):
    for problem, _ in feasible:
        plan = problem.solve(method=method)
        assert {frozenset(each.district) for each in plan.districts} == problem.districts()
        for each in plan.districts:
            district = frozenset(each.district)
            hedges = problem.hedges(district)
            assert district in problem.served(each.experiment)
            assert each.experiment in (plan.experiments if hedges else [()])
            assert frozenset(each.hedge) in hedges if hedges else each.hedge is None
            assert set(each.forced) == {v for v in range(8) if district | {v} in hedges}
        for experiment in plan.experiments:
            mine = {frozenset(e.district) for e in plan.districts if e.experiment == experiment}
            assert not any(mine <= problem.served({*experiment} - {node}) for node in experiment)


@pytest.mark.parametrize("method", METHODS)
def test_an_infeasible_query_names_a_forbidden_hedge(solved_problems, method):
    infeasible = [problem for problem, optimum in solved_problems if optimum == math.inf]
    assert len(infeasible) > 10
    for problem in infeasible:
        with pytest.raises(InfeasibleError, match="has the hedge") as caught:
            problem.solve(method=method)
        error = pickle.loads(pickle.dumps(caught.value))
        assert frozenset(error.hedge) in problem.hedges(frozenset(error.district))
        assert all(problem.costs[node] == math.inf for node in {*error.hedge} - {*error.district})


def partitions(items):
    if not items:
        yield []
        return
    for rest in partitions(items[1:]):
        yield [[items[0]], *rest]
        for index in range(len(rest)):
            yield [*rest[:index], [items[0], *rest[index]], *rest[index + 1 :]]


def test_the_joint_model_agrees_with_trying_every_grouping(random_problem):
    """Districts that share an experiment are served as if they could not be set themselves."""

    def hedges(diagram, district, without=()):
        """List every minimal hedge: any other than the one found lacks a variable of it."""
        hedge = diagram.find_hedge(district, without)
        rest = (hedges(diagram, district, (*without, v)) for v in hedge or () if v not in district)
        return {hedge}.union(*rest) - {None}

    def together(problem, districts):
        inside = set().union(*districts)
        costs = [math.inf if v in inside else problem.costs[v] for v in problem.diagram.nodes]
        mask = problem.diagram.mask
        obstacles = [mask(hedge) for district in districts for hedge in listed[district]]
        if any(not obstacle & ~mask(inside) for obstacle in obstacles):
            return math.inf
        return hitting_set.cheapest_hitting_set(costs, obstacles).cost

    for seed in range(40):
        problem = random_problem(seed, 13, (4, 5), (0.25, 0.4), prices=range(1, 20))
        listed = {district: hedges(problem.diagram, district) for district in problem.districts()}
        districts = [district for district in listed if listed[district]]
        optimum = min(
            sum(together(problem, group) for group in groups) for groups in partitions(districts)
        )
        plan = problem.solve()
        assert (plan.cost, plan.optimal) == (optimum, True)


def test_merged_experiments_still_serve_their_districts(random_problem):
    for seed in range(150):
        problem = random_problem(seed, 24, (5, 7), (0.2, 0.35), prices=range(1, 20))
        plan = problem.solve(method="greedy", max_steps=0)
        assert all(problem.diagram.serves(e.experiment, e.district) for e in plan.districts)


def test_algorithm_1_is_exact_for_one_district(random_problem):
    for seed in range(30):
        problem = random_problem(seed, 20, (1,), (0.2, 0.4), prices=[0, 0.3, *range(1, 9)])
        problem.treatment = set(problem.diagram.nodes) - set(problem.outcome)
        plan = problem.solve(method="hitting-set")
        assert plan.optimal
        assert plan.cost == pytest.approx(problem.solve().cost)


def cover_diagram(graph):
    """Give each edge a hedge of its two ends and a variable that may not be set."""
    directed, bidirected = [(node, "y") for node in graph], []
    for edge in graph.edges:
        directed.append((edge, edge[0]))
        bidirected += [(edge, "y"), (edge, edge[1]), edge]
    return Diagram([*graph, *graph.edges, "y"], directed, bidirected)


@pytest.mark.parametrize("seed", range(6))
def test_vertex_cover_instances_give_the_minimum_cover(seed):
    graph, rng = nx.gnm_random_graph(22, 45, seed=seed), random.Random(seed)
    weights = {node: rng.randint(1, 1 + 9 * (seed % 2)) for node in graph}
    complement = nx.complement(graph)
    nx.set_node_attributes(complement, weights, "weight")
    _, independent = nx.max_weight_clique(complement)
    costs = weights | dict.fromkeys(graph.edges, math.inf)
    plan = min_cost_design(cover_diagram(graph), graph.nodes, ["y"], costs)
    assert (plan.cost, plan.optimal) == (sum(weights.values()) - independent, True)
    assert all({*edge} & {*plan.experiments[0]} for edge in graph.edges)


def test_trees_agree_with_brute_force(random_problem):
    for seed in range(60):
        problem = random_problem(seed, prices=[0, 0.5, 1, 2, 3, 5])
        causes, confounders = (nx.random_labeled_tree(8, seed=2 * seed + i) for i in (0, 1))
        diagram = Diagram(range(8), nx.bfs_tree(causes, 0).reverse().edges, confounders.edges)
        problem = type(problem)(diagram, range(1, 8), [0], problem.costs)
        plan = problem.solve(method="tree")
        check(problem, plan, problem.optimum())
        assert plan.optimal


def test_dominant_costs_agree_with_brute_force(random_problem):
    for seed in range(60):
        problem = random_problem(seed, outcomes=(1,))
        problem.treatment = set(range(8)) - set(problem.outcome)
        problem.costs = {node: 2**node // 2 for node in range(8)}
        plan = problem.solve(method="dominant-costs")
        check(problem, plan, problem.optimum())
        assert plan.optimal


def test_each_cut_is_the_cheapest_of_its_kind():
    # One hedge, whose directed path runs through d and whose bidirected path runs through c.
    diagram = Diagram("spdcy", ["sd", "dp", "py", "cp"], ["ys", "sc", "cp", "ds"])
    for costs, bidirected, directed in ({"c": 1, "d": 2}, "c", "d"), ({"s": 3}, "s", "s"):
        costs = dict.fromkeys("spdc", 9) | costs
        for method, cut in ("bidirected-cut", bidirected), ("directed-cut", directed):
            plan = min_cost_design(diagram, list("spdc"), ["y"], costs, method=method)
            assert plan.experiments == ((cut,),)


@pytest.mark.parametrize("method", GENERAL)
def test_the_clock_may_run_out_at_any_point(random_problem, monkeypatch, method):
    for outcomes in (1,), (5,):
        problem = random_problem(4, 30, outcomes, (0.3, 0.3), prices=range(5, 20))
        optimum, proven = problem.solve().cost, []
        for ticks in np.geomspace(1, 3000, 25):
            with monkeypatch.context() as patch:
                patch.setattr(search_limit, "monotonic", itertools.count().__next__)
                plan = problem.solve(method=method, time_limit=ticks)
            assert problem.diagram.identifies(problem.treatment, problem.outcome, plan.experiments)
            assert plan.lower_bound <= optimum + 1e-9 <= plan.cost + 1e-9
            proven.append(plan.optimal)
        assert not proven[0]


def test_a_search_cut_short_is_no_dearer_than_setting_the_treatment():
    for seed in range(30):
        rng, pairs = random.Random(seed), list(itertools.combinations(range(60), 2))
        edges = ([pair for pair in pairs if rng.random() < share] for share in (0.4, 0.04))
        diagram, treatment = Diagram(range(60), *edges), rng.sample(range(59), 20)
        costs = {node: rng.randint(1, 10) for node in range(60)}
        plan = min_cost_design(diagram, treatment, [59], costs, time_limit=0)
        assert diagram.identifies(treatment, [59], plan.experiments)
        assert plan.cost <= sum(costs[node] for node in treatment)


STOPPED_PLAN = """
import random, itertools
from causal_env.design.hedges.min_cost import min_cost_design
from causal_env.graphs.diagram import Diagram
rng, names = random.Random(0), [f"v{i}" for i in range(120)]
edges = [[e for e in itertools.combinations(names, 2) if rng.random() < 0.1] for _ in "db"]
for method, split in ("exact", -1), ("exact", -4), ("directed-cut", -4):
    query = Diagram(names, *edges), names[:split], names[split:]
    print(min_cost_design(*query, method=method, time_limit=None, max_steps=5))
"""


def test_a_step_limit_gives_the_same_plan_in_every_process():
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", STOPPED_PLAN],
            env=os.environ | {"PYTHONHASHSEED": seed},
            text=True,
        )
        for seed in "12"
    )
    assert first == second
    assert "optimal=False, method='exact'" in first


@pytest.mark.filterwarnings("error")
def test_a_defaultdict_prices_the_unlisted_variables():
    costs = defaultdict(lambda: math.inf, m=np.float32(5))
    assert min_cost_design(MEDIATED, iter("ab"), ["y"], costs).cost == 5


def test_missing_costs_are_1_and_observation_is_free():
    assert min_cost_design(MEDIATED, ["a", "b"], ["y"], {"a": 5, "b": np.int64(5)}).cost == 1
    plan = min_cost_design(MEDIATED, [], ["y"])
    assert (plan.experiments, plan.cost, plan.optimal) == ((), 0, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"costs": {"a": -1}}, "the cost of 'a' is -1"),
        ({"costs": {"a": math.nan}}, "the cost of 'a' is nan"),
        ({"costs": {"a": "3"}}, "the cost of 'a' is '3'"),
        ({"costs": {"a": np.ones(2)}}, "the cost of 'a' is array"),
        ({"costs": {"a": 10**400}}, "the cost of 'a' is 1000"),
        ({"costs": {"a": None}}, "math.inf to forbid"),
        ({"costs": {"A": 1}}, "in the costs: unknown variable 'A'; did you mean 'a'"),
        ({"costs": [1, 2, 3, 4]}, "must map variables to numbers"),
        ({"method": "gready"}, "did you mean 'greedy'"),
        ({"time_limit": math.nan}, "the time limit is nan"),
        ({"max_steps": -1}, "the step limit is -1"),
        ({"method": "dominant-costs"}, "'m' costs 1 and they sum to 2"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        min_cost_design(MEDIATED, ["a", "b"], ["y"], **options)


@pytest.mark.parametrize(
    ("diagram", "outcome", "message"),
    [
        (
            Diagram("abmy", [*MEDIATED.directed, "ba"], MEDIATED.bidirected),
            "y",
            "the directed edges",
        ),
        (Diagram("abmy", MEDIATED.directed, [*MEDIATED.bidirected, "bm"]), "y", "bidirected edges"),
        (Diagram("xyz", ["xy"], ["xy", "yz"]), "yz", "a district of one variable"),
        (Diagram("xyz", ["xy", "xz"], ["xy", "xz"]), "yz", "both {y} and {z}"),
    ],
)
def test_the_tree_method_says_which_condition_fails(diagram, outcome, message):
    with pytest.raises(InputError, match=message):
        min_cost_design(diagram, set(diagram.nodes) - set(outcome), list(outcome), method="tree")
