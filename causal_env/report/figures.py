"""Which plots a study gets, and their rendering for the page and as files."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import matplotlib.style
from matplotlib.figure import Figure

from causal_env.report.boards import SCORE, SPENDING, Board, Column, accuracy_in, is_ranked
from causal_env.report.plots import (
    plot_pairwise,
    plot_recovery,
    plot_sweep,
    plot_tradeoff,
)
from causal_env.report.selection import of_scenario, of_variant
from causal_env.report.storyboard import plot_episode, telling_episodes
from causal_env.report.sweep_layout import Sweep
from causal_env.tournament.points import label
from causal_env.tournament.statistics.measures import own_measures
from causal_env.tournament.storage.results import StoredResults
from causal_env.wording import count, plain

_MOST_PANELS = 6
_NOT_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")


@dataclass(frozen=True)
class Plot:
    """A plot that is yet to be drawn; `name` goes into its files' names."""

    name: str
    caption: str
    draw: Callable[[], Figure]
    wide: bool = False


def variant_plots(results: StoredResults, board: Board) -> Iterator[Plot]:
    """Yield the curves and the trade-off of one variant."""
    where = results, board.scenario, board.variant
    if any(column.name == "recovered" for column in board.columns):
        for against in ("interventions", "cost"):
            caption = f"Open edges recovered, by {against} so far."
            draw = partial(plot_recovery, *where, against=against)
            yield Plot(f"recovered-by-{against}", caption, draw)
    caption = f"{accuracy_in(of_variant(results.episodes, *where[1:])).label} against cost."
    if SPENDING["cost_over_floor"] in board.columns:
        caption += " The floor is the least cost that settles a world, known in hindsight."
    yield Plot("accuracy-by-cost", caption, partial(plot_tradeoff, *where))
    own = own_measures(results.episodes)
    for column in (column for column in board.columns if column.name in own):
        draw = partial(plot_tradeoff, *where, measure=column.name)
        yield Plot(f"{column.name}-by-cost", f"{column.label} against cost.", draw)


def pairwise_plots(results: StoredResults, board: Board) -> Iterator[Plot]:
    """Yield the pairwise matrix, if two agents are ranked."""
    if sum(map(is_ranked, board.rows)) > 1:
        draw = partial(plot_pairwise, results, board.scenario, board.variant)
        yield Plot("pairwise", "Paired differences in score.", draw)


def sweep_plots(results: StoredResults, own: list[Board]) -> Iterator[Plot]:
    """Yield score, accuracy and users' metrics against each swept key.

    Other keys get panels while there is room, and are otherwise held at their first values.
    """
    scenario = own[0].scenario
    rows = of_scenario(results.episodes, scenario)
    sweep = Sweep(results, rows)
    for key in sweep.swept_keys():
        held: dict[str, Any] = {}
        while len(panels := sweep.panels(key, held)) > _MOST_PANELS:
            free = (item for panel in panels for item in panel.point.items() if item[0] not in held)
            held.update([next(free)])
        series = [line for panel in panels for line in panel.series]
        if max(len(line.values) for line in series) < 2:
            continue
        drawn = rows[
            rows["variant"].isin({variant for line in series for variant, _ in line.cells})
        ]
        accuracy, wide, holding = accuracy_in(drawn), len(panels) > 1, label(held)
        metrics = [
            Column.of(m) for m in own_measures(drawn).values() if drawn[m.name].notna().any()
        ]
        against = plain(f"against {key}{f', at {holding}' * bool(holding)}")
        draw = partial(plot_sweep, results, scenario, key, holding=holding)
        for column in dict.fromkeys([SCORE, accuracy, *metrics]):
            caption = f"{column.label} {against}."
            yield Plot(f"{column.name}-by-{key}", caption, partial(draw, measure=column.name), wide)
        if key == "lab.budget" and accuracy.name == "recovered":
            caption = (
                f"Open edges recovered {against}, with an undecided edge as half, as if oriented "
                "at random. This is the measure of Figure 4 of the ACI paper."
            )
            figure_4 = partial(draw, measure="recovered", undecided_as_half=True)
            yield Plot(f"recovered-undecided-as-half-by-{key}", caption, figure_4, wide)


def episode_plots(results: StoredResults, board: Board) -> Iterator[Plot]:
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
