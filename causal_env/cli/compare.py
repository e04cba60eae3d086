"""``causal-env compare``: what changed between two studies, on the worlds that they share."""

from pathlib import Path
from typing import Annotated

import typer

from causal_env.cli.options import option


def command(
    a: Annotated[Path, typer.Argument(metavar="A", help="A results folder that run wrote.")],
    b: Annotated[Path, typer.Argument(metavar="B", help="Another, played with the same seed.")],
    measure: Annotated[
        str, option("NAME", "What to compare: a column of the leaderboard, or your own metric.")
    ] = "score",
) -> None:
    """Compare two studies, agent by agent.

    It gives B's lead over A on the worlds that both have played, with a paired test of each lead.
    An agent meets the one of its name. Those that only A has meet those that only B has.
    """
    from rich.console import Console

    from causal_env.report.differences import print_comparison
    from causal_env.study.results import load_results

    print_comparison(load_results(a), load_results(b), measure, Console(highlight=False))
