"""Run a user's Python file, and find what it imports."""

import ast
import importlib
import importlib.machinery
import importlib.util
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

from causal_env.errors import InputError
from causal_env.files import UserFile
from causal_env.usercode.libraries import NEVER_USERS_OWN, is_installed


def run_file(source: UserFile) -> ModuleType:
    """Run a user's Python file as a module, once for each content. It may import its neighbours."""
    _allow_neighbours(source)
    name = f"causal_env_user_{source.digest[:16]}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = source.name
        try:
            exec(compile(source.content, source.name, "exec"), module.__dict__)
        except (Exception, SystemExit) as error:
            del sys.modules[name]
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == source.name]
            place = f"{source.name}, line {lines[-1]}" if lines else source.name
            raise InputError(f"{place}: loading failed: {type(error).__name__}: {error}") from error
    return sys.modules[name]


def imported_names(source: bytes, package: str = "") -> Iterator[str]:
    """Yield the dotted names that a source imports, also inside its functions.

    Examples
    --------
    >>> list(imported_names(b"import a.b; from . import c", package="mine"))
    ['a.b', 'mine.c']
    """
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # running the source reports these
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            relative = "." * node.level + (node.module or "")
            with suppress(ImportError):  # a relative import from outside any package
                home = importlib.util.resolve_name(relative, package)
                yield from (f"{home}.{alias.name}" for alias in node.names)


def own_sources(names: Iterable[str]) -> dict[str, bytes]:
    """Read the user's own modules among these names, and those that they import in turn."""
    sources: dict[str, bytes] = {}
    waiting = list(names)
    while waiting:
        for spec in _own_modules_along(waiting.pop()):
            if spec.name not in sources and spec.origin and Path(spec.origin).is_file():
                sources[spec.name] = Path(spec.origin).read_bytes()
                waiting += imported_names(sources[spec.name], spec.parent or "")
    return sources


def _allow_neighbours(file: UserFile) -> None:
    """Put a file's folder on the import path, last, so that it hides no installed module.

    A process has one module of each name. So a neighbour is refused if its name is taken by another
    of the user's modules, which would silently run in its place.
    """
    folder = str(Path(file.name).absolute().parent)
    if folder not in sys.path:
        sys.path.append(folder)
    importlib.invalidate_caches()
    for name in own_sources(imported_names(file.content)):
        beside = importlib.machinery.PathFinder.find_spec(name, [folder])
        if "." in name or not (beside and beside.origin):
            continue
        [found] = _own_modules_along(name)
        if not Path(beside.origin).samefile(str(found.origin)):
            raise InputError(
                f"{file.name}: importing {name} would give {found.origin}, not {beside.origin} "
                "beside it; rename one of the two modules"
            )


def _own_modules_along(name: str) -> Iterator[ModuleSpec]:
    """For ``a.b.c``, yield ``a``, ``a.b`` and so on, while these are modules of the user's own."""
    parts = name.split(".")
    if parts[0] in NEVER_USERS_OWN:
        return
    for length in range(1, len(parts) + 1):
        try:
            spec = importlib.util.find_spec(".".join(parts[:length]))
        except Exception:  # the name is of no module, or the import itself will report the error
            return
        if spec is None or (spec.origin and is_installed(spec.origin)):
            return
        yield spec
        if not spec.submodule_search_locations:
            return
