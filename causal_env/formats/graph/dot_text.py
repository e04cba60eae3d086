"""The text of DOT and dagitty: its tokens, and where a graph starts and ends among prose."""

import re
from dataclasses import dataclass

from causal_env.errors import InputError

_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_COMMENT = r"/\*.*?(?:\*/|\Z)|//[^\n]*|#[^\n]*"
_GAP = r"(?:\s+|/\*.{0,500}?\*/|(?://|#)[^\n]{0,500}+){0,50}+"  # bounded, as prose is searched too
# A minus belongs to a name only where it cannot be a hyphen (IL-6) or half an arrow (a -b).
_BARE = r"[\w.]+|(?<![\w.])-\.?\d[\w.]*|(?<![\w.])(?<![\w.] )-[\w.]+"
_ARROWS = r"@-[>@-]|[<-]-@|<--?>|--?>|<--?|---(?![\d.])|--|[→←↔]"
_TITLE = rf"(?:-?[\w.]++|{_QUOTED}(?:\s*\+\s*{_QUOTED})*+|<[^{{}}\n]{{0,200}}>)"
_KINDS = r"(?:(?:di)?graph|p?dag|mag|pag)\b"

ARROW = re.compile(_ARROWS)
# The line above a graph may end in "graph" or "DAG", and then the graph's kind is not its title.
_OPENING = re.compile(
    rf"(?is)\b(?P<strict>strict\b{_GAP})?"
    r"(?P<kind>digraph|(?(strict)|(?<!\w ))graph|p?dag|mag|pag)\b"
    rf"(?:[ \t]*{_TITLE}|{_GAP}(?:(?!{_KINDS})|(?<=digraph\n)(?=dag\b)){_TITLE})?{_GAP}\{{"
)
_COMMENT_LINES = re.compile(r"(?ms)^[ \t]*/\*.*?(?:\*/|\Z)|^[ \t]*(?://|#)[^\n]*")
# A quote in prose may never close.
_QUOTED_OR_COMMENT = re.compile(rf"(?s){_QUOTED}?|({_COMMENT})")
_END = rf"(?:[\w.]++|{_QUOTED}|\{{[^{{}}\n]*+\}})"
_EDGE_LINE = re.compile(
    rf"(?m)^[ \t;]*+{_END}(?:[ \t]*+(?:{_ARROWS})[ \t]*+{_END})++[ \t]*+(?:[;\[}}]|$)"
)
_SHORT_BODY = re.compile(r"[^}\n]{0,200}+\}(?P<words> \w+ \w)?")
_SKIP = re.compile(rf"(?s)(?:\s+|{_COMMENT})*+")
_SKIP_SEMICOLONS = re.compile(rf"(?s)(?:[\s;]+|{_COMMENT})*+")
_STRING = re.compile(rf"(?s){_QUOTED}")
_WORD = re.compile(rf"-?[\d.]+[eE][-+]\d+|{_BARE}")
_HTML_START = re.compile(r"<(?!-)")
_ANGLE = re.compile("[<>]")


def find_opening(text: str) -> re.Match[str] | None:
    """Find where a graph starts, passing over any that is commented out."""
    return _OPENING.search(_COMMENT_LINES.sub(lambda part: " " * len(part[0]), text))


def find_more_graph(rest: str) -> int | None:
    """Find a second graph, or edges left outside the braces, in what follows a graph."""
    code = _QUOTED_OR_COMMENT.sub(lambda part: " " * len(part[0]) if part[1] else part[0], rest)
    for opening in _OPENING.finditer(code):
        start, body = opening.start(), _SHORT_BODY.match(code, opening.end())
        after_a_word = re.fullmatch(r"\w ", code[max(start - 2, 0) : start])
        in_a_sentence = body and (after_a_word or body["words"])
        if not in_a_sentence:
            return start
    edge = _EDGE_LINE.search(code)
    if edge is None:
        return None
    closed_early = code.count("}", edge.start()) > code.count("{", edge.start())
    return edge.start() if closed_early or not code[: edge.start()].strip() else None


@dataclass
class Tokens:
    """A cursor over the text. In dagitty a semicolon is mere space."""

    name: str
    text: str
    at: int = 0
    dagitty: bool = False
    _line: int = 1
    _counted: int = 0
    _skipped: tuple[int, int] = (-1, -1)

    def place(self, at: int | None = None) -> str:
        """Name the line of a position, by default the cursor's, to begin a message."""
        at = self.at if at is None else at
        self._line += self.text.count("\n", self._counted, at)
        self._line -= self.text.count("\n", at, self._counted)
        self._counted = at
        return f"{self.name}, line {self._line}"

    def ahead(self) -> int:
        """Give the position of the next token."""
        if self._skipped[0] != self.at:  # the parser asks several times at each place
            gap = (_SKIP_SEMICOLONS if self.dagitty else _SKIP).match(self.text, self.at)
            self._skipped = self.at, gap.end() if gap else self.at
        return self._skipped[1]

    def sees(self, wanted: str) -> bool:
        """Say whether the next token starts so."""
        return self.text.startswith(wanted, self.ahead())

    def take(self, wanted: str | re.Pattern[str]) -> str:
        """Consume the next token if it is the wanted one, and give it; or else give nothing."""
        start = self.ahead()
        if isinstance(wanted, str):
            token = wanted if self.text.startswith(wanted, start) else ""
        else:
            found = wanted.match(self.text, start)
            token = found[0] if found else ""
        if token:
            self.at = start + len(token)
        return token

    def identifier(self) -> str | None:
        """Consume a word, quoted strings joined by ``+``, or HTML, if one is next."""
        if word := self.take(_WORD):
            return word
        if self.take(_HTML_START):
            return self._html()
        first = self.take(_STRING)
        if not first:
            return None
        strings = [first]
        while self.take("+"):
            strings.append(self.take(_STRING))
            if not strings[-1]:
                raise self.expected("a quoted string after +")
        return "".join(s[1:-1].replace('\\"', '"').replace("\\\n", "") for s in strings)

    def need(self, description: str) -> str:
        """Consume an identifier, or refuse what stands in its place."""
        if (found := self.identifier()) is None:
            raise self.expected(description)
        return found

    def expected(self, description: str) -> InputError:
        """Make the error for an unexpected token."""
        self.at = self.ahead()
        if found := self.text[self.at : self.at + 30].partition("\n")[0]:
            return InputError(f"{self.place()}: expected {description}, but found {found!r}")
        return InputError(f"{self.place()}: the file ends inside the graph; close it with '}}'")

    def _html(self) -> str:
        start, depth = self.at, 1
        for angle in _ANGLE.finditer(self.text, start):
            depth += 1 if angle[0] == "<" else -1
            if not depth:
                self.at = angle.end()
                return self.text[start : angle.start()]
        raise InputError(f"{self.place()}: this '<' is never closed; put the name in double quotes")
