"""Strike the texts of hidden options from tracebacks, notes and messages."""

import functools
import inspect
import json
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import PurePath
from types import FunctionType, MethodType, ModuleType
from typing import Any, Self
from urllib.parse import quote, unquote

import numpy as np

from causal_env.usercode.shown_options import is_harmless

SHORTEST_KEY = 8
"""So many characters of a hidden option, without a space, are struck wherever they appear."""

_STRUCK = "<secret>"
_DEEPEST = 100


@dataclass(frozen=True)
class Secrets:
    """The texts to keep out of all that is stored or shown."""

    texts: frozenset[str] = field(default=frozenset(), repr=False)

    @classmethod
    def among(cls, options: Mapping[str, Any]) -> Self:
        """Collect every text in these options, also in their tables and their objects."""
        texts = _texts_in(list(options.values()), {}, _DEEPEST)
        return cls(frozenset(spelling for text in texts for spelling in _spellings(text)))

    def hidden(self, text: str) -> str:
        """Return a text without the secrets, or pieces of them: a message may cut one short.

        Examples
        --------
        >>> Secrets.among({"api_key": "sk-0123456789abcdef"}).hidden("401 for sk-0123456789a...")
        '401 for <secret>...'
        """
        if not self.texts:
            return text
        letters = list(text)  # one that is struck becomes empty
        for start, piece in enumerate(_pieces_of(text)):
            if piece in self._pieces:
                letters[start : start + SHORTEST_KEY] = [""] * SHORTEST_KEY
        # Pieces would miss a phrase of short words, and a code of few digits.
        for whole in self.texts:
            start = text.find(whole)
            while start >= 0:
                letters[start : start + len(whole)] = [""] * len(whole)
                start = text.find(whole, start + len(whole))
        runs = groupby(letters, bool)
        return "".join("".join(run) if is_kept else _STRUCK for is_kept, run in runs)

    def hidden_in(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """Return an episode's row without the secrets in what its agent wrote."""
        return {**row, **{key: self.hidden(row[key]) for key in ("traceback", "notes") if row[key]}}

    @functools.cached_property
    def _pieces(self) -> set[str]:
        words = (word for text in self.texts for word in text.split())
        return {piece for word in words for piece in _pieces_of(word)}


def _pieces_of(text: str) -> Iterator[str]:
    for start in range(len(text) - SHORTEST_KEY + 1):
        yield text[start : start + SHORTEST_KEY]


def _texts_in(value: Any, seen: dict[int, object], depth: int) -> Iterator[str]:
    if isinstance(value, bytes):
        with suppress(UnicodeDecodeError):
            yield from _texts_in(value.decode(), seen, depth)
    elif isinstance(value, str | PurePath):
        if len(str(value)) >= SHORTEST_KEY:
            yield str(value)
    elif isinstance(value, int | float):
        if not is_harmless(value):
            yield str(value)
    elif depth and id(value) not in seen:
        seen[id(value)] = value  # holding the value keeps its id from being reused
        for part in _parts(value):
            yield from _texts_in(part, seen, depth - 1)


def _parts(value: Any) -> list[Any]:
    match value:
        case type() | ModuleType():
            return []
        case Mapping():
            return [*value, *value.values()]
        case list() | tuple() | set() | frozenset() | deque():
            return list(value)
        case np.ndarray() if value.dtype.kind in "OSU":
            return list(value.flat)
        case functools.partial():
            return [value.func, value.args, *value.keywords.values()]
        case MethodType():
            return [value.__self__]
        case FunctionType():
            return [value.__defaults__, *inspect.getclosurevars(value).nonlocals.values()]
    slots = [getattr(value, name, None) for name in getattr(value, "__slots__", ())]
    return [*getattr(value, "__dict__", {}).values(), *slots]


def _spellings(text: str) -> set[str]:
    escaped = repr(text)[1:-1], json.dumps(text)[1:-1]
    return {text, *escaped, quote(text, safe="", errors="replace"), unquote(text)}
