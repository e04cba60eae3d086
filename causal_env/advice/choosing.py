"""Ask an agent for the next experiment, and say why it is worth running, or why none is.

A table of samples cannot show that an experiment was run twice. So none is advised twice: each
variable is offered once at each end of its range, which also makes the advice end.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from causal_env.advice.advice import NextExperiment
from causal_env.advice.quantities import in_units, sample_size
from causal_env.advice.weighing import reading_shares
from causal_env.agent import Agent, Experiment, Range, Result, Task, Varied
from causal_env.arrays import Floats, frozen
from causal_env.catalog import load_agent
from causal_env.errors import InputError
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.inference.belief import Belief
from causal_env.wording import some

AgentSource = str | type[Agent] | Agent

_PLAUSIBLE = 0.01


def chooser(source: AgentSource) -> Agent:
    """Return the agent, if it can work from the response alone."""
    agent = load_agent(source) if isinstance(source, str) else source
    if not issubclass(agent if isinstance(agent, type) else type(agent), Agent):
        raise InputError(f"agent: give a name, or a class or instance of Agent, not {source!r:.60}")
    if agent.needs:
        raise InputError(
            f"agent {source!r} needs a {' and a '.join(sorted(agent.needs))}, but advice rests on "
            "the response alone; use an agent such as 'bayes'"
        )
    return agent if isinstance(agent, Agent) else agent()


def remaining(task: Task, results: Sequence[Result], set_aside: Collection[int]) -> Task:
    """Return the task with only the experiments on offer that have not been done."""
    values, stock, costs = list(task.values), [], task.costs.copy()
    for x, (low, high) in enumerate(task.values):
        done = [result.assigned[x] for result in results if x in result.do]
        ends = [end for end in (low, high) if not any(_nears(task, x, end, v) for v in done)]
        if x in set_aside:
            costs[x], ends = math.inf, []
        values[x] = Range(ends[0], ends[-1]) if ends else values[x]
        stock.append(len(done) + bool(ends))
    return replace(task, values=tuple(values), stock=tuple(stock), costs=frozen(costs))


def _nears(task: Task, x: int, end: float, assigned: Floats) -> bool:
    """Return whether an experiment went at least halfway from x's mean to this end."""
    shifts, whole = assigned - task.means[x], end - task.means[x]
    return not task.values_known or bool((shifts * whole).max() >= whole**2 / 2)


def next_experiment(
    agent: Agent, task: Task, start: PartialDAG, results: Sequence[Result], budget: float
) -> NextExperiment | None:
    """Tell the agent all the results, and let it choose from a `remaining` task."""
    task = replace(task, full_cost=task.cost_of_each(start.undirected_variables()))
    agent.reset(task, start.copy(), np.random.default_rng(0))
    for result in results:
        agent.update(result)
    if (choice := agent.choose(budget)) is None:
        return None
    experiment = Experiment.of(choice)
    if any(x in range(len(task.names)) and not _on_offer(task, results, x) for x in experiment.do):
        return None
    ((x, value),) = experiment.checked(task, budget).do.items()
    value = task.values[x].high if isinstance(value, Varied) else value
    return NextExperiment(task.names[x], value, experiment.price(task))


def _on_offer(task: Task, results: Sequence[Result], x: int) -> bool:
    return task.in_stock(x, sum(x in result.do for result in results))


def why(belief: Belief, chosen: NextExperiment) -> str:
    """Say which open question an experiment answers."""
    task, x = belief.task, belief.task.names.index(chosen.target)
    y, name = task.names[task.response], chosen.target
    shares = reading_shares(belief, x)
    rivals = [r for r, share in shares.items() if share > _PLAUSIBLE * max(shares.values())]
    if len(rivals) == 1:
        return f"The agent wants it, though the likely graphs agree on what it will do to {y}."
    parts = []
    if unsettled := [f"{name} -- {task.names[s]}" for s in belief.graph.siblings(x)]:
        parts.append(f"It bears on the direction of {some(unsettled, 6)}.")
    if task.values_known:
        means = [belief.estimator.mean(x, reading, chosen.value) for reading in rivals]
        low, high, usual = (
            in_units(task, m) for m in (min(means), max(means), task.means[task.response])
        )
        parts.append(
            f"The candidate graphs make {len(rivals)} different predictions for this experiment, "
            f"with a mean {y} from {low} to {high} (it is {usual} in the observations)."
        )
    if None in rivals:
        parts.append(f"The chance that {name} does not affect {y} at all is {shares[None]:.0%}.")
    reason = " ".join(parts) or f"It shows whether {name} affects {y}."
    return f"{reason} The choice assumes {sample_size(task)}; --samples changes that."


def why_none(
    task: Task, results: Sequence[Result], budget: float, unidentified: Sequence[int]
) -> str:
    """Say why the advice ends, given the `remaining` task."""
    if not unidentified:
        return f"If the graph is right, every effect on {task.names[task.response]} is identified."
    obstacles: dict[str, list[str]] = {}
    for x in unidentified:
        if not _on_offer(task, results, x):
            obstacle = "Tried already"
        elif task.costs[x] == math.inf:
            obstacle = "Forbidden"
        elif task.costs[x] > budget:
            obstacle = f"Dearer than the {budget:g} left in the budget"
        else:
            obstacle = f"Not worth buying to this agent, at {sample_size(task)} (see --samples)"
        obstacles.setdefault(obstacle, []).append(task.names[x])
    listed = " ".join(f"{obstacle}: {some(names)}." for obstacle, names in obstacles.items())
    return f"Some effects stay unidentified, but no experiment on them is advised. {listed}"
