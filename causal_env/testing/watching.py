"""Follow an agent through its own code, to name the line behind a fault that raises nothing."""

import hashlib
import pickle
import random
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from types import FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

from causal_env.agent import Agent, Result
from causal_env.testing.faults import Place


def global_random_state() -> object:
    """Return something that changes whenever `random` or ``numpy.random`` is used."""
    return random.getstate(), pickle.dumps(np.random.get_state(legacy=False))  # noqa: NPY002


class Watch:
    """A tracer for the agent's own files.

    Attributes
    ----------
    returns
        The line from which each function last returned, by its name.
    first_draw
        The first line that used a global generator. Finding it is slow, so it takes `draws`.
    """

    def __init__(self, files: list[str], draws: bool = False) -> None:
        self.returns: dict[str, Place] = {}
        self.first_draw: Place | None = None
        self._files, self._draws = set(files), draws
        self._state = global_random_state()
        self._running: Place | None = None

    @contextmanager
    def on(self) -> Iterator[None]:
        """Trace what runs inside."""
        earlier = sys.gettrace()
        sys.settrace(self._call)
        try:
            yield
        finally:
            sys.settrace(earlier)

    def _call(self, frame: FrameType, event: str, argument: object) -> Any:
        if frame.f_code.co_filename not in self._files:
            return None
        frame.f_trace_lines = self._draws and not self.first_draw
        return self._step

    def _step(self, frame: FrameType, event: str, argument: object) -> Any:
        here = Place(frame.f_code.co_filename, frame.f_lineno)
        if self._draws and not self.first_draw and global_random_state() != self._state:
            self.first_draw = self._running
        self._running = here
        if event == "return":
            self.returns[frame.f_code.co_name] = here
            if (caller := frame.f_back) and caller.f_code.co_filename in self._files:
                self._running = Place(caller.f_code.co_filename, caller.f_lineno)
        return self._step


@dataclass(frozen=True, eq=False)
class WatchedResult(Result):
    """A result that notes which of its fields are `read`."""

    read: set[str] = field(default_factory=set, repr=False)

    @classmethod
    def of(cls, result: Result, read: set[str]) -> "WatchedResult":
        """Return the same result, watched."""
        return cls(**vars(result), read=read)

    def __getattribute__(self, name: str) -> Any:
        if name in ("do", "y", "assigned", "data"):
            self.read.add(name)
        return super().__getattribute__(name)


def digests(variables: Mapping[str, object]) -> dict[str, bytes]:
    """Hash each variable's value, leaving out code and whatever cannot be pickled."""
    found = {}
    for name, value in variables.items():
        if not (name.startswith("__") or isinstance(value, type | ModuleType | FunctionType)):
            with suppress(Exception):
                found[name] = hashlib.sha256(pickle.dumps(value)).digest()
    return found


def shared_variables(agent: type[Agent], files: list[str]) -> dict[str, object]:
    """Gather what all instances share: class attributes, and the globals of the agent's files."""
    variables: dict[str, object] = {}
    for base in reversed(agent.__mro__):
        for member in vars(base).values():
            if isinstance(member, FunctionType) and member.__code__.co_filename in files:
                variables |= member.__globals__
        variables |= vars(base)
    return variables


def changed(before: Mapping[str, bytes], after: Mapping[str, bytes]) -> list[str]:
    """Name the variables that differ between two sets of `digests`."""
    return [name for name in after if before.get(name) != after[name]]
