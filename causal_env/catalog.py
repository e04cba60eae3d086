"""Find agents, scenarios and tournaments: built in, installed by other packages, or in a file."""

import importlib
import inspect
import pkgutil
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from causal_env.agent import Agent
from causal_env.errors import InputError, unknown
from causal_env.files import UserFile
from causal_env.settings import read_toml
from causal_env.usercode.imports import run_file


def agent_names() -> list[str]:
    """List the built-in agents, then those of the entry point group ``causal_env.agents``."""
    return list(dict.fromkeys([*built_in_agents(), *entry_points(group="causal_env.agents").names]))


def built_in_agents() -> dict[str, str]:
    """Map each built-in agent's name to its module."""
    package = importlib.import_module("causal_env.agents")
    return {
        module.name.replace("_", "-"): f"{package.__name__}.{module.name}"
        for module in pkgutil.iter_modules(package.__path__)
    }


def file_in_spec(spec: str) -> Path | None:
    """Return the path in a spec such as ``./mine.py:Mine``, or None for another kind of spec."""
    path = spec if spec.endswith(".py") else spec.rpartition(":")[0]
    return Path(path).expanduser() if path.endswith(".py") else None


def load_agent(spec: str, source: UserFile | None = None) -> type[Agent]:
    """Return the class that a spec names.

    Parameters
    ----------
    spec
        A listed name, ``./file.py:Class`` or ``package.module:Class``. A file that defines only
        one agent needs no class name.
    source
        The content of the spec's file, if it was read before or on another machine.

    Examples
    --------
    >>> load_agent("min-cost").__name__
    'MinCost'
    """
    module_name, colon, class_name = spec.rpartition(":")
    if path := file_in_spec(spec):
        module = run_file(source or UserFile.read(path))
        return _agent_in(module, "" if spec.endswith(".py") else class_name, spec)
    if colon:
        return _agent_in(imported(module_name, f"agent {spec!r}"), class_name, spec)
    if spec in (built_in := built_in_agents()):
        return _agent_in(importlib.import_module(built_in[spec]), "", spec)
    if point := next(iter(entry_points(group="causal_env.agents", name=spec)), None):
        return _agent_in(imported(point.module, f"agent {spec!r}"), point.attr or "", spec)
    raise InputError(f"{unknown('agent', spec, agent_names())} (or give ./file.py:Class)")


def imported(module: str, named_by: str) -> ModuleType:
    """Import a module that a spec or another package names."""
    try:
        return importlib.import_module(module)
    except Exception as error:
        raise InputError(f"{named_by}: cannot import {module!r}: {error}") from error


def _agent_in(module: ModuleType, class_name: str, spec: str) -> type[Agent]:
    """Return a module's agent class of this name or, given no name, its only one."""
    agents = {
        name: value
        for name, value in vars(module).items()
        if inspect.isclass(value) and issubclass(value, Agent)
    }
    own = [name for name, agent in agents.items() if agent.__module__ == module.__name__]
    if not class_name:
        if len(own) != 1:
            raise InputError(
                f"agent {spec!r}: it defines {len(own)} agents; add :Class to name one"
            )
        class_name = own[0]
    if class_name in agents:
        return agents[class_name]
    if hasattr(module, class_name):
        raise InputError(f"agent {spec!r}: {class_name} must subclass causal_env.Agent")
    raise InputError(f"agent {spec!r}: {unknown('class', class_name, own)}")


def listed_files() -> dict[str, Path]:
    """Map each scenario's and tournament's name to its file.

    The entry point group ``causal_env.scenarios`` names further packages of TOML files.
    """
    added = sorted(point.module for point in entry_points(group="causal_env.scenarios"))
    files: dict[str, Path] = {}
    for package in ["causal_env.scenarios", *added]:
        for folder in imported(package, "entry point group 'causal_env.scenarios'").__path__:
            for path in sorted(Path(folder).glob("*.toml")):
                files.setdefault(path.stem, path)
    return files


def find_file(target: str | Path, folder: Path = Path()) -> Path:
    """Return the file of a scenario or tournament, given by name or by a path from `folder`."""
    path = Path(target).expanduser()
    if isinstance(target, Path) or path.suffix.lower() == ".toml" or len(path.parts) > 1:
        return folder / path
    files = listed_files()
    if target not in files:
        raise InputError(f"{unknown('scenario', target, files)} (or give a .toml file)")
    return files[target]


def is_tournament(path: Path) -> bool:
    """Return whether a TOML file describes a tournament, not a scenario."""
    return not {"scenarios", "agents"}.isdisjoint(read_toml(path))
