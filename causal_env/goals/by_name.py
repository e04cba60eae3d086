"""Find the goals, and what they log and measure."""

import importlib
import pkgutil
from collections.abc import Iterable
from functools import cache
from itertools import chain
from pathlib import Path

from causal_env.errors import one_of
from causal_env.goals.claims import EDGE_STEP_COLUMNS
from causal_env.goals.goal import Goal
from causal_env.goals.measure import SCORE, SPENDING, Measure


@cache
def all_goals() -> dict[str, type[Goal]]:
    """Return every goal in this package by name, the default first."""
    found = {}
    for module in pkgutil.iter_modules([str(Path(__file__).parent)], f"{__package__}."):
        for value in vars(importlib.import_module(module.name)).values():
            if isinstance(value, type) and issubclass(value, Goal) and value is not Goal:
                found[value.name] = value
    return {"orient": found["orient"]} | dict(sorted(found.items()))


@cache
def step_columns() -> dict[str, type]:
    """Return the columns of a step's row that describe the claim, under any goal."""
    own = (goal.step_columns.items() for goal in all_goals().values())
    return EDGE_STEP_COLUMNS | dict(chain.from_iterable(own))


def goal_named(name: str) -> type[Goal]:
    """Return a goal, or refuse its name."""
    return all_goals()[one_of("goal", name, all_goals())]


def goals_among(names: Iterable[str]) -> list[type[Goal]]:
    """Return the goals with these names. Results may also name one that is not installed."""
    wanted = set(names)
    return [goal for name, goal in all_goals().items() if name in wanted]


def measures_of(goals: Iterable[type[Goal]]) -> dict[str, Measure]:
    """Return by name the score, these goals' own measures, and those of spending."""
    own = (measure for goal in goals for measure in goal.measures)
    return {measure.name: measure for measure in (SCORE, *own, *SPENDING)}
