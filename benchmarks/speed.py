"""How long episodes and steps take, each against a yardstick timed in the same run.

The two sides of a ratio take turns, and the median of the rounds is shown, so a busy moment spoils
one round and not the figure.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import gymnasium
import numpy as np
import sempler
from threadpoolctl import threadpool_limits

from causal_env import Scenario, load_agent, load_scenario, play, set_up
from causal_env.tournament.storage.columns import record
from causal_env.tournament.storage.store import writing

ROUNDS = 5
Work = Callable[[], int]
"""Does something several times, and returns how many."""


def episodes(scenario: Scenario, agent: str, count: int) -> Work:
    """Play episodes, from drawing each world to its rows in a store."""
    make = load_agent(agent)

    def work() -> int:
        logs = [play(set_up(scenario, 0, episode), make(), agent) for episode in range(count)]
        extra = {"variant": "", "reference": False}
        with tempfile.TemporaryDirectory() as folder, writing(Path(folder)) as store:
            store.add([record(log.episode | extra, log.steps, None) for log in logs])
        return count

    return work


def bare_numpy() -> int:
    """Draw one table of observations and its Gram matrix, which no episode can do without."""
    rng = np.random.default_rng(0)
    mixing = rng.random((30, 30))
    for _ in range(300):
        data = rng.standard_normal((2500, 30)) @ mixing
        _ = data.T @ data
    return 300


def sparse(variables: int) -> Scenario:
    """Return `standard` at another size, with the same mean degree."""
    changes = {"world.variables": variables, "world.mean_degree": 0.15 * 29}
    return load_scenario("standard").changed(changes)


def samplers(variables: int) -> tuple[Work, Work]:
    """Return sempler's sampler and the environment's step, for one intervention in one world."""
    scenario = sparse(variables).changed({"lab.max_steps": 10**9})
    env = gymnasium.make("causal_env:CausalLab-v0", scenario=scenario)
    target = int(env.reset(seed=0)[0]["allowed"].argmax())
    action = env.unwrapped.action({target: 1.0})
    model = set_up(scenario, 0, 0).world.model
    peer = sempler.LGANM(model.weights, model.intercepts, model.noise_sd**2)

    def peer_samples() -> int:
        for _ in range(30):
            peer.sample(1000, do_interventions={target: (1.0, 0)})
        return 30

    def steps() -> int:
        for _ in range(1000):
            observation, *_ = env.step(action)
        assert observation["sample_count"] == 1000
        return 1000

    return peer_samples, steps


def report(label: str, target: str, work: Work, yardstick: Work) -> None:
    """Print how many times as long `work` takes as `yardstick`."""

    def each(timed: Work) -> float:
        began = time.perf_counter()
        count = timed()
        return (time.perf_counter() - began) / count

    rounds = [(each(work), each(yardstick)) for _ in range(ROUNDS + 1)][1:]
    ratio = statistics.median(ours / theirs for ours, theirs in rounds)
    ours, theirs = (1000 * statistics.median(side) for side in zip(*rounds, strict=True))
    print(f"{label:46}{ratio:7.1f}  ({target}; {ours:.2f} ms and {theirs:.2f} ms)", flush=True)


def heavy_imports_of_help() -> list[str]:
    """Return which of pandas, matplotlib and scipy ``causal-env --help`` imports."""
    command = [sys.executable, "-X", "importtime", "-m", "causal_env", "--help"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}
    return sorted(imported & {"pandas", "matplotlib", "scipy"})


def main() -> None:
    """Print every ratio."""
    standard = load_scenario("standard")
    aci = episodes(standard, "aci", 300)
    with threadpool_limits(1):
        paper = episodes(load_scenario("paper"), "aci", 300)
        report("aci on paper / bare NumPy", "at most 6", paper, bare_numpy)
        report("min-cost / aci on standard", "at most 3", episodes(standard, "min-cost", 300), aci)
        report("bayes / aci on standard", "at most 10", episodes(standard, "bayes", 300), aci)
        for agent in ("aci", "min-cost", "bayes"):
            large, small = episodes(sparse(300), agent, 30), episodes(sparse(30), agent, 100)
            report(f"{agent}, 300 variables / 30", "at most 20", large, small)
        report("sempler / a step, 30 variables", "at least 5", *samplers(30))
        report("sempler / a step, 300 variables", "at least 20", *samplers(300))
    print(f"heavy packages that --help imports: {', '.join(heavy_imports_of_help()) or 'none'}")


if __name__ == "__main__":
    main()
