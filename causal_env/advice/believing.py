"""Give the belief a lab's whole record, and drop any assumption that the results refute."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from causal_env.advice.curves import curve_of
from causal_env.advice.effects import IDENTIFIED_ABOVE, chance_of_no_effect
from causal_env.advice.observations import Observations
from causal_env.advice.starting_graph import Drawn, adds_a_collider, contradiction
from causal_env.agent import Result, Task
from causal_env.discovery.learning import MAX_LEARNED_VARIABLES
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.inference.belief.conditions import Conditions, unknown_conditions
from causal_env.inference.belief.curve_posterior import CurvePosterior
from causal_env.inference.belief.curved_belief import CurvedBelief
from causal_env.inference.belief.sampled_setup import estimator_given

_UNEXPLAINED = Conditions(stray=30.0, freedom=2, prior=0.02)
"""Results that could be anything. This wins only if no graph comes close to them."""
_TWO_STATE_MISFIT = 0.15
"""A probability cannot follow a straight line for long."""
_MORE_EDGES = "allows for edges that your graph lacks"
_CHECK = "Check the units, and whether an experiment changed anything else."
_CURVED = (
    "The observations do not look linear. An effect with no curve shown is an average slope; a "
    "logarithm often helps with concentrations."
)


class Believed(NamedTuple):
    """The belief, what it kept of the user's graph, and warnings about what it gave up."""

    belief: CurvedBelief
    kept: Drawn
    warnings: list[str]


def believe(
    task: Task, observations: Observations, drawn: Drawn, results: Sequence[Result]
) -> Believed:
    """Return the belief with the most assumptions under which some graph explains the results."""
    first = _believed(task, observations, drawn, results, task.ideal)
    if drawn.absent and (clash := contradiction(graph := first.belief.working_graph, observations)):
        outcome = "The advice still rests on the graph."
        # A missing edge can fake a collider, and so clear a true cause with confidence.
        if adds_a_collider(graph, first.belief.start) and graph.size <= MAX_LEARNED_VARIABLES:
            drawn, outcome = replace(drawn, absent=()), f"So the advice {_MORE_EDGES}."
            first = _believed(task, observations, drawn, results, task.ideal)
        first.warnings.insert(0, f"{clash} {outcome}")
    if _explains(first.belief):
        return first
    for kept, change in _retreats(task, drawn):
        if _explains((later := _believed(task, observations, kept, results, ideal=False)).belief):
            warning = f"The results fit no candidate graph, so the advice now {change}. {_CHECK}"
            return later._replace(warnings=[warning, *later.warnings])
    warning = (
        "The results fit no candidate graph, even with batch effects and weak doses allowed for, "
        f"so they tell nothing yet. {_CHECK}"
    )
    return first._replace(warnings=[warning, *first.warnings])


def _retreats(task: Task, drawn: Drawn) -> Iterator[tuple[Drawn, str]]:
    """Yield ever less of the user's graph to keep, each with the words for what is given up."""
    if task.ideal:
        yield drawn, "allows for batch effects, weak doses and a hidden cause, despite --ideal"
    if len(task.names) <= MAX_LEARNED_VARIABLES:
        if drawn.absent:
            yield replace(drawn, absent=()), _MORE_EDGES
        if drawn.arrows:
            yield Drawn(), "doubts the arrows of your graph, and weighs every graph"


def _explains(belief: CurvedBelief) -> bool:
    """Return whether the graphs, and each curve, fit the results better than "anything goes"."""
    weighed = [belief.condition_probabilities()]
    weighed += [curve.condition_probabilities() for curve in belief.curves.values()]
    return all(sum(chance for lab, chance in labs if lab.stray) < 0.5 for labs in weighed)


def _believed(
    task: Task, observations: Observations, drawn: Drawn, results: Sequence[Result], ideal: bool
) -> Believed:
    known = observations.knowledge(drawn.arrows, drawn.joined, drawn.absent)
    start = PartialDAG.from_edges(len(task.names), known.arrows, known.joined)
    # A hidden cause of Y and a variable that is not its parent would show in the observations.
    could_be_parents = known.matrices(start.size)[0][:, task.response]
    suspects = [x for x in sorted(observations.targets) if could_be_parents[x]]
    conditions = [*([Conditions()] if ideal else unknown_conditions(suspects)), _UNEXPLAINED]
    two_state = observations.columns[task.names[task.response]].kind == "two-state"
    if two_state:  # its variance follows from its mean
        conditions = [
            each._replace(freedom=0, misfit=max(each.misfit, _TWO_STATE_MISFIT * (not ideal)))
            for each in conditions
        ]

    new_belief = partial(
        CurvedBelief,
        confidence=IDENTIFIED_ABOVE,
        known=known,
        conditions=conditions,
        targets=observations.targets,
    )
    estimator = "linear" if two_state else estimator_given(task, known, np.random.default_rng(0))
    belief = new_belief(task, start.copy(), estimator)
    # A probability levels off by its nature, and its misfit allows for that.
    shows_a_curve = estimator == "linear" and not two_state and belief.curves
    if shows_a_curve or (estimator == "linear" and _hides_a_curve(belief, suspects)):
        estimator = "flexible"
        belief = new_belief(task, start.copy(), estimator)
    if results:
        belief.update(*results)
    return Believed(belief, drawn, [_CURVED] if estimator == "flexible" else [])


def _hides_a_curve(belief: CurvedBelief, variables: Iterable[int]) -> bool:
    """Return whether Y turns as some variable grows, which a belief in lines doubts is a cause."""
    task, chances = belief.task, belief.edge_probabilities()
    causes = {a for (a, b), chance in chances.items() if b == task.response and chance > 0.25}
    doubted = (x for x in variables if chance_of_no_effect(belief, x) > 1 - IDENTIFIED_ABOVE)
    fits = ((x, belief.splines.fit(x, sorted(causes - {x}))) for x in doubted)
    curves = (curve_of(CurvePosterior(task, x, {fit: 1}), 0) for x, fit in fits if fit.curved)
    return any("then" in curve.shape for curve in curves)
