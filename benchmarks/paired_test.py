"""How often the paired test claims a difference: falsely, and between `min-cost` and `random`.

Worlds are independent, so each run of consecutive episodes is a repeat of a smaller study.
"""

import tempfile

import pandas as pd

from causal_env import run_tournament
from causal_env.tournament.statistics.standings import pairwise

WORLDS = 4000


def claims(episodes: pd.DataFrame, agents: list[str], worlds: int, measure: str) -> str:
    """Count the repeats of this size in which the two agents come out apart."""
    rows = episodes[episodes["agent"].isin(agents)]
    repeats = rows.assign(variant=(rows["episode"] // worlds).astype(str))
    apart = pairwise(repeats, measure)["apart"]
    return f"{apart.sum()} of {len(apart)} repeats of {worlds} worlds ({apart.mean():.1%})"


def main() -> None:
    """Play `chordal`, and print the rates."""
    # An agent's name seeds its random stream, and nothing else differs.
    agents = ["min-cost", "random", {"use": "random", "name": "twin"}]
    with tempfile.TemporaryDirectory() as folder:
        episodes = run_tournament(["chordal"], agents, episodes=WORLDS, out=folder).episodes
    for worlds in (10, 40, 200):
        print("random and its twin, score:", claims(episodes, ["random", "twin"], worlds, "score"))
    for measure, worlds in [("cost", 200), ("score", 200)]:
        found = claims(episodes, ["min-cost", "random"], worlds, measure)
        print(f"min-cost and random, {measure}: {found}")


if __name__ == "__main__":
    main()
