"""The belief where causes are hidden or readings are noisy, and its prior over graphs.

``python -m benchmarks hidden [PART ...] [--seed S] [--count N]`` runs some of ``table``,
``variants``, ``rough``, ``optimize``, ``calibration`` and ``causes``; by default all.
"""

import time
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from benchmarks.common import checked_arrows, likely_and_right, run_parts, share, sure_and_right
from causal_env import Agent, Scenario, load_agent, load_scenario, play, set_up
from causal_env.agents.bayes import Bayes
from causal_env.worlds.world import World

HIDDEN = load_scenario("hidden")
NO_GRAPH = load_scenario("no-graph")


def episodes(scenario: Scenario, seed: int, count: int, name: str = "bayes") -> pd.DataFrame:
    """Play episodes in this process; add their CPU time, and checks of arrows and intervals."""
    rows = []
    for episode in range(count):
        began = time.process_time()
        setup, agent = set_up(scenario, seed, episode), load_agent(name)()
        log = play(setup, agent, name)
        checks = {
            "cpu": time.process_time() - began,
            "arrows": checked_arrows(log.steps[-1]["probabilities"], setup.world),
            "misses": interval_misses(agent, setup.world),
        }
        rows.append(log.episode | checks)
    return pd.DataFrame(rows)


def interval_misses(agent: Agent, world: World) -> list[bool]:
    """Say for each true cause of Y whether its effect lies outside the 95% interval of `bayes`."""
    if not isinstance(agent, Bayes):
        return []
    y, effects = world.response, agent.inference.effects()
    misses = []
    for x in set(world.dag.ancestors(y)) - {y}:
        assert world.model.linear
        slopes = world.model.linear.slopes([x], y)
        misses.append(x not in effects or not effects[x].low <= slopes[0] <= effects[x].high)
    return misses


def mean_and_error(column: "pd.Series[float]") -> str:
    """Give a mean with its standard error."""
    return f"{column.mean():.3f} ± {column.sem():.3f}"


def summarize(scenarios: Mapping[str, Scenario], seed: int, count: int) -> None:
    """Print a row for `bayes` in each scenario. Errors are wrong and spurious edges together."""
    episodes(HIDDEN, seed, 1)  # so that loading compiled code is not timed
    yardstick = episodes(NO_GRAPH, seed, count)["cpu"].mean()
    lines = {}
    for label, scenario in scenarios.items():
        rows = episodes(scenario, seed, count)
        shares = rows[["recovered", "wrong", "spurious"]].sum() / rows["open_edges"].sum()
        lines[label] = {
            "recovered": f"{shares['recovered']:.1%}",
            "errors": f"{shares['wrong'] + shares['spurious']:.1%}",
            "right over 90%": sure_and_right(rows["arrows"].sum()),
            "intervals that miss": share(rows["misses"].sum()),
            "experiments": f"{rows['interventions'].mean():.1f}",
            "score": mean_and_error(rows["score"]),
            "CPU / no-graph's": f"{rows['cpu'].mean() / yardstick:.1f}",
        }
    print(f"\n{count} episodes each; one of no-graph takes {yardstick:.2f} CPU s")
    print(pd.DataFrame(lines).T.to_string(), flush=True)


def table(seed: int, count: int = 100) -> None:
    """Play `hidden`, and the same worlds with no warning that causes may be hidden."""
    unwarned = HIDDEN.changed({"lab.may_be_confounded": False})
    summarize({"hidden": HIDDEN, "hidden, not told": unwarned}, seed, count)


def variants(seed: int, count: int = 40) -> None:
    """Play `hidden` with more variables, and with other numbers of hidden causes."""
    warned = HIDDEN.changed({"lab.may_be_confounded": True})
    scenarios = {"20 variables": warned.changed({"world.variables": 20})}
    for number in (0, 1, 6):
        scenarios[f"{number} hidden"] = warned.changed({"world.hidden_causes": number})
    summarize(scenarios, seed, count)


def rough(seed: int, count: int = 60) -> None:
    """Play `rough`, which adds a hidden cause of every variable, and noisy readings."""
    summarize({"rough": load_scenario("rough")}, seed, count)


def optimize(seed: int, count: int = 60) -> None:
    """Find the best intervention in the worlds of `hidden`, with no graph and with the diagram."""
    lines = {}
    for start in ("none", "diagram"):
        scenario = HIDDEN.changed({"goal": "optimize", "lab.start": start})
        for name in ("knowledge-gradient", "regression"):
            rows = episodes(scenario, seed, count, name)
            lines[start, name] = rows[["regret", "cost", "score"]].apply(mean_and_error)
    print(f"\nhidden under optimize, by start; {count} episodes each")
    print(pd.DataFrame(lines).T.to_string(), flush=True)


def calibration(seed: int, count: int = 100) -> None:
    """Check the arrows that end between 80 and 99%, in `no-graph` with each family of graphs."""
    print(f"\nno-graph, by family; {count} episodes each")
    for family in ("erdos-renyi", "chordal", "scale-free", "tree", "star"):
        density = {"world.edge_probability": 0.25} if family == "erdos-renyi" else {}
        rows = episodes(NO_GRAPH.changed({"world.graph": family, **density}), seed, count)
        print(f"{family:12} {likely_and_right(rows['arrows'].sum())}", flush=True)


def joined_causes(number: int, rows: int, rng: np.random.Generator) -> list[bool]:
    """Say for each pair of independent causes of Y whether `bayes` thinks it likely joined."""
    independent = rng.normal(size=(rows, number))
    weights = rng.uniform(0.5, 1.5, number) * rng.choice([-1, 1], number)
    y = independent @ weights + rng.normal(size=rows)
    setup = set_up(NO_GRAPH.changed({"world.variables": number + 1}), 0, 0)
    data = np.insert(independent, setup.task.response, y, axis=1)
    bayes = Bayes()
    bayes.reset(replace(setup.task, data=data / data.std(axis=0)), setup.start.copy(), rng)
    chances = bayes.inference.edge_probabilities()
    pairs = combinations(sorted(set(range(number + 1)) - {setup.task.response}), 2)
    return [chances.get((a, b), 0) + chances.get((b, a), 0) > 0.5 for a, b in pairs]


def causes(seed: int, count: int = 30) -> None:
    """Look for false edges among independent causes of Y, from observations alone."""
    rng = np.random.default_rng(seed)
    lines: dict[str, dict[str, str]] = {}
    for number in (2, 3, 4, 5):
        line = lines[f"{number} causes"] = {}
        for rows in (100, 300, 1000, 5000):
            joined = [pair for _ in range(count) for pair in joined_causes(number, rows, rng)]
            line[f"{rows} rows"] = share(joined)
    print("\npairs of independent causes that are more likely joined than not")
    print(pd.DataFrame(lines).T.to_string(), flush=True)


if __name__ == "__main__":
    run_parts([table, variants, rough, optimize, calibration, causes], __doc__)
