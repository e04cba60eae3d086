"""The sampled belief, against a listing of every DAG with formulas written afresh."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp, multigammaln

from causal_env import (
    BOTH_ENDS,
    RANDOMIZE,
    InputError,
    PartialDAG,
    Result,
    Task,
    load_agent,
    load_scenario,
    play,
    set_up,
)
from causal_env.agent import States
from causal_env.discovery.masks import packed
from causal_env.graphs.equivalence import essential_graph
from causal_env.inference import Belief, Conditions, Knowledge
from causal_env.inference.belief.sampled_setup import _estimator_for, _prior
from causal_env.inference.models.by_task import _TRUST
from causal_env.inference.sampler.population import Population
from causal_env.inference.sampler.sampler import _by_island, _resampled
from causal_env.lab.bench import Bench
from tests.helpers import rows, setups, share, total
from tests.inference.listing import as_matrix, every_dag, expected, log_prior


def log_prior_and_score(dags, data, prior):
    """BGe as a ratio of Wishart integrals, flattened, less the edges and v-structures."""
    count, size = data.shape
    gram = count * np.corrcoef(data.T) + 2.5 * np.eye(size)

    def marginal(chosen):
        k, freedom = len(chosen), 3 + len(chosen)
        if not k:
            return 0
        gammas = multigammaln((count + freedom) / 2, k) - multigammaln(freedom / 2, k)
        volume = np.linalg.slogdet(gram[np.ix_(chosen, chosen)])[1]
        return gammas + freedom * k / 2 * np.log(2.5) - (count + freedom) / 2 * volume

    subsets = [[v for v in range(size) if mask >> v & 1] for mask in range(1 << size)]
    table, bits = np.array(list(map(marginal, subsets))), 1 << np.arange(size)
    parents = bits @ dags
    score = (table[parents | bits] - table[parents]).sum(axis=1)
    return _TRUST * score + log_prior(dags, prior)


def log_likelihood(dags, task, results, shift=0.0, drift=0.0):
    """The formula of sampler/predictions.py, for all DAGs at once, by matrix inverses."""
    count, size = task.data.shape
    cov, y, eye = task.covariance, task.response, np.eye(size)
    used = dags.mT  # [p, v, u]: u is a parent of v
    both = used[..., :, None] & used[..., None, :]
    precision = np.linalg.inv(np.where(both, cov, eye)) * both
    weights = np.einsum("pvuw,wv->puv", precision, cov)
    noise = cov.diagonal() - np.einsum("puv,uv->pv", weights, cov)
    noise *= count / (count - used.sum(axis=2) - 1)
    shifts, reaches = [], []
    for result in results:
        free = ~np.isin(np.arange(size), list(result.do))
        effects = np.linalg.inv(eye - weights * free)
        push = [result.do[v] - task.means[v] if v in result.do else 0 for v in range(size)]
        shifts.append(push @ effects)
        reaches.append(effects[:, :, y] * free)
    d, t = np.array(shifts), np.array(reaches)
    leverage = 1 + np.einsum("epu,pvuw,fpw->pvef", d, precision, d, optimize=True)
    joint = np.einsum("epv,fpv,pv,pvef->pef", t, t, noise / count, leverage, optimize=True)
    variance = np.einsum("epv,pv->pe", t**2, noise)
    joint += np.eye(len(results)) * (variance / task.samples + drift**2 * cov[y, y])[:, None]
    joint += shift**2 * cov[y, y]
    gap = [r.y.mean() - task.means[y] for r in results] - d[:, :, y].T
    distance = (gap * np.linalg.solve(joint, gap[..., None])[..., 0]).sum(axis=1)
    seen = np.array([r.y.var(ddof=1) for r in results])
    spread = stats.f.logpdf(seen / variance, task.samples - 1, count / 2) - np.log(variance)
    return -(distance + np.linalg.slogdet(joint)[1]) / 2 + spread.sum(axis=1)


def small(size, count, **rules):
    changes = {"world.variables": size, "lab.observations": 80, "lab.samples": 20}
    rules = {f"lab.{key}": value for key, value in {"max_targets": 2, **rules}.items()}
    return setups("no-graph", count, changes | rules)


def some_experiments(setup):
    a, b, c = setup.task.affordable(range(setup.start.size), math.inf)[:3]
    return [{a: 2.0}, {b: -1.5, c: 2.0}, {a: -1.0}, {c: 2.0}]


@pytest.mark.parametrize(
    ("size", "count", "rules"), [(4, 3, {}), (5, 2, {}), (4, 1, {"shift": 0.5, "drift": 0.3})]
)
def test_probabilities_agree_with_a_listing_of_every_dag(size, count, rules):
    dags = every_dag(size)
    assert len(dags) == {4: 543, 5: 29_281}[size]
    for setup in small(size, count, **rules):
        belief, bench, task = Belief(setup.task, setup.start.copy()), Bench(setup), setup.task
        prior = log_prior_and_score(dags, task.data, belief.posterior.prior)
        before = expected(dags, prior)
        assert as_matrix(belief) == pytest.approx(before, abs=0.03)
        results = [bench.run(do) for do in some_experiments(setup)]
        for result in results:
            belief.update(result)
        after = expected(dags, prior + log_likelihood(dags, task, results, **rules))
        assert as_matrix(belief) == pytest.approx(after, abs=0.03)
        assert abs(after - before).max() > 0.1


def test_known_edges_constrain_every_dag():
    (setup,) = small(4, 1)
    known = Knowledge(arrows=[(0, 1)], joined=[(1, 2)], absent=[(0, 3)], barred=[(3, 2)])
    belief, dags = Belief(setup.task, setup.start.copy(), known=known), every_dag(4)
    joined = dags | dags.mT
    dags = dags[dags[:, 0, 1] & joined[:, 1, 2] & ~joined[:, 0, 3] & ~dags[:, 3, 2]]
    prior = log_prior_and_score(dags, setup.task.data, belief.posterior.prior)
    assert as_matrix(belief) == pytest.approx(expected(dags, prior), abs=0.03)
    for clash in (Knowledge([(0, 1), (1, 2), (2, 0)]), Knowledge([(0, 1)], absent=[(1, 0)])):
        with pytest.raises(InputError, match=r"cycle|ruled out"):
            Belief(setup.task, setup.start.copy(), known=clash)


def test_the_exact_belief_learns_from_a_joint_experiment():
    everything = every_dag(4)
    for setup in small(4, 3, start="essential"):
        same = [essential_graph(PartialDAG.from_matrix(dag)) == setup.start for dag in everything]
        belief, bench, dags = Belief(setup.task, setup.start.copy()), Bench(setup), everything[same]
        results = [bench.run(do) for do in some_experiments(setup)[:2]]
        for result in results:
            belief.update(result)
        truth = expected(dags, log_likelihood(dags, setup.task, results))
        assert as_matrix(belief) == pytest.approx(truth, abs=0.03)


def test_acis_inference_says_that_it_cannot_use_a_joint_experiment():
    class Greedy(load_agent("aci")):
        def choose(self, budget):
            return None if self.inference.unused else some_experiments(setup)[1]

    (setup,) = small(4, 1, start="essential")
    with pytest.warns(UserWarning, match="cannot use an experiment with several targets"):
        assert "cannot use" in play(setup, Greedy(), "greedy").episode["notes"]


def test_a_pair_is_offered_where_it_tells_more_than_either_target():
    offered = [
        offer
        for setup in setups("no-graph", 3, {"world.variables": 6, "lab.max_targets": 2})
        for offer in Belief(setup.task, setup.start.copy()).offers(math.inf)
    ]
    assert {len(offer.experiment.do) for offer in offered} == {1, 2}


@pytest.mark.parametrize("start", ["essential", "none"])
@pytest.mark.parametrize("mechanism", ["linear", "nonlinear", "discrete"])
def test_copies_stand_alone_and_simulations_can_be_learned_from(start, mechanism):
    changes = {"world.variables": 5, "world.mechanism": mechanism, "lab.max_targets": 2}
    (setup,) = setups("no-graph", 1, changes | {"lab.start": start})
    belief, rng = Belief(setup.task, setup.start.copy()), np.random.default_rng(0)
    a, b = setup.task.affordable(range(5), math.inf)[:2]
    before = belief.edge_probabilities(), belief.graph.copy(), belief.effects()
    twin = belief.copy()
    for do in ({a: BOTH_ENDS}, {b: RANDOMIZE}, {a: 1.0}, {a: 1.0, b: 0.0}):
        assert 0 <= twin.information(do) < 10
        twin.update(twin.simulate(do, rng))
    assert (belief.edge_probabilities(), belief.graph, belief.effects()) == before
    assert twin.edge_probabilities() != before[0]
    assert twin.effects()[a].source == "experiments" != before[2][a].source


@pytest.mark.parametrize("start", ["essential", "none"])
def test_drawn_graphs_and_results_follow_the_belief(start):
    (setup,) = small(4, 1, start=start, max_targets=1)
    belief, rng = Belief(setup.task, setup.start.copy()), np.random.default_rng(0)
    x = max(belief.variables, key=lambda v: belief.information(v, 2.0))
    belief.update(Bench(setup).run({x: 0.5}))
    drawn = np.mean([belief.sample_graph(rng).to_matrix() for _ in range(1500)], axis=0)
    assert drawn == pytest.approx(as_matrix(belief), abs=0.05)
    slopes = belief.posterior.slopes()[x]
    mean = np.average(slopes.means, weights=slopes.weights)
    imagined = [belief.simulate({x: BOTH_ENDS}, rng) for _ in range(300)]
    fitted = [np.polyfit(result.assigned[x], result.y, 1)[0] for result in imagined]
    assert np.mean(fitted) == pytest.approx(mean, abs=0.07)


@pytest.mark.parametrize(("start", "count"), [("essential", 60), ("none", 12)])
def test_intervals_cover_the_true_effects_and_narrow_with_an_experiment(start, count):
    covered, narrowed = [], []
    for setup in small(6, count, start=start, max_targets=1, samples=100):
        belief, y = Belief(setup.task, setup.start.copy()), setup.task.response
        truth, before = setup.world.model.effects[:, y], belief.effects()
        x = max(before, key=lambda v: before[v].high - before[v].low)
        belief.update(Bench(setup).run({x: BOTH_ENDS}))
        after = belief.effects()
        covered += [e.low - 1e-9 <= truth[v] <= e.high + 1e-9 for v, e in after.items()]
        narrowed.append((after[x].high - after[x].low) / (before[x].high - before[x].low or 1))
    assert 0.9 < np.mean(covered) < 1
    assert np.median(narrowed) < 0.4


def test_results_teach_the_belief_which_conditions_hold():
    (setup,) = small(4, 1, shift=3.0)
    either = [Conditions(prior=9), Conditions(shift=3.0)]
    belief, bench = Belief(setup.task, setup.start.copy(), conditions=either), Bench(setup)
    assert belief.posterior.population.conditions.mean() == pytest.approx(0.1, abs=0.03)
    results = [bench.run(do) for do in some_experiments(setup)]
    for result in results:
        belief.update(result)
    dags = every_dag(4)
    prior = log_prior_and_score(dags, setup.task.data, belief.posterior.prior)
    ideal, shifted = (
        logsumexp(prior + log_likelihood(dags, setup.task, results, s)) for s in (0, 3)
    )
    chance = 1 / (1 + 9 * np.exp(ideal - shifted))
    assert belief.posterior.population.conditions.mean() == pytest.approx(chance, abs=0.03)
    assert chance > 0.5


def test_masks_of_several_words_give_the_right_ancestors():
    dag = np.triu(np.random.default_rng(0).random((140, 140)) < 0.02, 1)
    marked = Population(packed(dag.T)[None], *np.zeros((4, 1), int)).ancestors(139)[0]
    assert np.flatnonzero(marked).tolist() == PartialDAG.from_matrix(dag).ancestors(139)


def test_a_large_graph_with_many_weak_edges_gets_few_wrong_arrows():
    worlds = setups("no-graph", 2, {"world.variables": 60})
    played = rows(worlds, "bayes")
    assert total(played, "wrong") < 0.05 * total(played, "recovered")


def test_bayes_beats_aci_with_no_graph_and_repeats_itself():
    worlds = setups("no-graph", 8)
    bayes, aci = rows(worlds, "bayes"), rows(worlds, "aci")
    assert share(bayes, "recovered") > 0.7 and total(aci, "interventions") > 0
    errors = [total(each, "wrong") + total(each, "spurious") for each in (bayes, aci)]
    assert errors[0] < errors[1] / 3
    assert rows(worlds[:1], "bayes")[0] | {"seconds": 0} == bayes[0] | {"seconds": 0}


@pytest.mark.parametrize("mechanism", ["nonlinear", "discrete"])
def test_other_data_get_few_errors(mechanism):
    changes = {"world.variables": 7, "world.mechanism": mechanism, "lab.observations": 1000}
    played = rows(setups("no-graph", 5, changes | {"lab.samples": 300}), "bayes")
    assert share(played, "wrong") + share(played, "spurious") < 0.06
    assert share(played, "recovered") > 0.5


def test_a_linear_world_with_skewed_noise_is_not_taken_for_a_curved_one():
    skewed = load_scenario("nongaussian").changed({"lab.start": "none"})
    (curved,) = setups("nonlinear", 1, {"lab.start": "none"})
    # In this world, the first order tried is slightly wrong, and so slightly bent.
    tasks = set_up(skewed, 101, 5).task, curved.task
    chosen = [_estimator_for(task, _prior(task, Knowledge())) for task in tasks]
    assert chosen == ["linear", "flexible"]


@pytest.mark.parametrize("episode", [17, 22, 49, 53])
def test_the_u_that_skewed_noise_fakes_is_not_taken_for_a_curve(episode):
    task = set_up(load_scenario("nongaussian").changed({"lab.start": "none"}), 0, episode).task
    assert _estimator_for(task, _prior(task, Knowledge())) == "linear"


def test_no_change_says_little_against_a_cause_that_the_observations_show_to_be_faint():
    rng = np.random.default_rng(0)
    x, y = (rng.random((2, 2000)) < [[0.05], [0.5]]).astype(float)
    task = Task(("x", "y"), 1, np.ones(2), np.column_stack([x, y]), (States(range(2)),) * 2, 2000)
    belief = Belief(task, PartialDAG.from_edges(2), known=Knowledge(joined=[(0, 1)]))
    unchanged = (rng.random(2000) < 0.5).astype(float)
    belief.update(Result({0: 1.0}, unchanged, {0: np.ones(2000)}))
    assert belief.edge_probabilities()[0, 1] > 0.3


def test_brier_scores_the_directions_in_question():
    class Unsure(load_agent("variance-sort")):
        def edge_probabilities(self):
            return dict.fromkeys(itertools.permutations(range(4), 2), 0.25)

    (setup,) = small(4, 1)
    edges = len(setup.world.dag.directed_edges())
    brier = play(setup, Unsure(), "unsure").episode["brier"]
    assert brier == pytest.approx((edges * 0.75**2 + (12 - edges) * 0.25**2) / 12)
    (given,) = small(4, 1, start="essential")
    assert play(given, Unsure(), "unsure").episode["brier"] == pytest.approx(
        (0.75**2 + 0.25**2) / 2
    )
    assert rows([given], "aci")[0]["brier"] is None


def test_an_island_keeps_its_size_however_unlikely_its_hypotheses_are():
    rng = np.random.default_rng(0)
    log_weights = rng.normal(0, 50, (20, 8))
    chosen = _resampled(_by_island(log_weights.ravel(), 20), 160, rng).reshape(20, 8)
    assert (chosen // 8 == np.arange(20)[:, None]).all()
    assert (chosen % 8 == log_weights.argmax(axis=1)[:, None]).mean() > 0.9
