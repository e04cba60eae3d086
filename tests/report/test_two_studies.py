"""Two studies that differ in one option of one agent."""

import pandas as pd
import pytest
from rich.console import Console

from causal_env import InputError, report, run_tournament
from causal_env.report.differences import print_comparison
from causal_env.tournament import compare, leaderboard, pairwise
from tests.report.test_tables import printed


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    agents = ["aci", "random", "min-cost", "entropy", "max-siblings"]
    return [
        run_tournament(
            "chordal",
            agents,
            episodes=20,
            workers=1,
            changes=changes,
            out=tmp_path_factory.mktemp("s"),
        )
        for changes in ({}, {"agents.aci.inference": "belief"})
    ]


@pytest.mark.parametrize(
    "write",
    [
        printed,
        report.to_markdown,
        report.to_latex,
        report.summary_to_markdown,
        report.summary_to_latex,
    ],
)
def test_every_table_states_an_agents_option(studies, write):
    a, b = studies
    assert "aci played with inference=belief." in write(b)
    assert "played with" not in write(a)


def test_the_reports_files_state_the_option(studies, monkeypatch):
    monkeypatch.setattr("causal_env.report.page._scenarios", lambda *arguments: [])
    folder = studies[1].report(complete=True).parent
    for name in ("leaderboard.md", "leaderboard.tex"):
        assert "inference=belief" in (folder / name).read_text()


def test_a_copy_states_only_the_options_that_its_name_lacks(tmp_path):
    agent = {"use": "aci", "options": {"inference": "belief"}}
    sweep = {"agents.aci.estimator": ["linear"]}
    results = run_tournament("line", [agent], sweep=sweep, episodes=1, workers=1, out=tmp_path)
    assert "aci(estimator=linear) played with inference=belief." in printed(results)


def test_a_comparison_states_the_option_and_its_side(studies, capsys):
    print_comparison(*studies, "score", Console())
    assert "aci played in B with inference=belief." in capsys.readouterr().out


def test_unchanged_agents_do_not_count_in_a_comparisons_correction(studies):
    table = compare(*studies).set_index("agent_a")
    assert table["p_adjusted"]["aci"] == table["p"]["aci"] == pytest.approx(0.0025, abs=0.0005)
    assert table["p_adjusted"].drop("aci").eq(1).all()


def test_an_agent_that_only_one_study_has_changes_no_comparison(studies, tmp_path):
    changes = {"agents.aci.inference": "belief"}
    fewer = run_tournament("chordal", "aci", episodes=20, workers=1, changes=changes, out=tmp_path)
    for pair in ((studies[0], fewer), (fewer, studies[0])):
        [row] = compare(*pair).itertuples()
        assert (row.agent_a, row.agent_b, row.p_adjusted) == ("aci", "aci", row.p)


def test_a_twin_does_not_count_in_a_leaderboards_correction(studies):
    episodes = studies[0].episodes
    twin = episodes[episodes["agent"] == "aci"].assign(agent="twin")
    alone = pairwise(episodes).set_index(["agent", "other"])["p_adjusted"]
    joined = pairwise(pd.concat([episodes, twin])).set_index(["agent", "other"])["p_adjusted"]
    assert alone.min() < 0.05
    assert joined[alone.index].tolist() == pytest.approx(alone.tolist())


@pytest.mark.parametrize("part", ["episodes", "folder"])
def test_compare_says_that_it_takes_whole_results(studies, part):
    with pytest.raises(InputError, match=r"whole results.*load_results"):
        compare(*(getattr(study, part) for study in studies))


@pytest.mark.parametrize(
    "plot", [report.plot_recovery, report.plot_tradeoff, report.plot_sweep, report.plot_pairwise]
)
def test_a_plot_says_that_it_takes_whole_results(studies, plot):
    with pytest.raises(InputError, match="whole results"):
        plot(studies[0].episodes)


@pytest.mark.parametrize("tabulate", [leaderboard, pairwise])
def test_statistics_take_whole_results_as_well_as_their_episodes(studies, tabulate):
    pd.testing.assert_frame_equal(tabulate(studies[0]), tabulate(studies[0].episodes))
