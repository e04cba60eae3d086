"""Put a lab to an agent as a task, and ask for the next experiment, and others to run with it.

Without batch labels, a table cannot show that an experiment was run twice. So a variable is offered
once at each end of its range, or for a few labelled batches, which also makes the advice end.
"""

import copy
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from causal_env.advice.believing import Believed
from causal_env.advice.columns import Levels
from causal_env.advice.experiments import SAME_VALUE, doses_of, tested_values
from causal_env.advice.findings import NextExperiment
from causal_env.advice.observations import Observations
from causal_env.advice.starting_graph import Drawn
from causal_env.agent import Agent, Experiment, Range, Result, Task, Varied
from causal_env.arrays import frozen
from causal_env.catalog import load_agent
from causal_env.errors import InputError
from causal_env.inference.belief import Belief
from causal_env.inference.belief.imagining import imagined

AgentSource = str | type[Agent] | Agent

DEFAULT_SAMPLES = 10
MOST_BATCHES = 4
_COST_WEIGHT = 0.06
"""A lab cares more for the answer than the game does, whose weight is 0.25."""
_COST_EXPONENT = 0.7
"""As in `bayes`."""
_IMAGINED_RESULTS, _LEAST_ADDED_NATS = 1024, 0.02


def chooser(source: AgentSource, goal: str) -> Agent:
    """Return the agent, if it can work from the response alone, and toward the goal."""
    agent = load_agent(source) if isinstance(source, str) else source
    if not issubclass(agent if isinstance(agent, type) else type(agent), Agent):
        raise InputError(f"agent: give a name, or a class or instance of Agent, not {source!r:.60}")
    if agent.needs:
        raise InputError(
            f"agent {source!r} needs a {' and a '.join(sorted(agent.needs))}, but advice rests on "
            "the response alone; use an agent such as 'bayes'"
        )
    if agent.goals and goal not in agent.goals:
        raise InputError(
            f"agent {source!r} plays only the goal {' or '.join(sorted(agent.goals))}, and this "
            f"advice has the goal {goal}; leave out --agent, or see --optimize"
        )
    return agent if isinstance(agent, Agent) else agent()


def lab_task(
    seen: Observations,
    drawn: Drawn,
    results: Sequence[Result],
    samples: int | None,
    *,
    ideal: bool,
    optimize: str | None,
) -> Task:
    """Describe the lab, with only those variables in stock that are still on offer."""
    sizes = [len(result.y) for result in results if result.do] or [DEFAULT_SAMPLES]
    columns = list(map(seen.at, range(len(seen.names))))
    values: list[Range | Levels] = [column.ends for column in columns]
    for x in seen.targets if optimize else ():  # only this search goes between the ends
        values[x] = columns[x].allowed(doses_of(x, results))
    task = Task(
        names=seen.names,
        response=seen.response,
        costs=frozen([seen.prices[name] for name in seen.names]),
        data=seen.data,
        values=tuple(values),
        samples=int(samples or np.median(sizes)),
        start="learned",
        goal="optimize" if optimize else "orient",
        direction=optimize or "max",
        cost_weight=_COST_WEIGHT,
    )
    if not ideal:  # typical sizes, for agents that keep no belief about them
        task = replace(task, shift=0.5, drift=0.3, efficacy=(0.6, 1.0))
    stock = []
    for x in range(len(task.names)):
        done = [result for result in results if x in result.do]
        repeatable = len(done) < MOST_BATCHES and all(each.batch is not None for each in done)
        stock.append(len(done) + (repeatable or bool(_untried_ends(task, x, results))))
    in_question = set(seen.targets)
    if drawn.complete and not optimize:
        in_question = {task.names.index(name) for pair in drawn.joined for name in pair}
    return replace(task, stock=tuple(stock), full_cost=task.cost_of_each(in_question))


def next_experiments(
    agent: Agent, believed: Believed, results: Sequence[Result], budget: float, most: int
) -> list[NextExperiment]:
    """Tell the agent the results, and let it choose. One that keeps a belief borrows this one."""
    belief = believed.belief
    singles = [result for result in results if len(result.do) == 1]
    task = replace(
        belief.task,
        start="essential" if believed.kept.complete else "learned",
        values_known=not any(np.isnan(v).any() for r in singles for v in r.assigned.values()),
    )
    if hasattr(agent, "lent_belief"):
        agent = copy.copy(agent)
        agent.lent_belief = belief
    agent.reset(task, belief.working_graph.copy(), np.random.default_rng(0))
    for result in singles:
        agent.update(result)
    if (choice := agent.choose(budget)) is None:
        return []
    experiment = Experiment.of(choice)
    bought = Counter(x for result in results for x in result.do)
    if any(bought[x] and not task.in_stock(x, bought[x]) for x in experiment.do):
        return []
    first = experiment.checked(task, budget)
    plan = _plan_from(first, belief, most, budget) if most > 1 else [first]
    return [_described(each, believed, results) for each in plan]


def _plan_from(first: Experiment, belief: Belief, most: int, budget: float) -> list[Experiment]:
    """Add experiments on other variables one at a time, each for the information that it adds."""
    task, plan = belief.task, [first]
    if task.goal == "optimize":
        candidates = [trial.experiment for trial in belief.trials(budget) if trial.value > 0]
    else:
        candidates = [offer.experiment for offer in belief.offers(budget)]
    joint, *forecasts = belief.posterior.outlook([], [first, *candidates]).forecasts
    while len(plan) < most:
        left = budget - sum(each.price(task) for each in plan)
        known, merits = imagined(joint, _IMAGINED_RESULTS).information, {}
        for place, candidate in enumerate(candidates):
            price = candidate.price(task)
            if price <= left + 1e-12 and all(candidate.targets != each.targets for each in plan):
                together = imagined(joint.followed_by(forecasts[place]), _IMAGINED_RESULTS)
                if (added := together.information - known) > _LEAST_ADDED_NATS:
                    merits[place] = added / max(price, 1e-12) ** _COST_EXPONENT
        if not merits:
            break
        best = max(merits, key=merits.__getitem__)
        plan.append(candidates[best])
        joint = joint.followed_by(forecasts[best])
    return plan


def _described(
    experiment: Experiment, believed: Believed, results: Sequence[Result]
) -> NextExperiment:
    belief, task = believed.belief, believed.belief.task
    ((x, asked),) = experiment.do.items()
    value = _value(task, x, None if isinstance(asked, Varied) else asked, results)
    other = max(task.values[x].low, task.values[x].high, key=lambda end: abs(end - value))
    best = belief.best_intervention().do if task.goal == "optimize" else {}
    if best.get(x, value) != value and not belief.posterior.straight:
        other = best[x]  # along a curve, a value is best compared with the best so far
    column = believed.seen.at(x)
    contrast = column.shown(other) if task.samples > 1 and not task.ideal else None
    return NextExperiment(
        column.name, column.shown(value), experiment.price(task), contrast, task.samples
    )


def _value(task: Task, x: int, asked: float | None, results: Sequence[Result]) -> float:
    """Return the value to advise. An end that is yet to be tried goes before a repeat."""
    ends, untried = Range(task.values[x].low, task.values[x].high), _untried_ends(task, x, results)
    value = ends.far_from(task.data[:, x]) if asked is None else asked
    unlabelled = tested_values(x, [result for result in results if result.batch is None])
    repeats = (abs(unlabelled - value) < SAME_VALUE * task.sds[x]).any()
    return untried[0] if (value in ends or repeats) and untried and value not in untried else value


def _untried_ends(task: Task, x: int, results: Sequence[Result]) -> list[float]:
    """Return the ends that no experiment went halfway to. An unknown value stands for both."""
    shifts = tested_values(x, results) - task.means[x]
    wholes = {end: end - task.means[x] for end in (task.values[x].low, task.values[x].high)}
    return [end for end, whole in wholes.items() if (shifts * whole < whole**2 / 2).all()]
