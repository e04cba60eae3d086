"""``causal-env report``: a study's page, figures and tables."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder that run wrote.")],
    baseline: Annotated[
        str | None, typer.Option(metavar="NAME", help="Also test each agent against this one.")
    ] = None,
) -> None:
    """Write DIR/report.html, with its figures and leaderboard as files for a paper."""
    from rich.console import Console

    from causal_env.report.differences import print_against
    from causal_env.report.folder import ReportFolder
    from causal_env.report.page import write_report
    from causal_env.report.terminal import print_leaderboard
    from causal_env.study.results import load_results
    from causal_env.wording import nearby

    results = load_results(folder)
    print_leaderboard(results, Console(highlight=False))
    if baseline is not None:
        print_against(results, baseline, Console(highlight=False))
    with Console(stderr=True).status("Drawing the figures"):
        page = write_report(results, complete=True)
    print(f"Report: {nearby(page)}")
    written = ReportFolder(results.folder)
    names = (f"{stem}.{end}" for stem in ("leaderboard", "summary") for end in ("md", "tex"))
    tables = ", ".join(written.place(name).name for name in names if written.holds(name))
    print(f"Beside it: {tables}, and SVG and PDF files in figures/")
