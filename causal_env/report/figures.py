"""Which plots a study gets, and their rendering for the page and as files."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Literal

import matplotlib.style
from matplotlib.figure import Figure

from causal_env.report.boards import SCORE, SPENDING, Board, accuracy_in, is_ranked
from causal_env.report.plots import (
    plot_pairwise,
    plot_recovery,
    plot_sweep,
    plot_tradeoff,
)
from causal_env.report.selection import of_scenario, of_variant, sweep_lines, swept_keys
from causal_env.report.storyboard import plot_episode, telling_episodes
from causal_env.tournament.storage.results import Results
from causal_env.wording import count, plain

_NOT_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")


@dataclass(frozen=True)
class Plot:
    """A plot that is yet to be drawn; `name` goes into its files' names."""

    name: str
    caption: str
    draw: Callable[[], Figure]


def variant_plots(results: Results, board: Board) -> Iterator[Plot]:
    """Yield the curves and the trade-off of one variant."""
    where = results, board.scenario, board.variant
    if any(column.name == "recovered" for column in board.columns):
        for against in ("interventions", "cost"):
            caption = f"Open edges recovered, by {against} so far."
            draw = partial(plot_recovery, *where, against=against)
            yield Plot(f"recovered-by-{against}", caption, draw)
    caption = "Accuracy against cost."
    if SPENDING["cost_over_floor"] in board.columns:
        caption += " The floor is the least cost that settles a world, known in hindsight."
    yield Plot("accuracy-by-cost", caption, partial(plot_tradeoff, *where))


def pairwise_plots(results: Results, board: Board) -> Iterator[Plot]:
    """Yield the pairwise matrix, if two agents are ranked."""
    if sum(map(is_ranked, board.rows)) > 1:
        draw = partial(plot_pairwise, results, board.scenario, board.variant)
        yield Plot("pairwise", "Paired differences in score.", draw)


def sweep_plots(results: Results, own: list[Board]) -> Iterator[Plot]:
    """Yield score and accuracy against each swept key, with the others at their first values."""
    scenario, variants = own[0].scenario, [board.variant for board in own]
    for key in swept_keys(variants):
        holding, line = max(sweep_lines(variants, key).items(), key=lambda item: len(item[1]))
        if len(line) < 2:
            continue
        rows = of_scenario(results.episodes, scenario)
        accuracy = accuracy_in(rows[rows["variant"].isin(line)])
        against = plain(f"against {key}{f', at {holding}' * bool(holding)}")
        draw = partial(plot_sweep, results, scenario, key, holding=holding)
        for column in dict.fromkeys([SCORE, accuracy]):
            caption = f"{column.label} {against}."
            yield Plot(f"{column.name}-by-{key}", caption, partial(draw, measure=column.name))
        if key == "lab.budget" and accuracy.name == "recovered":
            caption = (
                f"Open edges recovered {against}, with an undecided edge as half, as if oriented "
                "at random. This is the measure of Figure 4 of the ACI paper."
            )
            figure_4 = partial(draw, measure="recovered", undecided_as_half=True)
            yield Plot(f"recovered-undecided-as-half-by-{key}", caption, figure_4)


def episode_plots(results: Results, board: Board) -> Iterator[Plot]:
    """Yield up to two agents' steps through one world."""
    rows = of_variant(results.episodes, board.scenario, board.variant)
    for agent, episode in telling_episodes(results, rows, [row["agent"] for row in board.rows]):
        row = rows[(rows["agent"] == agent) & (rows["episode"] == episode)].iloc[0]
        caption = (
            f"{agent} in episode {episode}: {count(row['interventions'], 'intervention')}, "
            f"score {SCORE.number(row['score'])}."
        )
        draw = partial(
            plot_episode, results, board.scenario, board.variant, agent=agent, episode=episode
        )
        yield Plot(f"episode-{episode}-{agent}", plain(caption), draw)


@contextmanager
def house_style() -> Iterator[None]:
    """Draw alike whatever the user's matplotlibrc, with the same bytes for the same study."""
    fixed = {"svg.hashsalt": "causal-env", "pdf.fonttype": 42}
    with matplotlib.style.context(["default", fixed]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield


def render(figure: Figure, kind: Literal["page", "svg", "pdf"]) -> bytes:
    """Render a figure. The page's SVG leaves text to the browser, whose fonts know more scripts."""
    if engine := figure.get_layout_engine():
        # Laid out once; otherwise each saving would draw the figure twice.
        engine.execute(figure)
        figure.set_layout_engine(None)
    buffer = io.BytesIO()
    if kind == "pdf":
        figure.savefig(buffer, format="pdf", metadata={"CreationDate": None})
        return buffer.getvalue()
    with matplotlib.rc_context({"svg.fonttype": "none" if kind == "page" else "path"}):
        figure.savefig(buffer, format="svg", metadata={"Date": None})
    return _NOT_XML.sub(b"?", buffer.getvalue())
