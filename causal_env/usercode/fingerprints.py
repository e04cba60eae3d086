"""Fingerprints of code, so that rows from two versions of an agent or a world are never mixed.

Code in files is known by its text, with that of the user's own modules which it imports; installed
packages are left out. Code from a notebook has no file, and its pickle differs between processes,
so its bytecode and the values that it refers to stand in for one.
"""

import dis
import functools
import hashlib
import importlib.util
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from causal_env.files import UserFile
from causal_env.usercode.local_imports import allow_neighbours, imports_in
from causal_env.usercode.pickling import LIBRARIES, is_global_generator, is_users_own

_PACKAGE = Path(__file__).parents[1]
_TOOLKIT = (
    "agent.py",
    "design/**/*.py",
    "graphs/*.py",
    "inference/**/*.py",
    "rl/*.py",
    "text/*.py",
)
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
    """Hash the parts of this package that any agent may use."""
    paths = [path for pattern in _TOOLKIT for path in sorted(_PACKAGE.glob(pattern))]
    return _hashed([path.read_text("utf-8") for path in paths])


def source_fingerprint(agent: type, file: UserFile | None = None) -> str:
    """Hash an agent that is loaded from source: from this file, or else from its modules."""
    sources = _Sources(agent.__module__.partition(".")[0])
    if file:
        sources.texts[""] = importlib.util.decode_source(file.content)
        sources.add_imports(file.content)
    for base in agent.__mro__:
        sources.add(base.__module__)
    return _hashed([agent.__qualname__, sorted(sources.texts.items())])


def imports_fingerprint(files: Iterable[UserFile]) -> str:
    """Hash the user's own modules that the Python files among these import."""
    sources = _Sources()
    for file in files:
        if file.suffix == ".py":
            allow_neighbours(file)
            sources.add_imports(file.content)
    return _hashed(sorted(sources.texts.items()))


def value_fingerprint(value: object) -> str:
    """Hash an object that travels by value, the same in every process.

    Examples
    --------
    >>> value_fingerprint(lambda x: x + 1) == value_fingerprint(lambda y: y + 1)
    True
    >>> value_fingerprint(lambda x: x + 1) == value_fingerprint(lambda x: x + 2)
    False
    """
    walk = _Walk()
    outline = walk.outline(value)
    return _hashed([outline, sorted(walk.sources.texts.items())])


def _hashed(parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


class _Sources:
    """The text of the modules that count: agents', the user's own, and those of `package`."""

    def __init__(self, package: str = "") -> None:
        self.texts: dict[str, str] = {}
        self._package = package

    def add(self, module: str) -> None:
        # The last part of `from a import b` may name no module, and a user's file has no spec.
        with suppress(ImportError, ValueError, OSError, SyntaxError):
            if module not in self.texts and self._counts(module):
                spec = importlib.util.find_spec(module)
                if spec and spec.origin and spec.origin.endswith(".py"):
                    text = importlib.util.decode_source(Path(spec.origin).read_bytes())
                    self.texts[module] = text
                    self.add_imports(text, spec.parent or "")

    def add_imports(self, source: str | bytes, package: str = "") -> None:
        for module in imports_in(source, package):
            self.add(module)

    def _counts(self, module: str) -> bool:
        top = module.partition(".")[0]
        if top in {"causal_env", "__main__", *sys.stdlib_module_names}:
            return module.startswith("causal_env.agents.")
        spec = importlib.util.find_spec(top)
        places = [spec.origin, *(spec.submodule_search_locations or [])] if spec else []
        return top == self._package or any(p and not p.startswith(LIBRARIES) for p in places)


class _Walk:
    """Outlines objects as nested lists, free of addresses, line numbers and hash order."""

    def __init__(self) -> None:
        self.sources = _Sources()
        self._seen: dict[int, tuple[int, object]] = {}  # holding a value keeps its id from reuse

    def outline(self, value: Any) -> object:
        if isinstance(value, str | int | float | complex | None):
            return repr(value)
        if isinstance(value, bytes):
            return hashlib.sha256(value).hexdigest()
        if isinstance(value, set | frozenset):
            return sorted(ascii(_Walk().outline(member)) for member in value)
        if isinstance(value, tuple):
            return [self.outline(part) for part in value]
        if isinstance(value, ModuleType):
            self.sources.add(value.__name__)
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
        return [value.co_code, value.co_consts, value.co_names]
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


def _globals_in(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_in(constant)
