"""The agent that knows how sure it is.

It weighs every DAG that the start allows by how well it predicted Y's samples, with the error of
the observational estimates allowed for. The same sum picks the variable, the value and the number
of samples, repeats a close call, and decides when to stop.
"""

from causal_env.agent import Experiment
from causal_env.errors import InputError, whole_number
from causal_env.inference.belief.belief import Belief
from causal_env.inference.belief.offers import best_of_each, rounded
from causal_env.inference.belief.posterior import Offer
from causal_env.inference.inferring_agent import InferringAgent

COST_EXPONENT = 0.7
"""Ranking by the full cost buys cheap hints before a dear experiment that is needed anyway."""
CONFOUNDED_EAGERNESS = 2.0
"""Telling an arrow from a hidden cause often takes two experiments, and the first gains little."""
SAMPLE_THRIFT = 2.0
"""Samples must earn this many times their price, since later experiments tell some of the same."""


class Bayes(InferringAgent):
    """Keeps a posterior, buys the most information per cost, and claims only likely edges.

    Parameters
    ----------
    estimator
        How experiments are predicted from the observations; ``"auto"`` suits the data.
    confidence
        The probability above which a direction is claimed. By default it follows the score's
        ``wrong_penalty``, and for the usual 3 it is 0.85; 0.8 if the graph may be wrong, 0.86 if
        causes may be hidden, and 0.95 with discrete data.
    edges_per_nat
        What information is worth. The score says what an edge is worth, and so the agent stops
        when no experiment is worth its price. Raise this to buy more certainty.
    samples
        The number of samples in every experiment. By default it chooses one, where they are priced.
    """

    inference: Belief

    def __init__(
        self,
        estimator: str | None = None,
        confidence: float | None = None,
        edges_per_nat: float = 1.05,
        samples: int | None = None,
    ) -> None:
        super().__init__(estimator)
        if confidence is not None and not 0.5 <= confidence < 1:
            raise InputError(f"confidence lies from 0.5 to below 1, unlike {confidence!r}")
        if not edges_per_nat > 0:
            raise InputError(f"edges_per_nat must be positive, unlike {edges_per_nat!r}")
        if samples is not None:
            whole_number("samples", samples, 1)
        self.confidence, self.edges_per_nat, self.samples = confidence, edges_per_nat, samples

    def start_inference(self) -> Belief:
        return self.start_belief(self.confidence)

    def choose(self, budget: float) -> Experiment | None:
        belief, task = self.inference, self.task
        edges_per_cost = task.cost_weight * belief.expected_open_edges() / (task.full_cost or 1)
        # Doubt costs more where errors cost over the usual 3. Where they cost less it is hardly
        # cheaper, since an edge that is left in doubt still loses its point.
        edges_per_nat = self.edges_per_nat * (1 + max(task.wrong_penalty, 3)) / 4
        if task.may_be_confounded:
            edges_per_nat *= CONFOUNDED_EAGERNESS
        # Exact evidence is for comparing the cost of settling a world, so settle it.
        least = 0 if task.exact else edges_per_cost / edges_per_nat
        offers = self.best_counts(belief.offers(budget, least, self.samples), edges_per_cost)
        if not offers:
            return None
        offers.sort(key=lambda offer: offer.experiment.targets)  # a tie goes to the last
        return max(reversed(offers), key=lambda offer: rounded(self.merit(offer))).experiment

    def best_counts(self, offers: list[Offer], edges_per_cost: float) -> list[Offer]:
        """Of offers that differ only in their samples, keep the one that gains most over its price.

        The best ratio would buy too few, and then pay to set the same variable again.
        """

        def profit(offer: Offer) -> float:
            price = SAMPLE_THRIFT * edges_per_cost * offer.experiment.price(self.task)
            return offer.information * offer.stakes - price

        return best_of_each(offers, lambda experiment: tuple(experiment.do.items()), profit)

    def merit(self, offer: Offer) -> float:
        """Rank an experiment that is worth its price."""
        # The belief's own task counts, since one that was lent may doubt a graph that was given.
        gain = offer.information * (offer.stakes if self.inference.task.learned else 1)
        return float(gain / max(offer.experiment.price(self.task), 1e-12) ** COST_EXPONENT)
