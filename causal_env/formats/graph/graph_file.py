"""What a graph file says, whatever its format, and the vocabulary that the formats share."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from causal_env.errors import InputError, unknown
from causal_env.formats.names import fold, tidy
from causal_env.formats.numerals import loose_number
from causal_env.graphs.diagram import Diagram, project_latents
from causal_env.wording import some

Pair = tuple[str, str]
Attributes = Mapping[str, str]  # the keys are in lower case

_ARROWS = {
    "->": ("->", "-->", "→", "directed", "forward", "causal"),
    "<-": ("<-", "<--", "←", "back"),
    "<->": ("<->", "<-->", "↔", "bidirected", "bidirectional", "both", "confounded"),
    "--": ("--", "---", "—", "undirected", "none"),
}
ARROW_OF = {word: arrow for arrow, words in _ARROWS.items() for word in words}
ARROW_KEYS = ("type", "kind", "edge", "edge_type", "edge type", "edgetype", "direction", "dir")
_END_KEYS = (("arrowtail", "sourceendpoint"), ("arrowhead", "targetendpoint"))
_ROLES = {
    "latent": ("latent", "unobserved", "hidden"),
    "exposure": ("exposure", "treatment"),
    "outcome": ("outcome",),
}
TRUTH = dict.fromkeys(["true", "yes", "1", "1.0", "t", "y"], True)
TRUTH |= dict.fromkeys(["false", "no", "0", "0.0", "f", "n"], False)
_OTHER_KIND = re.compile(r"undirected|←|---?|[<o]--?[>o]?|--?o")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class GraphFile:
    """A graph as its file gives it. Everything is in the file's order, and listed once.

    Attributes
    ----------
    name
        What messages call the file.
    nodes
        Every variable, the latent ones included.
    directed
        Pairs of cause and effect. They may form cycles; `diagram` refuses those.
    undirected, bidirected
        Pairs whose direction is unknown, and pairs with a hidden confounder.
    latent, exposure, outcome
        The variables that the file marks so.
    """

    name: str
    nodes: tuple[str, ...]
    directed: tuple[Pair, ...] = ()
    undirected: tuple[Pair, ...] = ()
    bidirected: tuple[Pair, ...] = ()
    latent: tuple[str, ...] = ()
    exposure: tuple[str, ...] = ()
    outcome: tuple[str, ...] = ()

    def hidden_causes(self) -> list[str]:
        """List the latent variables and the confounded pairs, as a message writes them."""
        return [*self.latent, *(f"{a} <-> {b}" for a, b in self.bidirected)]

    def diagram(self) -> Diagram:
        """Give the diagram of the measured variables, refusing undirected edges and cycles.

        Examples
        --------
        >>> fork = GraphFile("fork", ("u", "x", "y"), (("u", "x"), ("u", "y")), latent=("u",))
        >>> fork.diagram()
        Diagram(nodes=('x', 'y'), directed=(), bidirected=(('x', 'y'),))
        """
        if self.undirected:
            edges = some([f"{a} -- {b}" for a, b in self.undirected])
            raise InputError(
                f"{self.name}: a causal diagram has no undirected edges, but this has {edges}; "
                "give each a direction, or make it bidirected if it is a hidden confounder"
            )
        try:
            return project_latents(Diagram(self.nodes, self.directed, self.bidirected), self.latent)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None


@dataclass
class GraphBuilder:
    """Collects nodes and edges while a reader goes through a file."""

    name: str
    nodes: dict[str, dict[str, str]] = field(default_factory=dict)
    edges: list[tuple[str, str, str]] = field(default_factory=list)

    def add_node(self, node: str, attributes: Attributes | None = None) -> None:
        """Add a node, or more attributes to one."""
        self.nodes.setdefault(node, {}).update(attributes or {})

    def add_new_node(self, node: str, attributes: Attributes | None = None) -> None:
        """Add a node from a list that must name each once."""
        if node in self.nodes:
            raise InputError(f"{self.name}: two nodes print alike, as {node!r}; rename one")
        self.add_node(node, attributes)

    def add_edge(self, tail: str, arrow: str, head: str) -> None:
        """Add an edge, whose arrow is one of ``->``, ``<-``, ``<->`` and ``--``."""
        self.add_node(tail)
        self.add_node(head)
        self.edges.append((head, "->", tail) if arrow == "<-" else (tail, arrow, head))

    def join(self, tail: str, arrow: str, head: str, place: str) -> None:
        """Add an edge between two nodes that the file must have listed."""
        for node in (tail, head):
            if node not in self.nodes:
                raise InputError(f"{place}: {unknown('variable', node, self.nodes)}")
        self.add_edge(tail, arrow, head)

    def finish(self, *, labelled: bool = False) -> GraphFile:
        """Give the graph. If ``labelled``, a node's label is its name, and not its id."""
        if not self.nodes:
            raise InputError(f"{self.name}: this graph has no variables")
        names, taken = {}, set()
        for node, attributes in self.nodes.items():
            label = attributes.get("name") or attributes.get("label")
            name = names[node] = tidy(label if labelled and label else node)
            if not name or name in taken or _CONTROL.search(name):
                raise InputError(
                    f"{self.name}: the node {node!r} is named {name!r}; give it a name of its own, "
                    "in printable characters"
                )
            taken.add(name)
        pairs: dict[str, dict[Pair, None]] = {"->": {}, "--": {}, "<->": {}}
        for tail, arrow, head in self.edges:
            a, b = names[tail], names[head]
            if a == b:
                raise InputError(f"{self.name}: the edge {a} {arrow} {b} is a self-loop; remove it")
            if arrow == "->" or (b, a) not in pairs[arrow]:
                pairs[arrow][a, b] = None
        roles = {node: self._roles(node) for node in self.nodes}
        marked = {role: tuple(names[n] for n in names if role in roles[n]) for role in _ROLES}
        directed, undirected, bidirected = map(tuple, pairs.values())
        return GraphFile(
            self.name, tuple(names.values()), directed, undirected, bidirected, **marked
        )

    def _roles(self, node: str) -> set[str]:
        attributes, place = self.nodes[node], f"{self.name}, node {node!r}"
        roles = {role for role, keys in _ROLES.items() if _flag(attributes, keys, place)}
        # DoWhy's two ways to mark a latent variable.
        unobserved = _flag(attributes, ["observed"], place) is False
        spellings = fold(node), fold(attributes.get("label", ""))
        if unobserved or "unobserved confounders" in spellings:
            roles.add("latent")
        return roles


def text_attributes(attributes: Mapping[Any, Any]) -> dict[str, str]:
    """Turn a node's or an edge's attributes into text, with the keys in lower case."""
    return {str(key).lower(): str(value) for key, value in attributes.items() if value is not None}


def arrow_from(attributes: Attributes, default: str, place: str, also: Iterable[str] = ()) -> str:
    """Work out an edge's arrow from its attributes. `also` names more that give its kind."""
    if not attributes:
        return default
    arrow = default
    for key in (*ARROW_KEYS, *also):
        if word := fold(attributes.get(key, "")):
            if key == "direction" and 0 < loose_number(word) <= 1:
                continue  # bnlearn's share of bootstrap samples in which the edge points this way
            if word not in ARROW_OF:
                fault = f"unknown edge kind {word[:60]!r}; write ->, <-, <-> or --"
                raise InputError(f"{place}: {fault}. If {key!r} means something else, rename it")
            arrow = ARROW_OF[word]
    directed = _flag(attributes, ["directed"], place)
    if directed is not None and arrow in ("->", "--"):
        arrow = "->" if directed else "--"
    if _flag(attributes, ["bidirected", "confounded"], place):
        arrow = "<->"
    if arrow == "<->" and default != "<->" and "dir" not in attributes:
        return arrow  # an editor draws one arrowhead on an edge whose data it does not understand
    heads = [arrow.startswith("<"), arrow.endswith(">")]
    for end, (drawn, stated) in enumerate(_END_KEYS):
        # Graphviz shows an end's shape only where the edge's direction puts an arrowhead.
        shown = attributes.get(drawn, "") if heads[end] else ""
        if shape := fold(attributes.get(stated, shown)):
            if shape in ("odot", "circle", "transparent_circle"):
                raise circle_mark(place)
            heads[end] = shape not in ("none", "tail")
    at_tail, at_head = heads
    if at_tail:
        return "<->" if at_head else "<-"
    return "->" if at_head else "--"


def is_no_plain_arrow(cell: str) -> bool:
    """Say whether a cell must be read as its edge's kind, whatever its column is called."""
    word = fold(cell)
    return ARROW_OF.get(word) == "<->" or bool(_OTHER_KIND.fullmatch(word))


def no_graph(name: str) -> InputError:
    """Make the error for a file or a table that is in none of the formats."""
    return InputError(
        f"{name}: found no graph. If this is a matrix, say --matrix row-to-column if a row's "
        "variable is the cause (networkx, bnlearn, igraph), or column-to-row if it is the effect "
        "(pcalg, lingam). An edge list needs the header from,to. Or write arrows such as x -> y"
    )


def circle_mark(place: str) -> InputError:
    """Make the error for an edge with a circle at an end."""
    return InputError(
        f"{place}: this edge has a circle mark, as in a partial ancestral graph, which stands for "
        "many diagrams; choose one of them"
    )


def _flag(attributes: Attributes, keys: Iterable[str], place: str) -> bool | None:
    values = []
    for key in keys:
        if word := fold(attributes.get(key, "")):
            if word not in TRUTH:
                raise InputError(f"{place}: {key} is {word!r}; write true or false")
            values.append(TRUTH[word])
    return any(values) if values else None
