"""ACI's inference: believe the reading that predicted the experiment best."""

from causal_env.agent import Result, Task
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.graphs.readings import Reading
from causal_env.inference.change_tests import ResponseChanged
from causal_env.inference.evidence import Discrepancy, nearest_readings, value_groups


class NearestReading(ResponseChanged):
    """Algorithm 2 of Wang et al. (2020), followed by Meek's rules.

    Only readings that the claim still allows compete, so noise can make the claim wrong but never
    contradictory. Where the set value is unknown, only a change in Y counts. Under the
    likelihood, readings within `margin` nats of the best stay possible too.
    """

    def __init__(
        self,
        task: Task,
        graph: PartialDAG,
        estimator: str = "auto",
        discrepancy: Discrepancy = "auto",
        margin: float = 0,
    ) -> None:
        super().__init__(task, graph, estimator)
        self.discrepancy, self.margin = discrepancy, margin

    def fitting(self, x: int, readings: list[Reading], result: Result) -> list[Reading]:
        if not self.task.values_known:
            return super().fitting(x, readings, result)
        seen = value_groups(self.task, result, x)
        return nearest_readings(self.estimator, x, readings, seen, self.discrepancy, self.margin)
