"""Advice on spoiled observations, and what it will not claim from observations alone."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from benchmarks.rough_labs import RoughLab
from causal_env import advise
from causal_env.advice.figure import graph_picture
from causal_env.cli.advice_text import explain

CHAIN = ["a", "b", "c", "d", "e", "y"]


def chain(rows, rng, extra=0.0):
    values = rng.normal(size=(rows, len(CHAIN))) + extra
    for v in range(1, len(CHAIN)):
        values[:, v] += 0.7 * values[:, v - 1]
    return pd.DataFrame(values, columns=CHAIN)


def both_ends(target, count, y):
    values = np.resize([-2.0, 2.0], count)
    return pd.DataFrame({"target": target, "value": values, "batch": target, "y": y(values)})


def test_closely_related_variables_are_no_trouble():
    a, noise, more = np.random.default_rng(0).normal(size=(3, 300))
    data = pd.DataFrame({"a": a, "b": 3 * a + noise, "y": 9 * a + 3 * noise + more})
    assert advise(data, "y").warnings == ()


def test_a_short_clean_table_is_no_trouble():
    lab = RoughLab("few-rows", seed=100, number=0)
    assert advise(lab.observations(), lab.names[lab.response]).warnings == ()


def test_clean_tables_with_categories_show_no_factor():
    for seed in range(4):
        rng = np.random.default_rng(seed)
        a, b, c, d, y = rng.normal(size=(5, 150))
        data = pd.DataFrame({"a": a, "b": a + b, "c": c, "d": d, "y": a + b + c + y})
        data[["day", "line", "site"]] = rng.choice(list("pqr"), (3, 150)).T
        assert "move together" not in " ".join(advise(data, "y").warnings)


def test_a_factor_is_named_with_what_would_help():
    rng = np.random.default_rng(1)  # in some other draws, extra edges explain it as well
    data = chain(1000, rng, 0.7 * rng.normal(size=(1000, 1)) * [1, -1, 1, 1, -1, 1])
    assert "Add a column that measures it" in " ".join(advise(data, "y").warnings)
    assert advise(data, "y", ideal=True).warnings == ()


def test_unlabelled_batches_are_named_and_their_label_ends_the_warning():
    rng = np.random.default_rng(0)
    batch = rng.integers(8, size=1000)
    data = chain(1000, rng) + rng.normal(0, 1.5, (8, len(CHAIN)))[batch]
    assert "a column named batch" in " ".join(advise(data, "y").warnings)
    assert "a column named batch" not in " ".join(advise(data.assign(batch=batch), "y").warnings)


def test_a_pair_whose_association_the_graph_cannot_explain_is_confounded():
    rng = np.random.default_rng(0)
    a, b, hidden, own, noise = rng.normal(size=(5, 1000))
    data = pd.DataFrame({"a": a, "b": b, "x": a + hidden + own / 2, "y": b + hidden + noise / 2})
    data[["p", "q", "r", "s"]] = rng.normal(size=(1000, 4))
    advice = advise(data, "y", nx.DiGraph({"a": ["x"], "b": ["y"], **dict.fromkeys("pqrs", ())}))
    assert advice.to_dict()["confounded"] == (("x", "y"),)
    assert "hidden cause: x <-> y" in explain(advice)
    assert ("x", "y", "confounded") in graph_picture(advice).edges


@pytest.mark.parametrize("ideal", [False, True])
def test_a_variable_that_was_never_set_is_untested_and_not_cleared(ideal):
    x, y = np.random.default_rng(0).normal(size=(2, 2000))
    advice = advise(pd.DataFrame({"x": x, "y": y}), "y", ideal=ideal)
    assert (advice.no_effect, advice.effects, advice.untested) == ({"x": 0.9}, {"x": None}, ("x",))
    assert "untested: x" in explain(advice)


@pytest.mark.parametrize(("samples", "cleared"), [(4, False), (200, True)])
def test_only_an_experiment_that_could_show_an_effect_clears_a_variable(samples, cleared):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(2000, 2)), columns=["x", "y"])
    advice = advise(data, "y", experiments=both_ends("x", samples, lambda x: rng.normal(0 * x)))
    assert advice.untested == () and bool(advice.effects["x"]) == cleared
    assert (advice.no_effect["x"] > 0.9) == cleared


def test_an_effect_from_experiments_holds_though_the_observations_double_it():
    rng, covered = np.random.default_rng(0), 0
    for hidden, own, noise in rng.normal(size=(10, 3, 1000)):
        x = (hidden + own) / 2**0.5
        data = pd.DataFrame({"x": x, "y": 0.4 * x + 0.57 * hidden + noise})
        done = both_ends("x", 10, lambda x: rng.normal(0.4 * x, 1.15))
        effect = advise(data, "y", [("x", "y")], experiments=done).effects["x"]
        covered += effect.source == "experiments" and effect.low < 0.4 < effect.high
    assert covered >= 9


@pytest.mark.parametrize("seed", range(3))
def test_an_experiment_shows_an_effect_that_a_hidden_cause_cancels_in_the_observations(seed):
    rng = np.random.default_rng(seed)
    hidden, own, z, noise = rng.normal(size=(4, 2000))
    data = pd.DataFrame({"x": hidden + own, "z": z, "y": own - hidden + noise / 2})
    advice = advise(data, "y", experiments=both_ends("x", 60, lambda x: rng.normal(x, 2.06)))
    effect = advice.effects["x"]
    assert advice.no_effect["x"] < 0.1 and effect.low < 1 < effect.high
    assert effect.estimate == pytest.approx(1, abs=0.4)


@pytest.mark.parametrize("measured", [["a", "b", "c"], ["b", "c"]])
@pytest.mark.parametrize("controls", [False, True])
def test_other_measured_columns_orient_edges_that_the_response_cannot(measured, controls):
    rng = np.random.default_rng(0)

    def draw(a):
        b = rng.normal(a)
        return pd.DataFrame({"a": a, "b": b, "c": rng.normal(b), "y": rng.normal(0 * a)})

    data, graph = draw(rng.normal(size=300)), nx.Graph({"b": ["a", "c"], "y": []})
    values = np.resize([2.0, -2.0], 80)
    if controls:
        values[1::2] = rng.normal(size=40)
    targets = np.resize(["a", "control" if controls else "a"], 80)
    done = draw(values)[[*measured, "y"]].assign(target=targets, value=values, batch=1)
    assert advise(data, "y", graph, experiments=done.drop(columns=measured)).directed == ()
    assert advise(data, "y", graph, experiments=done).directed == (("a", "b"), ("b", "c"))


def test_measured_columns_that_a_category_shifts_are_named_as_unused():
    rng = np.random.default_rng(0)
    data = chain(100, rng)[["d", "e", "y"]].assign(site=rng.choice(list("pqr"), 100))
    done = both_ends("d", 10, rng.normal).assign(e=rng.normal(size=10))
    assert "categories shift them: e." in " ".join(advise(data, "y", experiments=done).warnings)
