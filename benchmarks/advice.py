"""Follow the advice in simulated labs, try it on real measurements, and time it on a long table.

``python -m benchmarks advice`` runs every part; name some to run only those. ``--count`` and
``--seed`` choose the labs.
"""

import argparse
import io
import itertools
import json
import math
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from benchmarks.advice_plans import plans
from benchmarks.rough_labs import rough
from causal_env.advice.advisor import advise
from causal_env.advice.findings import Advice, NextExperiment
from causal_env.graphs.equivalence import essential_graph
from causal_env.graphs.partial_dag import PartialDAG, named
from causal_env.worlds.sources.published import LIGHT_TUNNEL, LIGHT_TUNNEL_INPUTS

WORLDS = Path(__file__).parents[1] / "tests" / "cases" / "small_worlds.jsonl"
CURVES = (np.square, lambda x: 4 * np.tanh(1.5 * x))
TUNNEL_RESPONSES = ("current", "ir_1", "vis_1", "ir_2", "vis_2", "ir_3", "vis_3")


@dataclass(frozen=True)
class Troubles:
    """How a lab departs from the ideal, and how its user departs from the advice.

    Attributes
    ----------
    shift, drift
        An offset of every experiment, and the sd of each one's own, in sds of Y.
    dose
        The share of the way to its value that a target goes.
    hidden
        Whether Y and one of its parents have a hidden common cause.
    two_state
        Whether Y is recorded only as above or below its mean.
    category
        Whether a root among Y's causes is a category coded 1, 2 and 3, in no order.
    curved
        Whether one of Y's parents acts through a U or an S. A hidden cause is then that parent's.
    value_only
        Whether the user ignores the contrast, and names no batches.
    """

    shift: float = 0
    drift: float = 0
    dose: float = 1
    hidden: bool = False
    no_graph: bool = False
    two_state: bool = False
    category: bool = False
    curved: bool = False
    value_only: bool = False


CONDITIONS = {
    "clean": {},
    "all offset by 1 sd": {"shift": 1},
    "each offset, sd 0.5": {"drift": 0.5},
    "60% of the dose": {"dose": 0.6},
    "hidden cause": {"hidden": True},
    "no graph": {"no_graph": True},
    "two-state response": {"two_state": True},
    "a root coded 1, 2, 3": {"category": True},
}


@dataclass
class Lab:
    """A line of a world file, simulated without the package's own worlds."""

    world: dict[str, Any]
    rng: np.random.Generator
    troubles: Troubles = field(default_factory=Troubles)

    def __post_init__(self) -> None:
        self.names, self.response = self.world["variables"], self.world["response"]
        self.dag: nx.DiGraph[str] = nx.DiGraph()
        self.dag.add_nodes_from(self.names)
        self.dag.add_weighted_edges_from(self.world["edges"])
        essential = essential_graph(PartialDAG.from_matrix(nx.to_numpy_array(self.dag)))
        self.undirected = named(essential.undirected_edges(), self.names)
        self.graph = nx.relabel_nodes(essential.to_networkx(), dict(enumerate(self.names)))
        costs = dict.fromkeys(self.names, 1) | self.world.get("costs", {})
        self.costs = {name: math.inf if cost is None else cost for name, cost in costs.items()}
        self.ancestors = nx.ancestors(self.dag, self.response)
        self.totals = np.linalg.inv(np.eye(len(self.names)) - nx.to_numpy_array(self.dag))
        roots = sorted(v for v in self.ancestors if not self.dag.in_degree(v))
        self.category = roots[0] if self.troubles.category else None
        self.levels = self.rng.permutation([-1.2, 0, 1.2]) if self.category else np.zeros(3)
        self.hidden: dict[str, float] = {}
        self.curved: str | None = None
        if self.troubles.hidden or self.troubles.curved:
            parent = str(self.rng.choice(list(self.dag.predecessors(self.response))))
            if self.troubles.hidden:
                self.hidden = dict(zip([parent, self.response], _weights(self.rng, 2), strict=True))
            if self.troubles.curved:
                self.curved, self.curve = parent, CURVES[self.rng.integers(len(CURVES))]

    def sample(self, count: int, do: dict[str, Any] | None = None) -> pd.DataFrame:
        """Draw every variable."""
        columns = {name: np.full(count, value) for name, value in (do or {}).items()}
        hidden = self.rng.normal(size=count) if self.hidden else 0
        for v in nx.topological_sort(self.dag):
            noise = self.rng.normal(
                self.world.get("intercepts", {}).get(v, 0),
                self.world.get("noise_sd", {}).get(v, 1),
                count,
            )
            if v == self.category:
                columns.setdefault(v, self.rng.integers(1, 4, count))
            caused = sum(
                w * self._acting(u, v, columns[u])
                for u, _, w in self.dag.in_edges(v, data="weight")
            )
            drawn = noise + caused + self.hidden.get(v, 0) * hidden
            two_state = self.troubles.two_state and v == self.response
            columns.setdefault(v, 1.0 * (drawn > 0) if two_state else drawn)
        return pd.DataFrame({name: columns[name] for name in self.names})

    def _acting(self, name: str, child: str, values: Any) -> Any:
        """Return what a variable passes on: itself, a curve, or the level that its code means."""
        if (name, child) == (self.curved, self.response):
            return self.curve(values)
        if name != self.category:
            return values
        return self.levels[np.clip(np.round(values), 1, 3).astype(int) - 1]

    def experiment(self, target: str, value: Any, count: int) -> pd.DataFrame:
        """Return the rows to add to the table of experiments."""
        y = self.sample(count, {target: value * self.troubles.dose})[self.response]
        return pd.DataFrame({"target": target, "value": value, self.response: y})

    def follow(self, observations: int = 2500, count: int = 1000, **options: Any) -> list[Advice]:
        """Run what is advised, with `count` samples, until nothing is; return all the advice."""
        data, history, done = self.sample(observations), [], None
        graph = None if self.troubles.no_graph else self.graph
        if self.category:
            options["variables"] = pd.DataFrame({"variable": [self.category], "kind": "category"})
            self.costs[self.category] = math.inf
        while True:
            history.append(advise(data, self.response, graph, self.costs, done, **options))
            if (chosen := history[-1].next) is None:
                return history
            rows = self._run(chosen, count, batch=len(history))
            offset = self.troubles.shift + self.troubles.drift * self.rng.normal()
            rows[self.response] += offset * data[self.response].std()
            done = pd.concat([done, rows])

    def judge(self, advice: Advice) -> Counter[str]:
        """Count the open edges, the arrows and the non-zero effects, by how the advice has them."""
        counts: Counter[str] = Counter(labs=1)
        for a, b in self.dag.edges if self.troubles.no_graph else self.undirected:
            edge = (a, b) if self.dag.has_edge(a, b) else (b, a)
            if edge[0] in {*self.ancestors, self.response}:
                counts["open"] += 1
                counts["recovered"] += edge in advice.directed
        for edge in advice.probabilities.keys() & advice.directed:
            counts["claimed"] += 1
            counts["wrong"] += not self.dag.has_edge(*edge)
        for name in sorted(self.ancestors - {self.category}):
            counts["effects"] += 1
            if effect := advice.effects[name]:
                counts["identified"] += 1
                true = (
                    self._secant(name, *advice.ranges[name])
                    if self.troubles.two_state
                    else self.effect(name)
                )
                counts["missed"] += not effect.low <= true <= effect.high
        counts["misfits"] += any("no candidate" in warning for warning in advice.warnings)
        return counts

    def judge_curves(self, advice: Advice) -> Counter[str]:
        """Count the curves' points and the slopes, and those whose intervals miss."""
        counts: Counter[str] = Counter()
        touched = {self.curved, *nx.ancestors(self.dag, self.curved)}
        for name in sorted(self.ancestors):
            if (effect := advice.effects[name]) is None:
                continue
            if effect.curve:
                kind = f"points from {effect.curve.source}"
                checks = [(p.low, self._mean(name, p.value), p.high) for p in effect.curve.points]
            elif name in touched:
                kind = "slopes through the curve"
                checks = [(effect.low, self._secant(name, *advice.ranges[name]), effect.high)]
            else:
                kind, checks = "slopes beside it", [(effect.low, self.effect(name), effect.high)]
            counts[kind] += len(checks)
            counts[f"missed {kind}"] += sum(not low <= true <= high for low, true, high in checks)
        return counts

    def effect(self, name: str) -> float:
        """Return a variable's true effect on Y, before Y is cut into two states."""
        return float(self.totals[self.names.index(name), self.names.index(self.response)])

    def _secant(self, name: str, low: float, high: float) -> float:
        """Return the slope of Y's mean between two values of a variable, by simulation."""
        return (self._mean(name, high) - self._mean(name, low)) / (high - low)

    def _mean(self, name: str, value: float) -> float:
        return float(self.sample(50_000, {name: value})[self.response].mean())

    def _run(self, chosen: NextExperiment, count: int, batch: int) -> pd.DataFrame:
        if chosen.contrast is None or self.troubles.value_only:
            return self.experiment(chosen.target, chosen.value, count)
        values = np.resize([chosen.value, chosen.contrast], count)
        return self.experiment(chosen.target, values, count).assign(batch=batch)


def small_labs(seed: int, **troubles: Any) -> Iterator[tuple[Lab, int, int]]:
    """Yield labs without end, each with its number of observations and of samples an experiment.

    A lab has 4 to 7 connected variables with a mean degree of 2.4, and two or more open edges.
    """
    for number in itertools.count():
        rng = np.random.default_rng([seed, number])
        size = int(rng.integers(4, 8))
        names = [f"v{v}" for v in rng.permutation(size)]
        pairs = [p for p in itertools.combinations(names, 2) if rng.random() < 2.4 / (size - 1)]
        graph = nx.Graph(pairs)
        if len(graph) < size or not nx.is_connected(graph):
            continue
        world = {
            "variables": sorted(names),
            "response": str(rng.choice(sorted({b for _, b in pairs}))),
            "edges": [(*p, w) for p, w in zip(pairs, _weights(rng, len(pairs)), strict=True)],
            "noise_sd": dict(zip(names, rng.uniform(0.7, 1.3, size), strict=True)),
        }
        sizes = int(rng.choice([50, 100, 300])), int(rng.choice([3, 5, 10, 20]))
        lab = Lab(world, rng, Troubles(**troubles))
        tails = (a if lab.dag.has_edge(a, b) else b for a, b in lab.undirected)
        if sum(tail in {*lab.ancestors, lab.response} for tail in tails) >= 2:
            yield lab, *sizes


def _weights(rng: np.random.Generator, count: int) -> list[float]:
    return list(rng.uniform(0.4, 1, count) * rng.choice([-1, 1], count))


def labs(seed: int) -> list[Lab]:
    """Return a lab for each world."""
    lines = enumerate(WORLDS.read_text().splitlines())
    return [Lab(json.loads(line), np.random.default_rng([seed, i])) for i, line in lines]


def seconds_for(lab: Lab, rows: int) -> tuple[float, float]:
    """Return the least CPU time of three commands, and of three calls, on this many rows."""
    commands, calls = [], []
    with tempfile.TemporaryDirectory() as folder:
        data, graph = Path(folder) / "data.csv", Path(folder) / "graph.graphml"
        lab.sample(rows).to_csv(data, index=False, float_format="%.6g")
        nx.write_graphml(lab.graph, graph)
        command = ["advise", str(data), "--response", lab.response, "--graph", str(graph)]
        for _ in range(3):
            before = os.times()
            subprocess.check_output([sys.executable, "-m", "causal_env", *command])
            advise(data, lab.response, graph)
            user, system, child_user, child_system, _ = np.subtract(os.times(), before)
            commands.append(child_user + child_system)
            calls.append(user + system)
    return min(commands), min(calls)


def report(label: str, counts: Counter[str], seconds: float) -> None:
    """Print one row of shares."""
    parts = ["wrong/claimed", "missed/identified", "recovered/open", "identified/effects"]
    shares = [f"{name} {_share(counts, *name.split('/'))}" for name in [*parts, "misfits/labs"]]
    each = "{:.1f} experiments, {:.2f} s".format(
        *np.divide([counts["experiments"], seconds], counts["labs"])
    )
    print(f"{label}: {', '.join(shares)}; {each} a lab", flush=True)


def _share(counts: Counter[str], part: str, whole: str) -> str:
    return f"{counts[part]}/{counts[whole]} = {counts[part] / (counts[whole] or 1):.1%}"


def follow_small(label: str, count: int, seed: int, **troubles: Any) -> None:
    """Follow the advice, under its defaults, in small labs with some troubles."""
    counts, began = Counter[str](), time.process_time()
    for lab, observations, samples in itertools.islice(small_labs(seed, **troubles), count):
        history = lab.follow(observations, samples, samples=samples)
        counts.update(lab.judge(history[-1]), experiments=len(history) - 1)
    report(label, counts, time.process_time() - began)


def small(count: int = 300, seed: int = 0) -> None:
    """Print a row for each condition."""
    for label, troubles in CONDITIONS.items():
        follow_small(label, count, seed, **troubles)


def value_only(count: int = 300, seed: int = 0) -> None:
    """Print rows for a user who runs one value, and names no batches."""
    for label, troubles in CONDITIONS.items():
        follow_small(f"{label}, value only", count, seed, value_only=True, **troubles)


def curves(count: int = 100, seed: int = 0) -> None:
    """Print how often intervals miss where one effect is curved, with a hidden cause or none."""
    for label, hidden in (("a curve", False), ("a curve and a hidden cause", True)):
        counts = Counter[str]()
        labs = small_labs(seed, curved=True, hidden=hidden)
        for lab, observations, samples in itertools.islice(labs, count):
            history = lab.follow(observations, samples, samples=samples)
            counts.update(lab.judge(history[-1]) + lab.judge_curves(history[-1]))
        kinds = sorted(kind for kind in counts if kind.startswith(("points", "slopes")))
        shares = [f"{kind} {_share(counts, f'missed {kind}', kind)}" for kind in kinds]
        print(
            f"{label}: wrong {_share(counts, 'wrong', 'claimed')}, "
            f"recovered {_share(counts, 'recovered', 'open')}, misfits "
            f"{_share(counts, 'misfits', 'labs')}; missed: {', '.join(shares)}",
            flush=True,
        )


def ideal(count: int = 160, seed: int = 0) -> None:
    """Follow ``--ideal`` with 2,500 observations, and 1,000 samples an experiment."""
    counts, began = Counter[str](), time.process_time()
    for lab in labs(seed)[:count]:
        history = lab.follow(ideal=True)
        counts.update(lab.judge(history[-1]), experiments=len(history) - 1)
    report("ideal", counts, time.process_time() - began)


def optimize(count: int = 300, seed: int = 0) -> None:
    """Print the share of the best gain at which ``--optimize`` ends, in clean small labs."""
    shares, experiments, covered = [], 0, []
    for lab, observations, samples in itertools.islice(small_labs(seed), count):
        *history, last = lab.follow(observations, samples, samples=samples, optimize="max")
        noise = np.array([lab.world["noise_sd"][name] for name in lab.names])
        sds = dict(zip(lab.names, np.sqrt(noise**2 @ lab.totals**2), strict=True))
        most = max(2 * sds[name] * abs(lab.effect(name)) for name in lab.ancestors)
        share = 0.0
        if best := last.best:
            gain = lab.effect(best.target) * float(best.value)
            share = (
                np.clip(gain, *np.array([-2, 2]) * sds[best.target] * abs(lab.effect(best.target)))
                / most
            )
            covered.append(best.low <= gain <= best.high)
        shares.append(share)
        experiments += len(history)
    print(
        f"optimize: {np.mean(shares):.1%} of the best gain, intervals cover {np.mean(covered):.1%}"
        f"; {experiments / count:.1f} experiments a lab"
    )


def tunnel_table() -> pd.DataFrame:
    """Return the light tunnel's 10,000 observations of the 20 variables that vary."""
    with zipfile.ZipFile(io.BytesIO(LIGHT_TUNNEL.read().content)) as archive:
        table = pd.read_csv(archive.open("lt_interventions_standard_v1/uniform_reference.csv"))
    return table[[*LIGHT_TUNNEL_INPUTS, *TUNNEL_RESPONSES, "angle_1", "angle_2"]]


def follow_tunnel(
    table: pd.DataFrame, rows: int, response: str, budget: float
) -> tuple[list[Advice], pd.DataFrame | None]:
    """Follow the advice from a table's first rows, with no graph; return it and the experiments.

    The inputs were drawn at random. So later rows in which one has about the advised value are
    samples of that experiment. Sensors cannot be set.
    """
    data, unused, history, done = table[:rows], table[rows:], [], None
    costs = {name: 1 if name in LIGHT_TUNNEL_INPUTS else math.inf for name in table}
    while True:
        history.append(advise(data, response, None, costs, done, budget))
        if (chosen := history[-1].next) is None:
            return history, done
        for value in (chosen.value, chosen.contrast):
            near = (unused[chosen.target] - value).abs().nsmallest(chosen.samples // 2).index
            run = {"target": chosen.target, "value": value, "batch": len(history)}
            done = pd.concat([done, unused.loc[near, [response]].assign(**run)])
            unused = unused.drop(near)


def tunnel(count: int = 4, seed: int = 0) -> None:
    """Judge the colours' effects before and after four experiments, `count` times a response."""
    table, rng = tunnel_table(), np.random.default_rng(seed)
    for rows in (100, 300):
        counts = {"first": Counter[str](), "last": Counter[str]()}
        for response in TUNNEL_RESPONSES * count:
            history, _ = follow_tunnel(table.sample(frac=1, random_state=rng), rows, response, 4)
            for colour in ("red", "green", "blue"):
                slope = np.polyfit(table[colour], table[response], 1)[0]
                for tally, advice in zip(counts.values(), (history[0], history[-1]), strict=True):
                    tally["colours"] += 1
                    if effect := advice.effects[colour]:
                        tally["intervals"] += 1
                        tally["no effect"] += effect.is_zero
                        tally["covered"] += bool(effect.low <= slope <= effect.high)
            for tally, advice in zip(counts.values(), (history[0], history[-1]), strict=True):
                tally["arrows"] += len(advice.directed)
                tally["into an input"] += sum(b in LIGHT_TUNNEL_INPUTS for _, b in advice.directed)
        for when, tally in counts.items():
            print(f"light tunnel, {rows} rows, {when} advice: {dict(tally)}", flush=True)


def tunnel_arrows(count: int = 10, seed: int = 0) -> None:
    """Count the arrows from observations alone that point into a variable that the device sets."""
    table, rng = tunnel_table(), np.random.default_rng(seed)
    for rows in (100, 300, 1000):
        draws = [table.sample(rows, random_state=rng) for _ in range(count)]
        heads = [head for data in draws for _, head in advise(data, "ir_1").directed]
        wrong = sum(head in LIGHT_TUNNEL_INPUTS for head in heads)
        print(f"light tunnel, {rows} rows: {wrong} of {len(heads)} arrows point into an input")


def speed() -> None:
    """Print the times for a short and a long table."""
    largest = max(labs(0), key=lambda lab: len(lab.names))
    times = seconds_for(largest, 25_000), seconds_for(largest, 250_000)
    for form, short, long in zip(("command", "function"), *times, strict=True):
        print(f"{form}, 250,000 / 25,000 rows: {long:.2f} s / {short:.2f} s = {long / short:.1f}")


if __name__ == "__main__":
    parts = (small, value_only, rough, curves, ideal, optimize, plans, tunnel, tunnel_arrows, speed)
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=__doc__, argument_default=argparse.SUPPRESS)
    parser.add_argument("parts", nargs="*", default=list(by_name), help=", ".join(by_name))
    parser.add_argument("--count", type=int)
    parser.add_argument("--seed", type=int)
    asked = vars(parser.parse_args())
    for name in asked.pop("parts"):
        by_name[name](**({} if name == "speed" else asked))
