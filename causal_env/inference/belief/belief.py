"""The inference that knows how sure it is."""

from collections.abc import Mapping

from causal_env.agent import Result, Task
from causal_env.graphs.partial_dag import Edge, PartialDAG
from causal_env.graphs.readings import Reading
from causal_env.inference.belief.posterior import Posterior
from causal_env.inference.belief.within_class import ClassPosterior
from causal_env.inference.inference import Inference


class Belief(Inference):
    """Keeps a probability for every direction, and claims the likely ones.

    Parameters
    ----------
    confidence
        The probability above which a direction is claimed.

    Examples
    --------
    >>> from causal_env import load_scenario, set_up
    >>> setup = set_up(load_scenario("complete"), seed=0, episode=0)
    >>> belief = Belief(setup.task, setup.start.copy())
    >>> {round(p, 6) for p in belief.edge_probabilities().values()}
    {0.5}
    """

    def __init__(
        self, task: Task, graph: PartialDAG, estimator: str = "auto", confidence: float = 0.85
    ) -> None:
        super().__init__(task, graph, estimator)
        self.confidence = confidence
        self._posterior: Posterior = ClassPosterior(graph, self.readings, lambda: self.estimator)
        self._posterior.claim(graph, confidence)

    @property
    def variables(self) -> list[int]:
        """The variables whose readings are in doubt."""
        return self._posterior.variables

    def learn(self, x: int, result: Result) -> None:
        self._posterior.learn(x, result)
        self._posterior.claim(self.graph, self.confidence)

    def edge_probabilities(self) -> Mapping[Edge, float]:
        """Return P(a → b), both ways round each undirected edge that could be an ancestor edge."""
        return self._posterior.edge_probabilities()

    def reading_probabilities(self, x: int) -> dict[Reading, float]:
        """Return the probability of each reading of one of `variables`."""
        return self._posterior.reading_probabilities(x)

    def expected_open_edges(self) -> float:
        """Return how many ancestor edges the start should have left open."""
        return self._posterior.expected_open_edges()

    def doubt(self, x: int) -> float:
        """Return the entropy of x's reading, which no experiment on x can exceed in information."""
        return self._posterior.doubt(x)

    def information(self, x: int, value: float) -> float:
        """Return the nats that do(x = value) should tell about the ancestor edges."""
        return self._posterior.information(x, value)
