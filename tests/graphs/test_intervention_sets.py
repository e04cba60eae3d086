from itertools import combinations

import networkx as nx
import numpy as np

from causal_env.graphs import Diagram, minimal_sets, possibly_optimal_sets
from tests.best_interventions import small_diagram, winning_sets


def test_the_sets_that_can_be_best_are_those_that_win_in_some_binary_model():
    rng, counts = np.random.default_rng(1), set()
    for _ in range(25):
        diagram, allowed = small_diagram(rng)
        found = possibly_optimal_sets(diagram, 3, allowed)
        assert sorted(found) == sorted(winning_sets(diagram, allowed, rng, models=2000))
        counts.add(len(found))
    assert max(counts) > 3


def test_minimal_sets_are_those_whose_every_member_still_reaches_the_response():
    rng = np.random.default_rng(0)
    for largest in (0, 1, 2, 3, 6, 6, 6):
        edges = [pair for pair in combinations(range(7), 2) if rng.random() < 0.5]
        expected = []
        for targets in (one for n in range(largest + 1) for one in combinations(range(1, 6), n)):
            cut = nx.DiGraph([(a, b) for a, b in edges if b not in targets])
            cut.add_node(6)
            if nx.ancestors(cut, 6).issuperset(targets):
                expected.append(targets)
        assert minimal_sets(Diagram(range(7), edges), 6, range(1, 6), largest) == expected
