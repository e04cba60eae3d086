"""The agents on worlds whose answers were found by brute force elsewhere."""

import numpy as np
import pytest

from benchmarks.paper import cliques, lines, mean_interventions
from causal_env import load_agent, play
from causal_env.graphs.partial_dag import named
from causal_env.graphs.readings import Readings
from tests.helpers import CASES, class_size, file_scenario, json_lines, rows, setups, share, total

EXPECTED = json_lines(CASES / "small_worlds.expected.jsonl")


@pytest.fixture(scope="module")
def small():
    exact = file_scenario(
        CASES / "small_worlds.jsonl", evidence="exact", observations=40, samples=20
    )
    return setups(exact, len(EXPECTED))


def started(name, setup):
    agent = load_agent(name)()
    agent.reset(setup.task, setup.start.copy(), np.random.default_rng(0))
    return agent


def check_answers(setup, expected):
    names = setup.world.names
    assert setup.world.name == expected["name"]
    assert class_size(setup.start) == expected["class_size"]
    undirected = named(setup.start.undirected_edges(), names)
    assert sorted(map(sorted, undirected)) == sorted(map(sorted, expected["undirected"]))
    assert sorted(map(list, named(setup.goal.open_edges, names))) == sorted(expected["open_edges"])
    assert setup.goal.floor.cost == pytest.approx(expected["floor"])
    batch = started("min-cost-batch", setup).batch
    assert setup.task.costs[batch].sum() == pytest.approx(expected["batch_cost"])
    policies = started("optimal", setup).policies(budget=float("inf"))
    optimum = sum(policy.expected_cost for policy in policies)
    assert optimum == pytest.approx(expected["optimal_expected_cost"], abs=1e-6)


def test_small_worlds_have_the_expected_answers(small):
    for setup, expected in zip(small, EXPECTED, strict=True):
        check_answers(setup, expected)
        names, readings = setup.world.names, Readings(setup.start, setup.world.response)
        for name, wanted in expected["readings"].items():
            reading = readings.in_dag(setup.world.dag, names.index(name))
            assert (None if reading is None else sorted(names[v] for v in reading)) == wanted


def test_paper_worlds_have_the_expected_answers_and_aci_recovers_them(shared):
    worlds = setups(
        file_scenario(shared / "cases/paper_worlds.jsonl", values=[-2, 2], budget=4), 200
    )
    for setup, expected in zip(
        worlds, json_lines(shared / "cases/paper_worlds.expected.jsonl"), strict=False
    ):
        check_answers(setup, expected)
    played = rows(worlds, "aci")
    assert share(played, "recovered") >= 0.91
    assert total(played, "interventions") <= 1.8 * len(worlds)


@pytest.mark.parametrize(
    "agent",
    [
        *["aci", "legal-random", "max-siblings", "random", "min-cost", "min-cost-batch"],
        *["optimal", "bayes", "entropy-full", "optsingle-full"],
    ],
)
def test_exact_evidence_solves_every_world(small, agent):
    for row, expected in zip(rows(small, agent), EXPECTED, strict=True):
        assert row["solved"]
        assert row["effect_error"] < 1e-9
        assert row["cost"] >= row["floor"] - 1e-9 or agent.endswith("-full")
        if agent == "min-cost-batch":
            assert row["cost"] == pytest.approx(expected["batch_cost"])


@pytest.mark.parametrize("agent", ["entropy", "optsingle"])
def test_asking_only_whether_y_changed_is_never_wrong_but_not_always_enough(small, agent):
    played = rows(small, agent)
    assert total(played, "wrong") == 0
    assert 0.6 < share(played, "recovered") < 1


def test_min_cost_pays_less_than_aci_and_little_more_than_optimal(small):
    paid = {agent: total(rows(small, agent), "cost") for agent in ("min-cost", "aci", "optimal")}
    assert paid["min-cost"] <= 0.93 * paid["aci"]
    assert paid["min-cost"] <= 1.05 * paid["optimal"]


def test_aci_ends_with_the_true_effects(small):
    for setup in small[:40]:
        agent = load_agent("aci")()
        play(setup, agent, "aci")
        truth = np.linalg.inv(np.eye(setup.start.size) - setup.world.model.weights)
        for x, effect in agent.effects().items():
            assert effect == pytest.approx(truth[x, setup.world.response], abs=1e-8)


@pytest.mark.parametrize(
    ("p", "line", "complete"),
    [(3, 1.4375, 2.6667), (4, 1.6, 3.5), (5, 1.71354, 4.3333), (6, 1.79911, 5.1667)],
)
def test_acis_expected_interventions_on_lines_and_complete_graphs(p, line, complete):
    assert mean_interventions(lines(p)) == pytest.approx(line, abs=5e-5)
    assert mean_interventions(cliques(p)) == pytest.approx(complete, abs=5e-5)
