"""Hidden causes and spoiled observations, against listings, fresh fits and closed forms."""

import itertools
import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize

from causal_env import BOTH_ENDS, LimitError, PartialDAG, Task
from causal_env.agent import Range
from causal_env.discovery.masks import packed
from causal_env.inference import Belief, Knowledge
from causal_env.inference.models.by_task import _TRUST
from causal_env.inference.models.spoiling import MeasurementError, Misfit, UnlabelledBatches
from causal_env.inference.sampler.families import FACTOR_SD, LEAST_FACTOR
from causal_env.inference.sampler.population import Population
from causal_env.inference.sampler.sampler import _run, _weighed
from tests.helpers import rows, setups
from tests.inference.listing import (
    LinearWorld,
    as_matrix,
    belief_of,
    every_dag,
    expected,
    log_prior,
    task_of,
)

INSTRUMENT = LinearWorld.of(3, {(0, 1): 1.0, (1, 2): 0.6}, {(1, 2): -0.6})
FRONT_DOOR = LinearWorld.of(3, {(0, 1): 0.9, (1, 2): 0.7}, {(0, 2): 0.6})
NAPKIN = LinearWorld.of(4, {(0, 1): 1.0, (1, 2): 1.0, (2, 3): 0.7}, {(0, 2): 0.5, (0, 3): -0.5})
ZIGZAG = LinearWorld.of(
    5, {(0, 1): 1.0, (1, 3): 0.8, (2, 4): 0.5, (3, 4): 0.7}, {(1, 2): 0.5, (2, 3): 0.4, (1, 4): 0.4}
)
TREE = {(0, 1): 0.9, (1, 2): -0.9, (1, 3): 0.8, (4, 5): 0.9, (5, 6): -0.8, (3, 7): 0.9, (6, 7): 0.8}


def observed(world, count, seed=0, **rules):
    return task_of(world.sample(count, np.random.default_rng(seed)), max_targets=2, **rules)


def every_graph(size):
    """Every DAG with every set of hidden pairs."""
    dags, pairs = every_dag(size), np.triu_indices(size, 1)
    hidden = np.zeros((2 ** len(pairs[0]), size, size), bool)
    hidden[:, *pairs] = list(itertools.product([False, True], repeat=len(pairs[0])))
    return dags.repeat(len(hidden), axis=0), np.tile(hidden | hidden.mT, (len(dags), 1, 1))


def population_of(dags, hidden, factors=None):
    firsts = np.zeros(len(dags), np.int64)
    factors = np.zeros((len(dags), 0)) if factors is None else factors
    return Population(packed(dags.mT), packed(hidden), firsts, firsts.copy(), factors)


def moved(posterior, population, other_steps):
    pairs = np.array(list(itertools.combinations(range(population.size), 2)))
    space = replace(posterior.prior.idle_space, pairs=pairs, random=np.ones(1, np.uint64))
    after = population[:]
    _run(after, posterior.model.likelihood(), space, 15, 15, other_steps)
    return after


def log_posterior(posterior, dags, hidden, factors=None):
    prior, listed = posterior.prior, population_of(dags, hidden, factors)
    logs = log_prior(dags, prior) - prior.hidden_costs[hidden.sum(axis=(1, 2)) // 2]
    return logs + _weighed(listed, prior, posterior.model.likelihood())


@pytest.mark.parametrize("experiments", [[], [{1: 2.0}]])
@pytest.mark.parametrize("world", [FRONT_DOOR, NAPKIN])
def test_the_chain_keeps_its_target_with_hidden_causes(world, experiments):
    belief, rng = belief_of(observed(world, 150, may_be_confounded=True)), np.random.default_rng(1)
    for do in experiments:
        belief.update(world.result(do, 30, rng))
    posterior, (dags, hidden) = belief.posterior, every_graph(len(world.noise))
    logs = log_posterior(posterior, dags, hidden)
    drawn = rng.choice(len(logs), 3000, p=np.exp(logs - np.logaddexp.reduce(logs)))
    before = population_of(dags[drawn], hidden[drawn])
    after = moved(posterior, before, other_steps=0)
    assert (after.dags != before.dags).any(axis=(1, 2)).mean() > 0.2
    assert after.arrows.mean(axis=0) == pytest.approx(expected(dags, logs), abs=0.03)
    assert after.hidden_shares == pytest.approx(expected(hidden, logs), abs=0.03)


def listed_under_many_factors(world):
    belief, rng = belief_of(observed(world, 100, may_be_confounded=True)), np.random.default_rng(1)
    belief.update(world.result({1: 2.0}, 30, rng))
    dags, hidden = (np.tile(each, (1000, 1, 1)) for each in every_graph(3))
    factors = rng.standard_normal((1000, 4)).repeat(len(dags) // 1000, axis=0)
    return belief, dags, hidden, factors, log_posterior(belief.posterior, dags, hidden, factors)


def test_the_chain_keeps_its_target_with_a_factor():
    belief, dags, hidden, factors, logs = listed_under_many_factors(FRONT_DOOR)
    posterior, rng = belief.posterior, np.random.default_rng(2)
    drawn = rng.choice(len(logs), 2000, p=np.exp(logs - np.logaddexp.reduce(logs)))
    before = population_of(dags[drawn], hidden[drawn], factors[drawn])
    after = moved(posterior, before, other_steps=6)
    assert (after.factors != before.factors).mean() > 0.9
    assert after.arrows.mean(axis=0) == pytest.approx(expected(dags, logs), abs=0.05)
    assert after.factors[:, 0].mean() == pytest.approx(expected(factors[:, 0], logs), abs=0.1)


def test_probabilities_agree_with_a_listing_of_every_graph_under_many_factors():
    belief, dags, hidden, _, logs = listed_under_many_factors(INSTRUMENT)
    assert as_matrix(belief) == pytest.approx(expected(dags, logs), abs=0.1)
    for pair in itertools.combinations(range(3), 2):
        chance = belief.confounding_probabilities().get(pair, 0)
        assert chance == pytest.approx(expected(hidden, logs)[pair], abs=0.1)


def greatest_log_likelihood(covariance, arrows, hidden):
    """Of one row, by a general optimizer."""
    size, edges, pairs = len(covariance), arrows.sum(), np.triu(hidden)

    def misfit(parameters):
        unmix, noise = np.eye(size), np.zeros((size, size))
        unmix[arrows], noise[pairs] = parameters[:edges], parameters[edges:-size]
        noise += noise.T + np.diag(np.exp(parameters[-size:]))
        if np.linalg.eigvalsh(noise)[0] <= 0:
            return 1e6
        spread = np.trace(np.linalg.solve(noise, unmix.T @ covariance @ unmix))
        return (np.linalg.slogdet(noise)[1] + spread) / 2

    return -minimize(misfit, np.zeros(edges + pairs.sum() + size)).fun


@pytest.mark.parametrize("world", [INSTRUMENT, FRONT_DOOR, NAPKIN, ZIGZAG])
def test_a_districts_score_tends_to_its_greatest_likelihood(world):
    task, size = observed(world, 100_000), len(world.noise)
    posterior, empty = belief_of(task, known=world.known).posterior, np.zeros((size, size), bool)
    dags = np.array([world.weights != 0, empty])
    hidden = np.array([(world.noise != 0) & ~np.eye(size, dtype=bool), empty])
    scores = _weighed(population_of(dags, hidden), posterior.prior, posterior.model.likelihood())
    correlation = np.corrcoef(task.data.T)
    best = [greatest_log_likelihood(correlation, *each) for each in zip(dags, hidden, strict=True)]
    assert np.diff(scores) / _TRUST / len(task.data) == pytest.approx(np.diff(best), abs=0.001)


def assert_predicts(belief, world, tolerance):
    task, posterior = belief.task, belief.posterior
    for x, effect in belief.effects().items():
        assert effect == pytest.approx(world.effect(x), abs=tolerance)
    for do in ({0: 2.0}, {1: -2.0}, {0: 1.0, task.response - 1: 2.0}):
        means, covariance = world.moments(do)
        ((shifts, _, _),), rng = posterior.shifts([do]), np.random.default_rng(0)
        assert shifts.mean() == pytest.approx(means[-1], abs=2 * tolerance)
        sd = np.mean([belief.simulate(do, rng).y.std() for _ in range(20)])
        assert sd == pytest.approx(covariance[-1, -1] ** 0.5, abs=tolerance)


@pytest.mark.parametrize("world", [INSTRUMENT, FRONT_DOOR, NAPKIN, ZIGZAG])
def test_predictions_under_known_hidden_causes_match_the_closed_form(world):
    assert_predicts(
        belief_of(observed(world, 50_000, samples=2000), known=world.known), world, 0.02
    )


def test_predictions_undo_a_stated_measurement_error():
    world = LinearWorld.of(4, {(0, 1): 1, (0, 2): 0.7, (1, 2): 0.7, (2, 3): 1}, error=0.2)
    task = observed(world, 50_000, samples=2000, measurement_error=0.2)
    assert_predicts(belief_of(task, known=world.known), world, 0.025)


def test_predictions_undo_a_factor():
    world = LinearWorld.of(8, TREE, factor=0.8)
    task = observed(world, 5000, samples=2000, may_be_confounded=True)
    drawn = Knowledge(world.known.arrows, absent=world.known.absent)
    assert_predicts(belief_of(task, known=drawn), world, 0.06)


@pytest.mark.parametrize("world", [INSTRUMENT, FRONT_DOOR, NAPKIN, ZIGZAG])
def test_intervals_under_known_hidden_causes_cover_as_stated(world):
    covered = []
    for seed in range(40):
        effects = belief_of(observed(world, 500, seed), known=world.known).effects()
        covered += [e.low <= world.effect(x) <= e.high for x, e in effects.items()]
    assert 0.88 < np.mean(covered) < 1


def test_an_experiment_settles_an_effect_that_a_hidden_cause_leaves_open():
    world = LinearWorld.of(2, {(0, 1): 0.5}, {(0, 1): 0.7})
    belief, rng = belief_of(observed(world, 2000), known=world.known), np.random.default_rng(1)
    before = belief.effects()[0]
    belief.update(world.result({0: 2.0}, 400, rng))
    after = belief.effects()[0]
    assert before.low < world.effect(0) < before.high
    assert after.high - after.low < 0.15 and after == pytest.approx(world.effect(0), abs=0.06)


def test_an_interval_is_as_wide_as_the_experiments_own_spread_beside_a_hidden_cause():
    world = LinearWorld.of(2, {(0, 1): 0.5}, {(0, 1): 0.7})
    belief = belief_of(observed(world, 20_000), known=world.known)
    result = world.result({0: 2.0}, 400, np.random.default_rng(1))
    belief.update(result)
    effect, standard_error = belief.effects()[0], result.y.std() / 400**0.5 / 2
    assert effect.high - effect.low == pytest.approx(2 * 1.96 * standard_error, rel=0.05)


def test_experiments_tell_a_hidden_cause_from_an_arrow():
    world = LinearWorld.of(3, {(0, 2): 0.8}, {(1, 2): 0.7})
    false_arrows = []
    for seed in range(4):
        belief = belief_of(observed(world, 1000, seed, may_be_confounded=True))
        belief.update(*(world.result({x: 2.0}, 200, np.random.default_rng(x)) for x in (0, 1)))
        assert as_matrix(belief)[0, 2] > 0.9
        assert all(a < b for a, b in belief.confounding_probabilities())
        assert belief.confounding_probabilities()[1, 2] > 0.5
        false_arrows.append(as_matrix(belief)[1, 2])
    assert np.mean(false_arrows) < 0.06


def test_no_hidden_cause_is_weighed_where_the_task_rules_them_out():
    belief = belief_of(observed(FRONT_DOOR, 300))
    assert belief.confounding_probabilities() == {}
    assert not any(hypothesis.confounded for hypothesis in belief.hypotheses())


def versions_believed(data):
    posterior = belief_of(task_of(data), spoilers=[MeasurementError(), Misfit()]).posterior
    return [posterior.model.doubts.versions[place] for place in posterior.population.versions]


@pytest.mark.parametrize("share", [0, 0.25])
def test_the_data_tell_the_share_of_measurement_error(share):
    data = LinearWorld.of(8, TREE, error=share).sample(5000, np.random.default_rng(0))
    errors = [version.error for version in versions_believed(data)]
    assert np.mean(errors) == pytest.approx(share, abs=0.07)


@pytest.mark.parametrize("noisy_experiments", [False, True])
def test_an_experiments_spread_tells_unlabelled_batches_from_noisy_readings(noisy_experiments):
    rng, clean, noisy = (
        np.random.default_rng(0),
        LinearWorld.of(8, TREE),
        LinearWorld.of(8, TREE, error=0.3),
    )
    spoilers = [MeasurementError(), UnlabelledBatches()]
    belief = belief_of(task_of(noisy.sample(150, rng)), spoilers=spoilers, known=clean.known)
    belief.update((noisy if noisy_experiments else clean).result({6: 2.0}, 300, rng))
    assert (belief.spoiling_probabilities()["error"] > 0.5) == noisy_experiments


def test_the_data_tell_a_misfit():
    rng = np.random.default_rng(0)
    clean = LinearWorld.of(8, TREE).sample(5000, rng)
    batched = clean + rng.normal(0, 0.5, (10, 8)).repeat(500, axis=0)
    counted = [np.median([v.rows for v in versions_believed(data)]) for data in (clean, batched)]
    assert counted[0] > 1000 and counted[1] < 500


@pytest.mark.parametrize("weight", [0, 0.8])
def test_the_data_tell_the_size_of_a_factor_in_a_known_dag(weight):
    task = observed(LinearWorld.of(8, TREE, factor=weight), 2000, may_be_confounded=True)
    drawn = Knowledge(list(TREE), absent=LinearWorld.of(8, TREE).known.absent)
    draws = belief_of(task, known=drawn).posterior.population.factors[:, 0]
    assert np.mean((draws > 0) * (LEAST_FACTOR + FACTOR_SD * draws)) == pytest.approx(
        weight, abs=0.2
    )


def test_a_strong_factor_is_not_taken_for_edges_with_no_graph_given():
    arrows = TREE | {(a + 8, b + 8): weight for (a, b), weight in TREE.items()}
    belief = belief_of(
        observed(LinearWorld.of(16, arrows, factor=0.8), 1000, may_be_confounded=True)
    )
    assert (belief.posterior.population.factors[:, 0] > 0).all()
    joined = as_matrix(belief) + as_matrix(belief).T
    assert set(map(tuple, np.argwhere(np.triu(joined) > 0.9))) == set(arrows)


def test_a_likelihood_does_not_depend_on_what_was_weighed_before():
    world, rng = LinearWorld.of(4, {(0, 3): 1.0}), np.random.default_rng(0)
    belief = belief_of(observed(world, 500, may_be_confounded=True))
    result = world.result({0: 2.0}, 20, rng)
    belief.update(replace(result, y=3 * result.y))
    dags, hidden = np.array([world.weights != 0] * 2), np.zeros((2, 4, 4), bool)
    hidden[1, 0, 1] = hidden[1, 1, 0] = True  # with a variable that does not cause Y
    both = population_of(dags, hidden, -np.ones((2, 5)))

    def weighed(order):
        likelihood = belief.posterior.model.likelihood()
        likelihood.evidence.keys[:] = 0
        return _weighed(both[np.array(order)], belief.posterior.prior, likelihood)

    assert weighed([0, 1]) == pytest.approx(weighed([1, 0])[::-1])


def test_a_strong_hidden_cause_is_not_taken_for_an_arrow_out_of_y():
    world = LinearWorld.of(2, {}, {(0, 1): 0.95})
    belief = belief_of(observed(world, 1000, may_be_confounded=True))
    belief.update(world.result({0: 2.0}, 100, np.random.default_rng(1)))
    assert belief.edge_probabilities()[1, 0] < 0.9


def test_a_copy_and_a_pickle_learn_alike_and_leave_the_original():
    task = observed(NAPKIN, 300, may_be_confounded=True, measurement_error=0.1)
    belief, result = belief_of(task), NAPKIN.result({2: 2.0}, 100, np.random.default_rng(1))
    before, twins = belief.effects(), [belief.copy(), pickle.loads(pickle.dumps(belief))]
    for twin in twins:
        twin.update(result)
    assert twins[0].confounding_probabilities() == twins[1].confounding_probabilities()
    assert twins[0].effects() == twins[1].effects() != before == belief.effects()


def test_the_knowledge_gradient_finds_the_best_setting_in_a_diagram_with_hidden_causes():
    worlds = setups("confounded", 4, {"goal": "optimize"})
    assert all(setup.task.diagram.bidirected for setup in worlds)
    assert np.mean([row["score"] for row in rows(worlds, "knowledge-gradient")]) > 0.7


def odd_tables():
    rng = np.random.default_rng(0)
    usual = NAPKIN.sample(60, rng)
    yield pytest.param(usual * [1, 0, 1, 1], id="a constant cause")
    yield pytest.param(usual * [1, 1, 1, 0], id="a constant response")
    yield pytest.param(usual[:, [0, 1, 1, 3]], id="a repeated column")
    yield pytest.param(usual[:3], id="fewer rows than variables")
    yield pytest.param(usual[:, 2:], id="two variables")
    yield pytest.param(rng.normal(size=(60, 3)), id="no edges")


@pytest.mark.parametrize("readout", ["response", "all"])
@pytest.mark.parametrize("rough", [False, True])
@pytest.mark.parametrize("data", list(odd_tables()))
def test_odd_tables_and_lone_samples_give_finite_answers(data, rough, readout):
    rules = {"may_be_confounded": True, "measurement_error": 0.1, "drift": 0.3} if rough else {}
    belief = belief_of(task_of(data, samples=1, readout=readout, **rules))
    belief.update(belief.simulate({0: 2.0}, np.random.default_rng(0)))
    numbers = [belief.information(0, BOTH_ENDS), belief.best_intervention().gain]
    numbers += [end for effect in belief.effects().values() for end in (effect.low, effect.high)]
    numbers += [offer.stakes for offer in belief.offers(np.inf)]
    assert np.isfinite(numbers).all()
    assert np.isfinite(belief.hypotheses()[0].forecast({0: 2.0})).all()


def test_too_many_variables_with_hidden_causes_are_refused():
    data = np.random.default_rng(0).normal(size=(100, 81))
    names, values = tuple(map(str, range(81))), (Range(-2, 2),) * 81
    task = Task(names, 0, np.ones(81), data, values, 10, start="none", may_be_confounded=True)
    with pytest.raises(LimitError, match="up to 80 variables"):
        Belief(task, PartialDAG.from_edges(81))
