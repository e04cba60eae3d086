"""The experiments that a belief considers buying."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import combinations
from operator import attrgetter

import numpy as np

from causal_env.agent import BOTH_ENDS, Experiment, Task, Value
from causal_env.discovery.learning import MAX_LEARNED_VARIABLES
from causal_env.inference.belief.posterior import Offer, Posterior

LEAST_INFORMATION = 0.005
"""In nats. Without it, a free variable would be bought until the step limit."""
_SAMPLE_COUNTS = 5
_EVEN_ENDS = 1.5
_PAIRED = 4
"""How many of the most telling variables are also tried two at a time."""
_JOINT_LEAD = 1.1
"""A pair must tell this much more than either target alone; less could be sampling noise."""


def offers_of(
    posterior: Posterior,
    task: Task,
    bought: Counter[int],
    budget: float,
    edges_per_cost: float,
    samples: int | None,
) -> list[Offer]:
    """Appraise what can be bought, and keep what should settle enough edges for its price."""

    def worthwhile(offer: Offer) -> bool:
        enough = offer.information * offer.stakes > edges_per_cost * offer.experiment.price(task)
        return enough and offer.information > LEAST_INFORMATION

    singles = [
        experiment
        for x in posterior.variables
        if task.costs[x] < np.inf and task.in_stock(x, bought[x])
        if posterior.most_at_stake(x) > max(edges_per_cost * task.costs[x], LEAST_INFORMATION)
        for experiment in single_experiments(task, x, samples)
        if experiment.price(task) <= budget
    ]
    offers = posterior.appraise(singles) if singles else []
    if task.max_targets > 1 and not task.stock and len(task.names) <= MAX_LEARNED_VARIABLES:
        offers += _joint_offers(posterior, task, offers, budget)
    return list(filter(worthwhile, offers))


def best_of_each(
    offers: Iterable[Offer], kind: Callable[[Experiment], Hashable], merit: Callable[[Offer], float]
) -> list[Offer]:
    """Of the offers whose experiments are of one kind, keep the first with the most merit."""
    alike: dict[Hashable, list[Offer]] = {}
    for offer in offers:
        alike.setdefault(kind(offer.experiment), []).append(offer)
    return [max(group, key=lambda offer: rounded(merit(offer))) for group in alike.values()]


def rounded(merit: float) -> float:
    """Drop the last digits, which differ between machines and so must not break a tie."""
    return float(f"{merit:.9g}")


def single_experiments(task: Task, x: int, samples: int | None = None) -> Iterator[Experiment]:
    """Set x to each end or state, or to both if there are offsets, with few or many samples."""
    values: list[Value] = list(map(float, task.values[x]))
    counts = [task.samples]
    if samples:
        counts = [samples]
    elif task.sample_cost:
        spread = np.geomspace(task.fewest_samples, task.samples, _SAMPLE_COUNTS)
        counts = sorted(set(spread.round().astype(int).tolist()))
    if task.shift or task.drift:
        # Two ends that lie about as far from the mean tell as much as one, and with no offset.
        near, far = sorted(
            abs(v - task.means[x]) for v in (task.values[x].low, task.values[x].high)
        )
        even = not task.discrete and far < _EVEN_ENDS * near and counts[0] > 1
        values = [BOTH_ENDS] if even else [*values, BOTH_ENDS]
    for value in values:
        yield from (Experiment({x: value}, count) for count in counts)


def _joint_offers(
    posterior: Posterior, task: Task, offers: Sequence[Offer], budget: float
) -> list[Offer]:
    telling = best_of_each(offers, attrgetter("targets"), attrgetter("information"))
    telling.sort(key=lambda offer: -rounded(offer.information))
    best = {offer.experiment.targets[0]: offer.experiment for offer in telling}
    leaders = list(best)[:_PAIRED]
    pairs = [
        Experiment({**best[a].do, b: float(value)}, best[a].samples)
        for a, b in combinations(leaders, 2)
        for value in (task.values[b].low, task.values[b].high)
    ]
    pairs = [pair for pair in pairs if pair.price(task) <= budget]
    if not pairs:
        return []
    appraised = posterior.appraise([best[x] for x in leaders] + pairs)
    alone = {x: offer.information for x, offer in zip(leaders, appraised, strict=False)}
    return [
        offer
        for offer in appraised[len(leaders) :]
        if offer.information > _JOINT_LEAD * max(alone[x] for x in offer.experiment.do)
    ]
