"""Options whose names mark a secret, such as ``api_key``: no store, page or message shows them."""

import functools
import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from types import ModuleType
from typing import Any, Self
from urllib.parse import quote

from causal_env.errors import InputError

STAND_IN = "<Python object"
"""How the log starts the text that stands for an option which JSON cannot hold."""

_MARK = "<secret"
_SECRET_NAME = re.compile(
    r"pass(word|wd|_?phrase)|secret(?!ion|ed|ory)|credential|(api|access|private)_?key"
    r"|(^|_)(pwd|pass|auth|authorization|bearer|cookies?|creds|jwt)(_?\d+)?$"
    r"|(^|_)(keys?|(api|auth|access)?token|(api|auth|access)_tokens)(_?\d+)?$"
)
_ORDINARY_NAME = re.compile(
    r"(sort|cache|group|primary|rng|random|score|metric)_keys?$"
    r"|(bos|eos|pad|unk|sep|mask|stop|start|end|max|per)_token$|(first|second|one|single|two)_pass$"
)
_IN_ADDRESS = re.compile(
    r"(?i)://(?:[^\s/:@]*:(?P<password>[^\s/@]+)@"
    r"|[^\s?]{0,2000}\?(?:[^\s&]*&){0,50}(?:api_?key|key|(?:access_)?token)=(?P<key>[^\s&]+))"
)
_SHORTEST = 4
_TELLING_PART = 10
_DEEPEST = 8


@functools.lru_cache(4096)
def marks_secret(name: str) -> bool:
    """Return whether an option's name marks a secret.

    Examples
    --------
    >>> [marks_secret(name) for name in ("api_key", "X-Auth-Token", "max_tokens", "sort_key")]
    [True, True, False, False]
    """
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", name).lower()
    return bool(_SECRET_NAME.search(words)) and not _ORDINARY_NAME.search(words)


def concealed(options: Any) -> Any:
    """Replace each secret among options, which are plain JSON values, with its fingerprint."""
    return _replaced(options, lambda place, value: value if _is_mark(value) else _mark(value))


def revealed(options: Any, ask: Callable[[str], str]) -> Any:
    """Undo `concealed`, asking for each secret by its dotted name."""

    def answer(place: str, mark: Any) -> Any:
        if not _is_mark(mark):
            return mark
        text = ask(place)
        is_number = re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", text)
        return json.loads(text) if is_number and _mark(json.loads(text)) == mark else text

    return _replaced(options, answer)


@dataclass(frozen=True)
class Secrets:
    """The texts to keep out of tracebacks, notes and messages."""

    _parts: frozenset[str] = field(default=frozenset(), repr=False)

    @classmethod
    def among(cls, options: object) -> Self:
        """Find the secrets in options, also in their tables and in their objects' attributes."""
        # Pieces are looked for, since a message may cut a secret short or wrap it.
        return cls(
            frozenset(
                text[start : start + _TELLING_PART]
                for secret in _secrets_in(options, False, _DEEPEST, set())
                for text in _spellings(secret)
                for start in range(max(1, len(text) - _TELLING_PART + 1))
                if len(text) >= _SHORTEST
            )
        )

    @classmethod
    def of_study(cls, config: Mapping[str, Any]) -> Self:
        """Find the secrets that results of format 1 hold, which kept options as they were given."""
        return cls.among([agent["options"] for agent in config.get("agents", {}).values()])

    def __or__(self, other: Self) -> Self:
        return type(self)(self._parts | other._parts)

    def hidden(self, text: str) -> str:
        """Return a text without the secrets.

        Examples
        --------
        >>> Secrets.among({"api_key": "sk-0123456789abcdef"}).hidden("401 for sk-0123456789a...")
        '401 for <secret>...'
        """
        found = [part for part in self._parts if part in text]
        if not found:
            return text
        covered = {
            position
            for part in found
            for match in re.finditer(f"(?={re.escape(part)})", text)
            for position in range(match.start(), match.start() + len(part))
        }
        runs = groupby(enumerate(text), lambda pair: pair[0] in covered)
        return "".join(f"{_MARK}>" if hide else "".join(c for _, c in run) for hide, run in runs)

    def hidden_in(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """Return an episode's row without the secrets in what its agent wrote."""
        return {**row, **{key: self.hidden(row[key]) for key in ("traceback", "notes") if row[key]}}

    @contextmanager
    def kept_out_of_errors(self) -> Iterator[None]:
        """Hide the secrets in an `InputError`, and drop its cause, which may quote them."""
        try:
            yield
        except InputError as error:
            if not self._parts:
                raise
            raise InputError(self.hidden(str(error))) from None


def _replaced(
    value: Any, replace: Callable[[str, Any], Any], place: str = "", secret: bool = False
) -> Any:
    if isinstance(value, dict):
        return {
            key: _replaced(part, replace, f"{place}.{key}", secret or marks_secret(key))
            for key, part in value.items()
        }
    if isinstance(value, list):
        return [
            _replaced(part, replace, f"{place}[{i}]", secret or (i == 1 and _is_named_pair(value)))
            for i, part in enumerate(value)
        ]
    secret = secret or _is_mark(value) or bool(_in_address(value))
    return replace(place[1:], value) if secret and _can_be_secret(value) else value


def _in_address(value: object) -> str:
    """Return the password or key inside a URL, which is a secret under any option's name."""
    found = _IN_ADDRESS.search(value) if isinstance(value, str) else None
    return found["password"] or found["key"] if found else ""


def _is_named_pair(value: Any) -> bool:
    """Spot a header written as ``("Authorization", "...")``."""
    return len(value) == 2 and isinstance(value[0], str) and marks_secret(value[0])


def _can_be_secret(value: object) -> bool:
    if isinstance(value, str):
        return bool(value) and not value.startswith(STAND_IN)
    return isinstance(value, bytes | int | float) and not isinstance(value, bool)


def _is_mark(value: object) -> bool:
    return isinstance(value, str) and value.startswith(f"{_MARK} ")


@functools.lru_cache(typed=True)
def _mark(value: str | float) -> str:
    # A slow hash, so that a short password cannot be found by trying many.
    digest = hashlib.scrypt(json.dumps(value).encode(), salt=b"causal-env", n=2**14, r=8, p=1)
    return f"{_MARK} {digest.hex()[:12]}>"


def _secrets_in(value: Any, secret: bool, depth: int, seen: set[tuple[int, bool]]) -> Iterator[str]:
    if isinstance(value, str | bytes | int | float):
        if secret and _can_be_secret(value) and not _is_mark(value):
            yield value.decode(errors="replace") if isinstance(value, bytes) else str(value)
        if password := _in_address(value):
            yield password
    elif depth and (id(value), secret) not in seen and not isinstance(value, type | ModuleType):
        seen.add((id(value), secret))
        for name, part in _named_parts(value):
            yield from _secrets_in(part, secret or marks_secret(name), depth - 1, seen)


def _named_parts(value: Any) -> list[tuple[str, Any]]:
    if isinstance(value, dict):
        return [(key if isinstance(key, str) else "", part) for key, part in value.items()]
    if isinstance(value, list | tuple) and _is_named_pair(value):
        return [("", value[0]), (value[0], value[1])]
    if isinstance(value, list | tuple | set | frozenset):
        return [("", part) for part in value]
    if isinstance(value, functools.partial):
        return [("", value.func), ("", value.args), *value.keywords.items()]
    return [("", getattr(value, "__self__", None)), *getattr(value, "__dict__", {}).items()]


def _spellings(secret: str) -> set[str]:
    escaped = (repr(secret)[1:-1], json.dumps(secret)[1:-1], quote(secret, "", errors="replace"))
    return {secret.strip(), re.sub(r"^(Bearer|Basic|Token) ", "", secret), *escaped}
