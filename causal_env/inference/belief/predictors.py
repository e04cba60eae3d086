"""The interface through which the sampled posterior compares its DAGs with experiments."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from causal_env.agent import Experiment, Result
from causal_env.arrays import Floats
from causal_env.discovery.chain import Evidence
from causal_env.discovery.sampling import Population


class Forecasts(NamedTuple):
    """For one experiment: independent normal summaries of its result, as DAGs by summaries."""

    means: Floats
    variances: Floats


class Predictor(ABC):
    """The experiments so far, and what a DAG then predicts. It never changes."""

    @abstractmethod
    def after(self, results: Sequence[Result], population: Population) -> Self:
        """Return the predictor with more results."""

    @abstractmethod
    def evidence(self) -> Evidence:
        """Return the experiments as the sampler takes them."""

    @abstractmethod
    def forecast(
        self, population: Population, experiments: Sequence[Experiment]
    ) -> list[Forecasts]:
        """Forecast each experiment."""

    @abstractmethod
    def slopes(self, population: Population) -> tuple[Floats, Floats]:
        """Return each variable's effect on Y and its sd, as DAGs by variables."""

    @abstractmethod
    def imagine(
        self, one: Population, assigned: dict[int, Floats], rng: np.random.Generator
    ) -> Floats:
        """Draw Y for each of the targets' values, in a population of one DAG."""
