"""The base of every goal. The loop, the environment, the store and the report ask only this."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from gymnasium.spaces import Space

from causal_env.agent import Agent, Experiment, Task
from causal_env.arrays import Floats
from causal_env.design.rivals import Floor
from causal_env.goals.claims import Claim, Tally
from causal_env.goals.measure import Measure
from causal_env.graphs.bits import members
from causal_env.graphs.partial_dag import Edge, PartialDAG, named
from causal_env.graphs.readings import counted_causes, open_edges
from causal_env.worlds.world import World, WorldSource

Columns = dict[str, Any]


class Submission(NamedTuple):
    """What is judged at the end.

    Attributes
    ----------
    claim
        None where the diagram is known, so that no edge is open.
    answer
        What the goal asks for, as `Goal.checked` returns it.
    experiments
        All that was bought, in order.
    applied
        For each of those, the value that each target really took in each sample. It can
        be read once.
    """

    claim: Claim | None
    answer: Any
    experiments: Sequence[Experiment]
    applied: Iterable[Mapping[int, Floats]]


@dataclass(frozen=True, eq=False)
class Goal(ABC):
    """One world's goal. A subclass must give `merit_text`, `measures`, `columns` and `judge`.

    Attributes
    ----------
    name
        Its module's name.
    aim
        What an agent is to do, for ``causal-env list``.
    merit_text
        What the first term of the score is, for the report.
    columns
        What it adds to an episode's row, each with its type: int, float, bool, str or list.
    step_columns
        What it adds to each step's row. The report plots the measures among them against cost.
    measures
        What its leaderboards show. The first that has values is plotted against cost.
    agents
        Who plays if a tournament names nobody.
    lab_defaults
        The ``[lab]`` keys whose defaults differ under this goal.
    """

    name: ClassVar[str]
    aim: ClassVar[str] = "earn the most merit"
    merit_text: ClassVar[str]
    columns: ClassVar[Mapping[str, type]]
    step_columns: ClassVar[Mapping[str, type]] = {}
    measures: ClassVar[Sequence[Measure]]
    agents: ClassVar[Sequence[str]] = ()
    lab_defaults: ClassVar[Mapping[str, Any]] = {}

    world: World
    task: Task
    start: PartialDAG

    def __init_subclass__(cls) -> None:
        cls.name = cls.__module__.rpartition(".")[2].replace("_", "-")

    # Before the episode

    @classmethod
    def refusal(cls, worlds: WorldSource, start: str, readout: str) -> str | None:
        """Say why this goal makes no sense in these worlds, under these two ``[lab]`` keys."""
        return None

    @classmethod
    def usual_agents(cls, start: str) -> Sequence[str]:
        """Return who plays from this ``lab.start`` if a tournament names nobody."""
        return cls.agents

    @classmethod
    def briefed(cls, task: Task, world: World, start: PartialDAG) -> Task:
        """Add to a task all that agents may know of this goal."""
        full_cost = task.cost_of_each(cls.priced(task, world, start))
        return replace(task, goal=cls.name, full_cost=full_cost)

    @classmethod
    def priced(cls, task: Task, world: World, start: PartialDAG) -> Collection[int]:
        """Return the variables that the full cost buys once each."""
        return range(start.size)

    @cached_property
    def floor(self) -> Floor | None:
        """The least cost that settles this world, if that is defined."""
        return None

    @cached_property
    def open_edges(self) -> list[Edge]:
        """The true ancestor edges that the starting graph does not show, in their direction."""
        return open_edges(self.world.dag, self.start, self.task.focus)

    @cached_property
    def open_edge_names(self) -> Mapping[Edge, tuple[str, str]]:
        """Each open edge, with the world's own names for its ends."""
        return dict(zip(self.open_edges, named(self.open_edges, self.world.names), strict=True))

    # Judging

    def hand_in(self, agent: Agent) -> Any:
        """Take the answer from an agent that has stopped, or raise `IllegalChoiceError`."""
        return None

    def checked(self, answer: Any) -> Any:
        """Return an answer in the form that `judge` takes, or raise `IllegalChoiceError`."""
        return answer

    @abstractmethod
    def judge(self, submission: Submission) -> tuple[float, Columns]:
        """Return the merit, which is the score before costs, and the values of `columns`."""

    def progress(self, claim: Claim) -> Columns:
        """Return the values of `step_columns` for a claim."""
        return {}

    def unanswered(self) -> Columns:
        """Return the values of those `columns` that a failed episode fills."""
        return {}

    def tally(self, claim: PartialDAG) -> Tally:
        """Sort the open edges by how a claim has them, and list its other errors."""
        tally = Tally([], [], [], self._spurious(claim))
        for a, b in self.open_edges:
            if claim.child_masks[a] >> b & 1:
                tally.recovered.append((a, b))
            elif claim.parent_masks[a] >> b & 1:
                tally.wrong.append((a, b))
            else:
                tally.undecided.append((a, b))
        return tally

    def _spurious(self, claim: PartialDAG) -> list[Edge]:
        """List the edges at Y's ancestors that a claim invents, and the given arrows it loses."""
        truth, errors = self.world.dag, []
        earlier = 0  # so that an edge between two ancestors is counted only at the first
        for a in counted_causes(truth, self.task.focus):
            if invented := claim.neighbour_mask(a) & ~truth.neighbour_mask(a) & ~earlier:
                errors += [(b, a) if claim.points(b, a) else (a, b) for b in members(invented)]
            if lost := truth.child_masks[a] & self.start.child_masks[a] & ~claim.child_masks[a]:
                errors += [(a, b) for b in members(lost)]
            earlier |= 1 << a
        return errors

    # The Gymnasium environment

    @classmethod
    def action_fields(cls, size: int, slots: int) -> dict[str, Space[Any]]:
        """Return the fields of an action that hold the answer."""
        return {}

    @classmethod
    def observation_fields(cls, size: int) -> dict[str, Space[Any]]:
        """Return the fields of an observation that state the question."""
        return {}

    def observed(self, size: int) -> Columns:
        """Fill the `observation_fields`."""
        return {}

    def encode(self, answer: Any, size: int, slots: int) -> Columns:
        """Fill the `action_fields`; None stands for no answer."""
        return {}

    def decode(self, action: Mapping[str, Any]) -> Any:
        """Read the answer that `encode` wrote, or raise `IllegalChoiceError`."""
        return None

    # Narration

    def question(self, names: Sequence[str]) -> str:
        """Say what there is to find, with these names for the variables."""
        return self.merit_text

    def verdict(self, row: Mapping[str, Any]) -> str:
        """Sum up an episode's row."""
        return ", ".join(f"{name} {row.get(name)}" for name in self.columns)

    def effects(self, agent: Agent) -> Iterator[tuple[int, float | None, float | None]]:
        """Yield each variable whose effect the agent estimated, that estimate, and the truth."""
        if callable(method := getattr(agent, "effects", None)):
            linear = self.world.model.linear
            for v, effect in method().items():
                yield v, effect, float(linear.effects[v, self.task.response]) if linear else None
