"""`bayes` in `wet-lab`: its errors, and what it gains by choosing its sample counts."""

import tempfile

from causal_env import run_tournament

EPISODES = 150
COUNTS = (4, 9, 20, 45, 100)
"""The counts that `bayes` chooses among."""


def compare() -> None:
    """Play the same worlds, with one random stream for every copy of `bayes`."""
    fixed = [
        {"use": "bayes", "name": f"{n} samples", "stream": "bayes", "options": {"samples": n}}
        for n in COUNTS
    ]
    with tempfile.TemporaryDirectory() as folder:
        agents = ["bayes", *fixed, "aci"]
        rows = run_tournament(["wet-lab"], agents, episodes=EPISODES, out=folder).episodes
    scores = rows.pivot(index="episode", columns="agent", values="score")
    for agent, own in rows.groupby("agent", sort=False):
        lead = scores["bayes"] - scores[agent]
        shares = own[["recovered", "wrong", "spurious"]].sum() / own["open_edges"].sum()
        print(
            f"{agent:12} recovered {shares['recovered']:.1%}, errors "
            f"{shares['wrong'] + shares['spurious']:.1%}, cost {own['cost'].mean():.1f}, score "
            f"{own['score'].mean():.3f}, bayes leads by {lead.mean():.3f} ± {lead.sem():.3f}"
        )


if __name__ == "__main__":
    compare()
