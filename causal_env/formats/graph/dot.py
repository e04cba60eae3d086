"""Graphviz's DOT and dagitty's text, which is DOT with more kinds of arrow and with marks.

One small parser reads both. pydot will not do: it reads ``a -- b`` in a digraph as a directed
edge, and ``a <-> b`` as three nodes, without a word.
"""

import re
from collections import ChainMap
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from itertools import pairwise, product
from typing import NamedTuple

from causal_env.errors import InputError, unknown
from causal_env.formats.graph.dot_text import ARROW, Tokens, find_more_graph, find_opening
from causal_env.formats.graph.graph_file import (
    ARROW_OF,
    GraphBuilder,
    GraphFile,
    arrow_from,
    circle_mark,
)
from causal_env.formats.graph.markup import shown_text
from causal_env.formats.graph.split_names import Mention, refuse_split_names

_DOT_KEYWORD = re.compile(r"(?i)(?:node|edge|graph)(?![\w.])")
_DAGITTY_KEYWORD = re.compile(r"(?:node|graph)(?![\w.])")
_SUBGRAPH = re.compile(r"(?i)subgraph(?![\w.])")
_SHORT_MARKS = {
    "e": "exposure",
    "source": "exposure",
    "o": "outcome",
    "target": "outcome",
    "l": "latent",
    "u": "latent",
    "a": "adjusted",
    "s": "selected",
}
_MARKS = (*_SHORT_MARKS.values(), "unobserved", "hidden", "observed", "treatment")
_DRAWING_FLAGS = ("fixedsize", "nojustify", "pin", "regular")
_COMPASS = ("n", "ne", "e", "se", "s", "sw", "w", "nw", "c", "_")
_PORT_IN_LABEL = re.compile(r"""(?i)\bport\s*=\s*["']([^"']*)|<\s*([^<>=]*?)\s*>""")
_MAX_DEPTH = 100


def read_dot(name: str, text: str) -> GraphFile:
    """Read the one graph in a text, passing over prose around it; or arrows without braces.

    Examples
    --------
    >>> graph = read_dot("bow", "dag { x [exposure]  x -> y  x <-> y }")
    >>> graph.directed, graph.bidirected, graph.exposure
    ((('x', 'y'),), (('x', 'y'),), ('x',))
    """
    opening = find_opening(text)
    kind = opening["kind"].lower() if opening else "dag"
    tokens = Tokens(name, text, opening.end() if opening else 0, dagitty="graph" not in kind)
    if kind in ("mag", "pag"):
        raise InputError(
            f"{tokens.place()}: this is a {kind.upper()}, whose arrows show ancestry and not "
            "direct causes; give a causal diagram, as 'dag { ... }'"
        )
    parser = _Parser(tokens, GraphBuilder(name), strict=bool(opening and opening["strict"]))
    parser.block(_Subgraph(), braced=bool(opening))
    refuse_split_names(tokens, parser.mentions, braced=bool(opening))
    more = find_more_graph(text[tokens.at :])
    if more is not None:
        raise InputError(
            f"{tokens.place(tokens.at + more)}: more follows the graph's closing brace; keep one "
            "graph in the file, with all its edges inside the braces"
        )
    return parser.finish()


@dataclass
class _Subgraph:
    """A pair of braces: its default attributes, its nodes, and its named subgraphs."""

    node: ChainMap[str, str] = field(default_factory=ChainMap)
    edge: ChainMap[str, str] = field(default_factory=ChainMap)
    members: dict[str, None] = field(default_factory=dict)
    named: dict[str, "_Subgraph"] = field(default_factory=dict)

    def inner(self, name: str | None) -> "_Subgraph":
        """Start a subgraph, or go on with an earlier one of the same name."""
        fresh = _Subgraph(self.node.new_child(), self.edge.new_child())
        return fresh if name is None else self.named.setdefault(name, fresh)


class _Edge(NamedTuple):
    tail: str
    arrow: str
    head: str
    attributes: dict[str, str]
    place: str


@dataclass
class _Parser:
    """Recursive descent. Edges wait until the end, as a later statement may change one."""

    tokens: Tokens
    graph: GraphBuilder
    strict: bool
    mentions: list[Mention] = field(default_factory=list)
    edges: dict[Hashable, _Edge] = field(default_factory=dict)
    ports: dict[tuple[str, str], int] = field(default_factory=dict)

    def block(self, scope: _Subgraph, *, braced: bool = True) -> None:
        """Read statements up to the closing brace, or without braces to the end."""
        tokens = self.tokens
        if len(scope.node.maps) > _MAX_DEPTH:
            raise InputError(f"{tokens.place()}: braces nest over {_MAX_DEPTH} deep; flatten them")
        while not (tokens.take("}") if braced else tokens.ahead() == len(tokens.text)):
            if not (tokens.take(";") or tokens.take(",") or self._setting(scope)):
                self._nodes_or_edges(scope)

    def finish(self) -> GraphFile:
        """Give the graph that was read."""
        self._check_ports()
        for tail, arrow, head, attributes, place in self.edges.values():
            if "invis" not in attributes.get("style", ""):  # such edges only steer the layout
                self.graph.add_edge(tail, arrow_from(attributes, arrow, place), head)
        for node, attributes in self.graph.nodes.items():
            label = re.sub(r"\\[nlr]", " ", attributes.get("label", "").replace(r"\N", node))
            attributes["label"] = shown_text(label) if attributes.get("html") else label
        # Programs that number their nodes put the names in labels.
        numbered = all(node.removeprefix("-").isdecimal() for node in self.graph.nodes)
        return self.graph.finish(labelled=numbered)

    def _setting(self, scope: _Subgraph) -> bool:
        """Read default attributes, or a setting of the whole graph, if that is what comes next."""
        tokens, start = self.tokens, self.tokens.at
        keyword = tokens.take(_DAGITTY_KEYWORD if tokens.dagitty else _DOT_KEYWORD).lower()
        if keyword and tokens.sees("["):
            defaults = {"node": scope.node, "edge": scope.edge}.get(keyword, ChainMap())
            defaults.update(self._attributes(of_nodes=keyword == "node"))
            return True
        tokens.at = start
        if tokens.identifier() is not None and tokens.take("="):
            tokens.need("a value")
            return True
        tokens.at = start
        return False

    def _nodes_or_edges(self, scope: _Subgraph) -> None:
        own: list[tuple[str, int, int]] = []
        ends, arrows = [self._end(scope, own)], []
        while arrow := self.tokens.take(ARROW):
            if "@" in arrow:
                raise circle_mark(self.tokens.place())
            arrows.append(ARROW_OF[arrow])
            ends.append(self._end(scope, own))
        self.mentions += [Mention(*mention, in_edge=bool(arrows)) for mention in own]
        attributes = self._attributes(of_nodes=not arrows)
        if not arrows:
            for node in ends[0]:
                self.graph.add_node(node, attributes)
        for (tails, heads), arrow in zip(pairwise(ends), arrows, strict=True):
            for tail, head in product(tails, heads):
                edge = _Edge(tail, arrow, head, dict(scope.edge), self.tokens.place())
                self._merged(edge, attributes.get("key")).attributes.update(attributes)

    def _merged(self, edge: _Edge, key: str | None) -> _Edge:
        """Add an edge, unless ``strict`` or its ``key`` says that it is an earlier one."""
        if not self.strict and key is None:
            return self.edges.setdefault(len(self.edges), edge)
        pair = (edge.tail, edge.head)
        ends = frozenset(pair) if edge.arrow in ("--", "<->") else pair
        return self.edges.setdefault((ends, edge.arrow, self.strict or key), edge)

    def _end(self, scope: _Subgraph, own: list[tuple[str, int, int]]) -> Collection[str]:
        """Read one end of an edge: a node, a list of nodes, or a subgraph."""
        tokens = self.tokens
        keyword = tokens.take(_SUBGRAPH)
        name = tokens.identifier() if keyword else None
        if keyword or tokens.sees("{"):
            if name not in scope.named and not tokens.sees("{"):
                raise tokens.expected("'{' to open the subgraph")
            inner = scope.inner(name)
            if tokens.take("{"):
                self.block(inner)
            scope.members |= inner.members
            return inner.members
        nodes: list[str] = []
        # In DOT a comma joins nodes; in dagitty it parts statements.
        while not nodes or (not tokens.dagitty and tokens.take(",")):
            start = tokens.ahead()
            node = self._node()
            nodes.append(node)
            own.append((node, start, tokens.at))
            scope.members[node] = None
            if node not in self.graph.nodes:
                self.graph.add_node(node, scope.node)
        return nodes

    def _node(self) -> str:
        tokens = self.tokens
        if word := tokens.take(_DAGITTY_KEYWORD if tokens.dagitty else _DOT_KEYWORD):
            raise InputError(
                f'{tokens.place()}: {word} is a keyword; write "{word}" in double quotes if it is '
                "a variable"
            )
        in_html = tokens.sees("<")
        node = tokens.need("a name (in double quotes, if it has signs)")
        node = shown_text(node) if in_html else node
        while not tokens.dagitty and tokens.take(":"):
            self.ports.setdefault((node, tokens.need("a port")), tokens.at)
        return node

    def _check_ports(self) -> None:
        """Refuse ``sales:1`` where no label has the port 1: networkx writes such names so."""
        declared = {
            node: {*_COMPASS, *map("".join, _PORT_IN_LABEL.findall(attributes.get("label", "")))}
            for node, attributes in self.graph.nodes.items()
        }
        for (node, port), at in self.ports.items():
            if port not in declared[node]:
                raise InputError(
                    f"{self.tokens.place(at)}: {node}:{port} is ambiguous, as a colon marks a port "
                    f'and {node!r} has no such port; write "{node}:{port}" in double quotes if it '
                    f"is one name, or else delete :{port}"
                )

    def _attributes(self, *, of_nodes: bool) -> dict[str, str]:
        tokens, attributes = self.tokens, {}
        while tokens.take("["):
            while not tokens.take("]"):
                if tokens.take(",") or tokens.take(";"):
                    continue
                key = tokens.need("an attribute or ']'").lower()
                valued = tokens.take("=")
                if key == "label":
                    attributes["html"] = "true" if tokens.sees("<") else ""
                value = tokens.need("a value") if valued else "true"
                if of_nodes and (tokens.dagitty or value == "true"):
                    key = self._mark(key, bare=not valued)
                attributes[key] = value
        return attributes

    def _mark(self, key: str, *, bare: bool) -> str:
        """Spell out a mark of dagitty's, which also allows them in a digraph."""
        key = _SHORT_MARKS.get(key, key)
        if bare and key not in _MARKS and key not in _DRAWING_FLAGS:
            raise InputError(f"{self.tokens.place()}: {unknown('mark', key, _MARKS)}")
        if key == "selected":
            raise InputError(
                f"{self.tokens.place()}: a variable is marked selected, but selection bias is not "
                "modelled; remove the mark if the samples are not selected on it"
            )
        return key
