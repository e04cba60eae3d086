"""``causal-env report``: a study's page, figures and tables."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder that run wrote.")],
) -> None:
    """Write DIR/report.html, with its figures and leaderboard as files for a paper."""
    from rich.console import Console

    from causal_env.report.folder import ReportFolder
    from causal_env.report.page import write_report
    from causal_env.report.terminal import print_leaderboard
    from causal_env.tournament.storage.results import load_results
    from causal_env.wording import nearby

    results = load_results(folder)
    print_leaderboard(results, Console(highlight=False))
    with Console(stderr=True).status("Drawing the figures"):
        page = write_report(results, complete=True)
    print(f"Report: {nearby(page)}")
    written = ReportFolder(results.folder)
    tables = ", ".join(written.place(f"leaderboard.{end}").name for end in ("md", "tex"))
    print(f"Beside it: {tables}, and SVG and PDF files in figures/")
