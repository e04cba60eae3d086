"""Pack what a lab model knows into the records of the compiled loops, with their room to work."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from causal_env.arrays import Floats
from causal_env.discovery.masks import packed
from causal_env.discovery.scores import Scores
from causal_env.inference.sampler.evidence import Evidence
from causal_env.inference.sampler.families import Families
from causal_env.inference.sampler.predictions import Lines, Measurements

_CACHED_LIKELIHOODS = 1 << 15


class Likelihood(NamedTuple):
    """How likely the data are under any hypothesis, and the priors of the lab's part of it."""

    families: Families
    evidence: Evidence
    condition_priors: Floats
    version_priors: Floats
    has_factor: bool


class Entry(NamedTuple):
    """The log likelihoods of the experiments on some targets, before the latest one and after.

    Each has a number for some of the parent sets of a lone target, in order, and then one for any
    other parents, and one for no effect.
    """

    targets: Sequence[int]
    parent_sets: list[tuple[int, ...]]
    before: Floats
    after: Floats


def families_of(
    scores: Scores, size: int, covariances: Floats, roots: Floats, versions: Floats
) -> Families:
    """Add versions of the observations to the scores of the prior and the experiments.

    A version is a row of the place of its covariance, its rows, its error and its log volume.
    """
    features = len(scores.gram)
    matrices, rows, errors, log_volumes = versions.T.copy()
    return Families(
        scores=scores,
        covariances=covariances,
        roots=roots,
        matrices=matrices.astype(np.int64),
        version_rows=rows,
        errors=errors,
        log_volumes=log_volumes,
        other_gram=scores.gram.copy(),
        other_rows=scores.rows,
        factor=np.zeros(features),
        error=0.0,
        log_volume=0.0,
        features=np.zeros((size, features), np.int64),
        slopes=np.zeros((size, features)),
        counts=np.zeros(size, np.int64),
        noise_sds=np.zeros(size),
        linked=np.zeros(size, np.int64),
        linked_count=0,
        spills=np.zeros((size, size)),
        precision=np.zeros((size, size)),
        products=np.zeros((size, size)),
        multiplied=0,
        stand_ins=np.zeros((size, size)),
        ridges=np.zeros(size),
        weights=np.zeros(features + size),
        residuals=np.zeros((2, features)),
        district=np.zeros(size, np.int64),
        order=np.zeros(size, np.int64),
        marks=packed(np.zeros((2, size), bool)),
    )


def lines_of(
    families: Families, asked: Measurements, outcomes: Sequence[int], done: int, edges: int
) -> Lines:
    """Make room to predict measurements, the first of which are `done`, in DAGs of such `edges`."""
    count, size = asked.targets.shape
    return Lines(
        families=families,
        asked=asked,
        outcomes=np.array(outcomes, np.int64),
        found=packed(np.zeros((1, size), bool)),
        order=np.zeros(size, np.int64),
        count=0,
        firsts=np.zeros(size + 1, np.int64),
        parents=np.zeros(edges, np.int64),
        slopes=np.zeros(edges),
        roots=np.zeros((edges, size)),
        factor_weights=np.zeros(size),
        shifts=np.zeros(size),
        reach=np.zeros((2, size)),
        loadings=np.zeros((count, edges + 2 * size)),
        columns=0,
        noises=np.zeros((count, size + 1)),
        mean=np.zeros(count),
        own_error=np.zeros(count),
        acts=np.zeros(count, bool),
        root=np.zeros((count, done)),
        gaps=np.zeros(count),
    )


def evidence_of(
    lines: Lines, earlier: int, conditions: Floats, entries: Sequence[Entry] = ()
) -> Evidence:
    """Pack the experiments."""
    size = len(lines.order)
    listed = max((len(entry.parent_sets) for entry in entries), default=0)
    targets = np.zeros((len(entries), size), bool)
    parent_sets = np.ones((len(entries), listed, size), bool)  # a place left over matches no DAG
    tables = np.zeros((2, len(entries), listed + 2))
    for e, entry in enumerate(entries):
        targets[e, list(entry.targets)] = True
        for column, parents in enumerate(entry.parent_sets):
            parent_sets[e, column] = np.isin(range(size), parents)
        for when, log_likelihoods in enumerate((entry.before, entry.after)):
            *each, other_parents, no_effect = log_likelihoods
            tables[when, e] = other_parents
            tables[when, e, : len(each)] = each
            tables[when, e, -1] = no_effect
    return Evidence(
        lines=lines,
        earlier=earlier,
        conditions=conditions,
        targets=packed(targets),
        parent_sets=packed(parent_sets),
        tables=tables,
        share=1.0,
        members=np.zeros(size, np.int64),
        keys=np.zeros(_CACHED_LIKELIHOODS, np.uint64),
        weighed=np.zeros((_CACHED_LIKELIHOODS, 2)),
    )
