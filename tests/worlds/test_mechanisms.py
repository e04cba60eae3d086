import itertools
from typing import get_args

import numpy as np
import pytest
from scipy import stats

from causal_env import load_scenario, set_up
from causal_env.agent import States
from causal_env.errors import InputError, LimitError
from causal_env.worlds.models.mechanisms import AdditiveNoise, Linear, Noise, ProbabilityTable
from causal_env.worlds.models.structural import StructuralModel
from causal_env.worlds.world import Request

TRIANGLE = ((), (0,), (0, 1))
ROOT = Linear(np.zeros(0))
LAWS = {
    "gaussian": stats.norm(),
    "uniform": stats.uniform(),
    "exponential": stats.expon(),
    "gumbel": stats.gumbel_r(),
    "laplace": stats.laplace(),
    "student-t": stats.t(5),
}


def do(model, x, value, y, count=20_000, full=False):
    assigned = {x: np.full(count, float(value))}
    return model.intervene(Request(assigned, y, count, np.random.default_rng(1), full))


def scenario(base, **keys):
    return load_scenario(base).changed({f"world.{key}": value for key, value in keys.items()})


@pytest.mark.parametrize("noise", get_args(Noise))
def test_linear_intervention_shifts_the_noise_law(noise):
    model = StructuralModel(((), (0,)), (ROOT, Linear(np.array([2.0]), 1, 0.5, noise)))
    law, standard = LAWS[noise], (do(model, 0, 3, 1).y - 7) / 0.5
    assert stats.kstest(law.mean() + law.std() * standard, law.cdf).pvalue > 0.001


def test_nonlinear_intervention_cuts_the_back_door():
    x = AdditiveNoise(lambda causes: np.tanh(causes[:, 0]), 0.3)
    y = AdditiveNoise(lambda causes: causes[:, 0] * causes[:, 1] + causes[:, 1] ** 2, 1.5)
    samples = do(StructuralModel(TRIANGLE, (ROOT, x, y)), 1, 2, 2).y
    assert stats.kstest(samples, stats.norm(4, np.hypot(2, 1.5)).cdf).pvalue > 0.001


def test_discrete_intervention_is_the_truncated_product():
    rng = np.random.default_rng(0)
    z, x, y = (rng.dirichlet(np.ones(n), rows) for n, rows in [(2, ()), (3, 2), (4, (2, 3))])
    model = StructuralModel(
        TRIANGLE, (ProbabilityTable(z), ProbabilityTable(x), ProbabilityTable(y))
    )
    assert model.allowed_values(model.observe(5, rng)) == tuple(States(range(n)) for n in (2, 3, 4))
    for state in range(3):
        counts = np.bincount(do(model, 1, state, 2).y.astype(int))
        assert stats.chisquare(counts, counts.sum() * z @ y[:, state]).pvalue > 0.001


def test_a_rounded_row_never_gives_an_impossible_state():
    drawn = ProbabilityTable(np.array([0, 0.33, 0.66, 0])).sample(
        np.zeros((9999, 0)), np.random.default_rng(0)
    )
    assert set(drawn) == {1, 2}


@pytest.mark.parametrize("mechanism", ["nonlinear", "discrete"])
def test_a_full_readout_shows_the_same_response(mechanism):
    model = set_up(scenario("chordal", mechanism=mechanism), 1, 0).world.model
    for x, y in itertools.permutations(range(5), 2):
        alone, full = do(model, x, 1, y, 20), do(model, x, 1, y, 20, full=True)
        assert alone.data is None
        assert np.array_equal(alone.y, full.data[:, y])
        assert np.all(full.data[:, x] == 1)


def test_only_ancestors_are_computed_for_the_response_alone():
    broken = AdditiveNoise(lambda causes: 1 / 0)
    model = StructuralModel(TRIANGLE, (ROOT, Linear(np.ones(1), noise_sd=0), broken))
    assert do(model, 0, 4, 1, count=2).y.tolist() == [4, 4]


def test_reordering_keeps_each_parent_in_its_role():
    model = StructuralModel(TRIANGLE, (ROOT, Linear(np.array([2.0])), Linear(np.array([5.0, -1]))))
    assert do(model.reordered(np.array([2, 0, 1])), 1, 1, 0).y.mean() == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize("hidden", [0, 3])
def test_nongaussian_effects_match_experiments(hidden):
    changes = {"world.hidden_causes": hidden, "lab.start": "none"}
    source = load_scenario("nongaussian").changed(changes).world
    world = source.draw(0, np.random.default_rng(1)).shuffled(np.random.default_rng(2))
    y = world.response
    effects, sds = world.model.linear.effects[:, y], world.model.linear.sds
    assert sds == pytest.approx(1)
    for x in set(range(30)) - {y}:
        gap = do(world.model, x, 1, y, 5).y - do(world.model, x, 0, y, 5).y
        assert gap == pytest.approx(effects[x])


def test_nonlinear_variances_do_not_betray_the_order():
    rising = []
    for episode in range(40):
        setup = set_up(load_scenario("nonlinear"), 1, episode)
        variances = setup.task.covariance.diagonal()
        assert np.median(variances) == pytest.approx(1, abs=0.1)
        assert setup.world.model.dag.directed_edges() == setup.world.dag.directed_edges()
        rising += [variances[a] < variances[b] for a, b in setup.world.dag.directed_edges()]
    assert np.mean(rising) == pytest.approx(0.5, abs=0.07)


def test_unsuitable_keys_are_refused():
    with pytest.raises(InputError, match="noise does not apply"):
        scenario("chordal", mechanism="discrete", noise="laplace")
    with pytest.raises(InputError, match="states does not apply"):
        scenario("chordal", states=4)
    with pytest.raises(InputError, match="linear-Gaussian"):
        load_scenario("nongaussian").changed({"lab.evidence": "exact"})
    with pytest.raises(LimitError, match="fewer states"):
        set_up(scenario("standard", mechanism="discrete", states=100), 1, 0)
