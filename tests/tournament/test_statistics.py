import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from causal_env import InputError, load_agent, load_scenario, play, set_up
from causal_env.tournament.statistics.curves import recovery_curves
from causal_env.tournament.statistics.resampling import Resampling, _tail
from causal_env.tournament.statistics.sample import MAX_UNITS
from causal_env.tournament.statistics.standings import leaderboard, pairwise

pytestmark = pytest.mark.filterwarnings("error")

DEFAULTS = {
    "scenario": "s",
    "variant": "",
    "goal": "orient",
    "status": "ok",
    "reference": False,
    "interventions": 1,
    "cost": 1.0,
    "open_edges": 2,
    "recovered": 1,
    "wrong": 0,
    "undecided": 1,
    "solved": False,
    "identified": None,
    "effect_error": None,
    "floor": 1.0,
}


def rows(agent, score, first=0, **columns):
    episodes = range(first, first + len(score))
    return pd.DataFrame({"agent": agent, "episode": episodes, "score": score} | DEFAULTS | columns)


def study(*parts):
    return pd.concat(parts, ignore_index=True).convert_dtypes()


def standing(episodes, agent="a", **options):
    return leaderboard(episodes, **options).set_index("agent").loc[agent]


def width(row, measure="score"):
    return row[f"{measure}_high"] - row[f"{measure}_low"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def played():
    scenario, episodes, steps = load_scenario("chordal"), [], []
    for episode in range(12):
        setup = set_up(scenario, 0, episode)
        for agent in ("aci", "prior"):
            log = play(setup, load_agent(agent)(), agent)
            key = {"scenario": "chordal", "variant": "", "agent": agent, "episode": episode}
            episodes.append(log.episode | key | {"reference": False})
            steps += [step | key for step in log.steps]
    return pd.DataFrame(episodes).convert_dtypes(), pd.DataFrame(steps)


def test_shares_and_cost_over_floor_are_ratios_of_sums():
    columns = {"open_edges": [1, 9], "recovered": [1, 3], "wrong": [0, 2], "undecided": [0, 4]}
    episodes = study(rows("a", [1, 0], cost=[2, 4], floor=[0, 3], **columns))
    row = standing(episodes)
    assert row[["score", "recovered", "wrong", "cost_over_floor"]].tolist() == [0.5, 0.4, 0.2, 2]
    assert standing(episodes, undecided_as_half=True)["recovered"] == 0.6


def test_cost_over_floor_uses_only_the_episodes_with_a_floor():
    assert standing(study(rows("a", [0, 0], cost=[3, 100], floor=[2, None]))).cost_over_floor == 1.5


def test_intervals_agree_with_scipy(rng):
    score, floor = rng.exponential(size=300), rng.uniform(1, 5, 300)
    cost = floor * rng.uniform(1, 3, 300)
    row = standing(study(rows("a", score, cost=cost, floor=floor)), resamples=8000)
    for measure, data in {"score": (score, np.ones(300)), "cost_over_floor": (cost, floor)}.items():
        peer = stats.bootstrap(
            data,
            lambda top, bottom, axis: top.sum(axis) / bottom.sum(axis),
            paired=True,
            method="percentile",
            rng=rng,
        ).confidence_interval
        ends = [row[f"{measure}_low"], row[f"{measure}_high"]]
        assert ends == pytest.approx(list(peer), abs=0.04 * width(row, measure))


def test_intervals_cover_the_mean_on_ten_worlds(rng):
    draws = rng.normal(size=(10, 1500))
    _, low, high = Resampling().ratio(draws, np.ones_like(draws), [10])
    assert 0.93 <= np.mean((low <= 0) & (high >= 0)) <= 0.97


def test_grouped_worlds_give_the_closed_form_interval_even_when_periodic():
    score = np.tile([0.0, 1.0], 5 * MAX_UNITS)
    row = standing(study(rows("a", score)))
    assert row.score == 0.5
    assert width(row) == pytest.approx(2 * 1.96 * stats.sem(score), rel=0.1)


def test_p_value_agrees_with_listing_every_sign(rng):
    lead = rng.normal(0.5, 1, 11).round(1)
    signs = np.array(list(itertools.product([-1, 1], repeat=11)))
    exact = np.mean(np.abs(signs @ lead) >= abs(lead.sum()) - 1e-9)
    luck = rng.normal(0, 50, 11)
    pair = pairwise(study(rows("a", luck + lead), rows("b", luck))).iloc[0]
    assert pair.difference == pytest.approx(abs(lead.mean()))
    assert pair.p == pytest.approx(exact, abs=0.015)


def test_interchangeable_agents_are_rarely_apart(rng):
    """Skewed scores with many ties, and ten pairs: uncorrected tests would err far more often."""
    repeats = [
        rows(
            agent, rng.choice([0.9, 0.8, 0.6, -2], 30, p=[0.5, 0.2, 0.2, 0.1]), variant=str(repeat)
        )
        for repeat in range(100)
        for agent in "abcde"
    ]
    pairs = pairwise(study(*repeats), resamples=100)
    assert 0.02 < (pairs["p"] <= 0.05).mean() < 0.065
    assert (pairs["p"] <= 0.05).groupby(pairs["variant"]).any().mean() > 0.15
    assert pairs.groupby("variant")["apart"].any().mean() <= 0.08


def test_pairing_finds_a_lead_that_the_intervals_hide(rng):
    luck = rng.normal(size=60)
    noise = rng.normal(0, 0.02, (3, 60))
    table = leaderboard(
        study(
            rows("close", luck - noise[0]),
            rows("closer", luck - noise[0] + noise[1] - noise[1].mean() + 1e-4),
            rows("best", luck + noise[2] + 0.05),
            rows("sees all", luck + 5, reference=True),
        )
    )
    assert table["agent"].tolist() == ["best", "closer", "close", "sees all"]
    ranks = table[["rank", "rank_best", "rank_worst"]]
    assert ranks[:3].to_numpy().tolist() == [[1, 1, 1], [2, 2, 3], [3, 2, 3]]
    assert ranks[3:].isna().all(axis=None)
    assert table["score_low"][0] < table["score"][2]


def test_clear_leads_survive_the_correction_for_forty_agents(rng):
    table = leaderboard(study(*(rows(f"a{n}", n + rng.random(30) / 2) for n in range(40))))
    assert table["rank_best"].tolist() == table["rank_worst"].tolist() == list(range(1, 41))


def test_rounding_is_not_a_difference():
    table = leaderboard(study(rows("a", [0.1 + 0.2] * 50), rows("b", [0.3] * 50)))
    assert table[["rank", "rank_best", "rank_worst"]].to_numpy().tolist() == [[1, 1, 2]] * 2


def test_variants_that_repeat_their_worlds_add_no_certainty(rng):
    scores = {"a": rng.normal(0.2, 1, 30), "b": rng.normal(size=30)}
    once = study(*(rows(agent, score) for agent, score in scores.items()))
    swept = study(*(once.assign(variant=f"lab.budget={budget}") for budget in range(9)))
    assert width(standing(swept, overall=True)) == pytest.approx(width(standing(once)))
    assert pairwise(swept, overall=True)["p"][0] == pytest.approx(pairwise(once)["p"][0])


def test_overall_weighs_scenarios_equally_and_keeps_them_apart():
    episodes = study(
        rows("a", [1.0] * 50, scenario="big", variant="x.y=1"),
        rows("a", [0.0] * 10, scenario="big", variant="x.y=2"),
        rows("a", [4.0] * 3, scenario="small"),
        rows("partial", [9.0] * 3, scenario="small"),
    )
    table = leaderboard(episodes, overall=True)
    assert table["agent"].tolist() == ["a"]
    assert table["score"][0] == pytest.approx((0.5 + 4) / 2)
    constant = episodes[episodes["variant"] != "x.y=2"]
    assert width(standing(constant, overall=True)) == pytest.approx(0)


def test_an_unfinished_study_compares_shared_worlds_and_counts_every_failure():
    episodes = study(
        rows("a", [1, 1, -9, -0.25], status=["ok", "ok", "ok", "error"]),
        rows("b", [1, -0.25], status=["ok", "timeout"]),
    )
    table = leaderboard(episodes)[["agent", "score", "episodes", "played", "failed"]]
    assert table.to_numpy().tolist() == [["a", 1, 2, 4, 1], ["b", 0.375, 2, 2, 1]]


def test_an_agent_with_no_shared_world_is_listed_without_a_rank():
    table = leaderboard(study(rows("a", [1, 0]), rows("late", [5], first=7)))
    assert table[["agent", "episodes", "played"]].to_numpy().tolist() == [
        ["a", 2, 2],
        ["late", 0, 1],
    ]
    assert table["rank"].isna().tolist() == table["score"].isna().tolist() == [False, True]


def test_one_world_gives_no_interval_and_no_difference():
    table = leaderboard(study(rows("a", [1.0]), rows("b", [0.0])))
    assert table["score_low"].isna().all()
    assert table["rank_worst"].tolist() == [2, 2]


@pytest.mark.parametrize(
    ("columns", "empty"),
    [
        ({"floor": 0.0}, "cost_over_floor"),
        ({"floor": None}, "cost_over_floor"),
        ({"open_edges": 0, "recovered": 0}, "recovered"),
    ],
)
def test_a_ratio_over_nothing_is_empty(columns, empty):
    row = standing(study(rows("a", [0.5] * 4, **columns)))
    assert row[[empty, f"{empty}_low", f"{empty}_high"]].isna().all()
    assert row[["score_low", "score", "score_high"]].tolist() == [0.5] * 3


def test_a_mixed_study_takes_each_measure_from_the_scenarios_that_have_it():
    no_edges = dict.fromkeys(["open_edges", "recovered", "wrong", "undecided", "solved"])
    confounded = rows("a", [1, 1], scenario="c", identified=[True, False], **no_edges)
    row = standing(study(rows("a", [0, 0], recovered=2), confounded), overall=True)
    assert row[["score", "recovered", "identified"]].tolist() == [0.5, 1, 0.5]


def test_no_episodes_give_empty_tables():
    nothing = study(rows("a", [1]))[:0]
    assert leaderboard(nothing).empty
    assert leaderboard(nothing, overall=True).empty
    assert pairwise(nothing).empty


def test_results_depend_on_the_seed_and_not_on_row_order(played):
    episodes, _ = played
    shuffled = episodes.sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(leaderboard(episodes), leaderboard(shuffled), check_exact=True)
    assert not leaderboard(episodes).equals(leaderboard(episodes, seed=1))


def test_bad_input_is_refused():
    episodes = study(rows("a", [1, 0]))
    with pytest.raises(InputError, match="two rows for one episode"):
        leaderboard(study(episodes, episodes))
    with pytest.raises(InputError, match="between 0 and 1"):
        leaderboard(episodes, confidence=95)
    with pytest.raises(InputError, match="did you mean 'cost'"):
        pairwise(episodes, "costs")


@pytest.mark.parametrize("half", [False, True])
@pytest.mark.parametrize(("against", "column"), [("interventions", "step"), ("cost", "cost")])
def test_curves_hold_each_episodes_last_claim(played, against, column, half):
    episodes, steps = (table.copy() for table in played)
    failed = (episodes["agent"] == "aci") & (episodes["episode"] == 3)
    episodes.loc[failed, ["recovered", "wrong"]] = 0
    episodes.loc[failed, "undecided"] = episodes["open_edges"]
    steps = steps[(steps["agent"] != "aci") | (steps["episode"] != 3)]
    curves = recovery_curves(episodes, steps, against, undecided_as_half=half)
    total = episodes["open_edges"].sum() / 2
    for point in curves[::3].to_dict("records"):
        so_far = steps[
            (steps["agent"] == point["agent"]) & (steps[column] <= point[against] + 1e-9)
        ]
        right, wrong = so_far.groupby("episode")[["recovered", "wrong"]].last().sum()
        expected = (right + half * (total - right - wrong) / 2) / total
        assert point["recovered"] == pytest.approx(expected)
    shares = ["recovered", "recovered_low", "recovered_high"]
    final = leaderboard(episodes, undecided_as_half=half).set_index("agent").sort_index()
    pd.testing.assert_frame_equal(curves.groupby("agent")[shares].last(), final[shares])


@pytest.mark.parametrize("units", [2, 3, 10, 100, MAX_UNITS])
@pytest.mark.parametrize("confidence", [0.5, 0.95, 0.999])
def test_intervals_are_widened_as_students_t_is(units, confidence):
    reach = stats.t.ppf((1 - confidence) / 2, units - 1) * (units / (units - 1)) ** 0.5
    assert _tail(units, confidence) == pytest.approx(stats.norm.cdf(reach), abs=1e-6)
