"""Mechanisms: how one variable arises from its parents and its own noise.

A mechanism knows nothing of positions. It is handed its parents' values, a column each, and a
random stream that no other variable uses.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from causal_env.agent import Range, States
from causal_env.arrays import Floats

MAX_TABLE_CELLS = 10_000_000

Noise = Literal["gaussian", "uniform", "exponential", "gumbel", "laplace", "student-t"]

STANDARD_NOISE: dict[Noise, Callable[[np.random.Generator, int], Floats]] = {
    "gaussian": lambda rng, count: rng.standard_normal(count),
    "uniform": lambda rng, count: rng.uniform(-(3**0.5), 3**0.5, count),
    "exponential": lambda rng, count: rng.standard_exponential(count) - 1,
    "gumbel": lambda rng, count: (rng.gumbel(size=count) - np.euler_gamma) * 6**0.5 / np.pi,
    "laplace": lambda rng, count: rng.laplace(0, 0.5**0.5, count),
    "student-t": lambda rng, count: rng.standard_t(5, count) * 0.6**0.5,
}
"""Each draws noise of mean 0 and variance 1. Student's t has 5 degrees of freedom."""


class Mechanism(ABC):
    """One variable's structural equation."""

    allowed: Range | States | None = None
    """The variable's states, or a range to take the place of the usual one."""

    @abstractmethod
    def sample(self, causes: Floats, rng: np.random.Generator) -> Floats:
        """Draw one value for each row of `causes`, which has a column for each parent."""


@dataclass(frozen=True, eq=False)
class Linear(Mechanism):
    """A weighted sum of the parents, plus noise of any shape.

    Examples
    --------
    >>> exact = Linear(np.array([2.0, -1.0]), intercept=1, noise_sd=0)
    >>> exact.sample(np.array([[3.0, 4.0]]), np.random.default_rng(0))
    array([3.])
    """

    weights: Floats
    intercept: float = 0.0
    noise_sd: float = 1.0
    noise: Noise = "gaussian"

    def sample(self, causes: Floats, rng: np.random.Generator) -> Floats:
        own = self.noise_sd * STANDARD_NOISE[self.noise](rng, len(causes))
        return self.intercept + causes @ self.weights + own


@dataclass(frozen=True, eq=False)
class AdditiveNoise(Mechanism):
    """Any function of the parents, plus noise.

    Attributes
    ----------
    function
        Maps the parents' values, a row for each sample, to the variable's expected values.
    """

    function: Callable[[Floats], Floats]
    noise_sd: float = 1.0
    noise: Noise = "gaussian"

    def sample(self, causes: Floats, rng: np.random.Generator) -> Floats:
        own = self.noise_sd * STANDARD_NOISE[self.noise](rng, len(causes))
        return self.function(causes) + own


@dataclass(frozen=True, eq=False)
class Resampled(Mechanism):
    """A function of the parents, plus one of its residuals."""

    function: Callable[[Floats], Floats]
    residuals: Floats

    def sample(self, causes: Floats, rng: np.random.Generator) -> Floats:
        return self.function(causes) + self.residuals[rng.choice(len(self.residuals), len(causes))]


@dataclass(frozen=True, eq=False)
class ProbabilityTable(Mechanism):
    """A conditional probability table. States are numbered from 0, and stored as floats.

    Attributes
    ----------
    probabilities
        One axis for each parent, in their order, then one for the variable's own states.

    Examples
    --------
    >>> negation = ProbabilityTable(np.array([[0.0, 1.0], [1.0, 0.0]]))
    >>> negation.sample(np.array([[0.0], [1.0]]), np.random.default_rng(0))
    array([1., 0.])
    """

    probabilities: Floats

    @cached_property
    def allowed(self) -> States:  # type: ignore[override]
        return States(range(self.probabilities.shape[-1]))

    @cached_property
    def _cumulative(self) -> Floats:
        return self.probabilities.cumsum(axis=-1)

    def sample(self, causes: Floats, rng: np.random.Generator) -> Floats:
        cumulative = self._cumulative[tuple(causes.T.astype(np.intp))]
        # Published rows sum to 1 only up to rounding, which must not wake an impossible state.
        drawn = rng.random((len(causes), 1)) * cumulative[..., -1:]
        return np.asarray((drawn >= cumulative[..., :-1]).sum(axis=1), float)
