import sys
from itertools import permutations

import numpy as np
import pytest

from causal_env import InputError, load_agent, play
from causal_env.agents.igsp import search
from causal_env.arrays import standardized
from causal_env.discovery.additive_noise import bumps, dependence
from causal_env.lab.bench import Bench
from tests.helpers import file_scenario, rows, setups, share, total, write_worlds

pytest.importorskip("andrey")

COMPETITORS = ["lingam", "resit", "gies", "igsp"]


def test_lingam_reads_non_gaussian_noise_and_only_guesses_under_gaussian_noise():
    assert share(rows(setups("nongaussian", 10), "lingam"), "recovered") >= 0.9
    assert share(rows(setups("standard", 25), "lingam"), "recovered") <= 0.68


def test_resit_reads_non_linear_mechanisms_and_only_guesses_in_linear_ones():
    assert share(rows(setups("nonlinear", 5), "resit"), "recovered") >= 0.85
    assert share(rows(setups("standard", 25), "resit"), "recovered") <= 0.68


def test_the_independence_test_agrees_with_full_kernel_matrices():
    from scipy.stats import gamma, norm

    def kernel(values):
        z = standardized(values)
        centring = np.eye(len(z)) - 1 / len(z)
        return centring @ np.exp(-((z[:, None] - z) ** 2) / 2) @ centring

    x, noise = np.random.default_rng(0).uniform(-1, 1, size=(2, 300))
    for y in (noise, noise + 0.5 * x**2, noise + 0.2 * x):
        k, m = kernel(x), kernel(y)
        mean, variance = k.trace() * m.trace() / 300, 2 * np.sum(k**2) * np.sum(m**2) / 300**2
        tail = gamma.sf(np.sum(k * m), mean**2 / variance, scale=variance / mean)
        assert dependence(bumps(x), bumps(y)) == pytest.approx(norm.isf(tail), abs=0.1)


@pytest.mark.parametrize("name", ["gies", "igsp"])
def test_references_recover_the_edges_from_what_aci_buys(name):
    worlds = setups("standard", 6)
    episodes = rows(worlds, name)
    assert share(episodes, "recovered") >= 0.9
    assert share(episodes, "wrong") <= 0.03
    assert total(episodes, "spurious") == 0
    # Under one name, both draw the same tie-breaks.
    for setup in worlds[:2]:
        own, aci = (play(setup, load_agent(agent)(), "same").steps for agent in (name, "aci"))
        assert [step["targets"] for step in own] == [step["targets"] for step in aci]


@pytest.mark.parametrize("name", ["gies", "igsp"])
def test_one_experiment_orients_just_what_it_identifies(name, tmp_path):
    edges = [["a", "b", 1], ["b", "c", 1], ["c", "y", 1]]
    path = write_worlds(tmp_path, {"variables": list("abcy"), "response": "y", "edges": edges})
    (setup,) = setups(file_scenario(path), 1)
    b, c, y = map(setup.world.names.index, "bcy")
    agent = load_agent(name)()
    agent.reset(setup.task, setup.start.copy(), np.random.default_rng(0))
    agent.update(Bench(setup, full_readout=True).run({c: setup.task.values[c].high}))
    assert set(agent.graph.directed_edges()) == {(b, c), (c, y)}


def test_the_walk_reaches_the_least_contradicted_order_of_a_clique():
    def arrows(order):
        return frozenset((a, b) for i, a in enumerate(order) for b in order[i + 1 :])

    rng = np.random.default_rng(0)
    for _ in range(10):
        pairs = [(x, s) for x in range(3) for s in range(x + 1, 5)]
        contradicted = {pair[:: rng.choice([1, -1])] for pair in pairs}
        least = min(len(arrows(order) & contradicted) for order in permutations(range(5)))
        assert len(search(arrows(range(5)), contradicted, set(), rng) & contradicted) == least


@pytest.mark.parametrize("name", COMPETITORS)
@pytest.mark.parametrize(
    "rules",
    [{"samples": 5}, {"samples": 1, "observations": 2}, {"observations": 5}, {"budget": 0.5}],
)
def test_hard_rules_end_cleanly(name, rules, tmp_path):
    edges = [[a, b, 0.8] for i, a in enumerate("abcd") for b in "abcdy"[i + 1 :]]
    costs = {"a": 0, "b": None, "c": 0, "d": 2}
    world = {"variables": list("abcdy"), "response": "y", "edges": edges, "costs": costs}
    for row in rows(setups(file_scenario(write_worlds(tmp_path, world), **rules), 2), name):
        assert row["status"] == "ok"
        assert row["interventions"] <= 3
        assert row["cost"] <= rules.get("budget", 2)


@pytest.mark.parametrize("name", ["gies", "igsp"])
def test_references_play_the_sachs_measurements(name, shared, monkeypatch):
    monkeypatch.setenv("CAUSAL_ENV_DATA", str(shared / "data" / "sachs"))
    (row,) = rows(setups("sachs", 1), name)
    assert row["interventions"] >= 1
    assert row["recovered"] + row["wrong"] >= 1


@pytest.mark.parametrize("name", ["lingam", "gies"])
def test_a_missing_extra_is_named_at_once(name, monkeypatch):
    monkeypatch.setitem(sys.modules, "andrey", None)
    with pytest.raises(InputError, match=r'pip install ".\[discovery\]"'):
        load_agent(name)()
