"""The interface behind `Belief`: a distribution over DAGs that results update."""

from abc import ABC, abstractmethod

from causal_env.agent import Result
from causal_env.graphs.partial_dag import Edge, PartialDAG
from causal_env.graphs.readings import Reading


class Posterior(ABC):
    """One way to keep the probabilities. `Belief` documents the methods that it passes on."""

    @property
    @abstractmethod
    def variables(self) -> list[int]: ...

    @abstractmethod
    def learn(self, x: int, result: Result) -> None: ...

    @abstractmethod
    def claim(self, graph: PartialDAG, confidence: float) -> None:
        """Bring a claim up to date, in place."""

    @abstractmethod
    def edge_probabilities(self) -> dict[Edge, float]: ...

    @abstractmethod
    def reading_probabilities(self, x: int) -> dict[Reading, float]: ...

    @abstractmethod
    def expected_open_edges(self) -> float: ...

    @abstractmethod
    def doubt(self, x: int) -> float: ...

    @abstractmethod
    def information(self, x: int, value: float) -> float: ...
