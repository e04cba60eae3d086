"""The base of agents that write only the choosing, and leave the claim to an `Inference`."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import get_args

import numpy as np

from causal_env.agent import Agent, Result, Task, Treatment
from causal_env.errors import InputError, unknown
from causal_env.graphs.partial_dag import Edge, PartialDAG
from causal_env.graphs.readings import Readings, relevant_components, relevant_variables
from causal_env.inference.belief.belief import Belief, confidence_for
from causal_env.inference.belief.effect import Effect
from causal_env.inference.best_guess import guessed_effects, reading_shares
from causal_env.inference.change_tests import NeighboursChanged
from causal_env.inference.estimators.by_name import check_estimator
from causal_env.inference.evidence import Discrepancy
from causal_env.inference.inference import Inference
from causal_env.inference.nearest_reading import NearestReading

INFERENCES: dict[str, type[Inference]] = {"aci": NearestReading, "belief": Belief}
"""For agents that take their inference as an option."""


class InferringAgent(Agent):
    """An agent with ACI's inference, or with another from `start_inference`.

    Under the goal ``graph`` its inference instead takes a target's neighbours that change to be
    its children.

    Parameters
    ----------
    estimator
        How experiments are predicted from the observations. By default the class attribute,
        whose ``"auto"`` suits the data.
    discrepancy
        What ACI's inference compares: ``"means"``, the whole ``"distribution"``, or each reading's
        ``"likelihood"``. By default the class attribute, whose ``"auto"`` suits the data.
    inference
        ``"aci"`` or ``"belief"``, in place of the one from `start_inference`. With the same
        inference, agents differ only in what they choose.

    Attributes
    ----------
    inference_type
        The class of its inference, whatever the goal.
    margin
        Under the likelihood, readings within this many nats of the best stay possible.
    bought
        How often each variable was set alone in this episode.
    lent_belief
        Set by a caller whose belief has seen every result already, for `start_belief` to return.

    Examples
    --------
    >>> class Cheapest(InferringAgent):
    ...     def choose(self, budget):
    ...         candidates = self.untried(self.relevant_variables(), budget)
    ...         return self.experiment(self.best(candidates, lambda x: -self.task.costs[x]))
    """

    orients_edges = True
    shown_options = ("estimator", "discrepancy", "inference")
    estimator: str = "auto"
    discrepancy: Discrepancy = "auto"
    inference_type: type[Inference] | None = None
    margin: float = 0
    lent_belief: Belief | None = None
    _asked_inference: str | None = None

    def __init__(
        self,
        estimator: str | None = None,
        discrepancy: Discrepancy | None = None,
        inference: str | None = None,
    ) -> None:
        if inference not in (None, *INFERENCES):
            raise InputError(unknown("inference", str(inference), INFERENCES))
        self._asked_inference = inference
        discrepancy = discrepancy or self.discrepancy
        if discrepancy not in get_args(Discrepancy):
            raise InputError(unknown("discrepancy", str(discrepancy), get_args(Discrepancy)))
        self.estimator, self.discrepancy = check_estimator(estimator or self.estimator), discrepancy

    def start_inference(self) -> Inference:
        """Return this episode's inference, which keeps ``self.graph``."""
        usual = NeighboursChanged if self.task.whole_graph else NearestReading
        return self._started(self.inference_type or usual)

    def _started(self, kind: type[Inference]) -> Inference:
        if kind is Belief:
            return self.start_belief()
        if issubclass(kind, NearestReading):
            return kind(self.task, self.graph, self.estimator, self.discrepancy, self.margin)
        return kind(self.task, self.graph, self.estimator)

    def start_belief(self, confidence: float | None = None) -> Belief:
        """Return a belief for this episode, by default with the confidence that suits the score."""
        confidence = confidence or confidence_for(self.task)
        return self.lent_belief or Belief(self.task, self.graph, self.estimator, confidence)

    def reset(self, task: Task, graph: PartialDAG, rng: np.random.Generator) -> None:
        super().reset(task, graph, rng)
        self.bought: Counter[int] = Counter()
        asked = self._asked_inference
        self.inference = self._started(INFERENCES[asked]) if asked else self.start_inference()

    @property
    def working_graph(self) -> PartialDAG:
        """The graph to choose on, whose undirected edges are those still to orient.

        A belief's claim need not suit that: it may leave out a doubtful edge, or fit no DAG.
        """
        working = self.inference.working_graph
        return self.graph if working is self.inference.graph else working

    def update(self, result: Result) -> None:
        if len(result.do) == 1:
            self.bought.update(map(int, result.do))
        if self.inference is not self.lent_belief:
            self.inference.update(result)

    def edge_probabilities(self) -> Mapping[Edge, float] | None:
        return self.inference.edge_probabilities()

    def confounding_probabilities(self) -> Mapping[Edge, float] | None:
        if isinstance(self.inference, Belief):
            return self.inference.confounding_probabilities()
        return None

    def notes(self) -> str | None:
        return self.inference.notes()

    def effects(self) -> Mapping[int, float | None]:
        """Estimate each variable's effect on Y; None while the claim leaves it unidentified."""
        return self.inference.effects()

    def estimate(self) -> list[float] | None:
        """Answer the query from `effects`, with a best guess for those that are unidentified."""
        if not self.task.query:
            return None
        asked = self.task.query.treatment
        found = {
            x: effect.expected if isinstance(effect, Effect) else float(effect)
            for x, effect in self.effects().items()
            if effect is not None
        }
        if missing := [x for x in asked if x not in found]:
            shares = reading_shares(self.inference.readings, self.working_graph, missing)
            found |= guessed_effects(self.inference.estimator, shares)
        return [found[x] for x in asked]

    def recommend(self) -> Mapping[int, float] | None:
        """Return the intervention from which the inference expects the most."""
        return self.inference.recommend()

    def relevant_components(self) -> list[list[int]]:
        """Return the components of undirected edges that may hold an edge that counts."""
        return relevant_components(self.working_graph, self.task.focus)

    def relevant_variables(self) -> list[int]:
        """Return the members of the `relevant_components`."""
        return relevant_variables(self.working_graph, self.task.focus)

    def planning_readings(self) -> Readings:
        """Return what experiments can tell: by Y alone, or under the goal ``graph`` by all."""
        readings = self.inference.readings
        if self.task.whole_graph:
            return Readings(self.working_graph, None, readings.member)
        return readings

    def untried(self, variables: Iterable[int], budget: float) -> list[int]:
        """Keep the variables that are allowed, affordable and not yet bought."""
        return self.task.affordable([v for v in variables if not self.bought.get(v)], budget)

    def prices(self, budget: float) -> list[float]:
        """Return each variable's cost, or ``inf`` where `untried` would drop it."""
        costs = enumerate(self.task.prices.tolist())
        return [cost if cost <= budget and not self.bought.get(v) else np.inf for v, cost in costs]

    def best(self, candidates: Iterable[int], merit: Callable[[int], float]) -> int | None:
        """Return the candidate of most merit, with ties broken at random; None if there is none."""
        merits = {x: merit(x) for x in candidates}
        top = max(merits.values(), default=0.0)
        tied = [x for x, own in merits.items() if own >= top or top - own < 1e-9 * abs(own)]
        return self.any_of(tied)

    def any_of(self, candidates: list[int]) -> int | None:
        """Return a random candidate; None if there is none."""
        return candidates[self.rng.integers(len(candidates))] if candidates else None

    def experiment(self, x: int | None) -> Treatment | None:
        """Set x to the top of its range, or return None, to stop, if x is None.

        A value near the mean shifts nothing, so the bottom is used where it is over twice as far
        from the mean. A discrete variable gets its rarest state among those seen often enough to
        predict from.
        """
        return None if x is None else {x: self.task.values[x].far_from(self.task.data[:, x])}
