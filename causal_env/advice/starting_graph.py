"""The graph that advice starts from: the user's own, or else one learned from the observations.

A user's arrows are knowledge, and are kept. An undirected edge is a direction still unknown, as in
an essential graph: the candidates are the DAGs that add no cycle and no new v-structure.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import stats

from causal_env.advice.observations import Observations
from causal_env.discovery.learning import learn_graph
from causal_env.errors import InputError
from causal_env.formats.graph import GraphFile
from causal_env.formats.names import matcher
from causal_env.graphs.equivalence import any_member, topological_order
from causal_env.graphs.partial_dag import Edge, PartialDAG
from causal_env.wording import some

_FALSE_ALARM_RATE = 1e-4


class Start(NamedTuple):
    """The starting graph, whether it may be wrong, and what the user should know about it."""

    graph: PartialDAG
    doubtful: bool
    warnings: list[str]


def learned_start(observations: Observations) -> Start:
    """Learn the essential graph."""
    try:
        graph = learn_graph(observations.data, np.random.default_rng(0))
    except InputError as error:
        raise type(error)(f"no graph was given, and learning one failed: {error}") from None
    warning = (
        "No graph was given, so one was learned from the observations, assuming linear effects and "
        "no hidden common cause. All of this advice rests on it: the probabilities and intervals "
        "do not allow for its errors."
    )
    return Start(graph, True, [warning])


def given_start(file: GraphFile, observations: Observations) -> Start:
    """Orient what the user's arrows imply, and compare the graph with the observations."""
    if hidden := [*file.latent, *(f"{a} <-> {b}" for a, b in file.bidirected)]:
        raise InputError(
            f"{file.name}: advice assumes that nothing is hidden, but this graph has "
            f"{some(hidden)}; for hidden confounders, use causal-env design"
        )
    names, positions = observations.names, _positions(file, observations)
    if observations.response not in positions.values():
        raise InputError(
            f"{file.name}: the response {names[observations.response]!r} is not in this graph; "
            "add its edges"
        )
    arrows = {(positions[a], positions[b]) for a, b in file.directed}
    two_way = sorted((a, b) for a, b in arrows if a < b and (b, a) in arrows)
    drawn = PartialDAG.from_edges(len(names), arrows, two_way)
    for a, b in ((positions[a], positions[b]) for a, b in file.undirected):
        if not drawn.adjacent(a, b):
            drawn.add(a, b, directed=False)
    try:
        graph = completed(drawn, names)
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None

    warnings = []
    if two_way:
        pairs = some([f"{names[a]} -- {names[b]}" for a, b in two_way])
        warnings.append(f"Arrows given both ways are read as an unknown direction: {pairs}.")
    if unexplained := [f"{names[a]} with {names[b]}" for a, b in _unexplained(graph, observations)]:
        warnings.append(
            f"The observations contradict the graph, which cannot explain the association of "
            f"{some(unexplained, 4)}. An edge may be missing, a cause hidden, or an effect not "
            "linear. The advice still rests on the graph."
        )
    return Start(graph, bool(unexplained), warnings)


def completed(drawn: PartialDAG, names: Sequence[str]) -> PartialDAG:
    """Orient the edges on which all candidates agree, or refuse a graph with no candidate.

    Examples
    --------
    >>> completed(PartialDAG.from_edges(3, [(0, 1)], [(1, 2)]), "abc").directed_edges()
    [(0, 1), (1, 2)]
    """
    topological_order(drawn, names)
    graph = drawn.copy()
    graph.propagate()
    # If any candidate exists, Meek's rules lead to one. So one failure proves that there is none.
    member = any_member(graph)
    fault = "no DAG fits this graph: however its undirected edges point, they make a cycle or an"
    for b in range(graph.size):
        for a, c in combinations(member.parents(b), 2):
            if not (graph.adjacent(a, c) or (drawn.points(a, b) and drawn.points(c, b))):
                raise InputError(
                    f"{fault} undrawn collider, such as {names[a]} -> {names[b]} <- {names[c]}; "
                    "draw the arrows of each collider, or join its two causes"
                )
    try:
        topological_order(member, names)
    except InputError as error:
        raise InputError(f"{fault} undrawn collider. In one attempt, {error}") from None
    return graph


def _positions(file: GraphFile, observations: Observations) -> dict[str, int]:
    match, names = matcher(observations.names), observations.names
    nodes: dict[str, str] = {}
    for node in file.nodes:
        name = match(node) or node  # reading the observations made sure of a column
        if nodes.setdefault(name, node) != node:
            raise InputError(
                f"{file.name}: {nodes[name]!r} and {node!r} both mean the column {name!r}; "
                "spell it one way"
            )
    return {node: names.index(name) for name, node in nodes.items()}


def _unexplained(graph: PartialDAG, observations: Observations) -> Iterator[Edge]:
    """Yield each earlier variable that still predicts a later one, given the latter's parents."""
    dag, rows = any_member(graph), len(observations.data)
    order, correlation = topological_order(dag), np.asarray(np.corrcoef(observations.data.T))
    for place, v in enumerate(order):
        parents = dag.parents(v)
        others = [u for u in order[:place] if u not in parents]
        explained = correlation[:, parents] @ np.linalg.solve(
            correlation[np.ix_(parents, parents)], correlation[parents]
        )
        left = correlation - explained
        partial = left[v, others] / np.sqrt(left[v, v] * left.diagonal()[others])
        freedom = rows - len(parents) - 2
        limit = stats.beta.isf(_FALSE_ALARM_RATE / len(order) ** 2, 0.5, freedom / 2)
        yield from ((u, v) for u, r in zip(others, partial, strict=True) if r**2 > limit)
