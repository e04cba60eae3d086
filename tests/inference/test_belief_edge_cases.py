"""Beliefs that are stored, asked amiss, constrained against the data, or too large to sample."""

import itertools
import pickle

import numpy as np
import pytest

from causal_env import set_up
from causal_env.errors import IllegalChoiceError
from causal_env.inference import Belief, Knowledge
from causal_env.lab.bench import Bench
from tests.helpers import file_scenario, setups, write_worlds


@pytest.mark.parametrize("start", ["essential", "none"])
def test_a_pickled_belief_learns_as_the_original_does(start):
    (setup,) = setups("no-graph", 1, {"world.variables": 6, "lab.start": start})
    belief = Belief(setup.task, setup.start.copy())
    restored, before = pickle.loads(pickle.dumps(belief)), belief.edge_probabilities()
    x = max(belief.variables, key=belief.doubt)
    result = Bench(setup).run({x: 2.0})
    belief.update(result)
    restored.update(result)
    assert restored.edge_probabilities() == belief.edge_probabilities() != before
    effect = pickle.loads(pickle.dumps(belief.effects()[x]))
    assert repr(effect) == repr(restored.effects()[x]) and float(f"{effect}") == effect
    for target in (-1, 6, "X1", setup.task.response):
        with pytest.raises(IllegalChoiceError, match="not the position"):
            belief.information({target: 1.0})


@pytest.mark.parametrize("mechanism", ["linear", "nonlinear", "discrete"])
def test_offers_are_the_same_alone_together_and_after_pickling(mechanism):
    (setup,) = setups("nonlinear", 1, {"world.mechanism": mechanism})
    together, alone = (Belief(setup.task, setup.start.copy()) for _ in range(2))
    first = together.offers(np.inf)[0].experiment
    for belief in (together, alone):
        belief.update(Bench(setup).run(first))
    offers = pickle.loads(pickle.dumps(together)).offers(np.inf)
    expected = [alone.information(offer.experiment) for offer in offers]
    assert offers and [offer.information for offer in offers] == pytest.approx(expected)


def test_known_arrows_hold_however_strongly_the_data_order_the_variables():
    rng = np.random.default_rng(0)
    for setup in setups("no-graph", 2, {"lab.observations": 2500}):
        chain = list(itertools.pairwise(rng.permutation(12).tolist()))
        for arrows in (setup.world.dag.directed_edges(), chain):
            belief = Belief(setup.task, setup.start.copy(), known=Knowledge(arrows))
            assert {belief.edge_probabilities().get(arrow) for arrow in arrows} == {1}


def test_a_world_too_large_to_sample_warns_of_a_joint_experiment():
    changes = {"world.variables": 160, "world.edge_probability": 0.02, "lab.max_targets": 2}
    (setup,) = setups("standard", 1, changes | {"lab.observations": 400})
    belief = Belief(setup.task, setup.start.copy())
    before = belief.edge_probabilities()
    with pytest.warns(UserWarning, match="over 150 variables"):
        belief.update(Bench(setup).run(dict.fromkeys(belief.variables[:2], 2.0)))
    assert belief.unused == 1 and belief.edge_probabilities() == before


def test_a_simulated_target_is_blocked_by_one_nearer_to_y(tmp_path):
    chain = {"variables": ["A", "B", "Y"], "response": "Y", "edges": [["A", "B", 1], ["B", "Y", 1]]}
    scenario = file_scenario(write_worlds(tmp_path, chain), max_targets=2, start="none")
    rng, orders = np.random.default_rng(0), set()
    for episode in range(3):
        setup = set_up(scenario, 0, episode)
        a, b, y = map(setup.world.names.index, "ABY")
        known = Knowledge([(a, b), (b, y)], absent=[(a, y)])
        belief = Belief(setup.task, setup.start.copy(), "flexible", known=known)
        assert belief.simulate({a: 1.5, b: -1.0}, rng).y.mean() == pytest.approx(-1, abs=0.3)
        orders.add(a < b)
    assert True in orders


def test_two_observations_fit_a_line_perfectly_but_leave_its_slope_in_doubt():
    (setup,) = setups("no-graph", 1, {"world.variables": 2, "lab.observations": 2})
    y = setup.task.response
    effect = Belief(setup.task, setup.start.copy(), known=Knowledge([(1 - y, y)])).effects()[1 - y]
    assert effect.low < 0 < effect.high


def test_a_large_known_graph_learns_from_a_joint_experiment():
    changes = {"world.variables": 160, "world.edge_probability": 0.02, "lab.max_targets": 2}
    (setup,) = setups("standard", 1, changes | {"lab.observations": 400})
    dag, y = setup.world.dag, setup.task.response
    absent = [pair for pair in itertools.combinations(range(160), 2) if not dag.adjacent(*pair)]
    known = Knowledge(dag.directed_edges(), absent=absent)
    belief = Belief(setup.task, setup.start.copy(), "linear", known=known)
    a, b = dag.parents(y)[:2]
    belief.update(Bench(setup).run({a: 2.0, b: 2.0}))
    assert not belief.unused
