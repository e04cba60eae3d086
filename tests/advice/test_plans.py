"""Several experiments, to be run together."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from causal_env import InputError, advise
from causal_env.advice.figure import graph_picture
from causal_env.cli.advice_text import explain


@pytest.fixture(scope="module")
def data():
    a, b, c, noise = np.random.default_rng(0).normal(size=(4, 300))
    return pd.DataFrame({"a": a, "b": a + b, "c": a + b + c, "y": a + b + c + noise})


@pytest.mark.parametrize("optimize", [None, "max"])
def test_a_plan_starts_with_the_next_experiment_and_sets_each_variable_once(data, optimize):
    single, planned = (advise(data, "y", optimize=optimize, plan=most) for most in (1, 5))
    assert single.plan == (single.next,) == planned.plan[:1]
    assert sorted(each.target for each in planned.plan) == ["a", "b", "c"]
    assert explain(planned).count("Also: hold") == 2
    assert sorted(graph_picture(planned).marked) == ["a", "b", "c"]


def test_a_plan_keeps_within_the_budget(data):
    plan = advise(data, "y", costs={"a": 1, "b": 1, "c": 1}, budget=2.5, plan=3).plan
    assert sum(each.cost for each in plan) == 2


def test_a_plan_leaves_out_what_its_first_experiment_will_tell():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 20_000))
    data = pd.DataFrame({"a": a, "b": a + b, "y": 2 * a + b + noise})
    options = {"costs": {"a": 1, "b": 1}, "ideal": True, "plan": 2}
    graph = nx.DiGraph([("a", "b"), ("b", "a"), ("a", "y"), ("b", "y")])
    assert len(advise(data, "y", graph, samples=1, **options).plan) == 2
    assert len(advise(data, "y", graph, samples=200, **options).plan) == 1


def test_a_plan_turns_to_another_question_once_one_is_answered():
    a, b, c, noise = np.random.default_rng(0).normal(size=(4, 5000))
    data = pd.DataFrame({"a": a, "b": a + b, "c": c, "d": c + np.roll(b, 1)})
    data["y"] = 2 * data.a + data.b + 2 * data.c + data.d + noise
    graph = nx.DiGraph([*map(tuple, ["ab", "ba", "cd", "dc"]), *((x, "y") for x in "abcd")])
    plan = advise(data, "y", graph, samples=200, ideal=True, plan=4).plan
    assert sorted(each.target in "ab" for each in plan) == [False, True]


def test_the_command_lists_the_plan(cli, data, tmp_path):
    data.to_csv(tmp_path / "data.csv", index=False)
    printed = json.loads(
        cli("advise", "data.csv", "--response", "y", "--plan", "2", "--json").stdout
    )
    assert len(printed["plan"]) == 2 and printed["plan"][0] == printed["next"]


def test_a_plan_of_nothing_is_refused(data):
    with pytest.raises(InputError, match="plan: give a whole number"):
        advise(data, "y", plan=0)
