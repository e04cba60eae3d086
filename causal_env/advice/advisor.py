"""From a lab's files to its next experiment.

An agent only chooses. Whichever one does, the graph, its probabilities and the effects come from
one posterior, `causal_env.inference.belief.Belief`. Nothing is kept between calls.
"""

import math
from collections.abc import Iterable, Mapping
from numbers import Real

from causal_env.advice.believing import IDENTIFIED_ABOVE, believe
from causal_env.advice.choosing import AgentSource, chooser, lab_task, next_experiments
from causal_env.advice.columns import ColumnReading
from causal_env.advice.effects import conclusions
from causal_env.advice.experiments import cost_so_far, read_experiments
from causal_env.advice.findings import Advice
from causal_env.advice.observations import Pair
from causal_env.advice.own_units import best_of
from causal_env.advice.phrases import why, why_none
from causal_env.advice.starting_graph import Drawn, graph_over, read_drawn
from causal_env.advice.table_reading import (
    SPARE_ROWS,
    CostSource,
    TableSource,
    read_observations,
    table_from,
)
from causal_env.advice.troubles import troubles
from causal_env.errors import InputError, whole_number
from causal_env.formats.graph import GraphSource, MatrixDirection
from causal_env.graphs.partial_dag import named


def advise(
    data: TableSource,
    response: str,
    graph: "GraphSource | None" = None,
    costs: "CostSource | None" = None,
    experiments: "TableSource | None" = None,
    budget: float | None = None,
    agent: AgentSource | None = None,
    *,
    samples: int | None = None,
    matrix: MatrixDirection | None = None,
    ideal: bool = False,
    optimize: str | None = None,
    ignore: str | Iterable[str] = (),
    variables: "TableSource | None" = None,
    plan: int = 1,
) -> Advice:
    """Give the next experiment, the graph so far, and each identified effect on the response.

    Parameters
    ----------
    data
        The observations, a column for each variable: a DataFrame or a file's path.
    response
        The name of Y, the one variable that experiments measure.
    graph
        What is known of the causal graph: a file's path, a networkx graph, a list of pairs, or a
        DataFrame of edges or a matrix. Arrows are kept; an edge that is undirected, or given both
        ways, has an unknown direction. By default every graph is weighed.
    costs
        A table of ``variable`` and ``cost``, or a mapping; ``math.inf`` forbids. By default 1 each.
    experiments
        A table of ``target``, ``value`` and the response, with a row for each sample so far.
        Rows that were run together share a label in the optional column ``batch``.
    budget
        The most to spend in all, the experiments so far included.
    agent
        Who chooses: an agent's spec, class or instance. By default ``bayes``, or with `optimize`
        ``knowledge-gradient``.
    samples
        How many samples the next experiment will give. By default as many as the earlier ones, or
        10.
    matrix
        If the graph is a matrix: ``"row-to-column"`` or ``"column-to-row"``.
    ideal
        Whether the observations are faultless, no cause is hidden, and experiments share their
        conditions and reach their values. By default the advice takes none of this for granted.
    optimize
        ``"max"`` or ``"min"``, to advise toward the best intervention and not toward the graph.
    ignore
        Columns to leave out.
    variables
        A table of ``variable`` and any of ``cost``, ``kind``, ``scale``, ``values`` and
        ``missing``, which overrules how columns are read.
    plan
        The most experiments to advise, for a lab that runs several together.

    Examples
    --------
    >>> import networkx as nx
    >>> import numpy as np
    >>> import pandas as pd
    >>> light, noise = np.random.default_rng(0).normal(size=(2, 500))
    >>> data = pd.DataFrame({"light": light, "growth": 2 * light + noise})
    >>> advise(data, "growth", nx.Graph([("light", "growth")])).next.target
    'light'
    >>> done = pd.DataFrame({"target": "light", "value": [2, -2] * 10, "batch": "May"})
    >>> done["growth"] = 2 * done.value + noise[:20]
    >>> advice = advise(data, "growth", nx.Graph([("light", "growth")]), experiments=done)
    >>> advice.next, advice.directed, round(advice.effects["light"].estimate)
    (None, (('light', 'growth'),), 2)
    """
    if budget is not None and not (isinstance(budget, Real) and budget >= 0):
        raise InputError(f"the budget is a number, 0 or more, unlike {budget!r}")
    if samples is not None:
        whole_number("samples", samples, 1, 10**9)
    whole_number("plan", plan, 1)
    if optimize not in (None, "max", "min"):
        raise InputError(f"optimize is 'max' or 'min', unlike {optimize!r}")
    goal, usual = ("optimize", "knowledge-gradient") if optimize else ("orient", "bayes")
    policy = chooser(usual if agent is None else agent, goal)
    table = table_from(data, "data", [str(response)], fewest_rows=SPARE_ROWS)
    given = None if graph is None else graph_over(table, graph, matrix)
    seen, notes = read_observations(table, str(response), given, ignore, variables, costs)
    columns = dict.fromkeys(table.columns, ColumnReading("ignore"))
    del table  # its cells, as text, take more memory than all that follows
    results, lost = ([], []) if experiments is None else read_experiments(experiments, seen)
    drawn = read_drawn(given, seen) if given else Drawn()
    task = lab_task(seen, drawn, results, samples, ideal=ideal, optimize=optimize)

    believed = believe(task, seen, drawn, results)
    belief, kept, judged = believed.belief, believed.kept, conclusions(believed)
    chances = seen.by_name(belief.edge_probabilities(), [*kept.arrows, *kept.joined])
    directed = [pair for pair, chance in chances.items() if chance > IDENTIFIED_ABOVE]
    in_doubt = {pair for pair in chances.keys() - kept.arrows if chances[pair]}
    both_ways = sorted(in_doubt | {(b, a) for a, b in in_doubt})
    probabilities = {pair: chances.get(pair, 0.0) for pair in both_ways}
    hidden = [pair for pair, chance in belief.confounding_probabilities().items() if chance > 0.5]
    tested = {seen.names[x] for result in results for x in result.do}
    unidentified = [name for name, conclusion in judged.items() if not conclusion.effect]
    unlikely = [name for name in unidentified if judged[name].no_effect >= IDENTIFIED_ABOVE]

    spent = cost_so_far(results, task.costs)
    left = math.inf if budget is None else max(float(f"{budget - spent:.12g}"), 0.0)
    if chosen := next_experiments(policy, believed, results, left, plan):
        reason = why(task, chosen[0].target, judged[chosen[0].target].no_effect)
    else:
        reason = why_none(task, unidentified)
    return Advice(
        response=seen.names[seen.response],
        next=chosen[0] if chosen else None,
        plan=tuple(chosen),
        reason=reason,
        confounded=tuple(named(hidden, seen.names)),
        untested=() if kept.complete else tuple(name for name in unlikely if name not in tested),
        directed=tuple(directed),
        undirected=_undirected(probabilities, set(directed)),
        probabilities=probabilities,
        effects={name: conclusion.effect for name, conclusion in judged.items()},
        no_effect={name: conclusion.no_effect for name, conclusion in judged.items()},
        ranges={name: seen.columns[name].shown_ends for name in judged},
        columns=columns | {name: column.reading for name, column in seen.columns.items()},
        learned=not kept.complete,
        spent=spent,
        warnings=(*troubles(believed), *notes, *lost),
        optimize=optimize,
        best=best_of(believed) if optimize else None,
        state=seen.counted_state,
    )


def _undirected(chances: Mapping[Pair, float], directed: set[Pair]) -> tuple[Pair, ...]:
    """Return the pairs that are more likely joined than not, but have no likely direction."""
    joined = ((a, b) for a, b in chances if a < b and chances[a, b] + chances[b, a] > 0.5)
    return tuple(pair for pair in joined if directed.isdisjoint([pair, pair[::-1]]))
