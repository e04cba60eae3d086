"""A study of eight agents with long names and three metrics, as users have them."""

import copy

import pytest
from rich.console import Console

from causal_env import load_agent, run_tournament
from causal_env.report.boards import boards
from causal_env.report.differences import print_comparison
from causal_env.report.page_plots import telling_episodes
from causal_env.report.plots import plot_pairwise, plot_tradeoff
from tests.report.test_tables import printed

OWN = ["GreedyInformationGainPerUnitCostAgent", "my_agent_that_never_buys_anything_v2"]
RENAMED = [f"aci-with-a-rather-long-name-number-{number}" for number in range(6)]
METRICS = ["missed_parents", "largest_single_purchase", "seconds_per_open_edge"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    class Buys(load_agent("aci")):
        pass

    class Idle(load_agent("aci")):
        def choose(self, budget):
            return None

    agents = [{"use": "aci", "name": name} for name in RENAMED]
    agents += [{"use": use, "name": name} for use, name in zip((Buys, Idle), OWN, strict=True)]
    folder = tmp_path_factory.mktemp("long")
    results = run_tournament("line", agents, episodes=3, workers=1, out=folder)
    results.episodes = results.outcomes = results.episodes.assign(**dict.fromkeys(METRICS, 1.5))
    return results


@pytest.mark.parametrize("width", [60, 80, 200])
def test_the_terminal_keeps_every_name_whole_within_its_width(study, width):
    text = printed(study, width)
    assert max(map(len, text.splitlines())) <= width
    assert set(OWN + RENAMED) <= set(text.split())


@pytest.mark.parametrize("width", [60, 80, 120])
def test_metrics_push_no_standard_column_out(study, width):
    plain = study.episodes.drop(columns=METRICS)
    assert printed(study, width).splitlines()[1] == printed(plain, width).splitlines()[1]


def test_eighty_columns_hold_the_main_measures(study):
    headings = printed(study).splitlines()[1].split()
    assert {"interval", "wrong", "solved", "cost", "/floor"} <= set(headings)


@pytest.mark.parametrize("width", [60, 80, 200])
def test_the_terminal_shows_every_metric(study, width):
    assert all(name.replace("_", " ") in printed(study, width) for name in METRICS)


@pytest.mark.parametrize("prefix", ["", "new-"])
def test_a_comparison_keeps_names_whole_within_eighty_columns(study, prefix, capsys):
    first, second = copy.copy(study), copy.copy(study)
    first.outcomes = study.outcomes[study.outcomes["agent"] == RENAMED[0]]
    second.outcomes = first.outcomes.assign(agent=prefix + RENAMED[0])
    print_comparison(first, second, "score", Console(width=80))
    table = capsys.readouterr().out.partition("shared worlds")[2]
    assert max(map(len, table.splitlines())) <= 80
    assert {RENAMED[0], prefix + RENAMED[0]} <= set(table.split())


def test_a_legend_of_long_names_is_whole_and_leaves_the_plot_its_width(study):
    figure = plot_tradeoff(study)
    figure.draw_without_rendering()
    [legend] = figure.legends
    assert {text.get_text() for text in legend.get_texts()} == set(OWN + RENAMED)
    assert figure.axes[0].get_position().width > 0.8
    assert not legend.get_window_extent().overlaps(figure.axes[0].get_tightbbox())


def test_the_matrix_holds_every_name_whole_within_its_figure(study):
    figure = plot_pairwise(study)
    figure.draw_without_rendering()
    labels = figure.axes[0].get_xticklabels() + figure.axes[0].get_yticklabels()
    assert {label.get_text() for label in labels} == set(OWN + RENAMED)
    corners = [corner for label in labels for corner in label.get_window_extent().corners()]
    assert all(figure.bbox.contains(*corner) for corner in corners)


def test_the_storyboard_shows_the_users_own_agents(study):
    [board] = boards(study)
    assert set(OWN) < {row["agent"] for row in telling_episodes(study, board)}


@pytest.mark.parametrize("survived", [0, 1, 2])
def test_an_own_agent_is_drawn_in_a_world_where_it_did_not_fail(study, survived):
    episodes = study.episodes.copy()
    episodes.loc[episodes["agent"].eq(OWN[0]) & episodes["episode"].ne(survived), "status"] = (
        "error"
    )
    [board] = boards(episodes)
    drawn = {row["agent"]: row["episode"] for row in telling_episodes(study, board)}
    assert drawn[OWN[0]] == survived
