"""Random mechanisms for a DAG: linear with any noise, non-linear, or discrete.

A non-linear variable is a weighted sum of one random curve for each parent, often a product of two
parents, and noise. A pilot sample standardizes each term, so that its weight means what it does in
a linear world, and each variable, so that variances do not betray the causal order.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from causal_env.arrays import Floats
from causal_env.errors import LimitError
from causal_env.graphs.equivalence import topological_order
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.worlds.models.linear import LinearGaussian
from causal_env.worlds.models.mechanisms import (
    AdditiveNoise,
    Linear,
    Mechanism,
    Noise,
    ProbabilityTable,
)
from causal_env.worlds.models.structural import StructuralModel

MAX_DRAWN_CELLS = 5_000_000
_PILOT_SAMPLES = 4_000
_CHANCE_OF_A_PRODUCT = 0.5
_PRIOR_SAMPLE_SIZE = 10

_SHAPES: list[Callable[[Floats], Floats]] = [
    np.tanh,  # saturation
    np.sin,  # wave
    lambda t: np.exp(-t * t / 2),  # bump
    lambda t: np.maximum(t, 0),  # threshold
    lambda t: np.sqrt(1 + t * t),  # bowl
]


@dataclass(frozen=True, eq=False)
class _Sum:
    """A curve of each parent, as its shape, steepness and centre, and at most one product."""

    curves: list[tuple[int, float, float]]
    products: list[list[int]]
    weights: Floats
    intercept: float = 0.0

    def terms(self, causes: Floats) -> Floats:
        curves = [
            _SHAPES[shape](steepness * (cause - centre))
            for cause, (shape, steepness, centre) in zip(causes.T, self.curves, strict=True)
        ]
        # One parent gates another. A plain product would make tails heavier with every generation.
        products = [np.tanh(causes[:, gate]) * causes[:, gated] for gate, gated in self.products]
        return np.array(curves + products)

    def __call__(self, causes: Floats) -> Floats:
        return self.intercept + self.weights @ self.terms(causes)


def with_noises(model: LinearGaussian, dag: PartialDAG, noises: Sequence[Noise]) -> StructuralModel:
    """Change the noises' shapes, and so keep every effect, mean and covariance."""
    mechanisms = [
        Linear(model.weights[dag.parents(v), v], model.intercepts[v], model.noise_sd[v], noise)
        for v, noise in enumerate(noises)
    ]
    return StructuralModel.on(dag, mechanisms)


def nonlinear_model(
    dag: PartialDAG, weights: Floats, noises: Sequence[Noise], rng: np.random.Generator
) -> StructuralModel:
    """Draw non-linear additive-noise mechanisms; every variable has about mean 0 and variance 1."""
    pilot = np.zeros((_PILOT_SAMPLES, dag.size), order="F")
    mechanisms: list[Mechanism] = [Linear(np.zeros(0), noise=noise) for noise in noises]
    for v in topological_order(dag):
        parents = dag.parents(v)
        if parents:
            mechanisms[v] = _curved(pilot[:, parents], weights[parents, v], noises[v], rng)
        pilot[:, v] = mechanisms[v].sample(pilot[:, parents], rng)
    return StructuralModel.on(dag, mechanisms)


def discrete_model(dag: PartialDAG, states: int, rng: np.random.Generator) -> StructuralModel:
    """Draw each table's rows from the BDeu prior.

    That prior gives equivalent DAGs the same distribution over joints (Heckerman, Geiger and
    Chickering 1995), so no observation says which of them is true.
    """
    shapes = [(states,) * (len(dag.parents(v)) + 1) for v in range(dag.size)]
    if sum(map(math.prod, shapes)) > MAX_DRAWN_CELLS:
        raise LimitError(
            f"world: the tables would hold over {MAX_DRAWN_CELLS:,} numbers, the limit; "
            "use a sparser graph or fewer states"
        )
    rows = (
        rng.dirichlet(np.full(states, _PRIOR_SAMPLE_SIZE / math.prod(shape)), shape[:-1])
        for shape in shapes
    )
    return StructuralModel.on(dag, map(ProbabilityTable, rows))


def _curved(causes: Floats, weights: Floats, noise: Noise, rng: np.random.Generator) -> Mechanism:
    curves = [
        (int(rng.integers(len(_SHAPES))), rng.uniform(1, 2), rng.uniform(-1, 1)) for _ in weights
    ]
    products = []
    if len(weights) > 1 and rng.random() < _CHANCE_OF_A_PRODUCT:
        products.append(rng.choice(len(weights), 2, replace=False).tolist())
    function = _Sum(curves, products, np.append(weights, [weights[gate] for gate, _ in products]))
    weights = function.weights / [term.std() or 1.0 for term in function.terms(causes)]
    signal = weights @ function.terms(causes)
    scale = float(signal.var() + 1) ** -0.5
    function = replace(function, weights=scale * weights, intercept=-scale * signal.mean())
    return AdditiveNoise(function, scale, noise)
