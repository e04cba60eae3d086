"""What may have spoiled the observations, and what they would have been without it.

A `Spoiler` turns one version of the observations into several, each of which undoes one amount of
its trouble. Every hypothesis names a version, so the data say how much there was.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from causal_env.agent import Task
from causal_env.arrays import Floats
from causal_env.discovery.collinearity import correlations
from causal_env.discovery.learning import MAX_LEARNED_VARIABLES

_BATCHES = 10
"""How many unlabelled batches there are taken to be, if any."""
SPARE_ROWS = 6
"""Versions can be compared only if they count as this many more rows than there are variables."""


class Version(NamedTuple):
    """The observations, as they would be with some trouble undone.

    Attributes
    ----------
    covariance
        Of the true variables, in units of the observed sds.
    rows
        How many faultless rows would tell as much.
    error
        The variance that a reading adds to a true variable, in the same units.
    log_prior
        Its weight.
    most_rows
        The most that any number of such rows would count for.
    """

    covariance: Floats
    rows: float
    error: float = 0.0
    log_prior: float = 0.0
    most_rows: float = np.inf

    def limited_to(self, most_rows: float) -> "Version":
        """Add an error that no number of rows averages away, as large as that of so many rows."""
        rows = 1 / (1 / self.rows + 1 / most_rows)
        return self._replace(rows=rows, most_rows=min(most_rows, self.most_rows))


class Spoiler(ABC):
    """One kind of trouble with the observations."""

    @abstractmethod
    def undone(self, version: Version) -> Iterator[Version]:
        """Yield a version for each amount of the trouble that there may be, the least first."""


@dataclass(frozen=True)
class MeasurementError(Spoiler):
    """Noise in every reading, which weakens slopes, and joins variables that a third one parts.

    Attributes
    ----------
    shares
        The prior of each share that the noise may have in a column's variance.
    """

    shares: Mapping[float, float] = field(
        default_factory=lambda: {0: 0.5, 0.04: 0.12, 0.1: 0.12, 0.17: 0.1, 0.25: 0.1, 0.33: 0.06}
    )

    def undone(self, version: Version) -> Iterator[Version]:
        variances, directions = np.linalg.eigh(version.covariance)
        variances, size = variances.clip(1e-12), len(variances)
        for share, prior in self.shares.items():
            # By chance, a direction may show less variance than the noise alone has.
            least = np.minimum(share * np.sqrt(size / version.rows) / 2, variances)
            true = np.maximum(variances - share, least)
            shortfall = variances / (true + share)
            surprise = version.rows / 2 * np.sum(shortfall - 1 - np.log(shortfall))
            efficiency = np.exp(2 * np.log(true / variances).mean())
            log_prior = version.log_prior + np.log(prior) - surprise
            yield version._replace(
                covariance=directions * true @ directions.T,
                rows=version.rows * efficiency,
                error=version.error + share,
                log_prior=log_prior,
            )


@dataclass(frozen=True)
class UnlabelledBatches(Spoiler):
    """Offsets that weaken slopes as noise does, but are no part of the spread within an experiment.

    A few batches' offsets are also correlated by chance, which limits what the rows can tell.

    Attributes
    ----------
    shares
        The prior of each share that the offsets may have in a column's variance.
    """

    shares: Mapping[float, float] = field(default_factory=lambda: {0.15: 0.1, 0.3: 0.1})

    def undone(self, version: Version) -> Iterator[Version]:
        if version.error:  # the data could not part the two
            yield version
            return
        yield version._replace(log_prior=version.log_prior + np.log1p(-sum(self.shares.values())))
        for share, prior in self.shares.items():
            limited = version.limited_to(_BATCHES / share**2)
            (undone,) = MeasurementError({share: prior}).undone(limited)
            yield undone._replace(error=0.0)


@dataclass(frozen=True)
class Misfit(Spoiler):
    """Whatever else makes every graph a little wrong, such as slight curves.

    However many rows there are, they then tell no more than some number (Wu and Browne 2015). So a
    sparse graph that fits roughly competes with a dense one that fits exactly.

    Attributes
    ----------
    most_rows
        The prior of each such number.
    """

    most_rows: Mapping[float, float] = field(
        default_factory=lambda: {np.inf: 0.25, 2000: 0.2, 500: 0.2, 150: 0.15, 50: 0.12, 20: 0.08}
    )

    def undone(self, version: Version) -> Iterator[Version]:
        for most, prior in self.most_rows.items():
            yield version.limited_to(most)._replace(log_prior=version.log_prior + np.log(prior))


def stated_spoilers(task: Task) -> list[Spoiler]:
    """Return the troubles that the lab's rules state. Undoing one is never exact."""
    if task.measurement_error:
        return [MeasurementError({task.measurement_error: 1}), Misfit()]
    return []


def versions_of(task: Task, spoilers: Sequence[Spoiler]) -> list[Version]:
    """Return a version for each mix of the troubles, the least spoiled first."""
    versions = [Version(correlations(task.data), len(task.data))]
    if not can_show_spoiling(task):
        return versions
    for spoiler in spoilers:
        versions = [undone for version in versions for undone in spoiler.undone(version)]
    return versions


def can_show_spoiling(task: Task) -> bool:
    """Return whether the observations are numbers, with rows to spare and not too many columns."""
    most_columns = min(len(task.data) - SPARE_ROWS, MAX_LEARNED_VARIABLES)
    return not task.discrete and len(task.names) <= most_columns
