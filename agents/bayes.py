"""The agent that knows how sure it is.

It weighs every DAG of the class by how well it predicted Y's samples, with the error of the
observational estimates allowed for. The same sum picks the variable, picks the value, repeats a
close call and decides when to stop.
"""

from collections.abc import Iterator

from causal_env.agent import Treatment
from causal_env.errors import InputError
from causal_env.inference.belief import Belief
from causal_env.inference.inferring_agent import InferringAgent

LEAST_INFORMATION = 0.005
"""In nats. Without it, a free variable would be bought until the step limit."""

CAUTION, DISCRETE_CAUTION = 17 / 9, 19 / 3
"""A claim needs this many times the odds at which it would break even in the score.

Counts forecast rare states poorly, so their probabilities are trusted less.
"""

COST_EXPONENT = 0.7
"""Ranking by the full cost buys cheap hints before a dear experiment that is needed anyway."""


class Bayes(InferringAgent):
    """Keeps a posterior, buys the most information per cost, and claims only likely edges.

    Parameters
    ----------
    estimator
        How experiments are predicted from the observations; ``"auto"`` suits the data.
    confidence
        The probability above which a direction is claimed. By default it follows the score's
        ``wrong_penalty``, and for the usual 3 it is 0.85, or 0.95 with discrete data.
    edges_per_nat
        What information is worth. The score says what an edge is worth, and so the agent stops
        when no experiment is worth its price. Raise this to buy more certainty.
    """

    inference: Belief

    def __init__(
        self,
        estimator: str | None = None,
        confidence: float | None = None,
        edges_per_nat: float = 1.05,
    ) -> None:
        super().__init__(estimator)
        if confidence is not None and not 0.5 <= confidence < 1:
            raise InputError(f"confidence lies from 0.5 to below 1, unlike {confidence!r}")
        if not edges_per_nat > 0:
            raise InputError(f"edges_per_nat must be positive, unlike {edges_per_nat!r}")
        self.confidence, self.edges_per_nat = confidence, edges_per_nat

    def start_inference(self) -> Belief:
        caution = DISCRETE_CAUTION if self.task.discrete else CAUTION
        odds = max(1.0, caution * self.task.wrong_penalty)
        return Belief(self.task, self.graph, self.estimator, self.confidence or odds / (1 + odds))

    def choose(self, budget: float) -> Treatment | None:
        best = max(self.worthwhile(budget), default=None)
        return best and {best[1]: best[2]}

    def worthwhile(self, budget: float) -> Iterator[tuple[float, int, float]]:
        """Yield the merit, variable and value of each experiment that is worth its price."""
        belief, task = self.inference, self.task
        edges_per_cost = task.cost_weight * belief.expected_open_edges() / (task.full_cost or 1)
        # Doubt costs more where errors do; the rate is stated for the usual penalty of 3.
        edges_per_nat = self.edges_per_nat * (1 + max(task.wrong_penalty, 1)) / 4
        for x in task.affordable(belief.variables, budget):
            worth = edges_per_nat * self.stakes(x)
            # Exact evidence is for comparing the cost of settling a world, so settle it.
            price = 0 if task.exact else task.prices[x] * edges_per_cost / worth
            needed = max(price, LEAST_INFORMATION)
            if belief.doubt(x) <= needed or not task.in_stock(x, self.bought[x]):
                continue
            for value in task.values[x]:
                if (information := belief.information(x, value)) > needed:
                    yield information / max(task.prices[x], 1e-12) ** COST_EXPONENT, x, float(value)

    def stakes(self, x: int) -> float:
        """Return how much more a nat is worth at x, where it may settle many edges at once."""
        return max(1.0, len(self.graph.siblings(x)) / 2)
