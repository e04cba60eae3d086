"""Compile this package's inner loops with numba, once for each version of their source."""

import hashlib
import logging
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event

from causal_env.usercode.clock import clock

Function = TypeVar("Function", bound=Callable[..., Any])

# numba notices a change only in a function's own file, and not in those that it calls. A folder
# for each version of all the sources makes stale machine code impossible.
_TEXTS = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_SOURCES = b"".join(
    text for text in _TEXTS if b"numba" in text or b"@compiled" in text or b"@internal" in text
)
_CONFIG: Any = numba.config
_CACHE = (
    Path(_CONFIG.CACHE_DIR or platformdirs.user_cache_path("causal-env"))
    / hashlib.sha256(_SOURCES).hexdigest()[:16]
)


@cache
def _is_writable(folder: Path) -> bool:
    """Without this check, numba would cache beside the sources, or refuse to compile at all."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


@cache
def _announce(folder: Path) -> None:
    warn = logging.getLogger("causal_env").warning
    if _is_writable(folder):
        warn("Compiling the graph sampler, once: about 20 s")
    else:
        warn(
            f"Compiling the graph sampler: about 20 s in each process, since {folder.parent} "
            "cannot be written to. Set NUMBA_CACHE_DIR to a folder that can keep the result"
        )


class _OffTheClock(event.Listener):
    """Keeps compiling out of the time of whichever agent or world needs these loops first."""

    def __init__(self) -> None:
        self.functions: set[object] = set()
        self._open: list[ExitStack] = []

    def on_start(self, started: Any) -> None:
        self._open.append(stack := ExitStack())
        if started.data["dispatcher"] in self.functions:
            _announce(_CACHE)
            stack.enter_context(clock.excused())

    def on_end(self, ended: Any) -> None:
        self._open.pop().close()


_LISTENER = _OffTheClock()
event.register("numba:compile", _LISTENER)


def compiled(function: Function, **more: bool) -> Function:
    """Compile a function on first use. It may allocate no array, so none needs counting."""
    usual, _CONFIG.CACHE_DIR = _CONFIG.CACHE_DIR, str(_CACHE)
    try:
        options = {"cache": _is_writable(_CACHE), "error_model": "numpy", "_nrt": False, **more}
        dispatcher = numba.njit(no_cfunc_wrapper=True, **options)(function)
    finally:
        _CONFIG.CACHE_DIR = usual
    _LISTENER.functions.add(dispatcher)
    return cast(Function, dispatcher)


def internal(function: Function) -> Function:
    """Compile a function that Python never calls, which halves the time that compiling takes."""
    return compiled(function, no_cpython_wrapper=True)


def inlined(function: Function) -> Function:
    """Compile a small function into its callers."""
    return compiled(function, no_cpython_wrapper=True, forceinline=True)
