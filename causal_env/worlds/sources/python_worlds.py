"""``kind = "python"``: a networkx graph with a function on each node, in a file or in memory."""

from functools import lru_cache, partial
from typing import Annotated, Any

import pydantic

from causal_env.errors import InputError
from causal_env.files import UserFile
from causal_env.settings import FileSetting
from causal_env.usercode import pickling
from causal_env.usercode.imports import run_file
from causal_env.usercode.object_fingerprints import object_fingerprint
from causal_env.worlds.sources.functions import NODE_KEYS, function_model, try_out
from causal_env.worlds.sources.named_model import KEPT_MODELS, FixedModelSource, NamedModel

_IN_MEMORY = "the graph"


def _pack(graph: Any, info: pydantic.ValidationInfo) -> UserFile:
    """Turn a graph into a file: its fingerprint on the first line, and then its pickle."""
    if isinstance(graph, str):
        for file in (info.context or {}).get("files", {}).values():
            if graph.startswith("functions:") and _first_line(file) == graph:
                return UserFile(file.name, file.content)
        raise ValueError("this key takes a networkx graph, in Python; name a .py file under path")
    pickled = _pickled(graph)
    # The copy is what gets played, so later changes to a script's variables do not reach it.
    digest = _fingerprint(pickling.received(pickled, _IN_MEMORY))
    return UserFile(_IN_MEMORY, f"functions:{digest}\n".encode() + pickled)


def _pickled(graph: Any) -> bytes:
    homes = set()
    if hasattr(graph, "is_directed"):  # anything else is refused once it is unpickled
        for _, mechanism in graph.nodes(data="mechanism"):
            function = mechanism.func if isinstance(mechanism, partial) else mechanism
            homes.add(getattr(function, "__module__", None) or "")
    return pickling.to_send(graph, homes, _IN_MEMORY)


def _fingerprint(graph: Any) -> str:
    """Hash the edges, and each node's code and answers, whatever the order of building."""
    answers = try_out(function_model(graph, _IN_MEMORY))
    nodes = {str(v): [*map(attributes.get, NODE_KEYS)] for v, attributes in graph.nodes(data=True)}
    edges = sorted((str(cause), str(effect)) for cause, effect in graph.edges())
    return object_fingerprint([sorted(nodes.items()), edges, answers])


def _first_line(file: UserFile) -> str:
    return file.content.partition(b"\n")[0].decode(errors="replace")


PackedGraph = Annotated[
    UserFile, pydantic.PlainValidator(_pack), pydantic.PlainSerializer(_first_line)
]


class PythonWorlds(FixedModelSource):
    """Functions on a graph, as `causal_env.worlds.sources.functions` describes them.

    Attributes
    ----------
    path
        A Python file that leaves the graph in a variable named ``graph``.
    graph
        The graph itself.
    """

    path: FileSetting | None = None
    graph: PackedGraph | None = None

    def load(self) -> NamedModel:
        if self.path and not self.graph:
            return _run(self.path)
        if self.graph and not self.path:
            return _unpack(self.graph)
        raise InputError("give either path, a .py file, or graph")


@lru_cache(KEPT_MODELS)
def _run(file: UserFile) -> NamedModel:
    module = run_file(file)
    if not hasattr(module, "graph"):
        raise InputError(f"{file.name}: no variable is named graph; set graph = nx.DiGraph(...)")
    return function_model(module.graph, file.name)


@lru_cache(KEPT_MODELS)
def _unpack(file: UserFile) -> NamedModel:
    graph = pickling.received(file.content.partition(b"\n")[2], _IN_MEMORY)
    return function_model(graph, _IN_MEMORY)
