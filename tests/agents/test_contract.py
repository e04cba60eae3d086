"""What every built-in agent must do, whatever the lab's rules."""

import math
import random
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from causal_env import RANDOMIZE, Agent, InputError, load_agent, load_scenario, play, set_up
from causal_env.catalog import agent_names
from causal_env.lab.bench import Bench
from causal_env.testing.agent_under_test import small_scenarios
from tests.helpers import file_scenario, rows, setups, total, write_worlds

SMALL = {"world.variables": 7, "lab.observations": 300, "lab.samples": 100}
HARSH = {
    "free": {"world.costs": [0]},
    "some free": {"world.costs": [0, 1, 3]},
    "some forbidden": {"world.costs": [1, 2, math.inf]},
    "tight budget": {"lab.budget": 3},
    "no budget": {"lab.budget": 0},
    "five samples": {"lab.samples": 5},
    "one sample": {"lab.samples": 1},
    "five observations": {"lab.observations": 5},
    "one value": {"lab.values": [0, 0]},
    "exact, at the mean": {"lab.values": [0, 0], "lab.evidence": "exact"},
}


@pytest.fixture(params=agent_names())
def name(request):
    return request.param


@cache
def home_of(name):
    return small_scenarios(load_agent(name))[0].name


@cache
def harsh_worlds(scenario, rules):
    return setups(scenario, 3, SMALL | HARSH[rules])


@pytest.mark.parametrize("rules", HARSH)
def test_harsh_rules_end_cleanly(name, rules):
    worlds = harsh_worlds(home_of(name), rules)
    for setup, row in zip(worlds, rows(worlds, name), strict=True):
        assert row["cost"] <= setup.scenario.lab.budget
        assert math.isfinite(row["score"])
        assert row["interventions"] < setup.max_steps


def test_with_everything_forbidden_nothing_is_bought_or_settled(name):
    for setup in setups(home_of(name), 2, SMALL):
        barred = replace(setup.task, costs=np.full(7, math.inf))
        agent = load_agent(name)()
        agent.reset(barred, setup.start.copy(), np.random.default_rng(0))
        assert agent.choose(math.inf) is None
    for row in rows(harsh_worlds(home_of(name), "no budget")[:2], name):
        assert row["interventions"] == 0
        assert row["identified"] is (False if row["goal"] == "identify" else None)


def test_a_world_with_everything_forbidden_is_not_settleable():
    for row in rows(setups("chordal", 2, SMALL | {"world.forbidden_share": 1}), "aci"):
        assert (row["interventions"], row["floor"], row["settleable"]) == (0, 0, False)


@pytest.mark.parametrize("rules", [{}, HARSH["five observations"] | HARSH["one sample"]])
def test_every_agent_that_orients_edges_plays_with_no_graph(rules):
    worlds = setups("no-graph", 1, {"world.variables": 6} | rules)
    for name in (name for name in agent_names() if home_of(name) == "chordal"):
        (row,) = rows(worlds, name)
        assert math.isfinite(row["score"])
        assert rules or row["recovered"] + row["wrong"] + row["interventions"] or name == "prior"


def test_an_episode_played_alone_equals_it_played_after_others(name):
    def logged(setup, agent):
        log = play(setup, agent, name)
        return {**log.episode, "seconds": 0}, log.steps

    states = random.getstate(), str(np.random.get_state())  # noqa: NPY002
    veteran = load_agent(name)()
    after_others = [logged(setup, veteran) for setup in setups(home_of(name), 3, SMALL)][-1]
    alone = set_up(load_scenario(home_of(name)).changed(SMALL), 0, 2)
    assert logged(alone, load_agent(name)()) == after_others
    assert states == (random.getstate(), str(np.random.get_state()))  # noqa: NPY002


@pytest.mark.filterwarnings("ignore:.*cannot use an experiment with several targets")
@pytest.mark.parametrize("agent", ["aci", "bayes", "entropy-full"])
@pytest.mark.parametrize("value", [-2.0, RANDOMIZE])
def test_experiments_chosen_by_others_teach_as_much(agent, value):
    for setup in setups("chordal", 5, SMALL | {"lab.evidence": "exact", "lab.max_targets": 2}):
        player, bench = load_agent(agent)(), Bench(setup, full_readout=True)
        player.reset(setup.task, setup.start.copy(), np.random.default_rng(0))
        allowed = setup.task.affordable(range(7), math.inf)
        for targets in [allowed[:2], *([x] for x in allowed * 2)]:
            player.update(bench.run(dict.fromkeys(targets, value)))
        assert all(player.graph.points(*edge) for edge in setup.goal.open_edges)
        assert player.choose(math.inf) is None


def test_five_samples_give_wrong_edges():
    assert total(rows(setups("chordal", 20, {"lab.samples": 5}), "aci"), "wrong") > 10


def test_agents_are_refused_where_they_make_no_sense():
    with pytest.raises(InputError, match="needs a diagram"):
        rows(setups("line", 1, {"goal": "estimate"}), "min-cost-id")
    with pytest.raises(InputError, match="orients edges"):
        rows(setups("confounded", 1), "aci")
    with pytest.raises(InputError, match="at least 9 samples"):
        rows(setups("line", 1, {"lab.evidence": "exact", "lab.samples": 5}), "entropy-full")


@pytest.mark.parametrize("goal", ["estimate", "optimize"])
def test_an_agent_that_accepts_a_goal_answers_it(name, goal):
    agent, method = load_agent(name), {"estimate": "estimate", "optimize": "recommend"}[goal]
    answers = getattr(agent, method) is not getattr(Agent, method)
    assert answers or goal not in (agent.goals or [goal])


def test_hard_components_are_played_without_listing():
    worlds = setups("hard", 4)
    for agent in ("aci", "min-cost", "bayes"):
        played = rows(worlds, agent)
        assert total(played, "recovered") > total(played, "wrong")
        assert all(row["floor_exact"] for row in played)


@pytest.mark.parametrize("agent", ["aci", "min-cost", "min-cost-batch", "optimal", "bayes"])
def test_a_tie_between_readings_is_broken_by_a_later_result(tmp_path, agent):
    edges = [["Y", "A", 1], ["Y", "B", 1], ["A", "B", 1]]
    path = write_worlds(tmp_path, {"variables": list("ABY"), "response": "Y", "edges": edges})
    assert total(rows(setups(file_scenario(path, evidence="exact"), 10), agent), "solved") == 10


def test_leaving_close_calls_open_spares_min_cost_most_wrong_edges():
    worlds = setups("chordal", 60)
    committed = total(rows(worlds, "min-cost", discrepancy="means"), "wrong")
    assert total(rows(worlds, "min-cost"), "wrong") < committed / 2
