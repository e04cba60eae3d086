"""Two studies side by side: paired differences between their agents, on the worlds they share."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

import pandas as pd

from causal_env.errors import InputError
from causal_env.goals.measure import Measure
from causal_env.lab.scenario import Rules, Weights
from causal_env.tournament.statistics.measures import paired_measure
from causal_env.tournament.statistics.paired import Test, corrected, paired_tests
from causal_env.tournament.statistics.resampling import Resampling
from causal_env.tournament.statistics.sample import check_results, samples
from causal_env.tournament.storage.columns import DIFFERENCE
from causal_env.tournament.storage.configuration import Config, variants_of
from causal_env.tournament.storage.results import StoredResults
from causal_env.tournament.storage.resuming import described_changes
from causal_env.tournament.storage.world_ids import worlds_of
from causal_env.wording import some

_COLUMNS = [
    *("scenario", "variant_a", "variant_b", "agent_a", "agent_b", "worlds", "failed_a", "failed_b"),
    *("a", "b", *DIFFERENCE, "changes"),
]


def compare(
    a: StoredResults,
    b: StoredResults,
    measure: str = "score",
    *,
    confidence: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
) -> pd.DataFrame:
    """Compare the agents of two studies, world by world, or say why they share no world.

    An agent meets the one of its name. Those that only one study has meet those that only the other
    has, as after a renaming, and are otherwise left out.

    Returns
    -------
    pandas.DataFrame
        A row a pair. ``a`` and ``b`` are its means on the shared ``worlds``, and ``difference`` is
        ``b - a``. The tests are those of `pairwise`, corrected for the pairs of one variant.
        ``changes`` says how the lab's rules or the score differ between the studies.

    Notes
    -----
    Worlds are shared if their seed, scenario name, ``[world]`` table and episode agree. Variants
    are paired by name or, failing that, by their rules, or else all with all. A metric is compared
    only if its code is the same in both studies.

    Examples
    --------
    >>> import tempfile
    >>> from causal_env import run_tournament
    >>> with tempfile.TemporaryDirectory() as out:
    ...     study = run_tournament("line", ["aci"], episodes=3, workers=1, out=out)
    ...     compare(study, study)[["agent_a", "agent_b", "worlds", "difference"]]
      agent_a agent_b  worlds  difference
    0     aci     aci       3         0.0
    """
    resampling = Resampling(confidence, resamples, seed)
    for study in (a, b):
        check_results(study)
        if study.outcomes.empty:
            raise InputError(f"{study.folder}: no episode has been played here")
        chosen = paired_measure(study.outcomes, measure)
    if a.config.get("metrics", {}).get(measure) != b.config.get("metrics", {}).get(measure):
        raise InputError(
            f"the two studies computed the metric {measure!r} with different code; play one again "
            "with the other's"
        )
    matched = list(_matching_variants(a, b))
    if not matched:
        raise InputError(
            f"these studies share no world: one played {_played(a)}, and the other {_played(b)}. "
            "The seed, the scenario's name and its [world] must agree; for worlds in Python, so "
            "must what they import or read, and the release that played them"
        )
    rows = []
    for one, other in matched:
        table = list(_differences(_by_agent(a, one), _by_agent(b, other), chosen, resampling))
        place = {
            "scenario": one["scenario"],
            "variant_a": one["variant"],
            "variant_b": other["variant"],
            "changes": "; ".join(described_changes(_rules(one), _rules(other), {})),
        }
        rows += [test | place for test in corrected(table, confidence)]
    if not rows:
        raise InputError(f"in no world do both studies have a value of {measure!r}")
    return pd.DataFrame(rows, columns=_COLUMNS)


def _matching_variants(a: StoredResults, b: StoredResults) -> Iterator[tuple[Config, Config]]:
    """Among variants with the same worlds, pair those of one name, else those of the same rules."""
    worlds_a, worlds_b = worlds_of(a.config), worlds_of(b.config)
    pairs = list(product(variants_of(a.config).items(), variants_of(b.config).items()))
    for name in a.config["scenarios"]:
        alike = [
            (one, other)
            for (in_a, one), (in_b, other) in pairs
            if one["scenario"] == name and worlds_a[in_a] == worlds_b[in_b]
        ]
        yield from (
            [(one, other) for one, other in alike if one["variant"] == other["variant"]]
            or [(one, other) for one, other in alike if _rules(one) == _rules(other)]
            or alike
        )


def _rules(variant: Config) -> dict[str, Any]:
    """Return the lab's rules and the score, with the defaults of keys that a release has added."""
    settings = variant["settings"]
    usual = "identify" if settings["lab"]["start"] == "diagram" else "orient"
    unused = set() if settings["lab"]["start"] == "learned" else {"learner"}
    return {
        "goal": settings.get("goal", usual),
        "lab": Rules.model_validate(settings["lab"]).model_dump(exclude=unused),
        "score": Weights.model_validate(settings["score"]).model_dump(),
    }


def _played(study: StoredResults) -> str:
    return f"{some(list(study.config['scenarios']))} with seed {study.config['seed']}"


def _by_agent(study: StoredResults, variant: Config) -> dict[str, pd.DataFrame]:
    rows = study.outcomes
    rows = rows[(rows["scenario"] == variant["scenario"]) & (rows["variant"] == variant["variant"])]
    return {str(agent): own for agent, own in rows.groupby("agent", observed=True)}


def _differences(
    a: dict[str, pd.DataFrame], b: dict[str, pd.DataFrame], measure: Measure, resampling: Resampling
) -> Iterator[Test]:
    only_a, only_b = [name for name in a if name not in b], [name for name in b if name not in a]
    namesakes = [(name, name) for name in a if name in b]
    for first, second in [*namesakes, *product(only_a, only_b)]:
        shared = set(a[first]["episode"]) & set(b[second]["episode"])
        in_a, in_b = (rows[rows["episode"].isin(shared)] for rows in (a[first], b[second]))
        both = pd.concat([in_a.assign(agent="a"), in_b.assign(agent="b")], ignore_index=True)
        for sample in samples(both.assign(variant="")):
            [test] = paired_tests(sample, measure, [(1, 0)], resampling)
            if not math.isnan(test["difference"]):
                test["b"], test["a"] = test["means"]
                test["failed_a"] = int(in_a["status"].ne("ok").sum())
                test["failed_b"] = int(in_b["status"].ne("ok").sum())
                yield test | {"agent_a": first, "agent_b": second, "worlds": len(shared)}
