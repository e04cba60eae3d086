"""The baseline that takes a predictor for a cause, as in Table 2 of the ACI paper."""

from causal_env.agent import Agent
from causal_env.inference.regression import slopes


class Regression(Agent):
    """Buys nothing, regresses Y on all the rest, and recommends what promises the most."""

    goals = frozenset({"optimize"})

    def choose(self, budget: float) -> None:
        return None

    def recommend(self) -> dict[int, float]:
        task = self.task
        others = [v for v in range(len(task.names)) if v != task.response]
        fitted = task.sign * slopes(task.covariance, task.response, others)
        slope = dict(zip(others, fitted.tolist(), strict=True))
        ends = {
            v: task.values[v].high if slope[v] > 0 else task.values[v].low for v in task.settable
        }
        gains = {v: slope[v] * (end - task.means[v]) for v, end in ends.items()}
        best = sorted(gains, key=gains.__getitem__, reverse=True)[: task.max_targets]
        return {v: ends[v] for v in best if gains[v] > 0}
