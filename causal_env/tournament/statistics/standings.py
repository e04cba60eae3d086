"""The leaderboard: means with intervals, and which ranks are really apart.

docs/statistics.md gives the method.
"""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from causal_env.errors import one_of
from causal_env.goals.measure import SCORE, Measure
from causal_env.tournament.statistics.measures import measures_in, paired_measure
from causal_env.tournament.statistics.paired import corrected, paired_tests
from causal_env.tournament.statistics.resampling import Resampling
from causal_env.tournament.statistics.sample import Sample, Study, episodes_of, numbers, samples
from causal_env.tournament.storage.columns import DIFFERENCE, ENDINGS, STANDING

Row = dict[str, Any]

_WHO = ["scenario", "variant", "agent"]
_RANKS = ["rank", "rank_best", "rank_worst"]


def leaderboard(
    episodes: Study,
    *,
    baseline: str | None = None,
    overall: bool = False,
    undecided_as_half: bool = False,
    confidence: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
) -> pd.DataFrame:
    """Summarize each agent in each variant of each scenario, best first, and then the references.

    An agent that failed over a tenth of its episodes comes last, with no rank: a failed episode
    can score more than an honest attempt. Models that were ``assisted`` by the belief are ranked
    among themselves, after the others.

    Parameters
    ----------
    baseline
        An agent to test each ranked one against. This adds the columns of `pairwise`, from
        ``difference`` to ``apart``.
    overall
        Give one table for the whole study instead, in which scenarios weigh equally. It holds the
        agents that played every variant.
    undecided_as_half
        Count an undecided edge as half recovered, as if oriented at random. The score is unchanged.

    Returns
    -------
    pandas.DataFrame
        Each measure with its ``_low`` and ``_high``, over the ``episodes`` that all agents
        share; ``played`` and ``failed`` count all of an agent's rows. ``rank`` orders the scores,
        and the paired tests allow any rank from ``rank_best`` to ``rank_worst``.

    Examples
    --------
    >>> import tempfile
    >>> from causal_env import run_tournament
    >>> with tempfile.TemporaryDirectory() as out:
    ...     results = run_tournament(["chordal"], ["prior", "bayes"], episodes=12, out=out)
    ...     table = leaderboard(results.episodes)
    >>> table[["agent", "rank", "rank_best", "rank_worst"]]
       agent  rank  rank_best  rank_worst
    0  bayes     1          1           1
    1  prior     2          2           2
    """
    episodes = episodes_of(episodes)
    resampling = Resampling(confidence, resamples, seed)
    if undecided_as_half:
        halves = numbers(episodes, "undecided") / 2
        episodes = episodes.assign(recovered=numbers(episodes, "recovered") + halves)
    measures, rows = measures_in(episodes), []
    for sample in samples(episodes, overall):
        rows += _standings(sample, measures, resampling)
    figures = [name + end for name in measures for end in ENDINGS]
    columns = [*_WHO, "reference", *STANDING, *figures, "assisted"]
    table = pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(_RANKS, "Int64"))
    if baseline is None:
        return table
    tests = pairwise(episodes, baseline=baseline, overall=overall, **vars(resampling))
    table = table.merge(tests.drop(columns="other"), how="left", on=_WHO)
    table.loc[table["agent"] == baseline, "difference"] = 0.0
    return table.assign(apart=table["apart"].eq(True))


def pairwise(
    episodes: Study,
    measure: str = "score",
    *,
    baseline: str | None = None,
    overall: bool = False,
    confidence: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
) -> pd.DataFrame:
    """Compare every two ranked agents on their shared worlds, or each of them with a `baseline`.

    A pair is compared on the worlds where both have a value of the measure.

    Returns
    -------
    pandas.DataFrame
        A row a pair, where ``difference`` is the lead of ``agent`` over ``other``, which is the
        baseline or else the one with the lower value. ``p`` is from the sign-flip test.
        ``p_adjusted`` is Holm's correction for all the pairs of that variant, and ``apart`` says
        whether it is at most ``1 - confidence``.
    """
    episodes = episodes_of(episodes)
    chosen = paired_measure(episodes, measure)
    if baseline is not None:
        one_of("baseline", str(baseline), episodes["agent"].unique())
    resampling = Resampling(confidence, resamples, seed)
    rows = [
        row
        for sample in samples(episodes, overall)
        for row in _differences(sample, chosen, baseline, resampling)
    ]
    numeric = dict.fromkeys(DIFFERENCE, float) | {"apart": bool}
    return pd.DataFrame(rows, columns=[*_WHO, "other", *DIFFERENCE]).astype(numeric)


def _differences(
    sample: Sample, measure: Measure, baseline: str | None, resampling: Resampling
) -> list[Row]:
    top, bottom = sample.ratio_sums(measure)
    counts, totals = bottom.sum(axis=0), top.sum(axis=0)
    valued = [a for a, row in enumerate(_records(sample)) if _is_ranked(row) and counts[a]]
    valued.sort(key=lambda a: -totals[a] / counts[a])
    pairs = list(combinations(valued, 2))
    if baseline is not None:
        bases = [a for a, name in enumerate(sample.agents) if name == baseline and counts[a]]
        pairs = [(a, base) for a in valued for base in bases if a != base]
    return corrected(paired_tests(sample, measure, pairs, resampling), resampling.confidence)


def fails_often(failed: int, played: int) -> bool:
    """Say whether an agent failed too many of its episodes to be ranked."""
    return 10 * failed > played


def _records(sample: Sample) -> list[Row]:
    """Say of each agent how much it played and failed, and whether it had more than the others."""
    played = sample.played
    agent = pd.Index(sample.agents).get_indexer(pd.Index(played["agent"]))
    failed = played["status"].ne("ok").to_numpy(bool)
    reference, assisted = numbers(played, "reference") == 1, numbers(played, "assisted") == 1
    return [
        {
            "scenario": sample.scenario,
            "variant": sample.variant,
            "agent": name,
            "episodes": int((sample.agent == a).sum()),
            "played": int((agent == a).sum()),
            "failed": int(failed[agent == a].sum()),
            "reference": bool(reference[agent == a].any()),
            "assisted": bool(assisted[agent == a].any()),
        }
        for a, name in enumerate(sample.agents)
    ]


def _is_ranked(row: Row) -> bool:
    is_unfit = row["reference"] or fails_often(row["failed"], row["played"])
    return row["episodes"] > 0 and not is_unfit


def _standings(sample: Sample, measures: dict[str, Measure], resampling: Resampling) -> list[Row]:
    sums = {name: sample.ratio_sums(measure) for name, measure in measures.items()}
    filled = [name for name, (_, bottom) in sums.items() if bottom.any() or name == "score"]
    tops = np.stack([sums[name][0] for name in filled], axis=2)
    bottoms = np.stack([sums[name][1] for name in filled], axis=2)
    estimates = resampling.ratio(tops, bottoms, sample.strata)
    rows = _records(sample)
    for a, row in enumerate(rows):
        for end, values in zip(ENDINGS, estimates, strict=True):
            row.update(zip((measure + end for measure in filled), values[a], strict=True))
    scores = {row["agent"]: np.round(row["score"], 12) for row in rows}
    pairs = _differences(sample, SCORE, None, resampling)
    wins = {(pair["agent"], pair["other"]) for pair in pairs if pair["apart"]}
    ranked = list(filter(_is_ranked, rows))
    for row in ranked:
        name = row["agent"]
        rivals = [other["agent"] for other in ranked if other["assisted"] == row["assisted"]]
        row["rank"] = 1 + sum(scores[rival] > scores[name] for rival in rivals)
        row["rank_best"] = 1 + sum((rival, name) in wins for rival in rivals)
        row["rank_worst"] = len(rivals) - sum((name, rival) in wins for rival in rivals)
    best_first = np.argsort([-score for score in scores.values()], kind="stable")
    return sorted((rows[a] for a in best_first), key=_section)


def _section(row: Row) -> tuple[bool, bool, bool]:
    return fails_often(row["failed"], row["played"]), row["reference"], row["assisted"]
