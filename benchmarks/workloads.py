"""What users wait for, each done through the command or the function that they call.

`benchmarks.speed` runs this file once for each workload, so that each has its own peak memory. The
file imports nothing else of this folder, so that it can also time another commit's package.
"""

import contextlib
import itertools
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import causal_env

Work = Callable[[], int]
"""Does something several times, and returns how many."""

YARDSTICK = "NumPy's draw and product"
PROGRAM = (sys.executable, "-m", "causal_env")


def bare_numpy() -> int:
    """Draw one table of observations and its Gram matrix, which no episode can do without."""
    rng = np.random.default_rng(0)
    mixing = rng.random((30, 30))
    for _ in range(100):
        data = rng.standard_normal((2500, 30)) @ mixing
        _ = data.T @ data
    return 100


def scenario(name: str, **world: Any) -> causal_env.Scenario:
    """Return a built-in scenario, with other keys for its worlds."""
    return causal_env.load_scenario(name).changed({f"world.{k}": v for k, v in world.items()})


def sparse(variables: int) -> causal_env.Scenario:
    """Return `standard` at another size, with the same mean degree."""
    return scenario("standard", variables=variables, mean_degree=0.15 * 29)


def played(agent: str, worlds: causal_env.Scenario, count: int) -> list[Any]:
    """Draw some worlds, play each, and return the logs."""
    make = causal_env.load_agent(agent)
    return [causal_env.play(causal_env.set_up(worlds, 0, e), make(), agent) for e in range(count)]


def episodes(agent: str, name: str, count: int, **world: Any) -> Work:
    """Play episodes, from drawing each world to its score."""
    worlds = scenario(name, **world)
    return lambda: len(played(agent, worlds, count))


def drawn_worlds(name: str, count: int, **world: Any) -> Work:
    """Only draw the worlds."""
    worlds = scenario(name, **world)
    return lambda: len([causal_env.set_up(worlds, 0, episode) for episode in range(count)])


def stored_episodes(agent: str, name: str, count: int) -> Work:
    """Play episodes, and write their rows to a store as a tournament does."""
    from causal_env.tournament.storage.records import record
    from causal_env.tournament.storage.store import writing

    worlds, extra = scenario(name), {"variant": "", "reference": False}

    def work() -> int:
        logs = played(agent, worlds, count)
        with tempfile.TemporaryDirectory() as folder, writing(Path(folder)) as store:
            store.add([record(log, **extra) for log in logs])
        return count

    return work


def environment(worlds: causal_env.Scenario) -> Any:
    """Make the Gymnasium environment."""
    import gymnasium

    return gymnasium.make("causal_env:CausalLab-v0", scenario=worlds)


def resets(variables: int, count: int) -> Work:
    """Start episodes."""
    env = environment(sparse(variables))
    return lambda: len([env.reset(seed=seed) for seed in range(count)])


def steps(variables: int) -> Work:
    """Buy 1,000 samples under one intervention, again and again."""
    env = environment(sparse(variables).changed({"lab.max_steps": 10**9}))
    action = env.unwrapped.action({int(env.reset(seed=0)[0]["allowed"].argmax()): 1.0})

    def work() -> int:
        for _ in range(1000):
            assert env.step(action)[0]["sample_count"] == 1000
        return 1000

    return work


def sempler_samples(variables: int) -> Work:
    """Draw the samples of `steps` with sempler."""
    import sempler

    setup = causal_env.set_up(sparse(variables), 0, 0)
    model, do = setup.world.model, {int(np.isfinite(setup.task.costs).argmax()): (1.0, 0)}
    peer = sempler.LGANM(model.weights, model.intercepts, model.noise_sd**2)
    return lambda: len([peer.sample(1000, do_interventions=do)[0] for _ in range(10)])


def wrapper_steps(variables: int, count: int) -> Work:
    """Take random legal actions in the RL wrapper, with the resets that they lead to."""
    from causal_env.rl.wrapper import ChoiceWrapper

    env = ChoiceWrapper(environment(scenario("standard") if variables == 30 else sparse(variables)))

    def work() -> int:
        rng = np.random.default_rng(0)
        env.reset(seed=0)
        for _ in range(count):
            _, _, ended, cut_short, _ = env.step(rng.choice(np.flatnonzero(env.action_masks())))
            if ended or cut_short:
                env.reset()
        return count

    return work


def command(line: str, after: str = "", files: Callable[[], None] | None = None) -> Work:
    """Run a command, once its files are written and another has run. `{}` is a new number."""
    numbers = itertools.count()

    def run(words: str) -> int:
        arguments = words.format(next(numbers)).split()
        subprocess.run([*PROGRAM, *arguments], check=True, capture_output=True)
        return 1

    if files:
        files()
    if after:
        run(after)
    return partial(run, line)


def first_run() -> Work:
    """Run the README's first command, with no compiled code at hand."""
    run = command("run --out {}")

    def work() -> int:
        with tempfile.TemporaryDirectory() as empty:
            os.environ["NUMBA_CACHE_DIR"] = empty
            return run()

    return work


def write_lab(variables: int, rows: int) -> None:
    """Write a table of observations, with the response `Y`, and its essential graph."""
    setup = causal_env.set_up(sparse(variables).changed({"lab.observations": rows}), 0, 0)
    names = ["Y" if v == setup.task.response else f"x{v}" for v in range(variables)]
    np.savetxt("data.csv", setup.task.data, "%.5g", ",", header=",".join(names), comments="")
    edges = [f"{names[a]} -> {names[b]}" for a, b in setup.start.directed_edges()]
    edges += [f"{names[a]} -- {names[b]}" for a, b in setup.start.undirected_edges()]
    Path("graph.dagitty").write_text("\n".join(["pdag {", *names, *edges, "}"]))


def write_diagram(variables: int) -> None:
    """Write a random diagram whose last variable is the outcome, and all others the treatment."""
    rng, lines = np.random.default_rng(0), ["dag {", f"x{variables - 1} [outcome]"]
    lines += [f"x{v} [exposure]" for v in range(variables - 1)]
    for arrow in ("->", "<->"):
        pairs = np.argwhere(np.triu(rng.random((variables, variables)) < 0.25, 1))
        lines += [f"x{a} {arrow} x{b}" for a, b in pairs]
    Path("diagram.dagitty").write_text("\n".join([*lines, "}"]))


def advising(variables: int, rows: int, options: str = "") -> Work:
    """Ask for a lab's first advice."""
    files = partial(write_lab, variables, rows)
    return command(f"advise data.csv --response Y {options}", files=files)


SMALL_STUDY = "run standard --agents aci,bayes,random --episodes 20 --out study"
LARGE_STUDY = "run line --agents aci,random,max-siblings,prior,entropy --episodes 10000 --out study"
WITH_GRAPH = "--graph graph.dagitty"
SPARSE = {"mean_degree": 0.15 * 29}

WORKLOADS: dict[str, Callable[[], Work]] = {
    YARDSTICK: lambda: bare_numpy,
    "aci on paper, stored": lambda: stored_episodes("aci", "paper", 200),
    "aci on paper": lambda: episodes("aci", "paper", 200),
    **{
        f"{agent} on standard{label}": partial(episodes, agent, "standard", count, **world)
        for agent in ("aci", "min-cost", "bayes")
        for label, count, world in [("", 100, {}), (", 300", 10, {"variables": 300, **SPARSE})]
    },
    "prior on standard, 2,000": lambda: episodes("prior", "standard", 1, variables=2000),
    "bayes on insurance": lambda: episodes("bayes", "insurance", 5),
    "bayes on a 15-clique": lambda: episodes("bayes", "complete", 2, variables=15),
    "bayes on a star, 200": lambda: episodes("bayes", "complete", 5, graph="star", variables=200),
    "bayes on a star, 2,000": lambda: episodes(
        "bayes", "complete", 5, graph="star", variables=2000
    ),
    "bayes on no-graph": lambda: episodes("bayes", "no-graph", 10),
    "bayes on no-graph, 100": lambda: episodes("bayes", "no-graph", 2, variables=100),
    "bayes on hidden": lambda: episodes("bayes", "hidden", 3),
    "bayes on acdb": lambda: episodes("bayes", "acdb", 6),
    "bayes on wet-lab": lambda: episodes("bayes", "wet-lab", 3),
    "min-cost-id on confounded": lambda: episodes("min-cost-id", "confounded", 50),
    "min-cost-id on confounded, 60": lambda: episodes("min-cost-id", "confounded", 5, variables=60),
    "min-cost-proxy on proxy": lambda: episodes("min-cost-proxy", "proxy", 10),
    "min-cost-proxy on proxy, 24": lambda: episodes("min-cost-proxy", "proxy", 2, variables=24),
    "a world of proxy, 35": lambda: drawn_worlds("proxy", 2, variables=35),
    "knowledge-gradient on optimize": lambda: episodes("knowledge-gradient", "optimize", 10),
    "knowledge-gradient on optimize, 30": lambda: episodes(
        "knowledge-gradient", "optimize", 2, variables=30
    ),
    "cbo on cbo-synthetic": lambda: episodes("cbo", "cbo-synthetic", 5),
    "thompson on bandit-markovian": lambda: episodes("thompson", "bandit-markovian", 3),
    "environment, reset": lambda: resets(30, 100),
    "environment, reset, 300": lambda: resets(300, 10),
    "environment, step": lambda: steps(30),
    "environment, step, 300": lambda: steps(300),
    "sempler, step": lambda: sempler_samples(30),
    "sempler, step, 300": lambda: sempler_samples(300),
    "ChoiceWrapper, step": lambda: wrapper_steps(30, 500),
    "ChoiceWrapper, step, 300": lambda: wrapper_steps(300, 50),
    "--help": lambda: command("--help"),
    "list": lambda: command("list"),
    "play": lambda: command("play standard --agent bayes"),
    "play, 1,000": lambda: command("play large --agent bayes"),
    "run, the first time": first_run,
    "run, one episode": lambda: command("run standard --agents aci --episodes 1 --out {}"),
    "run, resuming 50,000": lambda: command(LARGE_STUDY, after=LARGE_STUDY),
    "report": lambda: command("report study", after=SMALL_STUDY),
    "export": lambda: command("export study --to {}.csv", after=SMALL_STUDY),
    "compare": lambda: command("compare study study", after=SMALL_STUDY),
    "new-agent": lambda: command("new-agent mine{}.py"),
    "check-agent": lambda: command("check-agent ./mine.py:Mine", after="new-agent mine.py"),
    "design, 12": lambda: command("design diagram.dagitty", files=partial(write_diagram, 12)),
    "design, 300": lambda: command("design diagram.dagitty", files=partial(write_diagram, 300)),
    "advise, 12": lambda: advising(12, 300, WITH_GRAPH),
    "advise, 12, no graph": lambda: advising(12, 300),
    "advise, 12, 250,000 rows": lambda: advising(12, 250_000, WITH_GRAPH),
    "advise, 500": lambda: advising(500, 2500, WITH_GRAPH),
}
"""A number after a comma counts the variables."""


def usage() -> tuple[float, float]:
    """Return the CPU seconds of this process and its children, and the megabytes of the largest."""
    both = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    return sum(u.ru_utime + u.ru_stime for u in both), max(u.ru_maxrss for u in both) / 1024


def serve(name: str) -> None:
    """Do a workload once for each line of input, and print its seconds each and peak megabytes."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        work = WORKLOADS[name]()
        for _ in sys.stdin:
            began, _ = usage()
            count = work()
            ended, megabytes = usage()
            print((ended - began) / count, megabytes, flush=True)


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    serve(sys.argv[1])
