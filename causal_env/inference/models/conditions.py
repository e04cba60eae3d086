"""The ways in which a lab's experiments may differ from its observations."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from causal_env.agent import Task


class Conditions(NamedTuple):
    """One state that a lab may be in. A belief weighs several, and the results teach it which.

    Attributes
    ----------
    shift, drift
        The sds of an offset to Y that all batches share, and of each batch's own, in sds of Y.
    dose, dose_sd
        The share of the way to its value that a target goes, and its sd among the variables.
    misfit
        The sd of an effect's departure from what the observations give, as a share of it.
    freedom
        The degrees of freedom of a predicted variance. With 0, which must then hold in all the
        conditions, Y's variance is not used.
    stray
        The sd of an error in every result that no graph explains, in sds of Y.
    prior
        Its weight before any experiment.
    off_target
        The sd of the slope that setting a variable adds by moving others too, in sds of both.
    """

    shift: float = 0.0
    drift: float = 0.0
    dose: float = 1.0
    dose_sd: float = 0.0
    misfit: float = 0.0
    freedom: float = 1e9
    stray: float = 0.0
    prior: float = 1.0
    off_target: float = 0.0


def stated_conditions(task: Task) -> Sequence[Conditions]:
    """Return the conditions that the lab's rules state."""
    low, high = task.efficacy
    return [Conditions(task.shift, task.drift, (low + high) / 2, (high - low) / 12**0.5)]


_OFFSETS = [(0.0, 0.0, 0.25), (1.0, 0.1, 0.15), (0.3, 0.5, 0.5), (4.0, 2.0, 0.1)]
"""A shift, a drift and their prior.

Drift gets the most. Batches of one value each can hardly reveal it, and would take it for effects.
"""
_DOSES = [(1.0, 0.0, 0.75), (0.65, 0.15, 0.25)]
"""A dose, its sd and their prior."""
_FITS = [
    Conditions(prior=0.88),
    Conditions(misfit=1.0, freedom=3, prior=0.04),
    Conditions(off_target=0.22, prior=0.08),
]
"""Experiments may bear the observations out, or overrule them, or also move other variables."""


def unknown_conditions() -> list[Conditions]:
    """Return the states to weigh where a lab says nothing of its offsets or doses."""
    states = []
    for fit, (shift, drift, first), (dose, dose_sd, second) in product(_FITS, _OFFSETS, _DOSES):
        prior = fit.prior * first * second
        states.append(
            fit._replace(shift=shift, drift=drift, dose=dose, dose_sd=dose_sd, prior=prior)
        )
    return states
