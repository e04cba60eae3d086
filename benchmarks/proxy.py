"""What `min-cost-proxy` pays for an effect when only Y is shown, beside its baselines."""

import tempfile

from causal_env import run_tournament

EPISODES = 300
AGENTS = ["min-cost-proxy", "direct", "fit-only", "naive", "min-cost-id"]


def main() -> None:
    """Print the comparison."""
    with tempfile.TemporaryDirectory() as folder:
        results = run_tournament("proxy", AGENTS, episodes=EPISODES, out=folder)
        table = results.leaderboard().set_index("agent")
        medians = results.episodes.groupby("agent")["effect_error"].median()
    table = table.assign(median_error=medians, of_direct=table["cost"] / table["cost"]["direct"])
    columns = ["score", "score_low", "score_high", "median_error", "cost", "of_direct"]
    print(table[columns].astype(float).round(3).to_string())


if __name__ == "__main__":
    main()
