"""Time every command, every goal, the environment and the RL wrapper, in CPU seconds.

``python -m benchmarks speed [--beside COMMIT] [PATTERN]`` times the workloads whose names match.
Each takes turns with a yardstick, and with the other commit's code if one is named. The medians of
the rounds are shown, so a busy moment spoils one round and not the figure.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks import workloads

ROOT = Path(__file__).parents[1]
ROUNDS, PATIENCE = 5, 20.0
"""No further round starts after this many seconds."""
RATIOS = [
    ("min-cost on standard", "aci on standard"),
    ("bayes on standard", "aci on standard"),
    ("aci on standard, 300", "aci on standard"),
    ("min-cost on standard, 300", "min-cost on standard"),
    ("bayes on standard, 300", "bayes on standard"),
    ("bayes on a star, 2,000", "bayes on a star, 200"),
    ("sempler, step", "environment, step"),
    ("sempler, step, 300", "environment, step, 300"),
]


class Timing(NamedTuple):
    """One workload's time, also as a multiple of the yardstick's, and its peak memory."""

    seconds: float
    yardsticks: float
    megabytes: float


Turn = Callable[[], list[float]]
"""Does a workload once, and returns its seconds and megabytes; nothing if it cannot be done."""


@contextmanager
def turns_of(name: str, tree: Path) -> Iterator[Turn]:
    """Keep a process that does a workload with the package of a source tree."""
    with subprocess.Popen(
        [sys.executable, "-P", workloads.__file__, name],
        env=os.environ | {"PYTHONPATH": str(tree)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None if tree == ROOT else subprocess.DEVNULL,  # it may lack the feature
        bufsize=0,
    ) as process:

        def turn() -> list[float]:
            assert process.stdin and process.stdout
            if process.poll() is None:
                process.stdin.write(b"\n")
            return [float(word) for word in process.stdout.readline().split()]

        yield turn


def measure(name: str, trees: list[Path], yardstick: Turn) -> list[Timing | None]:
    """Time a workload in each tree. The first round only warms up."""
    rounds: list[list[Timing]] = [[] for _ in trees]
    with ExitStack() as stack:
        turns = [stack.enter_context(turns_of(name, tree)) for tree in trees]
        began = time.perf_counter()
        for number in range(1 + ROUNDS):
            for turn, timings in zip(turns, rounds, strict=True):
                if (timings or not number) and (answer := turn()):
                    timings.append(Timing(answer[0], answer[0] / yardstick()[0], answer[1]))
            if number and time.perf_counter() > began + PATIENCE:
                break
    return [
        Timing(*map(statistics.median, zip(*timings[1:], strict=True))) if timings else None
        for timings in rounds
    ]


def line(name: str, ours: Timing, theirs: Timing | None = None) -> str:
    """Write a row of the table."""
    text = f"{name:36}{1000 * ours.seconds:10.2f}{ours.yardsticks:12.1f}{ours.megabytes:6.0f}"
    if theirs:
        text += f"{1000 * theirs.seconds:12.2f}{theirs.megabytes:6.0f}"
        text += f"{theirs.seconds / ours.seconds:9.1f}"
    return text


def report(pattern: str, trees: list[Path]) -> None:
    """Print a row for each workload, and then the ratios between them."""
    beside = f"{'beside: ms':>12}{'MB':>6}{'speed-up':>9}" * (len(trees) - 1)
    print(f"{'':36}{'ms each':>10}{'yardsticks':>12}{'MB':>6}{beside}")
    times = {}
    with turns_of(workloads.YARDSTICK, ROOT) as yardstick:
        for name in filter(re.compile(pattern).search, workloads.WORKLOADS):
            ours, *theirs = measure(name, trees, yardstick)
            if ours is None:
                sys.exit(f"{name} failed")
            times[name] = ours.yardsticks
            print(line(name, ours, *theirs), flush=True)
    for work, base in RATIOS:
        if work in times and base in times:
            print(f"{work} / {base}: {times[work] / times[base]:.1f}")


def main() -> None:
    """Read the command line, and unpack the other commit."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression")
    parser.add_argument("--beside", metavar="COMMIT", help="also time this commit")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as other:
        if asked.beside:
            archive = subprocess.check_output(["git", "archive", asked.beside], cwd=ROOT)
            subprocess.run(["tar", "-x"], input=archive, cwd=other, check=True)
        report(asked.pattern, [ROOT, Path(other)] if asked.beside else [ROOT])


if __name__ == "__main__":
    main()
