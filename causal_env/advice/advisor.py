"""From a lab's files to its next experiment.

An agent only chooses. Whichever one does, the graph, its probabilities and the effects come from
one posterior, `causal_env.inference.belief.Belief`. Nothing is kept between calls.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real

import numpy as np
import pandas as pd

from causal_env.advice.advice import Advice
from causal_env.advice.choosing import (
    AgentSource,
    chooser,
    next_experiment,
    remaining,
    why,
    why_none,
)
from causal_env.advice.effects import effect_of, unlearned_curves
from causal_env.advice.experiments import read_experiments
from causal_env.advice.observations import Observations, TableSource, read_observations, user_file
from causal_env.advice.starting_graph import given_start, learned_start
from causal_env.advice.weighing import reading_shares, weigh
from causal_env.agent import Result, Task
from causal_env.arrays import Floats, frozen
from causal_env.errors import InputError
from causal_env.formats.costs import read_costs
from causal_env.formats.frames import frame_table
from causal_env.formats.graph import GraphSource, MatrixDirection, read_graph
from causal_env.graphs.equivalence import check_components
from causal_env.graphs.partial_dag import named
from causal_env.graphs.readings import relevant_components
from causal_env.inference.belief import Belief
from causal_env.inference.estimators.linear import LinearEstimator
from causal_env.inference.estimators.linearity import looks_linear

CostSource = TableSource | Mapping[str, float]

DEFAULT_SAMPLES = 1000


def advise(
    data: TableSource,
    response: str,
    graph: "GraphSource | None" = None,
    costs: CostSource | None = None,
    experiments: TableSource | None = None,
    budget: float | None = None,
    agent: AgentSource = "bayes",
    *,
    samples: int | None = None,
    matrix: MatrixDirection | None = None,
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
        ways, has an unknown direction. By default the graph is learned, which needs the extra
        ``discovery``.
    costs
        A table of ``variable`` and ``cost``, or a mapping; ``math.inf`` forbids. By default 1 each.
    experiments
        A table of ``target``, ``value`` and the response, with a row for each sample so far.
    budget
        The most to spend in all, the experiments so far included.
    agent
        Who chooses: an agent's spec, class or instance.
    samples
        How many samples the next experiment will give. By default as many as the earlier ones, or
        1,000.
    matrix
        If the graph is a matrix: ``"row-to-column"`` or ``"column-to-row"``.

    Examples
    --------
    >>> import networkx as nx
    >>> light, noise = np.random.default_rng(0).normal(size=(2, 500))
    >>> data = pd.DataFrame({"light": light, "growth": 2 * light + noise})
    >>> advise(data, "growth", nx.Graph([("light", "growth")])).next.target
    'light'
    >>> done = pd.DataFrame({"target": "light", "value": 2, "growth": 4 + noise[:50]})
    >>> advice = advise(data, "growth", nx.Graph([("light", "growth")]), experiments=done)
    >>> advice.next, advice.directed, round(advice.effects["light"].estimate)
    (None, (('light', 'growth'),), 2)
    """
    if budget is not None and not (isinstance(budget, Real) and budget >= 0):
        raise InputError(f"the budget is a number, 0 or more, unlike {budget!r}")
    if samples is not None and not (isinstance(samples, Integral) and 1 <= samples <= 10**9):
        raise InputError(f"samples is a whole number from 1 to a billion, unlike {samples!r}")
    policy = chooser(agent)
    given = None if graph is None else read_graph(graph, matrix)
    observations = read_observations(data, str(response), given)
    prices = _prices(costs, observations)
    results = [] if experiments is None else read_experiments(experiments, observations)
    start = given_start(given, observations) if given else learned_start(observations)
    names, y = observations.names, observations.response
    check_components(start.graph, relevant_components(start.graph, y))
    task = replace(
        _task(observations, prices, results, samples),
        start="learned" if start.doubtful else "essential",
    )

    belief, set_aside, misfits = weigh(task, start.graph, results)
    usable = [result for result in results if set_aside.isdisjoint(result.do)]
    tested = {x for result in usable for x in result.do}
    effects = {
        x: None if x in set_aside else effect_of(task, x, reading_shares(belief, x), x in tested)
        for x in map(names.index, observations.header)
        if x != y
    }
    missed = unlearned_curves(task, start.graph, effects) if graph is None else {}
    effects |= dict.fromkeys(missed)

    # A variable may be forbidden since it was tried, and then its price is unknown.
    spent = math.fsum(prices[x] for result in results for x in result.do if prices[x] < math.inf)
    left = math.inf if budget is None else max(float(f"{budget - spent:.12g}"), 0.0)
    offer = remaining(task, usable, set_aside)
    chosen = next_experiment(policy, offer, start.graph, usable, left)
    unidentified = [x for x, effect in effects.items() if effect is None]
    probabilities = sorted(belief.edge_probabilities().items())
    reason = why(belief, chosen) if chosen else why_none(offer, usable, left, unidentified)
    if graph is None and not chosen:
        reason += " Learned arrows are never tested; to test one, give it undirected in --graph."
    caveats = _caveats(belief, learned=graph is None)
    return Advice(
        response=names[y],
        next=chosen,
        reason=reason,
        directed=tuple(named(belief.graph.directed_edges(), names)),
        undirected=tuple(named(belief.graph.undirected_edges(), names)),
        probabilities={(names[a], names[b]): p for (a, b), p in probabilities},
        effects={names[x]: effect for x, effect in effects.items()},
        learned=graph is None,
        spent=spent,
        warnings=(*misfits, *start.warnings, *missed.values(), *observations.warnings(), *caveats),
    )


def _prices(costs: CostSource | None, observations: Observations) -> Floats:
    names, response = observations.names, observations.names[observations.response]
    prices = dict.fromkeys(names, 1.0)
    if isinstance(costs, Mapping | pd.Series):
        costs = pd.DataFrame(list(costs.items()), columns=["variable", "cost"], dtype=object)
    if costs is not None:
        table = (
            frame_table(costs, "costs")
            if isinstance(costs, pd.DataFrame)
            else user_file(costs, "costs")
        )
        unread = observations.left_out
        prices = read_costs(table, [*names, *unread], optional=[response, *unread])
    return frozen([math.inf if name == response else prices[name] for name in names])


def _task(
    observations: Observations, prices: Floats, results: Sequence[Result], samples: int | None
) -> Task:
    sizes = [len(result.y) for result in results] or [DEFAULT_SAMPLES]
    return Task(
        names=observations.names,
        response=observations.response,
        costs=prices,
        data=observations.data,
        values=observations.ranges(),
        samples=int(samples or np.median(sizes)),
        values_known=not any(np.isnan(v).any() for r in results for v in r.assigned.values()),
    )


def _caveats(belief: Belief, learned: bool) -> list[str]:
    caveats = []
    if not isinstance(belief.estimator, LinearEstimator) or (learned and _bent_elsewhere(belief)):
        caveats.append(
            "The observations do not look linear. An effect with no curve shown is the slope of a "
            "straight line; a logarithm often helps with concentrations."
        )
    if not belief.task.values_known:
        caveats.append(
            "The values set are unknown, so only a change in the response counts. Write unknown "
            "for later experiments too."
        )
    return caveats


def _bent_elsewhere(belief: Belief) -> bool:
    """Look beyond Y's causes: curves anywhere can mislead the learning, and leave Y with none."""
    dag = belief.readings.member
    deepest = max(range(dag.size), key=lambda v: len(list(dag.possible_ancestors(v))))
    return not looks_linear(replace(belief.task, response=deepest), dag)
