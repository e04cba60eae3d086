"""The contract between the lab and an agent: what it is told, what it asks, what it gets back."""

from causal_env.agent.base import Agent
from causal_env.agent.experiment import Choice, Experiment, Result, Treatment
from causal_env.agent.task import Query, SeparateQuery, Task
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
    "SeparateQuery",
    "States",
    "Task",
    "Treatment",
    "Value",
    "Varied",
]
