"""A model of which only some variables can be seen or set."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from causal_env.agent import Range, States
from causal_env.arrays import Floats, Integers
from causal_env.worlds.models.linear import LinearGaussian
from causal_env.worlds.models.structural import StructuralModel
from causal_env.worlds.world import MeanResponse, Model, Request, Samples


@dataclass(frozen=True)
class PartlyHidden(Model):
    """Samples the whole model, and leaves out the hidden variables.

    Attributes
    ----------
    shown
        For each of this model's variables, its position in the whole.
    """

    whole: StructuralModel
    shown: tuple[int, ...]

    def observe(self, count: int, rng: np.random.Generator, exact: bool = False) -> Floats:
        return self.whole.observe(count, rng, exact).take(self.shown, axis=1)

    def intervene(self, request: Request) -> Samples:
        assigned = {self.shown[v]: values for v, values in request.assigned.items()}
        inner = replace(request, assigned=assigned, response=self.shown[request.response])
        y, _, data = self.whole.intervene(inner)
        return Samples(y, request.assigned, None if data is None else data.take(self.shown, axis=1))

    def reordered(self, order: Integers) -> Self:
        return replace(self, shown=tuple(self.shown[v] for v in order.tolist()))

    @cached_property
    def linear(self) -> LinearGaussian | None:
        """Only random worlds hide part of a linear model, and their hidden causes come first."""
        if not self.whole.linear:
            return None
        hidden = min(self.shown)
        return self.whole.linear.hiding_first(hidden).reordered(np.array(self.shown) - hidden)

    def mean_response(self, targets: list[int], response: int) -> MeanResponse | None:
        return self.whole.mean_response([self.shown[v] for v in targets], self.shown[response])

    def allowed_values(self, data: Floats) -> tuple[Range | States, ...]:
        padded = np.zeros((len(data), len(self.whole.parents)))
        padded[:, self.shown] = data
        allowed = self.whole.allowed_values(padded)
        return tuple(allowed[v] for v in self.shown)
