"""An episode step by step: what was intervened on, and what the agent then claimed."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from causal_env.drawing.picture import draw, legend_handles
from causal_env.drawing.sketch import Sketch
from causal_env.errors import InputError
from causal_env.lab import sketching
from causal_env.report.selection import of_variant, one
from causal_env.tournament.replay import find_logged
from causal_env.tournament.storage.columns import SKETCHED_EPISODES
from causal_env.tournament.storage.results import StoredResults
from causal_env.wording import price, shortened

MAX_PANELS = 10
MAX_PANELS_IF_LARGE = 6
_WIDTH = 12.0  # inches
_SMALL = 12  # variables
_PLEASANT_SIZE = 8


def plot_episode(
    results: StoredResults,
    scenario: str | None = None,
    variant: str | None = None,
    *,
    agent: str,
    episode: int = 0,
    trust: bool = False,
) -> Figure:
    """Draw an episode, a panel a step. A long one shows its first steps and its last.

    Past a variant's first five, the world is built again. One that is written in Python then needs
    `trust`, since its code is kept in the results.
    """
    rows = of_variant(results.episodes, scenario, variant)
    agent = one("agent", agent, rows["agent"].unique())
    scenario, variant = map(str, rows.iloc[0][["scenario", "variant"]])
    steps = results.steps_of(scenario, variant, agent, episode)
    if not steps:
        raise InputError(f"{agent!r} has no steps in episode {episode}: it failed or is unplayed")
    if stored := results.sketch(scenario, variant, episode):
        return plot_steps(stored, steps)
    logged = find_logged(results, agent, episode, scenario, variant, trust)
    return plot_steps(sketching.sketch(logged.setup), steps)


def telling_episodes(
    results: StoredResults, rows: pd.DataFrame, ranking: list[str]
) -> list[tuple[str, int]]:
    """Pick a world that draws well, and in it the leader's episode and the worst one that buys."""
    rows = rows[(rows["episode"] < SKETCHED_EPISODES) & (rows["status"] == "ok")]
    appeal = {}
    for _, played in rows.groupby("episode"):
        scenario, variant, episode = played.iloc[0][["scenario", "variant", "episode"]]
        if sketch := results.sketch(scenario, variant, int(episode)):
            bought = played["interventions"]
            buyers = played[bought > 0]
            contrast = bool(buyers["wrong"].any()) + (buyers["cost"].nunique() > 1)
            awkward = abs(len(sketch.nodes) - _PLEASANT_SIZE) + 2 * abs(bought.median() - 2.5)
            appeal[int(episode)] = 5 * contrast - awkward
    if not appeal:
        return []
    episode = max(appeal, key=appeal.__getitem__)
    played = rows[rows["episode"] == episode]
    leader = min(played["agent"], key=ranking.index)
    others = played[(played["agent"] != leader) & (played["interventions"] > 0)]
    worst = others.sort_values("score", kind="stable")["agent"][:1]
    return [(agent, episode) for agent in (leader, *worst)]


def plot_steps(sketch: Sketch, steps: list[dict[str, Any]]) -> Figure:
    """Draw a world's sketch once for each logged step."""
    most = MAX_PANELS if len(sketch.nodes) <= _SMALL else MAX_PANELS_IF_LARGE
    if len(steps) > most:
        steps = [*steps[: most - 1], steps[-1]]
    pictures = []
    for step in steps:
        bought = f"{step['step']}. do({shortened(', '.join(step['targets']), 18)})"
        heading = f"{bought}, cost {price(step['cost'])}" if step["step"] else "Start"
        pictures.append(sketch.step_picture(step, heading))
    columns = max(3, len(pictures) if len(pictures) <= most // 2 else -(-len(pictures) // 2))
    side = _WIDTH / columns
    lines = -(-len(pictures) // columns)
    height = lines * side + 0.35
    figure = Figure(figsize=(columns * side, height), facecolor="white")
    margin = max(0, columns - len(pictures)) / 2
    for index, picture in enumerate(pictures):
        line, column = divmod(index, columns)
        left, bottom = (margin + column + 0.02) / columns, 1 - (line + 1) * side / height
        draw(picture, figure.add_axes((left, bottom, 0.96 / columns, (side - 0.35) / height)))
    figure.legend(handles=legend_handles(pictures), loc="lower center", ncols=8, frameon=False)
    return figure
