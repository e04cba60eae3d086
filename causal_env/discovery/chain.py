"""A Markov chain over DAGs, whose target is the observations' score plus the experiments' evidence.

Each step picks a pair of variables, and proposes to add, remove or reverse their edge. A reversal
may also share out the two variables' other parents afresh, which reaches a rival equivalence class
in one step. The observations test a proposal first. That is cheap and rejects most, so the
experiments are consulted rarely (Christen and Fox 2005), and their verdicts are cached.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from causal_env.arrays import Floats
from causal_env.discovery.compiling import compiled, internal
from causal_env.discovery.masks import (
    Bools,
    Ints,
    Masks,
    assign,
    family_key,
    holds,
    key_of,
    list_members,
    order_ancestors,
    packed,
    toggle,
    uniform,
)
from causal_env.discovery.predictions import (
    Fits,
    Measurements,
    Predicted,
    condition_on,
    log_density,
    no_measurements,
    predict,
    room_for,
)
from causal_env.discovery.references import by_reference
from causal_env.discovery.scores import Scores, local_score

_REMOVE, _RESHARE = 0.25, 0.25
"""The shares of the proposals for an edge. The rest are plain reversals."""
_CACHED_VERDICTS = 1 << 15


class Space(NamedTuple):
    """The DAGs to visit, and their prior.

    Attributes
    ----------
    edge_costs
        At ``[b, a]``, what a → b takes off the log prior; ``inf`` bars it.
    collider_cost
        What the log of one more than the number of v-structures takes off the log prior.
    required
        The pairs that must be joined.
    one_class
        Whether only equivalent DAGs are visited.
    pairs
        The pairs to pick from, listed more often where more is in doubt.
    new_conditions
        The share of the steps that propose other conditions of the lab, where it may have several.
    """

    edge_costs: Floats
    collider_cost: float
    required: Bools
    one_class: int
    pairs: Ints
    new_conditions: float


class Evidence(NamedTuple):
    """The experiments. Their log likelihood comes as two numbers: before the latest, and after.

    Attributes
    ----------
    fits, done, earlier, room, conditions, cumulative
        For linear data: the measurements, how many of them came before the latest experiment, and
        the conditions that the lab may be in, with their cumulative prior.
    targets, families, tables
        For other data: each entry's targets, some keys of a lone target's families, and the log
        likelihoods of those, then of any other with an effect on Y, and last of no effect.
    keys, verdicts
        A cache.
    """

    fits: Fits
    done: Measurements
    earlier: int
    room: Predicted
    conditions: Floats
    cumulative: Floats
    targets: Masks
    families: Masks
    tables: Floats
    keys: Masks
    verdicts: Floats


Entry = tuple[Sequence[int], Sequence[Sequence[int]], Floats, Floats]
"""Some targets, a lone target's parent sets, and the log likelihoods before the latest and after.

These end with the two for any other parents and for no effect. Before, fewer may be listed.
"""


def evidence_of(
    fits: Fits,
    conditions: Floats,
    *,
    done: Measurements | None = None,
    earlier: int = 0,
    entries: Sequence[Entry] = (),
) -> Evidence:
    """Pack the experiments. The last column of the conditions is their prior."""
    size, listed = len(fits.keys), max((len(entry[1]) for entry in entries), default=0)
    done = done or no_measurements(size)
    targets = np.zeros((len(entries), size), bool)
    families = np.zeros((len(entries), listed), np.uint64)
    tables = np.zeros((2, len(entries), listed + 2))
    for e, (variables, parent_sets, *likelihoods) in enumerate(entries):
        targets[e, list(variables)] = True
        for column, parents in enumerate(parent_sets):
            families[e, column] = key_of(variables[0], packed(np.isin(range(size), parents)))
        for row, (*each, other, none) in zip(tables[:, e], likelihoods, strict=True):
            row[:] = [*each, *[other] * (listed + 1 - len(each)), none]
    cumulative = conditions[:, -1].cumsum()
    return Evidence(
        fits,
        done,
        earlier,
        room_for(done, len(done.level)),
        conditions,
        cumulative / cumulative[-1],
        packed(targets),
        families,
        tables,
        np.zeros(_CACHED_VERDICTS, np.uint64),
        np.zeros((_CACHED_VERDICTS, 2)),
    )


class Scratch(NamedTuple):
    """The random state, and room to work."""

    random: Masks
    masks: Masks
    members: Ints


@compiled
def walk(
    all_scores: Scores,
    whole_space: Space,
    all_evidence: Evidence,
    own_scratch: Scratch,
    dags: Masks,
    conditions: Ints,
    likelihoods: Floats,
    share: float,
    steps: int,
) -> None:
    """Move each DAG and its conditions, and update its two log likelihoods.

    The latest experiment counts by `share`, from 0 to 1.
    """
    scores, space = by_reference(all_scores), by_reference(whole_space)
    evidence, scratch = by_reference(all_evidence), by_reference(own_scratch)
    random, informed = scratch.random, len(evidence.done.level) + len(evidence.targets) > 0
    for p in range(len(dags)):
        dag = dags[p]
        before, after = _verdict(evidence, dag, conditions[p])
        colliding = _collider_cost(space, scratch, dag)
        for _ in range(steps):
            pair = space.pairs[int(uniform(random) * len(space.pairs))]
            a, b, condition = pair[0], pair[1], conditions[p]
            assign(scratch.masks[0], dag[a])
            assign(scratch.masks[1], dag[b])
            if len(evidence.conditions) > 1 and uniform(random) < space.new_conditions:
                drawn, condition = uniform(random), 0
                while evidence.cumulative[condition] < drawn:
                    condition += 1
                accepted = True
            else:
                accepted = _propose(scores, space, scratch, dag, a, b)
            if accepted:
                new_before, new_after = (
                    _verdict(evidence, dag, condition) if informed else (0.0, 0.0)
                )
                new_colliding = _collider_cost(space, scratch, dag)
                gain = (1 - share) * (new_before - before) + share * (new_after - after)
                accepted = _accepts(random, gain + colliding - new_colliding)
                if accepted:
                    before, after, colliding = new_before, new_after, new_colliding
            if accepted:
                conditions[p] = condition
            else:
                assign(dag[a], scratch.masks[0])
                assign(dag[b], scratch.masks[1])
        likelihoods[p, 0], likelihoods[p, 1] = before, after


@internal
def _collider_cost(space: Space, scratch: Scratch, dag: Masks) -> float:
    count, parents = 0, scratch.members
    for v in range(len(dag) if space.collider_cost else 0):
        for i in range(1, list_members(dag[v], parents)):
            for j in range(i):
                count += not (
                    holds(dag[parents[i]], parents[j]) or holds(dag[parents[j]], parents[i])
                )
    return space.collider_cost * math.log(1.0 + count)


@internal
def _accepts(random: Masks, gain: float) -> bool:
    return gain >= 0 or (gain > -30 and uniform(random) < math.exp(gain))


@internal
def _propose(scores: Scores, space: Space, scratch: Scratch, dag: Masks, a: int, b: int) -> bool:
    """Change the parents of a and b, and return whether the observations accept that."""
    if holds(dag[a], b):
        a, b = b, a
    joined, kind = holds(dag[b], a), uniform(scratch.random)
    if not joined or (kind < _REMOVE and not space.required[a, b]):
        gain = space.edge_costs[b, a] - math.log(2 * _REMOVE)
        gain = (gain if joined else -gain) - local_score(scores, b, dag[b])
        toggle(dag[b], a)
        if not _accepts(scratch.random, gain + local_score(scores, b, dag[b])):
            return False
        return joined or not _causes(scratch, dag, b, a)
    if space.edge_costs[a, b] == np.inf:
        return False
    gain = space.edge_costs[b, a] - space.edge_costs[a, b]
    gain -= local_score(scores, a, dag[a]) + local_score(scores, b, dag[b])
    toggle(dag[b], a)
    if space.one_class:
        for word in range(dag.shape[1]):
            if dag[a, word] != dag[b, word]:
                return False
        toggle(dag[a], b)
        return True
    if kind > 1 - _RESHARE:
        if _causes(scratch, dag, a, b):
            return False
        gain += _reshare(scores, space, scratch, dag, a, b)
    toggle(dag[a], b)
    gain += local_score(scores, a, dag[a]) + local_score(scores, b, dag[b])
    if not _accepts(scratch.random, gain):
        return False
    toggle(dag[a], b)
    cyclic = _causes(scratch, dag, a, b)
    toggle(dag[a], b)
    return not cyclic


@internal
def _causes(scratch: Scratch, dag: Masks, a: int, b: int) -> bool:
    """Return whether a is an ancestor of b. The search ends even if the graph has a cycle."""
    seen, waiting, count = scratch.masks[2], scratch.members, 1
    for word in range(len(seen)):
        seen[word] = 0
    waiting[0] = b
    while count and not holds(seen, a):
        count -= 1
        fresh = scratch.masks[3]
        for word in range(len(seen)):
            fresh[word] = dag[waiting[count], word] & ~seen[word]
            seen[word] |= fresh[word]
        count += list_members(fresh, waiting[count:])
    return holds(seen, a)


@internal
def _reshare(scores: Scores, space: Space, scratch: Scratch, dag: Masks, a: int, b: int) -> float:
    """Give each parent of a or b to one or both, for a → b turning into b → a.

    Returns the change in the log prior, plus the log of the Hastings ratio.
    """
    both, with_a, with_b = scratch.masks[2], scratch.masks[3], scratch.masks[4]
    for word in range(len(both)):
        both[word] = with_a[word] = with_b[word] = dag[a, word] | dag[b, word]
    toggle(with_a, a)
    toggle(with_b, b)
    gain, odds = 0.0, 1.0
    for u in scratch.members[: list_members(both, scratch.members)]:
        had_a, had_b = holds(dag[a], u), holds(dag[b], u)
        to_a, to_b = _need(scores, space, both, a, u), _need(scores, space, with_a, b, u)
        odds *= (to_a if had_a else 1 - to_a) * (to_b if had_b else 1 - to_b)
        odds /= to_a + to_b - to_a * to_b
        to_a, to_b = _need(scores, space, with_b, a, u), _need(scores, space, both, b, u)
        either = to_a + to_b - to_a * to_b
        gets_a = uniform(scratch.random) * either < to_a
        gets_b = not gets_a or uniform(scratch.random) < to_b
        odds *= either / (to_a if gets_a else 1 - to_a) / (to_b if gets_b else 1 - to_b)
        for v, had, gets in ((a, had_a, gets_a), (b, had_b, gets_b)):
            if had != gets:
                toggle(dag[v], u)
                gain += space.edge_costs[v, u] if had else -space.edge_costs[v, u]
    return gain + math.log(odds)


@internal
def _need(scores: Scores, space: Space, parents: Masks, v: int, u: int) -> float:
    """Guess the probability that v needs u, among these parents."""
    if space.required[u, v] or space.edge_costs[v, u] == np.inf:
        return 1.0 if space.required[u, v] else 0.0
    gain = local_score(scores, v, parents) - space.edge_costs[v, u]
    toggle(parents, u)
    gain -= local_score(scores, v, parents)
    toggle(parents, u)
    return 0.02 + 0.96 / (1 + math.exp(-max(gain, -30.0)))


@internal
def _verdict(evidence: Evidence, dag: Masks, condition: int) -> tuple[float, float]:
    """Return the two log likelihoods, which depend only on the families of Y's ancestors."""
    fits = evidence.fits
    found = order_ancestors(dag, fits.response, fits.ancestors, fits.order)
    key = np.uint64(condition)
    for v in fits.order[:found]:
        key += family_key(v, dag[v])
    slot = key & np.uint64(len(evidence.keys) - 1)
    verdict = evidence.verdicts[slot]
    if evidence.keys[slot] != key:
        evidence.keys[slot], verdict[0], verdict[1] = key, 0.0, 0.0
        done, room, lab = evidence.done, evidence.room, evidence.conditions[condition]
        if len(done.level):
            rows = predict(fits, dag, found, lab, done, room)
            condition_on(lab, done, len(done.level), room, rows)
        for e in range(len(done.level)):
            verdict[1] += log_density(lab, done, room, e)
            if e < evidence.earlier:
                verdict[0] = verdict[1]
        for entry in range(len(evidence.targets)):
            column = _column(evidence, dag, entry)
            verdict[0] += evidence.tables[0, entry, column]
            verdict[1] += evidence.tables[1, entry, column]
    return verdict[0], verdict[1]


@internal
def _column(evidence: Evidence, dag: Masks, entry: int) -> int:
    fits, listed = evidence.fits, evidence.families.shape[1]
    for v in fits.order[: list_members(evidence.targets[entry], fits.order)]:
        if holds(fits.ancestors, v):
            key, column = family_key(v, dag[v]), 0
            while column < listed and evidence.families[entry, column] != key:
                column += 1
            return column
    return int(listed + 1)
