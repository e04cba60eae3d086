"""Fingerprints of code, so that rows from two versions of an agent or a world are never mixed.

Code in files is known by its syntax tree, with those of the modules that it imports; installed
libraries are left out. Code from a notebook has no file, and its pickle differs between processes,
so its bytecode and the values that it refers to stand in for one. Comments, docstrings and
formatting never count.
"""

import dis
import functools
import hashlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from causal_env.files import UserFile
from causal_env.usercode.libraries import is_users_own
from causal_env.usercode.local_imports import allow_neighbours
from causal_env.usercode.outlines import DOCSTRING_READERS, outline, save_outlines, short_hash
from causal_env.usercode.pickling import is_global_generator
from causal_env.usercode.sources import Sources

_MAKER_OF_ROWS = "causal_env.tournament.execution.worker_program"
_MAKER_OF_PICTURES = "causal_env.lab.sketching"
_JUMPS = frozenset(dis.hasjrel + dis.hasjabs)
_BOOKKEEPING = {
    "__annotations__",
    "__dataclass_fields__",
    "__dict__",
    "__doc__",
    "__firstlineno__",
    "__module__",
    "__slotnames__",
    "__weakref__",
    "_abc_impl",
}


def toolkit_fingerprint() -> str:
    """Hash the parts of this package that build worlds, and play and score every episode."""
    sources = Sources("causal_env", without=[_MAKER_OF_PICTURES])
    sources.add(_MAKER_OF_ROWS)
    return _hashed(sources)


def source_fingerprint(agent: type, file: UserFile | None = None) -> str:
    """Hash an agent that is loaded from source: from this file, or else from its modules."""
    own = file and outline(file.content).digest
    return _hashed(_sources_of(agent, file), agent.__qualname__, own)


def imports_fingerprint(files: Iterable[UserFile]) -> str:
    """Hash the user's own modules that the Python files among these import."""
    return _hashed(_imported_by(files))


def agent_sources(agent: type, file: UserFile | None = None) -> list[Path]:
    """List the user's own files that an agent's fingerprint covers."""
    sources = _sources_of(agent, file)
    if not file and is_users_own(agent.__module__):
        _Walk(sources).outline(agent)
    own = [path for name, path in sources.paths.items() if name.split(".")[0] != "causal_env"]
    return [*own, Path(file.name)] if file else own


def world_sources(files: list[UserFile]) -> list[Path]:
    """List a world's Python files, and the user's own that they import."""
    own = [Path(file.name) for file in files if file.suffix == ".py"]
    return [*own, *_imported_by(files).paths.values()]


def value_fingerprint(value: object) -> str:
    """Hash an object that travels by value, the same in every process.

    Examples
    --------
    >>> value_fingerprint(lambda x: x + 1) == value_fingerprint(lambda y: y + 1)
    True
    >>> value_fingerprint(lambda x: x + 1) == value_fingerprint(lambda x: x + 2)
    False
    """
    walk = _Walk(Sources("causal_env"))
    parts = walk.outline(value)
    for module in walk.modules:
        for name in walk.attributes:
            walk.sources.add(f"{module}.{name}")
    docstrings = walk.docstrings if walk.attributes & DOCSTRING_READERS else []
    return _hashed(walk.sources, parts, docstrings)


def _hashed(sources: Sources, *parts: object) -> str:
    save_outlines()
    return short_hash([parts, sorted(sources.digests.items())])


def _sources_of(agent: type, file: UserFile | None) -> Sources:
    sources = Sources("causal_env", agent.__module__.partition(".")[0])
    if file:
        sources.add_imports(file.content)
    for base in agent.__mro__:
        sources.add(base.__module__)
    return sources


def _imported_by(files: Iterable[UserFile]) -> Sources:
    sources = Sources()
    for file in files:
        if file.suffix == ".py":
            allow_neighbours(file)
            sources.add_imports(file.content)
    return sources


class _Walk:
    """Outlines objects as nested lists, free of addresses, line numbers and hash order."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.modules: set[str] = set()
        self.attributes: set[str] = set()
        self.docstrings: list[str | None] = []
        self._seen: dict[int, tuple[int, object]] = {}  # holding a value keeps its id from reuse

    def outline(self, value: Any) -> object:
        if isinstance(value, str | int | float | complex | None):
            return repr(value)
        if isinstance(value, bytes):
            return hashlib.sha256(value).hexdigest()
        if isinstance(value, set | frozenset):
            return sorted(ascii(_Walk(self.sources).outline(member)) for member in value)
        if isinstance(value, tuple):
            return [self.outline(part) for part in value]
        if isinstance(value, ModuleType):
            self.sources.add(value.__name__)
            self.modules.add(value.__name__)
            return value.__name__
        if isinstance(value, type | FunctionType) and _known_by_name(value):
            self.sources.add(value.__module__)
            wrapped = self.outline(getattr(value, "__wrapped__", None))
            return [value.__module__, value.__qualname__, wrapped]
        if is_global_generator(value):
            return "global generator"
        if id(value) in self._seen:
            return f"object {self._seen[id(value)][0]} again"
        self._seen[id(value)] = len(self._seen), value
        if isinstance(value, CodeType):
            loads = (one for one in dis.get_instructions(value) if one.opname.startswith("LOAD"))
            self.attributes.update(one.argval for one in loads if one.opcode in dis.hasname)
        elif isinstance(value, type | FunctionType):
            self.docstrings.append(value.__doc__)
        return [type(value).__name__, *map(self.outline, _parts(value))]


def _known_by_name(value: type | FunctionType) -> bool:
    """Spot a library's own code. What its factory makes, such as a closure, holds arguments."""
    return not is_users_own(value.__module__ or "") and "<" not in value.__qualname__


def _parts(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, type):
        members = sorted(item for item in vars(value).items() if item[0] not in _BOOKKEEPING)
        return [value.__name__, value.__bases__, *members]
    if isinstance(value, FunctionType):
        used = sorted(set(_globals_in(value.__code__)).intersection(value.__globals__))
        if not is_users_own(value.__globals__.get("__name__", "")):
            used = []  # a library's globals may hold its caches
        referred = [value.__globals__[name] for name in used if not name.startswith("__")]
        for cell in value.__closure__ or ():
            with suppress(ValueError):
                referred.append(cell.cell_contents)
        return [value.__code__, value.__defaults__, value.__kwdefaults__, *referred]
    if isinstance(value, CodeType):
        return list(_instructions(value))
    if isinstance(value, property):
        return [value.fget, value.fset]
    if isinstance(value, functools.cached_property):
        return [value.func]
    if hasattr(value, "__wrapped__"):
        return [value.__wrapped__]
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:
        return []
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def _instructions(code: CodeType) -> Iterator[tuple[object, ...]]:
    """Yield bytecode without what line breaks and docstrings leave in it."""
    bytecode: Any = dis.Bytecode(code)
    kept = [one for one in bytecode if one.opname not in ("NOP", "EXTENDED_ARG")]
    offsets = [one.offset for one in kept]
    for one in kept:
        if one.opcode in _JUMPS:
            yield one.opname, bisect_left(offsets, one.argval)
        elif one.opcode in dis.hasconst:
            yield one.opname, code.co_consts[one.arg]
        else:
            yield one.opname, one.argval if one.opcode in dis.hasname else one.arg
    for entry in bytecode.exception_entries:
        yield tuple(bisect_left(offsets, place) for place in entry[:3])


def _globals_in(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_in(constant)
