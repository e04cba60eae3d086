import math

import networkx as nx
import numpy as np
import pytest

from causal_env import InputError, load_agent, play, scenario_from, set_up
from tests.helpers import rows, setups, total


def test_it_scores_best_and_pays_far_less_than_a_trial():
    worlds = setups("proxy", 20)
    names = "min-cost-proxy", "direct", "fit-only", "naive"
    ours, direct, *free = (rows(worlds, name) for name in names)
    assert np.median([row["effect_error"] for row in ours]) < 0.05
    assert total(ours, "cost") < 0.65 * total(direct, "cost")
    assert all(total(ours, "score") > total(rival, "score") for rival in (direct, *free))
    assert all(total(rival, "cost") == 0 for rival in free)


@pytest.mark.parametrize("price", [20, math.inf])
def test_a_cheap_cause_of_the_treatment_stands_in_for_it_whatever_the_units(price):
    # z is no instrument, as it shares a cause with y, until an experiment sets it.
    graph = nx.DiGraph(["zx", "xy", "ux", "uy", "vz", "vy"])
    for node in "uv":
        graph.add_node(node, mechanism=lambda p, rng, n: rng.normal(size=n), hidden=True)
    graph.add_node("z", mechanism=lambda p, rng, n: 7 + rng.normal(p["v"]))
    graph.add_node("x", mechanism=lambda p, rng, n: 100 * rng.normal(p["z"] + p["u"]))
    graph.add_node("y", mechanism=lambda p, rng, n: rng.normal(p["x"] / 200 + p["u"] - p["v"]))
    lab = {"start": "diagram", "drift": 1}
    scenario = scenario_from(graph, "y", treatment="x", costs={"x": price}, lab=lab)
    log = play(set_up(scenario, 0, 0), load_agent("min-cost-proxy")(), "ours")
    assert [step["targets"] for step in log.steps[1:]] == [["z"]]
    assert log.episode["effect_error"] < 0.06


def test_fitting_alone_finds_an_effect_that_linearity_identifies():
    many = {"goal": "estimate", "lab.evidence": "exact", "lab.observations": 20_000}
    errors = [row["effect_error"] for row in rows(setups("confounded", 10, many), "fit-only")]
    assert np.median(errors) < 0.005


@pytest.mark.parametrize("agent", ["direct", "min-cost-id", "fit-only", "min-cost-proxy"])
def test_each_variables_own_effect_is_found_in_a_known_dag(agent):
    changes = {"lab.start": "diagram", "lab.evidence": "exact", "world.variables": 6}
    for row in rows(setups("chordal", 3, changes), agent):
        assert row["effect_error"] < 0.01


def test_a_diagram_too_large_to_fit_is_refused():
    with pytest.raises(InputError, match="at most 400"):
        rows(setups("confounded", 1, {"world.variables": 60}), "fit-only")
