"""Many equally likely hypotheses, as the arrays that the compiled loops work on."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from causal_env.arrays import Bools, Floats
from causal_env.discovery.masks import Ints, Masks, unpacked


@dataclass(frozen=True, eq=False)
class Population:
    """A hypothesis is a DAG, its hidden causes, and what is wrong with the lab.

    Attributes
    ----------
    dags, hidden
        For each variable: its parents, and the variables with which it shares a hidden cause.
    conditions, versions
        The place of the lab's conditions, and of the version of the observations, in their lists.
    factors
        The size and direction of a hidden cause of all, or no column where there can be none.
    """

    dags: Masks
    hidden: Masks
    conditions: Ints
    versions: Ints
    factors: Floats
    _ancestors: dict[int, Bools] = field(default_factory=dict, repr=False)

    @property
    def parts(self) -> tuple[Masks, Masks, Ints, Ints, Floats]:
        """The arrays, whose first axis is the hypotheses."""
        return self.dags, self.hidden, self.conditions, self.versions, self.factors

    def __len__(self) -> int:
        return len(self.dags)

    def __getitem__(self, chosen: Ints | slice) -> "Population":
        dags, hidden, conditions, versions, factors = self.parts
        return Population(
            dags[chosen].copy(),
            hidden[chosen].copy(),
            conditions[chosen].copy(),
            versions[chosen].copy(),
            factors[chosen].copy(),
        )

    @property
    def size(self) -> int:
        """The number of variables."""
        return int(self.dags.shape[1])

    @cached_property
    def arrows(self) -> Bools:
        """At ``[p, a, b]``, whether hypothesis p has a → b."""
        return unpacked(self.dags, self.size).transpose(0, 2, 1)

    @cached_property
    def arrow_shares(self) -> Floats:
        """At ``[a, b]``, the share of the hypotheses that have a → b."""
        return _shares(self.dags).T

    @property
    def hidden_shares(self) -> Floats:
        """At ``[a, b]``, the share of the hypotheses under which a and b have a hidden cause."""
        return _shares(self.hidden)

    def has_arrows(self, causes: Ints, effects: Ints) -> Bools:
        """Mark which of some arrows each hypothesis has."""
        return _held(self.dags, effects, causes)

    def spread(self, count: int) -> "Population":
        """Return so many hypotheses, taken evenly."""
        return self[np.linspace(0, len(self) - 1, count).astype(np.int64)]

    def ancestors(self, v: int) -> Bools:
        """Mark v and its ancestors under each hypothesis."""
        if v not in self._ancestors:
            found = np.zeros((len(self), self.size), bool)
            added = np.tile(np.arange(self.size) == v, (len(self), 1))
            while added.any():
                found |= added
                parents = np.bitwise_or.reduce(self.dags * added[:, :, None], axis=1)
                added = unpacked(parents, self.size) & ~found
            self._ancestors[v] = found
        return self._ancestors[v]

    def parent_sets(self, x: int, response: int) -> dict[tuple[int, ...], int]:
        """Count x's parent sets in the DAGs where it causes the response, the commonest first."""
        masks = self.dags[self.ancestors(response)[:, x], x]
        counts = Counter(map(tuple, masks.tolist()))
        return {
            tuple(np.flatnonzero(unpacked(np.array(mask, np.uint64), self.size)).tolist()): count
            for mask, count in counts.most_common()
        }


def _held(masks: Masks, rows: Ints, members: Ints) -> Bools:
    octets = masks.view(np.uint8)[:, rows, members // 8]
    return np.asarray(octets & (1 << members % 8).astype(np.uint8) > 0)


def _shares(masks: Masks) -> Floats:
    """Average the masks without unpacking them all, which large graphs have no room for."""
    shares = unpacked(np.bitwise_or.reduce(masks), masks.shape[1]).astype(float)
    rows, members = np.nonzero(shares)
    shares[rows, members] = _held(masks, rows, members).mean(axis=0)
    return shares
