"""Which measures a table of episodes has."""

import math

import pandas as pd

from causal_env.errors import one_of
from causal_env.goals.by_name import all_goals, measures_of
from causal_env.goals.measure import FLOOR, Measure
from causal_env.tournament.storage.columns import EPISODES, free_names


def measures_in(episodes: pd.DataFrame) -> dict[str, Measure]:
    """Return every goal's measures by name, then the table's own."""
    return measures_of(all_goals().values()) | {FLOOR.name: FLOOR} | own_measures(episodes)


def paired_measure(episodes: pd.DataFrame, name: str) -> Measure:
    """Return a measure on which agents can be compared world by world."""
    paired = {name: known for name, known in measures_in(episodes).items() if known.paired}
    return paired[one_of("paired measure", name, paired)]


def own_measures(episodes: pd.DataFrame) -> dict[str, Measure]:
    """Return the mean of each column of numbers that is no installed goal's."""
    known = {*EPISODES, *measures_of(all_goals().values())}
    if "goal" in episodes:
        free = free_names(episodes["goal"].unique()).intersection(episodes.columns)
        known -= {name for name in free if episodes[name].notna().any()}
    return {
        name: Measure(name, name, digits=_digits(episodes[name]))
        for name, dtype in episodes.dtypes.items()
        if isinstance(name, str) and name not in known and pd.api.types.is_numeric_dtype(dtype)
    }


def _digits(values: "pd.Series[float]") -> int:
    """Choose decimals that show a few digits, whatever the unit."""
    size = float(values.astype(float).abs().mean())
    return min(12, max(1, 2 - math.floor(math.log10(size)))) if 0 < size < math.inf else 3
