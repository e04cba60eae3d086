"""Give the belief a lab's whole record, and drop any assumption that the results refute."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from causal_env.advice.experiments import doses_of
from causal_env.advice.observations import Observations
from causal_env.advice.starting_graph import Drawn, knowledge_of, unexplained_by
from causal_env.agent import Result, Task
from causal_env.arrays import Floats
from causal_env.discovery.learning import MAX_LEARNED_VARIABLES
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.inference.belief import Belief
from causal_env.inference.belief.effect import Effect
from causal_env.inference.belief.sampled import SampledPosterior
from causal_env.inference.models.conditions import Conditions, unknown_conditions
from causal_env.inference.models.linear import LinearModel
from causal_env.inference.models.spoiling import MeasurementError, Misfit, UnlabelledBatches

IDENTIFIED_ABOVE = 0.9
"""The probability above which a cause, or an edge's direction, counts as known."""

_UNEXPLAINED = Conditions(stray=30.0, freedom=0.1, prior=0.02)
"""Results that could be anything. This wins only if no graph comes close to them."""
_TWO_STATE_MISFIT = 0.15
"""A probability cannot follow a straight line for long."""
_WEAKEST_DOSE, _SURE_SDS, _COMPARED = 0.5, 3.0, 15


class Believed(NamedTuple):
    """The belief, with what it `kept` of the user's graph, and what it `gave_up`, in words.

    Several models predict for the hypotheses of its `posterior`. `observed` knows no experiment.
    The first of the `models` is the belief's own. Unless the lab is ideal, a second takes the
    `results` at face value, whatever the observations say.
    """

    belief: Belief
    seen: Observations
    kept: Drawn
    results: Sequence[Result]
    posterior: SampledPosterior
    observed: LinearModel
    models: list[LinearModel]
    gave_up: str = ""

    def refutes(self, x: int) -> bool:
        """Tell whether x's experiments surely differ from the observations, even at a weak dose."""
        if len(self.models) < 2 or not len(doses_of(x, self.results)):
            return False
        low, high = self.seen.at(x).ends
        steps = np.array([[-1.0, 1, 0], [0, -1, 1], [-1, 0, 1]])  # among x's ends and its middle
        asked = self.posterior.population.spread(_COMPARED), x, np.linspace(low, high, 3), steps
        expected, _ = self.observed.contrasts(*asked)
        found, sds = self.models[1].contrasts(*asked)
        nearest = found.clip(*np.sort([_WEAKEST_DOSE * expected, expected], axis=0))
        return bool(np.median(abs(found - nearest) / sds, axis=0).max() > _SURE_SDS)


def widest(answers: Floats) -> tuple[float, float, float]:
    """Return an estimate and an interval, given each model's means and sds.

    The interval holds those of all. The estimate is the first's, as far as the last's allows.
    """
    effects = [Effect.of_mixture(m, sds, np.ones(len(m)), "observations") for m, sds in answers]
    estimate = float(np.clip(effects[0].estimate, effects[-1].low, effects[-1].high))
    return estimate, min(e.low for e in effects), max(e.high for e in effects)


def believe(task: Task, seen: Observations, drawn: Drawn, results: Sequence[Result]) -> Believed:
    """Return the belief with the most assumptions under which some graph explains the results."""
    first = _believed(task, seen, drawn, results, task.ideal)
    if drawn.complete and (pairs := unexplained_by(first.belief.working_graph, seen)):
        drawn = replace(drawn, unexplained=pairs)
        first = _believed(task, seen, drawn, results, task.ideal)
    if _explains(first.belief):
        return first
    for kept, change in _retreats(task, drawn):
        if _explains((later := _believed(task, seen, kept, results, ideal=False)).belief):
            return later._replace(gave_up=f"the advice now {change}")
    if _chance_of_anything(first.belief) < 0.5:
        return first
    return first._replace(results=(), models=first.models[:1], gave_up="they tell nothing yet")


def _retreats(task: Task, drawn: Drawn) -> Iterator[tuple[Drawn, str]]:
    """Yield ever less of the user's graph to keep, each with the words for what is given up."""
    if task.ideal:
        yield drawn, "allows for batch effects, weak doses and hidden causes, despite --ideal"
    if drawn.complete and len(task.names) <= MAX_LEARNED_VARIABLES:
        yield Drawn(drawn.arrows, drawn.joined), "allows for edges that your graph lacks"
        if drawn.arrows:
            yield Drawn(), "doubts the arrows of your graph, and weighs every graph"


def _explains(belief: Belief) -> bool:
    """Return whether the graphs fit the results, and not only by effects off the targets."""
    on_target = sum(p for lab, p in belief.condition_probabilities() if not lab.off_target)
    return _chance_of_anything(belief) < on_target / 2 and on_target > 0.01


def _chance_of_anything(belief: Belief) -> float:
    return sum(p for lab, p in belief.condition_probabilities() if lab.stray)


def _believed(
    task: Task, seen: Observations, drawn: Drawn, results: Sequence[Result], ideal: bool
) -> Believed:
    known = knowledge_of(drawn, seen)
    conditions = [*([Conditions()] if ideal else unknown_conditions()), _UNEXPLAINED]
    if len(seen.at(task.response).levels) == 2:  # its variance follows from its mean
        least = 0 if ideal else _TWO_STATE_MISFIT
        conditions = [lab._replace(freedom=0, misfit=max(lab.misfit, least)) for lab in conditions]
    belief = Belief(
        replace(task, may_be_confounded=not ideal),
        PartialDAG.from_edges(len(task.names), known.arrows, known.joined),
        confidence=IDENTIFIED_ABOVE,
        known=known,
        conditions=conditions,
        spoilers=[] if ideal else [MeasurementError(), UnlabelledBatches(), Misfit()],
    )
    posterior = belief.posterior
    assert isinstance(posterior, SampledPosterior) and isinstance(posterior.model, LinearModel)
    observed = posterior.model
    if results:
        belief.update(*results)
    models = [posterior.model]
    if results and not ideal:
        of_y_alone = [replace(result, data=None) for result in results]
        models.append(observed.at_face_value().after(of_y_alone, posterior.population))
    return Believed(belief, seen, drawn, results, posterior, observed, models)
