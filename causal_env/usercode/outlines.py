"""What a Python source means and imports, whatever its comments, docstrings and formatting."""

import ast
import hashlib
import importlib.util
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from causal_env.atomic_write import write_whole
from causal_env.errors import InputError

DOCSTRING_READERS = frozenset({"__doc__", "getdoc"})
"""Code that uses one of these may make a prompt of a docstring, so its docstrings count."""

_KEPT = Path(importlib.util.cache_from_source(__file__)).with_suffix(".json")
_MOST_KEPT = 1000


@dataclass(frozen=True)
class Outline:
    """A source, as far as fingerprints need it.

    Attributes
    ----------
    digest
        A hash of the syntax tree, the same in every version of Python.
    imports
        Dotted names, which may be relative. ``from a import b`` and ``import a; a.b`` both give
        a.b, which may be no module.
    """

    digest: str
    imports: list[str]


_outlines: dict[str, Outline] = {}
_unsaved: dict[str, Outline] = {}


def short_hash(parts: object) -> str:
    """Hash nested lists of plain values."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def outline(source: bytes, keep: bool = False) -> Outline:
    """Outline a source, or recall its outline. With `keep`, `save_outlines` will save it.

    Examples
    --------
    >>> outline(b"x = (1,  'a')  # A pair.") == outline(b'"Pairs."; x = 1, "a"')
    True
    """
    _saved()
    key = hashlib.sha256(source).hexdigest()
    if key not in _outlines:
        try:
            _outlines[key] = _Reader().read(ast.parse(source))
        except (SyntaxError, ValueError, RecursionError):  # running the source reports these
            _outlines[key] = Outline(key, [])
        if keep:
            _unsaved[key] = _outlines[key]
    return _outlines[key]


def save_outlines() -> None:
    """Save outlines beside the bytecode, so that no later process need parse this package."""
    if _unsaved:
        kept = _saved()
        kept.update({key: astuple(one) for key, one in _unsaved.items()})
        _unsaved.clear()
        latest = dict(list(kept.items())[-_MOST_KEPT:])
        with suppress(InputError):
            write_whole(_KEPT, [json.dumps({_maker(): latest}).encode()])


@cache
def _saved() -> dict[str, Any]:
    try:
        kept: dict[str, Any] = json.loads(_KEPT.read_bytes())[_maker()]
    except (OSError, ValueError, KeyError):
        return {}
    _outlines.update({key: Outline(*fields) for key, fields in kept.items()})
    return kept


def _maker() -> str:
    return short_hash(Path(__file__).read_bytes())


class _Reader:
    def __init__(self) -> None:
        self._imports: set[str] = set()
        self._modules: dict[str, str] = {}
        self._dotted: set[str] = set()
        self._docstrings: list[str] = []
        self._reads_docstrings = False

    def read(self, tree: ast.Module) -> Outline:
        meaning = [self._meaning(tree), self._docstrings * self._reads_docstrings]
        for dotted in self._dotted:
            first, _, rest = dotted.partition(".")
            if first in self._modules:
                self._imports.add(f"{self._modules[first]}.{rest}")
        return Outline(short_hash(meaning), sorted(self._imports))

    def _meaning(self, node: object) -> object:
        match node:
            case list():
                return [part for item in node if (part := self._meaning(item)) is not None]
            case ast.Constant():
                return ascii(node.value)
            case ast.Name():
                self._reads_docstrings |= node.id in DOCSTRING_READERS
                return node.id, type(node.ctx).__name__
            case ast.Attribute():
                self._reads_docstrings |= node.attr in DOCSTRING_READERS
                self._dotted.add(".".join(_names_in(node)))
            case ast.Expr(value=ast.Constant(value=str(text))):
                self._docstrings.append(text)
                return None
            case ast.Pass() | ast.If(test=ast.Name(id="TYPE_CHECKING"), orelse=[]):
                return None
            case ast.JoinedStr():  # Pythons differ in the empty texts that they leave here
                return ["f", *(m for m in map(self._meaning, node.values) if m != "''")]
            case ast.Import():
                for alias in node.names:
                    self._imports.add(alias.name)
                    top = alias.name.partition(".")[0]
                    self._modules[alias.asname or top] = alias.name if alias.asname else top
            case ast.ImportFrom():
                home = "." * node.level + (f"{node.module}." if node.module else "")
                for alias in node.names:
                    self._imports.add(home + alias.name)
                    self._modules[alias.asname or alias.name] = home + alias.name
        if not isinstance(node, ast.AST):
            return ascii(node)
        # Newer Pythons add fields, which older syntax leaves empty.
        fields = [(name, self._meaning(v)) for name, v in ast.iter_fields(node) if v is not None]
        return [type(node).__name__, *(field for field in fields if field[1])]


def _names_in(node: ast.expr) -> Iterator[str]:
    if isinstance(node, ast.Attribute):
        yield from _names_in(node.value)
        yield node.attr
    else:
        yield node.id if isinstance(node, ast.Name) else ""
