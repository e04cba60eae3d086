"""The few columns of the steps that curves need: the edge lists could fill the memory."""

import sys

import pandas as pd

from causal_env.tournament.storage.results import StoredResults
from causal_env.tournament.storage.store import reading

_COUNTS = ["agent", "episode", "step", "cost", "recovered", "wrong"]
_QUERY = f"SELECT {', '.join(_COUNTS)} FROM steps WHERE scenario = ? AND variant = ?"
_ROWS_PER_READ = 20_000


def step_counts(results: StoredResults, scenario: str, variant: str) -> pd.DataFrame:
    """Read a variant's steps without their lists."""
    parts = []
    with reading(results.folder) as store:
        cursor = store.select(_QUERY, scenario, variant)
        while rows := cursor.fetchmany(_ROWS_PER_READ):
            part = pd.DataFrame(rows, columns=_COUNTS)
            parts.append(part.assign(agent=part["agent"].map(sys.intern)))
    steps = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=_COUNTS)
    return steps.assign(scenario=scenario, variant=variant)
