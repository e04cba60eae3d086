"""bnlearn's model string, which gives each variable with its parents: ``[a][b|a][c|a:b]``."""

import re

from causal_env.errors import InputError, unknown
from causal_env.formats.graph.graph_file import GraphBuilder, GraphFile
from causal_env.formats.names import tidy

MODEL_STRING = re.compile(r"(?:\[[^\[\]]++\]\s*+){2,}")


def read_model_string(name: str, text: str) -> GraphFile:
    """Read the one model string in a text, such as what R prints.

    Examples
    --------
    >>> read_model_string("g", '[1] "[a][b|a][c|a:b]"').directed
    (('a', 'b'), ('a', 'c'), ('b', 'c'))
    """
    model, *others = MODEL_STRING.findall(text)
    if others or re.search(r"\[[^\[\]\n]*\||\|[^\[\]\n]*\]", text.replace(model, "")):
        raise InputError(f"{name}: expected one unbroken model string, such as [a][b|a][c|a:b]")
    graph, parents = GraphBuilder(name), {}
    for typed, given in re.findall(r"\[([^|\]]*)\|?([^\]]*)\]", model):
        if (node := tidy(typed)) in parents:
            raise InputError(f"{name}: the model string gives {node!r} twice; keep one")
        parents[node] = given.split(":") if given else []
        graph.add_node(node)
    for node, causes in parents.items():
        for cause in map(tidy, causes):
            if cause not in parents:
                fault = unknown("variable", cause, parents)
                raise InputError(f"{name}: each parent of {node!r} needs its own brackets: {fault}")
            graph.add_edge(cause, "->", node)
    return graph.finish()
