"""The report: one HTML page that needs no other file, no script and no network."""

import base64
import io
import json
import math
import re
import warnings
from collections.abc import Iterable
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import jinja2
import matplotlib.style
import pandas as pd
from matplotlib.figure import Figure

from causal_env.goals.by_name import goals_among
from causal_env.goals.measure import SCORE
from causal_env.report import markup, tables
from causal_env.report.agents import shown_config
from causal_env.report.boards import Board, is_ranked, rank, shared_notes
from causal_env.report.folder import ReportFolder
from causal_env.report.page_plots import Plot, episode_plots, sweep_plots, variant_plots
from causal_env.report.plots import plot_pairwise
from causal_env.report.selection import of_scenario
from causal_env.report.summary import summary
from causal_env.report.troubles import failures, replay_command, worst_episodes
from causal_env.tournament.storage.results import StoredResults
from causal_env.wording import count, plain, title

MAX_PLOTTED = 6
MAX_STORYBOARDS = 3
MAX_CAUSES = 5  # of an agent's failures
_LONGEST_UNBROKEN = 24
_BETWEEN_WORDS = re.compile(r"(?<=_)|(?<=[a-z])(?=[A-Z])")
_NOT_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")
# Whatever the user's matplotlibrc, the same study gives the same bytes.
_STYLE: Any = ["default", {"svg.hashsalt": "causal-env", "pdf.fonttype": 42}]


def write_report(results: StoredResults, shown: list[Board], *, complete: bool = False) -> Path:
    """Write ``report.html`` into the results' folder, and return its path.

    A file that no report wrote, or that was edited since, is kept; the new one goes beside it, as
    ``report-2.html``.

    Parameters
    ----------
    shown
        The `boards` of these results.
    complete
        Plot every variant, not only `MAX_PLOTTED` of them. Also write each plot into ``figures/``
        as SVG and PDF, and the tables into ``leaderboard.md`` and ``leaderboard.tex``, and
        for several variants ``summary.md`` and ``summary.tex``. Where those files exist they are
        always brought up to date, and figures that the report no longer has are deleted.
    """
    episodes, folder = results.outcomes, ReportFolder(results.folder)
    complete = complete or folder.holds("leaderboard.md")
    variants = [board for board in shown if not board.overall]
    with matplotlib.style.context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        scenarios = _scenarios(results, variants, _Gallery(folder if complete else None))
    failed = failures(results, ["agent", "status", "cause"])
    failed = failed.sort_values("times", ascending=False, kind="stable")
    page = _template().render(
        name=results.folder.resolve().name,
        description=results.config.get("description"),
        facts=_facts(episodes, variants),
        overall=[_section(board) for board in shown if board.overall],
        scenarios=scenarios,
        shared_notes=shared_notes(shown),
        goals=goals_among(episodes["goal"].unique()),
        measures={measure.name: measure for board in shown for measure in board.measures}.values(),
        failed=failed["times"].sum(),
        failures=failed.groupby("agent", observed=True).head(MAX_CAUSES).to_dict("records"),
        metric_errors=results.metric_errors(),
        config=json.dumps(shown_config(results), indent=2, ensure_ascii=False, default=str),
    )
    if complete:
        folder.drop_outdated("figures")
        folder.write("leaderboard.md", markup.markdown_boards(shown).encode())
        folder.write("leaderboard.tex", markup.latex_boards(shown).encode())
    if complete and len(variants) > 1:
        scores = summary(results, shown, "score")
        folder.write("summary.md", markup.markdown_table(scores).encode())
        folder.write("summary.tex", markup.latex_summary(scores).encode())
    return folder.write("report.html", page.encode(errors="replace"))


class _Gallery:
    """Renders plots for the page and, given a folder, as files too."""

    def __init__(self, folder: ReportFolder | None) -> None:
        self.folder = folder

    def images(self, subject: str, plots: Iterable[Plot]) -> list[dict[str, Any]]:
        images = []
        for name, caption, figure, wide in plots:
            # Text is left to the browser, whose fonts know more scripts.
            with matplotlib.rc_context({"svg.fonttype": "none"}):
                data = base64.b64encode(_svg(figure)).decode()
            images.append({"caption": caption, "data": data, "wide": wide})
            self.save(f"{subject} {name}", figure)
        return images

    def save(self, name: str, figure: Figure) -> None:
        if self.folder:
            stem, pdf = self.folder.fresh_stem(name), io.BytesIO()
            self.folder.write(f"figures/{stem}.svg", _svg(figure))
            figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
            self.folder.write(f"figures/{stem}.pdf", pdf.getvalue())


def _svg(figure: Figure) -> bytes:
    if engine := figure.get_layout_engine():
        # Laid out once; otherwise each saving would draw the figure twice.
        engine.execute(figure)
        figure.set_layout_engine(None)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return _NOT_XML.sub(b"?", buffer.getvalue())


def _scenarios(
    results: StoredResults, variants: list[Board], gallery: _Gallery
) -> list[dict[str, Any]]:
    by_scenario: dict[str, list[Board]] = {}
    for board in variants:
        by_scenario.setdefault(board.scenario, []).append(board)
    # Every scenario's first variant comes before any second one.
    in_turn = [board for board in chain(*zip_longest(*by_scenario.values())) if board]
    plotted = in_turn if gallery.folder else in_turn[:MAX_PLOTTED]
    scenarios = []
    for number, (name, own) in enumerate(by_scenario.items()):
        sections = [_section(board) for board in own]
        for board, section in zip(own, sections, strict=True):
            if board in plotted:
                section["plots"] = gallery.images(board.title, variant_plots(results, board))
            if gallery.folder and board.pairs:  # the page has its own matrix, as a table
                gallery.save(f"{board.title} pairwise", plot_pairwise(results, name, board.variant))
        scenario = {"name": plain(name), "sections": sections, "last": own[-1]}
        worst = worst_episodes(of_scenario(results, name)).to_dict("records")
        scenario["worst"] = [(row, replay_command(results, row)) for row in worst]
        if own[0] in plotted:
            scenario["sweeps"] = gallery.images(name, sweep_plots(results, own))
        if gallery.folder or number < MAX_STORYBOARDS:
            scenario["storyboards"] = gallery.images(own[-1].title, episode_plots(results, own[-1]))
        scenarios.append(scenario)
    return scenarios


def _section(board: Board) -> dict[str, Any]:
    ranked = sorted(filter(is_ranked, board.rows), key=lambda row: -round(row["score"], 12))
    return {
        "board": board,
        "bars": _bars(board),
        "ranked": [row["agent"] for row in ranked],
        "pairs": {(pair["agent"], pair["other"]): pair for pair in board.pairs},
    }


def _bars(board: Board) -> list[list[float]]:
    """Place each score and its interval on a common scale, from 0 to 100."""
    triples = [[row["score_low"], row["score"], row["score_high"]] for row in board.rows]
    ends = [value for value in chain(*triples) if math.isfinite(value)]
    low, span = min(ends), max(ends) - min(ends)
    bars: list[list[float]] = []
    for triple in triples:
        drawable = span > 0 and all(map(math.isfinite, triple))
        bars.append([round(100 * (x - low) / span, 1) for x in triple] if drawable else [])
    return bars


def _facts(episodes: pd.DataFrame, variants: list[Board]) -> list[str]:
    scenarios = episodes["scenario"].nunique()
    facts = [count(episodes["agent"].nunique(), "agent"), count(scenarios, "scenario")]
    if len(variants) > scenarios:
        facts.append(count(len(variants), "variant"))
    return [*facts, count(len(episodes), "episode")]


def _words(name: str) -> list[str]:
    """Split a long name where a line may break, beyond the spaces and hyphens that a browser knows.

    Examples
    --------
    >>> _words("GreedyInformationGain_per_cost"), _words("MyAgent")
    (['Greedy', 'Information', 'Gain_', 'per_', 'cost'], ['MyAgent'])
    """
    name = plain(name)
    return _BETWEEN_WORDS.split(name) if len(name) > _LONGEST_UNBROKEN else [name]


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(plain=plain, words=_words)
    environment.globals.update(rank=rank, count=count, title=title, tables=tables, score=SCORE)
    return environment.get_template("page.html.jinja")
