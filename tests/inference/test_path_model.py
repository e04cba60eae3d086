import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal

from causal_env import RANDOMIZE
from causal_env.inference.confounded.path_fits import PathFits
from causal_env.inference.confounded.path_forecast import ErrorForecast
from causal_env.inference.confounded.path_model import PathModel
from causal_env.lab.bench import Bench
from causal_env.worlds.world import Request
from tests.helpers import setups

WORLDS = setups("proxy", 6, {"world.variables": 7})


def truth(setup):
    world = setup.world.model
    model = PathModel(setup.task.diagram, setup.task.response)
    noise = np.diag(world.noise_sd**2) + world.confounders.T @ world.confounders
    return model, model.pack(world.weights, noise)


def covariance(model, parameters):
    paths = model.at(parameters[None])
    effects = np.linalg.inv(np.eye(model.size) - paths.weights[0])
    return effects.T @ paths.noise[0] @ effects


@pytest.mark.parametrize("setup", WORLDS[:3])
def test_the_score_and_information_are_the_likelihoods_derivatives(setup):
    (model, true), data = truth(setup), setup.task.data[:20]
    seen, paths = data.T @ data / len(data), model.at(true[None])

    def likelihood(parameters):
        return multivariate_normal(cov=covariance(model, parameters)).logpdf(data).mean()

    assert -paths.misfit(seen)[0] - 3.5 * np.log(2 * np.pi) == pytest.approx(likelihood(true))
    assert paths.score(seen)[0] == pytest.approx(approx_fprime(true, likelihood), abs=1e-3)
    expected = covariance(model, true)
    curvature = approx_fprime(true, lambda p: model.at(p[None]).score(expected)[0])
    assert paths.information[0] == pytest.approx(-curvature, rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("setup", WORLDS[:3])
def test_predictions_match_the_worlds_samples_and_their_own_gradients(setup):
    (model, true), rng = truth(setup), np.random.default_rng(0)
    assigned = {v: rng.normal(size=50) for v in setup.task.query.treatment}
    y = setup.world.model.intervene(Request(assigned, model.response, 50, rng, exact=True)).y
    fitted, squares, *_ = np.linalg.lstsq(np.c_[*assigned.values(), np.ones(50)], y, rcond=None)

    def shown(parameters):
        slopes, variance, _ = model.at(parameters[None]).predict(list(assigned))
        return np.append(slopes, variance)

    assert shown(true) == pytest.approx(np.append(fitted[:-1], squares / 49))
    gradients = model.at(true[None]).predict(list(assigned)).gradients[0]
    assert gradients == pytest.approx(approx_fprime(true, shown), abs=1e-5)


@pytest.mark.parametrize("setup", WORLDS)
def test_the_scenarios_effect_can_change_while_the_observations_do_not(setup):
    model, true = truth(setup)
    seen = approx_fprime(true, lambda p: covariance(model, p).ravel())
    asked = model.at(true[None]).predict(setup.task.query.treatment).gradients[0, :-1]
    assert np.linalg.matrix_rank(np.vstack([seen, asked]), 1e-5) > np.linalg.matrix_rank(seen, 1e-5)


def test_the_forecast_of_an_experiment_is_the_error_that_remains_after_it():
    forecasts, errors = [], []
    for setup in setups("proxy", 30, {"world.variables": 6}):
        query, fits = setup.task.query, PathFits(setup.task, np.random.default_rng(0), 8)
        result = Bench(setup).run(dict.fromkeys(query.treatment, RANDOMIZE))
        trial = fits.trial(result.assigned, result.y)
        forecasts += [ErrorForecast(fits, query, [trial]).after([[0]])[0]]
        fits.add(trial)
        true = setup.world.model.slopes(list(query.treatment), setup.task.response)
        errors += [np.mean((fits.slopes(query.treatment) - true) ** 2)]
    assert np.mean(errors) == pytest.approx(np.mean(forecasts), rel=0.5)
