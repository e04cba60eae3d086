"""``kind = "benchmark"``: the models on which causal optimizers and bandits were published.

Each is a table of equations. An equation's arguments name its variable's parents.
"""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy import cos, exp, sin

from causal_env.agent import Range
from causal_env.errors import InputError, unknown
from causal_env.worlds.models.mechanisms import STANDARD_NOISE, Noise, ProbabilityTable
from causal_env.worlds.sources.functions import UserFunction
from causal_env.worlds.sources.named_model import Equation, FixedModelSource, NamedModel


def _real(
    mean: Callable[..., Any] = lambda: 0.0,
    values: tuple[float, float] | None = None,
    sd: float = 1.0,
    noise: Noise = "gaussian",
) -> Equation:
    """Describe a variable by its mean, the values that it may be set to, and its noise."""
    parents = tuple(inspect.signature(mean).parameters)
    mechanism = UserFunction(
        "a published equation",
        lambda given, rng, n: mean(**given) + sd * STANDARD_NOISE[noise](rng, n),
        parents,
        Range(*map(float, values)) if values else None,
    )
    return Equation(parents, mechanism)


def _bit(chance: float, value: Callable[..., Any] = lambda u: u) -> Equation:
    """Describe a bit as a function of its parents, and of a `u` that is 1 with this chance."""
    _, *parents = inspect.signature(value).parameters
    without, with_u = value(*np.indices((2,) * (1 + len(parents))))
    one = (1 - chance) * without + chance * with_u
    return Equation(parents, ProbabilityTable(np.stack([1 - one, one], axis=-1)))


def _logistic(x: Any) -> Any:
    return 1 / (1 + exp(-x))


MODELS = {
    # Aglietti, Lu, Paleyes and González, AISTATS 2020, as in the authors' code.
    "cbo-toy": {
        "X": _real(values=(-5, 5)),
        "Z": _real(lambda X: exp(-X), (-5, 20)),
        "Y": _real(lambda Z: cos(Z) - exp(-Z / 20)),
    },
    "cbo-synthetic": {
        "U1": _real(),
        "U2": _real(),
        "F": _real(),
        "A": _real(lambda F, U1: F**2 + U1),
        "B": _real(lambda U2: U2, (-5, 4)),
        "C": _real(lambda B: exp(-B)),
        "D": _real(lambda C: exp(-C) / 10, (-5, 5)),
        "E": _real(lambda A, C: cos(A) + C / 10, (-6, 3)),
        "Y": _real(lambda D, E, U1, U2: cos(D) - D / 5 + sin(E) - E / 4 + U1 + exp(-U2)),
    },
    # The same paper's model, as in the code of Sussex, Makarova and Krause, ICLR 2023.
    "cbo-psa": {
        "age": _real(lambda: 65, sd=10 / 3**0.5, noise="uniform"),  # from 55 to 75
        "bmi": _real(lambda age: 27 - 0.01 * age, sd=0.7),
        "aspirin": _real(lambda age, bmi: _logistic(-8 + 0.1 * age + 0.03 * bmi), (0, 1), sd=0),
        "statin": _real(lambda age, bmi: _logistic(-13 + 0.1 * age + 0.2 * bmi), (0, 1), sd=0),
        "cancer": _real(
            lambda age, bmi, statin, aspirin: _logistic(
                2.2 - 0.05 * age + 0.01 * bmi - 0.04 * statin + 0.02 * aspirin
            ),
            sd=0,
        ),
        "PSA": _real(
            lambda age, bmi, statin, aspirin, cancer: (
                6.8 + 0.04 * age - 0.15 * bmi - 0.6 * statin + 0.55 * aspirin + cancer
            ),
            sd=0.4,
        ),
    },
    # Lee and Bareinboim, NeurIPS 2018, as in the authors' code.
    "bandit-markovian": {
        "Z1": _bit(0.54),
        "Z2": _bit(0.44),
        "X1": _bit(0.54, lambda u, Z1, Z2: u ^ Z1 ^ Z2),
        "X2": _bit(0.67, lambda u, Z1, Z2: 1 ^ u ^ Z1 ^ Z2),
        "Y": _bit(0.58, lambda u, X1, X2: u | (X1 & X2)),
    },
    "bandit-instrument": {
        "H": _bit(0.51),
        "Z": _bit(0.60),
        "X": _bit(0.11, lambda u, H, Z: u ^ H ^ Z),
        "Y": _bit(0.15, lambda u, H, X: 1 ^ u ^ H ^ X),
    },
}
HIDDEN = {"U1", "U2", "H"}


class BenchmarkWorlds(FixedModelSource):
    """One of `MODELS`, by its `name`."""

    name: str

    def load(self) -> NamedModel:
        return _built(self.name)


@cache
def _built(name: str) -> NamedModel:
    if name not in MODELS:
        raise InputError(f"name: {unknown('model', name, MODELS)}")
    return NamedModel.of(name, MODELS[name], HIDDEN.intersection(MODELS[name]))
