"""The log likelihood of the experiments that show only some variables, under one hypothesis."""

import numpy as np

from causal_env.arrays import Floats
from causal_env.discovery.compiling import internal
from causal_env.discovery.masks import ZERO, Ints, Masks, family_key, holds, list_members, scrambled
from causal_env.discovery.records import record
from causal_env.inference.sampler.families import assume
from causal_env.inference.sampler.predictions import (
    Lines,
    find_ancestors,
    log_density,
    predict,
)


@record
class Evidence:
    """The experiments. They are weighed twice: before the latest one, and after.

    Attributes
    ----------
    lines, earlier, conditions
        For a linear model: the measurements, how many of them came before the latest experiment,
        and the conditions that the lab may be in.
    targets, parent_sets, tables
        For any other: each entry's targets; some parent sets of a lone target; and, before and
        after, the log likelihoods of those, of any other with an effect on Y, and of no effect.
    share
        How much the latest experiment counts, from 0 to 1.
    keys, weighed
        A cache of the two log likelihoods.
    """

    lines: Lines
    earlier: int
    conditions: Floats
    targets: Masks
    parent_sets: Masks
    tables: Floats
    share: float
    members: Ints
    keys: Masks
    weighed: Floats


@internal
def log_likelihood(
    evidence: Evidence, dag: Masks, hidden: Masks, lab: int, version: int, factor: Floats
) -> float:
    """Weigh the experiments. Of the graph, only the outcomes' ancestors matter."""
    lines = evidence.lines
    done = len(lines.mean)
    if not done and not len(evidence.targets):
        return 0.0
    assume(lines.families, version, factor)
    find_ancestors(lines, dag)
    key = lines.families.scores.salt + np.uint64(lab)
    for place in range(lines.count):
        v = lines.order[place]
        key += scrambled(scrambled(family_key(dag, v)) + family_key(hidden, v))
    slot = key & np.uint64(len(evidence.keys) - 1)
    weighed = evidence.weighed
    if evidence.keys[slot] != key:
        before = after = 0.0
        if done:
            predict(lines, dag, hidden, evidence.conditions[lab], done)
        for e in range(done):
            after += log_density(lines, evidence.conditions[lab], e)
            if e < evidence.earlier:
                before = after
        for entry in range(len(evidence.targets)):
            column = _column(evidence, dag, entry)
            before += evidence.tables[0, entry, column]
            after += evidence.tables[1, entry, column]
        evidence.keys[slot], weighed[slot, 0], weighed[slot, 1] = key, before, after
    return float((1 - evidence.share) * weighed[slot, 0] + evidence.share * weighed[slot, 1])


@internal
def _column(evidence: Evidence, dag: Masks, entry: int) -> int:
    """Return the column of an entry's table that a DAG falls in."""
    listed = evidence.parent_sets.shape[1]
    for i in range(list_members(evidence.targets, entry, evidence.members)):
        v = evidence.members[i]
        if holds(evidence.lines.found, ZERO, v):
            for column in range(listed):
                differences = np.uint64(0)
                for word in range(dag.shape[1]):
                    differences |= evidence.parent_sets[entry, column, word] ^ dag[v, word]
                if not differences:
                    return column
            return int(listed)
    return int(listed + 1)
