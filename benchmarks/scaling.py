"""How a tournament's rate grows with workers, and its memory with episodes.

``python -m benchmarks.scaling [EPISODES]`` plays EPISODES (10,000) with one worker and with two,
then ten times as many with two. Each run has a fresh process, and its time includes checking,
starting the workers and storing every row. Run it on an idle machine.
"""

import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from typing import NamedTuple

import psutil
from threadpoolctl import threadpool_limits

from causal_env.catalog import load_agent
from causal_env.lab.episode import play
from causal_env.lab.episode_setup import set_up
from causal_env.lab.scenario import load_scenario
from causal_env.study.run import Progress, run_tournament

SCENARIO = "standard"
AGENTS = ("aci", "min-cost", "max-siblings", "random")


class Run(NamedTuple):
    """A run's episodes per second, its parent's CPU seconds per episode, and peak bytes."""

    rate: float
    parent_seconds: float
    parent_memory: int
    total_memory: int


def measure(episodes: int, workers: int) -> Run:
    """Play a tournament, and sample the memory of this process and its workers once a second."""
    parent = psutil.Process()
    peaks, sampled = [0, 0], 0.0

    def sample(progress: Progress) -> None:
        nonlocal peaks, sampled
        if time.perf_counter() > sampled + 1:
            sampled, own = time.perf_counter(), parent.memory_info().rss
            with suppress(psutil.NoSuchProcess):
                total = own + sum(child.memory_info().rss for child in parent.children())
                peaks = [max(peaks[0], own), max(peaks[1], total)]

    worlds = episodes // len(AGENTS)
    with tempfile.TemporaryDirectory() as folder:
        began, cpu = time.perf_counter(), time.process_time()
        results = run_tournament(
            SCENARIO, AGENTS, episodes=worlds, workers=workers, out=folder, progress=sample
        )
        seconds, cpu = time.perf_counter() - began, time.process_time() - cpu
        played = int((results.episodes["status"] == "ok").sum())
    assert played == worlds * len(AGENTS)
    return Run(played / seconds, cpu / played, *peaks)


def bare_rate(episodes: int) -> float:
    """Play the same episodes in a plain loop, with no worker, timeout or store."""
    scenario, agents = load_scenario(SCENARIO), {name: load_agent(name) for name in AGENTS}
    worlds = episodes // len(AGENTS)
    with threadpool_limits(1):
        began = time.perf_counter()
        for episode in range(worlds):
            setup = set_up(scenario, 0, episode)
            for name, agent in agents.items():
                play(setup, agent(), name)
    return worlds * len(AGENTS) / (time.perf_counter() - began)


def main(episodes: int = 10_000) -> None:
    """Print the rates and the memory, then their ratios."""
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as fresh:
        bare = fresh.submit(bare_rate, episodes).result()
        print(f"{episodes:>8,} episodes, plain loop: {bare:5.0f}/s")
        runs = []
        for count, workers in [(episodes, 1), (episodes, 2), (10 * episodes, 2)]:
            runs.append(run := fresh.submit(measure, count, workers).result())
            print(
                f"{count:>8,} episodes, workers {workers}:  {run.rate:5.0f}/s; peak "
                f"{run.total_memory / 1e6:.0f} MB; the parent has {run.parent_memory / 1e6:.0f} MB "
                f"of it, and works {run.parent_seconds * 1e3:.2f} ms an episode"
            )
    one, two, long = runs
    print(f"rate, 1 worker over the plain loop:  {one.rate / bare:.2f}")
    print(f"rate, 2 workers over 1:              {two.rate / one.rate:.2f}")
    print(f"rate, ten times the episodes:        {long.rate / two.rate:.2f}")
    print(f"peak memory, ten times the episodes: {long.total_memory / two.total_memory:.2f}")
    print(f"  the parent's alone:                {long.parent_memory / two.parent_memory:.2f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
