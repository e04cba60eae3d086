"""Read a reply as language models write them. It is only matched against patterns, never run.

A reply may think aloud, and mention commands that it does not mean. So a command counts only if it
fills a line, or follows a label such as "Final answer:". What comes before the last such label is
thinking. Whatever is unclear is refused, with the reason, so that it can be asked for again.
"""

import re
from collections.abc import Sequence

from causal_env.errors import IllegalChoiceError
from causal_env.graphs.partial_dag import Edge

LONGEST_REPLY = 20_000
"""In characters, not counting a reasoning model's thoughts."""

Assignments = tuple[tuple[int, float | str | None], ...]
"""Variables with their values: a number, "high", "low", "random", "both ends", or None."""

_BULLET = r"[ >#•+\"'-]*(?:\d+[.)] ?)?"
# A label opens its sentence, so that "The worst choice:" is none.
_LABEL = (
    rf"(?:^{_BULLET}|[.!?] )(?:my |the |final |next )*"
    r"(?:answer|action|command|decision|choice|reply|response)(?: is)?[\"' ]*:"
)
_VERB = r"(?:set\b[ :]*|do ?\( ?)"
_VALUE = r"([-+]?(?:\d+\.\d+|\.?\d+)(?:e[-+]?\d+)?(?!,\d))|(high|low|random|both ends)"
_END = r"[ )\"'.!]*(?:#.*)?$"


class Reply:
    """A reply's text, without its thoughts and its markup.

    Examples
    --------
    >>> Reply("I won't stop. Answer: **set x1 to -2.5**", ["Y", "X1"]).assignments()
    ((1, -2.5),)
    """

    def __init__(self, text: str, names: Sequence[str]) -> None:
        text = text.rpartition("</think>")[2].partition("<think>")[0]
        if len(text) > LONGEST_REPLY:
            raise IllegalChoiceError(f"it is longer than {LONGEST_REPLY:,} characters")
        self._text = "\n".join(map(_without_markup, text.splitlines()))
        self._names = [_without_markup(name) for name in names]
        longest_first = sorted(filter(None, self._names), key=len, reverse=True)
        self._name = rf"(?>({'|'.join(map(re.escape, longest_first))})(?!\w))"

    def assignments(self) -> Assignments:
        """Read the one command. A STOP sets nothing."""
        meant = r"(?-i:SET|STOP)\b|set \S+ ?="  # even if it is faulty, such a line is no prose
        start = rf"{_BULLET}(?P<command>(?:{meant}|stop{_END}|{_VERB}{self._name}).*)"
        labels = list(re.finditer(rf"(?im){_LABEL}\s*(?={start})", self._text))
        answer = self._text[labels[-1].end() :] if labels else self._text
        commands = {self._read(line["command"]) for line in re.finditer(f"(?im)^{start}", answer)}
        if not commands:
            raise IllegalChoiceError("it holds no SET or STOP command on a line of its own")
        if len(commands) > 1:
            raise IllegalChoiceError("it holds several different commands; give only the next one")
        return commands.pop()

    def arrows(self) -> list[Edge]:
        """Read the lines such as ``ORIENT A -> B -> C, D -> C``."""
        arrows = []
        for line in re.findall(rf"(?im)(?:^|{_LABEL}){_BULLET}orient\b(.*)", self._text):
            pairs = re.findall(rf"(?i)(?<!\w){self._name} ?-+> ?(?={self._name})", line)
            if len(pairs) != len(re.findall("->|<-", line)):
                raise IllegalChoiceError(f"write each arrow of {line[:80]!r} as name -> name")
            arrows += [(self._position(cause), self._position(effect)) for cause, effect in pairs]
        return list(dict.fromkeys(arrows))

    def _read(self, command: str) -> Assignments:
        if re.match(f"(?i)stop{_END}", command):
            return ()
        setting = rf"{self._name}(?:(?: ?= ?| to )(?:{_VALUE}))?"
        if not (whole := re.match(rf"(?i){_VERB}({setting}(?:, ?{setting})*){_END}", command)):
            raise IllegalChoiceError(
                "a command must stand alone on its line, and give each variable's exact name = "
                "one plain number or word"
            )
        return tuple(
            (self._position(name), float(number) if number else word.lower() or None)
            for name, number, word in re.findall(f"(?i){setting}", whole[1])
        )

    def _position(self, name: str) -> int:
        exact = [v for v, known in enumerate(self._names) if known == name]
        found = exact or [v for v, known in enumerate(self._names) if known.lower() == name.lower()]
        if len(found) != 1:
            raise IllegalChoiceError(f"{name!r} does not tell the variables apart; copy it exactly")
        return found[0]


def _without_markup(line: str) -> str:
    line = line.replace("−", "-").replace("’", "'").replace("→", "->")
    return " ".join(re.sub(r"[*`$]|</?(?:answer|code|b)>|\\(?:boxed|text)|[{}]", " ", line).split())
