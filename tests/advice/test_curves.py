"""Curved effects: found in the observations, corrected by experiments, and optimized."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from causal_env import advise
from causal_env.agent import Range, Task
from causal_env.cli.advice_text import explain
from causal_env.inference import Knowledge
from causal_env.inference.belief.sampled_setup import _estimator_for, _prior

ARROW = [("x", "y")]


def curve_of(x, y, **options):
    return advise(pd.DataFrame({"x": x, "y": y}), "y", ARROW, **options).effects["x"].curve


def done(values, truth, rng, sd=1.0, **columns):
    y = rng.normal(truth(np.asarray(values)), sd)
    return pd.DataFrame({"target": "x", "value": values, "y": y, **columns})


def covers(curve, truth):
    return [point.low < truth(point.value) < point.high for point in curve.points]


@pytest.mark.parametrize("draw", ["normal", "lognormal", "laplace"])
def test_straight_effects_are_not_called_curved(draw):
    rng = np.random.default_rng(1)
    for rows in [15, 50, 400] * 15:
        z, x, noise = getattr(rng, draw)(size=(3, rows))
        data = pd.DataFrame({"x": x + z, "z": z, "y": x + 3 * z + noise})
        task = Task(tuple(data), 2, np.ones(3), data.to_numpy(), (Range(0, 1),) * 3, samples=1)
        assert _estimator_for(task, _prior(task, Knowledge([(1, 0), (0, 2), (1, 2)]))) == "linear"


def test_three_doses_give_their_own_means():
    dose = np.repeat([0.0, 1.5, 10], 30)
    y = np.random.default_rng(0).normal(np.repeat([0, 3, 3.1], 30), 0.5)
    curve = curve_of(dose, y, ideal=True)
    assert [p.mean for p in curve.points] == pytest.approx(y.reshape(3, 30).mean(axis=1), abs=0.05)
    assert curve.shape == "rises at an uneven rate"
    assert curve_of(dose.clip(max=1), y) is None


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_units_do_not_change_a_curve(unit):
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    plain, scaled = (curve_of(k * (x + 50), (x**2 + noise) / k) for k in (1, unit))
    assert (scaled.shape, scaled.share) == (plain.shape, pytest.approx(plain.share))


@pytest.mark.parametrize("truth", [np.square, lambda x: 2 * np.tanh(2 * x)])
def test_the_observed_curves_intervals_cover_the_truth(truth):
    covered = [
        covers(curve_of(x, truth(x) + noise / 2, ideal=True), truth)
        for x, noise in np.random.default_rng(2).normal(size=(8, 2, 1000))
    ]
    assert np.mean(covered) > 0.85


@pytest.mark.parametrize("offset", [0, 3])
def test_experiments_correct_a_curve_that_a_hidden_cause_tilts(offset):
    rng = np.random.default_rng(0)
    hidden, own, noise = rng.normal(size=(3, 1000))
    x = (hidden + own) / 2**0.5
    data = pd.DataFrame({"x": x, "y": x**2 + 1.5 * hidden + noise})
    assert np.mean(covers(advise(data, "y", ARROW, ideal=True).effects["x"].curve, np.square)) < 0.5
    results = done([-2, 0, 2] * 60, lambda x: x**2 + offset, rng, 1.8, batch=1)
    advice = advise(data, "y", ARROW, experiments=results, optimize="min")
    curve = advice.effects["x"].curve
    assert curve.source == "experiments" and all(covers(curve, np.square))
    assert abs(advice.best.value) < 0.4
    assert "It rests on experiments" in " ".join(explain(advice).split())
    assert not any("no candidate" in warning for warning in advice.warnings)


@pytest.mark.parametrize("reach", [0, 0.65, 1])
def test_a_weak_dose_leaves_a_curve_standing_and_no_effect_flattens_it(reach):
    rng = np.random.default_rng(2)
    x = rng.normal(size=200)
    data = pd.DataFrame({"x": x, "y": rng.normal(np.exp(x), 0.5)})
    results = done([-1.9, 1.9] * 15, lambda x: 1 + np.exp(reach * x), rng, 0.5, batch=1)
    advice = advise(data, "y", ARROW, experiments=results, optimize="max")
    assert any("on x do not bear out" in warning for warning in advice.warnings) == (reach == 0)
    assert advice.best.gain > 3 if reach else advice.best is None or advice.best.gain < 1.5


@pytest.mark.parametrize("seed", range(3, 6))
def test_flat_experiments_pull_a_curves_estimate_down_and_its_interval_holds_zero(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=200)
    data = pd.DataFrame({"x": x, "y": rng.normal(np.exp(x), 0.5)})
    results = done([-1.9, 1.9] * 15, lambda x: 2 + 0 * x, rng, 0.5, batch=1)
    before, after = (advise(data, "y", ARROW, None, rows).effects["x"] for rows in (None, results))
    assert after.low < 0 and after.estimate < before.estimate / 2


@pytest.mark.parametrize("labelled", [True, False])
def test_optimize_advises_values_that_move_the_best_point_and_comes_to_an_end(labelled):
    rng = np.random.default_rng(1)
    hidden, own, noise = rng.normal(size=(3, 300))
    x = (hidden + own) / 2**0.5
    data, history = pd.DataFrame({"x": x, "y": 0.6 * x**2 + 1.2 * hidden + noise}), []
    results = None
    for batch in range(20):
        history.append(advise(data, "y", ARROW, {"x": 0}, results, samples=80, optimize="min"))
        if not (chosen := history[-1].next):
            break
        values = [chosen.value, chosen.contrast if labelled else chosen.value] * 40
        rows = done(values, lambda x: 0.6 * x**2, rng, 1.5, batch=batch if labelled else None)
        results = pd.concat([results, rows])
    assert history[-1].next is None
    if labelled:  # otherwise the tilt may be the batches' own
        assert abs(history[-1].best.value) < 0.6 < abs(history[0].best.value)


def test_no_experiment_is_advised_in_an_ideal_lab_where_the_best_point_is_clear():
    x, noise = np.random.default_rng(0).normal(size=(2, 400))
    data = pd.DataFrame({"x": x, "y": x**2 + 0.3 * noise})
    advice = advise(data, "y", ARROW, optimize="min", ideal=True)
    assert advice.next is None and abs(advice.best.value) < 0.2


def test_a_curve_widens_only_the_slopes_that_it_touches():
    rng = np.random.default_rng(0)
    heat, water, own, noise = rng.normal(size=(4, 400))
    feed = heat**2 + own
    data = pd.DataFrame({"heat": heat, "water": water, "feed": feed})
    data["y"] = 2 * heat**2 + 4 * water + feed + noise
    graph = nx.DiGraph([("heat", "feed"), *((name, "y") for name in ("heat", "water", "feed"))])
    effects = advise(data, "y", graph, ideal=True).effects
    assert 3.3 < effects["water"].low < 4 < effects["water"].high < 5
    # Adjusting for heat by a line gives feed a slope over 2.
    assert effects["feed"].low < 1 < effects["feed"].high


def test_a_curve_is_shown_among_many_causes():
    causes = np.random.default_rng(0).normal(size=(300, 12))
    data = pd.DataFrame(causes[:, 1:], columns=list("abcdefghijx"))
    data["y"] = causes.sum(axis=1) / 2 + data.x**2
    assert advise(data, "y", [(name, "y") for name in "abcdefghijx"]).effects["x"].curve


def test_a_category_of_words_is_no_curve():
    rng = np.random.default_rng(0)
    site, x = rng.integers(4, size=300), rng.normal(size=300)
    y = rng.normal(x + np.array([0, 3, -2, 6])[site])
    advice = advise(pd.DataFrame({"site": np.array(list("abcd"))[site], "x": x, "y": y}), "y")
    assert not any("linear" in warning for warning in advice.warnings)


def narrow_lab(rng):
    """Observations in which x varies too little to show any effect."""
    x = rng.normal(0, 0.15, 100)
    return pd.DataFrame({"x": x, "y": rng.normal(x**2)})


@pytest.mark.parametrize("graph", [ARROW, nx.Graph(ARROW), None])
def test_a_curve_that_only_experiments_show_is_a_curve_and_has_a_best_point(graph):
    rng = np.random.default_rng(0)
    results = done([-2, -1, 0, 1, 2.2] * 10, lambda x: x**2 + 1, rng, batch=1)
    advice = advise(narrow_lab(rng), "y", graph, experiments=results, optimize="max")
    curve = advice.effects["x"].curve
    assert (curve.shape, curve.source) == ("falls, then rises", "experiments")
    assert sum(covers(curve, np.square)) >= 4 and advice.no_effect["x"] < 0.05
    assert advice.best.value == 2.2 and advice.best.low < 2.2**2 < advice.best.high


@pytest.mark.parametrize("design", ["control", "two batches", "randomized", "no labels"])
def test_a_u_in_any_design_is_never_a_flat_line(design):
    rng = np.random.default_rng(1)
    results = {
        "control": done([-2, 2, 0] * 10, np.square, rng, batch=1).assign(
            target=["x", "x", "control"] * 10
        ),
        "two batches": done([-2, 0, 0, 2] * 8, np.square, rng, batch=[1, 1, 2, 2] * 8),
        "randomized": done(rng.uniform(-2, 2, 40), np.square, rng),
        "no labels": done([-2, 0, 2] * 10, np.square, rng),
    }[design]
    effect = advise(narrow_lab(rng), "y", experiments=results).effects["x"]
    assert (design == "no labels" and effect is None) or effect.curve.shape == "falls, then rises"


def test_a_straight_dose_series_stays_a_slope():
    rng = np.random.default_rng(0)
    results = done([-2, -1, 0, 1, 2] * 8, lambda x: 2 * x + 1, rng, batch=1)
    effect = advise(narrow_lab(rng), "y", ARROW, experiments=results).effects["x"]
    assert effect.curve is None and effect.low < 2 < effect.high


def test_optimize_follows_a_curve_along_edges_of_unknown_direction():
    x, own, noise = np.random.default_rng(0).normal(size=(3, 200))
    data = pd.DataFrame({"x": x, "m": (x - 0.5) ** 2 + own})
    data["y"] = data.m + noise
    graph, costs = nx.Graph([("x", "m"), ("m", "y")]), {"x": 1, "m": np.inf}
    advice = advise(data, "y", graph, costs, optimize="min")
    assert abs(advice.best.value - 0.5) < 0.5


@pytest.mark.parametrize("counts", [(60, 60, 60), (90, 50, 40)])
def test_with_no_graph_three_doses_can_show_a_u(counts):
    x = np.repeat([-1.0, 0, 1], counts)
    y = np.random.default_rng(0).normal(3 * x**2)
    curve = advise(pd.DataFrame({"x": x, "y": y}), "y").effects["x"].curve
    assert curve.shape == "falls, then rises"


def test_a_curve_of_probabilities_stays_between_0_and_1():
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    curve = curve_of(x, np.where(x**2 + noise / 2 > 1, "yes", "no"))
    assert min(p.low for p in curve.points) == 0 and max(p.high for p in curve.points) == 1


def test_a_large_change_at_an_unknown_value_shows_a_cause_whose_line_is_flat():
    rng = np.random.default_rng(0)
    rows = {"target": ["x", "control"] * 6, "value": ["unknown", ""] * 6, "batch": 1}
    results = pd.DataFrame(rows).assign(y=rng.normal([4, 0] * 6))
    advice = advise(narrow_lab(rng), "y", experiments=results)
    assert advice.no_effect["x"] < 0.1
    assert not any("no candidate" in warning for warning in advice.warnings)


def test_flat_experiments_cast_doubt_on_a_curve_that_a_hidden_cause_fakes():
    rng = np.random.default_rng(2)
    hidden, own, noise = rng.normal(size=(3, 300))
    data = pd.DataFrame({"x": 0.7 * hidden + 0.4 * own, "y": 2 * hidden**2 + noise})
    results = done([-1.5, 0, 1.5] * 100, lambda x: 0 * x + 2, rng, 3, batch=1)
    advice = advise(data, "y", ARROW, experiments=results)
    effect = advice.effects["x"]
    assert effect.curve is None and effect.low < 0 < effect.high
    assert any("hidden cause" in warning for warning in advice.warnings)


def test_no_path_is_claimed_for_a_cause_that_only_experiments_reveal():
    rng = np.random.default_rng(0)
    data = narrow_lab(rng).assign(z=rng.normal(size=100))
    data["y"] += data.z
    on_x = done([-2, 0, 2] * 10, np.square, rng, 1.4, batch=1)
    on_z = done([-2, 2] * 10, lambda z: z, rng, batch=2).assign(target="z")
    advice = advise(data, "y", experiments=pd.concat([on_x, on_z]))
    assert advice.directed == (("z", "y"),)
