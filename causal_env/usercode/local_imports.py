"""A user's Python file may import the modules that lie beside it, as a script may."""

import importlib
import importlib.machinery
import importlib.util
import sys
from pathlib import Path

from causal_env.errors import InputError
from causal_env.files import UserFile
from causal_env.usercode.libraries import is_installed
from causal_env.usercode.outlines import outline


def allow_neighbours(file: UserFile) -> None:
    """Put a file's folder on the import path, last, so that it hides no installed module.

    A process has one module of each name. So a neighbour is refused if its name is taken by another
    of the user's modules, which would silently run in its place.
    """
    folder = str(Path(file.name).absolute().parent)
    if folder not in sys.path:
        sys.path.append(folder)
    importlib.invalidate_caches()
    sources, checked = [file.content], {"", "causal_env", *sys.stdlib_module_names}
    while sources:
        imports = outline(sources.pop()).imports
        for name in {module.partition(".")[0] for module in imports} - checked:
            checked.add(name)
            beside = importlib.machinery.PathFinder.find_spec(name, [folder])
            found = _origin(name)
            if not (beside and beside.origin and found) or is_installed(found):
                continue
            if Path(found).resolve() != Path(beside.origin).resolve():
                raise InputError(
                    f"{file.name}: importing {name} would give {found}, not {beside.origin} "
                    "beside it; rename one of the two modules"
                )
            sources.append(UserFile.read(found).content)


def _origin(name: str) -> str | None:
    try:
        spec = importlib.util.find_spec(name)
    except ValueError:  # a loaded module without a spec, such as __main__
        return None
    return spec.origin if spec else None
