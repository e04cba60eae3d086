"""The tools themselves, against NumPy, SciPy and the built-in agents."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from causal_env.errors import IllegalChoiceError
from causal_env.graphs.partial_dag import named
from causal_env.inference import Belief
from causal_env.lab import Session


def test_repeating_an_agents_calls_gives_its_row(script, player):
    call = player(script.path)
    for tool, arguments in script.calls:
        call(tool, **arguments)
    row = call.visit.rows().episode
    same = script.row.keys() - {"agent", "seconds", "notes"}
    assert {key: row[key] for key in same} == {key: script.row[key] for key in same}


def test_no_reply_holds_the_seed_the_score_or_a_real_name(script, player):
    call = player(script.path)
    for tool, arguments in [("observations", {}), ("status", {}), *script.calls]:
        call(tool, **arguments)
    said = " ".join(call.replies)
    real_names = {f'"{name}"' for name in call.setup.world.names} - {'"Y"'}
    real_names -= {f'"{name}"' for name in call.task.names}
    assert [secret for secret in [str(script.seed), *real_names] if secret in said] == []
    assert call.replies[-1] == '{"received":true}'


def test_the_rules_state_offsets_weak_doses_and_the_price_of_samples(player):
    changes = {"lab.shift": 0.25, "lab.drift": 0.125, "lab.efficacy": [0.5, 1]}
    rules = player(changes=changes | {"lab.sample_cost": 0.002}).start["rules"]
    for words in ("sd of 0.25", "sd of 0.125", "from 0.5 to 1", "0.002 a sample"):
        assert words in rules


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("experiment", {"do": {"x": 1}, "sample": 5}, "did you mean 'samples'"),
        ("experiment", {"do": {"nothing": 1}}, "unknown variable 'nothing'"),
        ("experiment", {"do": {"x": 99}}, "it takes values from -2 to 2$"),
        ("experiment", {"do": {"x": "large"}}, "'random', 'both ends'"),
        ("experiment", {"do": {"x": True}}, "valid number"),
        ("experiment", {"do": {"x": float("nan")}}, "finite"),
        ("experiment", {"do": {"Y": 1}}, "can never be set"),
        ("experiment", {"do": {"x": 1, "z": 1}}, "may set 1 variable"),
        ("experiment", {"do": {"x": 1}, "samples": 10**9}, "takes from"),
        ("experiment", {"do": {"x": 1}, "episode": "0"}, "the one that `start` returned"),
        ("experiment", {}, "do: this key is required"),
        ("observations", {"experiment": 1}, "no experiment 1"),
        ("regress", {"response": "Y", "on": ["Y"]}, "leave it out"),
        ("submit", {"arrows": [["Y", "Y"]]}, "no edge joins Y and Y"),
        ("submit", {"arrows": [["Y"]]}, "arrows.0"),
        ("submit", {"estimate": {"Y": 1}}, "takes no `estimate`"),
        ("submit", {"recommend": {"Y": 1}}, "takes no `recommend`"),
        ("belief", {}, "unknown tool 'belief'"),
    ],
)
def test_a_bad_call_is_free_and_says_how_to_mend_it(player, tool, arguments, advice):
    call = player()
    if "do" in arguments:
        names = {"x": call.x, "z": call.z}
        arguments = arguments | {"do": {names.get(v, v): x for v, x in arguments["do"].items()}}
    with pytest.raises(IllegalChoiceError, match=advice):
        call(tool, **arguments)
    assert (call.visit.spent, call.visit.turns, call.visit.ended) == (0, 0, False)


def test_a_whole_number_may_be_written_with_a_point(player):
    call = player()
    assert call("experiment", do={call.x: 1}, samples=1000.0)["count"] == 1000


def test_a_long_mistake_gets_a_short_error(player):
    with pytest.raises(IllegalChoiceError) as refusal:
        player()("status", variables=["x" * 50_000])
    assert len(str(refusal.value)) < 2000


@pytest.mark.parametrize(("scenario", "answer"), [("proxy", "estimate"), ("cbo-toy", "recommend")])
def test_a_forgotten_answer_does_not_end_the_episode(player, scenario, answer):
    call = player(scenario)
    with pytest.raises(IllegalChoiceError, match=f"needs `{answer}`"):
        call("submit")
    assert call("submit", **{answer: {}}) == {"received": True}


def test_an_edge_claimed_both_ways_is_refused(player):
    call = player()
    a, b = call.start["graph"]["undirected"][0]
    with pytest.raises(IllegalChoiceError, match="paired twice"):
        call("submit", arrows=[[a, b], [b, a]])


def test_an_estimate_needs_exactly_the_treatments(player):
    with pytest.raises(IllegalChoiceError, match="each of the `treatments`"):
        player("proxy")("submit", estimate={"Y": 1.0})


def test_arrows_add_to_a_start_that_is_sure(player):
    call = player()
    graph = call.start["graph"]
    call("submit", arrows=graph["undirected"][:1])
    claimed = named(call.visit.claim.graph.directed_edges(), call.task.names)
    assert set(claimed) == set(map(tuple, graph["arrows"] + graph["undirected"][:1]))


def test_arrows_replace_a_start_that_may_be_wrong(player):
    call = player(changes={"lab.start": "learned"})
    call("submit", arrows=[[call.x, "Y"]])
    assert named(call.visit.claim.graph.directed_edges(), call.task.names) == [(call.x, "Y")]
    assert call.visit.claim.graph.undirected_edges() == []


def test_an_answer_is_final(player):
    call = player()
    call("submit")
    with pytest.raises(IllegalChoiceError, match="no such episode is open"):
        call("submit")


def test_the_ends_of_a_range_can_be_set_as_they_are_shown(player):
    call = player(changes={"lab.values": [-2 / 3, 2 / 3]})
    assert call.start["variables"][0]["high"] == 0.666667
    call("experiment", do={call.x: 0.666667})
    assert list(call.visit.notebook[0].do.values()) == [2 / 3]


def test_replayed_data_takes_any_value_and_reports_none(player, tmp_path):
    rows = np.random.default_rng(0).normal(size=(90, 3)).cumsum(axis=1)
    table = pd.DataFrame(rows, columns=["a", "b", "c"]).assign(condition=["none", "a", "b"] * 30)
    table.to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "replay.toml").write_text(
        '[world]\nkind = "replay"\ndata = "rows.csv"\nresponse = "c"\n'
        'graph = [["a", "b"], ["b", "c"]]'
    )
    call = player(tmp_path / "replay.toml")
    assert call("experiment", do={call.x: 99})["do"] == {call.x: None}


def test_both_ends_are_summed_up_apart(player):
    call = player()
    told = call("experiment", do={call.x: "both ends"})
    y = Session(call.setup).buy(call.visit.notebook[0].do).y
    assert [group["do"][call.x] for group in told["by_value"]] == [-2, 2]
    means = [group["mean"] for group in told["by_value"]]
    assert means == pytest.approx([y[::2].mean(), y[1::2].mean()], rel=1e-5)


def test_correlations_are_numpys(player):
    call = player()
    expected = np.corrcoef(call.task.data.T)
    np.testing.assert_allclose(call("observations")["correlations"], expected, atol=1e-4)


def test_a_regression_on_an_experiment_is_scipys(player):
    call = player()
    call("experiment", do={call.x: "random"})
    told, result = call("regress", response="Y", on=[call.x], experiment=1), call.visit.notebook[0]
    fit = stats.linregress(*result.assigned.values(), result.y)
    found = told["slopes"][call.x], told["standard_errors"][call.x], told["intercept"]
    assert found == pytest.approx((fit.slope, fit.stderr, fit.intercept), rel=1e-5)


def test_a_regression_on_two_variables_solves_the_normal_equations(player):
    call = player()
    told, data = call("regress", response="Y", on=[call.x, call.z]), call.task.data
    design = np.column_stack([data[:, call.task.settable[:2]], np.ones(len(data))])
    slopes, squares, *_ = np.linalg.lstsq(design, data[:, call.task.response])
    errors = np.sqrt(np.linalg.inv(design.T @ design).diagonal() * squares / (len(data) - 3))
    assert list(told["slopes"].values()) == pytest.approx(slopes[:2], rel=1e-5)
    assert list(told["standard_errors"].values()) == pytest.approx(errors[:2], rel=1e-5)


def test_a_regression_on_a_constant_is_refused(player):
    call = player()
    call("experiment", do={call.x: 0.1})
    with pytest.raises(IllegalChoiceError, match="do not determine"):
        call("regress", response="Y", on=[call.x], experiment=1)


@pytest.mark.parametrize(("readout", "columns"), [("response", 2), ("all", 6)])
def test_an_experiment_shows_only_its_readout(player, readout, columns):
    call = player("chordal", {"lab.readout": readout, "world.variables": 6})
    call("experiment", do={call.x: 1})
    assert len(call("observations", experiment=1, rows=1)["rows"][0]) == columns


def test_the_belief_has_learned_from_every_experiment(player):
    call = player("chordal", assisted=True)
    for _ in range(2):
        call("experiment", do=call("belief")["offers"][0]["do"])
    belief, names = Belief(call.task, call.setup.start.copy()), call.task.names
    for result in call.visit.notebook:
        belief.update(result)
    chances = belief.edge_probabilities().items()
    expected = {(names[a], names[b]): p for (a, b), p in chances if p >= 0.01}
    told = {(a, b): p for a, b, p in call("belief")["edge_probabilities"]}
    assert told == pytest.approx(expected, abs=1e-3)


def test_the_belief_lists_the_pairs_that_may_share_a_hidden_cause(player):
    call = player("hidden", {"world.variables": 6}, assisted=True)
    chances, names = call.visit.belief().confounding_probabilities().items(), call.task.names
    expected = {(names[a], names[b]): p for (a, b), p in chances if p >= 0.01}
    told = {(a, b): p for a, b, p in call("belief")["confounded"]}
    assert told and told == pytest.approx(expected, abs=1e-3)


def test_under_optimize_the_belief_recommends_what_can_be_submitted(player):
    call = player("chordal", {"goal": "optimize", "world.variables": 5}, assisted=True)
    call("experiment", do=call("belief")["offers"][0]["do"])
    call("submit", recommend=call("belief")["best_intervention"])
    assert call.visit.outcome["regret"] < 0.1 * call.visit.outcome["best_gain"]


def test_at_150_variables_everything_can_be_read_in_replies_of_under_16_kb(player):
    changes = {"world.variables": 150, "world.mean_degree": 14, "lab.readout": "all"}
    call = player("large", changes | {"lab.observations": 40, "lab.samples": 20}, assisted=True)
    names, start = call.task.names, call.setup.start
    assert "`variables`" in call.start["note"]
    for name in set(names) - {"Y"}:
        call("experiment", do={name: "both ends"})
    assert "experiments" in call("status")["left_out"]

    parts = [call("status", variables=names[first : first + 30]) for first in range(0, 150, 30)]
    arrows = {tuple(edge) for part in parts for edge in part["graph"]["arrows"]}
    assert arrows == set(named(start.directed_edges(), names))
    assert sum(len(part["experiments"]) for part in parts) == 149
    assert tuple(one["name"] for part in parts for one in part["variables"]) == names

    for experiment, data in ((None, call.task.data), (1, call.visit.notebook[0].data)):
        rows, offset = [], 0
        while offset is not None:
            page = call("observations", offset=offset, rows=1000, experiment=experiment)
            rows, offset = rows + page["rows"], page["next_offset"]
        np.testing.assert_allclose(rows, data, rtol=1e-5)
    assert len(call("observations")["means"]) == 150
    assert len(call("observations", variables=names[:40])["correlations"]) == 40
    assert len(call("belief", variables=[call.x, call.z])["effects"]) == 2
    assert max(len(reply.encode()) for reply in call.replies) < 16_000
