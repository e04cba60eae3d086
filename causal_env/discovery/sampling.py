"""Keep a population of DAGs distributed as the posterior, by sequential Monte Carlo.

A new result is let in by degrees. At each degree the DAGs are reweighed, resampled, and moved by
`causal_env.discovery.chain`. All work is counted in steps, never in seconds, so a seed gives the
same population on any machine.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from causal_env.arrays import Floats
from causal_env.discovery.chain import Evidence, Scratch, Space, walk
from causal_env.discovery.masks import Bools, Ints, Masks, packed, unpacked
from causal_env.discovery.order_search import restarts_for, search
from causal_env.discovery.scores import Scores

_COLLIDER_COST = 10.0
"""The first v-structures are dear and later ones nearly free, since some graphs have none.

Without this, every weak edge that the observations miss fakes a v-structure, with confidence.
"""
_FIRST_UNDRAWN_COLLIDER = 6.0
"""Where every edge is known, none is missed, so the first undrawn v-structure costs only this."""
_SPARSER_IF_UNJOINED = 2.0
_FLATTENING = 3
"""The searches' optima start with their scores divided by this, so that close rivals survive."""
_FIRST_SWEEPS, _SWEEPS, _LAST_SWEEPS = 3, 1.5, 2
_LEAST_EFFECTIVE = 0.5
"""The share of the population that must still count after one degree."""
_MOST_DEGREES = 10
_STEPS_PER_TURNABLE_EDGE = 4
_CONDITION_STEPS = 4
"""How often a sweep proposes other conditions of the lab, where it may have several."""
_MOST_WHERE_JOINED = 1000


@dataclass(frozen=True, eq=False)
class Population:
    """Equally likely DAGs, each with the number of the lab's conditions that goes with it."""

    dags: Masks
    conditions: Ints
    _ancestors: dict[int, Bools] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, arrows: Bools, silence: Evidence, rng: np.random.Generator) -> "Population":
        """Give DAGs conditions from the prior; `silence` is the evidence of no experiment."""
        return cls(packed(arrows.transpose(0, 2, 1)), _prior_conditions(silence, len(arrows), rng))

    def __len__(self) -> int:
        return len(self.dags)

    def __getitem__(self, chosen: Ints | slice) -> "Population":
        return Population(self.dags[chosen].copy(), self.conditions[chosen].copy())

    @cached_property
    def arrows(self) -> Bools:
        """At ``[p, a, b]``, whether DAG p has a → b."""
        return np.ascontiguousarray(unpacked(self.dags, self.dags.shape[1]).transpose(0, 2, 1))

    def ancestors(self, v: int) -> Bools:
        """Mark v and its ancestors in each DAG."""
        if v in self._ancestors:
            return self._ancestors[v]
        size = self.dags.shape[1]
        found, count = np.tile(np.arange(size) == v, (len(self), 1)), 0
        while count < (count := int(found.sum())):
            found |= unpacked(np.bitwise_or.reduce(self.dags * found[:, :, None], axis=1), size)
        return self._ancestors.setdefault(v, found)

    def count_parent_sets(self, x: int, response: int) -> dict[tuple[int, ...], int]:
        """Count x's parent sets in the DAGs where it causes the response, the commonest first."""
        masks = self.dags[self.ancestors(response)[:, x], x]
        masks = masks[np.lexsort(masks.T[::-1])]
        firsts = np.flatnonzero(np.append(len(masks) > 0, (masks[1:] != masks[:-1]).any(axis=1)))
        parents = unpacked(masks[firsts], self.dags.shape[1])
        counts = np.diff(firsts, append=len(masks))
        order = np.argsort(-counts, kind="stable")
        return {tuple(np.flatnonzero(parents[i]).tolist()): int(counts[i]) for i in order}

    def parent_sets(self, x: int, response: int, most: int) -> list[tuple[int, ...]]:
        """Return the first few of `count_parent_sets`, and at least one set."""
        return list(self.count_parent_sets(x, response))[:most] or [()]


class Sampler:
    """The observations and the prior, which stay the same through an episode.

    Parameters
    ----------
    allowed, required
        At ``[a, b]``, whether a → b may be an edge, and whether a and b must be joined.
    one_class
        Whether all DAGs are equivalent.
    """

    def __init__(self, scores: Scores, allowed: Bools, required: Bools, one_class: bool) -> None:
        self._scores, self._required, self._one_class = scores, required, one_class
        self._size = len(allowed)
        self._allowed = allowed & ~np.eye(self._size, dtype=bool)
        self._addable = (self._allowed | self._allowed.T) & ~required
        self._turnable = required & self._allowed & self._allowed.T
        self.collider_cost = 0.0 if one_class else self._collider_cost()
        self.edge_cost = math.log(self._size)
        """What each edge takes off the log prior. `from_observations` sets it."""

    @property
    def population_size(self) -> int:
        """How many DAGs to keep: more where they are small, and so cheap, and where edges vary."""
        most = 5000 if self._addable.any() or self._one_class else _MOST_WHERE_JOINED
        return int(np.clip(80_000 / self._size**2, 400, most))

    def from_observations(
        self, silence: Evidence, rng: np.random.Generator, count: int = 0
    ) -> Population:
        """Draw DAGs given the observations alone; `silence` is the evidence of no experiment."""
        costs = np.where(self._required & self._allowed.T, -np.inf, self._edge_costs())
        restarts = restarts_for(self._size)
        if not self._addable.any():
            restarts = min(restarts, self._turnable.sum() // 4)
        optima = search(self._scores, costs, rng, restarts)
        dags = np.array([found.dag for found in optima])
        self._fit_density(unpacked(dags[0], self._size).T)
        totals = np.array([found.scores.sum() for found in optima])
        chosen = _resampled(totals / _FLATTENING, count or self.population_size, rng)
        population = Population(dags[chosen], _prior_conditions(silence, len(chosen), rng))
        for _ in range(3 if self._addable.any() else 2):
            population, _ = self._moved(population, silence, 1.0, _FIRST_SWEEPS, rng)
        return population

    def updated(
        self, population: Population, evidence: Evidence, rng: np.random.Generator, news: int = 1
    ) -> Population:
        """Return the population after the latest experiments of the evidence, `news` in number."""
        population, likelihoods = self._moved(population, evidence, 0.0, 0, rng)
        share = 0.0
        for degrees_left in reversed(range(_MOST_DEGREES * news)):
            gains = likelihoods[:, 1] - likelihoods[:, 0]
            rise = _bearable(gains, 1 - share) if degrees_left else 1 - share
            share += rise
            population = population[_resampled(rise * gains, len(population), rng)]
            last = share > 1 - 1e-12
            sweeps = _LAST_SWEEPS if last else _SWEEPS
            population, likelihoods = self._moved(population, evidence, share, sweeps, rng)
            if last:
                break
        return population

    def _sweep(self) -> float:
        """Return how many steps propose a change to each edge that can change a few times."""
        if self._addable.any():
            return self._size * (10 + self._size / 6)
        return float(_STEPS_PER_TURNABLE_EDGE * self._turnable.sum() / 2)

    def _collider_cost(self) -> float:
        if self._addable.any():
            return _COLLIDER_COST
        arrows = (self._required & self._allowed & ~self._turnable).astype(np.float32)
        drawn = np.triu(arrows @ arrows.T, 1)[~self._required].sum()
        return _FIRST_UNDRAWN_COLLIDER / math.log((drawn + 2) / (drawn + 1))

    def _edge_costs(self) -> Floats:
        return np.where(self._allowed.T, self.edge_cost, np.inf)

    def _fit_density(self, arrows: Bools) -> None:
        """Expect as many edges as the best DAG has, and more where its families are cliques.

        Parents that are joined have effects that nearly cancel, so more edges go unseen.
        """
        present, pairs = (arrows & self._addable).sum(), self._addable.sum() / 2
        shared_children = np.triu(arrows.astype(int) @ arrows.T, 1)
        unjoined = (shared_children[~(arrows | arrows.T)].sum() + 1) / (shared_children.sum() + 2)
        odds = max((pairs - present + 1) / (present + 1), 1)
        self.edge_cost = math.log(odds) + _SPARSER_IF_UNJOINED * unjoined

    def _moved(
        self,
        population: Population,
        evidence: Evidence,
        share: float,
        sweeps: float,
        rng: np.random.Generator,
    ) -> tuple[Population, Floats]:
        extra = _CONDITION_STEPS if len(evidence.conditions) > 1 and len(evidence.done.level) else 0
        sweep = self._sweep() + extra
        space = Space(
            self._edge_costs(),
            self.collider_cost,
            self._required,
            int(self._one_class),
            self._pairs(population),
            extra / (sweep or 1),
        )
        scratch = Scratch(
            rng.integers(2**64, size=1, dtype=np.uint64),
            packed(np.zeros((5, self._size), bool)),
            np.zeros(self._size + 1, np.int64),
        )
        moved, likelihoods = population[:], np.zeros((len(population), 2))
        state = moved.dags, moved.conditions, likelihoods
        walk(self._scores, space, evidence, scratch, *state, share, int(sweeps * sweep))
        return moved, likelihoods

    def _pairs(self, population: Population) -> Ints:
        """List each pair that can change, both ways round, and more often if it is often joined."""
        arrows = unpacked(population.dags[:: 1 + len(population) // 200], self._size).mean(axis=0)
        joined = arrows + arrows.T
        times = 1 + np.round((4 + self._size / 5) * np.sqrt(joined)).astype(int)
        free = self._addable | self._turnable
        if not self._addable.any():
            # The chain refuses this pair. Without it, an edge might turn at every step.
            free[0, 0], times[0, 0] = True, times.max()
        return np.repeat(np.argwhere(free), times[free], axis=0)


def _prior_conditions(silence: Evidence, count: int, rng: np.random.Generator) -> Ints:
    return np.searchsorted(silence.cumulative, rng.random(count))


def _bearable(news: Floats, most: float) -> float:
    """Return the largest share of the news, up to `most`, that leaves enough DAGs counting."""
    shares = most * 0.8 ** np.arange(80)
    weights = np.exp(np.outer(shares, news - news.max()))
    effective = weights.sum(axis=1) ** 2 / (weights**2).sum(axis=1)
    return float(shares[min(np.sum(effective < _LEAST_EFFECTIVE * len(news)), len(shares) - 1)])


def _resampled(log_weights: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Resample systematically. Copies stay together, which the chain's caches like."""
    cumulative = np.exp(log_weights - log_weights.max()).cumsum()
    spots = (np.arange(count) + rng.random()) / count * cumulative[-1]
    return np.asarray(np.searchsorted(cumulative, spots), np.int64)
