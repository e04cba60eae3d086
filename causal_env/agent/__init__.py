"""The contract between the lab and an agent: what it is told, what it asks, what it gets back."""

from causal_env.agent.base import Agent
from causal_env.agent.experiment import Choice, Experiment, Result, Treatment
from causal_env.agent.task import Query, Task
from causal_env.agent.values import BOTH_ENDS, RANDOMIZE, Range, States, Value, Varied

__all__ = [
    "BOTH_ENDS",
    "RANDOMIZE",
    "Agent",
    "Choice",
    "Experiment",
    "Query",
    "Range",
    "Result",
    "States",
    "Task",
    "Treatment",
    "Value",
    "Varied",
]
