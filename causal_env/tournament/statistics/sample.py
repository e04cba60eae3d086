"""Which rows are compared, and their sums world by world.

Agents are compared only on the worlds that all of them have played, so an interrupted study favours
nobody. Every measure is a ratio of two sums over those rows. Summing within a world first makes the
world the unit of resampling, however many agents and variants share it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causal_env.arrays import Floats, Integers
from causal_env.errors import InputError
from causal_env.goals.measure import Measure
from causal_env.tournament.storage.results import StoredResults

MAX_UNITS = 2000

Study = pd.DataFrame | StoredResults
"""A study's results, or some rows of their `episodes`."""


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows behind one table: a variant of a scenario, or the whole study.

    Attributes
    ----------
    played, rows
        All of the agents' rows, and those that are compared. Of the latter, every agent that has
        any has the same episodes in the same order.
    agent, unit, weight
        For each compared row: its place in `agents`, its unit of resampling and its weight. A unit
        is a world or, past `MAX_UNITS` worlds in a scenario, a random group of them.
    strata
        How many units each scenario has. A scenario's units are numbered consecutively.
    """

    scenario: str
    variant: str
    agents: list[str]
    played: pd.DataFrame
    rows: pd.DataFrame
    agent: Integers
    unit: Integers
    weight: Floats
    strata: list[int]

    def sums(self, values: Floats) -> Floats:
        """Add up a value per compared row, into an array of units by agents."""
        shape = (sum(self.strata), len(self.agents))
        cells = self.unit * shape[1] + self.agent
        totals = np.bincount(cells, values * self.weight, shape[0] * shape[1])
        return totals.astype(float).reshape(shape)

    def parts(self, measure: Measure) -> Floats:
        """Return each compared row's numerator and denominator, or NaN where it lacks either."""
        top = numbers(self.rows, measure.numerator)
        bottom = numbers(self.rows, measure.over) if measure.over else np.ones(len(top))
        return np.where(np.isfinite(top) & np.isfinite(bottom), [top, bottom], np.nan)

    def ratio_sums(self, measure: Measure) -> list[Floats]:
        """Sum a measure's numerator and its denominator, over the rows that have both."""
        return [self.sums(np.nan_to_num(part)) for part in self.parts(measure)]


def episodes_of(study: Study) -> pd.DataFrame:
    """Return the table of episodes, whichever of the two was given."""
    if isinstance(study, StoredResults):
        return study.outcomes
    if not isinstance(study, pd.DataFrame):
        raise InputError(
            f"give a study's results or their episodes, as in load_results(folder).episodes, not a "
            f"{type(study).__name__}"
        )
    return study


def check_results(given: object) -> None:
    """Refuse anything but whole results, where the study's settings or steps are needed too."""
    if not isinstance(given, StoredResults):
        raise InputError(
            "give a study's whole results, as run_tournament or load_results(folder) returns them, "
            f"not a {type(given).__name__}; a table such as results.episodes lacks the settings"
        )


def samples(episodes: pd.DataFrame, overall: bool = False) -> Iterator[Sample]:
    """Yield a sample for each variant of each scenario, or one for them all."""
    groups = episodes.groupby(["scenario", "variant"], sort=False, observed=True)
    if not overall:
        for (scenario, variant), played in groups:
            yield _sample(str(scenario), str(variant), played, [shared_rows(played)])
    elif len(episodes):
        parts = [shared_rows(played) for _, played in groups]
        everywhere = set.intersection(*(set(part["agent"].unique()) for part in parts))
        if everywhere:
            parts = [part[part["agent"].isin(everywhere)] for part in parts]
            yield _sample("overall", "", episodes[episodes["agent"].isin(everywhere)], parts)


def shared_rows(played: pd.DataFrame) -> pd.DataFrame:
    """Keep one variant's rows for the worlds that every agent has played.

    While there is no such world, the agent with the fewest episodes is left out.
    """
    if played.duplicated(["agent", "episode"]).any():
        raise InputError(
            "an agent has two rows for one episode; to compare several studies, give their "
            "scenarios or agents different names first"
        )
    if "world_id" in played and played.groupby("episode")["world_id"].nunique().max() > 1:
        raise InputError(
            "rows of one episode come from different worlds, as with two seeds, and cannot be "
            "paired; give each study's scenario its own name first"
        )
    while True:
        counts = played["agent"].value_counts().sort_index()
        counts = counts[counts > 0]
        shared = played.groupby("episode")["agent"].transform("size") == len(counts)
        if shared.any():
            return played[shared].sort_values("episode", kind="stable")
        played = played[played["agent"] != counts.idxmin()]


def numbers(rows: pd.DataFrame, column: str) -> Floats:
    """Return a column as floats, with NaN where it is empty or absent."""
    if column not in rows:
        return np.full(len(rows), np.nan)
    return rows[column].to_numpy(dtype=float, na_value=np.nan)


def _sample(scenario: str, variant: str, played: pd.DataFrame, parts: list[pd.DataFrame]) -> Sample:
    """Weigh scenarios equally, and a scenario's variants equally."""
    rows = pd.concat(parts, ignore_index=True)
    weight = np.concatenate([np.full(len(part), 1 / part["episode"].nunique()) for part in parts])
    unit = np.zeros(len(rows), np.intp)
    strata: list[int] = []
    for _, members in sorted(rows.groupby("scenario", observed=True).indices.items()):
        weight[members] /= rows["variant"].iloc[members].nunique()
        worlds, world = np.unique(numbers(rows, "episode")[members], return_inverse=True)
        if len(worlds) > MAX_UNITS:
            # At random, because a world file repeats with a period that could match the groups'.
            world = np.random.default_rng(0).permutation(len(worlds))[world] % MAX_UNITS
        unit[members] = sum(strata) + world
        strata.append(min(len(worlds), MAX_UNITS))
    agents = sorted(map(str, played["agent"].unique()))
    agent = pd.Index(agents).get_indexer(pd.Index(rows["agent"]))
    # With a largest weight of 1, one variant's sums of whole numbers are exact.
    return Sample(
        scenario, variant, agents, played, rows, agent, unit, weight / weight.max(), strata
    )
