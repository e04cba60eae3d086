"""Load a user's Python file or module, and find the agent in it."""

import importlib
import inspect
import sys
import traceback
from types import ModuleType

from causal_env.agent import Agent
from causal_env.errors import InputError, unknown
from causal_env.files import UserFile
from causal_env.usercode.local_imports import allow_neighbours


def run_file(source: UserFile) -> ModuleType:
    """Run a user's Python file as a module, once for each content. It may import its neighbours."""
    allow_neighbours(source)
    name = f"causal_env_user_{source.digest[:16]}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = source.name
        try:
            exec(compile(source.content, source.name, "exec"), module.__dict__)
        except (Exception, SystemExit) as error:
            del sys.modules[name]
            frames = traceback.extract_tb(error.__traceback__)
            lines = [f", line {frame.lineno}" for frame in frames if frame.filename == source.name]
            place = source.name + "".join(lines[-1:])
            raise InputError(f"{place}: loading failed: {type(error).__name__}: {error}") from error
    return sys.modules[name]


def imported(module: str, spec: str) -> ModuleType:
    """Import the module that an agent's spec names."""
    try:
        return importlib.import_module(module)
    except Exception as error:
        raise InputError(f"agent {spec!r}: cannot import {module!r}: {error}") from error


def agent_in(module: ModuleType, class_name: str, spec: str) -> type[Agent]:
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
