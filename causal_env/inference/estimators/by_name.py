"""The estimators by name, and the one that suits a task."""

from causal_env.agent import Task
from causal_env.errors import one_of
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.inference.curves.linearity import looks_linear
from causal_env.inference.estimators.base import Estimator
from causal_env.inference.estimators.counts import CountsEstimator
from causal_env.inference.estimators.flexible import FlexibleEstimator
from causal_env.inference.estimators.linear import LinearEstimator

ESTIMATORS: dict[str, type[Estimator]] = {
    "linear": LinearEstimator,
    "flexible": FlexibleEstimator,
    "counts": CountsEstimator,
}


def check_estimator(name: str) -> str:
    """Refuse an unknown estimator's name."""
    return one_of("estimator", str(name), ["auto", *ESTIMATORS])


def estimator_for(task: Task, member: PartialDAG, name: str = "auto") -> Estimator:
    """Build the named estimator; ``"auto"`` judges from the task alone."""
    chosen = suited_estimator(task, member) if check_estimator(name) == "auto" else name
    return ESTIMATORS[chosen](task, member)


def suited_estimator(task: Task, member: PartialDAG) -> str:
    """Name the estimator that suits the observations, given any DAG of their class."""
    if task.discrete:
        return "counts"
    return "linear" if looks_linear(task, member) else "flexible"
