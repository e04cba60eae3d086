"""The inference that knows how sure it is."""

import copy
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Self

import numpy as np

from causal_env.agent import Choice, Experiment, Result, Task, Value
from causal_env.discovery.learning import MAX_LEARNED_VARIABLES
from causal_env.errors import IllegalChoiceError, LimitError
from causal_env.graphs.equivalence import essential_graph
from causal_env.graphs.partial_dag import Edge, PartialDAG
from causal_env.graphs.readings import Reading, Readings
from causal_env.inference.belief.effect import Effect
from causal_env.inference.belief.improvement import Improvement, Recommendation, Trial
from causal_env.inference.belief.knowledge import Knowledge
from causal_env.inference.belief.offers import offers_of
from causal_env.inference.belief.posterior import Offer, Posterior
from causal_env.inference.belief.within_class import ClassPosterior
from causal_env.inference.inference import Inference
from causal_env.inference.models.conditions import Conditions, stated_conditions
from causal_env.inference.models.spoiling import Spoiler, stated_spoilers

if TYPE_CHECKING:
    from causal_env.inference.belief.hypothesis import Hypothesis

CAUTION, SAMPLED_CAUTION, CONFOUNDED_CAUTION, DISCRETE_CAUTION = 17 / 9, 4 / 3, 19 / 9, 19 / 3
"""A claim needs this many times the odds at which it would break even in the score.

The sampled posterior already doubts the observations, the more so if readings are noisy. But among
hidden causes it overlooks some rivals, and counts forecast rare states poorly.
"""

MAX_CONFOUNDED_VARIABLES = 80
"""With no graph given and causes that may be hidden, more could take over a minute."""


def confidence_for(task: Task) -> float:
    """Return the probability above which a direction is worth claiming in this task's score."""
    if task.discrete:
        caution = DISCRETE_CAUTION
    elif task.may_be_confounded and not task.measurement_error:
        caution = CONFOUNDED_CAUTION
    else:
        caution = SAMPLED_CAUTION if task.learned else CAUTION
    odds = max(1.0, caution * task.wrong_penalty)
    return odds / (1 + odds)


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
    spoilers
        What may have spoiled the observations; by default what the task states.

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
        spoilers: Sequence[Spoiler] = (),
    ) -> None:
        super().__init__(task, graph, estimator)
        if task.may_be_confounded and not known and self.start.size > MAX_CONFOUNDED_VARIABLES:
            raise LimitError(
                f"a belief allows for hidden causes among up to {MAX_CONFOUNDED_VARIABLES} "
                f"variables, not {self.start.size}"
            )
        self.confidence = confidence
        self._bought: Counter[int] = Counter()
        self._conditions = conditions or stated_conditions(task)
        spoilers = spoilers or stated_spoilers(task)
        self._trusts_start = not (known or task.learned)
        sampled = partial(_sampled, task, self.start, estimator, self._conditions, spoilers)
        sees_all = task.readout == "all" and self.start.size <= MAX_LEARNED_VARIABLES
        self.posterior: Posterior
        if not self._trusts_start:
            self.posterior = sampled(known or Knowledge())
        elif conditions or spoilers or sees_all or not task.ideal:
            self.posterior = sampled()
        else:
            self.posterior = ClassPosterior(self.start, self.readings, self.estimator, sampled)
        self.reads_y_alone = isinstance(self.posterior, ClassPosterior)
        self.posterior.claim(graph, confidence)

    @property
    def variables(self) -> list[int]:
        """The variables on which an experiment might teach something."""
        return self.posterior.variables

    @cached_property
    def working_graph(self) -> PartialDAG:
        """An essential graph, with the edges oriented whose direction is likely enough to claim.

        It is the start, if that is trusted, and otherwise that of the most typical DAG.
        """
        graph, shares = self._essential_graph(), self.edge_probabilities()
        for a, b in sorted(shares, key=shares.__getitem__, reverse=True):
            likely = shares[a, b] > self.confidence * (shares[a, b] + shares[b, a])
            if likely and b in graph.siblings(a):
                graph.assume([(a, b)])
        return graph

    @cached_property
    def readings(self) -> Readings:
        """What Y can tell within the equivalence class of `working_graph`."""
        return Readings(self._essential_graph(), self.task.response)

    def update(self, result: Result, *more: Result) -> None:
        """Learn from experiments with any targets, or none. Several at once take less time."""
        results = []
        for each in (result, *more):
            if len(each.do) > 1 and self.reads_y_alone and self.start.size > MAX_LEARNED_VARIABLES:
                super().update(each)  # which counts it as unused, and warns
            elif len(each.y):
                results.append(each)
        if results:
            self._bought.update(int(x) for each in results for x in each.do)
            self._hold(self.posterior.learn(*results))

    def learn(self, x: int, result: Result) -> None:
        self.update(result)

    def complaint(self, wasted: str) -> str:
        return f"among over {MAX_LEARNED_VARIABLES} variables, a belief cannot use {wasted}"

    def edge_probabilities(self) -> Mapping[Edge, float]:
        """Return P(a → b), both ways round each pair that is in question."""
        return self.posterior.edge_probabilities()

    def confounding_probabilities(self) -> dict[Edge, float]:
        """Return the probability that a and b share a hidden cause of their own, for a < b.

        A pair that is left out has none under any hypothesis.
        """
        return self.posterior.confounding_probabilities()

    def spoiling_probabilities(self) -> dict[str, float]:
        """Return the probability of each sizeable fault of the observations, if it weighs any.

        They are a hidden ``factor`` behind all variables, measurement ``error``, and ``misfit``.
        """
        return self.posterior.spoiling_probabilities()

    def hypotheses(self) -> "list[Hypothesis]":
        """List the hypotheses, the likeliest first. Their weights sum to 1."""
        return self.posterior.hypotheses()

    def reading_probabilities(self, x: int) -> dict[Reading, float]:
        """Return the probability of each back-door set of x, and of None, for no effect."""
        return self.posterior.reading_probabilities(x)

    def condition_probabilities(self) -> list[tuple[Conditions, float]]:
        """Return each state that the lab may be in, with its probability."""
        shares = self.posterior.condition_shares(len(self._conditions))
        return list(zip(self._conditions, shares.tolist(), strict=True))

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
        asked = Experiment.of(experiment if value is None else {experiment: value})
        for x in asked.do:  # other rules are waived, so that one can ask what a lab forbids
            is_response = x == self.task.response and not self.task.whole_graph
            if x not in range(self.start.size) or is_response:
                raise IllegalChoiceError(f"{x!r} is not the position of a variable other than Y")
        return self.posterior.appraise([asked])[0].information

    def offers(
        self, budget: float, edges_per_cost: float = 0, samples: int | None = None
    ) -> list[Offer]:
        """List the experiments within the budget that should teach something.

        Each has its ``experiment``, its ``information`` and its ``stakes``, the edges that a nat
        should settle there. Those that settle under `edges_per_cost` are left out. Where samples
        are priced, several counts are offered, unless `samples` names one.
        """
        return offers_of(self.posterior, self.task, self._bought, budget, edges_per_cost, samples)

    def effects(self) -> dict[int, Effect]:
        """Estimate each variable's effect on Y, from the observations and experiments together."""
        return {
            x: Effect.of_mixture(*slopes, "experiments" if self._bought[x] else "observations")
            for x, slopes in self.posterior.slopes().items()
        }

    def best_intervention(self) -> Recommendation:
        """Return what to set (``do``), and the ``gain`` to expect, from ``low`` to ``high`` (95%).

        A gain is how far Y's mean moves in the task's direction, in Y's units. ``do`` is empty if
        nothing should help. It has several targets only if effects are straight lines.
        """
        return self._improvement.best()

    def recommend(self) -> dict[int, float] | None:
        return self.best_intervention().do or None

    def value_of(self, experiment: Choice) -> float:
        """Return how much an experiment should raise the gain of `best_intervention`."""
        return self._improvement.values([Experiment.of(experiment)])[0]

    def trials(self, budget: float) -> list[Trial]:
        """List an ``experiment`` and its ``value``, as in `value_of`, for each worth a look."""
        return self._improvement.trials(self._bought, budget)

    def gain_at_stake(self, least: float = 0) -> float:
        """Return the gain to expect from knowing the graph, counted as `least` where it is less."""
        return float(self._improvement.at_stake(least).mean())

    def copy(self) -> Self:
        """Return a belief, with a claim of its own, whose updates leave this one as it is."""
        twin = copy.copy(self)
        twin.graph, twin._bought = self.graph.copy(), self._bought.copy()
        twin._hold(self.posterior.copy())
        return twin

    def sample_graph(self, rng: np.random.Generator) -> PartialDAG:
        """Draw a DAG by its probability."""
        return self.posterior.sample_graph(rng)

    def simulate(self, experiment: Choice, rng: np.random.Generator) -> Result:
        """Draw a model by its probability, and return the result that it gives, for `update`."""
        return self.posterior.simulate(experiment, rng)

    @cached_property
    def _improvement(self) -> Improvement:
        return Improvement(self.posterior, self.task)

    def _hold(self, posterior: Posterior) -> None:
        """Take a new posterior, and drop whatever was worked out from the last one."""
        self.posterior = posterior
        posterior.claim(self.graph, self.confidence)
        outdated = ["working_graph", "_improvement"]
        if not self._trusts_start:
            outdated.append("readings")
        for name in outdated:
            vars(self).pop(name, None)

    def _essential_graph(self) -> PartialDAG:
        if self._trusts_start:
            return self.start.copy()
        return essential_graph(self.posterior.typical_graph())


def _sampled(
    task: Task,
    start: PartialDAG,
    estimator: str,
    conditions: Sequence[Conditions],
    spoilers: Sequence[Spoiler],
    known: Knowledge | None = None,
) -> Posterior:
    """Sample from all DAGs that agree with what is `known`, or else from the start's class."""
    # Imported late, since loading the compiled sampler takes longer than many episodes.
    from causal_env.inference.belief.sampled_setup import over_all_graphs, over_one_class

    given = task, start, estimator, conditions, spoilers
    return over_all_graphs(*given, known) if known else over_one_class(*given)
