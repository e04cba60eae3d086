"""The episodes that went wrong, and the command that replays one."""

import shlex

import pandas as pd

from causal_env.report.tables import FrameRow
from causal_env.tournament.storage.earlier_formats import secrets_in
from causal_env.tournament.storage.results import StoredResults
from causal_env.wording import cause, nearby, plain

WORST_EPISODES = 3


def replay_command(results: StoredResults, row: FrameRow) -> str:
    """Write the command for an episode's row, to run from the present working folder."""
    variants = {variant["variant"] for variant in results.config["variants"]}
    command = ["causal-env", "play", nearby(results.folder), "--agent", row["agent"]]
    if len(results.config["scenarios"]) > 1:
        command += ["--scenario", row["scenario"]]
    if len(variants) > 1:
        command += ["--variant", row["variant"]]
    return plain(shlex.join(map(str, [*command, "--episode", row["episode"]])))


def worst_episodes(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep each agent's worst worlds of one scenario, with the ``best`` score in each."""
    best = rows.groupby(["variant", "episode"], observed=True)["score"].transform("max")
    rows = rows.assign(best=best)
    rows = rows.sort_values(["agent", "score", "best"], ascending=[True, True, False])
    rows = rows.drop_duplicates(["agent", "episode"])
    return rows.groupby("agent", observed=True).head(WORST_EPISODES)


def failures(results: StoredResults, by: list[str]) -> pd.DataFrame:
    """Keep the first failed episode of each kind, with its ``cause`` and how many ``times``."""
    failed = results.outcomes.query("status != 'ok'")
    texts = failed["traceback"].fillna("").map(secrets_in(results.config, "traceback").hidden)
    failed = failed.assign(traceback=texts, cause=[cause(text)[:400] for text in texts])
    times = failed.groupby(by, observed=True)["episode"].transform("size")
    return failed.assign(times=times).drop_duplicates(by)
