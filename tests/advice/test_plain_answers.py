"""Advice that a lab could misread: doses in whole numbers, and two-state responses."""

import numpy as np
import pandas as pd
import pytest

from causal_env import advise
from causal_env.advice.figure import advice_figure
from causal_env.cli.advice_text import explain


def dosed(name):
    rng = np.random.default_rng(0)
    dose, water = rng.choice([0, 1, 2, 4, 8], 120), rng.normal(5, 1, 120)
    y = rng.normal(10 * dose / (dose + 1) + water)
    data = pd.DataFrame({name: dose, "water": water, "y": y})
    done = pd.DataFrame({"target": name, "value": [0, 8] * 5, "batch": 1})
    done["y"] = rng.normal(5 + 10 * done.value / (done.value + 1), 1.4)
    return advise(data, "y", [(name, "y"), ("water", "y")], experiments=done, optimize="max")


@pytest.mark.parametrize("name", ["dose", "plate"])
def test_a_few_whole_doses_with_a_curved_effect_stay_an_amount(name):
    advice = dosed(name)
    assert (advice.best.target, advice.best.value) == (name, 8)
    assert [point.value for point in advice.effects[name].curve.points] == [0, 1, 2, 4, 8]


@pytest.mark.parametrize("way", ["max", "min"])
def test_a_two_state_response_names_its_state_and_gains_no_more_than_is_possible(way):
    x, noise = np.random.default_rng(0).normal(size=(2, 60))
    data = pd.DataFrame({"x": x, "fate": np.where(1.3 * x > noise, "alive", "dead")})
    advice = advise(data, "fate", [("x", "fate")], optimize=way)
    room = (data.fate == ("dead" if way == "max" else "alive")).mean()
    assert advice.to_dict()["state"] == "alive"
    assert 0.3 < advice.best.gain <= advice.best.high == pytest.approx(room)
    assert "the probability that fate is alive by" in " ".join(explain(advice).split())
    (slopes,) = (ax for ax in advice_figure(advice).axes if "P(fate = alive)" in ax.get_xlabel())
    assert max(max(line.get_xdata()) for line in slopes.lines) == 1


def test_the_gain_of_a_dose_beyond_the_observations_is_what_its_experiment_showed():
    rng = np.random.default_rng(0)
    x = rng.normal(10, 2, 60)
    data = pd.DataFrame({"x": x, "y": rng.normal(2 * x, 3)})
    done = pd.DataFrame({"target": "x", "value": [0, 100] * 5, "batch": 1})
    done["y"] = rng.normal(2 * done.value.clip(upper=25), 3)
    best = advise(data, "y", experiments=done, optimize="max").best
    assert (best.value, best.gain) == (100, pytest.approx(50 - 20, rel=0.35))
