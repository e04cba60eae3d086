"""``kind = "replay"``: real measurements, dealt out like a deck of cards.

Each episode shuffles the rows of every condition once. Observations and experiments then take rows
from the top, so none is served twice, and all agents meet the same ones.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, NamedTuple, Self

import numpy as np
import pydantic

from causal_env.agent import Range, States
from causal_env.arrays import Floats, Integers
from causal_env.errors import InputError, unknown
from causal_env.files import UserFile
from causal_env.formats.graph import MatrixDirection
from causal_env.formats.names import fold, matcher
from causal_env.formats.table import Table
from causal_env.worlds.sources.measurements import MeasuredSource, read_columns, read_dag
from causal_env.worlds.sources.named_model import KEPT_MODELS, NamedModel, check_varies, position
from causal_env.worlds.sources.table_extract import TableExtract, WholeTable, extract_of, open_table
from causal_env.worlds.world import Model, Request, Samples, World

_USUALLY_OBSERVED = ("", "none", "obs", "observed", "observational", "control", "baseline")
_OBSERVED, _IGNORED = -1, -2


@dataclass(frozen=True, eq=False)
class Replay(Model):
    """Rows of measurements, in the order in which they are served.

    Attributes
    ----------
    conditions
        For each variable that was set, the rows in which it was.
    states
        How many states each variable has, if the data is discrete.
    """

    observed: Floats
    conditions: Mapping[int, Floats]
    values_known: bool
    states: tuple[int, ...] = ()

    def shuffled(self, rng: np.random.Generator) -> Self:
        """Deal the rows in a new order."""
        conditions = {v: rng.permutation(rows) for v, rows in self.conditions.items()}
        return replace(self, observed=rng.permutation(self.observed), conditions=conditions)

    def observe(self, count: int, rng: np.random.Generator, exact: bool = False) -> Floats:
        return self.observed[:count].copy()

    def intervene(self, request: Request) -> Samples:
        [target] = request.assigned
        first = request.repeat * request.count
        rows = self.conditions[target][first : first + request.count].copy()
        values = rows[:, target].copy() if self.values_known else np.full(len(rows), np.nan)
        y = rows[:, request.response].copy()
        return Samples(y, {target: values}, rows if request.full else None)

    def reordered(self, order: Integers) -> Self:
        new = np.argsort(order).tolist()
        return replace(
            self,
            observed=self.observed[:, order],
            conditions={new[v]: rows[:, order] for v, rows in self.conditions.items()},
            states=tuple(self.states[v] for v in order) if self.states else (),
        )

    def allowed_values(self, data: Floats) -> tuple[Range | States, ...]:
        if self.states:
            return tuple(States(range(count)) for count in self.states)
        values = list(super().allowed_values(data))
        if self.values_known:
            for v, rows in self.conditions.items():
                values[v] = Range(float(rows[:, v].min()), float(rows[:, v].max()))
        return tuple(values)

    def stock(self, count: int) -> dict[int, int]:
        variables = range(self.observed.shape[1])
        return {v: math.ceil(len(self.conditions.get(v, ())) / count) for v in variables}


class _Labels(NamedTuple):
    column: str
    targets: tuple[tuple[str, str], ...]
    observed: tuple[str, ...] | None
    ignore: tuple[str, ...]


class ReplayWorlds(MeasuredSource):
    """A table of measurements with a condition column, scored against a graph that is trusted.

    Attributes
    ----------
    condition
        The column whose label says what was set in each row. By default a label is a variable's
        name, or else empty or a word such as ``none`` for an observation.
    targets, observed, ignore
        Other labels: the variable that each sets, those of observations, and those to leave out.
    values
        ``"recorded"`` if a target's own column holds the value that it was set to.
    scale
        How the variables are read: as numbers, their natural logarithms, or discrete states.
    """

    model_config = pydantic.ConfigDict(coerce_numbers_to_str=True)

    condition: str = "condition"
    targets: dict[str, str] = {}  # noqa: RUF012
    observed: tuple[str, ...] | None = None
    ignore: tuple[str, ...] = ()
    values: Literal["unknown", "recorded"] = "unknown"
    scale: Literal["linear", "log", "discrete"] = "linear"

    def read(self, whole: WholeTable) -> tuple[TableExtract, NamedModel]:
        labels = _Labels(self.condition, tuple(self.targets.items()), self.observed, self.ignore)
        return _read(self.graph, self.matrix, whole, labels, self.scale, self.values == "recorded")

    def draw(self, episode: int, rng: np.random.Generator) -> World:
        world = super().draw(episode, rng)
        assert isinstance(world.model, Replay)
        if not world.model.conditions.keys() - {world.response}:
            raise InputError(
                f"{self.data.name}: no condition sets a variable other than the response, so "
                'nothing can be bought; to simulate experiments, use kind = "fitted"'
            )
        return replace(world, model=world.model.shuffled(rng))


@lru_cache(KEPT_MODELS)
def _read(
    graph: UserFile,
    matrix: MatrixDirection | None,
    whole: WholeTable,
    labels: _Labels,
    scale: str,
    values_known: bool,
) -> tuple[TableExtract, NamedModel]:
    names, dag = read_dag(graph, matrix)
    if matcher(names)(labels.column):
        raise InputError(f"condition: {labels.column!r} is a variable; name a column of labels")
    table = open_table(whole, [*names, labels.column])
    targets = _row_targets(table, labels, names)
    if not (targets == _OBSERVED).any():
        raise InputError(
            f"{table.name}: no row is an observation; leave their {labels.column!r} empty, or list "
            "their label under observed"
        )
    # Of an ignored row only the label is read.
    data = np.full((len(table), len(names)), np.nan)
    kept = np.flatnonzero(targets != _IGNORED)
    data[kept] = read_columns(table.with_rows(kept.tolist()), names, scale == "discrete")
    check_varies(table.name, names, data[targets == _OBSERVED])
    cells = np.array(table.text(labels.column, gaps=True))
    extract = extract_of(whole, {labels.column: cells, **dict(zip(names, data.T, strict=True))})
    if scale == "log":
        _check_positive(table, names, data)
        data = np.log(data)
    conditions = {v: data[targets == v] for v in np.unique(targets[kept]).tolist()}
    observed = conditions.pop(_OBSERVED)
    states = tuple(int(last) + 1 for last in data[kept].max(axis=0)) if scale == "discrete" else ()
    return extract, NamedModel(names, dag, Replay(observed, conditions, values_known, states))


def _row_targets(table: Table, labels: _Labels, names: Sequence[str]) -> Integers:
    """Return the variable that each row sets, or `_OBSERVED` or `_IGNORED`."""
    cells = table.text(labels.column, gaps=True)
    stated = [
        *((label, position(name, names, f"targets.{label}")) for label, name in labels.targets),
        *((label, _OBSERVED) for label in labels.observed or ()),
        *((label, _IGNORED) for label in labels.ignore),
    ]
    present = list(dict.fromkeys(cells))
    # A mistyped label would leave its rows in, unnoticed, if theirs is a variable's name.
    for label in labels.ignore:
        if fold(label) not in map(fold, present):
            raise InputError(f"{table.name}: ignore: {unknown('condition', label, present)}")
    meanings: dict[str, int] = {}
    for label, meaning in stated:
        if meanings.setdefault(fold(label), meaning) != meaning:
            raise InputError(f"{label!r} is in two of targets, observed and ignore; keep one")
    variable, targets = matcher(names), {}
    for label in present:
        name = variable(label)
        is_control = labels.observed is None and fold(label) in _USUALLY_OBSERVED
        if fold(label) in meanings:
            targets[label] = meanings[fold(label)]
        elif name and not is_control:
            targets[label] = names.index(name)
        elif is_control and not name:
            targets[label] = _OBSERVED
        else:
            doubt = "could be a variable or an observation" if name else "names no variable"
            raise InputError(
                f"{table.place(cells.index(label), labels.column)}: the condition {label!r} "
                f"{doubt}; list it under targets, observed or ignore"
            )
    return np.array([targets[label] for label in cells], np.intp)


def _check_positive(table: Table, names: Sequence[str], data: Floats) -> None:
    faults = []
    for v in np.flatnonzero((data <= 0).any(axis=0)).tolist():
        row = int((data[:, v] <= 0).argmax())
        problem = f"{table.place(row, names[v])}: {data[row, v]:g} has no logarithm"
        faults.append(InputError(f'{problem}; delete the row, or remove scale = "log"'))
    table.refuse(faults)
