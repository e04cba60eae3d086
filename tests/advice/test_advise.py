import json
import math
from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.advice import Lab, labs
from causal_env import Agent, IllegalChoiceError, InputError
from causal_env.advice.advisor import advise
from causal_env.cli.advice_text import explain

CHAIN = nx.path_graph(["a", "b", "y"])


@pytest.fixture
def lab():
    world = {"variables": list("aby"), "response": "y", "edges": [["a", "b", 1], ["b", "y", 2]]}
    return Lab(world, np.random.default_rng(0))


@pytest.fixture
def data(lab):
    return lab.sample(300)


def test_following_the_advice_recovers_edges_and_covers_effects():
    counts = Counter()
    for lab in labs(seed=1)[:4]:
        counts.update(lab.judge(lab.follow(1000, 300, ideal=True)[-1]))
    assert counts["recovered"] >= 0.9 * counts["open"] > 0
    assert counts["missed"] <= 0.2 * counts["identified"] > 0
    assert counts["wrong"] == counts["misfits"] == 0


def test_effects_are_unidentified_until_an_experiment_settles_them(lab):
    first, *_, last = lab.follow(300, 200)
    assert (first.effects, first.next.samples) == ({"a": None, "b": None}, 10)
    assert first.probabilities["b", "y"] == pytest.approx(2 / 3, abs=0.08)
    assert first.no_effect == pytest.approx({"a": 2 / 3, "b": 1 / 3}, abs=0.12)
    assert last.directed == (("a", "b"), ("b", "y"))
    assert last.effects["a"].low < 2 < last.effects["a"].high
    assert last.effects["a"].source == "experiments"


def test_a_given_dag_needs_no_experiment_and_if_ideal_gives_the_textbook_interval(lab):
    data = lab.sample(3000)
    advice = advise(data, "y", lab.dag, ideal=True)
    fit, effect = stats.linregress(data.b, data.y), advice.effects["b"]
    assert (advice.next, effect.source) == (None, "observations")
    assert effect.estimate == pytest.approx(fit.slope)
    assert effect.high - effect.low == pytest.approx(2 * 1.96 * fit.stderr, rel=0.01)
    wary = advise(data, "y", lab.dag).effects["b"]
    assert wary.low < effect.low < wary.estimate < effect.high < wary.high


def test_arrows_are_kept_and_their_consequences_drawn(data):
    graph = nx.DiGraph([("y", "b"), ("a", "b"), ("b", "a")])
    advice = advise(data, "y", graph)
    assert set(advice.directed) == {("y", "b"), ("b", "a")}
    assert advice.effects["a"].estimate == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a -> b -> y -> a", "cycle"),
        ("a <-> y", "causal-env design"),
        ("a -- b", "the response 'y' is not in this graph"),
        ("a -> z", "unknown variable 'z'"),
    ],
)
def test_a_graph_that_allows_no_dag_is_refused(text, message, data, tmp_path):
    (tmp_path / "g.txt").write_text(f"pdag {{ {text} }}")
    with pytest.raises(InputError, match=f"g.txt.*{message}"):
        advise(data, "y", tmp_path / "g.txt")


def test_the_order_of_rows_and_columns_does_not_matter(lab, data):
    done = pd.concat([lab.experiment("a", 2, 4), lab.experiment("b", -2, 3)])
    shuffled = [table.sample(frac=1, random_state=0).iloc[:, ::-1] for table in (data, done)]
    assert advise(data, "y", CHAIN, None, done) == advise(
        shuffled[0], "y", CHAIN, None, shuffled[1]
    )


def test_the_budget_counts_the_experiments_so_far(lab):
    lab.costs = {"a": 2, "b": math.inf}
    assert [advice.spent for advice in lab.follow(300, 2, budget=1.9)] == [0]
    assert [advice.spent for advice in lab.follow(300, 4, budget=3)] == [0, 2]


class Insists(Agent):
    def choose(self, budget):
        return {0: self.task.values[0].high}


@pytest.mark.parametrize("agent", ["bayes", "aci", "min-cost", "random", Insists])
def test_the_advice_ends_however_little_the_experiments_tell(agent, lab):
    lab.dag["a"]["b"]["weight"] = lab.dag["b"]["y"]["weight"] = 0.3
    lab.costs = {"a": 0, "b": 0}
    chosen = [advice.next for advice in lab.follow(100, 2, agent=agent, ideal=True)[:-1]]
    assert 1 <= len(chosen) == len(set(chosen)) <= 4


def test_the_agent_only_chooses(lab, data):
    done = lab.experiment("b", 2, 3)
    bayes, aci = (advise(data, "y", CHAIN, None, done, agent=name) for name in ("bayes", "aci"))
    assert (bayes.probabilities, bayes.effects) == (aci.probabilities, aci.effects)
    with pytest.raises(InputError, match="needs a full-readout"):
        advise(data, "y", CHAIN, agent="entropy-full")
    with pytest.raises(InputError, match="agent: give a name"):
        advise(data, "y", CHAIN, agent=print)
    with pytest.raises(IllegalChoiceError, match="over the 0 left in the budget"):
        advise(data, "y", CHAIN, budget=0, agent=Insists())


def test_a_direction_is_claimed_only_above_90_percent(data):
    chances = []
    for shift in np.linspace(2, 3.5, 7):
        done = pd.DataFrame({"target": "b", "value": 2.0, "y": shift + np.array([-1, 0, 1])})
        advice = advise(data[["b", "y"]], "y", nx.Graph([("b", "y")]), None, done, ideal=True)
        chances.append(advice.probabilities["b", "y"])
        assert (("b", "y") in advice.directed) == (chances[-1] > 0.9)
    assert min(chances) < 0.9 < max(chances)


def test_measured_values_near_one_setting_are_one_experiment(lab, data):
    done = pd.concat([lab.experiment("b", value, 1) for value in (1.98, 2, 2.03, -2, -2.01)])
    assert advise(data, "y", CHAIN, experiments=done).spent == 2


def test_a_rounded_copy_of_a_column_is_named(data):
    advice = advise(data.assign(cm=(2.54 * data.a).round(1)), "y", nx.path_graph(["cm", *CHAIN]))
    assert any("over 99.9% of each of a, cm." in warning for warning in advice.warnings)


def test_observations_that_contradict_the_graph_are_named(data):
    advice = advise(data, "y", nx.Graph({"a": [], "b": ["y"]}))
    assert any("contradict the graph" in warning for warning in advice.warnings)


def test_randomized_and_unknown_values_are_one_experiment(lab, data):
    rows = lab.sample(200)
    done = pd.DataFrame({"target": "a", "value": rows.a + 2, "y": rows.y + 4})
    for table, ideal in [(done, False), (done.assign(value="unknown"), True)]:
        advice = advise(data, "y", CHAIN, experiments=table, ideal=ideal)
        assert (advice.spent, advice.directed) == (1, (("a", "b"), ("b", "y")))


def test_without_a_graph_every_arrow_and_every_absence_has_a_probability(lab, data):
    data["c"] = np.random.default_rng(1).normal(size=len(data))
    advice = advise(data, "y")
    assert advice.learned and not advice.warnings
    assert advice.undirected == (("a", "b"), ("b", "y"))
    assert 0.8 < advice.no_effect["c"] <= 0.9
    later = advise(data, "y", experiments=lab.experiment("a", np.resize([2, -2], 40), 40))
    assert later.no_effect["a"] < 0.05
    assert {edge for edge, p in later.probabilities.items() if p > 0.6} == {("a", "b"), ("b", "y")}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda d: d.assign(b=0.1), "column 'b' .* never varying"),
        (lambda d: d.assign(y=d.a - 3 * d.b), "'y' is an exact linear function of 'a', 'b'"),
        (lambda d: d.head(4), "too few rows: column 'y' has 4 values"),
        (lambda d: d.assign(a=d.a * 1e200), "column 'a' reaches"),
        (lambda d: d.drop(columns="y"), "no column is named 'y'"),
    ],
)
def test_bad_observations_are_refused_by_column(spoil, message, data):
    with pytest.raises(InputError, match=message):
        advise(spoil(data), "y", CHAIN)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["z", 1, 1], "row 1, column 'target': unknown variable 'z'"),
        (["y", 1, 1], "'y' is the response"),
        (["a + b", 1, 1], "row 1, column 'value': 2 targets need 2 values"),
        (["a + A", "1 + 2", 1], "'a' is named twice"),
        (["a", 1, "few"], "row 1, column 'y': 'few' is not a finite number"),
    ],
)
def test_bad_experiments_are_refused_by_row(row, message, data):
    done = pd.DataFrame([["a", 1, 1], row], columns=["target", "value", "y"])
    with pytest.raises(InputError, match=message):
        advise(data, "y", CHAIN, experiments=done)


def test_the_command_prints_json_and_changes_no_file(cli, lab, data, tmp_path):
    data.to_csv(tmp_path / "data.csv", index=False)
    lab.experiment("b", 2, 100).to_csv(tmp_path / "done.csv", index=False)
    (tmp_path / "graph.txt").write_text("pdag { a -- b -- y }")
    (tmp_path / "costs.csv").write_text("variable;cost\nA;2,5\nb;1\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    options = [
        "--graph",
        "graph.txt",
        "--costs",
        "costs.csv",
        "--experiments",
        "done.csv",
        "--json",
    ]
    printed = json.loads(cli("advise", "data.csv", "--response", "Y", *options).stdout)
    ends = sorted(printed["next"].pop(key) for key in ("value", "contrast"))
    assert ends == pytest.approx([-2, 2], abs=0.3)
    assert printed["next"] == {"target": "a", "cost": 2.5, "samples": 100}
    assert (printed["directed"], printed["undirected"]) == ([["b", "y"]], [["a", "b"]])
    assert printed["effects"]["a"] is None
    assert list(printed["effects"]["b"]) == ["estimate", "low", "high", "source"]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_text_names_the_experiment_and_each_effect(lab, data):
    advice = advise(data, "y", CHAIN, experiments=lab.experiment("b", 2, 100))
    text, effect = explain(advice), advice.effects["b"]
    assert text.startswith(f"Next: hold a at {advice.next.value:g} for half of 100 samples and at")
    assert f"<td>{effect.low:.1f} to {effect.high:.1f}</td><td>experiments" in advice._repr_html_()
    assert f"{effect.low:.1f} to {effect.high:.1f}" in text
    assert "b -> y (>99%)" in text


def test_untreated_cells_do_not_clear_mek(shared):
    raw = pd.read_csv(shared / "data/sachs/sachs.2005.continuous.txt", sep="\t")
    advice = advise(raw[:1755], "erk")
    assert advice.no_effect["mek"] <= 0.9 and advice.effects["mek"] is None


def test_it_runs_on_the_sachs_measurements(shared):
    raw = pd.read_csv(shared / "data/sachs/sachs.2005.continuous.txt", sep="\t")
    assert any("do not look linear" in warning for warning in advise(raw, "erk").warnings)
    logged = np.log(raw)
    done = logged[4199:4998].assign(target="mek", value=logged.mek[4199:4998].mean())
    advice = advise(logged[:1755], "Erk", experiments=done)
    assert len(advice.effects) == 10
    assert {"akt", "erk"} in map(set, advice.directed + advice.undirected)
