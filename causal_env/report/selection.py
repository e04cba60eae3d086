"""Choosing the part of a study that a plot shows."""

from collections.abc import Iterable

import pandas as pd

from causal_env.errors import InputError, one_of
from causal_env.goals.measure import Measure
from causal_env.tournament.statistics.measures import measures_in
from causal_env.tournament.statistics.sample import check_results
from causal_env.tournament.storage.configuration import family_of
from causal_env.tournament.storage.results import StoredResults


def of_scenario(
    results: StoredResults, scenario: str | None, agents: Iterable[str] | None = None
) -> pd.DataFrame:
    """Keep one scenario's rows, of some agents or of all. A swept agent stands for its copies."""
    check_results(results)
    rows = results.outcomes
    rows = rows[rows["scenario"] == one_of("scenario", scenario, rows["scenario"].unique())]
    if agents is None:
        return rows
    entries = results.config["agents"]
    families = {name: family_of(name, entries.get(name, {})) for name in rows["agent"].unique()}
    listed = [agents] if isinstance(agents, str) else list(agents)
    if not listed:
        raise InputError("agents: name at least one, or leave it out to keep them all")
    wanted = {one_of("agent", agent, [*families, *families.values()]) for agent in listed}
    return rows[rows["agent"].isin([name for name in families if wanted & {name, families[name]}])]


def of_variant(rows: pd.DataFrame, variant: str | None) -> pd.DataFrame:
    """Keep, of a scenario's rows, those of one variant."""
    return rows[rows["variant"] == one_of("variant", variant, rows["variant"].unique())]


def filled_measure(name: str, rows: pd.DataFrame, standings: pd.DataFrame) -> Measure:
    """Return a measure that has a value in the leaderboard of some rows, or refuse its name."""
    known = measures_in(rows)
    filled = [measure for measure in known if standings[measure].notna().any()]
    if name in known and name not in filled:
        raise InputError(f"these episodes have no {name!r}; choose from {', '.join(filled)}")
    return known[one_of("measure", name, filled)]
