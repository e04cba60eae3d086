"""The goal ``optimize``: whether its optima are right, and how its agents compare."""

import math
import time
from typing import Any

import numpy as np
import pandas as pd

from causal_env import load_agent, load_scenario, play, set_up
from causal_env.graphs import possibly_optimal_sets
from causal_env.lab import Setup
from causal_env.worlds.optimum import TrueMeans
from tests.best_interventions import PUBLISHED, linear_mean, settings, small_diagram, winning_sets

CONTINUOUS = ("cbo-toy", "cbo-synthetic", "cbo-psa")
AUTHORS_REGRET = {
    ("bandit-markovian", "possibly-optimal"): "4.6 ± 0.5",
    ("bandit-markovian", "all"): "72.6 ± 1.3",
    ("bandit-instrument", "possibly-optimal"): "14.0 ± 1.0",
    ("bandit-instrument", "all"): "38.2 ± 1.6",
}
"""Lee and Bareinboim's code, in 30 runs of 1,000 pulls, with standard errors."""
PULLS = 1000


def worlds(name: str, episodes: int, changes: dict[str, Any] | None = None) -> list[Setup]:
    """Set up a scenario's first episodes."""
    scenario = load_scenario(name).changed(changes or {})
    return [set_up(scenario, 0, episode) for episode in range(episodes)]


def played(setups: list[Setup], agent: str, **options: Any) -> pd.DataFrame:
    """Return an agent's rows."""
    return pd.DataFrame(play(s, load_agent(agent)(**options), agent).episode for s in setups)


def with_error(values: pd.Series, digits: int = 3) -> str:
    """Write a mean and its standard error."""
    return f"{values.mean():.{digits}f} ± {values.sem():.{digits}f}"


def optima() -> None:
    """Compare the optima and the sets with closed forms, the papers and brute force."""
    apart = 0.0
    for setup in worlds("optimize", 100, {"lab.max_targets": 2}):
        tried = list(settings(setup.task))
        means = np.array([linear_mean(setup, do) for do in tried])
        apart = max(apart, *abs(means.max() - means - [setup.goal.regret(do) for do in tried]))
    print(f"Regret in 100 linear worlds, against solving their equations: at most {apart:.0e} off")
    for name, (_, best, alone, sets) in PUBLISHED.items():
        [setup] = worlds(name, 1)
        task, names, optimum = setup.task, setup.world.names, setup.goal.optimum
        allowed = task.affordable(range(len(names)), math.inf)
        found = possibly_optimal_sets(task.diagram, task.response, allowed)
        same = sorted(sorted(names[v] for v in one) for one in found) == sorted(map(sorted, sets))
        print(
            f"{name}: optimum {optimum.mean:.3f} (reference {best}), best gain "
            f"{setup.goal.regret({}):.3f} ± {optimum.error:.3f} "
            f"(reference {abs(best - alone):.3f}); the sets {'agree' if same else 'DIFFER'}"
        )
    rng, agreed = np.random.default_rng(0), 0
    for _ in range(200):
        diagram, allowed = small_diagram(rng)
        winners = winning_sets(diagram, allowed, rng, models=4000)
        agreed += winners == set(possibly_optimal_sets(diagram, 3, allowed))
    print(f"The sets agree with the winners in 4,000 binary models for {agreed} of 200 diagrams")


def search() -> None:
    """Compare the search with a finer grid, at the full number of draws."""
    missed, errors = [], []
    for setup in worlds("nonlinear", 20, {"goal": "optimize", "world.variables": 6}):
        world, task = setup.world, setup.task
        # The goal simulates the variables in the order of their names, and so must this.
        order = np.argsort(world.names)
        place = np.argsort(order).tolist()
        means = TrueMeans(world.model.reordered(order), place[task.response])
        causes = set(world.dag.ancestors(task.response)) - {task.response}
        grid = [{place[v]: x} for v in causes for x in np.linspace(*task.values[v], 101)]
        finest = max(map(means.under, [{}, *grid]))
        missed.append(max(0, finest - setup.goal.optimum.mean) / means.sd)
        errors.append(setup.goal.optimum.error / means.sd)
    print(
        f"In 20 nonlinear worlds, 101 values a variable beat the search by at most "
        f"{max(missed):.4f} sd of Y; its standard error is at most {max(errors):.4f} sd"
    )


def optimizers() -> None:
    """Compare the agents at equal budgets, and time `cbo`. docs/benchmarks.md has the figures."""
    close = played(worlds("cbo-toy", 100, {"lab.budget": 10}), "cbo")["regret"] <= 0.05
    print(f"cbo is within 0.05 on cbo-toy after 10 experiments in {close.sum()} of 100 episodes")
    for name, episodes in [("optimize", 300), *((name, 50) for name in CONTINUOUS)]:
        setups = worlds(name, episodes)
        for agent in ("knowledge-gradient", "cbo", "bo", "thompson", "regression"):
            rows = played(setups, agent)
            print(
                f"{name}, {agent}: regret {with_error(rows['regret'])}, cost {rows.cost.mean():.1f}"
            )
    for agent in ("bayes", "aci"):
        rows = played(worlds("optimize", 100), agent)
        print(
            f"optimize, {agent}: regret {with_error(rows['regret'])}, cost {rows.cost.mean():.1f}"
        )
    for name in ("bandit-markovian", "bandit-instrument"):
        rows = played(worlds(name, 20), "knowledge-gradient")
        print(f"{name}, knowledge-gradient: regret {with_error(rows['regret'])}")
    rows = played(worlds("cbo-synthetic", 50, {"lab.budget": 18}), "cbo")
    print(f"cbo-synthetic, cbo at bo's cost of 18: regret {with_error(rows['regret'])}")
    seconds = []
    for name, agent in [("cbo-toy", "cbo"), ("chordal", "bayes")]:
        began = time.process_time()
        played(worlds(name, 30), agent)
        seconds.append((time.process_time() - began) / 30)
    print(
        f"20 experiments of cbo on cbo-toy take {1000 * seconds[0]:.0f} ms, "
        f"{seconds[0] / seconds[1]:.1f} times bayes on chordal (at most 100)"
    )


def bare_thompson(setup: Setup, arms: str, runs: int = 1000) -> pd.Series:
    """Return the cumulative regrets of the textbook algorithm, run on the arms' true means."""
    task, rng = setup.task, np.random.default_rng(0)
    sets = possibly_optimal_sets(task.diagram, task.response, {*task.diagram.nodes})
    tried = [do for do in settings(task) if arms == "all" or tuple(do) in sets]
    regrets = np.array([setup.goal.regret(do) for do in tried])
    counts = np.zeros((2, runs, len(tried)))
    for _ in range(PULLS):
        arm = rng.beta(*counts + 1).argmax(axis=1)
        lost = rng.random(runs) > setup.goal.optimum.mean - regrets[arm]
        counts[lost.astype(int), range(runs), arm] += 1
    return pd.Series(counts.sum(axis=0) @ regrets)


def bandits() -> None:
    """Compare Thompson sampling's cumulative regret with that of the authors' code."""
    for (name, arms), authors in AUTHORS_REGRET.items():
        setups = worlds(name, 100)
        rows = played(setups, "thompson", arms=arms)
        bought = rows["cumulative_regret"]
        whole = bought + (PULLS - rows["interventions"]) * rows["best_gain"]
        print(
            f"{name}, {arms} arms: {with_error(bought, 1)}, and with the empty arm's pulls "
            f"{with_error(whole, 1)}; the authors' code {authors}; a bare sampler "
            f"{with_error(bare_thompson(setups[0], arms), 1)}"
        )


if __name__ == "__main__":
    optima()
    search()
    optimizers()
    bandits()
