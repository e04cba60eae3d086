"""Choose the lab model, and how it scores graphs, to suit the observations."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from causal_env.agent import Task
from causal_env.arrays import Floats
from causal_env.discovery.scores import PRIOR_SCALE
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.inference.curves.blocks import Blocks
from causal_env.inference.curves.departures import Curves
from causal_env.inference.estimators.by_name import ESTIMATORS
from causal_env.inference.models.adjusted import AdjustedModel
from causal_env.inference.models.conditions import Conditions
from causal_env.inference.models.linear import EXACT_GAIN, LinearModel
from causal_env.inference.models.model import Doubts, LabModel
from causal_env.inference.models.spoiling import Spoiler, can_show_spoiling, versions_of
from causal_env.inference.models.tables import Fitting, NumberTables, StateTables, Tables
from causal_env.inference.sampler.population import Population
from causal_env.inference.sampler.prior import GraphPrior

_TRUST = 0.8
"""The weight of the tables' score. No prior suits every world, so it is flattened.

Where hypotheses say how far the observations depart from lines, they do that themselves.
"""
_MOST_ROWS_FOR_CURVES = 120
"""A sum of curves is only roughly right, and more rows would take its misfit for further edges."""
_CURVED_FREEDOM, _CONFOUNDED_FREEDOM = 4.0, 30.0
"""Lines predict the variance of curved data only roughly, and so they do beside a hidden cause."""


def model_for(
    task: Task,
    estimator: str,
    prior: GraphPrior,
    conditions: Sequence[Conditions],
    spoilers: Sequence[Spoiler],
) -> LabModel:
    """Return the model before any experiment, given the name of the estimator that suits it."""
    curved, confounded = _fits_curves(estimator), (prior.confounded | prior.confoundable).any()
    ideal = list(conditions) == [Conditions()] and not spoilers and not confounded
    if curved or confounded:
        most = _CURVED_FREEDOM if curved else _CONFOUNDED_FREEDOM
        conditions = [lab._replace(freedom=min(lab.freedom, most)) for lab in conditions]
    any_pair = prior.confoundable.sum() == prior.size * (prior.size - 1)
    has_factor = bool(any_pair) and can_show_spoiling(task)
    doubts = Doubts(conditions, versions_of(task, spoilers), has_factor)

    lines = partial(_standardized, task)
    scored: Tables = StateTables(task, _TRUST)
    if not task.discrete:
        fitting = Fitting(lines)
        if curved:
            fitting = Fitting(Blocks(task).table, most_rows=_MOST_ROWS_FOR_CURVES)
        trust = _TRUST if curved or len(doubts.versions) == 1 else 1.0
        scored = NumberTables(task, trust, doubts.versions, fitting, doubts.offsets)
    # With fewer rows than variables, some regressions would fit perfectly, and so have no error.
    ridge = PRIOR_SCALE if len(task.data) <= len(task.names) else 1e-6
    fitting = Fitting(lines, ridge, EXACT_GAIN if task.exact else 1.0)
    fitted = NumberTables(task, 1.0, doubts.versions, fitting, doubts.offsets)

    if estimator == "counts" or (ideal and (curved or not task.values_known)):
        # With no graph to lean on, an estimator adjusts for the given parents and nothing else.
        empty = PartialDAG.from_edges(len(task.names))
        adjusting = ESTIMATORS[estimator](replace(task, start="none"), empty)
        return AdjustedModel(adjusting, doubts, scored, fitted)
    return LinearModel(task, doubts, scored, fitted, prior.most_edges)


def allowing_for_curves(model: LabModel, estimator: str, population: Population) -> LabModel:
    """Let a linear model's effects leave their lines, if the observations or a misfit may."""
    task, conditions, curved = model.task, model.doubts.conditions, _fits_curves(estimator)
    if not isinstance(model, LinearModel) or not (curved or any(lab.misfit for lab in conditions)):
        return model
    causes = [x for x in range(population.size) if curved and x != task.response]
    back_doors = {x: population.parent_sets(x, task.response) for x in causes}
    return model.along(Curves(task, back_doors, min(lab.dose for lab in conditions)))


def _fits_curves(estimator: str) -> bool:
    return estimator != "counts" and not ESTIMATORS[estimator].straight


def _standardized(task: Task, rows: Floats) -> Floats:
    return np.asarray((rows - task.means) / task.scales, float)
