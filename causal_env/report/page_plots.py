"""Which plots a study's page has, with their captions."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from causal_env.catalog import built_in_agents
from causal_env.goals.by_name import goals_among
from causal_env.goals.measure import SCORE
from causal_env.report.boards import Board
from causal_env.report.plots import accuracy, plot_pairwise, plot_recovery, plot_tradeoff
from causal_env.report.selection import of_scenario
from causal_env.report.storyboard import plot_episode
from causal_env.report.sweeps import MAX_PANELS, Sweep, plot_sweep
from causal_env.report.tables import FrameRow, number
from causal_env.tournament.storage.columns import SKETCHED_EPISODES
from causal_env.tournament.storage.configuration import family_of
from causal_env.tournament.storage.results import StoredResults
from causal_env.wording import count, plain

MAX_OWN_AGENTS = 8
MAX_PAIRED_AGENTS = 30


class Plot(NamedTuple):
    """A figure with its caption; `name` goes into its files' names."""

    name: str
    caption: str
    figure: Figure


def variant_plots(results: StoredResults, board: Board) -> Iterator[Plot]:
    """Yield the curves, the trade-offs and the paired tests of one variant."""
    place, measures = (results, board.scenario, board.variant), {m.name: m for m in board.measures}
    if "recovered" in measures:
        for against in ("interventions", "cost"):
            caption = f"Open edges recovered, by {against} so far."
            yield Plot(f"recovered-by-{against}", caption, plot_recovery(*place, against=against))
    for goal in goals_among(board.episodes["goal"].unique()):
        for name in filter(measures.get, goal.step_columns):
            figure = plot_recovery(*place, against="cost", measure=name)
            yield Plot(f"{name}-by-cost", f"{measures[name].label}, by cost so far.", figure)
    caption = f"{accuracy(board.episodes, board.standings).label} against cost."
    if "cost_over_floor" in measures:
        caption += " The floor is the least cost that settles a world, known in hindsight."
    yield Plot("accuracy-by-cost", caption, plot_tradeoff(*place))
    for metric in board.metrics:
        figure = plot_tradeoff(*place, measure=metric.name)
        yield Plot(f"{metric.name}-by-cost", f"{metric.label} against cost.", figure)
    if 2 <= board.standings["rank"].count() <= MAX_PAIRED_AGENTS:
        caption = "The row's lead in score over the column, on the same worlds."
        yield Plot("pairwise", caption, plot_pairwise(*place))


def sweep_plots(results: StoredResults, variants: list[Board]) -> Iterator[Plot]:
    """Yield score, accuracy and users' metrics against each swept key of one scenario.

    Other keys get panels if there is room, and are otherwise held at their first values.
    """
    scenario = variants[0].scenario
    sweep = Sweep(results, of_scenario(results, scenario))
    for key in sweep.swept_keys():
        panels = sweep.dots(key)["panel"].unique()
        first_with_every_key = max(panels, key=lambda panel: panel.count("="))
        holding = first_with_every_key if len(panels) > MAX_PANELS else ""
        dots = sweep.dots(key, holding)
        if dots.groupby(["panel", "line"]).size().max() < 2:
            continue
        drawn = [board for board in variants if board.variant in set(dots["variant"])]
        main = accuracy(drawn[0].episodes, pd.concat(board.standings for board in drawn))
        metrics = [metric for board in drawn for metric in board.metrics]
        against = plain(f"against {key}, at {holding}" if holding else f"against {key}")
        draw = partial(plot_sweep, results, scenario, key, holding=holding)
        for name, label in {m.name: m.label for m in [SCORE, main, *metrics]}.items():
            yield Plot(f"{name}-by-{key}", f"{label} {against}.", draw(measure=name))
        if key == "lab.budget" and main.name == "recovered":
            caption = (
                f"Open edges recovered {against}, with an undecided edge as half, as if oriented "
                "at random. This is the measure of Figure 4 of the ACI paper."
            )
            figure_4 = draw(measure="recovered", undecided_as_half=True)
            yield Plot(f"recovered-undecided-as-half-by-{key}", caption, figure_4)


def episode_plots(results: StoredResults, board: Board) -> Iterator[Plot]:
    """Yield some agents' steps through a world."""
    for row in telling_episodes(results, board):
        agent, episode = row["agent"], row["episode"]
        caption = (
            f"{agent} in episode {episode}: {count(row['interventions'], 'intervention')}, "
            f"score {number(SCORE, row['score'])}."
        )
        figure = plot_episode(results, board.scenario, board.variant, agent=agent, episode=episode)
        yield Plot(f"episode-{episode}-{agent}", plain(caption), figure)


def telling_episodes(results: StoredResults, board: Board) -> list[FrameRow]:
    """Pick the episodes to draw: the leader's, the worst one that buys, and the user's agents'.

    They share a world in which agents take a few steps. One that failed there gets the next best.
    """
    sketch = partial(results.sketch, board.scenario, board.variant)
    sketched = board.episodes["episode"].isin(list(filter(sketch, range(SKETCHED_EPISODES))))
    rows = board.episodes[sketched & board.episodes["status"].eq("ok")]
    steps = rows.groupby("episode")["interventions"].transform("median")
    rows = rows.assign(misfit=(steps - 2.5).abs()).sort_values(["misfit", "episode"])
    episodes = {row["agent"]: row for row in rows.drop_duplicates("agent").to_dict("records")}
    ranking = [row["agent"] for row in board.rows if row["agent"] in episodes]
    own: dict[str, str] = {}  # of an agent that a sweep copied, its best copy
    for agent in ranking:
        entry = results.config["agents"].get(agent, {})
        if entry.get("use") not in built_in_agents():
            own.setdefault(family_of(agent, entry), agent)
    buyers = [agent for agent in ranking[1:] if episodes[agent]["interventions"]]
    buyers.sort(key=lambda agent: episodes[agent]["score"])
    chosen = {*ranking[:1], *buyers[:1], *list(own.values())[:MAX_OWN_AGENTS]}
    return [episodes[agent] for agent in ranking if agent in chosen]
