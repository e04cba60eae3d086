"""Comparing a claimed graph with the truth. Every goal logs this where edges start open."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

from causal_env.agent import Agent
from causal_env.errors import IllegalChoiceError
from causal_env.graphs.partial_dag import Edge, PartialDAG

EDGE_COLUMNS: dict[str, type] = {
    "open_edges": int,
    "recovered": int,
    "wrong": int,
    "undecided": int,
    "spurious": int,
    "solved": bool,
}
EDGE_STEP_COLUMNS: dict[str, type] = {
    "recovered": int,
    "wrong": int,
    "recovered_edges": list,
    "wrong_edges": list,
    "undecided_edges": list,
    "spurious_edges": list,
    "probabilities": list,
    "confounding": list,
}

_NUMBER = (float, Real)  # the plain type first, since the abstract one is slow to check


@dataclass(frozen=True)
class Claim:
    """A graph and, if the agent has any, the probabilities of directions and of hidden causes."""

    graph: PartialDAG
    probabilities: Mapping[Edge, float] | None = None
    confounding: Mapping[Edge, float] | None = None

    @classmethod
    def of(cls, agent: Agent) -> Self:
        """Take an agent's claim as it stands."""
        if not hasattr(agent, "graph"):
            raise IllegalChoiceError("reset() must call super().reset(task, graph, rng)")
        probabilities = dict(agent.edge_probabilities() or {})
        confounding = dict(agent.confounding_probabilities() or {})
        return cls(agent.graph, probabilities, confounding)

    def checked(self, size: int) -> Self:
        """Return it if it is about this many variables, or raise `IllegalChoiceError`."""
        if not isinstance(self.graph, PartialDAG) or self.graph.size != size:
            raise IllegalChoiceError("self.graph must stay a PartialDAG over the task's variables")
        _check_probabilities("edge_probabilities()", self.probabilities or {}, size)
        _check_probabilities("confounding_probabilities()", self.confounding or {}, size)
        for a, b in self.confounding or ():
            if a >= b:
                raise IllegalChoiceError(
                    f"confounding_probabilities() gave the pair {(a, b)}; put the smaller one first"
                )
        return self

    def chances(self) -> dict[Edge, float]:
        """Return P(a → b), which is 0 for the directions that are left out.

        One with no probability counts as the graph has it: 1, 0, or a half if it is undirected.
        """
        chances = dict.fromkeys(self.graph.directed_edges(), 1.0)
        for a, b in self.graph.undirected_edges():
            chances[a, b] = chances[b, a] = 0.5
        given = (self.probabilities or {}).items()
        return chances | {(int(a), int(b)): p for (a, b), p in given if a != b}


def _check_probabilities(source: str, probabilities: Mapping[Edge, float], size: int) -> None:
    positions = range(size)
    for (a, b), p in probabilities.items():
        if not (isinstance(p, _NUMBER) and 0 <= p <= 1 and a in positions and b in positions):
            raise IllegalChoiceError(
                f"{source} gave {p!r} for {(a, b)}; map pairs of positions to numbers from 0 to 1"
            )


@dataclass(frozen=True)
class Tally:
    """A claim's open edges, each in its true direction, and its other errors."""

    recovered: list[Edge]
    wrong: list[Edge]
    undecided: list[Edge]
    spurious: list[Edge]

    @property
    def solved(self) -> bool:
        """Whether every open edge is recovered, and nothing is spurious."""
        return not (self.wrong or self.undecided or self.spurious)

    def counts(self) -> dict[str, Any]:
        """Return the columns of an episode's row."""
        return {
            "open_edges": len(self.recovered) + len(self.wrong) + len(self.undecided),
            "recovered": len(self.recovered),
            "wrong": len(self.wrong),
            "undecided": len(self.undecided),
            "spurious": len(self.spurious),
            "solved": self.solved,
        }
