"""Compile this package's inner loops with numba, once for each version of their source."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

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


def is_first_use() -> bool:
    """Return whether this version has yet to be compiled on this machine."""
    return not any(_CACHE.rglob("*.nbi"))


def compiled(function: Function, **more: bool) -> Function:
    """Compile a function on first use. It may allocate no array, so none needs counting."""
    usual, _CONFIG.CACHE_DIR = _CONFIG.CACHE_DIR, str(_CACHE)
    try:
        options = {"cache": True, "error_model": "numpy", "_nrt": False, **more}
        return cast(Function, numba.njit(no_cfunc_wrapper=True, **options)(function))
    finally:
        _CONFIG.CACHE_DIR = usual


def internal(function: Function) -> Function:
    """Compile a function that Python never calls, which halves the time that compiling takes."""
    return compiled(function, no_cpython_wrapper=True)


def inlined(function: Function) -> Function:
    """Compile a small function into its callers."""
    return compiled(function, no_cpython_wrapper=True, forceinline=True)
