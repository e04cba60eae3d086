"""The time limit on users' code. A worker announces it to its parent, which enforces it."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass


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

    @contextmanager
    def limited(self, seconds: float, doing: str = "") -> Iterator[None]:
        """Have this process stopped if, inside, it sends nothing for so long."""
        outer, self._limit = self._limit, TimeLimit(seconds, doing)
        self.announce(self._limit)
        try:
            yield
        finally:
            self._limit = outer
            self.announce(outer)

    def excused(self) -> AbstractContextManager[None]:
        """Lift the limit for one-off work that is not the user's, and then start the time anew."""
        return self.limited(math.inf)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if self._limit.seconds < math.inf and name not in self._seen:
            self._seen.add(name)
            self.announce(self._limit)


clock = _Clock()
