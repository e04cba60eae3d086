"""An episode step by step: what was intervened on, and what the agent then claimed."""

import math
from typing import Any

from matplotlib.figure import Figure

from causal_env.drawing.painting import draw, legend_handles
from causal_env.drawing.sketch import Sketch
from causal_env.errors import InputError, one_of
from causal_env.lab import sketching
from causal_env.report.selection import of_scenario, of_variant
from causal_env.tournament.replay import find_logged
from causal_env.tournament.storage.results import StoredResults
from causal_env.wording import cost_text, shortened

_WIDTH, _TEXT_ROOM = 12.0, 0.35  # inches
_LETTERS_ACROSS = 160  # of the panels' titles, in one line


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
    rows = of_variant(of_scenario(results, scenario), variant)
    agent = one_of("agent", agent, rows["agent"].unique())
    scenario, variant = map(str, rows.iloc[0][["scenario", "variant"]])
    steps = results.steps_of(scenario, variant, agent, episode)
    if not steps:
        raise InputError(f"{agent!r} has no steps in episode {episode}: it failed or is unplayed")
    if stored := results.sketch(scenario, variant, episode):
        return draw_story(stored, steps)
    logged = find_logged(results, agent, episode, scenario, variant, trust)
    return draw_story(sketching.sketch(logged.setup), steps)


def draw_story(sketch: Sketch, steps: list[dict[str, Any]]) -> Figure:
    """Draw a world's sketch once for each logged step, with one key below."""
    most = 10 if len(sketch.nodes) <= 12 else 6  # larger worlds need larger panels
    if len(steps) > most:
        steps = [*steps[: most - 1], steps[-1]]
    columns = max(3, len(steps) if len(steps) <= most // 2 else math.ceil(len(steps) / 2))
    side, margin = _WIDTH / columns, max(0, columns - len(steps)) / 2
    height = math.ceil(len(steps) / columns) * side + _TEXT_ROOM
    letters = min(18, _LETTERS_ACROSS // columns - len("1. do(), total cost 10.0"))
    figure = Figure(figsize=(_WIDTH, height), facecolor="white")
    pictures = []
    for index, step in enumerate(steps):
        bought = f"{step['step']}. do({shortened(', '.join(step['targets']), letters)})"
        heading = f"{bought}, total cost {cost_text(step['cost'])}" if step["step"] else "Start"
        pictures.append(sketch.step_picture(step, heading))
        line, column = divmod(index, columns)
        left, bottom = (margin + column + 0.02) * side, height - (line + 1) * side
        box = left / _WIDTH, bottom / height, 0.96 * side / _WIDTH, (side - _TEXT_ROOM) / height
        draw(pictures[-1], figure.add_axes(box))
    figure.legend(handles=legend_handles(pictures), loc="lower center", ncols=8, frameon=False)
    return figure
