"""The report's plots, as functions that return a matplotlib figure.

Each takes a study's results. ``scenario`` and ``variant`` may be left out where there is only one,
``agents`` keeps some of the agents, and ``ax`` draws into a figure of your own. Bands and bars are
95% intervals.

Examples
--------
>>> import tempfile
>>> from causal_env import run_tournament
>>> with tempfile.TemporaryDirectory() as out:
...     results = run_tournament(["line"], ["aci"], episodes=5, workers=1, out=out)
...     figure = plot_recovery(results, against="cost")
>>> figure.axes[0].get_xlabel()
'Cost'
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from causal_env.drawing.palette import INK, LITERAL, MUTED
from causal_env.errors import InputError
from causal_env.goals.by_name import goals_among
from causal_env.goals.measure import FLOOR, SCORE, Measure
from causal_env.report.selection import filled_measure, of_scenario, of_variant
from causal_env.report.style import BARS, HALF_LABEL, NO_LINE, add_legend, canvas, dress, styles
from causal_env.report.tables import number
from causal_env.tournament.statistics.curves import Against, recovery_curves, stepwise_measure
from causal_env.tournament.statistics.standings import leaderboard, pairwise
from causal_env.tournament.storage.results import StoredResults
from causal_env.wording import shortened

_MOST_MARKERS = 15


def plot_recovery(
    results: StoredResults,
    scenario: str | None = None,
    variant: str | None = None,
    *,
    against: Against = "interventions",
    measure: str = "recovered",
    undecided_as_half: bool = False,
    agents: Iterable[str] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Plot the share of open edges recovered against ``"interventions"`` or ``"cost"``.

    `undecided_as_half` counts leftover edges as if oriented at random, as the ACI paper does. The
    axis ends once every curve is within a percentage point of its end. Under the goal ``graph``,
    `measure` may also be ``"shd"``, ``"expected_shd"``, ``"f1"``, ``"auroc"`` or ``"sid"``.
    """
    rows = of_variant(of_scenario(results, scenario, agents), variant)
    shown, looks = stepwise_measure(measure), styles(results.outcomes)
    steps = results.step_counts(rows["scenario"].iloc[0], rows["variant"].iloc[0], measure)
    curves = recovery_curves(
        rows, steps, against, measure=measure, undecided_as_half=undecided_as_half
    ).dropna(subset=measure)
    if curves.empty:
        lacking = "open edge" if shown.over else shown.label
        raise InputError(f"these episodes have no {lacking}, so there is no recovery to plot")
    if shown.share:
        curves = _until_level(curves, against)
    by_agent = curves.groupby("agent")
    highest_first = by_agent[measure].mean().sort_values(ascending=False, kind="stable").index
    figure, axes = canvas(ax)
    alpha, lines = min(0.16, 0.8 / len(by_agent)), []
    for index, agent in enumerate(highest_first):
        columns = [against, measure, f"{measure}_low", f"{measure}_high"]
        x, y, low, high = by_agent.get_group(agent)[columns].to_numpy(float).T
        axes.fill_between(x, low, high, color=looks[agent]["color"], alpha=alpha, linewidth=0)
        depth = index / len(by_agent)
        # Among many points, a few markers are spread along each line, out of step with the others.
        spacing = (0.16 * depth, 0.16) if len(x) > _MOST_MARKERS else None
        lines += axes.plot(x, y, **looks[agent], markevery=spacing, zorder=3 - depth)
    if shown.share:
        lowest = curves[[measure, f"{measure}_low"]].min().min()
        axes.set_ylim(0.48 if undecided_as_half and lowest >= 0.48 else -0.03, 1.03)
    if against == "interventions":
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    dress(axes, against.title(), HALF_LABEL if undecided_as_half else shown.label, shown.share)
    add_legend(ax or figure, lines)
    return figure


def _until_level(curves: pd.DataFrame, against: Against) -> pd.DataFrame:
    """Cut the curves at the first point from which all stay within 0.01 of their ends."""
    final = curves.groupby("agent")["recovered"].transform("last")
    moving = curves[against][(curves["recovered"] - final).abs() > 0.01]
    if moving.empty:
        return curves
    end = curves[against][curves[against] > moving.max()].min()
    return curves.loc[curves[against].le(end)]


def plot_tradeoff(
    results: StoredResults,
    scenario: str | None = None,
    variant: str | None = None,
    *,
    measure: str | None = None,
    agents: Iterable[str] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Plot each agent's accuracy against its mean cost, with the mean floor marked.

    Accuracy is any `measure` of the leaderboard: by default the goal's first, such as the share
    recovered.
    """
    rows = of_variant(of_scenario(results, scenario, agents), variant)
    standings, looks = leaderboard(rows), styles(results.outcomes)
    y = filled_measure(measure, rows, standings) if measure else accuracy(rows, standings)
    standings = standings.dropna(subset=y.name).sort_values(y.name, ascending=False, kind="stable")
    figure, axes = canvas(ax)
    points = []
    for row in standings.to_dict("records"):
        look, cost, value = looks[row["agent"]], row["cost"], row[y.name]
        axes.hlines(value, row["cost_low"], row["cost_high"], look["color"], **BARS)
        axes.vlines(cost, row[f"{y.name}_low"], row[f"{y.name}_high"], look["color"], **BARS)
        points += axes.plot(cost, value, **look | NO_LINE, zorder=3)
    if not np.isnan(floor := standings["floor"].max()):
        axes.axvline(floor, color=MUTED, linestyle="--", linewidth=1, zorder=1)
        caption, above = f"floor {number(FLOOR, floor)}", axes.get_xaxis_transform()
        axes.text(floor, 1.02, caption, transform=above, ha="center", size=8.5, color=MUTED)
    dearest = standings[["cost", "cost_high", "floor"]].max().max() or 1
    axes.set_xlim(-0.04 * dearest, 1.05 * dearest)
    dress(axes, "Mean cost", y.label, y.share)
    add_legend(ax or figure, points)
    return figure


def accuracy(rows: pd.DataFrame, standings: pd.DataFrame) -> Measure:
    """Return the first of the goal's own measures that has values, or else the score."""
    own = (measure for goal in goals_among(rows["goal"].unique()) for measure in goal.measures)
    return next((measure for measure in own if standings[measure.name].notna().any()), SCORE)


def plot_pairwise(
    results: StoredResults,
    scenario: str | None = None,
    variant: str | None = None,
    *,
    agents: Iterable[str] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Plot each row's lead in score over each column, shaded where the two are really apart."""
    pairs = pairwise(of_variant(of_scenario(results, scenario, agents), variant))
    if pairs.empty:
        raise InputError("a pairwise matrix needs two ranked agents with a world in common")
    order = [pairs["agent"].iloc[0], *pairs["other"].unique()]
    side = len(order) - 1
    names = [shortened(agent, 48) for agent in order]
    name_width = 0.07 * max(12, *map(len, names))  # inches
    figure, ax = canvas(ax, (1.7 * name_width + 0.48 * side, 0.8 + 0.7 * name_width + 0.3 * side))
    for pair in pairs.to_dict("records"):
        x, y = order.index(pair["other"]) - 1, order.index(pair["agent"])
        fill, ink = ("#1b5e8c", "white") if pair["apart"] else ("#f0f2f4", INK)
        ax.add_artist(Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=fill, edgecolor="white"))
        lead = number(SCORE, pair["difference"])
        ax.text(x, y, lead, ha="center", va="center", size=8, color=ink)
    ax.set(xlim=(-0.5, side - 0.5), ylim=(side - 0.5, -0.5), frame_on=False)
    ax.tick_params(length=0, labelsize=8.5, labeltop=True, labelbottom=False)
    ax.set_xticks(range(side), names[1:], rotation=40, ha="left", rotation_mode="anchor", **LITERAL)
    ax.set_yticks(range(side), names[:-1], **LITERAL)
    ax.set_xlabel("Row's lead in score; dark if apart", size=8.5, color=MUTED)
    return figure
