"""The best interventions by brute force, and as published. The benchmarks use these too."""

import math
from itertools import combinations, product

import numpy as np

from causal_env.graphs import Diagram

# Each model's optimum, its mean when left alone, and the sets that can be best. The bandits'
# means when left alone, and the sets of cbo-psa, are worked out from the equations.
PUBLISHED = {
    "cbo-toy": ({"Z": -3.2}, -2.1718, -0.72, [{"Z"}]),
    "cbo-synthetic": (
        {"B": -5, "D": 3.34},
        -3.48,
        2.31,
        [set(), {"B"}, {"D"}, {"E"}, {"B", "D"}, {"D", "E"}],
    ),
    "cbo-psa": (
        {"aspirin": 0, "statin": 1},
        5.155,
        5.806,
        [set(), {"aspirin"}, {"statin"}, {"aspirin", "statin"}],
    ),
    "bandit-markovian": ({"X1": 1, "X2": 1}, 1, 0.6824, [{"X1", "X2"}]),
    "bandit-instrument": ({"Z": 0}, 0.773, 0.4454, [{"Z"}, {"X"}]),
}


def linear_mean(setup, do):
    """Solve the structural equations, with the targets' own equations replaced."""
    model = setup.world.model
    weights, intercepts = model.weights.copy(), model.intercepts.copy()
    weights[:, list(do)], intercepts[list(do)] = 0, list(do.values())
    return np.linalg.solve(np.eye(len(weights)) - weights.T, intercepts)[setup.task.response]


def settings(task):
    """Yield every legal intervention at the ends of the ranges, the empty one first."""
    allowed = task.affordable(range(len(task.names)), math.inf)
    for size in range(task.max_targets + 1):
        for targets in combinations(allowed, size):
            for values in product(*(task.values[v] for v in targets)):
                yield dict(zip(targets, values, strict=True))


def small_diagram(rng):
    """Draw a diagram of 4 variables, whose last is the response, and those that may be set."""
    pairs = list(combinations(range(4), 2))
    confounded = rng.permutation(pairs)[: rng.integers(4)].tolist()
    diagram = Diagram(range(4), [pair for pair in pairs if rng.random() < 0.65], confounded)
    return diagram, [v for v in range(3) if rng.random() < 0.85]


def winning_sets(diagram, allowed, rng, models):
    """Return the smallest set that reaches the optimum, in each of many random binary models.

    A variable is a noisy parity of some of its causes, which others may switch off. Each hidden
    cause is one bit.
    """
    size, hidden = len(diagram.nodes), len(diagram.bidirected)
    worlds = np.array(list(product((0, 1), repeat=size + hidden)))
    chances = []
    for v in range(size + hidden):
        shared = [size + h for h, pair in enumerate(diagram.bidirected) if v in pair]
        causes = worlds[:, [*diagram.parents(v), *shared] if v < size else []]
        role = rng.choice(3, (models, causes.shape[1]), p=[0.65, 0.2, 0.15])
        parity = ((role == 0) @ causes.T + rng.integers(2, size=(models, 1))) % 2
        one = parity * ((role == 1) @ (1 - causes.T) == 0)
        # Noise that depends on every cause leaves only the ties that the diagram forces.
        noise = rng.uniform(0, 0.02, (models, 2 ** causes.shape[1]))
        noise = noise[:, causes @ 2 ** np.arange(causes.shape[1])]
        if v >= size:
            noise = noise + 0.45
        chances.append(np.where(one == worlds[:, v], 1 - noise, noise))
    sets = [one for count in range(size) for one in combinations(allowed, count)]
    means = []
    for targets in sets:
        joint = math.prod(chance for v, chance in enumerate(chances) if v not in targets)
        arms = worlds[:, list(targets)] @ 2 ** np.arange(len(targets))
        paying = (arms[:, None] == np.arange(2 ** len(targets))) * worlds[:, [size - 1]]
        means.append((joint @ paying.astype(float)).max(axis=1))
    winners = np.argmax(means >= np.max(means, axis=0) - 1e-12, axis=0)
    return {sets[winner] for winner in winners}
