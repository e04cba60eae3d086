from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from causal_env import load_agent, load_scenario, play, set_up
from causal_env.agent import Task
from causal_env.errors import InputError
from causal_env.graphs.equivalence import any_member
from causal_env.graphs.readings import Readings
from causal_env.inference.estimators.by_name import estimator_for, suited_estimator
from causal_env.inference.estimators.table_sums import TableSums
from causal_env.inference.evidence import ValueGroup, nearest_readings
from causal_env.worlds.models.mechanisms import AdditiveNoise, Linear, ProbabilityTable
from causal_env.worlds.models.structural import StructuralModel
from causal_env.worlds.world import Request
from tests.helpers import setups

TRIANGLE = ((), (0,), (0, 1))
ROOT = Linear(np.zeros(0))
CURVED = StructuralModel(
    TRIANGLE,
    (ROOT, Linear(np.array([0.7])), AdditiveNoise(lambda c: c[:, 0] + np.sin(2 * c[:, 1]), 0.5)),
)


def observed(model, rows=5000):
    data = model.observe(rows, np.random.default_rng(0))
    size = data.shape[1]
    names = tuple(map(str, range(size)))
    return Task(names, size - 1, np.ones(size), data, model.allowed_values(data), 1000)


def do(model, x, value, y, seed=1):
    assigned = {x: np.full(1000, float(value))}
    return model.intervene(Request(assigned, y, 1000, np.random.default_rng(seed))).y


def discrete_triangle(x_given_z):
    z, y = np.array([0.6, 0.4]), np.random.default_rng(3).dirichlet(np.ones(3), (2, 3))
    return (
        StructuralModel(
            TRIANGLE,
            (ProbabilityTable(z), ProbabilityTable(np.array(x_given_z)), ProbabilityTable(y)),
        ),
        z,
        y,
    )


@pytest.mark.parametrize(("value", "tolerance"), [(-1.0, 0.04), (0.5, 0.04), (2.0, 0.1)])
def test_flexible_distribution_matches_the_closed_form(value, tolerance):
    # At 2, half of the back-door variable's values are hardly seen, and smoothing leaves a bias.
    estimator = estimator_for(observed(CURVED, 30_000), CURVED.dag)
    points, weights = estimator.distribution(1, (0,), value)
    truth = stats.norm(np.sin(2 * value), np.hypot(1, 0.5))
    levels = np.linspace(0.1, 0.9, 9)
    assert weights.sum() == pytest.approx(1)
    assert (points <= truth.ppf(levels)[:, None]) @ weights == pytest.approx(levels, abs=tolerance)


def test_flexible_mean_passes_through_a_mediator():
    square = AdditiveNoise(lambda c: c[:, 0] ** 2, 2.0)
    model = StructuralModel(((), (0,), (1,)), (ROOT, Linear(np.array([0.8])), square))
    estimator = estimator_for(observed(model), model.dag, "flexible")
    assert estimator.mean(0, (), 1.5) == pytest.approx(1.2**2 + 1, abs=0.2)


def test_flexible_errors_grow_away_from_the_data():
    estimator = estimator_for(observed(CURVED), CURVED.dag)
    errors = [np.linalg.norm(estimator.forecast(1, [(0,)], v, 1000).error) for v in (0, 3, 8)]
    assert errors[0] < 0.2
    assert errors[0] < errors[1] < 2 < errors[2]


@pytest.mark.parametrize("start", ["essential", "learned"])
def test_counts_match_the_back_door_formula(start):
    model, z, y = discrete_triangle([[0.6, 0.3, 0.1], [0.1, 0.3, 0.6]])
    estimator = estimator_for(replace(observed(model, 50_000), start=start), model.dag)
    for state in range(3):
        assert estimator.distribution(1, (0,), state)[1] == pytest.approx(z @ y[:, state], abs=0.02)


def test_an_unseen_state_gives_a_wide_error():
    model, _, _ = discrete_triangle([[0.7, 0.3, 0], [0.3, 0.7, 0]])
    estimator = estimator_for(observed(model), model.dag)
    seen, unseen = (np.linalg.norm(estimator.forecast(1, [(0,)], v, 1000).error) for v in (0, 2))
    assert unseen > 8 * seen


@pytest.mark.parametrize("mechanism", ["nonlinear", "discrete"])
def test_forecasts_are_calibrated(mechanism):
    scenario, distances = load_scenario("chordal").changed({"world.mechanism": mechanism}), []
    for episode in range(25):
        setup = set_up(scenario, 1, episode)
        task, world, y = setup.task, setup.world, setup.task.response
        readings = Readings(setup.start, y)
        estimator = estimator_for(task, readings.member)
        for x in set(world.dag.ancestors(y)) - {y}:
            value, reading = task.values[x][-1], readings.in_dag(world.dag, x)
            (mean,), (noise,), (error,) = estimator.forecast(x, [reading], value, 1000)
            gap = estimator.summarize(do(world.model, x, value, y, [episode, x])) - mean
            distances.append(gap @ np.linalg.solve(noise + error @ error.T, gap) / len(gap))
    assert 0.4 < np.median(distances) < 1.2
    assert np.quantile(distances, 0.9) < 3


@pytest.mark.parametrize("discrepancy", ["means", "distribution", "likelihood"])
def test_each_discrepancy_finds_the_true_reading(discrepancy):
    estimator = estimator_for(observed(CURVED), CURVED.dag)
    evidence = [ValueGroup(2.0, do(CURVED, 1, 2, 2))]
    assert nearest_readings(estimator, 1, [None, (), (0,)], evidence, discrepancy) == [(0,)]


@pytest.mark.parametrize(
    ("name", "changes", "expected"),
    [
        ("standard", {}, "linear"),
        ("standard", {"lab.evidence": "exact"}, "linear"),
        ("nongaussian", {}, "linear"),
        ("chordal", {"world.noise": "exponential"}, "linear"),
        ("chordal", {"world.noise": "student-t"}, "linear"),
        ("nonlinear", {}, "flexible"),
        ("chordal", {"world.mechanism": "discrete"}, "counts"),
    ],
)
def test_auto_suits_the_data(name, changes, expected):
    scenario = load_scenario(name).changed(changes)
    setups = [set_up(scenario, 1, episode) for episode in range(15)]
    assert {suited_estimator(s.task, any_member(s.start)) for s in setups} == {expected}


def test_the_default_beats_the_linear_estimator_on_nonlinear_worlds():
    scenario, aci = load_scenario("nonlinear"), load_agent("aci")
    setups = [set_up(scenario, 1, episode) for episode in range(30)]
    default, linear = (
        sum(play(setup, aci(estimator=name), "aci").episode["wrong"] for setup in setups)
        for name in ("auto", "linear")
    )
    assert default < 0.6 * linear


@pytest.mark.parametrize("rows", [3, 30])
@pytest.mark.parametrize("name", ["auto", "flexible"])
def test_few_rows_and_a_constant_column_give_finite_forecasts(rows, name):
    task = observed(CURVED, rows)
    task = replace(task, data=task.data * [0, 1, 1])
    forecast = estimator_for(task, CURVED.dag, name).forecast(1, [None, (), (0,)], 1.0, 10)
    assert all(np.isfinite(part).all() for part in forecast)


def test_counts_refuse_continuous_data():
    with pytest.raises(InputError, match="needs discrete"):
        estimator_for(observed(CURVED), CURVED.dag, "counts")


def test_elimination_sums_the_whole_joint_table():
    rng, sizes = np.random.default_rng(0), [2, 3, 2, 4, 3, 2]
    tables = TableSums(np.array([rng.integers(size, size=200) for size in sizes]), sizes)
    shared = [(0, 1, 3), (2, 3, 4), (1, 4, 5)]
    # The second network reuses the first one's partial sums.
    for families in ([(1,), (1, 2), *shared], [(2,), (2, 1), *shared], [(1,), (0, 1, 2), *shared]):
        operands = [each for family in families for each in (tables.table(family), [6, *family])]
        assert tables.summed(families, (0, 5)) == pytest.approx(np.einsum(*operands, [6, 0, 5]))


def test_a_linear_forecast_has_the_skew_and_kurtosis_of_its_distribution():
    (setup,) = setups("nongaussian", 1)
    task, dag = setup.task, setup.world.dag
    estimator = estimator_for(task, dag, "linear")
    for x in set(dag.ancestors(task.response)) - {task.response}:
        (mean,), (noise,), _ = estimator.forecast(x, [tuple(dag.parents(x))], task.means[x] + 1, 11)
        y = task.data[:, task.response] - (mean[0] - task.means[task.response]) * task.data[:, x]
        assert noise[0, 1] * 11 / np.sqrt(noise[0, 0] * 11) == pytest.approx(stats.skew(y))
        assert noise[1, 1] * 10 + 1 == pytest.approx(stats.kurtosis(y, fisher=False))
