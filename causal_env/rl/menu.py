"""What a policy sees and may do: a menu of experiments, as numbers.

Positions are shuffled in every episode, so "set variable 7" means nothing that a network could
learn. The menu instead lists the experiments that can still teach something, the most information
per cost first. Action 0 stops and action k buys the k-th offer, in worlds of any size.
"""

from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from causal_env.agent import Experiment
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.graphs.readings import relevant_variables
from causal_env.graphs.weighted_class import WeightedComponent
from causal_env.inference.belief import Belief
from causal_env.inference.belief.offers import LEAST_INFORMATION, best_of_each, rounded
from causal_env.inference.belief.posterior import Offer
from causal_env.inference.inferring_agent import InferringAgent

Observation = NDArray[np.float32]
Mask = NDArray[np.bool_]

STOP = 0

EPISODE_FEATURES = ("edges", "undecided", "offers", "bought", "budget")
_SHARED = ("offered", "worth", "information", "price", "no_effect", "siblings", "beside_y")
OFFER_FEATURES = {"aci": _SHARED, "belief": (*_SHARED, "doubt", "repeats")}
"""By inference. ACI's never repeats an experiment, and expects each to remove all doubt."""


class Menu(NamedTuple):
    """One decision. ``experiments[action]`` is what a legal action buys; None stops."""

    experiments: list[Experiment | None]
    observation: Observation
    mask: Mask


class _Item(NamedTuple):
    """An experiment on the menu, and what the policy is told of its first target x."""

    x: int
    experiment: Experiment
    price: float
    information: float
    doubt: float
    no_effect: float


def observation_size(inference: str, slots: int) -> int:
    """Return the length of the flat observation."""
    return len(EPISODE_FEATURES) + slots * len(OFFER_FEATURES[inference])


def build_menu(agent: InferringAgent, budget: float, inference: str, slots: int) -> Menu:
    """Describe an agent's next decision, from nothing but what that agent knows.

    `ChoiceWrapper` defines the features. Each is a number v from 0 up, which the observation
    holds as v / (1 + v).
    """
    task, graph, full_cost = agent.task, agent.graph, agent.task.full_cost or 1.0
    edges, undecided = _edges_at_first_and_now(agent)
    if isinstance(agent.inference, Belief):
        found = _offers_by_belief(agent.inference, budget)
    else:
        found = _offers_by_counting(agent, budget)
    offers = [offer for offer in found if offer.information > LEAST_INFORMATION]
    offers.sort(key=lambda offer: -rounded(_worth(offer.information, offer.price)))
    episode = {
        "edges": edges / 10,
        "undecided": undecided / max(edges, 1),
        "offers": len(offers) / 4,
        "bought": agent.bought.total() / 4,
        "budget": min(budget / full_cost, 1e9),
    }
    offers = offers[:slots]
    rows = np.zeros((slots, len(OFFER_FEATURES[inference])))
    for slot, offer in enumerate(offers):
        price = task.cost_weight * offer.price / full_cost
        features = {
            "offered": 1,
            "worth": offer.information / max(edges * price, 1e-12),
            "information": offer.information,
            "price": 10 * price,
            "no_effect": offer.no_effect,
            "siblings": graph.sibling_count(offer.x) / 2,
            "beside_y": graph.adjacent(offer.x, task.response),
            "doubt": offer.doubt,
            "repeats": agent.bought[offer.x],
        }
        rows[slot] = [features[name] for name in OFFER_FEATURES[inference]]
    flat = np.concatenate([[episode[name] for name in EPISODE_FEATURES], rows.ravel()])
    return Menu(
        experiments=[None, *(offer.experiment for offer in offers)],
        observation=(flat / (1 + flat)).astype(np.float32),
        mask=np.arange(slots + 1) <= len(offers),
    )


def _edges_at_first_and_now(agent: InferringAgent) -> tuple[float, float]:
    """Count the edges that were in question at the start, and those that still are."""
    if agent.task.learned and isinstance(belief := agent.inference, Belief):
        shares = belief.edge_probabilities().values()
        return belief.expected_open_edges(), sum(min(p, 1 - p) for p in shares)

    def undirected(graph: PartialDAG) -> int:
        return sum(map(graph.sibling_count, relevant_variables(graph, agent.task.focus))) // 2

    return undirected(agent.inference.start), undirected(agent.graph)


def _offers_by_belief(belief: Belief, budget: float) -> Iterator[_Item]:
    """Offer each variable at its most informative value, even if it was bought before."""

    def worth(offer: Offer) -> float:
        return _worth(offer.information, offer.experiment.price(belief.task))

    # Saved policies rely on the order of ties: the higher value, and the earlier variable.
    best = best_of_each(reversed(belief.offers(budget)), attrgetter("targets"), worth)
    for experiment, information, _ in reversed(best):
        x, price = experiment.targets[0], experiment.price(belief.task)
        no_effect = belief.reading_probabilities(x).get(None, 0.0)
        yield _Item(x, experiment, price, information, belief.doubt(x), no_effect)


def _offers_by_counting(agent: InferringAgent, budget: float) -> Iterator[_Item]:
    """Offer each untried variable, with the DAGs that the claim allows as equally likely."""
    for part in agent.relevant_components():
        component = WeightedComponent(agent.graph, part, agent.planning_readings())
        for x in agent.untried(part, budget):
            experiment, doubt = Experiment.of(agent.experiment(x)), component.doubt(x)
            shares = zip(component.readings[x], component.reading_probabilities(x), strict=True)
            no_effect = dict(shares).get(None, 0.0)
            yield _Item(x, experiment, experiment.price(agent.task), doubt, doubt, no_effect)


def _worth(information: float, price: float) -> float:
    return information / max(price, 1e-12)
