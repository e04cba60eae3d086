"""The task, the results and the claim, in words and summary statistics.

A responder has no memory, so every prompt says everything.
"""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from causal_env.agent import Experiment, Query, Result, Task
from causal_env.agent.task import LEAST_STAKES
from causal_env.graphs.partial_dag import Edge, PartialDAG
from causal_env.graphs.readings import relevant_variables
from causal_env.inference.evidence import value_groups
from causal_env.inference.inference import Inference

_MOST_PREDICTIONS = 32
_ESSENTIAL = "a causal graph in which some edges have no direction yet."
_STARTS = {
    "essential": _ESSENTIAL,
    "learned": f"{_ESSENTIAL} That graph was estimated, and may be wrong.",
    "none": "no causal graph.",
    "diagram": "the true causal diagram, in which each confounded pair shares a hidden cause.",
}


def number(value: float) -> str:
    """Write a number as all prompts do."""
    return f"{value:.5g}"


def describe_task(task: Task, start: PartialDAG) -> str:
    """State the goal, the score, and the variables that can matter."""
    y = task.names[task.response]
    start_text = describe_start(task)
    if task.start == "none":
        start_text += " The claim below is estimated, and may be wrong."
    lines = [
        start_text,
        describe_goal(task),
        *describe_rules(task),
        f"Observed {y}: {task.values[task.response].summarize(task.data[:, task.response])}.",
        "",
        "Variables worth setting:",
    ]
    relevant = (
        range(start.size) if task.learned else sorted(relevant_variables(start, task.response))
    )
    listed = [_variable(task, v) for v in task.affordable(relevant, math.inf)]
    return "\n".join(lines + (listed or ["(none)"]))


def describe_start(task: Task) -> str:
    """State what is known before any experiment."""
    return (
        f"You run a lab that studies what causes the response {task.names[task.response]}. You "
        f"have {len(task.data)} observations of {len(task.names)} variables, and "
        f"{_STARTS[task.start]}"
    )


def describe_goal(task: Task) -> str:
    """State the goal and its score."""
    charge = f"minus {number(task.charge(1))} for each unit of cost"
    if task.query:
        return _estimating(task, task.query, charge)
    if task.goal == "optimize":
        return _optimizing(task, charge)
    return _orienting(task, charge)


def _orienting(task: Task, charge: str) -> str:
    y = task.names[task.response]
    edges = "edge" if task.start == "none" else "initially undirected edge"
    if task.whole_graph:
        edges += f" in the whole graph, in which {y} is a variable like any other"
        false_edge = "counts as wrong"
    else:
        edges += f" that truly leaves {y} or a cause of {y}, direct or indirect"
        false_edge = f"counts as wrong if it touches {y} or a cause"
    goal = (
        f"Your goal is the direction of each {edges}. The score is the share of these edges that "
        f"are claimed rightly, minus {number(task.wrong_penalty)} times the share claimed wrongly, "
        f"{charge}. An edge left without a direction earns nothing."
    )
    if task.learned:
        goal += f" One that does not exist {false_edge}."
    if task.start == "learned":
        goal += (
            " An edge that the starting graph lacks or reverses is to be found too, and one that "
            "it has right counts as wrong if your claim loses it."
        )
    return goal


def _estimating(task: Task, query: Query, charge: str) -> str:
    y, worthless = task.names[task.response], number(task.tolerance)
    setting = "all of them are set together" if query.joint else "it alone is set"
    if task.goal == "identify":
        proviso = (
            " The estimate earns nothing unless the diagram, with the experiments that you bought, "
            "identifies the effect."
        )
    else:
        worthless, proviso = f"the lesser of {worthless} and the error of answering 0", ""
    return (
        f"Your goal is to estimate the slope of {y}'s mean on each treatment, when {setting}, in "
        f"units of {y} per unit. For a curve, it is taken between the ends of the "
        f"range. The error e is the slopes' root mean square error, in sds of {y} per sd. The "
        f"score is 1 - (e / t)^2 or at least 0, {charge}, where t is {worthless}.{proviso}"
    )


def _optimizing(task: Task, charge: str) -> str:
    y, extreme = task.names[task.response], "highest" if task.sign > 0 else "lowest"
    return (
        f"Your goal is to recommend values, for up to {task.max_targets} variable(s) that can be "
        f"set, that give {y} its {extreme} mean. The regret r is how far that mean falls short of "
        f"the best. The score is 1 - r / g or at least -1, {charge}, where g is the best gain over "
        f"setting nothing, or {LEAST_STAKES} sds of {y} if that is more."
    )


def describe_rules(task: Task) -> list[str]:
    """State what an experiment does, and each way in which this lab is not ideal."""
    y = task.names[task.response]
    measured = "every variable" if task.readout == "all" else y
    rules = [
        f"An experiment sets up to {task.max_targets} variable(s), and measures {measured} up to "
        f"{task.samples} times."
    ]
    if task.exact:
        rules.append("Sample means and covariances equal the true ones.")
    if not task.values_known:
        rules.append("Its value is fixed by the data, whatever you ask for.")
    if task.shift:
        rules.append(
            f"All experiments share one unknown shift: an offset in {y} that the observations "
            f"lack, with an sd of {number(task.shift)} sds of {y}."
        )
    if task.drift:
        rules.append(
            f"Experiments drift: each has an unknown offset in {y} of its own, with an sd of "
            f"{number(task.drift)} sds of {y}."
        )
    if (task.shift or task.drift) and task.values_known:
        rules.append("A slope within one experiment, as from both ends, is free of any offset.")
    if task.efficacy != (1, 1):
        low, high = map(number, task.efficacy)
        rules.append(
            "Doses are weak: a variable goes only a share of the way from its mean to the value "
            f"that you set. That efficacy is unknown, from {low} to {high}, and fixed for each "
            "variable."
        )
    if task.may_be_confounded:
        rules.append(
            "Variables may share hidden causes, which are never measured and cannot be set. A "
            "hidden cause correlates two variables, but is no edge between them."
        )
    if task.measurement_error:
        rules.append(
            f"Every reading has measurement error, which is {number(100 * task.measurement_error)}"
            "% of the variable's observed variance. An experiment sets the true variable."
        )
    return rules


def describe_result(task: Task, result: Result) -> str:
    """Summarize an experiment beside the observations."""
    y = task.response
    settings = Experiment(result.do).describe(task.names, digits=5)
    text = f"Setting {settings} gave {len(result.y)} samples of {task.names[y]}"
    if not len(result.y):
        return f"{text}."
    text += f": {task.values[y].summarize(result.y)}."
    if task.sds[y] and not task.discrete:
        move = result.y.mean() - task.means[y]
        text += f" Its mean moved by {number(move)}"
        error = _error_of_a_move(task, len(result.y))
        text += f", or {abs(move) / error:.1f} standard errors." if error else "."
    for x, values in result.assigned.items():
        if np.ptp(values) > 0:
            slope = np.cov(values, result.y)[0, 1] / values.var(ddof=1)
            text += f" Its slope on {task.names[x]} was {number(slope)}."
    if result.data is not None:
        means = zip(task.names, result.data.mean(axis=0), task.means, strict=True)
        moves = ", ".join(f"{name} {number(mean - usual)}" for name, mean, usual in means)
        text += f" All the means moved by: {moves}."
    return text


def _error_of_a_move(task: Task, samples: int) -> float:
    """Return the sd by which Y's mean moves when nothing acts on it: by chance, and by offsets."""
    sampling = 0 if task.exact else 1 / samples + 1 / len(task.data)
    return float(task.sds[task.response]) * math.sqrt(sampling + task.shift**2 + task.drift**2)


def describe_predictions(inference: Inference, start: PartialDAG, result: Result) -> str:
    """Say what each way round the target's edges predicted, for a responder that orients them."""
    task = inference.task
    if len(result.do) != 1 or not len(result.y) or not task.values_known:
        return ""
    x = int(*result.do)
    outcomes = inference.readings.outcomes(start, x)
    if not 1 < len(outcomes) <= _MOST_PREDICTIONS:
        return ""
    groups = value_groups(task, result, x)
    sizes = [len(group.y) for group in groups]
    proviso = "" if task.ideal else ", before any offset or weak dose,"
    lines = ["", f"  The observations predict{proviso} a mean of:"]
    for reading, edges in outcomes.items():
        means = [inference.estimator.mean(x, reading, group.value) for group in groups]
        mean = number(float(np.average(means, weights=sizes)))
        effect = "no effect" if reading is None else "an effect"
        implied = f", with {_edges(task, edges, '->')}" if edges else ""
        lines.append(f"  {mean} if {task.names[x]} has {effect}{implied}")
    return "\n".join(lines)


def describe_claim(
    task: Task, graph: PartialDAG, probabilities: Mapping[Edge, float] | None
) -> str:
    """List the claim's edges among the variables that may cause Y, and how sure it is."""
    graph = graph.copy()
    for edge, p in (probabilities or {}).items():
        if p < 0.5 and graph.points(*edge):  # claimed only since it can gain points and lose none
            graph.remove(*edge)
    causes = set(graph.possible_ancestors(task.response))
    directed = [edge for edge in graph.directed_edges() if edge[0] in causes]
    undirected = [edge for edge in graph.undirected_edges() if edge[0] in causes]
    lines = [
        f"The claim so far, around the possible causes of {task.names[task.response]}:",
        f"Directed: {_edges(task, directed, '->')}",
        f"Undirected: {_edges(task, undirected, '--')}",
    ]
    likelier = []
    for (a, b), p in sorted((probabilities or {}).items()):
        even = round(p, 9) == 0.5
        leads = a < b if even else p > 0.5  # an even pair is listed once
        if leads and p < 0.99 and causes.intersection((a, b)):
            likelier.append(f"{_edges(task, [(a, b)], '->')} {p:.0%}")
    if likelier:
        lines.append(f"Probabilities below 99%: {', '.join(likelier)}")
    return "\n".join(lines)


def question(budget: float, results: Sequence[str], max_targets: int, orients: bool) -> str:
    """Give the results so far, and ask for the next command."""
    numbered = "\n".join(f"{n}. {result}" for n, result in enumerate(results, 1))
    claiming = (
        "Only you change the claim. Before that command, write a line ORIENT <cause> -> <effect> "
        "for each edge that you now claim."
        if orients
        else "The claim is updated for you after each experiment."
    )
    several = " To set several variables, join them with commas." if max_targets > 1 else ""
    return (
        f"Experiments so far:\n{numbered or '(none)'}\n\n"
        f"Budget left: {number(budget) if budget < math.inf else 'unlimited'}.\n"
        "Reason if you like, then end with one command on a line of its own:\n"
        "SET <variable> = <value>\nSTOP\n"
        f"A value is an allowed number, or high, low, random or both ends.{several} {claiming}"
    )


def _variable(task: Task, v: int) -> str:
    allowed = task.values[v]
    text = f"- {task.names[v]}: cost {number(task.prices[v])}; {allowed.describe()}"
    text += f"; observed {allowed.summarize(task.data[:, v])}"
    limited = task.stock and task.stock[v] < math.inf
    return f"{text}; can be bought {task.stock[v]:g} time(s)" if limited else text


def _edges(task: Task, edges: Iterable[Edge], mark: str) -> str:
    return ", ".join(f"{task.names[a]} {mark} {task.names[b]}" for a, b in edges) or "(none)"
