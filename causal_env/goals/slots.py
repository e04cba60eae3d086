"""Interventions in a Gymnasium action, which holds each target and its value in a slot."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import MultiDiscrete

from causal_env.agent import BOTH_ENDS, RANDOMIZE, Experiment, Task, Value, Varied
from causal_env.errors import IllegalChoiceError

VARIED = (None, RANDOMIZE, BOTH_ENDS)
"""What each code in ``randomize`` means."""
EMPTY = -1
"""An unused slot among the targets of a Gymnasium action."""


def target_slots(size: int, slots: int) -> MultiDiscrete:
    """Return the space of some slots, each of which holds a position or `EMPTY`."""
    return MultiDiscrete([size + 1] * slots, start=[EMPTY] * slots)


def decode_experiment(action: Mapping[str, Any], task: Task) -> Experiment | None:
    """Read an action's slots; no target means stop."""
    do: dict[int, Value] = {}
    for slot, target in enumerate(np.asarray(action["targets"]).tolist()):
        if target == EMPTY:
            continue
        if target in do or target not in range(len(task.names)):
            raise IllegalChoiceError(f"target {target} is repeated, or not in this world")
        scaled, code = float(action["values"][slot]), float(action["randomize"][slot])
        if code not in (0, 1, 2):
            raise IllegalChoiceError(f"an action's randomize holds 0, 1 or 2, unlike {code:g}")
        if varied := VARIED[int(code)]:
            do[int(target)] = varied
        elif -1 <= scaled <= 1:
            do[int(target)] = task.values[int(target)].decode(scaled)
        else:
            raise IllegalChoiceError(f"an action's values lie from -1 to 1, unlike {scaled}")
    samples = np.asarray(action["samples"]).item() if "samples" in action else None
    return Experiment(do, samples) if do else None


def encode_experiment(experiment: Experiment | None, task: Task, slots: int) -> dict[str, Any]:
    """Fill an action's slots; None stops."""
    do = experiment.do if experiment else {}
    if len(do) > slots or any(target not in range(len(task.names)) for target in do):
        raise IllegalChoiceError(
            f"an action sets up to {slots} of the positions 0 to {len(task.names) - 1}, "
            f"unlike {list(do)}"
        )
    targets = np.full(slots, EMPTY, np.int64)
    values, randomize = np.zeros(slots), np.zeros(slots, np.int8)
    for slot, (target, value) in enumerate(do.items()):
        targets[slot] = target
        if isinstance(value, Varied):
            randomize[slot] = VARIED.index(value)
        else:
            values[slot] = task.values[target].encode(value)
    action = {"targets": targets, "values": values, "randomize": randomize}
    count = experiment.sample_count(task) if experiment else task.samples
    # Where the lab leaves no choice, another count is still passed on, for the lab to refuse.
    if task.fewest_samples < task.samples or count != task.samples:
        action["samples"] = np.asarray(count)[()]
    return action
