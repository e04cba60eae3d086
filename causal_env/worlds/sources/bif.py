"""Read discrete Bayesian networks in BIF, the interchange format of Cozman (1998).

pgmpy has a reader, which the tests compare with this one. It takes seconds to import and seconds
more for each file, in every worker, and it reads a row that is missing as zeros.
"""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from causal_env.arrays import Floats
from causal_env.errors import InputError, LimitError, one_of, unknown
from causal_env.files import UserFile
from causal_env.formats.names import matcher
from causal_env.worlds.models.mechanisms import MAX_TABLE_CELLS

_IGNORED = re.compile(
    r'("[^"\n]*")|//[^\n]*|/\*.*?\*/|(?<=[{;])\s*property\s(?:"[^"\n]*"|[^;{}])*+;', re.DOTALL
)
_BLOCK = re.compile(r"(network|variable|probability)\b([^{}]*+)\{((?:[^{}]++|\{[^{}]*+\})*+)\}")
_VISIBLE = re.compile(r"[^\s;]")
_STATES = re.compile(r"\s*type\s+discrete\s*\[\s*(\d+)\s*\]\s*\{(.*)\}\s*;?\s*", re.DOTALL)
_BRACKETED = re.compile(r"[(\[][^()\[\]]*+[)\]]")
_TO_COMMA = re.compile(rf"(?:{_BRACKETED.pattern}|[^,])+")
_TO_SPACE = re.compile(rf"(?:{_BRACKETED.pattern}|\S)+")
_STATEMENT = re.compile(r"[^\s;][^;]*")
_ROW = re.compile(r"(?:(table|default)\b|\(([^\n]*)\))(.*)", re.DOTALL)


class ConditionalTable(NamedTuple):
    """A variable's parents, and probabilities with an axis for each of them, then its own."""

    parents: list[str]
    probabilities: Floats


class _Block(NamedTuple):
    keyword: str
    title: str
    body: str
    line: int


def read_bif(file: UserFile) -> dict[str, ConditionalTable]:
    """Read each variable's table. States are numbered in the order of their declaration.

    Examples
    --------
    >>> text = b'''variable coin { type discrete [ 2 ] { heads, tails }; }
    ...            probability ( coin ) { table 0.4, 0.6; }'''
    >>> read_bif(UserFile("coin.bif", text))
    {'coin': ConditionalTable(parents=[], probabilities=array([0.4, 0.6]))}
    """
    text = file.text()
    try:
        blocks = list(_blocks(text))
        states = _declared_states([block for block in blocks if block.keyword == "variable"])
        tables = _tables([block for block in blocks if block.keyword == "probability"], states)
    except InputError as error:
        raise type(error)(f"{file.name}, {error}") from None
    for name in states:
        if name not in tables:
            raise InputError(f"{file.name}: {name!r} has no probability block; add one")
    return tables


def _blocks(text: str) -> Iterator[_Block]:
    text = _IGNORED.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    line, start, end = 1, 0, 0
    while visible := _VISIBLE.search(text, end):
        line += text.count("\n", start, visible.start())
        start = visible.start()
        block = _BLOCK.match(text, start)
        if not block:
            raise InputError(
                f"line {line}: this is not BIF; expected a network, variable or probability "
                "block, closed with }"
            )
        yield _Block(block[1], block[2].strip(), block[3], line + block[2].count("\n"))
        end = block.end()


def _words(text: str) -> list[str]:
    """Split a list at its quotes, or else commas, or else spaces; never within ``(18, 40]``."""
    if '"' in text:
        return [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|([^\s,"]+)', text)]
    parted_by_commas = "," in _BRACKETED.sub("", text)
    words = (_TO_COMMA if parted_by_commas else _TO_SPACE).findall(text.strip())
    return [word.strip() for word in words]


def _declared_states(blocks: list[_Block]) -> dict[str, list[str]]:
    states: dict[str, list[str]] = {}
    for block in blocks:
        name, declared = block.title.strip('"'), _STATES.fullmatch(block.body)
        if name in states:
            raise InputError(f"line {block.line}: {name!r} is declared twice; keep one")
        states[name] = _words(declared[2]) if declared else []
        size = int(declared[1]) if declared else 0
        distinct = len(set(states[name])) == len(states[name])
        if not size or size != len(states[name]) or not distinct:
            raise InputError(
                f"line {block.line}: declare {name!r} with its count of distinct states, as in "
                "type discrete [ 2 ] { yes, no }; as commas part the states, put a state that "
                "holds one in double quotes"
            )
    return states


def _tables(blocks: list[_Block], states: dict[str, list[str]]) -> dict[str, ConditionalTable]:
    tables: dict[str, ConditionalTable] = {}
    match = matcher(states)
    for block in blocks:
        listed = block.title.removeprefix("(").removesuffix(")").replace("|", ",")
        typed = [listed.strip()] if match(listed.strip()) else _words(listed) or [""]
        for word in typed:
            if not match(word):
                raise InputError(f"line {block.line}: {unknown('variable', word, states)}")
        name, *parents = (match(word) or word for word in typed)
        if name in tables:
            raise InputError(f"line {block.line}: {name!r} has two probability blocks; keep one")
        axes = [states[variable] for variable in (*parents, name)]
        tables[name] = ConditionalTable(parents, _probabilities(block, name, axes))
    return tables


def _probabilities(block: _Block, name: str, axes: list[list[str]]) -> Floats:
    shape = tuple(map(len, axes))
    if math.prod(shape) > MAX_TABLE_CELLS:
        raise LimitError(f"line {block.line}: a table may hold {MAX_TABLE_CELLS:,} probabilities")
    table, default = np.full(shape, np.nan), np.full(shape[-1], np.nan)
    for statement in _STATEMENT.finditer(block.body):
        try:
            row = _ROW.fullmatch(statement[0])
            if not row:
                raise InputError("start a row with table, default or (its parents' states)")
            if row[1] == "default":
                default = _numbers(row[3], shape[-1])
                continue
            place = () if row[1] else _row_index(row[2], axes[:-1])
            if not np.isnan(table[place]).all():
                raise InputError("these probabilities are given twice; keep one row")
            # In a whole table, the variable's own state changes slowest.
            numbers = _numbers(row[3], table[place].size).reshape(shape[-1], -1)
            table[place] = numbers.T.reshape(table[place].shape)
        except InputError as error:
            line = block.line + block.body.count("\n", 0, statement.start())
            raise InputError(f"line {line}: {error}") from None
    table = np.where(np.isnan(table), default, table)
    if np.isnan(table).any():
        gap = np.argwhere(np.isnan(table))[0]
        given = ", ".join(axis[state] for axis, state in zip(axes[:-1], gap, strict=False))
        raise InputError(f"line {block.line}: {name!r} has no row for ({given}); add it")
    return table


def _row_index(text: str, axes: list[list[str]]) -> tuple[int, ...]:
    given = [text.strip().strip('"')] if len(axes) == 1 else _words(text)
    if len(given) != len(axes):
        raise InputError(f"give a state for each of the {len(axes)} parents, not {len(given)}")
    pairs = zip(given, axes, strict=True)
    return tuple(axis.index(one_of("state", state, axis)) for state, axis in pairs)


def _numbers(text: str, count: int) -> Floats:
    try:
        numbers = np.array(text.replace(",", " ").split(), dtype=float)
    except ValueError:
        numbers = np.empty(0)
    if len(numbers) != count:
        raise InputError(f"expected {count} probabilities, then a semicolon")
    return numbers
