import gzip
import subprocess
import sys
from functools import cache, partial

import networkx as nx
import numpy as np
import pytest
from scipy import stats

from causal_env import InputError, load_scenario, set_up
from causal_env.files import UserFile
from causal_env.lab.bench import Bench
from causal_env.lab.from_python import scenario_from
from causal_env.worlds.sources import published
from causal_env.worlds.sources.bif import read_bif

OPEN_EDGES = {
    "asia": 3,
    "child": 10,
    "insurance": 18,
    "pathfinder": 99,
    "ecoli70": 19,
    "magic-niab": 10,
    "magic-irri": 12,
    "arth150": 28,
}
DISCRETE, GAUSSIAN = list(OPEN_EDGES)[:4], list(OPEN_EDGES)[4:]

LAWN = """network lawn {
}
variable rain {
  type discrete [ 2 ] { no, yes };
}
variable hose {
  type discrete [ 2 ] { off, on };
}
variable grass {
  type discrete [ 3 ] { dry, damp, wet };
}
probability ( rain ) {
  table 0.8, 0.2;
}
probability ( hose | rain ) {
  (no) 0.6, 0.4;
  (yes) 0.9, 0.1;
}
probability ( grass | rain, hose ) {
  (no, off) 1.0, 0.0, 0.0;
  (yes, off) 0.1, 0.5, 0.4;
  (no, on) 0.2, 0.6, 0.2;
  (yes, on) 0.0, 0.1, 0.9;
}
"""


@cache
def bif_reader():
    """pgmpy's reader, but for building its grammars once: they take a second for each file."""
    from pgmpy.readwrite import BIFReader

    class Reader(BIFReader):
        get_variable_grammar = staticmethod(cache(partial(BIFReader.get_variable_grammar, None)))
        get_probability_grammar = staticmethod(
            cache(partial(BIFReader.get_probability_grammar, None))
        )

    return Reader


@cache
def pgmpy_model(name):
    """The network as pgmpy itself reads it."""
    pytest.importorskip("pgmpy")
    from pgmpy.models import LinearGaussianBayesianNetwork

    path = published._networks()[name]
    if name in GAUSSIAN:
        return LinearGaussianBayesianNetwork.load(str(path))
    return bif_reader()(string=gzip.decompress(path.read_bytes()).decode()).get_model()


def large_samples(name):
    return set_up(load_scenario(name).changed({"lab.samples": 50_000}), 0, 0)


@pytest.mark.parametrize("name", OPEN_EDGES)
def test_open_edges_stay_while_positions_move_and_names_hide(name):
    first, second = (set_up(load_scenario(name), 0, episode) for episode in range(2))
    assert len(first.goal.open_edges) == len(second.goal.open_edges) == OPEN_EDGES[name]
    assert first.world.names != second.world.names
    assert set(first.task.names).isdisjoint(first.world.names)
    assert f"{len(first.task.names)} " in first.scenario.description
    assert first.task.discrete == (name in DISCRETE)


@pytest.mark.filterwarnings("ignore:`pgmpy:FutureWarning")
@pytest.mark.parametrize("name", DISCRETE)
def test_discrete_experiments_match_exact_inference(name):
    pytest.importorskip("pgmpy")
    from pgmpy.inference import VariableElimination

    setup, reference = large_samples(name), pgmpy_model(name)
    names, y = setup.world.names, setup.task.response
    causes = setup.world.dag.ancestors(y)
    other = next(v for v in range(len(names)) if v not in causes)
    observed = VariableElimination(reference).query([names[y]], show_progress=False).values
    largest_shift = 0
    for x in [*[v for v in causes if v != y][:4], other]:
        # With its incoming edges cut, conditioning on a variable is intervening on it.
        cut = reference.do([names[x]])
        cut.get_cpds(names[x]).values[:] = 1 / len(setup.task.values[x])
        inference = VariableElimination(cut)
        for state in (0, setup.task.values[x][-1]):
            evidence = {names[x]: cut.states[names[x]][state]}
            exact = inference.query([names[y]], evidence, show_progress=False).values
            samples = Bench(setup).run({x: state}).y.astype(int)
            counts = np.bincount(samples, minlength=len(exact))
            low, high = stats.binom.interval(1 - 1e-6, len(samples), exact.clip(0, 1))
            assert ((low <= counts) & (counts <= high)).all(), (names[x], state)
            largest_shift = max(largest_shift, abs(exact - observed).max())
    assert largest_shift > 0.05


@pytest.mark.parametrize("name", GAUSSIAN)
def test_gaussian_experiments_match_the_closed_form(name):
    setup, reference = large_samples(name), pgmpy_model(name)
    names, y = setup.world.names, setup.task.response
    cpds = {cpd.variable: cpd for cpd in reference.get_cpds()}
    order = list(nx.topological_sort(reference))
    for x in set(range(len(names))) - {y}:
        value = setup.task.values[x].high
        means, loadings = {names[x]: value}, {names[x]: np.zeros(len(order))}
        for own_noise, node in zip(np.eye(len(order)), order, strict=True):
            if node != names[x]:
                cpd = cpds[node]
                terms = list(zip(cpd.beta[1:], cpd.evidence, strict=True))
                means[node] = cpd.beta[0] + sum(w * means[p] for w, p in terms)
                loadings[node] = cpd.std * own_noise + sum(w * loadings[p] for w, p in terms)
        samples, sd = Bench(setup).run({x: value}).y, np.linalg.norm(loadings[names[y]])
        assert samples.mean() == pytest.approx(means[names[y]], abs=5 * sd / len(samples) ** 0.5)
        assert samples.std() == pytest.approx(sd, rel=5 / (2 * len(samples)) ** 0.5)


@pytest.mark.parametrize("name", ["child", "pathfinder", "ecoli70"])
def test_a_pgmpy_model_plays_exactly_like_its_file(name):
    from_file = load_scenario(name)
    in_memory = scenario_from(pgmpy_model(name), from_file.world.response, name=name)
    ours, theirs = set_up(from_file, 0, 0), set_up(in_memory, 0, 0)
    assert ours.goal.open_edges == theirs.goal.open_edges
    np.testing.assert_allclose(ours.task.data, theirs.task.data, atol=1e-9)


def test_a_pgmpy_model_is_copied_and_fingerprinted():
    model = pgmpy_model("asia").copy()
    before = scenario_from(model, "dysp")
    assert scenario_from(model.copy(), "dysp").dump() == before.dump()
    model.get_cpds("smoke").values[:] = [0.501, 0.499]
    assert scenario_from(model, "dysp").dump() != before.dump()
    model.remove_cpds("smoke")
    with pytest.raises(InputError, match="no CPD for 'smoke'"):
        scenario_from(model, "dysp")


def test_playing_a_network_never_imports_pgmpy():
    pytest.importorskip("pgmpy")
    code = (
        "import sys, causal_env as c; c.set_up(c.load_scenario('asia'), 0, 0);"
        "sys.exit('pgmpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_network_is_read_once_and_travels_without_pgmpy(monkeypatch):
    scenario = load_scenario("pathfinder")
    monkeypatch.setattr(published, "find_spec", lambda name: None)
    restored = type(scenario).restore(scenario.dump(), scenario.files())
    assert restored.changed({"lab.budget": 1}).world.load() is scenario.world.load()
    with pytest.raises(InputError, match=r'pip install ".\[networks\]"'):
        load_scenario("asia")


def test_an_unknown_network_or_response_gets_a_suggestion():
    with pytest.raises(InputError, match="did you mean 'alarm'"):
        scenario_from("published:alarn", "BP")
    with pytest.raises(InputError, match="response: unknown variable 'dsyp'; did you mean 'dysp'"):
        scenario_from("published:asia", "dsyp")


GRASS_ROWS = LAWN[LAWN.index("(no, off)") : LAWN.rindex("}")]


@pytest.mark.parametrize(
    "text",
    [
        LAWN.replace("\n", "\r\n"),
        LAWN.replace("\n", " "),
        "// saved {by} hand\n" + LAWN.replace("(no) ", "/* dry\n days; */ (no) "),
        LAWN.replace("{ no, yes };", '{ no, yes };\n property "position = (1, 2); {x}" ;'),
        LAWN.replace("( hose | rain )", "( HOSE | Rain )"),
        LAWN.replace("(yes, on)", "default"),
        LAWN.replace("{ off, on }", '{ "off" "on" }').replace(
            "grass | rain, hose", '"grass" "rain" "hose"'
        ),
        LAWN.replace(GRASS_ROWS, "table 1 .2 .1 0  0 .6 .5 .1  0 .2 .4 .9;"),
    ],
)
def test_each_way_to_write_bif_gives_the_same_tables(text):
    tables = read_bif(UserFile("lawn.bif", text.encode()))
    assert tables["grass"].parents == ["rain", "hose"]
    assert tables["hose"].probabilities.tolist() == [[0.6, 0.4], [0.9, 0.1]]
    assert tables["grass"].probabilities.tolist() == [
        [[1, 0, 0], [0.2, 0.6, 0.2]],
        [[0.1, 0.5, 0.4], [0, 0.1, 0.9]],
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("  (yes, on) 0.0, 0.1, 0.9;\n", "", r"line 19: 'grass' has no row for \(yes, on\)"),
        ("(yes, on)", "(yes, off)", "line 23: these probabilities are given twice"),
        ("(yes, on)", "(yse, on)", "line 23: unknown state 'yse'; did you mean 'yes'"),
        ("0.6, 0.4;", "0.6, 0.4", "line 16: expected 2 probabilities"),
        ("0.6, 0.4;", "0.6, 0.5;", r"'hose' has the probabilities \[0.6, 0.5\]"),
        ("0.6, 0.4;", "1.2, -0.2;", "none below 0"),
        ("hose | rain", "hose | rian", "line 15: unknown variable 'rian'"),
        ("[ 3 ]", "[ 2 ]", "line 9: declare 'grass' with its count"),
        ("probability ( rain ) {\n  table 0.8, 0.2;\n}", "", "'rain' has no probability block"),
        ("( rain ) {\n  table", "( rain | grass ) { default", "cycle"),
        ("0.9;\n}", "0.9;", "line 19: this is not BIF"),
        (LAWN, "a,b\n1,2\n", "line 1: this is not BIF"),
        (LAWN, "", "at least 2 variables"),
        (LAWN, '{"cpds": {"a": {"parents": []}}}', "cpds.a.coefficients: this key is required"),
        (LAWN, '{"cpds": ', "line 1: not valid JSON"),
    ],
)
def test_a_bad_network_file_gets_its_place_and_mend(tmp_path, old, new, message):
    (tmp_path / "lawn.bif").write_text(LAWN.replace(old, new))
    with pytest.raises(InputError, match=rf"lawn\.bif.*{message}"):
        scenario_from(tmp_path / "lawn.bif", "grass")
