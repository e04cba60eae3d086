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

_SHAPES: dict[str, Callable[[Floats], Floats]] = {
    "saturation": np.tanh,
    "wave": np.sin,
    "bump": lambda t: np.exp(-t * t / 2),
    "threshold": lambda t: np.maximum(t, 0),
    "bowl": lambda t: np.sqrt(1 + t * t),
}


@dataclass(frozen=True)
class _Curve:
    parent: int
    shape: str
    steepness: float
    centre: float

    def __call__(self, causes: Floats) -> Floats:
        return _SHAPES[self.shape](self.steepness * (causes[:, self.parent] - self.centre))


@dataclass(frozen=True)
class _Product:
    """One parent gates another. A plain product would make tails heavier with every generation."""

    gate: int
    parent: int

    def __call__(self, causes: Floats) -> Floats:
        return np.tanh(causes[:, self.gate]) * causes[:, self.parent]


@dataclass(frozen=True, eq=False)
class _Sum:
    terms: Sequence[_Curve | _Product]
    weights: Floats
    intercept: float = 0.0

    def __call__(self, causes: Floats) -> Floats:
        terms: Floats = np.array([term(causes) for term in self.terms])
        return self.intercept + self.weights @ terms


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
    terms: list[_Curve | _Product] = [
        _Curve(parent, str(rng.choice(list(_SHAPES))), rng.uniform(1, 2), rng.uniform(-1, 1))
        for parent in range(len(weights))
    ]
    if len(weights) > 1 and rng.random() < _CHANCE_OF_A_PRODUCT:
        gate, parent = rng.choice(len(weights), 2, replace=False).tolist()
        terms.append(_Product(gate, parent))
        weights = np.append(weights, weights[gate])
    function = _Sum(terms, weights / [term(causes).std() or 1.0 for term in terms])
    signal = function(causes)
    scale = float(signal.var() + 1) ** -0.5
    function = replace(function, weights=scale * function.weights, intercept=-scale * signal.mean())
    return AdditiveNoise(function, scale, noise)
