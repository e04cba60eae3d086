"""The interface through which the sampled posterior compares its DAGs with experiments."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from causal_env.agent import Experiment, Result
from causal_env.arrays import Floats

if TYPE_CHECKING:  # the compiled sampler is slow to load, and an exact belief does without it
    from causal_env.discovery.chain import Evidence
    from causal_env.discovery.sampling import Population

Setting = Mapping[int, float]


class Forecasts(NamedTuple):
    """For one experiment: independent normal summaries of its result, as DAGs by summaries."""

    means: Floats
    variances: Floats


class Outlook(NamedTuple):
    """How some experiments bear on how far some settings move Y's mean, in Y's units.

    Attributes
    ----------
    shifts
        The shifts to expect, as DAGs by settings.
    forecasts
        Each experiment's.
    shared
        For each experiment, the covariances of its first summaries with the shifts, as DAGs by
        summaries by settings.
    """

    shifts: Floats
    forecasts: list[Forecasts]
    shared: list[Floats]


class Predictor(ABC):
    """The experiments so far, and what a DAG then predicts. It never changes."""

    straight = False
    """Whether effects are taken for straight lines."""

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
    def shifts(self, population: Population, settings: Sequence[Setting]) -> tuple[Floats, Floats]:
        """Return how far each setting moves Y's mean, and the sd of that, as DAGs by settings."""

    @abstractmethod
    def outlook(
        self, population: Population, settings: Sequence[Setting], experiments: Sequence[Experiment]
    ) -> Outlook:
        """Say how the experiments bear on the settings."""

    @abstractmethod
    def imagine(
        self, one: Population, assigned: dict[int, Floats], rng: np.random.Generator
    ) -> Floats:
        """Draw Y for each of the targets' values, in a population of one DAG."""
