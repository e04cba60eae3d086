"""``causal-env report``: a study's page, figures and tables."""

from typing import Annotated

from causal_env.cli import options
from causal_env.cli.options import option


def command(
    folder: options.Folder,
    baseline: Annotated[
        str | None, option("NAME", "Also test each agent against this one.")
    ] = None,
) -> None:
    """Write a study's report page, figures and tables.

    The page is DIR/report.html. Beside it go each figure as SVG and PDF, and the leaderboard as
    Markdown and LaTeX, for use in a paper.
    """
    from rich.console import Console

    from causal_env.report.boards import boards
    from causal_env.report.differences import print_against
    from causal_env.report.folder import ReportFolder
    from causal_env.report.page import write_report
    from causal_env.report.terminal import print_leaderboard
    from causal_env.study.results import load_results
    from causal_env.wording import nearby

    results = load_results(folder)
    shown = boards(results)
    print_leaderboard(shown, Console(highlight=False))
    if baseline is not None:
        print_against(results, baseline, Console(highlight=False))
    with Console(stderr=True).status("Drawing the figures"):
        page = write_report(results, shown, complete=True)
    print(f"Report: {nearby(page)}")
    written = ReportFolder(results.folder)
    names = (f"{stem}.{end}" for stem in ("leaderboard", "summary") for end in ("md", "tex"))
    tables = ", ".join(written.place(name).name for name in names if written.holds(name))
    print(f"Beside it: {tables}, and SVG and PDF files in figures/")
