"""The main agents in the ideal lab and with no graph, and whether `bayes` is calibrated."""

import tempfile
from pathlib import Path

import numpy as np

from causal_env import Results, load_scenario, run_tournament, set_up
from causal_env.graphs.partial_dag import named

EPISODES = 500
SCENARIOS = ["chordal", "no-graph"]
SMALL_WORLDS = Path(__file__).parents[1] / "tests/cases/small_worlds.jsonl"


def calibration(results: Results, name: str) -> str:
    """Check each direction that an experiment first puts, or moves, between 80 and 99%."""
    scenario, stated, right = load_scenario(name), [], []
    steps = results.steps.query("agent == 'bayes' and scenario == @name")
    for episode, rows in steps.groupby("episode"):
        world = set_up(scenario, 0, episode).world
        truth = set(named(world.dag.directed_edges(), world.names))
        before, *later = ({(a, b): p for a, b, p in row or []} for row in rows["probabilities"])
        for after in later:
            moved = [edge for edge, p in after.items() if 0.8 <= p <= 0.99 and p != before[edge]]
            stated += [after[edge] for edge in moved]
            right += [edge in truth for edge in moved]
            before = after
    return (
        f"{name}: {len(stated)} edges at a mean {np.mean(stated):.1%}, {np.mean(right):.1%} right"
    )


def main() -> None:
    """Print the comparisons."""
    columns = ["scenario", "agent", "score", "recovered", "wrong", "spurious", "cost"]
    with tempfile.TemporaryDirectory() as folder:
        agents = ["bayes", "min-cost", "aci", "random"]
        results = run_tournament(SCENARIOS, agents, episodes=EPISODES, out=f"{folder}/sampled")
        print(results.leaderboard()[columns].to_string(index=False, float_format="%.4f"))
        print(calibration(results, "chordal"))

        small = load_scenario("standard").changed(
            {
                "name": "small",
                "world": {"kind": "file", "path": SMALL_WORLDS},
                "lab.evidence": "exact",
            }
        )
        agents = ["optimal", "min-cost", "aci", "min-cost-batch"]
        rows = run_tournament(small, agents, episodes=160, out=f"{folder}/exact").episodes
        print("Total cost on the small worlds, with exact evidence:")
        print(rows.groupby("agent")[["cost", "floor", "solved"]].sum().to_string())


if __name__ == "__main__":
    main()
