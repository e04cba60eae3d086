"""Read a reply as language models write them. It is only matched against patterns, never run.

A reply may think aloud, and mention commands that it does not mean. So a command counts only if it
fills a line, or follows a label such as "Final answer:". What comes before the last such label is
thinking. Two different commands are refused.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from causal_env.agent import BOTH_ENDS, RANDOMIZE, Task, Value
from causal_env.errors import IllegalChoiceError, unknown
from causal_env.graphs.partial_dag import Edge
from causal_env.text.prompts import number

LONGEST_REPLY = 20_000
"""In characters, not counting a reasoning model's thoughts."""

Assignments = tuple[tuple[int, float | str | None], ...]
"""Variables with their values: a number, "high", "low", "random", "both ends", or None."""

_VERB = r"(?:set|intervene(?: on)?|do(?= ?\())\b[ :(]*(?:variable )?"
_BULLET = r"[ >#•+\"'-]*(?:\d+[.)] ?)?"
# A label opens its sentence, so that "The worst choice:" is none.
_LABEL = (
    rf"(?:(?:^{_BULLET}|[.!?] )(?:my |the |final |next )*"
    r"(?:answer|action|command|decision|choice|reply|response)(?: is)?|(?:^|[.,;] )so)[\"' ]*:"
)
_END = r"[ )\"'.!]*(?:#.*)?$"
_NUMBER = r"[-+]?(?:\d+\.\d+|\.?\d+)(?:e[-+]?\d+)?(?!,\d)"
_LEVEL = r"(?:its |the |a )?(?P<level>high|max|low|min|random|both ends)(?:est|imum|ized?)?"
_VALUE = rf"(?:(?P<number>{_NUMBER})|{_LEVEL})"
_EQUALS = r"(?: ?:?= ?| ?: ?| to | at |,? )(?:(?:the |a )?(?:value|state) (?:of )?)?"
_AND = r"(?:,? and|,|;) ?(?:set )?"
_SYNONYMS = {"max": "high", "min": "low"}
_MALFORMED = "a command must stand alone on its line, and a value be one plain number or word"


class ReplyError(ValueError):
    """A reply cannot be carried out. The message tells the responder why."""


@dataclass(frozen=True)
class Reply:
    """An experiment's assignments, which are empty for a stop, and the edges to orient first."""

    assignments: Assignments
    oriented: tuple[Edge, ...] = ()


def read_reply(text: str, names: Sequence[str], orients: bool = False) -> Reply:
    """Find a reply's one command and, if it `orients`, its ORIENT lines.

    Examples
    --------
    >>> read_reply("I won't stop. Answer: **set x1 to -2.5**", ["Y", "X1"])
    Reply(assignments=((1, -2.5),), oriented=())
    """
    text = text.rpartition("</think>")[2].partition("<think>")[0]
    if len(text) > LONGEST_REPLY:
        raise ReplyError(f"it is longer than {LONGEST_REPLY:,} characters")
    lines = [line for line in map(_without_markup, text.splitlines()) if line]
    reader = _Reader(names)
    edges = [edge for line in lines for edge in reader.edges(line)] if orients else []
    commands = set(map(reader.command, filter(reader.is_command, reader.from_last_label(lines))))
    if not commands:
        raise ReplyError("it holds no SET or STOP command on a line of its own")
    if len(commands) > 1:
        raise ReplyError("it holds several different commands; give only the next one")
    return Reply(commands.pop(), tuple(edges))


def lab_value(task: Task, x: int, value: float | str | None) -> Value:
    """Read a number or a word for the variable x. None stands for the value that ACI would take."""
    allowed = task.values[x]
    if value is None or not task.values_known:
        return allowed.far_from(task.data[:, x])
    if isinstance(value, str):
        levels: dict[str, Value] = {
            "low": allowed.low,
            "high": allowed.high,
            "random": RANDOMIZE,
            "both ends": BOTH_ENDS,
        }
        if value not in levels:
            raise IllegalChoiceError(f"a value is a number without quotes, or one of {[*levels]}")
        return levels[value]
    # The ends of the range are shown rounded, and a model may round them further.
    nearest = allowed.nearest(value)
    close = abs(value - nearest) <= 0.01 * (allowed.high - allowed.low)
    return nearest if close or number(value) == number(nearest) else value


def _without_markup(line: str) -> str:
    line = line.replace("−", "-").replace("’", "'").replace("→", "->")
    return " ".join(re.sub(r"[*`$]|</?(?:answer|code|b)>|\\(?:boxed|text)|[{}]", " ", line).split())


class _Reader:
    """The patterns that depend on the variables' names."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = [_without_markup(name) for name in names]
        longest_first = sorted(filter(None, self._names), key=len, reverse=True)
        self._name = rf"[\"']?({'|'.join(map(re.escape, longest_first))})(?!\w)[\"']?"

    def from_last_label(self, lines: list[str]) -> list[str]:
        """Drop all up to the last label that a command follows, on its line or on the next."""
        for index in reversed(range(len(lines))):
            if label := re.search(_LABEL, lines[index], re.I):
                rest = list(filter(None, [lines[index][label.end() :], *lines[index + 1 :]]))
                if rest and self.is_command(rest[0]):
                    return rest
        return lines

    def is_command(self, line: str) -> bool:
        """Tell a command, even a faulty one, from prose that begins with the same word."""
        stranger = rf"[\w.<>-]+(?: ?=|$| to {_VALUE}\b)"
        start = rf"{_BULLET}(?:stop{_END}|(?-i:STOP)\b|{_VERB}(?:{self._name}|{stranger}))"
        return bool(re.match(start, line, re.I))

    def command(self, line: str) -> Assignments:
        """Read a line that is a command."""
        if re.match(f"{_BULLET}stop{_END}", line, re.I):
            return ()
        if not (verb := re.match(_BULLET + _VERB, line, re.I)):
            raise ReplyError(_MALFORMED)
        assignments, rest = [], line[verb.end() :]
        if not re.match(self._name, rest, re.I):
            raise ReplyError(unknown("variable", re.split("[ =]", rest)[0][:40], self._names))
        setting = rf"{self._name}(?:{_EQUALS}{_VALUE})?(?:(?P<end>{_END})|{_AND})"
        while match := re.match(setting, rest, re.I):
            level = match["level"] and match["level"].lower()
            value = float(match["number"]) if match["number"] else _SYNONYMS.get(level, level)
            assignments.append((self._position(match[1]), value))
            if match["end"] is not None:
                return tuple(assignments)
            rest = rest[match.end() :]
        raise ReplyError(_MALFORMED)

    def edges(self, line: str) -> list[Edge]:
        """Read a line such as ``ORIENT A -> B -> C, D <- C``."""
        start = re.match(rf"(?:{_LABEL})?{_BULLET}orient\b[ :]*(?=.*(?:->|<-))", line, re.I)
        if not start:
            return []
        arrows = re.finditer(rf"(?<!\w){self._name} ?(-+>|<-+) ?(?={self._name})", line, re.I)
        pairs = [(self._position(m[1]), self._position(m[3]), ">" in m[2]) for m in arrows]
        if len(pairs) != len(re.findall("->|<-", line)):
            raise ReplyError(f"an arrow in {line[:80]!r} does not join two variables' names")
        return [(a, b) if forwards else (b, a) for a, b, forwards in pairs]

    def _position(self, name: str) -> int:
        exact = [v for v, known in enumerate(self._names) if known == name]
        found = exact or [v for v, known in enumerate(self._names) if known.lower() == name.lower()]
        if len(found) != 1:
            raise ReplyError(f"{name!r} does not tell the variables apart; copy a name exactly")
        return found[0]
