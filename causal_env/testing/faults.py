"""What went wrong, how to mend it, and the line of the agent's own code that did it."""

import inspect
import linecache
import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from causal_env.agent import Agent


class Place(NamedTuple):
    """A line of source code."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {linecache.getline(*self).strip()}".rstrip(": ")


@dataclass(frozen=True)
class Fault:
    """A breach of the contract.

    Attributes
    ----------
    kind
        The exception's name, or a word for a fault that raises none.
    fatal
        Whether the agent hung or crashed, which further checks would only repeat.
    """

    kind: str
    problem: str
    mend: str
    place: Place | None = None
    fatal: bool = False

    def __str__(self) -> str:
        problem, mend = (
            textwrap.fill(text, 88, break_on_hyphens=False)
            for text in (self.problem, f"Mend: {self.mend}")
        )
        return "\n".join([problem, *([str(self.place)] if self.place else []), mend])

    def repeats(self, other: "Fault") -> bool:
        """Return whether both look like one mistake."""
        return (self.kind, self.place) == (other.kind, other.place)


def own_files(agent: type[Agent]) -> list[str]:
    """List the files that define the agent and its bases, apart from the toolkit's."""
    files = [
        inspect.unwrap(member).__code__.co_filename
        for base in agent.__mro__
        if not re.match(r"causal_env\.(?!agents\.)|abc$", base.__module__)
        for member in vars(base).values()
        if inspect.isfunction(member)
    ]
    return list(dict.fromkeys(files))


def innermost(stack: Iterable[Place], files: list[str]) -> Place | None:
    """Return the last of a stack's lines, outermost first, that lies in these files."""
    return next((place for place in reversed(list(stack)) if place.file in files), None)


def first_match(pattern: str, agent: type[Agent]) -> Place | None:
    """Find a line that matches, first in the agent's methods and then anywhere in its files."""
    files = own_files(agent)
    methods = [
        Place(member.__code__.co_filename, line)
        for member in vars(agent).values()
        if inspect.isfunction(member) and member.__code__.co_filename in files
        for line in sorted({line for *_, line in member.__code__.co_lines() if line})
    ]
    rest = [Place(file, n + 1) for file in files for n in range(len(linecache.getlines(file)))]
    for place in methods + rest:
        if re.search(pattern, linecache.getline(*place).partition("#")[0]):
            return place
    return None
