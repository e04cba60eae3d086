"""The inferences by name, for agents that take theirs as an option."""

from collections.abc import Callable

from causal_env.agent import Task
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.inference.belief import Belief
from causal_env.inference.inference import Inference
from causal_env.inference.nearest_reading import NearestReading

INFERENCES: dict[str, Callable[[Task, PartialDAG], Inference]] = {
    "aci": NearestReading,
    "belief": Belief,
}
