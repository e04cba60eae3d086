import copy

import pandas as pd
import pytest
from matplotlib.figure import Figure

from causal_env import InputError, run_tournament
from causal_env.report.boards import boards
from causal_env.report.page_plots import sweep_plots
from causal_env.report.plots import plot_pairwise, plot_recovery, plot_tradeoff
from causal_env.report.storyboard import plot_episode
from causal_env.report.style import styles
from causal_env.report.sweeps import plot_sweep
from causal_env.tournament.statistics.standings import pairwise

VARIANT = "lab.budget=3"


def standings(results, **options):
    table = results.leaderboard(**options)
    return table[table["agent"] == "<script>"].set_index("variant")


@pytest.mark.parametrize("half", [False, True])
def test_a_curve_runs_from_the_start_to_the_leaderboards_share(hostile, half):
    figure = plot_recovery(hostile, variant=VARIANT, agents=["<script>"], undecided_as_half=half)
    heights = figure.axes[0].lines[0].get_ydata()
    assert heights[0] == half / 2
    assert heights[-1] == pytest.approx(
        standings(hostile, undecided_as_half=half).recovered[VARIANT]
    )


def test_a_sweep_has_a_point_for_each_value_on_the_callers_axes(hostile):
    ax = Figure().add_subplot()
    assert plot_sweep(hostile, measure="cost", agents=["<script>"], ax=ax) is ax.figure
    assert ax.lines[0].get_xdata().tolist() == [1, 3]
    assert ax.lines[0].get_ydata().tolist() == standings(hostile)["cost"].tolist()


def test_categories_get_no_line_whatever_their_text(hostile):
    renamed, words = copy.copy(hostile), ["y, lab.budget=1", "$x"]
    variants = zip(hostile.config["variants"], words, strict=True)
    renamed.config = hostile.config | {"variants": [v | {"point": {"a.b": w}} for v, w in variants]}
    ax = plot_sweep(renamed).axes[0]
    assert [label.get_text()[:2] for label in ax.get_xticklabels()] == ["y,", "$x"]
    assert {line.get_linestyle() for line in ax.lines} == {"None"}


def test_a_sweep_that_a_later_run_added_is_plotted(hostile):
    grown, swept = copy.copy(hostile), hostile.episodes
    unswept = swept[swept["variant"] == VARIANT].assign(variant="")
    grown.outcomes = pd.concat([unswept, swept], ignore_index=True)
    first = {"scenario": swept["scenario"][0], "variant": "", "point": {}}
    grown.config = hostile.config | {"variants": [first, *hostile.config["variants"]]}
    assert plot_sweep(grown).axes[0].lines[0].get_xdata().tolist() == [1, 3]


def test_the_tradeoff_marks_the_floor(hostile):
    *_, point, floor = plot_tradeoff(hostile, variant=VARIANT, agents=["<script>"]).axes[0].lines
    row = standings(hostile).loc[VARIANT]
    assert point.get_xydata().tolist() == [[row["cost"], row["recovered"]]]
    assert floor.get_xdata()[0] == hostile.episodes["floor"].mean()


def test_the_matrix_puts_each_lead_in_its_row_and_column(hostile):
    ax = plot_pairwise(hostile, variant=VARIANT, agents=["=1+1", "<script>"]).axes[0]
    pairs = pairwise(hostile.episodes[hostile.episodes["variant"] == VARIANT])
    row, column = ax.get_yticklabels()[0].get_text(), ax.get_xticklabels()[0].get_text()
    lead = pairs.set_index(["agent", "other"])["difference"][row, column]
    assert [text.get_text() for text in ax.texts] == [f"{lead:.3f}"]


@pytest.mark.parametrize("episode", [1, 7], ids=["stored", "built again"])
def test_an_episode_has_a_panel_for_each_step(hostile, episode):
    steps = hostile.steps.query("variant == @VARIANT and agent == '=1+1' and episode == @episode")
    panels = plot_episode(hostile, variant=VARIANT, agent="=1+1", episode=episode).axes
    assert len(panels) == len(steps) > 1
    for ax, (target,) in zip(panels[1:], steps["targets"][1:], strict=True):
        assert f"do({target})" in ax.get_title()


def test_twenty_four_agents_differ_without_colour():
    looks = styles(pd.DataFrame({"agent": range(24), "reference": False})).values()
    assert len({(look["marker"], look["markerfacecolor"] == "white") for look in looks}) == 24


def test_unclear_choices_are_refused(hostile):
    with pytest.raises(InputError, match=r"choose the variant.*lab\.budget=1"):
        plot_recovery(hostile)
    with pytest.raises(InputError, match=r"did you mean 'lab\.budget'"):
        plot_sweep(hostile, key="budget")
    with pytest.raises(InputError, match="no 'identified'"):
        plot_tradeoff(hostile, variant=VARIANT, measure="identified")
    with pytest.raises(InputError, match="no steps in episode 8"):
        plot_episode(hostile, variant=VARIANT, agent="=1+1", episode=8)


def test_lists_name_panels_and_categories(tmp_path):
    sweep = {"lab.values": [[-1, 1], [-2, 2]], "lab.budget": [1, 2.5]}
    results = run_tournament("line", ["aci"], episodes=1, sweep=sweep, workers=1, out=tmp_path)
    titles = [ax.get_title() for ax in plot_sweep(results, key="lab.budget").axes]
    assert titles == ["lab.values=[-1, 1]", "lab.values=[-2, 2]"]
    ticks = plot_sweep(results, key="lab.values").axes[0].get_xticklabels()
    assert [tick.get_text() for tick in ticks] == ["[-1, 1]", "[-2, 2]"]


def test_the_page_holds_other_keys_where_their_panels_would_not_fit(tmp_path):
    sweep = {"lab.samples": list(range(10, 23)), "lab.budget": [1, 2]}
    results = run_tournament("line", ["prior"], episodes=1, sweep=sweep, workers=1, out=tmp_path)
    plot = next(sweep_plots(results, boards(results)[:-1]))
    assert plot.caption == "Score against lab.budget, at lab.samples=10."
    assert len(plot.figure.axes) == 1
