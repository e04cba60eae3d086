"""A model's episode: a session whose variables go by name, and which is shown as plain data."""

import math
import secrets
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from causal_env.agent import Result, States, Treatment, Varied
from causal_env.agent.experiment import WORDS
from causal_env.errors import IllegalChoiceError, unknown
from causal_env.graphs.partial_dag import Edge, named
from causal_env.inference.belief.belief import Belief, confidence_for
from causal_env.lab.episode_setup import Setup
from causal_env.lab.rows import LONGEST_NOTES, Log
from causal_env.lab.session import Session
from causal_env.tournament.storage.records import sketch_json
from causal_env.wording import without_middle

Answer = dict[str, Any]

_MOST_GROUPS = 12


class Visit(Session):
    """One episode that is played through tools. Only `sketch` and `rows` tell the truth.

    Attributes
    ----------
    handle
        What the model calls the episode. It is random, so it says nothing of the world.
    calls
        Each call with its reply, as text.
    is_void
        Whether the lab has failed in it, so that it does not count.
    """

    def __init__(self, setup: Setup, assisted: bool) -> None:
        super().__init__(setup, keep_notebook=True)
        self.handle = secrets.token_hex(4)
        self.sketch = sketch_json(setup)
        self.calls: list[str] = []
        self.is_void = False
        self._believed = 0
        if assisted:
            confidence = confidence_for(self.task)
            self._belief = Belief(self.task, setup.start.copy(), confidence=confidence)

    def position(self, name: str) -> int:
        """Return a variable's position."""
        if name not in self.task.names:
            raise IllegalChoiceError(unknown("variable", name, self.task.names))
        return self.task.names.index(name)

    def positions(self, names: Iterable[str] | None) -> list[int]:
        """Return the positions of some variables, each once, or else of all."""
        return [self.position(name) for name in dict.fromkeys(names or self.task.names)]

    def variable(self, v: int) -> Answer:
        """Describe what a variable costs, and what it may be set to."""
        task, allowed = self.task, self.task.values[v]
        told: Answer = {"name": task.names[v], "cost": task.costs[v]}
        told |= {"states": allowed} if isinstance(allowed, States) else allowed._asdict()
        if task.stock and task.stock[v] < math.inf:
            told["most_purchases"] = task.stock[v]
        return told

    def graph(self, variables: Iterable[int]) -> Answer:
        """List the starting graph's edges at these variables."""
        start, wanted = self.setup.start, set(variables)
        kinds: dict[str, Iterable[Edge]] = {
            "arrows": start.directed_edges(),
            "undirected": start.undirected_edges(),
        }
        if self.task.diagram:
            kinds["confounded"] = self.task.diagram.bidirected
        return {
            kind: named(filter(wanted.intersection, edges), self.task.names)
            for kind, edges in kinds.items()
        }

    def settings(self, do: Treatment) -> Answer:
        """Write what is set as the tools take it."""
        return {self.task.names[v]: WORDS[x] if isinstance(x, Varied) else x for v, x in do.items()}

    def summary(self, number: int) -> Answer:
        """Say what an experiment set, and what the response did. The first is number 1."""
        result, known = self.notebook[number - 1], self.task.values_known
        do = result.do if known else dict.fromkeys(result.do, math.nan)
        y = pd.Series(result.y)
        told = {"experiment": number, **self._response(do, y)}
        groups: Any = y.groupby(pd.MultiIndex.from_arrays(list(result.assigned.values())))
        if known and 1 < groups.ngroups <= _MOST_GROUPS:
            told["by_value"] = [
                self._response(dict(zip(result.assigned, values, strict=True)), part)
                for values, part in groups
            ]
        return told

    def _response(self, do: Treatment, y: "pd.Series[float]") -> Answer:
        told: Answer = {"do": self.settings(do), "mean": y.mean(), "sd": y.std(), "count": len(y)}
        if isinstance(states := self.task.values[self.task.response], States):
            told["state_counts"] = [np.count_nonzero(y == state) for state in states]
        return told

    def table(self, experiment: int | None, names: list[str] | None) -> pd.DataFrame:
        """Return some columns of the observations or of an experiment, or else all that it has."""
        if experiment is None:
            table = pd.DataFrame(self.task.data, columns=self.task.names, copy=False)
        elif experiment <= self.purchases:
            table = self._measured(self.notebook[experiment - 1])
        else:
            raise IllegalChoiceError(f"there is no experiment {experiment}; `status` lists yours")
        if not names:
            return table
        wanted = [self.task.names[v] for v in self.positions(names)]
        if not set(wanted) <= set(table):
            raise IllegalChoiceError(f"that experiment has only {', '.join(table.columns)}")
        return table[wanted]

    def _measured(self, result: Result) -> pd.DataFrame:
        task = self.task
        if result.data is not None:
            return pd.DataFrame(result.data, columns=task.names, copy=False)
        columns = dict(result.assigned) if task.values_known else {}
        columns[task.response] = result.y
        return pd.DataFrame({task.names[v]: values for v, values in columns.items()})

    def belief(self) -> Belief:
        """Return the belief that the agent ``bayes`` would have, if the model is assisted."""
        for result in self.notebook[self._believed :]:
            self._belief.update(result)
        self._believed = self.purchases
        return self._belief

    def rows(self) -> Log:
        """Return the episode's rows as they stand, with no player's name yet."""
        log = self.log("")
        log.episode.update(
            ending="submitted" if self.ended else "abandoned",
            tool_calls=len(self.calls),
            transcript=without_middle("\n\n".join(self.calls), LONGEST_NOTES),
        )
        return log
