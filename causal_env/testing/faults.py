"""What went wrong, how to fix it, and the line of the agent's own code that did it."""

import re
import traceback
from dataclasses import dataclass

from causal_env.errors import IllegalChoiceError, InputError
from causal_env.usercode.libraries import is_users_file
from causal_env.usercode.secret_options import Secrets
from causal_env.wording import prose_width, wrapped

INDENT = " " * 11
"""How far a fault stands in, under the name of its check."""

_USUAL_FIXES = {
    r"super\(\)\.reset|attribute '(graph|task|rng)'": (
        "Begin reset() with super().reset(task, graph, rng)."
    ),
    r"refused: .*(response|budget)": (
        "Choose among self.task.affordable(variables, budget), or return None to stop."
    ),
    r"read-only": "The task's and the results' arrays are read-only; change a copy().",
    r"NoneType.*(?<!task)\.data\b": (
        'Use result.y, or set needs = {"full-readout"} in the class to get result.data.'
    ),
}
"""The fixes of common slips, by what their message and line of code hold."""


@dataclass(eq=False)
class FaultError(InputError):
    """A breach of the contract, which ends a check.

    Attributes
    ----------
    kind
        The exception's name, or a word for a fault that raises none.
    """

    kind: str
    problem: str
    fix: str
    place: str = ""

    def __str__(self) -> str:
        width = prose_width() - len(INDENT)
        lines = [wrapped(self.problem, width)]
        if self.place:
            lines.append(self.place)
        return "\n".join([*lines, wrapped(f"Fix: {self.fix}", width)])


def fault_of(error: BaseException, fix: str, secrets: Secrets) -> FaultError:
    """Explain what ended an episode. `fix` is the advice if none is better."""
    kind = type(error).__name__
    if isinstance(error, IllegalChoiceError):
        problem = f"The lab refused: {error}."
    else:
        problem = f"The agent raised {kind}: {error!s:.500}"
    place = ""
    for frame in traceback.extract_tb(error.__traceback__):
        if is_users_file(frame.filename):
            place = f"{frame.filename}, line {frame.lineno}: {frame.line or frame.name}"
    usual = (fix for slip, fix in _USUAL_FIXES.items() if re.search(slip, f"{problem} {place}"))
    return FaultError(kind, secrets.hidden(problem), next(usual, fix), secrets.hidden(place))
