"""Paired tests: two agents are compared world by world, which cancels the luck of the draw."""

from typing import Any

import numpy as np

from causal_env.arrays import Floats
from causal_env.goals.measure import Measure
from causal_env.tournament.statistics.resampling import ROUNDING, Resampling
from causal_env.tournament.statistics.sample import Sample

Test = dict[str, Any]


def paired_tests(
    sample: Sample, measure: Measure, pairs: list[tuple[int, int]], resampling: Resampling
) -> list[Test]:
    """Test each pair's first agent against its second, in the episodes where both have a value.

    Each test has the columns of `pairwise` up to ``p``, both ``means``, and each unit's ``leads``.
    """
    if not pairs:
        return []
    sums = _paired_sums(sample, measure, pairs)
    first, second, bottom = sums
    # What only rounding could explain is no lead.
    leads = np.where(np.isclose(first, second, rtol=ROUNDING, atol=0), 0.0, first - second)
    difference, low, high = resampling.ratio(leads, bottom, sample.strata)
    p = resampling.sign_flip(leads)
    with np.errstate(divide="ignore", invalid="ignore"):
        means = sums[:2].sum(axis=1) / bottom.sum(axis=0)
    return [
        {
            "scenario": sample.scenario,
            "variant": sample.variant,
            "agent": sample.agents[a],
            "other": sample.agents[b],
            "difference": difference[i],
            "difference_low": low[i],
            "difference_high": high[i],
            "p": p[i],
            "means": means[:, i],
            "leads": leads[:, i].tobytes() if leads[:, i].any() else None,
        }
        for i, (a, b) in enumerate(pairs)
    ]


def _paired_sums(sample: Sample, measure: Measure, pairs: list[tuple[int, int]]) -> Floats:
    """Sum the two agents' numerators, and their denominator: three arrays of units by pairs."""
    tops, bottoms = sample.parts(measure) * sample.weight
    rows = [np.flatnonzero(sample.agent == a) for a in range(len(sample.agents))]
    sums = np.zeros((3, sum(sample.strata), len(pairs)))
    for i, (a, b) in enumerate(pairs):
        both = np.isfinite(tops[rows[a]] + tops[rows[b]])
        first, second = rows[a][both], rows[b][both]
        for side, values in enumerate((tops[first], tops[second], bottoms[first])):
            sums[side, :, i] = np.bincount(sample.unit[first], values, sum(sample.strata))
    return sums


def corrected(tests: list[Test], confidence: float) -> list[Test]:
    """Add ``p_adjusted`` and ``apart`` to the tests of one table, counting only real tests.

    Two agents that tie in every world can never be found apart, so their test needs no share of
    the level. And the very same leads, as twins have over a third agent, make one test.
    """
    distinct = {test["leads"]: test["p"] for test in tests if test["leads"]}
    adjusted = dict(zip(distinct, holm(np.array([*distinct.values()])).tolist(), strict=True))
    for test in tests:
        test["p_adjusted"] = adjusted.get(test.pop("leads"), 1.0)
        test["apart"] = test["p_adjusted"] <= 1 - confidence
    return tests


def holm(p: Floats) -> Floats:
    """Adjust p-values by Holm's step-down method.

    Examples
    --------
    >>> holm(np.array([0.04, 0.01, 0.03])).round(2)
    array([0.06, 0.03, 0.06])
    """
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
