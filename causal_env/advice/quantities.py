"""Numbers as the advice writes them."""

import math

from causal_env.agent import Task
from causal_env.wording import count


def in_units(task: Task, y: float) -> str:
    """Write a value of the response, to about a hundredth of its sd."""
    decimals = 2 - math.ceil(math.log10(task.covariance[task.response, task.response]) / 2 - 0.5)
    return f"{round(float(y), decimals) + 0:.12g}"


def sample_size(task: Task) -> str:
    """Say how many samples the next experiment is taken to give."""
    return count(task.samples, "sample")
