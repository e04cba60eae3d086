"""Inference: the half of an agent that turns results into a claim, whoever chose them."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property

from causal_env.agent import Result, Task
from causal_env.graphs.partial_dag import Edge, PartialDAG
from causal_env.graphs.readings import Readings
from causal_env.inference.best_guess import guessed_best, reading_shares
from causal_env.inference.estimators.base import Estimator
from causal_env.inference.estimators.by_name import estimator_for
from causal_env.inference.missing_start import learn_missing_start

_JOINT = "an experiment with several targets, which was paid for all the same"


class Inference(ABC):
    """Keeps `graph`, the claim, up to date in place.

    Parameters
    ----------
    graph
        The starting graph.
    estimator
        An estimator's name, or ``"auto"``.

    Attributes
    ----------
    needs_essential_graph
        Whether it learns one where no graph is given.
    reads_y_alone
        Whether it ignores the other variables of a full readout.
    start
        The graph that it began with: the one given, or the one learned.
    unused
        How many experiments it could not use.
    """

    needs_essential_graph = True
    reads_y_alone = False

    def __init__(self, task: Task, graph: PartialDAG, estimator: str = "auto") -> None:
        self.task, self.graph, self._estimator_name = task, graph, estimator
        self.unused = 0
        if self.needs_essential_graph:
            learn_missing_start(task, graph)
        self.start = graph.copy()

    @property
    def working_graph(self) -> PartialDAG:
        """The graph to choose on: an essential graph, with the edges oriented since."""
        return self.graph

    @cached_property
    def readings(self) -> Readings:
        """What Y can tell within the equivalence class of `working_graph`."""
        return Readings(self.start, self.task.response)

    @cached_property
    def estimator(self) -> Estimator:
        """Predicts experiments from the observations."""
        return estimator_for(self.task, self.readings.member, self._estimator_name)

    def update(self, result: Result) -> None:
        """Learn from an experiment. Readings say nothing about several targets at once."""
        if len(result.do) > 1:
            self.unused += 1
            warnings.warn(self.complaint(_JOINT), stacklevel=2)
        elif len(result.y):
            self.learn(int(*result.do), result)

    def notes(self) -> str | None:
        """Say what was paid for and not used, if anything."""
        wasted = [_JOINT] if self.unused else []
        if self.task.readout == "all" and self.reads_y_alone:
            wasted.append("a full readout, and read Y alone")
        return "\n".join(map(self.complaint, wasted)) or None

    def complaint(self, wasted: str) -> str:
        """Say why something was not used."""
        return f'{type(self).__name__} cannot use {wasted}; inference="belief" can'

    @abstractmethod
    def learn(self, x: int, result: Result) -> None:
        """Learn from an experiment on x alone."""

    def edge_probabilities(self) -> Mapping[Edge, float] | None:
        """Return P(a → b) for the edges in doubt, if this inference has probabilities."""
        return None

    def effects(self) -> Mapping[int, float | None]:
        """Estimate each variable's effect on Y by back-door adjustment; None while unidentified."""
        effects: dict[int, float | None] = {}
        for x in range(self.graph.size):
            if x != self.task.response:
                reading, *rivals = self.readings.possible(self.graph, x)
                effects[x] = None if rivals else self.estimator.effect(x, reading)
        return effects

    def recommend(self) -> dict[int, float] | None:
        """Return the intervention that should move Y's mean the furthest, or None if none helps.

        It sets one variable, since readings say nothing about several at once.
        """
        shares = reading_shares(self.readings, self.working_graph, self.task.settable)
        return guessed_best(self.estimator, shares) or None
