import math

import numpy as np
import pytest

from causal_env import BOTH_ENDS, InputError, load_agent, load_scenario, play, set_up
from causal_env.graphs import possibly_optimal_sets
from causal_env.inference.optimizers.adjusted_curve import adjusted_curve
from causal_env.lab.bench import Bench
from tests.best_interventions import PUBLISHED
from tests.helpers import rows, setups, total


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_published_model_has_its_published_optimum_and_sets(name):
    do, best, alone, sets = PUBLISHED[name]
    for setup in setups(name, 2):
        task, names, optimum = setup.task, setup.world.names, setup.goal.optimum
        assert {names[v]: x for v, x in optimum.do.items()} == pytest.approx(do, abs=0.02)
        assert optimum.mean == pytest.approx(best, abs=0.02)
        assert setup.goal.regret({}) == pytest.approx(abs(best - alone), abs=0.02)
        assert (optimum.error == 0) == task.discrete
        allowed = task.affordable(range(len(names)), math.inf)
        found = possibly_optimal_sets(task.diagram, task.response, allowed)
        assert sorted(sorted(names[v] for v in one) for one in found) == sorted(map(sorted, sets))


def test_an_unknown_model_is_refused_with_a_suggestion():
    with pytest.raises(InputError, match="cbo-toy"):
        load_scenario("cbo-toy").changed({"world.name": "cbo-tov"})


def test_regression_recommends_the_largest_coefficient_and_is_fooled_by_effects_of_y():
    worlds = setups("optimize", 10)
    for setup in worlds:
        task, agent = setup.task, load_agent("regression")()
        play(setup, agent, "regression")
        regressors = task.data.copy()
        regressors[:, task.response] = 1
        slopes = np.linalg.lstsq(regressors, task.data[:, task.response])[0]
        slopes[task.response] = 0
        [(target, value)] = agent.recommend().items()
        assert abs(slopes[target]) > 0.9 * abs(slopes).max()
        assert value == pytest.approx(2 * np.sign(slopes[target]))
    assert total(rows(worlds, "regression"), "regret") > 1


def test_thompson_needs_fewer_pulls_on_the_sets_that_can_be_best():
    worlds = setups("bandit-markovian", 2, {"lab.budget": 200})
    few, every = rows(worlds, "thompson"), rows(worlds, "thompson", arms="all")
    assert (total(few, "regret"), total(few, "cost")) == (0, 400)
    assert total(few, "cumulative_regret") < total(every, "cumulative_regret") / 4


def test_a_pull_of_the_empty_arm_reads_an_observation_and_counts_as_a_pull():
    agent = load_agent("thompson")(arms="all")
    [setup] = setups("bandit-instrument", 1, {"lab.budget": 100})
    bought = play(setup, agent, "thompson").episode["interventions"]
    assert bought == 100 - agent.watched < 100


@pytest.mark.parametrize("name", ["thompson", "bo", "cbo"])
@pytest.mark.parametrize("direction", ["max", "min"])
def test_experiments_by_others_lead_to_the_best_intervention(name, direction):
    rules = {"world.variables": 5, "lab.samples": 2000, "lab.budget": math.inf}
    for setup in setups("optimize", 4, rules | {"score.direction": direction}):
        agent, bench = load_agent(name)(), Bench(setup)
        agent.reset(setup.task, setup.start.copy(), np.random.default_rng(0))
        for x in setup.task.affordable(range(5), math.inf):
            agent.update(bench.run({x: BOTH_ENDS}))
        assert setup.goal.regret(agent.recommend() or {}) < 0.1


def test_cbo_finds_the_toy_optimum_in_ten_experiments_and_bo_does_not():
    worlds = setups("cbo-toy", 10, {"lab.budget": 10})
    close = {a: sum(row["regret"] < 0.05 for row in rows(worlds, a)) for a in ("cbo", "bo")}
    assert close["cbo"] >= 8 and close["bo"] <= 4


def test_the_observations_predict_an_effect_only_where_adjusting_identifies_it():
    [setup] = setups("cbo-toy", 1, {"lab.observations": 300})
    task, z = setup.task, np.array([0.0, 1.5, 3.0, 20.0])
    mean, error = adjusted_curve(task, (setup.world.names.index("Z"),), z[:, None])
    y = task.data[:, task.response]
    truth = (y.mean() - np.cos(z) + np.exp(-z / 20)) / y.std()
    assert (abs(mean - truth) < 3 * error).all() and error[:3].max() < min(0.25, error[3] / 2)
    [setup] = setups("cbo-synthetic", 1)
    assert adjusted_curve(setup.task, (setup.world.names.index("B"),), z[:, None]) is None


def test_without_a_budget_trials_ends_the_episode():
    setup = set_up(load_scenario("cbo-toy").changed({"lab.budget": math.inf}), 0, 0)
    assert rows([setup], "cbo", trials=3)[0]["interventions"] == 3
    for options in ({"trials": -1}, {"arms": "some"}):
        with pytest.raises(InputError, match=next(iter(options))):
            load_agent("thompson")(**options)
