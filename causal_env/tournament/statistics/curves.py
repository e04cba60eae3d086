"""A measure as experiments are bought. For the share recovered, that is the ACI paper's Figure 4.

At each point, an episode counts with its last claim up to there. One that has stopped keeps its
final claim and one that failed has achieved nothing, so a curve ends at the leaderboard's value.
"""

from typing import Literal

import numpy as np
import pandas as pd

from causal_env.arrays import Floats
from causal_env.errors import InputError, one_of
from causal_env.goals.by_name import all_goals, measures_of, step_columns
from causal_env.goals.measure import Measure
from causal_env.tournament.statistics.resampling import Resampling
from causal_env.tournament.statistics.sample import Sample, Study, episodes_of, numbers, samples
from causal_env.tournament.storage.columns import ENDINGS

Against = Literal["interventions", "cost"]

MAX_POINTS = 60
_STEP_COLUMNS = {"interventions": "step", "cost": "cost"}


def recovery_curves(
    episodes: Study,
    steps: pd.DataFrame,
    against: Against = "interventions",
    *,
    measure: str = "recovered",
    undecided_as_half: bool = False,
    confidence: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
) -> pd.DataFrame:
    """Give each agent's share of open edges recovered, by interventions or by cost so far.

    `measure` may name another that each step logs, such as ``"shd"`` under the goal ``graph``.

    Returns
    -------
    pandas.DataFrame
        ``scenario``, ``variant``, ``agent``, the column named by `against`, and the measure with
        its pointwise ``_low`` and ``_high``, at up to `MAX_POINTS` points an agent. A scenario with
        no open edge, or without the measure, has no rows.
    """
    one_of("axis", against, _STEP_COLUMNS)
    chosen = stepwise_measure(measure)
    if undecided_as_half and measure != "recovered":
        raise InputError(f"undecided_as_half applies to the share recovered, not to {measure}")
    resampling = Resampling(confidence, resamples, seed)
    rows = []
    for sample in samples(episodes_of(episodes)):
        if chosen.over:
            counted = np.nan_to_num(numbers(sample.rows, chosen.over))
        else:
            counted = np.isfinite(numbers(sample.rows, measure)).astype(float)
        if not counted.any():
            continue
        points, gained = _gains(sample, steps, against, measure, undecided_as_half)
        bottom = sample.sums(counted)[..., None]
        top = gained.cumsum(axis=2)
        if undecided_as_half:
            top += bottom / 2
        estimates = resampling.ratio(top, bottom, sample.strata)
        for a in np.unique(sample.agent):
            for figures in zip(points, *(estimate[a] for estimate in estimates), strict=True):
                rows.append([sample.scenario, sample.variant, sample.agents[a], *figures])
    values = [measure + ending for ending in ENDINGS]
    return pd.DataFrame(rows, columns=["scenario", "variant", "agent", against, *values])


def stepwise_measure(name: str) -> Measure:
    """Return a measure that each step logs, or refuse its name."""
    measures = measures_of(all_goals().values())
    return measures[one_of("measure of steps", name, measures.keys() & step_columns())]


def _gains(
    sample: Sample, steps: pd.DataFrame, against: Against, measure: str, undecided_as_half: bool
) -> tuple[Floats, Floats]:
    """Choose the points, and sum what is gained since the one before: units by agents by points."""
    own = steps[(steps["scenario"] == sample.scenario) & (steps["variant"] == sample.variant)]
    compared = sample.rows[["agent", "episode"]].reset_index(names="row")
    logged = own.merge(compared, on=["agent", "episode"]).sort_values(["row", "step"])
    row = logged["row"].to_numpy()  # of each step's episode
    spent = numbers(logged, _STEP_COLUMNS[against]).round(9)
    credit = np.nan_to_num(numbers(logged, measure))
    if undecided_as_half:  # beyond the half that every open edge starts with
        credit = (credit - numbers(logged, "wrong")) / 2
    same_episode = np.diff(row, prepend=-1) == 0
    gain = np.where(same_episode, np.diff(credit, prepend=0), credit)
    points = np.union1d(spent, [0])
    if len(points) > MAX_POINTS:
        points = np.unique(np.quantile(points, np.linspace(0, 1, MAX_POINTS), method="nearest"))
    gained = np.zeros((sum(sample.strata), len(sample.agents), len(points)))
    np.add.at(gained, (sample.unit[row], sample.agent[row], points.searchsorted(spent)), gain)
    # A failed episode has no steps, so its row's value stands throughout.
    stepless = np.bincount(row, minlength=len(sample.rows)) == 0
    gained[..., 0] += sample.sums(np.nan_to_num(numbers(sample.rows, measure)) * stepless)
    return points, gained
