"""Which measures a table of episodes has."""

import pandas as pd

from causal_env.goals.by_name import all_goals, measures_of
from causal_env.goals.measure import FLOOR, Measure
from causal_env.tournament.storage.columns import EPISODES


def measures_in(episodes: pd.DataFrame) -> dict[str, Measure]:
    """Return every goal's measures by name, then the table's own."""
    return measures_of(all_goals().values()) | {FLOOR.name: FLOOR} | own_measures(episodes)


def own_measures(episodes: pd.DataFrame) -> dict[str, Measure]:
    """Return the mean of each column of numbers that no installed goal logs."""
    known = {*EPISODES, *measures_of(all_goals().values())}
    return {
        name: Measure(name, name)
        for name, dtype in episodes.dtypes.items()
        if isinstance(name, str) and name not in known and pd.api.types.is_numeric_dtype(dtype)
    }
