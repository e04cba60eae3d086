"""The report: one HTML page that needs no other file, no script and no network."""

import base64
import io
import json
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import jinja2
import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from causal_env.goals.by_name import goals_among
from causal_env.goals.measure import SCORE
from causal_env.report import markup, tables
from causal_env.report.boards import Board, rank, shared_notes
from causal_env.report.folder import ReportFolder
from causal_env.report.page_plots import Plot, episode_plots, sweep_plots, variant_plots
from causal_env.report.selection import of_scenario
from causal_env.report.summary import summary
from causal_env.report.troubles import failures, replay_command, worst_episodes
from causal_env.tournament.storage.earlier_formats import shown_config
from causal_env.tournament.storage.results import StoredResults
from causal_env.wording import count, plain, title

MAX_PLOTTED = 6
MAX_STORYBOARDS = 3
MAX_CAUSES = 5  # of an agent's failures
_WIDEST_IN_A_COLUMN = 7  # inches
_BETWEEN_WORDS = re.compile(r"(?<=_)|(?<=[a-z])(?=[A-Z])")  # where a long name may break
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
        scenarios = list(_scenarios(results, variants, folder if complete else None))
    failed = failures(results, ["agent", "status", "cause"])
    failed = failed.sort_values("times", ascending=False, kind="stable")
    page = _template().render(
        name=results.folder.resolve().name,
        description=results.config.get("description"),
        facts=_facts(episodes, variants),
        overall=[board for board in shown if board.overall],
        scenarios=scenarios,
        shared_notes=shared_notes(shown),
        goals=goals_among(episodes["goal"].unique()),
        measures={measure.name: measure for board in shown for measure in board.measures}.values(),
        failed=failed["times"].sum(),
        failures=failed.groupby("agent", observed=True).head(MAX_CAUSES).to_dict("records"),
        metric_errors=results.metric_errors(),
        config=json.dumps(shown_config(results.config), indent=2, ensure_ascii=False, default=str),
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


def _images(subject: str, plots: Iterable[Plot], folder: ReportFolder | None) -> list[object]:
    """Render plots for the page and, given a folder, as files too."""
    images: list[object] = []
    for name, caption, figure in plots:
        # Text is left to the browser, whose fonts know more scripts.
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            data = base64.b64encode(_svg(figure)).decode()
        wide = figure.get_figwidth() > _WIDEST_IN_A_COLUMN
        images.append({"caption": caption, "data": data, "wide": wide})
        if folder:
            stem, pdf = folder.fresh_stem(f"{subject} {name}"), io.BytesIO()
            folder.write(f"figures/{stem}.svg", _svg(figure))
            figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
            folder.write(f"figures/{stem}.pdf", pdf.getvalue())
    return images


def _svg(figure: Figure) -> bytes:
    if engine := figure.get_layout_engine():
        # Laid out once; otherwise each saving would draw the figure twice.
        engine.execute(figure)
        figure.set_layout_engine(None)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return _NOT_XML.sub(b"?", buffer.getvalue())


def _scenarios(
    results: StoredResults, variants: list[Board], folder: ReportFolder | None
) -> Iterator[dict[str, Any]]:
    """Yield each scenario's section. Given a folder for the figures, every variant is plotted."""
    by_scenario: dict[str, list[Board]] = {}
    for board in variants:
        by_scenario.setdefault(board.scenario, []).append(board)
    # Every scenario's first variant comes before any second one.
    in_turn = [board for board in chain(*zip_longest(*by_scenario.values())) if board]
    plotted = in_turn if folder else in_turn[:MAX_PLOTTED]
    for number, (name, own) in enumerate(by_scenario.items()):
        drawn = [board for board in own if board in plotted]
        plots = {one: _images(one.title, variant_plots(results, one), folder) for one in drawn}
        section: dict[str, Any] = {"name": plain(name), "boards": own, "plots": plots}
        worst = worst_episodes(of_scenario(results, name)).to_dict("records")
        section["worst"] = [(row, replay_command(results, row)) for row in worst]
        if plots:
            section["sweeps"] = _images(name, sweep_plots(results, own), folder)
        if folder or number < MAX_STORYBOARDS:
            section["storyboards"] = _images(own[-1].title, episode_plots(results, own[-1]), folder)
        yield section


def _bars(board: Board) -> list[list[float]]:
    """Place each score and its interval on a common scale, from 0 to 100."""
    ends = board.standings[["score_low", "score", "score_high"]]
    places = 100 * (ends - ends.min().min()) / (ends.max().max() - ends.min().min())
    return [bar.tolist() if np.isfinite(bar).all() else [] for bar in places.round(1).to_numpy()]


def _facts(episodes: pd.DataFrame, variants: list[Board]) -> list[str]:
    scenarios = episodes["scenario"].nunique()
    facts = [count(episodes["agent"].nunique(), "agent"), count(scenarios, "scenario")]
    if len(variants) > scenarios:
        facts.append(count(len(variants), "variant"))
    return [*facts, count(len(episodes), "episode")]


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(plain=plain, words=_BETWEEN_WORDS.split, bars=_bars)
    environment.globals.update(rank=rank, count=count, title=title, tables=tables, score=SCORE)
    return environment.get_template("page.html.jinja")
