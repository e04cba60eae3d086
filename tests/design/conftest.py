"""A brute force on plain sets, written from the definitions, and random problems for it."""

import itertools
import math
import random
from dataclasses import dataclass
from functools import cache

import pytest

from causal_env.design.hedges.min_cost import min_cost_design
from causal_env.graphs.diagram import Diagram


def subsets(items):
    items = list(items)
    for size in range(len(items) + 1):
        yield from map(frozenset, itertools.combinations(items, size))


def closure(start, steps, within):
    found = set(start)
    while more := {a for a, b in steps if b in found and a in within} - found:
        found |= more
    return frozenset(found)


@dataclass
class Problem:
    diagram: Diagram
    treatment: list
    outcome: list
    costs: dict

    def __post_init__(self):
        self.confounded = [*self.diagram.bidirected, *(e[::-1] for e in self.diagram.bidirected)]
        self.hedges = cache(self._hedges)

    def solve(self, **options):
        return min_cost_design(self.diagram, self.treatment, self.outcome, self.costs, **options)

    def districts(self):
        untreated = set(self.diagram.nodes) - set(self.treatment)
        ancestors = closure(self.outcome, self.diagram.directed, untreated)
        return {closure([node], self.confounded, ancestors) for node in ancestors}

    def _hedges(self, district):
        larger = (district | rest for rest in subsets(set(self.diagram.nodes) - district) if rest)
        return {
            nodes
            for nodes in larger
            if closure(district, self.diagram.directed, nodes) == nodes
            and closure(district, self.confounded, nodes) == nodes
        }

    def served(self, experiment):
        return frozenset(
            district
            for district in self.districts()
            if district.isdisjoint(experiment)
            and not any(hedge.isdisjoint(experiment) for hedge in self.hedges(district))
        )

    def identified(self, experiments):
        return set().union(*map(self.served, [(), *experiments])) == self.districts()

    def price(self, experiments):
        return math.fsum(self.costs[node] for experiment in experiments for node in experiment)

    def optimum(self):
        """Cover the districts by every possible experiment."""
        offers = {}
        for experiment in subsets(self.diagram.nodes):
            served = self.served(experiment)
            offers[served] = min(offers.get(served, math.inf), self.price([experiment]))

        @cache
        def cover(left):
            options = (cost + cover(left - got) for got, cost in offers.items() if got & left)
            return min(options, default=math.inf) if left else 0

        return cover(frozenset(self.districts()))


def draw(seed, size=8, outcomes=(1, 2, 3, 4), density=(0.3, 0.6), prices=None):
    rng = random.Random(seed)
    order = rng.sample(range(size), size)
    pairs = list(itertools.combinations(order, 2))
    split = size - rng.choice(outcomes)
    outcome = rng.sample(order[size // 3 :], size - split)
    dense, confounded = rng.uniform(*density), rng.uniform(*density)
    directed = [pair for pair in pairs if rng.random() < dense]
    # Few confounders among the outcomes, so that they fall into several districts.
    bidirected = [
        pair for pair in pairs if rng.random() < confounded / (5 if {*pair} <= {*outcome} else 1)
    ]
    treatment = [node for node in order if node not in outcome and rng.random() < 0.9]
    prices = prices or [0, math.inf, 0.1, 0.7, rng.random(), *range(1, 9)]
    costs = {node: rng.choice(prices) for node in order}
    return Problem(Diagram(range(size), directed, bidirected), treatment, outcome, costs)


@pytest.fixture(scope="session")
def random_problem():
    return draw


@pytest.fixture(scope="session")
def solved_problems():
    """Small problems, each with its optimum by brute force."""
    return [(problem, problem.optimum()) for problem in map(draw, range(300))]
