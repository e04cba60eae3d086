"""The command that replays an episode, and which episodes are most worth it."""

import shlex
from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from causal_env.tournament.storage.results import StoredResults
from causal_env.wording import nearby, plain

WORST_EPISODES = 3


def replay_command(results: StoredResults, row: Mapping[Hashable, Any]) -> str:
    """Write the command for an episode's row, to run from the present working folder."""
    variants = {variant["variant"] for variant in results.config["variants"]}
    command = ["causal-env", "play", nearby(results.folder), "--agent", row["agent"]]
    command += ["--scenario", row["scenario"]] * (len(results.config["scenarios"]) > 1)
    command += ["--variant", row["variant"]] * (len(variants) > 1)
    return plain(shlex.join(map(str, [*command, "--episode", row["episode"]])))


def worst_episodes(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep each agent's lowest scores, from different worlds, with the best score in each world."""
    rows = rows.assign(
        **{"best score": rows.groupby(["scenario", "variant", "episode"])["score"].transform("max")}
    )
    rows = rows.sort_values(["agent", "score", "best score"], ascending=[True, True, False])
    return (
        rows.drop_duplicates(["agent", "scenario", "episode"]).groupby("agent").head(WORST_EPISODES)
    )
