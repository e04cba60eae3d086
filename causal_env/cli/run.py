"""``causal-env run``: play a tournament, then print its leaderboard and write its report."""

from pathlib import Path
from typing import Annotated

import typer

from causal_env.cli import options
from causal_env.cli.options import option


def command(
    target: Annotated[
        str,
        typer.Argument(metavar="TARGET", help="A tournament or a scenario: its name or TOML file."),
    ] = "quickstart",
    agents: Annotated[
        list[str] | None,
        option(
            "A,B", f"Who plays. Each is {options.AGENT_FORMS}. To rename one, put NAME= before it."
        ),
    ] = None,
    changes: options.Changes = None,
    sweep: Annotated[
        list[str] | None,
        option(
            "KEY=A,B",
            "Play each of these values, as in lab.budget=2,4,8. Repeat it for every "
            "combination of several keys.",
        ),
    ] = None,
    metrics: Annotated[
        list[str] | None, option("F,G", "Add your own measures, each as ./file.py:function.")
    ] = None,
    episodes: Annotated[
        int | None,
        option("N", "How many worlds of each scenario each agent plays. By default 100."),
    ] = None,
    seed: Annotated[
        int | None, option("S", "The seed that the worlds are drawn from. By default 0.")
    ] = None,
    timeout: Annotated[
        float | None, option("SECONDS", "The time allowed for one episode. By default 60.")
    ] = None,
    workers: Annotated[
        int | None, option("N", "How many processes play. By default one for each core.")
    ] = None,
    out: Annotated[
        Path | None,
        option(
            "DIR",
            "Where the results go. By default a new folder under results/. If DIR holds a "
            "study already, only the missing episodes are played.",
        ),
    ] = None,
    replace: Annotated[
        list[str] | None, option("NAME", "Drop this agent's episodes in DIR, and play them again.")
    ] = None,
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Play the failed episodes in DIR again.")
    ] = False,
    scheduler: Annotated[
        str | None, option("URL", "Play on the Dask cluster at this address.")
    ] = None,
) -> None:
    """Play a tournament or a scenario, and rank the agents.

    Every agent plays the same worlds. The command prints a leaderboard, and writes every episode
    and a report page into a results folder. Options replace the settings in TARGET.
    """
    from rich.console import Console

    from causal_env.cli.run_text import failure_lines, progress_bar
    from causal_env.study.run import run_tournament

    with progress_bar(bool(replace)) as progress:
        results = run_tournament(
            target,
            options.listed(agents),
            changes=options.changes(changes),
            sweep=options.sweep(sweep),
            metrics=options.listed(metrics),
            episodes=episodes,
            seed=seed,
            timeout=timeout,
            out=out,
            replace=options.listed(replace),
            retry_failed=retry_failed,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )

    from causal_env.report.boards import boards
    from causal_env.report.terminal import print_leaderboard
    from causal_env.wording import nearby

    shown = boards(results)
    print_leaderboard(shown, Console(highlight=False))
    for line in failure_lines(results):
        print(line)
    print(f"\nResults: {nearby(results.folder)}", flush=True)
    with Console(stderr=True).status("Drawing the report"):
        from causal_env.report.page import write_report

        page = write_report(results, shown)
    print(f"Report:  {nearby(page)}")
