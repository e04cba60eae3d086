"""How a lab's experiments depart from what was asked: offsets in Y, and doses that fall short."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from causal_env.agent import Task
from causal_env.arrays import Floats
from causal_env.worlds.world import Model, Samples


@dataclass(frozen=True, eq=False)
class Imperfections:
    """One world's draws, which every agent meets and none is told.

    Attributes
    ----------
    shift, drift
        In Y's units: the offset that all experiments share, and the sd of each one's own.
    means, efficacies
        Each variable's mean, and the share of the way from there to a value that it goes.
    """

    response: int
    shift: float
    drift: float
    means: Floats
    efficacies: Floats

    @classmethod
    def drawn(cls, task: Task, model: Model, stream: Callable[[str], np.random.Generator]) -> Self:
        """Draw them as the task's rules say."""
        means, sds = model.moments(task.data)
        shift = task.shift * stream("shift").standard_normal()
        efficacies = stream("efficacy").uniform(*task.efficacy, len(means))
        sd = sds[task.response]
        return cls(task.response, shift * sd, task.drift * sd, means, efficacies)

    def reached(self, assigned: Mapping[int, Floats]) -> dict[int, Floats]:
        """Return the values that the targets really take."""
        return {
            v: values - (1 - self.efficacies[v]) * (values - self.means[v])
            for v, values in assigned.items()
        }

    def offset(self, samples: Samples, rng: np.random.Generator) -> Samples:
        """Add a batch's offset to Y as it is measured. Y's own effects do not feel it."""
        y = samples.y + self.shift + self.drift * rng.standard_normal()
        data = None if samples.data is None else samples.data.copy()
        if data is not None:
            data[:, self.response] = y
        return samples._replace(y=y, data=data)
