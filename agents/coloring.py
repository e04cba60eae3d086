"""Search guided by a colouring of the undirected edges.

Shanmugam, Kocaoglu, Dimakis and Vishwanath, "Learning Causal Graphs with Small Interventions",
NeurIPS 2015, with one target an experiment. Any two colours of a chordal graph induce a forest.
Setting a variable orients all of its tree but, at worst, the largest branch.

Departures:

- As in the code of Squires et al. (2020), the colouring is greedy, and may have needless colours.
- The paper has no costs, so prices decide only what is affordable.
"""

import networkx as nx

from causal_env.agent import Treatment
from causal_env.inference.change_tests import NeighboursChanged
from causal_env.inference.inferring_agent import InferringAgent


class Coloring(InferringAgent):
    """Picks the variable sure to orient the most of its two-coloured trees; sees all."""

    needs = frozenset({"full-readout"})
    inference_type = NeighboursChanged

    def choose(self, budget: float) -> Treatment | None:
        undirected = nx.Graph(self.working_graph.undirected_edges())
        colours = nx.greedy_color(undirected)

        def score(x: int) -> int:
            total = 0
            for other in set(colours.values()) - {colours[x]}:
                forest = undirected.subgraph(
                    v for v in colours if colours[v] in (colours[x], other)
                )
                tree = nx.node_connected_component(forest, x)
                branches = nx.connected_components(undirected.subgraph(tree - {x}))
                total += len(tree) - max(map(len, branches), default=0)
            return total

        return self.experiment(self.best(self.untried(self.relevant_variables(), budget), score))
