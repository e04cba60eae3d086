"""A world: the hidden model, its graph, its response and its costs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple, Protocol, Self

import numpy as np

from causal_env.agent import Range, States
from causal_env.arrays import Floats, Integers
from causal_env.graphs.partial_dag import Edge, PartialDAG
from causal_env.settings import Settings

MeanResponse = Callable[[Floats], Floats]
"""Maps settings, with a row for each and a column for each target, to the means of Y."""

HiddenCause = tuple[int, ...]
"""An unmeasured variable, given by those that it acts on, in increasing order: a pair, or all."""

MAX_VARIABLES = 2_000
RANGE_IN_SDS = 2.0
"""How far from its mean a variable may be set, by default."""


@dataclass(frozen=True)
class Request:
    """One hard intervention, as the lab hands it to a model.

    Attributes
    ----------
    assigned
        Each target's value in each sample.
    full
        Whether every variable is shown, not only the response.
    exact
        Whether the samples' moments must equal the true ones.
    repeat
        How often this play has set the same targets before.
    """

    assigned: Mapping[int, Floats]
    response: int
    count: int
    rng: np.random.Generator
    full: bool = False
    exact: bool = False
    repeat: int = 0


class Samples(NamedTuple):
    """What an intervention gave; `data` is None unless the request was for a full readout."""

    y: Floats
    assigned: Mapping[int, Floats]
    data: Floats | None


class LinearForm(Protocol):
    """What is known exactly of a linear model, whatever the shape of its noise."""

    @property
    def effects(self) -> Floats:
        """The total effect of each row's variable on each column's."""

    @property
    def sds(self) -> Floats:
        """The observational standard deviations."""

    def slopes(self, targets: list[int], response: int) -> Floats:
        """Return Y's slope on each target, with the others held fixed."""


class Model(ABC):
    """Whatever produces a world's samples. No method changes it."""

    values_known = True

    @abstractmethod
    def observe(self, count: int, rng: np.random.Generator, exact: bool = False) -> Floats:
        """Draw observations of every variable."""

    @abstractmethod
    def intervene(self, request: Request) -> Samples:
        """Draw samples under a hard intervention."""

    @abstractmethod
    def reordered(self, order: Integers) -> Self:
        """Return the same model with the variable ``order[i]`` at position i."""

    def allowed_values(self, data: Floats) -> tuple[Range | States, ...]:
        """Return each variable's default range, its mean plus or minus 2 sd, or its states."""
        means, sds = self.moments(data)
        reach = RANGE_IN_SDS * sds
        return tuple(map(Range, (means - reach).tolist(), (means + reach).tolist()))

    def moments(self, data: Floats) -> tuple[Floats, Floats]:
        """Return the means and sds: exact ones if they are known, and else the observations'."""
        return data.mean(axis=0), data.std(axis=0)

    def stock(self, count: int) -> dict[int, int]:
        """Return how many experiments of `count` samples exist, for variables with a limit."""
        return {}

    @property
    def linear(self) -> LinearForm | None:
        """The model's closed form, if it is linear."""
        return None

    def mean_response(self, targets: list[int], response: int) -> MeanResponse | None:
        """Return Y's exact mean as a function of the targets' values; None if it is not known."""
        return None


@dataclass(frozen=True, eq=False)
class World:
    """The truth of one episode.

    Attributes
    ----------
    costs
        Each variable's price, ``inf`` if it is forbidden. Most goals forbid the response too.
    dag, hidden_causes
        The edges among the measured variables, and the unmeasured causes of several of them.
    treatment
        The variables whose effect on the response is asked for, if the world names any.
    standardized
        Whether every variable was built to have mean 0 and variance 1.
    """

    name: str
    names: tuple[str, ...]
    response: int
    costs: Floats
    dag: PartialDAG
    model: Model
    hidden_causes: tuple[HiddenCause, ...] = ()
    treatment: tuple[int, ...] = ()
    standardized: bool = False

    @property
    def confounded(self) -> tuple[Edge, ...]:
        """The pairs (a, b), with a < b, that share a hidden cause."""
        pairs = {pair for effects in self.hidden_causes for pair in combinations(effects, 2)}
        return tuple(sorted(pairs))

    @property
    def hidden_pairs(self) -> list[Edge]:
        """The pairs that have a hidden cause of their own."""
        return [(effects[0], effects[1]) for effects in self.hidden_causes if len(effects) == 2]

    @property
    def has_factor(self) -> bool:
        """Whether there is also a hidden cause of every variable."""
        return len(self.hidden_causes) > len(self.hidden_pairs)

    def allowed_values(self, data: Floats) -> tuple[Range | States, ...]:
        """Return what each variable may be set to, given the observations of its true values."""
        if self.standardized:
            # The last digits of a computed sd depend on the causal order, and would betray it.
            return (Range(-RANGE_IN_SDS, RANGE_IN_SDS),) * len(self.names)
        return self.model.allowed_values(data)

    def shuffled(self, rng: np.random.Generator) -> Self:
        """Give the variables random positions, since their order is often a causal one."""
        order = rng.permutation(len(self.names))
        new = np.argsort(order).tolist()
        hidden = [tuple(sorted(new[v] for v in effects)) for effects in self.hidden_causes]
        return replace(
            self,
            names=tuple(self.names[v] for v in order.tolist()),
            response=new[self.response],
            costs=self.costs[order],
            dag=PartialDAG.from_matrix(
                self.dag.to_matrix().take(order, axis=0).take(order, axis=1)
            ),
            model=self.model.reordered(order),
            hidden_causes=tuple(sorted(hidden)),
            treatment=tuple(sorted(new[v] for v in self.treatment)),
        )


class WorldSource(Settings, ABC):
    """A scenario's ``[world]`` table: how each episode's world is found."""

    kind: str

    @abstractmethod
    def draw(self, episode: int, rng: np.random.Generator) -> World:
        """Return this episode's world."""

    @abstractmethod
    def largest(self) -> int:
        """Return the most variables that any of the worlds has."""

    def linear_gaussian(self) -> bool:
        """Return whether all the worlds are linear-Gaussian, as exact evidence needs."""
        return False

    def has_query(self) -> bool:
        """Return whether the worlds name a treatment, whose effect is asked for."""
        return False

    def has_confounders(self) -> bool:
        """Return whether two variables may share a hidden cause."""
        return False
