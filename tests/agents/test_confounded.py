import itertools

import numpy as np
import pytest

from causal_env import Agent, IllegalChoiceError, play
from causal_env.design.hedges.min_cost import METHODS
from tests.helpers import rows, setups, total

EXACT = {"lab.evidence": "exact", "lab.observations": 50, "lab.samples": 50}


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"world.treatments": 1, "world.forbidden_share": 0.3},
        {
            "world.treatments": 4,
            "world.edge_probability": 0.5,
            "world.confounding_probability": 0.12,
        },
    ],
)
def test_exact_evidence_gives_the_true_effect_at_the_floors_cost(changes):
    for row in rows(setups("confounded", 100, EXACT | changes), "min-cost-id"):
        assert row["identified"]
        assert row["effect_error"] < 1e-6
        assert row["cost"] == pytest.approx(row["floor"])
        assert row["floor"] > 0
        assert row["open_edges"] is None


@pytest.mark.parametrize("method", [m for m in METHODS if m not in ("tree", "dominant-costs")])
def test_every_general_method_identifies(method):
    played = rows(setups("confounded", 15, EXACT), "min-cost-id", method=method)
    assert all(row["effect_error"] < 1e-6 and row["cost"] >= row["floor"] - 1e-9 for row in played)


def test_under_max_targets_it_identifies_whenever_small_experiments_can():
    changes = {
        "lab.max_targets": 2,
        "world.variables": 20,
        "world.treatments": 8,
        "world.edge_probability": 0.4,
        "world.confounding_probability": 0.1,
    }
    worlds, above_floor = setups("confounded", 30, EXACT | changes), 0
    for setup, row in zip(worlds, rows(worlds, "min-cost-id"), strict=True):
        task = setup.task
        allowed = [v for v in task.diagram.nodes if v != task.response]
        small = itertools.combinations_with_replacement(allowed, 2)
        assert row["identified"] == task.diagram.identifies(*task.query, small)
        above_floor += row["cost"] > row["floor"] + 1e-9
    assert above_floor


def test_the_true_effect_is_that_of_the_graph_with_the_treatments_causes_cut():
    for setup in setups("confounded", 10):
        world = setup.world
        cut = world.model.weights.copy()
        cut[:, world.treatment] = 0
        by_paths = sum(np.linalg.matrix_power(cut, length) for length in range(12))
        assert np.allclose(
            world.model.joint_effects(list(world.treatment)), by_paths[world.treatment, :]
        )


def test_more_samples_shrink_the_error_but_not_the_naive_bias():
    errors = {}
    for count in (100, 1000, 10_000):
        worlds = setups("confounded", 40, {"lab.observations": count, "lab.samples": count})
        for agent in ("min-cost-id", "direct", "naive"):
            errors.setdefault(agent, []).append(total(rows(worlds, agent), "effect_error") / 40)
    for agent in ("min-cost-id", "direct"):
        assert all(after < before / 2 for before, after in itertools.pairwise(errors[agent]))
    assert errors["naive"][-1] > max(0.1, 0.7 * errors["naive"][0])


class Guesser(Agent):
    def __init__(self, guess):
        self.guess = guess

    def choose(self, budget):
        return None

    def estimate(self):
        return self.guess


def test_a_lucky_guess_earns_nothing_and_a_malformed_one_is_refused():
    (setup,) = setups("confounded", 1)
    world = setup.world
    truth = world.model.joint_effects(list(world.treatment))[:, world.response]
    row = play(setup, Guesser(truth), "lucky").episode
    assert (row["identified"], row["effect_error"], row["score"]) == (False, 0, 0)
    with pytest.raises(IllegalChoiceError, match="2 finite slope"):
        play(setup, Guesser(1.0), "short")
