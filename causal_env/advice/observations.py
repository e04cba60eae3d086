"""A lab's observations, as a table of numbers on which every regression has an answer."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd

from causal_env.advice.column_kinds import read_column
from causal_env.advice.columns import Column, advised_range
from causal_env.advice.sifting import Sieve
from causal_env.agent import Range
from causal_env.arrays import Floats, frozen
from causal_env.discovery.collinearity import redundant_columns
from causal_env.errors import InputError, LimitError, unknown
from causal_env.files import UserFile
from causal_env.formats.frames import frame_table
from causal_env.formats.graph import GraphFile
from causal_env.formats.labels import label_key
from causal_env.formats.names import matcher
from causal_env.formats.table import TRUTH_VALUES, Table, read_table
from causal_env.graphs.partial_dag import Edge
from causal_env.inference.belief.knowledge import Knowledge
from causal_env.wording import some

TableSource = pd.DataFrame | str | Path
Pair = tuple[str, str]

MAX_COLUMNS = 500
SPARE_ROWS = 10
"""How many more rows than columns a table needs."""

_NEARLY_COLLINEAR = 1e-3


def table_from(source: TableSource, role: str, expect: Iterable[str | Sequence[str]]) -> Table:
    """Read a path, or take a DataFrame, which messages then call by its role."""
    if isinstance(source, pd.DataFrame):
        return frame_table(source, role, expect)
    return read_table(user_file(source, role), expect)


def user_file(path: object, role: str) -> UserFile:
    """Read a table's file."""
    if not isinstance(path, str | Path):
        raise InputError(f"{role}: give a DataFrame or a path, not a {type(path).__name__}")
    return UserFile.read(path)


@dataclass(frozen=True, eq=False)
class Observations:
    """The table of observations, in an order that does not depend on the file's.

    A belief knows the columns of `data` by position. A category takes several positions, and any
    other variable one. `knowledge` and `by_name` translate edges from names to positions and back.

    Attributes
    ----------
    name
        What messages call the file.
    columns
        The variables by name, in the file's order.
    variables
        The variable at each position.
    left_out
        The file's other columns.
    notes
        What was left out or adjusted for, and why.
    """

    name: str
    columns: Mapping[str, Column]
    variables: tuple[str, ...]
    response: int
    data: Floats = field(repr=False)
    left_out: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @cached_property
    def names(self) -> tuple[str, ...]:
        """A name of its own for each position. A variable's first position has the plain name."""
        nth = (x - self.variables.index(name) for x, name in enumerate(self.variables))
        return tuple(f"{v} [{n + 1}]" if n else v for v, n in zip(self.variables, nth, strict=True))

    @property
    def header(self) -> tuple[str, ...]:
        """The response and the possible targets, in the file's order."""
        return tuple(name for name, column in self.columns.items() if column.settable)

    @property
    def targets(self) -> tuple[int, ...]:
        """The positions that may be advised, and that have an effect to report."""
        return tuple(x for x in map(self.variables.index, self.header) if x != self.response)

    @property
    def counted_state(self) -> str | None:
        """The state that counts as 1, if the response is two words, or 0 and 1."""
        column = self.columns[self.variables[self.response]]
        if column.labels:
            return column.labels[1]
        return "1" if column.levels.tolist() == [0, 1] else None

    @cached_property
    def positions(self) -> Mapping[str, list[int]]:
        """Each variable's positions."""
        positions: dict[str, list[int]] = {name: [] for name in self.columns}
        for x, name in enumerate(self.variables):
            positions[name].append(x)
        return positions

    def ranges(self) -> tuple[Range, ...]:
        """Return the two values that each position may be advised to take."""
        return tuple(map(advised_range, self.data.T))

    def shown(self, x: int, value: float) -> float | str:
        """Give a target's or the response's value as the lab writes it, such as ``"KO"``."""
        return self.columns[self.variables[x]].shown(value)

    def read(
        self, name: str, table: Table, column: str, words: Mapping[str, float] | None = None
    ) -> Floats:
        """Read a variable's values from a column of another table, labels and `words` included."""
        known = self.columns[name]
        if not known.labels:
            return table.numbers(column, {**(words or {}), **TRUTH_VALUES})
        meant = {**(words or {}), **known.words}
        if known.words.keys() == {"no", "yes"}:
            meant |= {"0": 0.0, "1": 1.0, "0.0": 0.0, "1.0": 1.0}
        keys = list(map(label_key, cells := table.text(column)))
        for row in (row for row, key in enumerate(keys) if key not in meant):
            raise InputError(
                f"{table.place(row, column)}: in {self.name}, {name} is never {cells[row][:60]!r}; "
                f"write one of: {some([*known.labels, *(words or ())], 14)}"
            )
        return np.array([meant[key] for key in keys], float)

    def knowledge(
        self,
        arrows: Collection[Pair] = (),
        joined: Collection[Pair] = (),
        absent: Collection[Pair] = (),
    ) -> Knowledge:
        """Give what is known of pairs of variables, and what their kinds imply, by position.

        Nothing causes a category or a date, unless one of the `arrows` says so. A category points
        to every variable from which it is not `absent`: left to the data, its effect would be split
        among its positions, and so be missed. Those positions are all joined, so that they never
        count as a collider.
        """
        unjoined, caused = set(absent), {b for _, b in arrows}
        adjusted = sorted(self.columns.keys() - self.header)
        roots = [n for n in adjusted if n not in caused and self.columns[n].kind == "category"]
        # Between two roots only the association matters, so either direction will do.
        order = [*roots, *sorted(self.columns.keys() - roots)]
        outward = [(a, b) for place, a in enumerate(roots) for b in order[place + 1 :]]
        drawn = {*arrows, *(p for p in outward if unjoined.isdisjoint([p, p[::-1]]))}
        inward = {(a, b) for a in self.header for b in adjusted} - drawn
        within = [pair for name in adjusted for pair in combinations(self.positions[name], 2)]
        return Knowledge(
            [*self._edges(drawn), *within], *map(self._edges, (joined, absent, inward))
        )

    def by_name(
        self, probabilities: Mapping[Edge, float], drawn: Collection[Pair] = ()
    ) -> dict[Pair, float]:
        """Turn edges between positions into edges between variables.

        A category or a date is only adjusted for. So of its edges, only those count that the user
        has `drawn`, either way round.
        """
        named: dict[Pair, float] = {}
        settable, given = set(self.header), set(map(frozenset, drawn))
        for (a, b), probability in sorted(probabilities.items()):
            pair = self.variables[a], self.variables[b]
            if settable.issuperset(pair) or frozenset(pair) in given:
                named[pair] = max(probability, named.get(pair, 0.0))
        return named

    def warnings(self) -> list[str]:
        """Say what was left out or adjusted for, and which columns nearly repeat others."""
        unexplained = 1 / np.linalg.inv(np.corrcoef(self.data.T)).diagonal()
        close = (self.variables[x] for x in np.flatnonzero(unexplained < _NEARLY_COLLINEAR))
        if not (twins := [name for name in close if self.columns[name].settable]):
            return list(self.notes)
        return [
            *self.notes,
            f"Other columns explain over {1 - _NEARLY_COLLINEAR:.1%} of each of {some(twins)}. If "
            "one is computed from others, as a rounded total or another unit is, leave it out with "
            "--ignore.",
        ]

    def _edges(self, pairs: Collection[Pair]) -> list[Edge]:
        return [e for a, b in pairs for e in product(self.positions[a], self.positions[b])]


def read_observations(
    source: TableSource,
    response: str,
    graph: GraphFile | None = None,
    ignore: str | Iterable[str] = (),
) -> Observations:
    """Read the graph's variables and the response or, with no graph, every useful column."""
    table = table_from(source, "data", expect=[response])
    response = table.column(response)
    needed = {response, *(_columns_of(graph, table) if graph else ())}
    ignored = _ignored(table, ignore, response, needed)
    read = [n for n in table.columns if n in needed or not (graph or n in ignored)]
    if len(read) > MAX_COLUMNS:
        raise LimitError(f"{table.name}: it has {len(read)} columns; the limit is {MAX_COLUMNS}")
    columns, faults = table.read_each(read, lambda n: read_column(table, n, response=n == response))
    table.refuse([*faults, *_unusable(table, [columns[n] for n in columns if n in needed])])

    sieve = Sieve(table, columns, needed)
    require_rows = partial(_require_rows, sieve, response, graph.name if graph else table.name)
    if len(table) <= SPARE_ROWS:
        require_rows()
    sieve.drop_useless_columns()
    amounts = {n: c.values for n, c in sieve.columns.items() if c.kind == "amount"}
    table.refuse_summaries(amounts)
    sieve.drop_gaps()
    require_rows()
    sieve.drop_wild_values()
    sieve.drop_useless_columns()
    table.refuse([*_unusable(table, sieve.columns.values())])
    require_rows()
    sieve.settle_kinds(response)
    sieve.drop_groupings()
    require_rows()
    table.refuse([*_redundant(sieve)])

    variables, data = _numbers([sieve.columns[name] for name in sorted(sieve.columns)])
    # Sorting forgets the file's order, and shuffling makes any part of the rows a fair sample.
    as_bytes = data.view(f"V{data[0].nbytes}").ravel()
    order = np.random.default_rng(0).permutation(np.argsort(as_bytes))
    unread = [name for name in table.columns if name not in read and name not in ignored]
    notes = [f"Not in the graph, and so not read: {some(unread)}."] if unread else []
    return Observations(
        table.name,
        {name: replace(c, values=frozen(c.values[order])) for name, c in sieve.columns.items()},
        variables,
        variables.index(response),
        frozen(data[order]),
        tuple(name for name in table.columns if name not in sieve.columns),
        (*notes, *sieve.losses(), *sieve.adjustments()),
    )


def _columns_of(graph: GraphFile, table: Table) -> list[str]:
    match = matcher(table.columns)
    measured = [node for node in graph.nodes if node not in graph.latent]
    if absent := [unknown("variable", n, table.columns) for n in measured if not match(n)]:
        listed = absent[0] if len(absent) == 1 else "\n  " + "\n  ".join(absent)
        raise InputError(f"{graph.name}: each variable needs a column in {table.name}: {listed}")
    return list(filter(None, map(match, graph.nodes)))


def _ignored(
    table: Table, ignore: str | Iterable[str], response: str, needed: Collection[str]
) -> set[str]:
    if isinstance(ignore, str):
        ignore = [ignore] if table.find(ignore) else filter(None, map(str.strip, ignore.split(",")))
    ignored = set()
    for typed in map(str, ignore):
        if (name := table.find(typed)) is None:
            raise InputError(f"{table.name}: to ignore: {unknown('column', typed, table.columns)}")
        if name in needed:
            role = "the response" if name == response else "in the graph"
            raise InputError(f"{table.name}: column {name!r} is {role}, so it cannot be ignored")
        ignored.add(name)
    return ignored


def _unusable(table: Table, columns: Iterable[Column]) -> Iterator[InputError]:
    for column in columns if len(table) > 1 else ():
        place = f"{table.name}: column {column.name!r}"
        if not len(column.levels):
            yield InputError(f"{place} is empty; fill it in")
        elif len(column.levels) == 1:
            yield InputError(f"{place} has the same value in every row; add rows where it varies")
        elif column.kind == "identifier" and column.labels:
            yield InputError(
                f"{place} holds {len(column.labels)} different words, too many for a category; "
                "write numbers, or take it out of the graph"
            )


def _require_rows(sieve: Sieve, response: str, source: str) -> None:
    columns, told = sieve.columns.values(), "".join(f"\n  {note}" for note in sieve.losses())
    if len(sieve.rows) > SPARE_ROWS and sum(column.settable for column in columns) < 2:
        raise InputError(
            f"{source}: {response!r} is the only variable; add its possible causes{told}"
        )
    width = sum(len(c.levels) - 1 if c.kind == "category" else 1 for c in columns)
    if len(sieve.rows) < (fewest := max(width, 2) + SPARE_ROWS):
        raise InputError(
            f"{sieve.table.name}: too few rows: column {response!r} has {len(sieve.rows)} values, "
            f"and relating these columns takes at least {fewest}; add observations, or leave "
            f"columns out with --ignore{told}"
        )


def _numbers(columns: Sequence[Column]) -> tuple[tuple[str, ...], Floats]:
    """Return the variable at each position, and the numeric table."""
    blocks = {column.name: column.encoded(column.values) for column in columns}
    variables = tuple(name for name, block in blocks.items() for _ in block.T)
    return variables, np.ascontiguousarray(np.column_stack(list(blocks.values())))


def _redundant(sieve: Sieve) -> Iterator[InputError]:
    """Refuse columns that others fix, but leave out a category or date that repeats another."""
    finest_first = sorted(
        sieve.columns.values(),
        key=lambda c: (c.settable, c.kind == "date", -len(c.levels) * (not c.settable), c.name),
    )
    variables, data = _numbers(finest_first)
    fixed = {variables[x]: sources for x, sources in redundant_columns(data).items()}
    for name, sources in fixed.items():
        others = list(dict.fromkeys(variables[x] for x in sources if variables[x] != name))
        if not (sieve.columns[name].settable or name in sieve.needed):
            sieve.leave_out(name, f"for repeating {some(others)}")
            continue
        fault = f"is an exact linear function of {', '.join(map(repr, others))}"
        if not all(sieve.columns[other].settable for other in others):
            fault = (
                f"is fixed by {', '.join(map(repr, others))}, so their effects cannot be told apart"
            )
        yield InputError(
            f"{sieve.table.name}: column {name!r} {fault if others else 'hardly varies'}; delete "
            "one of these columns, or leave it out with --ignore"
        )
