"""Propose another link between two variables, and let the tables of all variables judge it.

A *link* is an arrow either way or none, with a hidden cause or without. When one link replaces
another, the two variables' other parents may be shared out afresh. That reaches a rival explanation
of the same correlations in one step.
"""

import math

import numpy as np

from causal_env.arrays import Bools, Floats
from causal_env.discovery.compiling import inlined, internal, merged
from causal_env.discovery.masks import (
    ZERO,
    Ints,
    Masks,
    assign,
    clear,
    holds,
    is_empty,
    list_members,
    lowest_member,
    put,
    toggle,
    uniform,
)
from causal_env.discovery.records import record
from causal_env.inference.sampler.families import Families, merged_district_size, score_around

FORWARD, BACKWARD, HIDDEN = 1, 2, 4
"""The bits of a link between a and b: a → b, b → a, and a hidden cause."""
LARGEST_DISTRICT = 8
"""The most variables that hidden causes of pairs may link. Fitting more would be very slow."""
_SAVED_A, _SAVED_B, _SEEN, _SHARED = (ZERO + row for row in range(4))
"""The rows of ``Space.masks``. numba would compile a function anew for each plain literal."""


@record
class Space:
    """The graphs to visit, their prior, and room to work.

    Attributes
    ----------
    edge_costs
        At ``[b, a]``, what a → b takes off the log prior; ``inf`` bars it.
    hidden_costs
        What each number of hidden causes takes off the log prior.
    collider_cost
        What the log of one more than the number of v-structures takes off the log prior.
    required, confoundable
        The pairs that must be joined by an arrow, and those that may gain or lose a hidden cause.
    reshare
        The share of the replacements of one link by another that share out the parents.
    one_class
        Whether only equivalent DAGs are visited.
    pairs
        The pairs to pick from, listed more often where more is in doubt.
    proposals, hastings
        From each link to each other: the cumulative probability of proposing it, and the log of
        the ratio of the way back to the way there.
    """

    edge_costs: Floats
    hidden_costs: Floats
    collider_cost: float
    required: Bools
    confoundable: Bools
    reshare: float
    one_class: int
    pairs: Ints
    proposals: Floats
    hastings: Floats
    random: Masks
    hidden_count: int
    masks: Masks
    members: Ints
    waiting: Ints
    chances: Floats


@inlined
def accepts(random: Masks, gain: float) -> bool:
    """Decide as Metropolis and Hastings do."""
    return gain >= 0 or (gain > -30 and uniform(random) < math.exp(gain))


@inlined
def link_of(dag: Masks, hidden: Masks, a: int, b: int) -> int:
    """Return the link between a and b."""
    return FORWARD * holds(dag, b, a) + BACKWARD * holds(dag, a, b) + HIDDEN * holds(hidden, a, b)


@internal
def _relink(space: Space, dag: Masks, hidden: Masks, a: int, b: int, link: int) -> None:
    put(dag, b, a, link & FORWARD > 0)
    put(dag, a, b, link & BACKWARD > 0)
    if holds(hidden, a, b) != (link & HIDDEN > 0):
        toggle(hidden, a, b)
        toggle(hidden, b, a)
        space.hidden_count += 1 if link & HIDDEN else -1


@internal
def undo(space: Space, dag: Masks, hidden: Masks, a: int, b: int, link: int) -> None:
    """Take back what `propose` changed, given the link that there was."""
    assign(dag, a, space.masks, _SAVED_A)
    assign(dag, b, space.masks, _SAVED_B)
    _relink(space, dag, hidden, a, b, link)


@inlined
def _cost(space: Space, a: int, b: int, link: int) -> float:
    if link & FORWARD:
        return float(space.edge_costs[b, a])
    if link & BACKWARD:
        return float(space.edge_costs[a, b])
    return np.inf if space.required[a, b] else 0.0


@merged
def propose(families: Families, space: Space, dag: Masks, hidden: Masks, a: int, b: int) -> bool:
    """Change the link of a and b, and return whether the tables accept that."""
    assign(space.masks, _SAVED_A, dag, a)
    assign(space.masks, _SAVED_B, dag, b)
    old, new, drawn = link_of(dag, hidden, a, b), ZERO, uniform(space.random)
    while space.proposals[old, new] <= drawn:
        new += 1
    changed = old ^ new
    gain = space.hastings[old, new] + _cost(space, a, b, old) - _cost(space, a, b, new)
    if a == b or gain == -np.inf or (changed & HIDDEN and not space.confoundable[a, b]):
        return False
    if changed & new & HIDDEN and merged_district_size(families, hidden, a, b) > LARGEST_DISTRICT:
        return False
    if space.one_class and not _is_covered(dag, a, b):
        return False
    cause, effect = (a, b) if new & FORWARD else (b, a)
    adds_an_arrow = changed & new & (FORWARD | BACKWARD) > 0
    reshares = old > 0 and new > 0 and not space.one_class and uniform(space.random) < space.reshare
    # Looking for a cycle takes longer than scoring, but a district cannot be scored with one.
    looks_first = reshares or not (is_empty(hidden, a) and is_empty(hidden, b)) or new & HIDDEN > 0
    if adds_an_arrow and looks_first and _has_longer_path(space, dag, effect, cause):
        return False

    first = b if changed == FORWARD and not reshares else a
    last = a if changed == BACKWARD and not reshares else b
    gain += space.hidden_costs[space.hidden_count] - score_around(
        families, dag, hidden, first, last
    )
    if reshares:
        gain += _reshare(families, space, dag, hidden, a, b, old, new)
    _relink(space, dag, hidden, a, b, new)
    gain += (
        score_around(families, dag, hidden, first, last) - space.hidden_costs[space.hidden_count]
    )
    if not accepts(space.random, gain):
        return False
    return looks_first or not adds_an_arrow or not _has_longer_path(space, dag, effect, cause)


@internal
def _is_covered(dag: Masks, a: int, b: int) -> bool:
    """Return whether a and b have the same other parents, so that their arrow may be turned."""
    differences = 0
    for word in range(dag.shape[1]):
        bits = dag[a, word] ^ dag[b, word]
        while bits:
            differences += 1
            bits &= bits - np.uint64(1)
    return differences == 1


@internal
def _has_longer_path(space: Space, dag: Masks, a: int, b: int) -> bool:
    """Return whether a reaches b through other variables. The search ends even with a cycle."""
    masks, waiting, count = space.masks, space.waiting, 1
    clear(masks, _SEEN)
    toggle(masks, _SEEN, a)
    toggle(masks, _SEEN, b)
    waiting[0] = b
    while count:
        count -= 1
        v = waiting[count]
        if v != b and holds(dag, v, a):
            return True
        for word in range(dag.shape[1]):
            fresh = dag[v, word] & ~masks[_SEEN, word]
            masks[_SEEN, word] |= fresh
            while fresh:
                waiting[count] = 64 * word + lowest_member(fresh)
                count += 1
                fresh &= fresh - np.uint64(1)
    return False


@merged
def _reshare(
    families: Families, space: Space, dag: Masks, hidden: Masks, a: int, b: int, old: int, new: int
) -> float:
    """Give each parent of a or b to one or both, as they seem to need it under the new link.

    Returns the change in the log prior, plus the log of the Hastings ratio.
    """
    masks, members, chances, count = space.masks, space.members, space.chances, ZERO
    for word in range(dag.shape[1]):
        masks[_SHARED, word] = dag[a, word] | dag[b, word]
    turned = (old ^ new) & FORWARD and (old ^ new) & BACKWARD  # so no other path joins the two
    for i in range(list_members(masks, _SHARED, members)):
        u = members[i]
        if u != a and u != b and (turned or not _descends(space, dag, u, a, b)):
            members[count] = u
            count += 1
    for i in range(count):
        put(dag, a, members[i], True)
        put(dag, b, members[i], True)
    for row in (0, 2):
        _needs(families, space, dag, hidden, a, b, count, row)
        _relink(space, dag, hidden, a, b, new)

    gain, odds = 0.0, 1.0
    for i in range(count):
        u = members[i]
        had_a, had_b = holds(masks, _SAVED_A, u), holds(masks, _SAVED_B, u)
        odds *= _chance_of_sharing(chances[0, i], chances[1, i], had_a, had_b)
        to_a, to_b = chances[2, i], chances[3, i]
        gets_a = uniform(space.random) * (to_a + to_b - to_a * to_b) < to_a
        gets_b = not gets_a or uniform(space.random) < to_b
        odds /= _chance_of_sharing(to_a, to_b, gets_a, gets_b)
        for v, had, gets in ((a, had_a, gets_a), (b, had_b, gets_b)):
            put(dag, v, u, gets)
            if had != gets:
                gain += space.edge_costs[v, u] if had else -space.edge_costs[v, u]
    return gain + math.log(odds)


@inlined
def _descends(space: Space, dag: Masks, u: int, a: int, b: int) -> bool:
    """Return whether u, which is a parent of a or of b, descends from the other."""
    other = a if holds(dag, b, u) else b
    return holds(dag, u, other) or _has_longer_path(space, dag, other, u)


@inlined
def _chance_of_sharing(to_a: float, to_b: float, gets_a: bool, gets_b: bool) -> float:
    """Return the chance of one way to share a parent, which at least one of the two must get."""
    chance = (to_a if gets_a else 1 - to_a) * (to_b if gets_b else 1 - to_b)
    return chance / (to_a + to_b - to_a * to_b)


@merged
def _needs(
    families: Families,
    space: Space,
    dag: Masks,
    hidden: Masks,
    a: int,
    b: int,
    count: int,
    row: int,
) -> None:
    """Guess how likely a, and then b, is to need each shared parent, in two rows of ``chances``."""
    for v in (a, b):
        with_all = score_around(families, dag, hidden, v, v)
        for i in range(count):
            u = space.members[i]
            if space.required[u, v] or space.edge_costs[v, u] == np.inf:
                space.chances[row, i] = space.required[u, v]
            else:
                toggle(dag, v, u)
                gain = with_all - score_around(families, dag, hidden, v, v) - space.edge_costs[v, u]
                toggle(dag, v, u)
                space.chances[row, i] = 0.02 + 0.96 / (1 + math.exp(-max(gain, -30.0)))
        row += 1
