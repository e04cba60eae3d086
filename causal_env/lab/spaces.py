"""The environment's spaces, and its observations; docs/environment.md explains each field."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from causal_env.goals.slots import EMPTY, VARIED, target_slots
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.lab.episode_setup import Setup
from causal_env.lab.scenario import Scenario
from causal_env.lab.session import Session

Arrays = dict[str, Any]

UNLIMITED = 1e30
"""Stands for an infinite budget or bound, which Gymnasium's checker warns about."""


def slot_count(scenario: Scenario) -> int:
    """Return the number of target slots."""
    return min(scenario.lab.max_targets, scenario.world.largest() - 1)


def _numbers(*shape: int, low: float = -UNLIMITED) -> spaces.Box:
    return spaces.Box(low, UNLIMITED, shape, np.float64)


def action_space(scenario: Scenario) -> spaces.Dict:
    """Return the space of actions."""
    size, slots = scenario.world.largest(), slot_count(scenario)
    fields: dict[str, spaces.Space[Any]] = {
        "targets": target_slots(size, slots),
        "values": spaces.Box(-1, 1, (slots,), np.float64),
        "randomize": spaces.MultiDiscrete([len(VARIED)] * slots, np.int8),
    }
    if (fewest := scenario.lab.least_samples) < scenario.lab.samples:
        fields["samples"] = spaces.Discrete(scenario.lab.samples - fewest + 1, start=fewest)
    if not scenario.has_diagram:
        fields["claim"] = spaces.MultiBinary((size, size))
    fields |= scenario.goal_type.action_fields(size, slots)
    return spaces.Dict(fields)


def observation_space(scenario: Scenario) -> spaces.Dict:
    """Return the space of observations."""
    size, slots, rules = scenario.world.largest(), slot_count(scenario), scenario.lab
    fields: dict[str, spaces.Space[Any]] = {
        "samples": _numbers(rules.samples, size if rules.readout == "all" else 1),
        "sample_count": spaces.Discrete(rules.samples + 1),
        "targets": target_slots(size, slots),
        "assigned": _numbers(rules.samples, slots),
        "present": spaces.MultiBinary(size),
        "allowed": spaces.MultiBinary(size),
        "budget": _numbers(1, low=0),
        "costs": _numbers(size, low=0),
        "ranges": _numbers(size, 2),
        "graph": spaces.MultiBinary((size, size)),
        "response": spaces.Discrete(size),
    }
    if scenario.has_diagram:
        fields["confounded"] = spaces.MultiBinary((size, size))
    fields |= scenario.goal_type.observation_fields(size)
    return spaces.Dict(fields)


def padded(values: ArrayLike, shape: tuple[int, ...], fill: float = 0) -> NDArray[Any]:
    """Copy values into the first corner of a new array."""
    array = np.asarray(values)
    if array.shape == shape:
        return array.copy()
    whole = np.full(shape, fill, array.dtype)
    whole[tuple(map(slice, array.shape))] = array
    return whole


class Observer:
    """Writes what a session shows as arrays, padded to the scenario's largest world."""

    def __init__(self, session: Session) -> None:
        size = session.setup.scenario.world.largest()
        self._session = session
        self._blank = _blank_observation(session.setup, size)
        self._least_prices = padded(session.task.least_prices, (size,), np.inf)

    def observation(self) -> Arrays:
        """Describe the session as it stands."""
        session = self._session
        task, result, budget = session.task, session.last_result, min(session.budget, UNLIMITED)
        observation = {key: value.copy() for key, value in self._blank.items()}
        count = 0 if result is None else len(result.y)
        if result is not None:
            shown = result.y[:, None] if result.data is None else result.data
            observation["samples"][:count, : shown.shape[1]] = shown
            for slot, (target, values) in enumerate(result.assigned.items()):
                observation["targets"][slot] = target
                observation["assigned"][:count, slot] = values if task.values_known else 0
        allowed = self._least_prices <= budget
        for v in range(len(task.stock)):
            allowed[v] &= session.in_stock(v)
        observation["sample_count"] = np.int64(count)
        observation["allowed"] = allowed.view(np.int8)
        observation["budget"] = np.array([budget])
        observation["response"] = np.int64(task.response)
        return observation


def _blank_observation(setup: Setup, size: int) -> Arrays:
    """Return the fields that an episode keeps, and empty ones for an experiment's result."""
    task, slots = setup.task, slot_count(setup.scenario)
    fields: Arrays = {
        "samples": np.zeros((task.samples, size if setup.scenario.lab.readout == "all" else 1)),
        "targets": np.full(slots, EMPTY, np.int64),
        "assigned": np.zeros((task.samples, slots)),
        "present": padded(np.ones(len(task.names), np.int8), (size,)),
        "costs": padded(np.where(np.isfinite(task.costs), task.costs, 0), (size,)),
        "ranges": padded([(float(v.low), float(v.high)) for v in task.values], (size, 2)),
        "graph": padded(setup.start.to_matrix(), (size, size)),
    }
    if task.diagram:
        hidden = PartialDAG.from_edges(size, undirected=task.diagram.bidirected)
        fields["confounded"] = hidden.to_matrix()
    return fields | setup.goal.observed(size)
