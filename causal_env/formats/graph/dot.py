"""Graphviz's DOT and dagitty's text, which is DOT with more kinds of arrow.

One small parser reads both. pydot will not do: it reads ``a -- b`` in a digraph as a directed
edge, and ``a <-> b`` as three nodes, without a word.
"""

import re
from dataclasses import dataclass, field
from itertools import pairwise, product

from causal_env.errors import InputError, unknown
from causal_env.formats.graph.graph_file import GraphBuilder, GraphFile, arrow_from, circle_mark

_QUOTED = r'"(?:[^"\\]|\\.)*"'
OPENING = re.compile(
    r"(?i)\b(digraph|(?<!\w )graph|(?<=strict )graph|p?dag|mag|pag)"
    rf"(?:[ \t]+[\w.]+|[ \t]*{_QUOTED})?\s*\{{"
)
_COMMENT = re.compile(rf"(?s){_QUOTED}|(/\*.*?(?:\*/|\Z)|//[^\n]*|#[^\n]*)")
_SKIP = re.compile(r"(?s)(?:\s+|/\*.*?(?:\*/|\Z)|//[^\n]*|#[^\n]*)*")
_NAME = re.compile(rf"(?s){_QUOTED}|[\w.]+")
_VALUE = re.compile(rf"(?s){_QUOTED}|-?[\w.]+|<(?:[^<>]|<[^<>]*>)*>")
_ARROW = re.compile(r"@-[>@-]|[<-]-@|<->|->|<-|--")
_DEFAULTS = re.compile(r"(?i)(node|edge|graph)(?=\s*\[)")
_SUBGRAPH = re.compile(rf"(?i)(?:subgraph(?:\s+[\w.]+|\s*{_QUOTED})?\s*)?\{{")
_DAGITTY_MARKS = {
    "e": "exposure",
    "source": "exposure",
    "o": "outcome",
    "target": "outcome",
    "l": "latent",
    "u": "latent",
    "a": "adjusted",
    "s": "selected",
}
_KNOWN_MARKS = (*_DAGITTY_MARKS.values(), "unobserved", "hidden", "observed", "treatment")
_SPACED_EDGE = re.compile(r"(?m)(?<=\n)([\w. \t]+)(?:<?->|<-|--)([\w. \t]+)(?=$|[;\[])")
_MAX_DEPTH = 100


def read_dot(name: str, text: str) -> GraphFile:
    """Read the one graph in a text. Prose before and after it is passed over.

    Examples
    --------
    >>> graph = read_dot("bow", "dag { x [exposure]  x -> y  x <-> y }")
    >>> graph.directed, graph.bidirected, graph.exposure
    ((('x', 'y'),), (('x', 'y'),), ('x',))
    """
    opening = _find_opening(text)
    if opening is None:
        raise InputError(f"{name}: this holds no graph; one starts with 'dag {{' or 'digraph {{'")
    kind = opening[1].lower()
    parser = _Parser(text, opening.end(), GraphBuilder(name), dagitty="graph" not in kind)
    if kind in ("mag", "pag"):
        raise InputError(
            f"{parser.place()}: this is a {kind.upper()}, whose arrows show ancestry and not "
            "direct causes; give a causal diagram, as 'dag { ... }'"
        )
    parser.block(_Scope())
    _refuse_split_names(name, text, opening.end(), parser.at)
    rest = _COMMENT.sub(lambda part: " " * len(part[0]) if part[1] else part[0], text[parser.at :])
    if stray := re.search(r"[{}]|->|\s--\s", rest):
        parser.at += stray.start()
        raise InputError(
            f"{parser.place()}: more follows the graph's closing brace; keep one graph in the file"
        )
    # Programs that number their nodes put the names in labels.
    numbered = all(node.isdecimal() for node in parser.graph.nodes)
    return parser.graph.finish(labelled=numbered)


def _refuse_split_names(name: str, text: str, start: int, end: int) -> None:
    """Refuse a line like ``age -> blood pressure``, which the grammar reads as three variables."""
    code = _COMMENT.sub(lambda part: ";" * len(part[0]), text[start:end])
    for edge in _SPACED_EDGE.finditer(code):
        for words in map(str.split, edge.groups()):
            if len(words) > 1:
                line = text.count("\n", 0, start + edge.start()) + 1
                raise InputError(
                    f'{name}, line {line}: write "{" ".join(words)}" in double quotes if it is '
                    "one name, or put semicolons between the names"
                )


def _find_opening(text: str) -> re.Match[str] | None:
    """Find where the graph starts, passing over any that is commented out."""
    comments = [
        part.span()
        for part in re.finditer(r"(?ms)^[ \t]*/\*.*?(?:\*/|\Z)|^[ \t]*(?://|#)[^\n]*", text)
    ]
    for opening in OPENING.finditer(text):
        if not any(start <= opening.start(1) < end for start, end in comments):
            return opening
    return None


@dataclass
class _Scope:
    """The default attributes inside a pair of braces."""

    node: dict[str, str] = field(default_factory=dict)
    edge: dict[str, str] = field(default_factory=dict)
    depth: int = 0


@dataclass
class _Parser:
    """Recursive descent over the text, from position ``at``."""

    text: str
    at: int
    graph: GraphBuilder
    dagitty: bool
    _line: int = 1
    _counted: int = 0

    def place(self) -> str:
        self._line += self.text.count("\n", self._counted, self.at)
        self._counted = self.at
        return f"{self.graph.name}, line {self._line}"

    def block(self, outer: _Scope) -> list[str]:
        """Read statements up to the closing brace, and give the nodes that they mention."""
        if outer.depth > _MAX_DEPTH:
            raise InputError(f"{self.place()}: braces nest over {_MAX_DEPTH} deep; flatten them")
        scope = _Scope(dict(outer.node), dict(outer.edge), outer.depth + 1)
        mentioned: list[str] = []
        while not self._take("}"):
            if not (self._take(";") or self._take(",")):
                mentioned += self._statement(scope)
        return list(dict.fromkeys(mentioned))

    def _statement(self, scope: _Scope) -> list[str]:
        if not self.dagitty and (target := self._take(_DEFAULTS).lower()):
            {"node": scope.node, "edge": scope.edge}.get(target, {}).update(self._attributes())
            return []
        start = self.at
        if self._take(_NAME) and self._take("="):  # a setting of the whole graph
            self._need(_VALUE, "a value")
            return []
        self.at = start
        groups, arrows = [self._group(scope)], []
        while arrow := self._take(_ARROW):
            if "@" in arrow:
                raise circle_mark(self.place())
            arrows.append(arrow)
            groups.append(self._group(scope))
        attributes = self._attributes()
        if not arrows:
            for node in groups[0]:
                self.graph.add_node(node, self._marks(node, attributes))
        attributes = scope.edge | attributes
        if "invis" not in attributes.get("style", ""):  # such edges only steer the layout
            for (tails, heads), arrow in zip(pairwise(groups), arrows, strict=True):
                arrow = arrow_from(attributes, arrow, self.place())
                for tail, head in product(tails, heads):
                    self.graph.add_edge(tail, arrow, head)
        return [node for group in groups for node in group]

    def _group(self, scope: _Scope) -> list[str]:
        """Read one end of an edge: a node, a list of nodes, or a block."""
        if self._take(_SUBGRAPH):
            return self.block(scope)
        nodes: list[str] = []
        # In DOT a comma joins nodes; in dagitty it parts statements.
        while not nodes or (not self.dagitty and self._take(",")):
            nodes.append(self._need(_NAME, "a name (in double quotes, if it has signs)"))
            while not self.dagitty and self._take(":"):
                self._need(_NAME, "a port")
            if nodes[-1] not in self.graph.nodes:
                self.graph.add_node(nodes[-1], scope.node)
        return nodes

    def _attributes(self) -> dict[str, str]:
        attributes = {}
        while self._take("["):
            while not self._take("]"):
                if not (self._take(",") or self._take(";")):
                    key = self._need(_NAME, "an attribute or ']'").lower()
                    attributes[key] = self._need(_VALUE, "a value") if self._take("=") else "true"
        if attributes.get("label") == r"\N":  # Graphviz's way to say: the node's id
            attributes["label"] = ""
        return attributes

    def _marks(self, node: str, attributes: dict[str, str]) -> dict[str, str]:
        if not self.dagitty:
            return attributes
        marks = {_DAGITTY_MARKS.get(key, key): value for key, value in attributes.items()}
        for key, value in marks.items():
            if value == "true" and key not in _KNOWN_MARKS:
                raise InputError(f"{self.place()}: {unknown('mark', key, _KNOWN_MARKS)}")
        if "selected" in marks:
            raise InputError(
                f"{self.place()}: {node!r} is marked selected, but selection bias is not "
                "modelled; remove the mark if the samples are not selected on it"
            )
        return marks

    def _take(self, wanted: str | re.Pattern[str]) -> str:
        """Consume the next token if it is the wanted one, and give it; or else give nothing."""
        start = self._next()
        if isinstance(wanted, str):
            token = wanted if self.text.startswith(wanted, start) else ""
        else:
            token = found[0] if (found := wanted.match(self.text, start)) else ""
        if token:
            self.at = start + len(token)
        return token

    def _need(self, wanted: re.Pattern[str], description: str) -> str:
        if token := self._take(wanted):
            return token[1:-1].replace('\\"', '"').replace("\\\n", "") if token[0] == '"' else token
        self.at = self._next()
        found = self.text[self.at : self.at + 30].partition("\n")[0]
        if not found:
            raise InputError(f"{self.place()}: the file ends inside the graph; close it with '}}'")
        raise InputError(f"{self.place()}: expected {description}, but found {found!r}")

    def _next(self) -> int:
        return skipped.end() if (skipped := _SKIP.match(self.text, self.at)) else self.at
