"""The inference that knows how sure it is."""

import copy
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from causal_env.agent import Choice, Experiment, Result, Task, Value
from causal_env.arrays import frozen
from causal_env.graphs.partial_dag import Edge, PartialDAG
from causal_env.graphs.readings import Reading
from causal_env.inference.belief.conditions import Conditions, stated_conditions
from causal_env.inference.belief.effect import Effect
from causal_env.inference.belief.knowledge import Knowledge
from causal_env.inference.belief.offers import offers_of
from causal_env.inference.belief.posterior import Offer, Posterior
from causal_env.inference.belief.within_class import ClassPosterior
from causal_env.inference.inference import Inference


class Belief(Inference):
    """Keeps a probability for every direction, and claims the likely ones.

    Given the true essential graph in an ideal lab, it is exact. Where the start may be wrong or is
    absent, it samples from all DAGs, so that experiments can correct what the observations suggest.

    Parameters
    ----------
    confidence
        The probability above which a direction is claimed.
    known
        What is sure about the graph. With this, the start is not trusted.
    conditions
        The states that the lab may be in; by default the one that the task states.

    Examples
    --------
    >>> from causal_env import load_scenario, set_up
    >>> setup = set_up(load_scenario("complete"), seed=0, episode=0)
    >>> belief = Belief(setup.task, setup.start.copy())
    >>> {round(p, 6) for p in belief.edge_probabilities().values()}
    {0.5}
    """

    needs_essential_graph = False

    def __init__(
        self,
        task: Task,
        graph: PartialDAG,
        estimator: str = "auto",
        confidence: float = 0.85,
        *,
        known: Knowledge | None = None,
        conditions: Sequence[Conditions] = (),
    ) -> None:
        super().__init__(task, graph, estimator)
        self.confidence = confidence
        self._bought: Counter[int] = Counter()
        self._conditions = conditions or stated_conditions(task)
        self.posterior: Posterior
        if known or task.learned:
            self.posterior = self._sampled(known or Knowledge())
        elif conditions or not task.ideal:
            self.posterior = self._sampled()
        else:
            self.posterior = ClassPosterior(
                task, self.start, self.readings, lambda: self.estimator, self._sampled
            )
        self.posterior.claim(graph, confidence)

    @property
    def variables(self) -> list[int]:
        """The variables on which an experiment might teach something."""
        return self.posterior.variables

    def update(self, result: Result) -> None:
        """Learn from an experiment with any targets."""
        if len(result.y):
            self._bought.update(map(int, result.do))
            self.posterior = self.posterior.learn(result)
            self.posterior.claim(self.graph, self.confidence)

    def learn(self, x: int, result: Result) -> None:
        self.update(result)

    def edge_probabilities(self) -> Mapping[Edge, float]:
        """Return P(a → b), both ways round each pair that is in question."""
        return self.posterior.edge_probabilities()

    def reading_probabilities(self, x: int) -> dict[Reading, float]:
        """Return the probability of each back-door set of x, and of None, for no effect."""
        return self.posterior.reading_probabilities(x)

    def expected_open_edges(self) -> float:
        """Return how many ancestor edges the start should have left open."""
        return self.posterior.expected_open_edges()

    def doubt(self, x: int) -> float:
        """Return the entropy of x's reading, in nats."""
        return self.posterior.doubt(x)

    def information(self, experiment: Choice | int, value: Value | None = None) -> float:
        """Return the nats that an experiment should tell about the graph.

        ``information(x, value)`` is short for ``information({x: value})``.
        """
        choice = experiment if value is None else {experiment: value}
        return self.posterior.appraise([Experiment.of(choice)])[0].information

    def offers(self, budget: float, edges_per_cost: float = 0) -> list[Offer]:
        """List the experiments within the budget that should teach something.

        Each has its ``experiment``, its ``information`` and its ``stakes``, the edges that a nat
        should settle there. Those that settle under `edges_per_cost` are left out.
        """
        return offers_of(self.posterior, self.task, self._bought, budget, edges_per_cost)

    def effects(self) -> dict[int, Effect]:
        """Estimate each variable's effect on Y, from the observations and experiments together."""
        return {
            x: Effect.of_mixture(*slopes, "experiments" if self._bought[x] else "observations")
            for x, slopes in self.posterior.slopes().items()
        }

    def copy(self) -> Self:
        """Return a belief, with a claim of its own, whose updates leave this one as it is."""
        twin = copy.copy(self)
        twin.graph, twin._bought = self.graph.copy(), self._bought.copy()
        twin.posterior = self.posterior.copy()
        twin.posterior.claim(twin.graph, self.confidence)
        return twin

    def sample_graph(self, rng: np.random.Generator) -> PartialDAG:
        """Draw a DAG by its probability."""
        return self.posterior.sample_graph(rng)

    def simulate(self, experiment: Choice, rng: np.random.Generator) -> Result:
        """Draw a model by its probability, and return the result that it gives, for `update`."""
        checked = Experiment.of(experiment).checked(self.task)
        assigned = {v: frozen(a) for v, a in checked.assign(self.task, lambda v: rng).items()}
        return Result(checked.do, frozen(self.posterior.imagine(assigned, rng)), assigned)

    def _sampled(self, known: Knowledge | None = None) -> Posterior:
        # Imported late, since loading the compiled sampler takes longer than many episodes.
        from causal_env.inference.belief.all_graphs import over_all_graphs, over_one_class

        given = self.task, self.start, self._estimator_name, self._conditions
        return over_all_graphs(*given, known) if known else over_one_class(*given)
