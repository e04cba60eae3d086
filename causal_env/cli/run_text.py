"""What ``causal-env run`` shows besides the leaderboard: its progress, and why episodes failed."""

import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer
from rich import progress as bars
from rich.console import Console

from causal_env.study.run import Progress
from causal_env.tournament.storage.results import StoredResults
from causal_env.wording import count, plain, title

_LOG_SECONDS = 30


@contextmanager
def progress_bar(replacing: bool = False) -> Iterator[Callable[[Progress], None]]:
    """Show a bar, or in a log file a line now and then. After Ctrl-C, say how to resume."""
    console = Console(stderr=True)
    columns = bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeRemainingColumn()
    bar = bars.Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    latest: Progress | None = None
    logged = time.monotonic()

    def show(now: Progress) -> None:
        nonlocal latest, logged
        if latest is None:
            left = now.total - now.stored
            _say(f"Playing {left:,} of {count(now.total, 'episode')} into {now.folder}")
            bar.add_task("", total=now.total, completed=now.stored)
            bar.start()
            logged = time.monotonic()
        bar.update(bar.task_ids[0], completed=now.stored)
        if bar.disable and time.monotonic() > logged + _LOG_SECONDS:
            _say(f"{now.stored:,} of {now.total:,} episodes")
            logged = time.monotonic()
        latest = now

    try:
        try:
            yield show
        finally:
            bar.live.stop()
    except KeyboardInterrupt:
        if latest:
            without = ", and without --replace" if replacing else ""
            _say(
                "Interrupted. The finished episodes are stored; to resume, run the same command "
                f"with --out {shlex.quote(str(latest.folder))}{without}"
            )
        raise typer.Exit(130) from None


def failure_lines(results: StoredResults) -> Iterator[str]:
    """Give each agent's first error and first timeout, and the command that shows more."""
    from causal_env.report.troubles import failures, replay_command

    for first in failures(results, ["agent", "status"]).to_dict("records"):
        verb = "timed out" if first["status"] == "timeout" else "failed"
        yield (
            f"\n{plain(first['agent'])} {verb} in {count(first['times'], 'episode')}. The first is "
            f"episode {first['episode']} of {title(first['scenario'], first['variant'])}:"
        )
        yield f"  {plain(first['cause'].removeprefix('IllegalChoiceError: '))}"
        yield f"  See: {replay_command(results, first)}"


def _say(line: str) -> None:
    print(plain(line), file=sys.stderr, flush=True)
