import importlib.util
import json
import os
import subprocess
import sys
import threading

import cloudpickle
import gymnasium
import networkx as nx
import numpy as np
import pandas as pd
import pytest

from causal_env import InputError, Scenario, load_scenario, run_tournament, set_up
from causal_env.lab.bench import Bench
from causal_env.lab.from_python import scenario_from
from causal_env.worlds.sources.world_fingerprints import world_fingerprints

EDGES = [("u", "x"), ("u", "y"), ("x", "y")]
MANY = {"samples": 20_000, "values": [-2, 2]}

WORLD = """
import networkx as nx
from scipy import stats

SLOPE, CAP, TAGS, NOISE = 2.0, 1e9, {"p", "q", "r"}, stats.norm(0, 1.0)

class Shift:
    def __init__(self, most):
        self.most = most
    def __call__(self, parents, rng, n):
        return rng.normal(parents["u"]).clip(max=self.most)

def capped(x):
    return x.clip(max=CAP)

def y(parents, rng, n):
    return SLOPE * capped(parents["x"]) + len(TAGS) * parents["u"] + NOISE.rvs(n, random_state=rng)

graph = nx.DiGraph()
graph.add_edges_from({("u", "x"), ("u", "y"), ("x", "y")})
graph.add_node("u", mechanism=lambda parents, rng, n: rng.normal(size=n))
graph.add_node("x", mechanism=Shift(1e8))
graph.add_node("y", mechanism=y)
"""


def response_under(scenario, name, value):
    setup = set_up(scenario, 0, 0)
    return Bench(setup).run({setup.world.names.index(name): value}).y


def observations(effect=lambda x: 2 * x, rows=3_000):
    """u confounds x and y, so a fit that only conditions on x is far off."""
    rng = np.random.default_rng(0)
    u = rng.normal(size=rows)
    x = rng.normal(0.7 * u)
    return pd.DataFrame({"u": u, "x": x, "y": rng.normal(5 + effect(x) + u, 0.5)})


def graph_of(**attributes):
    graph = nx.DiGraph(EDGES)
    graph.add_node("u", mechanism=lambda parents, rng, n: rng.normal(size=n))
    graph.add_node("x", mechanism=lambda parents, rng, n: rng.normal(parents["u"]))
    graph.add_node("y", mechanism=lambda p, rng, n: rng.normal(p["x"] ** 2 + p["u"]))
    nx.set_node_attributes(graph, attributes)
    return graph


def test_a_linear_fit_is_least_squares_and_gives_exact_evidence():
    table = observations()
    lab = {**MANY, "evidence": "exact"}
    y = response_under(scenario_from(EDGES, "y", data=table, mechanisms="linear", lab=lab), "x", 2)
    design = np.column_stack([np.ones(len(table)), table.u, table.x])
    (intercept, on_u, on_x), (squares,), *_ = np.linalg.lstsq(design, table.y)
    assert y.mean() == pytest.approx(intercept + on_u * table.u.mean() + on_x * 2)
    assert y.var(ddof=1) == pytest.approx(on_u**2 * table.u.var() + squares / (len(table) - 3))


@pytest.mark.parametrize("effect", [np.square, lambda x: np.sin(2 * x), lambda x: 2 * x])
def test_a_nonlinear_fit_recovers_the_true_effect(effect):
    scenario = scenario_from(
        EDGES, "y", data=observations(effect), mechanisms="nonlinear", lab=MANY
    )
    for value in (-1.5, 0, 0.8):
        y = response_under(scenario, "x", value)
        assert (y.mean(), y.std()) == pytest.approx((5 + effect(value), 1.25**0.5), abs=0.1)


def test_a_nonlinear_fit_finds_an_interaction():
    table = observations(lambda x: 0).eval("y = y + u * x")
    scenario = scenario_from(EDGES, "y", data=table, mechanisms="nonlinear", lab=MANY)
    assert response_under(scenario, "x", -0.8).std() == pytest.approx(np.hypot(0.2, 0.5), abs=0.1)
    assert response_under(scenario, "x", 0.5).std() == pytest.approx(np.hypot(1.5, 0.5), abs=0.1)


def test_a_discrete_fit_matches_the_adjustment_formula():
    table = observations()
    table = table.assign(u=table.u > 0, x=np.where(table.x > 0, 10, 9), y=table.y > 5)
    typed = table.assign(y=np.where(table.y, np.where(table.u, "Yes", "yes"), "no"))
    lab = {"samples": 50_000}
    scenario = scenario_from(EDGES, "y", data=typed, mechanisms="discrete", lab=lab)
    for state, x in enumerate([9, 10]):
        adjusted = table[table.x == x].groupby("u").y.mean() @ table.u.value_counts(normalize=True)
        assert response_under(scenario, "x", state).mean() == pytest.approx(adjusted, abs=0.01)


def test_a_combination_never_seen_follows_the_whole_column():
    table = pd.DataFrame({"u": [0, 0, 1, 1], "x": [0, 0, 0, 1], "y": [1, 1, 1, 0]})
    model = scenario_from(EDGES, "y", data=table, mechanisms="discrete").world.load().model
    assert model.mechanisms[2].probabilities[0, 1].tolist() == [0.25, 0.75]


def test_files_and_objects_give_the_same_fitted_world(tmp_path):
    table = observations(rows=200)
    table[["y", "x", "u"]].rename(columns=str.upper).assign(note="fine").to_csv(tmp_path / "t.csv")
    (tmp_path / "g.dot").write_text("digraph { x -> y; u -> y; u -> x }")
    (tmp_path / "mine.toml").write_text(
        '[world]\nkind = "fitted"\ngraph = "g.dot"\ndata = "t.csv"\nresponse = "Y"\n'
    )
    in_memory = scenario_from(nx.DiGraph(EDGES), "y", data=table, mechanisms="linear")
    first, second = (set_up(s, 0, 0) for s in (load_scenario(tmp_path / "mine.toml"), in_memory))
    assert np.array_equal(first.task.data, second.task.data)


@pytest.mark.parametrize(
    ("dot", "change", "family", "message"),
    [
        ("u -> x -> y -> u", None, "linear", r"g\.dot: the directed edges form the cycle"),
        ("x -> y -> x", None, "linear", r"g\.dot: the directed edges form the cycle"),
        ("u -> x; x -> y [dir=none]", None, "linear", r"g\.dot: .* undirected edges, x -- y"),
        ("u -> x; x -> y [dir=both]", None, "linear", "no hidden causes, .* x <-> y"),
        ("u -> x", None, "linear", "response: unknown variable 'y'"),
        ("z -> y", None, "linear", r"t\.csv, line 1: no column is named 'z'"),
        ("x -> y", lambda t: t.assign(x=t.x.where(t.index != 3)), "linear", "line 5, column 'x'"),
        ("x -> y", lambda t: t.assign(x=1), "linear", "'x' has the same value"),
        ("x -> y", lambda t: t.assign(y=2 * t.x), "nonlinear", "cannot fit 'y': .* no noise"),
        ("u -> y; x -> y", lambda t: t.assign(u=-t.x), "linear", "linear function of the others"),
        ("u -> y; x -> y", lambda t: t[:3], "linear", "need 4 rows, not 3"),
        ("x -> y", lambda t: t[:0], "discrete", "at least 2 rows"),
        ("x -> y", None, "discrete", "'x' has 200 distinct values"),
        ("x -> y", lambda t: t.assign(x=["a", "NA"] * 100), "discrete", "line 3, .* missing"),
        ("x -> y", lambda t: t.assign(x=["AA", "Aa"] * 100), "discrete", "letter case is ignored"),
    ],
)
def test_a_bad_graph_or_table_is_refused_at_once(tmp_path, dot, change, family, message):
    table = observations(rows=200)
    (change(table) if change else table).to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "g.dot").write_text(f"digraph {{ {dot} }}")
    with pytest.raises(InputError, match=message):
        scenario_from(tmp_path / "g.dot", "y", data=tmp_path / "t.csv", mechanisms=family)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"data": observations(rows=10)}, "give either mechanisms"),
        ({"data": np.ones((9, 3)), "mechanisms": "linear"}, "DataFrame, not this ndarray"),
        ({"mechanisms": "linear"}, "also give data"),
        ({}, "a list of edges also needs data"),
    ],
)
def test_edges_need_a_table_and_what_to_do_with_it(keys, message):
    with pytest.raises(InputError, match=message):
        scenario_from(EDGES, "y", **keys)


def test_a_file_must_say_its_kind(tmp_path):
    (tmp_path / "mine.toml").write_text('[world]\npath = "lawn.bif"\nresponse = "grass"\n')
    with pytest.raises(InputError, match='kind = "network"'):
        load_scenario(tmp_path / "mine.toml")


def test_edges_and_costs_may_come_as_networkx_and_pandas_hold_them():
    fit = {"data": observations(rows=10), "mechanisms": "linear"}
    plain = scenario_from(EDGES, "y", costs={"x": 2}, **fit)
    for costs in (pd.Series({"x": 2}), {"x": np.int64(2)}):
        assert (
            scenario_from(nx.DiGraph(EDGES).edges, "y", costs=costs, **fit).dump() == plain.dump()
        )


def test_functions_give_the_closed_form_under_intervention():
    scenario = scenario_from(graph_of(), "y", lab=MANY)
    y = response_under(scenario, "x", 2)
    assert (y.mean(), y.var()) == pytest.approx((4, 2), abs=0.08)
    assert response_under(scenario, "u", 2).mean() == pytest.approx(2**2 + 1 + 2, abs=0.15)


def test_discrete_functions_get_integer_states_on_any_nodes():
    graph = nx.DiGraph([(10, 2)])
    graph.add_node(10, states=3, mechanism=lambda parents, rng, n: rng.integers(3, size=n))
    chance = np.array([0.1, 0.5, 0.9])
    graph.add_node(2, states=2, mechanism=lambda p, rng, n: rng.random(n) < chance[p[10]])
    scenario = scenario_from(graph, 2, costs={10: 3}, lab={"samples": 20_000})
    assert set_up(scenario, 0, 0).task.discrete
    assert response_under(scenario, "10", 2).mean() == pytest.approx(0.9, abs=0.01)


def of_y(function, **more):
    return graph_of(y={"mechanism": function, **more})


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (of_y(lambda p, rng, n: p["z"]), r"'y' failed on line \d+: KeyError: 'z'.*\['u', 'x'\]"),
        (of_y(lambda p: p["x"]), r"called as mechanism\(parents, rng, n\)"),
        (of_y(lambda p, rng, n: rng.normal()), r"'y' returned the shape \(\)"),
        (of_y(lambda p, rng, n: p["x"][:, None]), r"returned the shape \(2500, 1\)"),
        (of_y(lambda p, rng, n: np.log(p["x"])), r"returned nan for u = .*, x = -"),
        (of_y(lambda p, rng, n: np.random.default_rng().normal(p["x"])), "from rng"),
        (of_y(lambda p, rng, n: np.zeros(n)), "'y' has the same value"),
        (of_y(None), "node 'y' has no function"),
        (of_y(len, states=2), "'u' has no states"),
        (of_y(len, states=["a", "b"]), "give states as a count"),
        (of_y(len, values=(2, 1)), r"give values as \(low, high\)"),
        (of_y(threading.Lock().acquire), "cannot be sent to a worker"),
        (graph_of().to_undirected(), "give a networkx DiGraph"),
        (nx.compose(graph_of(), nx.DiGraph([("y", "u")])), "cycle"),
    ],
)
def test_a_bad_function_is_refused_at_once(graph, message):
    with pytest.raises(InputError, match=message):
        scenario_from(graph, "y")


def test_a_function_that_fails_only_in_experiments_is_caught_and_can_be_mended():
    graph = of_y(lambda p, rng, n: rng.normal(np.log(p["x"])))
    graph.add_node("x", mechanism=lambda p, rng, n: rng.lognormal(p["u"]))
    with pytest.raises(InputError, match=r"may set 'x' from -.*values=\(low, high\)"):
        scenario_from(graph, "y")
    graph.add_node("x", values=(0.5, 4))
    setup = set_up(scenario_from(graph, "y"), 0, 0)
    assert setup.task.values[setup.world.names.index("x")] == (0.5, 4)


def test_a_scenario_keeps_its_own_copy_of_the_functions():
    slope = [1.0]
    scenario = scenario_from(of_y(lambda p, rng, n: rng.normal(slope[0] * p["x"])), "y", lab=MANY)
    slope[0] = 100.0
    assert response_under(scenario, "x", 2).mean() == pytest.approx(2, abs=0.05)


SCRIPT = """
import json, sys
from causal_env.lab.from_python import scenario_from
for number, source in enumerate(json.load(sys.stdin)):
    exec(compile(source, f"<cell {number} of {id(sys)}>", "exec"))
    print(scenario_from(graph, "y").dump()["world"]["graph"])
"""


def test_the_fingerprint_follows_the_model_and_not_the_process():
    def fingerprints(hash_seed, *sources):
        return subprocess.run(
            [sys.executable, "-c", SCRIPT],
            input=json.dumps(sources),
            env={**os.environ, "PYTHONHASHSEED": hash_seed},
            capture_output=True,
            text=True,
            check=True,
        ).stdout.split()

    changes = [
        ("= 2.0,", "= 2.0000000001,"),
        ("1e9", "2e9"),
        ("1e8", "2e8"),
        ("max=CAP", "min=-CAP"),
        ("norm(0, 1.0)", "norm(0, 1.1)"),
        ('("x", "y")}', '("x", "y"), ("u", "v")}'),
    ]
    extra_node = '\nif "v" in graph: graph.add_node("v", mechanism=Shift(1))'
    changed = [WORLD.replace(old, new) + extra_node for old, new in changes]
    original, *others = fingerprints("1", WORLD, *changed)
    assert len({original, *others}) == len(changes) + 1
    assert fingerprints("2", "# a comment\n" + WORLD, WORLD) == [original, original]


@pytest.fixture(params=["graph", "file", "fitted"])
def own_scenario(request, tmp_path):
    if request.param == "file":
        (tmp_path / "world.py").write_text(WORLD)
        scenario = scenario_from(tmp_path / "world.py", "y")
        (tmp_path / "world.py").unlink()
        return scenario
    if request.param == "fitted":
        return scenario_from(EDGES, "y", data=observations(rows=300), mechanisms="nonlinear")
    return scenario_from(graph_of(), "y")


def test_a_scenario_survives_storing_changing_and_pickling(own_scenario):
    stored = json.loads(json.dumps(own_scenario.dump()))
    restored = Scenario.restore(stored, own_scenario.files()).changed({"world.costs": "unit"})
    arrived = cloudpickle.loads(cloudpickle.dumps(restored))
    assert arrived.dump() == own_scenario.dump()
    env = gymnasium.make("causal_env:CausalLab-v0", scenario=arrived)
    assert np.array_equal(env.reset(seed=3)[1]["data"], set_up(own_scenario, 3, 0).task.data)
    assert np.array_equal(response_under(arrived, "x", 0.5), response_under(own_scenario, "x", 0.5))


def test_functions_from_a_module_reach_workers_and_guard_a_resumed_run(tmp_path):
    def run(slope, episodes):
        # Workers cannot import this module, as on another machine.
        (tmp_path / "equations.py").write_text(WORLD.replace("= 2.0,", f"= {slope},"))
        spec = importlib.util.spec_from_file_location("equations", tmp_path / "equations.py")
        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(sys.modules, "equations", importlib.util.module_from_spec(spec))
            spec.loader.exec_module(sys.modules["equations"])
            scenario = scenario_from(sys.modules["equations"].graph, "y")
        options = {"episodes": episodes, "workers": 1, "out": tmp_path / "study"}
        return run_tournament(scenarios=[scenario], agents=["aci"], **options).episodes

    run(2.0, episodes=1)
    assert run(2.0, episodes=2).status.tolist() == ["ok", "ok"]
    with pytest.raises(InputError, match="scenario 'mine' has changed"):
        run(2.25, episodes=3)


def test_a_python_file_must_define_a_graph(tmp_path):
    (tmp_path / "world.py").write_text("dag = 1\n")
    with pytest.raises(InputError, match=r"world\.py: no variable is named graph"):
        scenario_from(tmp_path / "world.py", "y")


def test_a_change_that_only_an_experiment_reaches_changes_the_fingerprint(monkeypatch):
    graph = of_y(lambda p, rng, n: rng.normal(p["x"].clip(max=float(os.environ["CAP"]))))
    graph.add_node("x", values=(-20, 20))
    found = []
    for cap in ("15", "15", "16"):
        monkeypatch.setenv("CAP", cap)
        found.append(world_fingerprints(scenario_from(graph, "y").world))
    assert found[0] == found[1] != found[2]
