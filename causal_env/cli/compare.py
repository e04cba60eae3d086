"""``causal-env compare``: what changed between two studies, on the worlds that they share."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    a: Annotated[Path, typer.Argument(metavar="A", help="A folder that run wrote.")],
    b: Annotated[Path, typer.Argument(metavar="B", help="Another, with the same seed.")],
    measure: Annotated[
        str, typer.Option(metavar="NAME", help="A measure of the leaderboard, or your own metric.")
    ] = "score",
) -> None:
    """Give B's lead over A, agent by agent, with paired tests on the worlds that they share."""
    from rich.console import Console

    from causal_env.report.differences import print_comparison
    from causal_env.study.results import load_results

    print_comparison(load_results(a), load_results(b), measure, Console(highlight=False))
