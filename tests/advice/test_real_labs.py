"""Advice where experiments are not ideal, or refute what the lab believed."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from benchmarks.advice import Lab, Troubles, follow_tunnel, tunnel_table
from causal_env import InputError, advise
from causal_env.advice.choosing import MOST_BATCHES
from causal_env.cli.advice_text import explain

CHAIN = nx.path_graph("aby")


def lab_of(edges, **troubles):
    world = {"variables": list("aby"), "response": "y", "edges": edges}
    return Lab(world, np.random.default_rng(0), Troubles(**troubles))


@pytest.fixture
def lab():
    return lab_of([("a", "b", 1), ("b", "y", 2)])


def both_ends(lab, target, count=60, batch="May"):
    return lab.experiment(target, np.resize([2, -2], count), count).assign(batch=batch)


def test_a_batch_effect_is_not_taken_for_a_cause_and_a_control_reveals_it():
    lab = lab_of([("y", "b", 1), ("b", "a", 1)])
    data, done = lab.sample(300), lab.experiment("b", 2, 100)
    done.y += 1
    assert ("b", "y") in advise(data, "y", CHAIN, None, done[:20], ideal=True).directed
    assert ("b", "y") not in advise(data, "y", CHAIN, None, done).directed
    controls = (lab.sample(100)[["y"]] + 1).assign(target="Control")
    advice = advise(data, "y", CHAIN, None, pd.concat([done, controls]).assign(batch="May"))
    assert (advice.spent, advice.directed) == (1, (("b", "a"), ("y", "b")))


def test_a_batch_makes_two_values_one_experiment(lab):
    data, done = lab.sample(300), both_ends(lab, "b")
    tables = [done, done.drop(columns="batch"), done.assign(batch=["may ", "MAY"] * 30)]
    tables.append(done.assign(batch=["May"] * 20 + ["June"] * 20 + [None] * 20))
    assert [advise(data, "y", CHAIN, None, table).spent for table in tables] == [1, 2, 1, 4]


@pytest.mark.parametrize("value_only", [False, True])
def test_free_experiments_that_tell_little_still_come_to_an_end(value_only):
    lab = lab_of([("a", "b", 0.5), ("b", "y", 0.5)], value_only=value_only)
    lab.costs = {"a": 0, "b": 0}
    chosen = [advice.next for advice in lab.follow(100, 2)[:-1]]
    assert 2 <= len(chosen) <= (len(set(chosen)) if value_only else 2 * MOST_BATCHES)


def test_experiments_correct_a_slope_that_a_hidden_cause_fakes():
    lab = lab_of([("a", "y", 1), ("b", "y", 1)])
    lab.hidden = {"b": 1, "y": -1}
    data, done = lab.sample(1000), both_ends(lab, "b", 400)
    assert advise(data, "y", lab.dag, ideal=True).effects["b"].high < 0.7
    effect = advise(data, "y", lab.dag, None, done).effects["b"]
    assert effect.estimate == pytest.approx(1, abs=0.1) and effect.low < 1 < effect.high


@pytest.mark.parametrize(("target", "value"), [("a + b", "2 + -1"), ("B;a", "-1e+0;+2")])
def test_two_targets_are_read_in_any_order(target, value):
    lab = lab_of([("a", "y", 1), ("b", "y", 1)])
    data, y = lab.sample(30), lab.sample(500, {"a": 2, "b": -1}).y
    done = pd.DataFrame({"target": target, "value": value, "y": y})
    advice = advise(data, "y", lab.dag, None, done, ideal=True)
    a, b = advice.effects.values()
    assert (advice.spent, advice.warnings) == (2, ())
    assert 2 * a.estimate - b.estimate == pytest.approx(1, abs=0.3)


def test_known_and_unknown_values_share_a_file(lab):
    done = pd.concat([both_ends(lab, "b"), lab.experiment("a", 2, 30).assign(value="unknown")])
    advice = advise(lab.sample(300), "y", CHAIN, None, done.assign(batch=1))
    assert advice.directed == (("a", "b"), ("b", "y"))
    assert advice.effects["b"].estimate == pytest.approx(2, abs=0.1)


def test_an_unidentified_effect_is_never_given_no_chance_at_all():
    advice = advise(lab_of([("a", "b", 1), ("b", "y", 1)]).sample(300), "y", CHAIN)
    nearly_cleared = replace(advice, no_effect={**advice.no_effect, "a": 0.999})
    assert "the chance of any effect: a (<1%)" in explain(nearly_cleared)


def test_undirected_edges_allow_a_collider_that_the_data_show():
    data = lab_of([("a", "b", 1), ("y", "b", 1)]).sample(300)
    advice = advise(data, "y", CHAIN, ideal=True)
    assert (advice.directed, advice.warnings) == ((("a", "b"), ("y", "b")), ())
    assert "No effect, with that probability: a (>99%), b (>99%)" in explain(advice)


def test_a_missing_edge_does_not_clear_a_cause_by_faking_a_collider():
    data = lab_of([("a", "b", 1), ("b", "y", 1), ("a", "y", -0.7)]).sample(1000)
    advice = advise(data, "y", CHAIN)
    assert "contradict the graph" in advice.warnings[0]
    assert advice.next and advice.effects == {"a": None, "b": None}


@pytest.mark.parametrize(
    ("graph", "change"),
    [
        (nx.DiGraph({"a": [], "b": ["y"]}), "edges that your graph lacks"),
        (nx.DiGraph([("y", "b"), ("b", "a")]), "doubts the arrows"),
    ],
)
def test_a_surprise_changes_its_mind_about_the_graph(graph, change, lab):
    advice = advise(lab.sample(300), "y", graph, None, both_ends(lab, "a", 200))
    assert change in advice.warnings[0] and advice.learned
    assert advice.effects["a"].low < 2 < advice.effects["a"].high < 3
    assert advice.probabilities["a", "b"] > 0.5


def test_a_surprise_overrules_ideal_and_nonsense_orients_nothing(lab):
    data, done = lab.sample(300), both_ends(lab, "b")
    advice = advise(data, "y", CHAIN, None, done.assign(y=done.y + 10), ideal=True)
    assert "despite --ideal" in advice.warnings[0] and advice.directed == (("b", "y"),)
    advice = advise(data, "y", CHAIN, None, done.assign(y=done.y * 1000))
    assert "tell nothing" in advice.warnings[0] and not advice.directed


def test_two_states_are_read_and_advised_by_their_labels():
    knockout, chance = np.random.default_rng(0).random((2, 300))
    alive = np.where(chance < 0.9 - 0.7 * (knockout > 0.5), "yes", "no")
    data = pd.DataFrame({"gene": np.where(knockout > 0.5, "KO", "WT"), "alive": alive})
    graph = nx.Graph([("gene", "alive")])
    chosen = advise(data, "alive", graph).next
    assert {chosen.value, chosen.contrast} == {"KO", "WT"}
    done = pd.DataFrame({"target": "gene", "value": ["KO", "wt"] * 6, "alive": ["no", "Yes"] * 6})
    advice = advise(data, "alive", graph, None, done, optimize="max")
    assert (advice.directed, advice.best.value) == ((("gene", "alive"),), "WT")
    assert not any("no candidate" in warning for warning in advice.warnings)


@pytest.mark.parametrize(("direction", "sign"), [("max", 1), ("min", -1)])
def test_optimize_tests_first_and_then_names_the_best_setting(direction, sign):
    lab = lab_of([("b", "y", 2), ("y", "a", 2)])
    first, *_, last = lab.follow(300, 20, optimize=direction)
    best = last.best
    assert first.next and best.target == "b"
    assert best.value == pytest.approx(sign * 2, abs=0.4)
    assert best.low < 2 * abs(best.value) < best.high
    assert list(last.to_dict()["best"]) == ["target", "value", "gain", "low", "high"]
    assert explain(last).startswith(f"Best: hold b at {best.value:g}. That should")


def test_optimize_may_leave_things_alone_and_refuses_what_it_cannot_do(lab):
    data = lab.sample(100)
    assert advise(data, "y", lab.dag.reverse(), optimize="max").best is None
    with pytest.raises(InputError, match="'max' or 'min'"):
        advise(data, "y", optimize="up")
    with pytest.raises(InputError, match="only the goal optimize"):
        advise(data, "y", agent="knowledge-gradient")


def test_optimize_finds_the_peak_of_a_curved_effect():
    dose, other, noise = np.random.default_rng(0).normal(size=(3, 400))
    data = pd.DataFrame({"dose": dose, "other": other, "y": other / 4 - 2 * dose**2 + noise})
    best = advise(data, "y", nx.DiGraph([("dose", "y"), ("other", "y")]), optimize="max").best
    assert (best.target, best.value, best.gain) == pytest.approx(("dose", 0, 2), abs=0.35)


def test_one_small_experiment_does_not_clear_a_weakly_associated_lamp(shared):
    table, rng = tunnel_table(), np.random.default_rng(0)
    *_, unlucky = (table.sample(frac=1, random_state=rng) for _ in range(19))
    history, _ = follow_tunnel(unlucky, 100, "vis_2", budget=3)
    effects = [advice.effects[lamp] for advice in history for lamp in ("red", "green", "blue")]
    assert not any(effect and effect.is_zero for effect in effects)


def test_a_sampler_that_settles_in_rival_graphs_points_no_arrow_into_a_lamp(shared):
    table, rng = tunnel_table(), np.random.default_rng(1)
    *_, unlucky = (table.sample(300, random_state=rng) for _ in range(13))
    effects = {effect for _, effect in advise(unlucky, "ir_1").directed}
    assert effects.isdisjoint({"red", "green", "blue"})
