"""The errors that a user can fix. The command line prints them without a traceback."""

import difflib
import importlib
import math
from collections.abc import Iterable
from numbers import Integral
from types import ModuleType

from causal_env.wording import some


class InputError(ValueError):
    """Bad input. The message names the file, the place and the fix."""


class LimitError(InputError):
    """The input is larger than a documented limit."""


class IllegalChoiceError(InputError):
    """An agent asked for what the lab's rules do not allow.

    A language model reads the `problem`, and no other error. The `hint` is for a programmer.
    """

    def __init__(self, problem: str, hint: str = "") -> None:
        super().__init__(f"{problem}; {hint}" if hint else problem)
        self.problem = problem


class LabError(InputError):
    """The lab's own part of an episode failed, so the run stops and no agent is charged."""


class AgentLimitError(LimitError, LabError):
    """A world is past an agent's limits. That is a mismatch, and not the agent's failure."""


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that a name is unknown, and suggest the nearest known one.

    Examples
    --------
    >>> unknown("key", "budgit", ["budget", "samples"])
    "unknown key 'budgit'; did you mean 'budget'?"
    """
    by_folded = {option.casefold(): option for option in sorted(known)}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    if nearest:
        return f"unknown {kind} {name!r}; did you mean {by_folded[nearest[0]]!r}?"
    options = list(by_folded.values())
    if not options:
        return f"unknown {kind} {name!r}; none is accepted here"
    return f"unknown {kind} {name!r}; choose from {some(options, 30)}"


def one_of(kind: str, given: str | None, known: Iterable[str]) -> str:
    """Check a name, which may be left out where only one is known."""
    names = list(known)
    if given is None and len(names) != 1:
        raise InputError(f"choose the {kind}; there are {some([*map(repr, names)], 12) or 'none'}")
    if given is not None and given not in names:
        raise InputError(unknown(kind, given, filter(None, names)))
    return names[0] if given is None else given


def whole_number(name: str, given: object, least: int, most: float = math.inf) -> int:
    """Check an argument that counts something."""
    if not isinstance(given, Integral) or not least <= int(given) <= most:
        span = "up" if most == math.inf else f"to {most:,}"
        raise InputError(f"{name}: give a whole number from {least} {span}, not {given!r:.60}")
    return int(given)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional package, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"this needs the package {error.name}: in the causal-env clone, "
            f'run pip install ".[{extra}]"'
        ) from error
