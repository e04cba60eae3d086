"""Users' own measures: functions of the truth and the finished agent, each of which is a column.

Metrics run in the workers, each with a timeout of its own, and not for a failed episode. After one
hangs or crashes, that episode's later metrics are empty too.
"""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from causal_env.agent import Agent, Task
from causal_env.arrays import Floats
from causal_env.catalog import file_in_spec, imported
from causal_env.errors import InputError, unknown
from causal_env.files import UserFile
from causal_env.lab.episode_setup import Setup
from causal_env.tournament.storage.columns import ENDINGS, taken_names
from causal_env.usercode import pickling
from causal_env.usercode.imports import run_file
from causal_env.usercode.object_fingerprints import object_fingerprint

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True, eq=False)
class Truth:
    """What the lab hid from the agent. Variables are positions, as the agent knew them.

    Attributes
    ----------
    graph
        The true directed graph.
    effects
        Each variable's total effect on the response, per unit, with 0 for the response itself.
        None if the world is not linear.
    """

    graph: nx.DiGraph[int]
    response: int
    effects: Floats | None


@dataclass(frozen=True, eq=False)
class FinishedEpisode:
    """What a metric is given, once the agent has stopped and was scored.

    Attributes
    ----------
    row
        The episode's row of the results, without the metrics.

    Examples
    --------
    >>> def missed_parents(episode):
    ...     y = episode.truth.response
    ...     parents = set(episode.truth.graph.predecessors(y))
    ...     return len(parents - set(episode.agent.graph.parents(y)))
    """

    truth: Truth
    agent: Agent
    task: Task
    row: dict[str, Any]


MetricFunction = Callable[[FinishedEpisode], Any]


@dataclass(frozen=True)
class Metric:
    """A named function, as data that any worker can `load`.

    Attributes
    ----------
    file, pickled
        The file that defines it or, if it came as a function or from a module, its pickle.
    fingerprint
        Of the function and all that it refers to, so that an agent in the same file may change.
    """

    name: str
    file: UserFile | None
    pickled: bytes = field(repr=False)
    fingerprint: str

    def load(self) -> MetricFunction:
        """Load the function in this process."""
        if self.file:
            return cast(MetricFunction, getattr(run_file(self.file), self.name))
        return cast(MetricFunction, pickling.received(self.pickled, f"metric {self.name!r}"))


def as_metric(given: str | MetricFunction, folder: Path = Path()) -> Metric:
    """Load a function, or a spec whose file is found from `folder`."""
    file = None
    if isinstance(given, str):
        name, file, function = _found(given, folder)
    else:
        name, function = getattr(given, "__name__", ""), given
    if not name.isidentifier():
        raise InputError(
            f"a metric's column is named after its function, and {given!r:.60} has no name; "
            "write it with def"
        )
    try:
        inspect.signature(function).bind("episode")
    except (TypeError, ValueError):
        raise InputError(
            f"metric {name!r}: it must be a function of one argument, the finished episode"
        ) from None
    pickled = b"" if file else pickling.to_send(function, [function.__module__], f"metric {name!r}")
    return Metric(name, file, pickled, object_fingerprint(function))


def _found(spec: str, folder: Path) -> tuple[str, UserFile | None, Any]:
    place, _, name = spec.rpartition(":")
    if not place or not name.isidentifier():
        raise InputError(f"metric {spec!r}: give ./file.py:function or package.module:function")
    file = UserFile.read(folder / path) if (path := file_in_spec(spec)) else None
    module = run_file(file) if file else imported(place, f"metric {spec!r}")
    if not hasattr(module, name):
        functions = [key for key, value in vars(module).items() if inspect.isfunction(value)]
        raise InputError(f"metric {spec!r}: {unknown('function', name, functions)}")
    return name, file, getattr(module, name)


def check_names(metrics: Sequence[Metric], goals: Sequence[str]) -> None:
    """Refuse a name that a table has already. SQLite's names ignore case."""
    taken = {name.casefold(): name for name in taken_names(goals)}
    for metric in metrics:
        own = {(metric.name + end).casefold(): metric.name + end for end in ENDINGS}
        if clashes := sorted(own.keys() & taken.keys()):
            raise InputError(
                f"metric {metric.name!r}: the results have a column {taken[clashes[0]]!r} "
                "already; rename the function"
            )
        taken |= own


def finished(setup: Setup, agent: Agent, row: dict[str, Any]) -> FinishedEpisode:
    """Make a metric's argument, whose parts it may change without harm to the world."""
    world, effects = setup.world, None
    if linear := world.model.linear:
        effects = linear.effects[:, world.response].copy()
        effects[world.response] = 0
    truth = Truth(world.dag.to_networkx(), world.response, effects)
    return FinishedEpisode(truth, agent, setup.task.private(), dict(row))


def as_number(returned: object) -> float | None:
    """Check what a metric returned. None and NaN say that this episode has no value."""
    if isinstance(returned, np.ndarray | np.generic) and returned.size == 1:
        returned = returned.item()
    if returned is None:
        return None
    if not isinstance(returned, Real) or math.isinf(returned):
        raise InputError(f"it returned {returned!r:.60}; return a finite number, or None")
    return None if math.isnan(returned) else float(returned)
