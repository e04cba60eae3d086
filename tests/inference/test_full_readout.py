"""Experiments that show more than Y, against scores written afresh and known worlds."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import gammaln, multigammaln

from causal_env import PartialDAG
from causal_env.discovery.learning import MAX_LEARNED_VARIABLES
from causal_env.discovery.scores import _IMAGINED_ROWS, _PRIOR_FREEDOM, PRIOR_SCALE
from causal_env.graphs.equivalence import essential_graph
from causal_env.inference import Belief, Knowledge
from causal_env.inference.models.by_task import _TRUST
from causal_env.lab.bench import Bench
from tests.helpers import rows, setups, share, total
from tests.inference.listing import (
    LinearWorld,
    as_matrix,
    belief_of,
    every_dag,
    expected,
    log_prior,
    task_of,
)

CHAIN = LinearWorld.of(4, {(0, 1): 0.9, (1, 2): -0.9, (2, 3): 0.8})
EVERYTHING = range(4)


def bge(task, tables, v, parents):
    """A ratio of Wishart integrals. With offsets, each table has a mean of its own."""
    tables = [(table - task.means) / task.sds for table in tables]
    if not task.drift:
        tables = [np.concatenate(tables)]
    centred = np.concatenate([table - table.mean(axis=0) for table in tables])
    count = len(centred) - (len(tables) - 1)

    def marginal(chosen):
        k, freedom = len(chosen), _PRIOR_FREEDOM + len(chosen)
        if not k:
            return 0
        gram = centred[:, chosen].T @ centred[:, chosen] + PRIOR_SCALE * np.eye(k)
        gammas = multigammaln((count + freedom) / 2, k) - multigammaln(freedom / 2, k)
        volume = np.linalg.slogdet(gram)[1]
        return gammas + freedom * k / 2 * np.log(PRIOR_SCALE) - (count + freedom) / 2 * volume

    return marginal([*parents, v]) - marginal(parents)


def bdeu(task, tables, v, parents):
    family = [*parents, v]
    counts = np.zeros([len(task.values[u]) for u in family])
    np.add.at(counts, tuple(np.concatenate(tables)[:, family].astype(int).T), 1)
    cell = _IMAGINED_ROWS / counts.size
    row = cell * counts.shape[-1]
    cells = gammaln(cell + counts) - gammaln(cell)
    return cells.sum() - (gammaln(row + counts.sum(axis=-1)) - gammaln(row)).sum()


def log_scores(dags, task, results):
    """Score each variable on the rows in which it was not set."""
    score, totals = bdeu if task.discrete else bge, np.zeros(len(dags))
    for v in range(dags.shape[1]):
        tables = [task.data, *(result.data for result in results if v not in result.do)]
        sets, places = np.unique(dags[:, :, v], axis=0, return_inverse=True)
        scores = [score(task, tables, v, np.flatnonzero(marks).tolist()) for marks in sets]
        totals += np.array(scores)[places.ravel()]
    return _TRUST * totals


def small(changes, count=1):
    rules = {"lab.observations": 80, "lab.samples": 12, "lab.max_targets": 2, "lab.readout": "all"}
    return setups("no-graph", count, {"world.variables": 4} | rules | changes)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"lab.shift": 0.5, "lab.drift": 0.5},
        {"lab.efficacy": [0.5, 0.9]},
        {"world.mechanism": "discrete"},
        {"lab.start": "essential"},
        {"goal": "graph"},
    ],
    ids=str,
)
def test_probabilities_agree_with_scores_on_the_rows_where_a_variable_was_not_set(changes):
    (setup,) = small(changes)
    task, bench, dags = setup.task, Bench(setup), every_dag(4)
    if task.start == "essential":
        dags = dags[[essential_graph(PartialDAG.from_matrix(dag)) == setup.start for dag in dags]]
    belief = Belief(task, setup.start.copy(), "counts" if task.discrete else "linear")
    before, (a, b, *_, c) = as_matrix(belief), task.settable
    results = [bench.run(do) for do in ({a: 1.0}, {b: 0.0, c: 1.0}, {a: 0.0}, {c: 1.0})]
    belief.update(results[0])
    belief.update(*results[1:])
    after = expected(
        dags, log_prior(dags, belief.posterior.prior) + log_scores(dags, task, results)
    )
    assert as_matrix(belief) == pytest.approx(after, abs=0.04)
    assert abs(after - before).max() > 0.1


@pytest.mark.parametrize("scenario", ["chordal", "nonlinear-no-graph"])
def test_a_full_readout_settles_more_for_less(scenario):
    changes = {"world.variables": 7}
    y_only = rows(setups(scenario, 4, changes), "bayes")
    full = rows(setups(scenario, 4, changes | {"lab.readout": "all"}), "bayes")
    assert total(full, "score") > total(y_only, "score")
    assert share(full, "wrong") + share(full, "spurious") < 0.06


@pytest.mark.parametrize(
    "changes",
    [
        {"world.mechanism": "discrete", "lab.may_be_confounded": True},
        {"world.mechanism": "nonlinear", "lab.may_be_confounded": True},
        {"world.mechanism": "nonlinear", "lab.drift": 0.5},
    ],
    ids=str,
)
def test_curves_and_states_are_recovered_in_a_doubtful_lab(changes):
    plenty = {"lab.observations": 1000, "lab.samples": 300, "lab.max_targets": 1, "goal": "graph"}
    played = rows(small(changes | plenty, count=2), "bayes")
    assert share(played, "recovered") > 0.6
    assert total(played, "wrong") + total(played, "spurious") <= 1


def test_exact_evidence_settles_every_edge_from_few_samples():
    changes = {"world.variables": 6, "lab.evidence": "exact", "lab.samples": 12, "goal": "graph"}
    assert all(row["solved"] for row in rows(setups("chordal", 4, changes), "bayes"))


@pytest.mark.parametrize(
    ("goal", "agent"), [("graph", "bayes"), ("optimize", "knowledge-gradient")]
)
def test_other_goals_are_played_well(goal, agent):
    changes = {"world.variables": 6, "lab.readout": "all", "goal": goal}
    assert total(rows(setups("no-graph", 3, changes), agent), "score") / 3 > 0.6


def test_effects_are_estimated_from_the_experiments_rows_too():
    rng = np.random.default_rng(0)
    belief = belief_of(task_of(CHAIN.sample(30, rng), readout="all", goal="estimate"))
    belief.update(CHAIN.result({0: 2.0}, 3000, rng, EVERYTHING))
    belief.update(CHAIN.result({1: -2.0}, 100, rng, EVERYTHING))
    effect = belief.effects()[2]  # which was never set
    assert effect.low < CHAIN.effect(2) < effect.high < effect.low + 0.1


def test_a_variable_that_cannot_move_y_is_worth_setting_for_what_the_others_show():
    world = LinearWorld.of(3, {(0, 1): 1.0})
    task = task_of(world.sample(2000, np.random.default_rng(0)))
    y_only, full = (belief_of(replace(task, readout=shown)) for shown in ("response", "all"))
    assert y_only.information(0, 2.0) < 0.2
    assert full.information(0, 2.0) > 0.6


def test_a_full_readout_raises_the_value_of_a_trial():
    rng = np.random.default_rng(0)
    world = LinearWorld.of(3, {(0, 1): 2.0, (0, 2): 0.15, (1, 2): 0.1})
    task = task_of(world.sample(5000, rng), samples=10, goal="optimize")
    y_only, full = (belief_of(replace(task, readout=shown)) for shown in ("response", "all"))
    assert full.value_of({0: 2.0}) > 1.2 * y_only.value_of({0: 2.0})


def test_a_full_readout_tells_a_hidden_cause_from_an_arrow_far_from_y():
    world = LinearWorld.of(4, {(1, 2): 0.8, (2, 3): 0.8}, {(0, 1): 0.7})
    rng = np.random.default_rng(0)
    belief = belief_of(task_of(world.sample(1000, rng), may_be_confounded=True, readout="all"))
    belief.update(*(world.result({x: 2.0}, 100, rng, EVERYTHING) for x in range(3)))
    assert belief.confounding_probabilities()[0, 1] > 0.9
    assert as_matrix(belief) == pytest.approx(1.0 * (world.weights != 0), abs=0.25)


def test_measurement_error_fakes_no_arrow_in_a_full_readout():
    arrows = {(0, 1): 0.9, (1, 2): -0.9, (3, 4): 0.9, (4, 5): -0.8, (2, 6): 0.9, (5, 6): 0.8}
    world, rng = LinearWorld.of(7, arrows, error=0.2), np.random.default_rng(0)
    belief = belief_of(task_of(world.sample(1000, rng), readout="all", measurement_error=0.2))
    for x in range(6):
        belief.update(world.result({x: 2.0}, 200, rng, range(7)))
    assert ((as_matrix(belief) > 0.5) == (world.weights != 0)).all()
    for x, effect in belief.effects().items():
        assert effect == pytest.approx(world.effect(x), abs=0.08)


def test_one_more_measured_column_directs_an_edge_that_y_leaves_open():
    world, rng = LinearWorld.of(3, {(0, 1): 1.0}), np.random.default_rng(0)
    world = replace(world, weights=np.pad(world.weights, (1, 0)), noise=np.eye(4))
    y_only, partly = (belief_of(task_of(world.sample(1000, rng))) for _ in range(2))
    y_only.update(world.result({1: 2.0}, 50, rng))
    partly.update(world.result({1: 2.0}, 50, rng, shown=[2]))
    assert as_matrix(y_only)[1, 2] < 0.7 and as_matrix(partly)[1, 2] > 0.97


def test_a_world_too_large_to_sample_says_that_it_read_y_alone():
    changes = {"world.variables": MAX_LEARNED_VARIABLES + 1, "lab.readout": "all"}
    (row,) = rows(setups("large", 1, changes), "bayes")
    assert "read Y alone" in row["notes"]


@pytest.mark.parametrize("start", ["essential", "none"])
def test_hypotheses_add_up_to_the_edge_probabilities(start):
    (setup,) = small({"lab.start": start, "lab.readout": "response"})
    belief = Belief(setup.task, setup.start.copy())
    weights = [hypothesis.weight for hypothesis in belief.hypotheses()]
    assert sum(weights) == pytest.approx(1) and weights == sorted(weights, reverse=True)
    for edge, probability in belief.edge_probabilities().items():
        held = sum(each.weight for each in belief.hypotheses() if edge in each.graph.edges)
        assert held == pytest.approx(probability, abs=0.03)


@pytest.mark.parametrize("readout", ["response", "all"])
@pytest.mark.parametrize("world", [CHAIN, LinearWorld.of(4, {(0, 1): 1, (1, 3): 1}, {(1, 3): 0.6})])
def test_the_true_hypothesis_forecasts_and_simulates_the_world(world, readout):
    rng, do = np.random.default_rng(0), {1: 2.0}
    task = task_of(world.sample(20_000, rng), samples=5000, readout=readout)
    (hypothesis,) = belief_of(task, known=world.known).hypotheses()
    assert hypothesis.confounded == world.hidden
    means, covariance = world.moments(do)
    truth = np.array([means, covariance.diagonal() ** 0.5])[:, slice(4) if readout == "all" else 3]
    assert np.array(hypothesis.forecast(do)) == pytest.approx(truth, abs=0.06)
    result = hypothesis.simulate(do, rng)
    samples = result.data if readout == "all" else result.y
    assert np.array([samples.mean(axis=0), samples.std(axis=0)]) == pytest.approx(truth, abs=0.06)


@pytest.mark.parametrize("mechanism", ["nonlinear", "discrete"])
def test_the_true_hypothesis_forecasts_curves_and_states(mechanism):
    changes = {"world.mechanism": mechanism, "lab.observations": 3000, "lab.samples": 3000}
    setup = small(changes, count=3)[-1]
    task, dag = setup.task, setup.world.dag
    (hypothesis,) = Belief(task, setup.start.copy(), known=Knowledge.of(dag)).hypotheses()
    x = max(task.settable, key=lambda v: len(dag.children(v)))
    do = {x: task.values[x].high}
    moved = (Bench(setup).run(do).data.mean(axis=0) - task.means) / task.sds
    forecast = (hypothesis.forecast(do).mean - task.means) / task.sds
    assert forecast == pytest.approx(moved, abs=0.2)
    assert abs(np.delete(moved, x)).max() > 0.3
