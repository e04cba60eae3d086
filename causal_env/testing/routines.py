"""Unusual ways to play an episode, which run in the worker process."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast

import numpy as np

from causal_env.agent import RANDOMIZE, Agent, Task
from causal_env.lab.episode import play
from causal_env.lab.episode_setup import Setup
from causal_env.lab.rows import Log
from causal_env.testing.faults import FaultError

STEPS_PER_VARIABLE = 25
"""How long an agent may go on before it counts as never stopping."""

HOW_TO_STOP = "Return None from choose() once nothing is worth buying; the budget may be inf."


def on_a_tight_budget(setup: Setup, agent: Agent, name: str) -> Log:
    """Give, by episode, nothing to spend, too little for some variables, or a little more."""
    costs = setup.task.costs[np.isfinite(setup.task.costs)]
    typical = float(np.median(costs)) if len(costs) else 0.0
    share = (0, 0.5, 1, 1, 1.5, 2.5)[setup.episode]
    return play(_with_rules(setup, budget=share * typical), agent, name)


def until_it_stops(setup: Setup, agent: Agent, name: str) -> Log:
    """Lift the budget, and see the agent stop by itself."""
    size = setup.start.size
    steps = STEPS_PER_VARIABLE * size
    log = play(_with_rules(setup, budget=math.inf, max_steps=steps), agent, name)
    if log.episode["interventions"] >= steps:
        problem = f"The agent never stops: it bought {steps} experiments on {size} variables."
        raise FaultError("endless", problem, HOW_TO_STOP)
    return log


def overruled(setup: Setup, agent: Agent, name: str) -> Log:
    """Run other experiments than the agent's, as a real lab would, and then let it finish."""
    unasked = list(_unasked(setup.task, setup.stream("overruled")))
    setup = _with_rules(setup, budget=math.inf, max_steps=setup.max_steps + len(unasked))
    return play(setup, cast(Agent, _Overruled(agent, unasked)), name)


def _with_rules(setup: Setup, **rules: float) -> Setup:
    lab = setup.scenario.lab.model_copy(update=rules)
    return replace(setup, scenario=setup.scenario.model_copy(update={"lab": lab}))


def _unasked(task: Task, rng: np.random.Generator) -> Iterator[dict[int, Any]]:
    allowed = rng.permutation(task.settable).tolist()[:4]
    singles = [(x, float(task.values[x][0])) for x in allowed[:3]]
    bought: Counter[int] = Counter()
    randomized = [(x, RANDOMIZE) for x in allowed[::3]]
    for x, value in [*singles, *randomized]:
        if task.in_stock(x, bought[x]):
            bought[x] += 1
            yield {x: value}
    if task.max_targets > 1 and len(allowed) > 1 and not task.stock:
        yield dict.fromkeys(allowed[:2], RANDOMIZE)


class _Overruled:
    """Stands in for an agent, and begins with experiments that it did not ask for."""

    def __init__(self, agent: Agent, unasked: list[dict[int, Any]]) -> None:
        vars(self).update(_agent=agent, _unasked=unasked, _steps=itertools.count())

    def __getattr__(self, name: str) -> Any:
        return getattr(self._agent, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._agent, name, value)

    def choose(self, budget: float) -> Any:
        step = next(self._steps)
        if step >= len(self._unasked):
            return self._agent.choose(budget)
        if step % 2:  # a lab may ask first, and then do something else
            self._agent.choose(budget)
        return self._unasked[step]
