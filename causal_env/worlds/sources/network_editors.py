"""Discrete networks as editors save them: Hugin's NET, GeNIe's XDSL, and XMLBIF.

All three list a table's numbers with the first parent's state changing slowest, and the variable's
own fastest. pgmpy's readers will not do: they pass over nodes of a kind that they do not know, and
misread a Hugin variable such as ``lymph_node``.
"""

import math
import re
from collections.abc import Iterable
from xml.etree import ElementTree

import numpy as np

from causal_env.errors import InputError, unknown
from causal_env.files import UserFile
from causal_env.wording import some
from causal_env.worlds.sources.bif import ConditionalTable

Variables = Iterable[tuple[str, int]]
"""Each variable's name, and its number of states."""
Definitions = Iterable[tuple[str, list[str], str]]
"""Each table's variable, its parents, and the text of its numbers."""

_HUGIN_OPENING = re.compile(
    r"(?:\s+|(?:%|//)[^\n]*)*+(?:net\s*\{|(?:class|(?:discrete\s+)?node)\s+\w+\s*\{)"
)
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*+")|(?:%|//)[^\n]*|/\*[\s\S]*?(?:\*/|\Z)')
# These match Hugin's text with single spaces, no comments, and "" for each string.
_OTHER_NODE = re.compile(
    r"\b(?:(?:continuous|function) node|decision|utility|instance) (\w+) ?[{:]"
)
_NODE = re.compile(r"\bnode ([\w-]+) ?\{([^{}]*+)\}")
_POTENTIAL = re.compile(r"\bpotential ?\(([^()|]*+)\|?([^()]*+)\) ?\{([^{}]*+)\}")
_STATES = re.compile(r"\bstates ?= ?\(([^()]*+)\)")
_DATA = re.compile(r"\bdata ?=([^;]*+)")


def read_editor_file(file: UserFile) -> dict[str, ConditionalTable] | None:
    """Read each variable's table, or give None if the file is in none of these formats.

    Examples
    --------
    >>> text = b'node coin { states = ("h" "t"); } potential (coin) { data = (0.4 0.6); }'
    >>> read_editor_file(UserFile("coin.net", text))
    {'coin': ConditionalTable(parents=[], probabilities=array([0.4, 0.6]))}
    """
    text = file.text().lstrip()
    try:
        if text.startswith("<"):
            return _read_xml(ElementTree.fromstring(text))
        return _read_hugin(text) if _HUGIN_OPENING.match(text) else None
    except ElementTree.ParseError as error:
        raise InputError(f"{file.name}: this is not valid XML: {error}") from None
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None


def _read_hugin(text: str) -> dict[str, ConditionalTable]:
    # States are known by their positions, so no string matters.
    text = " ".join(_STRING_OR_COMMENT.sub(lambda found: ' "" ' if found[1] else " ", text).split())
    _refuse_other_nodes(_OTHER_NODE.findall(text))
    variables = []
    for name, body in _NODE.findall(text):
        states = _STATES.search(body)
        variables.append((name, len(states[1].replace(",", " ").split()) if states else 0))
    definitions = []
    for name, parents, body in _POTENTIAL.findall(text):
        if data := _DATA.search(body):
            definitions.append((name.strip(), parents.split(), data[1]))
    return _tables(variables, definitions)


def _read_xml(root: ElementTree.Element) -> dict[str, ConditionalTable]:
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.text = " ".join((element.text or "").split())
    if root.tag == "smile":
        return _read_xdsl({node: node.get("id", "") for node in root.iterfind("nodes/*")})
    if root.tag == "BIF":
        return _read_xmlbif(root)
    raise InputError(f"this XML starts with <{root.tag}>, so it is neither XDSL nor XMLBIF")


def _read_xdsl(nodes: dict[ElementTree.Element, str]) -> dict[str, ConditionalTable]:
    _refuse_other_nodes([nodes[node] for node in nodes if node.tag != "cpt" or node.get("dynamic")])
    variables, definitions = [], []
    for node, name in nodes.items():
        variables.append((name, len(node.findall("state"))))
        parents = node.findtext("parents", "").split()
        definitions.append((name, parents, node.findtext("probabilities", "")))
    return _tables(variables, definitions)


def _read_xmlbif(root: ElementTree.Element) -> dict[str, ConditionalTable]:
    nodes = {node: node.findtext("NAME", "") for node in root.iterfind("NETWORK/VARIABLE")}
    _refuse_other_nodes([nodes[n] for n in nodes if n.get("TYPE") in ("decision", "utility")])
    variables = [(name, len(node.findall("OUTCOME"))) for node, name in nodes.items()]
    definitions = []
    for table in root.iterfind("NETWORK/DEFINITION[TABLE]"):
        parents = [given.text or "" for given in table.iterfind("GIVEN")]
        definitions.append((table.findtext("FOR", ""), parents, table.findtext("TABLE", "")))
    return _tables(variables, definitions)


def _refuse_other_nodes(names: list[str]) -> None:
    if names:
        raise InputError(
            f"only chance nodes with a table of probabilities are read, unlike {some(names)}; "
            "change the type of each in the editor, or delete it"
        )


def _tables(variables: Variables, definitions: Definitions) -> dict[str, ConditionalTable]:
    sizes: dict[str, int] = {}
    for name, size in variables:
        if name in sizes or not size:
            raise InputError(f"declare {name!r} once, with a list of its states")
        sizes[name] = size
    tables = {}
    for name, parents, numbers in definitions:
        for variable in (name, *parents):
            if variable not in sizes:
                raise InputError(f"the table of {name!r}: {unknown('variable', variable, sizes)}")
        if name in tables:
            raise InputError(f"{name!r} has two tables; keep one")
        shape = [sizes[variable] for variable in (*parents, name)]
        try:
            probabilities = np.array(re.findall(r"[^ (),]+", numbers), float).reshape(shape)
        except ValueError:
            raise InputError(f"the table of {name!r} needs {math.prod(shape):,} numbers") from None
        tables[name] = ConditionalTable(parents, probabilities)
    if missing := [name for name in sizes if name not in tables]:
        raise InputError(f"{missing[0]!r} has no table of probabilities; add one")
    return {name: tables[name] for name in sizes}
