import copy
import math

import networkx as nx
import numpy as np
import pytest

from causal_env import RANDOMIZE, InputError, LimitError, load_scenario, set_up
from causal_env.graphs.equivalence import essential_graph
from causal_env.lab.bench import Bench
from causal_env.worlds.models.linear import LinearGaussian
from tests.helpers import file_scenario, rows, setups, share, write_worlds

CHAIN = {
    "variables": ["A", "B", "Y"],
    "response": "Y",
    "edges": [["A", "B", 2], ["B", "Y", -1.5]],
    "intercepts": {"A": 1, "B": -2, "Y": 3},
    "noise_sd": {"A": 1, "B": 0.5, "Y": 2},
}


@pytest.mark.parametrize(("evidence", "tolerance"), [("exact", 1e-9), ("samples", 0.06)])
def test_a_hard_intervention_has_its_closed_form(tmp_path, evidence, tolerance):
    scenario = file_scenario(write_worlds(tmp_path, CHAIN), evidence=evidence, samples=100_000)
    setup = set_up(scenario, 0, 0)
    a, b, y = (setup.world.names.index(name) for name in "ABY")
    before = copy.deepcopy(vars(setup.world.model))
    alone, full = Bench(setup).run({b: 0.7}), Bench(setup, full_readout=True).run({b: 0.7})
    assert alone.data is None
    assert alone.y.mean() == pytest.approx(3 - 1.5 * 0.7, abs=tolerance)
    assert alone.y.var(ddof=1) == pytest.approx(4, abs=tolerance)
    assert (full.data[:, b] == 0.7).all()
    assert np.allclose(full.data[:, y], alone.y)
    assert full.data[:, a].mean() == pytest.approx(1, abs=tolerance)
    assert np.cov(full.data[:, [a, y]].T) == pytest.approx(np.diag([1, 4]), abs=tolerance)
    assert all(np.array_equal(value, vars(setup.world.model)[key]) for key, value in before.items())


def test_joint_interventions_match_the_model_with_its_arrows_cut():
    changes = {"lab.evidence": "exact", "lab.max_targets": 3, "lab.readout": "all"}
    for setup in setups("chordal", 10, changes):
        model, targets = setup.world.model, setup.task.affordable(range(12), math.inf)[:3]
        weights, intercepts, sds = (
            model.weights.copy(),
            model.intercepts.copy(),
            model.noise_sd.copy(),
        )
        weights[:, targets], intercepts[targets], sds[targets] = 0, [1, -1, 0.5], 0
        spread = np.linalg.inv(np.eye(12) - weights)
        data = Bench(setup).run(dict(zip(targets, [1, -1, 0.5], strict=True))).data
        assert np.allclose(data.mean(axis=0), intercepts @ spread)
        assert np.allclose(np.cov(data.T), spread.T @ np.diag(sds**2) @ spread)


def test_randomized_values_fill_the_range_and_repeats_get_fresh_noise():
    (setup,) = setups("chordal", 1)
    x, bench = setup.task.affordable(range(12), math.inf)[0], Bench(setup)
    first, second = bench.run({x: RANDOMIZE}), bench.run({x: RANDOMIZE})
    assert [first.assigned[x].min(), first.assigned[x].max()] == pytest.approx([-2, 2], abs=0.03)
    assert not np.isin(first.y, second.y).any()
    assert np.array_equal(first.y, Bench(setup).run({x: RANDOMIZE}).y)


@pytest.mark.parametrize(
    ("graph", "has_its_shape"),
    [
        ("erdos-renyi", lambda g: 0 < len(g.edges) < 20),
        ("scale-free", lambda g: len(g.edges) == 1 + 2 + 3 * 6),
        ("chordal", lambda g: nx.is_chordal(g) and max(map(len, nx.find_cliques(g))) <= 4),
        ("tree", nx.is_tree),
        ("star", lambda g: nx.is_isomorphic(g, nx.star_graph(8))),
        ("line", lambda g: nx.is_isomorphic(g, nx.path_graph(9))),
        ("complete", lambda g: len(g.edges) == 36),
    ],
)
def test_sealed_worlds_have_their_shape_unit_variances_and_an_open_edge(graph, has_its_shape):
    for setup in setups("standard", 8, {"world.graph": graph, "world.variables": 9}):
        world = setup.world
        assert has_its_shape(nx.Graph(world.dag.to_networkx()))
        assert np.array_equal(world.model.weights != 0, world.dag.to_matrix())
        assert np.allclose(world.model.sds, 1)
        assert setup.start == essential_graph(world.dag)
        assert setup.goal.open_edges
        assert all(1 <= cost <= 10 for cost in np.delete(world.costs, world.response))


def test_nothing_observable_betrays_a_direction_in_standard():
    right, count = np.zeros(3), 0
    for setup in setups("standard", 300, {"lab.observations": 500}):
        covariance = setup.task.covariance
        r_squared = 1 - 1 / (np.linalg.inv(covariance).diagonal() * covariance.diagonal())
        keys = np.array([covariance.diagonal(), r_squared, np.arange(30)])
        right += sum(keys[:, a] < keys[:, b] for a, b in setup.goal.open_edges)
        count += len(setup.goal.open_edges)
    assert (np.maximum(right, count - right) / count <= 0.68).all()


def test_variances_betray_the_paper_scenario():
    assert share(rows(setups("paper", 100), "variance-sort"), "recovered") > 0.8


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"edges": [*CHAIN["edges"], ["Y", "A", 1]]}, "cycle A -> B -> Y -> A"),
        ({"edges": [["A", "A", 1]]}, "A -> A is a self-loop"),
        ({"edges": [["A", "b", 1]]}, "unknown variable 'b'; did you mean 'B'"),
        ({"edges": [["A", "B", 1], ["A", "B", 2]]}, "listed twice"),
        ({"edges": [["A", "B", math.nan]]}, "finite number"),
        ({"costs": {"A": -1}}, "costs.A: a cost is a number from 0 up"),
        ({"costs": {"A": math.nan}}, "costs.A: a cost is a number from 0 up"),
        ({"costs": {"Z": 1}}, "costs: unknown variable 'Z'"),
        ({"response": "Z"}, "response: unknown variable"),
        ({"edges": [["A", "B"]]}, r"write each as \[cause, effect, weight\]"),
        ({"intercepts": 1e9}, "within a million sd"),
        ({"noise_sd": 1e200}, "change its unit"),
        ({"noise": 1}, "unknown key 'noise'; did you mean 'noise_sd'"),
        ({"variables": ["A", "A", "Y"]}, "'A' is listed twice"),
    ],
)
def test_a_bad_world_gets_its_line_and_cause(tmp_path, change, message):
    with pytest.raises(InputError, match=f"worlds.jsonl, line 2: .*{message}"):
        file_scenario(write_worlds(tmp_path, CHAIN, CHAIN | change))


def test_a_null_cost_forbids_and_a_missing_one_is_1(tmp_path):
    (setup,) = setups(file_scenario(write_worlds(tmp_path, CHAIN | {"costs": {"A": None}})), 1)
    costs = dict(zip(setup.world.names, setup.task.costs, strict=True))
    assert costs == {"A": math.inf, "B": 1, "Y": math.inf}


def test_a_component_past_the_limit_is_refused():
    with pytest.raises(LimitError, match=r"'complete', episode 0: .* 15 variables"):
        set_up(load_scenario("complete").changed({"world.variables": 40}), 0, 0)


def test_a_large_sparse_model_matches_its_matrices():
    rng, size = np.random.default_rng(0), 1001
    weights = np.triu(rng.normal(0, 0.5, (size, size)) * (rng.random((size, size)) < 0.004), 1)
    model = LinearGaussian(weights, rng.normal(size=size), rng.uniform(0.5, 2, size))
    model = model.reordered(rng.permutation(size))
    effects = np.linalg.inv(np.eye(size) - model.weights)
    noise = np.random.default_rng(1).standard_normal((20, size)) * model.noise_sd
    assert np.allclose(model.effects, effects)
    data = model.observe(20, np.random.default_rng(1))
    assert np.allclose(data, (model.intercepts + noise) @ effects)
