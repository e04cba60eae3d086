"""The slowest episode and the peak memory with the largest components, and the most variables."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor

from causal_env import load_agent, load_scenario, play, set_up

EPISODES, LARGEST_EPISODES = 20, 3
LARGEST = [
    ("standard", {"world.variables": 2000}),
    ("standard", {"world.variables": 150, "lab.start": "none"}),
    ("no-graph", {"world.variables": 150}),
    ("hidden", {"world.variables": 50}),
    ("cbed", {"world.variables": 50}),
]


def measure(name: str, agent: str, count: int = EPISODES, **changes: object) -> str:
    """Play in a process of its own, so that the peak memory is this pair's."""
    scenario, seconds, scores, exact = load_scenario(name).changed(changes), [], [], 0
    for episode in range(count):
        began = time.perf_counter()
        row = play(set_up(scenario, 0, episode), load_agent(agent)(), agent).episode
        seconds.append(time.perf_counter() - began)
        scores.append(row["score"])
        exact += bool(row["floor_exact"])
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return (
        f"{name:11}{agent:9} slowest {max(seconds):5.2f} s, peak {megabytes:4.0f} MB, "
        f"least score {min(scores):.2f}, {exact} of {count} floors exact"
    )


def main() -> None:
    """Print a line for each scenario and agent."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for name in ("hard", "large", "pathfinder"):
            for agent in ("aci", "min-cost", "bayes"):
                print(pool.submit(measure, name, agent).result(), flush=True)
        for name, changes in LARGEST:
            measured = pool.submit(measure, name, "bayes", LARGEST_EPISODES, **changes)
            print(measured.result(), changes, flush=True)


if __name__ == "__main__":
    main()
