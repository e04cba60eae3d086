"""A hook for trying a user's code where it can be stopped, before it runs in this process."""

from collections.abc import Callable
from contextvars import ContextVar

from causal_env.files import UserFile

Rehearse = Callable[[Callable[[UserFile], object], UserFile], None]

rehearser: ContextVar[Rehearse | None] = ContextVar("rehearser", default=None)


def rehearse(load: Callable[[UserFile], object], file: UserFile) -> None:
    """While a run is being planned, raise `InputError` if ``load(file)`` hangs or crashes."""
    if try_apart := rehearser.get():
        try_apart(load, file)
