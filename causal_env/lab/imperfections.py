"""How a lab departs from the ideal: offsets in Y, doses that fall short, and noisy readings."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from causal_env.agent import Task
from causal_env.arrays import Floats
from causal_env.worlds.world import Model, Samples

Streams = Callable[[str], np.random.Generator]
"""Gives the random stream for a purpose."""


@dataclass(frozen=True, eq=False)
class Imperfections:
    """One world's draws, which every agent meets and none is told.

    Attributes
    ----------
    shift, drift
        In Y's units: the offset that all experiments share, and the sd of each one's own.
    means, efficacies
        Each variable's mean, and the share of the way from there to a value that it goes.
    error_sds
        The sd of the noise in each variable's readings, in observations and experiments alike.
    """

    response: int
    shift: float
    drift: float
    means: Floats
    efficacies: Floats
    error_sds: Floats

    @classmethod
    def drawn(cls, task: Task, model: Model, stream: Streams) -> Self:
        """Draw them as the task's rules say. Its data must still be the true values."""
        means, sds = model.moments(task.data)
        shift = task.shift * stream("shift").standard_normal()
        efficacies = stream("efficacy").uniform(*task.efficacy, len(means))
        error_sds = sds * (task.measurement_error / (1 - task.measurement_error)) ** 0.5
        sd = sds[task.response]
        return cls(task.response, shift * sd, task.drift * sd, means, efficacies, error_sds)

    def reached(self, assigned: Mapping[int, Floats]) -> dict[int, Floats]:
        """Return the values that the targets really take."""
        return {
            v: values - (1 - self.efficacies[v]) * (values - self.means[v])
            for v, values in assigned.items()
        }

    def with_errors(self, data: Floats, rng: np.random.Generator) -> Floats:
        """Return the readings of a table of true values, as a new table."""
        if not self.error_sds.any():
            return data.copy()
        return data + self.error_sds * rng.standard_normal(data.shape)

    def measured(self, samples: Samples, stream: Streams) -> Samples:
        """Add a batch's offset and the readings' noise, which the variables' effects never feel."""
        y = samples.y + self.shift + self.drift * stream("drift").standard_normal()
        rng = stream("readings")  # Y's noise comes first, so a full readout shows the same Y
        y += self.error_sds[self.response] * rng.standard_normal(len(y))
        if samples.data is None:
            return samples._replace(y=y)
        data = self.with_errors(samples.data, rng)
        data[:, self.response] = y
        return samples._replace(y=y, data=data)
