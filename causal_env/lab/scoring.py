"""Judging a claim, or an estimate, against the truth. docs/results.md defines each number."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from causal_env.errors import IllegalChoiceError, LimitError
from causal_env.graphs.equivalence import local_orientations
from causal_env.graphs.partial_dag import Edge, PartialDAG
from causal_env.graphs.readings import spurious_edges
from causal_env.inference.regression import first_slopes
from causal_env.lab.episode_setup import Setup
from causal_env.worlds.models.linear import LinearGaussian


@dataclass(frozen=True)
class Tally:
    """A claim's open edges, each in its true direction, and its other errors."""

    recovered: list[Edge]
    wrong: list[Edge]
    undecided: list[Edge]
    spurious: list[Edge]

    @property
    def solved(self) -> bool:
        """Whether every open edge is recovered, and nothing is spurious."""
        return not (self.wrong or self.undecided or self.spurious)


def tally(setup: Setup, claim: PartialDAG) -> Tally:
    """Sort the open edges by how the claim has them."""
    if not isinstance(claim, PartialDAG) or claim.size != setup.start.size:
        raise IllegalChoiceError("self.graph must stay a PartialDAG over the task's variables")
    world = setup.world
    counted = Tally([], [], [], spurious_edges(claim, world.dag, setup.start, world.response))
    for a, b in setup.open_edges:
        if claim.points(a, b):
            counted.recovered.append((a, b))
        else:
            (counted.wrong if claim.points(b, a) else counted.undecided).append((a, b))
    return counted


def cost_penalty(setup: Setup, cost: float) -> float:
    """Return the score's second term."""
    return setup.task.cost_weight * cost / setup.full_cost if setup.full_cost else 0.0


def judge_claim(setup: Setup, claim: PartialDAG) -> tuple[float, dict[str, Any]]:
    """Return the score's first term, and the columns that describe the claim."""
    counted = tally(setup, claim)
    errors = len(counted.wrong) + len(counted.spurious)
    points = len(counted.recovered) - setup.task.wrong_penalty * errors
    return points / len(setup.open_edges) if setup.open_edges else float(counted.solved), {
        "recovered": len(counted.recovered),
        "wrong": len(counted.wrong),
        "undecided": len(counted.undecided),
        "spurious": len(counted.spurious),
        "solved": counted.solved,
        "effect_error": effect_error(setup, claim),
    }


def effect_error(setup: Setup, claim: PartialDAG) -> float | None:
    """Return the root mean square error of the claim's standardized total effects on Y."""
    y = setup.world.response
    truth = setup.world.model.standardized_effects(y)
    if truth is None:
        return None
    effects, sds = truth
    claim = claim.copy()
    claim.propagate()
    try:
        families = [
            [x, *parents]
            for x in claim.possible_ancestors(y)
            for parents in local_orientations(claim, x)
        ]
    except LimitError:
        return None
    owners = np.array([family[0] for family in families])
    adjusted = np.array([y not in family for family in families])
    estimates = np.zeros(len(families))
    estimates[adjusted] = first_slopes(setup.task.covariance, y, list(compress(families, adjusted)))
    errors = estimates * sds[owners] / sds[y] - effects[owners]
    squared_errors = effects**2  # right for the variables that the claim gives no effect
    squared_errors[owners] = np.bincount(owners, errors**2)[owners] / np.bincount(owners)[owners]
    squared_errors[y] = 0
    return math.sqrt(squared_errors.sum() / (len(effects) - 1))


def judge_estimate(
    setup: Setup, experiments: Iterable[Iterable[int]], estimate: Any
) -> tuple[float, dict[str, Any]]:
    """Return the score's first term in a confounded scenario, and its columns.

    An estimate earns ``1 - effect_error``, and no less than 0, but only if the experiments
    identify the effect: a lucky guess earns nothing.
    """
    task, model = setup.task, setup.world.model
    assert task.diagram and task.query and isinstance(model, LinearGaussian)
    identified = task.diagram.identifies(*task.query, experiments)
    if estimate is None:
        return 0.0, {"identified": identified, "effect_error": None}
    treatment, y = list(task.query.treatment), task.response
    try:
        estimated = np.asarray(estimate, dtype=float).reshape(len(treatment))
    except (TypeError, ValueError):
        estimated = np.array([math.nan])
    if not np.isfinite(estimated).all():
        raise IllegalChoiceError(
            f"estimate() returned {estimate!r:.60}; return None, or {len(treatment)} finite "
            "slope(s) in the order of task.query.treatment"
        )
    errors = (
        (estimated - model.joint_effects(treatment)[:, y]) * model.sds[treatment] / model.sds[y]
    )
    error = math.sqrt(np.mean(errors**2))
    return identified * max(0.0, 1 - error), {"identified": identified, "effect_error": error}
