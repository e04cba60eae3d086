"""bnlearn's model string, which gives each variable with its parents: ``[a][b|a][c|a:b]``."""

import re

from causal_env.errors import InputError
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
    graph, families = GraphBuilder(name), re.findall(r"\[([^|\]]*)\|?([^\]]*)\]", model)
    for node, _ in families:
        graph.add_new_node(tidy(node))
    for node, causes in families:
        for cause in causes.split(":") if causes else []:
            graph.join(tidy(cause), "->", tidy(node), f"{name}, the parents of {node!r}")
    return graph.finish()
