"""A short study to copy, of whether it pays to look one experiment ahead when no graph is given.

It defines an agent and a measure, sweeps one option, tests each agent against a baseline, and
writes a paper's table and figure. Run it again to resume; after editing the agent, add
``replace="Lookahead"`` to the tournament.

    python examples/lookahead_study.py
"""

import networkx as nx
import numpy as np

import causal_env
from causal_env.report import plot_sweep, to_latex


class Lookahead(causal_env.InferringAgent):
    """Ranks an experiment by what it and the best one after it should teach, for their price.

    Parameters
    ----------
    width
        How many of the most promising experiments it looks past. With 1, it is greedy.
    imagined
        How many results it imagines for each.
    """

    def __init__(self, width=3, imagined=2):
        super().__init__(inference="belief")  # as the baselines have, so only the choices differ
        self.width, self.imagined = width, imagined

    def choose(self, budget):
        shortlist = self.best_offers(self.inference, budget)[: self.width]
        if len(shortlist) > 1:
            shortlist.sort(key=lambda offer: -self.two_step_rate(offer, budget))
        return shortlist[0].experiment if shortlist else None

    def best_offers(self, belief, budget):
        """List the experiments that should add more to the score than they cost, best first."""
        edges_per_cost = self.task.cost_weight * belief.expected_open_edges() / self.task.full_cost
        offers = belief.offers(budget, edges_per_cost)
        return sorted(offers, key=lambda offer: -self.rate([offer]))

    def two_step_rate(self, offer, budget):
        """Average, over imagined results, the rate of an offer and the best one after it."""
        left, rates = budget - offer.experiment.price(self.task), []
        for _ in range(self.imagined):
            future = self.inference.copy()
            future.update(future.simulate(offer.experiment, self.rng))
            rates.append(self.rate([offer, *self.best_offers(future, left)[:1]]))
        return np.mean(rates)

    def rate(self, offers):
        """Return the edges that some experiments should settle, for each unit of their price."""
        edges = sum(offer.information * offer.stakes for offer in offers)
        return edges / sum(offer.experiment.price(self.task) for offer in offers)


def misjudged_causes(episode):
    """Count the variables that the claim wrongly makes, or fails to make, ancestors of Y."""
    y = episode.truth.response
    claimed = nx.DiGraph(episode.agent.graph.directed_edges())
    claimed.add_node(y)
    return len(nx.ancestors(claimed, y) ^ nx.ancestors(episode.truth.graph, y))


def study(out="results/lookahead", episodes=30, widths=(1, 2, 4), changes=None):
    """Play the study, and write its table and figure into its folder."""
    results = causal_env.run_tournament(
        "no-graph",
        agents=[Lookahead, "random-belief", "bayes"],
        sweep={"agents.Lookahead.width": widths},
        metrics=[misjudged_causes],
        episodes=episodes,
        changes=changes,
        out=out,
    )
    table = results.leaderboard(baseline="random-belief")
    print(table[["agent", "score", "difference", "p_adjusted", "misjudged_causes"]].round(3))
    (results.folder / "table.tex").write_text(to_latex(results.episodes))
    plot_sweep(results).savefig(results.folder / "figure.pdf")
    return results


if __name__ == "__main__":
    print("Report:", study().report())
