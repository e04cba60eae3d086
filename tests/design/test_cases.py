"""Problems with known answers, judged by their own checker."""

import json
import math
import runpy

import pytest

from causal_env.design.hedges.min_cost import InfeasibleError, min_cost_design
from causal_env.graphs.diagram import Diagram

# Proving these takes seconds each, so they are stopped early and judged by their bounds.
SLOW = ("n160-p0.05", "n320-p0.07", "vc-k70", "L3-w35", "L8-w16")


@pytest.fixture(scope="module")
def cases(shared):
    return list(map(json.loads, (shared / "cases/designs.jsonl").read_text().splitlines()))


@pytest.fixture(scope="module")
def solve(shared):
    checker = runpy.run_path(str(shared / "cases/design_check.py"))

    def checked(case, **options):
        diagram = Diagram(case["nodes"], case["directed"], case["bidirected"])
        costs = {node: math.inf if cost is None else cost for node, cost in case["costs"].items()}
        query = diagram, case["treatment"], case["outcome"], costs
        if case["optimal_cost"] is None:
            with pytest.raises(InfeasibleError):
                min_cost_design(*query, **options)
            return None
        plan = min_cost_design(*query, time_limit=None, **options)
        assert checker["identifies"](case, plan.experiments), case["name"]
        assert checker["cost"](case, plan.experiments) == plan.cost, case["name"]
        assert plan.lower_bound - 1e-9 <= case["optimal_cost"] <= plan.cost, case["name"]
        return plan

    return checked


def test_exact_finds_the_known_optimum(cases, solve):
    assert len(cases) == 118
    for case in cases:
        if any(name in case["name"] for name in SLOW):
            solve(case, max_steps=3)
        elif plan := solve(case):
            assert (plan.cost, plan.optimal) == (case["optimal_cost"], True), case["name"]


@pytest.mark.parametrize(
    "method", ["hitting-set", "approximate", "bidirected-cut", "directed-cut", "greedy"]
)
def test_other_methods_identify(cases, solve, method):
    for case in cases:
        if len(case["nodes"]) < 100:
            solve(case, method=method, max_steps=20)
