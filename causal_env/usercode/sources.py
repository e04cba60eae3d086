"""The modules that some code can reach by its imports: this package's and the user's own."""

import importlib.util
import pkgutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib.machinery import ModuleSpec
from pathlib import Path

from causal_env.usercode.libraries import is_installed
from causal_env.usercode.outlines import outline

_NEVER = frozenset({"__main__", *sys.stdlib_module_names})


class Sources:
    """Follows imports, also those inside functions, and leaves out installed libraries.

    Parameters
    ----------
    packages
        Packages that count even if they are installed.
    without
        Modules and packages that are not followed.

    Attributes
    ----------
    digests, paths
        For each module that was reached, the hash of its meaning, and its file.
    """

    def __init__(self, *packages: str, without: Iterable[str] = ()) -> None:
        self.digests: dict[str, str] = {}
        self.paths: dict[str, Path] = {}
        self._packages = packages
        self._specs: dict[str, ModuleSpec | None] = dict.fromkeys(without)

    def add_imports(self, source: bytes, package: str = "") -> None:
        """Add what a source imports."""
        imports = outline(source).imports
        for name in imports:
            with suppress(ImportError):
                self.add(importlib.util.resolve_name(name, package))
        # A subpackage that lists its own modules loads them by name, in no import statement.
        if "." in package and any(name.startswith("pkgutil") for name in imports):
            self._add_members(package)

    def add(self, name: str) -> ModuleSpec | None:
        """Add a module and the packages above it. The name may end in one that a module defines."""
        if name in self._specs:
            return self._specs[name]
        self._specs[name] = None
        package, _, last = name.rpartition(".")
        if package:
            above = self.add(package)
            if not (above and above.submodule_search_locations):
                return None
            self._add_lazy_export(above, last)
        spec = self._specs[name] = self._counted(name)
        if spec and spec.origin and spec.origin.endswith(".py"):
            with suppress(OSError):
                source = Path(spec.origin).read_bytes()
                self.digests[name] = outline(source, keep=name.startswith("causal_env")).digest
                self.paths[name] = Path(spec.origin)
                self.add_imports(source, spec.parent or "")
        return spec

    def _counted(self, name: str) -> ModuleSpec | None:
        top = name.partition(".")[0]
        if top in _NEVER or (top == "causal_env" and top not in self._packages):
            return None
        try:
            spec = importlib.util.find_spec(name)
        except (ImportError, ValueError):  # a user's file is loaded without a spec
            return None
        places = [spec.origin, *(spec.submodule_search_locations or [])] if spec else []
        own = top in self._packages or any(p and not is_installed(p) for p in places)
        return spec if own else None

    def _add_members(self, package: str) -> None:
        spec = self.add(package)
        for module in pkgutil.iter_modules((spec and spec.submodule_search_locations) or []):
            self.add(f"{package}.{module.name}")

    def _add_lazy_export(self, package: ModuleSpec, name: str) -> None:
        """Follow a name that lazy_loader imports on use, as the package's stub says."""
        if not package.origin or not (stub := Path(package.origin).with_suffix(".pyi")).exists():
            return
        for export in outline(stub.read_bytes(), keep=True).imports:
            if name in ("*", export.rpartition(".")[2]):
                self.add(importlib.util.resolve_name(export, package.name))
