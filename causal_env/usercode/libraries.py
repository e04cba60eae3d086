"""Tell installed libraries from a user's own code."""

import os
import site
import sys
import sysconfig
from functools import cache
from pathlib import Path

LIBRARIES = tuple(
    dict.fromkeys(
        spelled(folder) + os.sep
        for folder in (
            sysconfig.get_path("stdlib"),
            site.getusersitepackages(),
            *site.getsitepackages(),
        )
        for spelled in (str, os.path.abspath, os.path.realpath)
    )
)
"""The folders of installed code in each spelling, since Python may be ../venv/bin/python."""


@cache
def is_installed(path: str) -> bool:
    """Return whether a file or folder belongs to Python or to an installed library."""
    return path.startswith(LIBRARIES) or str(Path(path).resolve()).startswith(LIBRARIES)


def is_users_own(module: str) -> bool:
    """Return whether a loaded module is neither this package nor an installed library."""
    if module.partition(".")[0] in {"causal_env", *sys.stdlib_module_names}:
        return False
    file = getattr(sys.modules.get(module), "__file__", None)
    return module == "__main__" or not (file and is_installed(file))
