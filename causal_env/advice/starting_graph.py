"""What a user's graph says.

An arrow is knowledge. An undirected edge may point either way, and a missing edge is absent.
"""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betainccinv

from causal_env.advice.observations import Observations, Pair
from causal_env.discovery.learning import MAX_LEARNED_VARIABLES
from causal_env.errors import InputError, unknown
from causal_env.formats.graph import GraphFile, GraphSource, MatrixDirection, read_graph
from causal_env.formats.names import matcher
from causal_env.formats.table import Table
from causal_env.graphs.equivalence import any_member, topological_order
from causal_env.graphs.partial_dag import PartialDAG, named
from causal_env.inference.belief.knowledge import Knowledge
from causal_env.inference.regression import unmixing
from causal_env.wording import some

_FALSE_ALARM_RATE = 1e-4


@dataclass(frozen=True)
class Drawn:
    """What is taken as known of the pairs of variables; by default nothing.

    In a `complete` graph, all other pairs have no edge. If it leaves the association of some pairs
    `unexplained`, any variables may share a hidden cause.
    """

    arrows: tuple[Pair, ...] = ()
    joined: tuple[Pair, ...] = ()
    complete: bool = False
    unexplained: tuple[Pair, ...] = ()


def graph_over(table: Table, source: "GraphSource", matrix: MatrixDirection | None) -> GraphFile:
    """Read a graph, spell its variables as the table does, and refuse any that this lacks."""
    file = read_graph(source, matrix, table.columns)
    if hidden := file.hidden_causes():
        raise InputError(
            f"{file.name}: advice takes a graph of measured variables only, but this one has "
            f"{some(hidden)}; for known hidden confounders, use causal-env design"
        )
    match = matcher(table.columns)
    if absent := [unknown("variable", n, table.columns) for n in file.nodes if not match(n)]:
        listed = "\n  ".join(absent)
        raise InputError(f"{file.name}: each variable needs a column in {table.name}: {listed}")
    column = {node: table.column(node) for node in file.nodes}
    if twice := [name for name, nodes in Counter(column.values()).items() if nodes > 1]:
        raise InputError(f"{file.name}: two names mean the column {twice[0]!r}; spell it one way")
    return replace(
        file,
        nodes=tuple(column.values()),
        directed=tuple((column[a], column[b]) for a, b in file.directed),
        undirected=tuple((column[a], column[b]) for a, b in file.undirected),
    )


def read_drawn(file: GraphFile, seen: Observations) -> Drawn:
    """Say what the user's graph takes as known, and refuse one that no DAG fits."""
    names, response = seen.names, seen.names[seen.response]
    if response not in file.nodes:
        raise InputError(f"{file.name}: the response {response!r} is not in this graph; add it")
    given = set(file.directed)
    arrows = sorted((a, b) for a, b in given if (b, a) not in given)
    pairs = set(map(frozenset, [*given, *file.undirected])) - set(map(frozenset, arrows))
    edges = [(names.index(a), names.index(b)) for a, b in arrows]
    try:
        topological_order(PartialDAG.from_edges(len(names), edges), names)
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None
    return Drawn(tuple(arrows), tuple((a, b) for a, b in sorted(map(sorted, pairs))), complete=True)


def unexplained_by(graph: PartialDAG, seen: Observations) -> tuple[Pair, ...]:
    """List the pairs with no edge whose residuals, each given its parents, are correlated."""
    dag, correlation = any_member(graph), np.asarray(np.corrcoef(seen.data.T))
    weights = unmixing(correlation, dag.to_matrix().astype(bool))
    left = weights.T @ correlation @ weights
    degrees_of_freedom = len(seen.data) - np.count_nonzero(weights, axis=0).max() - 1
    limit = betainccinv(0.5, degrees_of_freedom / 2, _FALSE_ALARM_RATE / dag.size**2)
    clear = left**2 > limit * np.outer(left.diagonal(), left.diagonal())
    pairs = np.argwhere(np.triu(clear, 1)).tolist()
    return tuple(named([(a, b) for a, b in pairs if not dag.adjacent(a, b)], seen.names))


def knowledge_of(drawn: Drawn, seen: Observations) -> Knowledge:
    """Give what is known of pairs of variables, by position.

    Each root points to all that follows it, whatever was drawn. Its independence of the other
    columns is of our own making, and must not pass for a collider.
    """
    roots, position = seen.roots, {name: x for x, name in enumerate(seen.names)}
    arrows, joined = (
        [(position[a], position[b]) for a, b in pairs if {a, b}.isdisjoint(roots)]
        for pairs in (drawn.arrows, drawn.joined)
    )
    order = [position[name] for name in dict.fromkeys([*roots, *seen.names])]
    arrows += [(order[nth], b) for nth in range(len(roots)) for b in order[nth + 1 :]]
    if not drawn.complete:
        return Knowledge(arrows, joined)
    marks = PartialDAG.from_edges(len(order), arrows, joined).to_matrix()
    absent = list(zip(*np.argwhere(np.triu(marks + marks.T == 0, 1)).T.tolist(), strict=True))
    if drawn.unexplained and len(order) <= MAX_LEARNED_VARIABLES:
        return Knowledge(arrows, joined, absent)
    # Doubting every edge would orient fewer, and experiments are taken at face value anyway.
    parents = np.flatnonzero(marks[:, seen.response]).tolist()
    return Knowledge(arrows, joined, absent, confoundable=[(x, seen.response) for x in parents])
