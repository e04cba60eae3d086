"""Pickling a user's own classes and functions for workers, which may be unable to import them."""

import io
import random
import site
import sys
import sysconfig
from collections.abc import Iterable
from typing import Any

import cloudpickle
import numpy as np

LIBRARIES = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())


def is_users_own(module: str) -> bool:
    """Return whether a loaded module is neither this package nor an installed library."""
    if module.partition(".")[0] in {"causal_env", *sys.stdlib_module_names}:
        return False
    file = getattr(sys.modules.get(module), "__file__", None)
    return module == "__main__" or not (file and file.startswith(LIBRARIES))


def pickled(value: object, homes: Iterable[str]) -> bytes:
    """Pickle a value, with the code of those modules in `homes` that are the user's own."""
    names = set(homes) - cloudpickle.list_registry_pickle_by_value()
    modules = [sys.modules[name] for name in names if name in sys.modules and is_users_own(name)]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        _Pickler(buffer := io.BytesIO()).dump(value)
        return buffer.getvalue()
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def is_global_generator(value: object) -> bool:
    """Spot what ``from random import choice``, or a SciPy distribution, refers to."""
    return value is _global_generator(True) or value is _global_generator(False)


def _global_generator(of_numpy: bool) -> object:
    function: Any = np.random.normal if of_numpy else random.choice
    return function.__self__


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> Any:
        # A copy of a global generator would escape each episode's seeding.
        if is_global_generator(value):
            return _global_generator, (not isinstance(value, random.Random),)
        return super().reducer_override(value)
