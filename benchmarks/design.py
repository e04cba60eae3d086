"""Measure `min_cost_design`: its speed against MaxSAT, its reach, and its heuristics' costs.

Run ``python -m benchmarks.design [speed] [dense] [sparse] [heuristics]``. Times are CPU seconds.
"""

import itertools
import signal
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pebble

from causal_env.design.hedges.min_cost import Plan, min_cost_design
from causal_env.graphs.diagram import Diagram

DENSITIES = (0.1, 0.25, 0.5)
TIME_OUT = 20.0
HEURISTICS = ("approximate", "bidirected-cut", "directed-cut", "greedy")


@dataclass(frozen=True)
class Problem:
    """Q of a diagram's last variables: their distribution when all others are set."""

    diagram: Diagram
    costs: dict[int, int]
    targets: int

    def solve(self, **options: Any) -> Plan:
        """Return the plan of `min_cost_design` under these options."""
        treatment, outcome = (
            self.diagram.nodes[: -self.targets],
            self.diagram.nodes[-self.targets :],
        )
        return min_cost_design(self.diagram, treatment, outcome, self.costs, **options)


def problems(size: int, density: float, count: int, targets: int = 1) -> Iterator[Problem]:
    """Draw diagrams with costs from 1 to `size`, in which forced parents leave a hull."""
    rng = np.random.default_rng([size, round(density * 100), targets])
    district = range(size - targets, size)
    while count:
        directed, bidirected = (
            np.argwhere(np.triu(rng.random((size, size)) < density, 1)).tolist() for _ in range(2)
        )
        diagram = Diagram(range(size), directed, [*bidirected, *itertools.pairwise(district)])
        parents = {parent for node in district for parent in diagram.parents(node)}
        siblings = {sibling for node in district for sibling in diagram.siblings(node)}
        if diagram.find_hedge(district, without=parents & siblings - {*district}):
            count -= 1
            costs = rng.integers(1, size, size, endpoint=True).tolist()
            yield Problem(diagram, dict(enumerate(costs)), targets)


def exact_cost(problem: Problem) -> float:
    """Solve with the exact method."""
    return problem.solve(time_limit=None).cost


def baseline_cost(problem: Problem) -> float:
    """Solve with MaxSAT."""
    from benchmarks.design_maxsat import maxsat_cost

    return maxsat_cost(problem.diagram, problem.diagram.nodes[-1], problem.costs)


def _timed(solver: Callable[[Problem], float], problem: Problem) -> tuple[float, float]:
    """Return a solver's cost and time, once it is warm. The process dies at the time-out."""
    solver(next(problems(80, 0.25, 1)))
    times: list[float] = []
    while len(times) < 5 and sum(times) < 1:
        signal.setitimer(signal.ITIMER_PROF, TIME_OUT)
        start = time.thread_time()
        cost = solver(problem)
        times.append(time.thread_time() - start)
    return cost, min(times)


def timed(solver: Callable[[Problem], float], problem: Problem) -> tuple[float | None, float]:
    """Time a solver in a process of its own. A time-out has no cost, and counts as its limit."""
    with pebble.ProcessPool(max_workers=1) as pool:
        try:
            return pool.schedule(_timed, [solver, problem]).result()
        except pebble.ProcessExpired as death:
            if death.exitcode != -signal.SIGPROF:
                raise
            return None, TIME_OUT


def speed(count: int = 3) -> None:
    """Compare the exact method with MaxSAT, and check that they agree."""
    print("variables  density   exact s  MaxSAT s  time-outs (exact, MaxSAT)   ratio")
    ratios = []
    for size, density in itertools.product((40, 80, 160, 320), DENSITIES):
        drawn = list(problems(size, density, count))
        our_costs, our_times = zip(*[timed(exact_cost, each) for each in drawn], strict=True)
        costs, times = zip(*[timed(baseline_cost, each) for each in drawn], strict=True)
        if any(
            None not in pair and pair[0] != pair[1] for pair in zip(our_costs, costs, strict=True)
        ):
            raise AssertionError(f"the solvers disagree: {our_costs} and {costs}")
        ours, theirs = statistics.geometric_mean(our_times), statistics.geometric_mean(times)
        ratios.append(theirs / ours)
        time_outs = f"{our_costs.count(None)}, {costs.count(None)} of {count}"
        print(f"{size:9} {density:8} {ours:9.4f} {theirs:9.4f}  {time_outs:25} {ratios[-1]:7.1f}")
    print(f"exact is {statistics.geometric_mean(ratios):.1f} times as fast (geometric mean)")


def _report(problem: Problem, label: str, **options: Any) -> None:
    start = time.process_time()
    plan = problem.solve(**options)
    verdict = (
        "proven" if plan.optimal else f"{plan.cost / plan.lower_bound - 1:.1%} above its bound"
    )
    print(f"{label}: {time.process_time() - start:.1f} s, {verdict}")


def dense() -> None:
    """Solve 1,000-variable diagrams under the default time limit."""
    for density in (0.25, 0.5):
        for problem in problems(1000, density, 3):
            _report(problem, f"1000 variables, density {density}")


def sparse(steps: int = 500) -> None:
    """Show how near its bound the exact method gets where it does not finish."""
    for size, density, targets in (320, 0.05, 16), (1000, 0.1, 1):
        label = f"{size} variables, density {density}, district of {targets}, {steps} steps"
        _report(next(problems(size, density, 1, targets)), label, time_limit=None, max_steps=steps)


def heuristics(count: int = 10) -> None:
    """Give each heuristic's cost over the optimum."""
    drawn = [
        problem
        for size, density in itertools.product((20, 40, 60), DENSITIES)
        for problem in problems(size, density, count)
    ]
    optima = [exact_cost(problem) for problem in drawn]
    print(f"{len(drawn)} diagrams     mean   worst  optimal  mean ms")
    for method in ("exact", *HEURISTICS):
        drawn[0].solve(method=method)  # Imports are not timed.
        start = time.process_time()
        costs = [problem.solve(method=method, time_limit=None).cost for problem in drawn]
        each = (time.process_time() - start) / len(drawn)
        ratios = np.divide(costs, optima)
        print(
            f"{method:14} {ratios.mean():.3f} {ratios.max():7.3f} "
            f"{np.mean(ratios == 1):8.0%} {1000 * each:8.1f}"
        )


def main() -> None:
    """Run the parts named on the command line, or all of them."""
    parts = {part.__name__: part for part in (speed, dense, sparse, heuristics)}
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
