"""The inside of a `WorkerProcess`: it runs generator functions, and sends back what they yield.

If it crashes or is stopped for time, the last thing that it sends is its stack, as text.
"""

import faulthandler
import functools
import math
import os
import pickle
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from causal_env.errors import InputError

FINISHED = "finished"


@dataclass(frozen=True)
class TimeLimit:
    """How long the process may be silent from now on, and what it is doing meanwhile."""

    seconds: float = math.inf
    doing: str = ""


class _Clock:
    """Times users' code, anew whenever it imports a module that this process has not seen.

    Otherwise the agent that plays first in a fresh worker would pay for loading SciPy, and one
    agent's crash could make the next one time out. It hears of imports as a `sys.meta_path` finder
    that finds nothing.
    """

    def __init__(self) -> None:
        self.announce: Callable[[TimeLimit], None] = lambda limit: None
        self._limit = TimeLimit()
        self._seen: set[str] = set()
        self._began = 0.0

    @contextmanager
    def limited(self, seconds: float, doing: str = "") -> Iterator[None]:
        """Have this process stopped if, inside, it sends nothing for so long."""
        self._limit = TimeLimit(seconds, doing)
        self.announce(self._limit)
        try:
            yield
        finally:
            self._limit = TimeLimit()
            self.announce(self._limit)

    def restart(self) -> None:
        self._began = time.perf_counter()

    def elapsed(self) -> float:
        return time.perf_counter() - self._began

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if self._limit.seconds < math.inf and name not in self._seen:
            self._seen.add(name)
            self.announce(self._limit)
            self.restart()


clock = _Clock()


def main() -> None:
    """Serve until the pipe closes."""
    receive, send = _take_over_pipes()
    clock.announce = send
    sys.meta_path.insert(0, clock)
    with suppress(EOFError, BrokenPipeError):
        while True:
            function, arguments = receive()
            try:
                for message in function(*arguments):
                    send(message)
                send(FINISHED)
            except InputError as error:
                send(error)


def _take_over_pipes() -> tuple[Callable[[], Any], Callable[[object], None]]:
    """Keep the standard streams for messages. What agents print goes to standard error."""
    inbox, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    _silence(0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    faulthandler.enable(outbox, all_threads=False)
    if sys.platform != "win32":
        faulthandler.register(signal.SIGUSR1, outbox, all_threads=False, chain=True)
        os.register_at_fork(after_in_child=lambda: _silence(inbox.fileno(), outbox.fileno()))

    def send(message: object) -> None:
        outbox.write(pickle.dumps(message))
        outbox.flush()

    return functools.partial(pickle.load, inbox), send


def _silence(*descriptors: int) -> None:
    with Path(os.devnull).open("r+b") as nothing:
        for descriptor in descriptors:
            os.dup2(nothing.fileno(), descriptor)
