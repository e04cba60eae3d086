"""Which graphs are possible, and how likely each is before any experiment.

The prior charges for each arrow, for each hidden cause, and for v-structures. None of the charges
is fixed: each follows from how many of its kind the data show.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import logit

from causal_env.arrays import Bools, Floats
from causal_env.discovery.masks import Ints, packed
from causal_env.inference.sampler.moves import BACKWARD, FORWARD, HIDDEN, Space
from causal_env.inference.sampler.population import Population

FEW_VARIABLES = 30
"""In graphs up to this size, edges are cheap, and so is the sampler's work."""

_COLLIDER_COST = 6.0
"""Times the square root of the joined spouses in the best DAG."""
_MOST_COLLIDER_COST = 10.0
_IMAGINED_SPOUSES = 4.0
"""Before the data, it is as if so many spouses had been joined as often as any other pair."""
_FIRST_UNDRAWN_COLLIDER = 6.0
"""Where every edge is known, none is missed, so the first undrawn v-structure costs only this."""
_SPARSER_IF_UNJOINED, _FEW_ROWS = 2.0, 100

_TRIES_LINKED, _TRIES_UNLINKED, _PARTNERS = 5.0, 0.7, 12
"""How often a sweep tries a pair. Among many variables, each tries only some unlinked partners."""
_OUT_OF_FOCUS = 0.1
_RESHARE = 0.33
"""How often a new link shares out the parents. With many parents that is slow, and so rarer."""

_IMAGINED_HIDDEN, _IMAGINED_PAIRS = 2, 6
"""Before the data, it is as if so many hidden causes had been seen in so many pairs a variable."""
_MOST_ARROW_ODDS = 12.0
"""However dense the graph, an arrow is at most so many times as likely as a hidden cause."""

_BOW = FORWARD | HIDDEN
_PLAIN_PROPOSALS = {(0, FORWARD): 0.5, (FORWARD, 0): 0.25, (FORWARD, BACKWARD): 0.75}
_CONFOUNDED_PROPOSALS = {
    (0, FORWARD): 0.3,
    (0, HIDDEN): 0.4,
    (FORWARD, 0): 0.15,
    (FORWARD, BACKWARD): 0.35,
    (FORWARD, HIDDEN): 0.25,
    (FORWARD, _BOW): 0.2,
    (FORWARD, BACKWARD | HIDDEN): 0.05,
    (HIDDEN, 0): 0.2,
    (HIDDEN, FORWARD): 0.25,
    (HIDDEN, _BOW): 0.15,
    (_BOW, FORWARD): 0.35,
    (_BOW, BACKWARD): 0.1,
    (_BOW, HIDDEN): 0.25,
    (_BOW, BACKWARD | HIDDEN): 0.3,
}
"""The chance of proposing one link in place of another. Their mirror images are alike."""


@dataclass(frozen=True, eq=False)
class GraphPrior:
    """The prior over DAGs with hidden causes.

    Attributes
    ----------
    allowed, required
        At ``[a, b]``, whether a → b may be an edge, and whether a and b must be joined.
    confounded, confoundable
        The pairs that surely share a hidden cause, and the others that may.
    one_class
        Whether all DAGs are equivalent.
    edge_cost
        What an edge takes off the log prior: one number, or one for each pair.
    collider_cost
        What the log of one more than the number of v-structures takes off it.
    mean_parents
        How many parents a variable should have, where the edges are in doubt.
    """

    allowed: Bools
    required: Bools
    confounded: Bools
    confoundable: Bools
    one_class: bool = False
    edge_cost: float | Floats = 0.0
    collider_cost: float = 0.0
    mean_parents: float = 0.0

    @property
    def size(self) -> int:
        """The number of variables."""
        return len(self.allowed)

    @cached_property
    def addable(self) -> Bools:
        """The pairs that may be joined or not."""
        return (self.allowed | self.allowed.T) & ~self.required

    @cached_property
    def turnable(self) -> Bools:
        """The pairs that are joined, either way round."""
        return self.required & self.allowed & self.allowed.T

    @cached_property
    def most_edges(self) -> int:
        """The most edges that a DAG can have."""
        return int((self.allowed | self.allowed.T).sum()) // 2

    @cached_property
    def edge_costs(self) -> Floats:
        """At ``[b, a]``, what a → b takes off the log prior."""
        return np.where(self.allowed.T, self.edge_cost, np.inf).copy(order="C")

    @cached_property
    def hidden_costs(self) -> Floats:
        """What each number of hidden causes takes off the log prior.

        Each pair has one with a chance that is itself unknown, and smaller among more variables. So
        each hidden cause that is found makes the next one cheaper, up to one for each variable.
        Where only a share of the pairs may have one, as many are expected in all.
        """
        pairs = self.size * (self.size - 1) // 2
        found = np.arange(pairs)
        chances = pairs + self.size * _IMAGINED_PAIRS
        imagined: float = _IMAGINED_HIDDEN
        if self.addable.any():  # or an arrow would be claimed wherever either fits
            imagined = max(imagined, chances / np.exp(np.max(self.edge_cost)) / _MOST_ARROW_ODDS)
        odds = (found + imagined) / (chances - found)
        share = self.confoundable.sum() / 2 / pairs if self.confoundable.any() else 1.0
        costs = np.append(0, -np.log(odds / share).cumsum())
        costs[max(self.size, self.confounded.sum() // 2) + 1 :] = np.inf
        return costs

    def fitted_to(self, arrows: Bools, rows: float) -> "GraphPrior":
        """Return the prior whose charges suit the best DAG for so many rows.

        *Spouses* are two causes of one variable. Where they are joined, their effects often nearly
        cancel. An edge then goes unseen, and fakes a v-structure. So the more of the spouses are
        joined, the cheaper are edges, most of all between spouses, and the dearer are v-structures.
        With none joined, a v-structure costs nothing.
        """
        if not self.addable.any():
            return replace(self, collider_cost=self._undrawn_collider_cost())
        shared_children = arrows.astype(float) @ arrows.T
        np.fill_diagonal(shared_children, 0)
        spouses, joined = shared_children.sum() / 2, shared_children[arrows].sum()
        density = min(((arrows & self.addable).sum() + 1) / (self.addable.sum() / 2 + 2), 0.5)
        confounded, sparser = self.confoundable.any(), _SPARSER_IF_UNJOINED
        if confounded:  # weak edges would lose to hidden causes, and few rows leave many weak
            sparser = np.clip(math.log(rows / _FEW_ROWS) / 2, 0, sparser)
        edge_cost = -logit(density) + sparser * (1 - joined / (spouses + 2))
        fitted = replace(self, edge_cost=edge_cost, mean_parents=float(arrows.sum()) / self.size)
        if confounded:  # hidden causes join spouses in the best DAG
            return fitted
        collider_cost = _COLLIDER_COST * math.sqrt(joined)
        if self.size <= FEW_VARIABLES:  # a higher charge would buy edges to deny real v-structures
            return replace(fitted, collider_cost=min(collider_cost, _MOST_COLLIDER_COST))
        spouse_density = (joined + _IMAGINED_SPOUSES * density) / (spouses + _IMAGINED_SPOUSES)
        discounts = max(logit(spouse_density) - logit(density), 0) * (shared_children > 0)
        return replace(fitted, edge_cost=edge_cost - discounts, collider_cost=collider_cost)

    def space(self, population: Population, focus: Bools, rng: np.random.Generator) -> Space:
        """Pack the prior for a chain that moves this population, mostly near the `focus`."""
        random = rng.integers(2**64, size=1, dtype=np.uint64)
        return replace(self.idle_space, pairs=self._pairs(population, focus, rng), random=random)

    @cached_property
    def idle_space(self) -> Space:
        """The prior, packed for a chain that takes no step."""
        proposals = _CONFOUNDED_PROPOSALS if self.confoundable.any() else _PLAIN_PROPOSALS
        chances = np.zeros((7, 7))
        mirror = [0, BACKWARD, FORWARD, 3, HIDDEN, BACKWARD | HIDDEN, _BOW]
        for (old, new), chance in proposals.items():
            chances[old, new] = chances[mirror[old], mirror[new]] = chance
        logs = np.log(chances + 1e-300)
        cumulative = chances.cumsum(axis=1)
        cumulative[:, -1] = 1
        return Space(
            edge_costs=self.edge_costs,
            hidden_costs=self.hidden_costs,
            collider_cost=self.collider_cost,
            required=self.required,
            confoundable=self.confoundable,
            reshare=_RESHARE / max(1, self.mean_parents / 2.5) ** 2,
            one_class=int(self.one_class),
            pairs=np.zeros((0, 2), np.int64),
            proposals=cumulative,
            hastings=np.ascontiguousarray(logs.T - logs),
            random=np.zeros(1, np.uint64),
            hidden_count=0,
            masks=packed(np.zeros((4, self.size), bool)),
            members=np.zeros(self.size, np.int64),
            waiting=np.zeros(self.size, np.int64),
            chances=np.zeros((4, self.size)),
        )

    def _undrawn_collider_cost(self) -> float:
        if self.one_class:
            return 0.0
        arrows = (self.required & self.allowed & ~self.turnable).astype(np.float32)
        drawn = np.triu(arrows @ arrows.T, 1)[~self.required].sum()
        return _FIRST_UNDRAWN_COLLIDER / math.log((drawn + 2) / (drawn + 1))

    def _pairs(self, population: Population, focus: Bools, rng: np.random.Generator) -> Ints:
        """List the pairs that can change, each about as often as one sweep should try it."""
        some = population[:: 1 + len(population) // 60]
        linked = np.minimum(some.arrow_shares + some.arrow_shares.T + some.hidden_shares, 1)
        times = min(_TRIES_UNLINKED, _PARTNERS / self.size) + _TRIES_LINKED * np.sqrt(linked)
        times[~(focus | focus[:, None])] *= _OUT_OF_FOCUS
        free = np.triu(self.addable | self.turnable | self.confoundable)
        counts = (times[free] + rng.random(free.sum())).astype(int)
        # The chain refuses this pair. Without it, a lone edge might turn at every step.
        return np.vstack([np.repeat(np.argwhere(free), counts, axis=0), [0, 0]])
