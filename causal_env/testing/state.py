"""Routines that name the variables in which an agent keeps state between episodes."""

import copy
import inspect
import pickle
import re
from collections.abc import Mapping
from contextlib import suppress

from causal_env.agent import Agent
from causal_env.lab.episode import Log, play
from causal_env.lab.episode_setup import Setup
from causal_env.testing.faults import AgentCode, Breach


def name_shared(setup: Setup, agent: Agent, name: str) -> Log | Breach:
    """Name the class attributes and globals that an episode changes."""
    before = _pickles(_shared(type(agent)))
    log = play(setup, agent, name)
    return _changes(before, _pickles(_shared(type(agent)))) or log


def name_carried(setup: Setup, agent: Agent, name: str) -> Log | Breach:
    """Name the attributes that an episode changes, and that `reset` does not put back."""
    novice = copy.deepcopy(agent)
    log = play(setup, agent, name)
    for instance in (novice, agent):
        instance.reset(setup.task, setup.start.copy(), setup.stream("agent"))
    return _changes(_pickles(vars(novice)), _pickles(vars(agent))) or log


def _shared(agent: type[Agent]) -> dict[str, object]:
    files = AgentCode.of(agent).files
    variables = {name: value for base in agent.__mro__[::-1] for name, value in vars(base).items()}
    for method in filter(inspect.isfunction, list(variables.values())):
        if method.__code__.co_filename in files:
            variables |= method.__globals__
    return variables


def _pickles(variables: Mapping[str, object]) -> dict[str, bytes]:
    found = {}
    for name, value in variables.items():
        with suppress(Exception):
            found[name] = b"" if name.startswith("__") else pickle.dumps(value)
    return found


def _changes(before: dict[str, bytes], after: dict[str, bytes]) -> Breach | None:
    names = sorted(name for name in after if before.get(name, b"") != after[name])
    written = rf"\b({'|'.join(map(re.escape, names))})\b"
    return Breach(f"Look at: {', '.join(names)}.", written) if names else None
