"""Compile the inner loops with numba, once for each version of their source.

An `entry_point` is called from Python, and its machine code is kept on disk. The other functions
are called only by compiled code.
"""

import hashlib
import logging
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event

from causal_env.discovery.records import as_tuple
from causal_env.errors import InputError
from causal_env.usercode.clock import clock

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
_COMPILED_FOLDERS = ("discovery", "inference/sampler")
_CONFIG: Any = numba.config
_QUIET_SECONDS = 4
_warn = logging.getLogger("causal_env").warning


class _Progress(event.Listener):  # type: ignore[misc]
    """Says that compiling has begun, and then every few seconds how far it has come."""

    begun, finished, last_word = False, 0, 0.0

    def on_start(self, started: object) -> None:
        if not self.begun:
            _warn("Compiling the code that searches for graphs, once: about 20 s")
            self.begun, self.last_word = True, time.monotonic()

    def on_end(self, ended: object) -> None:
        self.finished += 1
        if time.monotonic() > self.last_word + _QUIET_SECONDS:
            _warn(f"Compiled {self.finished} functions so far")
            self.last_word = time.monotonic()


_PROGRESS = _Progress()


def internal(function: Function) -> Function:
    """Compile a function that only compiled code calls.

    Unless told otherwise, numba would inline it everywhere once an `inlined` function called it.
    """
    return cast(Function, numba.njit(error_model="numpy", forceinline=False)(function))


def inlined(function: Function) -> Function:
    """Compile a small function into its callers."""
    return cast(Function, numba.njit(error_model="numpy", forceinline=True)(function))


def merged(function: Function) -> Function:
    """Compile a function as a part of its only caller.

    numba optimizes every function anew with all that it calls, so each level of calls costs time.
    """
    return cast(Function, numba.njit(error_model="numpy", inline="always")(function))


def entry_point(function: Function) -> Function:
    """Compile a function at its first call, or load it. Neither counts against a timeout."""
    loaded: list[Any] = []

    @wraps(function)
    def call(*arguments: Any) -> Any:
        plain = [as_tuple(argument) for argument in arguments]
        if not loaded:
            with clock.excused(), event.install_listener("numba:compile", _PROGRESS):
                loaded.append(_machine_code(function, tuple(map(numba.typeof, plain))))
        return loaded[0](*plain)

    return cast(Function, call)


def _machine_code(function: Callable[..., Any], signature: tuple[Any, ...]) -> Any:
    if _CONFIG.DISABLE_JIT:
        raise InputError("searching for graphs needs compiled code: unset NUMBA_DISABLE_JIT")
    folder = cache_folder() / function.__name__
    try:
        return _cached(function, signature, folder)
    except Exception:  # damaged files raise errors of many kinds
        shutil.rmtree(folder, ignore_errors=True)
        _warn(
            f"The compiled code in {folder} is damaged or cannot be saved, so it is compiled "
            "again. NUMBA_CACHE_DIR can name another folder"
        )
    with suppress(OSError):
        return _cached(function, signature, folder)
    return internal(function)


def _cached(function: Callable[..., Any], signature: tuple[Any, ...], folder: Path) -> Any:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "writable").touch()  # or numba would cache beside the sources
    with _setting("CACHE_DIR", str(folder)):
        dispatcher = numba.njit(cache=True, error_model="numpy")(function)
    try:
        with _setting("OPT", 1):  # higher levels compile for longer, and these loops gain nothing
            dispatcher.compile(signature)
    except OSError:
        if not dispatcher.signatures:  # otherwise it compiled, and only saving it failed
            raise
    return dispatcher


@contextmanager
def _setting(name: str, value: object) -> Iterator[None]:
    """Change one of numba's settings for our code alone."""
    usual = getattr(_CONFIG, name)
    setattr(_CONFIG, name, value)
    try:
        yield
    finally:
        setattr(_CONFIG, name, usual)


@cache
def cache_folder() -> Path:
    """Return a folder for this version of the compiled sources.

    numba notices a change only in a function's own file, and not in those that it calls.
    """
    paths = [path for name in _COMPILED_FOLDERS for path in sorted((_PACKAGE / name).glob("*.py"))]
    texts = [path.read_bytes() for path in paths]
    compiled = b"".join(text for text in texts if b"numba" in text or b"compiling import" in text)
    version = hashlib.sha256(compiled).hexdigest()[:16]
    return Path(_CONFIG.CACHE_DIR or platformdirs.user_cache_path("causal-env")) / version
