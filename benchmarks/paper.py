"""The ACI paper's claims that need no tournament: Propositions 4 and 5, and Table 2."""

import itertools
import math
import statistics

import numpy as np

from causal_env import PartialDAG, Task, load_agent, load_scenario, set_up
from causal_env.graphs.equivalence import essential_graph
from causal_env.graphs.readings import open_edges
from causal_env.inference.regression import slopes


def lines(p: int) -> list[PartialDAG]:
    """List every orientation of a line of p + 1 variables."""
    return [
        PartialDAG.from_edges(p + 1, [(v, v + 1)[::way] for v, way in enumerate(ways)])
        for ways in itertools.product([1, -1], repeat=p)
    ]


def cliques(p: int) -> list[PartialDAG]:
    """Return the one complete DAG on p + 1 variables, up to renaming."""
    return [PartialDAG.from_edges(p + 1, itertools.combinations(range(p + 1), 2))]


def mean_interventions(dags: list[PartialDAG]) -> float:
    """Average ACI's interventions over these DAGs, every response and every tie-break."""
    return statistics.fmean(_interventions(dag, y) for dag in dags for y in range(dag.size))


def _interventions(truth: PartialDAG, response: int) -> float:
    """Follow every tie-break, answering each experiment with the true reading."""
    start, size = essential_graph(truth), truth.size
    costs = np.where(np.arange(size) == response, np.inf, 1)
    agent = load_agent("aci")()
    agent.reset(Task(("",) * size, response, costs, np.zeros((2, size)), (), 1), start, None)
    readings, known = agent.inference.readings, {}

    def steps_from(graph: PartialDAG) -> float:
        key = tuple(graph.parent_masks)
        if key not in known:
            agent.graph = graph
            degrees = {x: len(graph.siblings(x)) for x in agent.candidates(np.inf)}
            counts = []
            for x in (x for x in degrees if degrees[x] == max(degrees.values())):
                after = graph.copy()
                after.assume(readings.outcomes(graph, x)[readings.in_dag(truth, x)])
                counts.append(1 + steps_from(after))
            assert counts or not open_edges(truth, graph, response)
            known[key] = statistics.fmean(counts or [0])
        return known[key]

    return steps_from(start)


def main() -> None:
    """Print the enumerated values beside the paper's formulas, then the Sachs regression."""
    print("p   line  Proposition 4  complete  Proposition 5")
    for p in range(3, 8):
        fourth = 19 / 8 - 39 / (8 * p + 8) + 6 / (p + 1) / 2**p
        fifth = 5 / 6 * (p + 1) - (11 * p - 10) / (6 * p + 6) + math.log(p / 2)
        line, complete = mean_interventions(lines(p)), mean_interventions(cliques(p))
        print(f"{p} {line:6.4f} {fourth:14.4f} {complete:9.4f} {fifth:14.4f}")
    task = set_up(load_scenario("sachs").changed({"lab.names": "real"}), 0, 0).task
    others = [v for v in range(len(task.names)) if v != task.response]
    print(f"Erk regressed on the rest, over {len(task.data)} observations:")
    for v, slope in zip(others, slopes(task.covariance, task.response, others), strict=True):
        print(f"  {task.names[v]:5}{slope:7.3f}")


if __name__ == "__main__":
    main()
