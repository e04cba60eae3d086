"""Read a lab's table of observations, and refuse one that no regression could be fitted to."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from causal_env.advice.column_kinds import read_column
from causal_env.advice.columns import Column
from causal_env.advice.observations import Observations
from causal_env.advice.sifting import Sieve
from causal_env.arrays import Floats, frozen
from causal_env.discovery.collinearity import redundant_columns
from causal_env.errors import InputError, LimitError, unknown
from causal_env.files import UserFile
from causal_env.formats.frames import frame_table
from causal_env.formats.graph import GraphFile
from causal_env.formats.names import matcher
from causal_env.formats.table import Table, read_table
from causal_env.wording import some

TableSource = pd.DataFrame | str | Path

MAX_COLUMNS = 500
SPARE_ROWS = 10
"""How many more rows than columns a table needs."""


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
