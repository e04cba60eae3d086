"""Compare a plan of experiments with other ways to choose as many.

All are measured on the same hypotheses, by the nats that their results should tell. A plan can beat
the best single experiments only as far as those answer the same questions, which small and noisy
ones hardly do. So the best of all sets is given too, as the most that any plan could reach.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy.special import softmax, xlogy
from scipy.stats import sem

from benchmarks.rough_labs import RoughLab
from causal_env import advise, load_scenario, set_up
from causal_env.agent import Experiment
from causal_env.agents.bayes import Bayes
from causal_env.arrays import Floats
from causal_env.inference.belief import Belief
from causal_env.inference.belief.imagining import imagined
from causal_env.inference.models.forecasts import Forecasts

_SIZE, _PLAYS, _MOST_IN_SETS = 4, 48, 10
_OTHER_WAYS = "one by one", "the best singles", "the best set"


def plans(count: int = 30, seed: int = 0) -> None:
    """Print a plan's information as a share of each other way's, in two kinds of lab."""
    kinds = {"rough, no graph": _rough, "30 variables, a graph, 200 samples": _large}
    for label, lab in kinds.items():
        rng = np.random.default_rng(seed)
        rows = [_compared(lab(seed, number), rng) for number in range(count)]
        planned, *others = np.array([row for row in rows if row is not None]).T
        shares = [
            f"{planned.mean() / each.mean():.1%} ± {sem(planned - each) / each.mean():.1%} of {way}"
            for way, each in zip(_OTHER_WAYS, others, strict=True)
        ]
        print(f"{label}, in {len(planned)} labs: {', '.join(shares)}", flush=True)


def _rough(seed: int, number: int) -> dict[str, Any]:
    lab = RoughLab("clean", seed, number)
    return {"data": lab.observations(), "response": lab.names[lab.response], "samples": lab.samples}


def _large(seed: int, number: int) -> dict[str, Any]:
    setup = set_up(load_scenario("standard"), seed, number)
    names = setup.task.names
    return {
        "data": pd.DataFrame(setup.task.data[:1000], columns=list(names)),
        "response": names[setup.task.response],
        "graph": nx.relabel_nodes(setup.start.to_networkx(), dict(enumerate(names))),
        "samples": 200,
    }


def _compared(lab: dict[str, Any], rng: np.random.Generator) -> Floats | None:
    """Return the nats of each way, unless the lab leaves no choice among its variables."""
    beliefs: list[Belief] = []

    class Lending(Bayes):
        def choose(self, budget: float) -> Experiment | None:
            beliefs.append(self.inference)
            return super().choose(budget)

    advice = advise(**lab, agent=Lending, plan=_SIZE)
    belief = beliefs[0]
    offers = sorted(belief.offers(np.inf), key=lambda offer: offer.information)
    best = {belief.task.names[offer.experiment.targets[0]]: offer.experiment for offer in offers}
    if len(best) <= _SIZE or not advice.plan:
        return None
    forecasts = belief.posterior.outlook([], list(best.values())).forecasts
    by_name = dict(zip(best, forecasts, strict=True))
    planned = [by_name[each.target] for each in advice.plan]
    ranked = sorted(forecasts, key=lambda each: -imagined(each, 1024).information)
    best_set = max(combinations(ranked[:_MOST_IN_SETS], _SIZE), key=lambda s: _together(s, 512))
    one_by_one = np.mean([_one_by_one(forecasts, rng) for _ in range(_PLAYS)])
    return np.array(
        [_together(planned), one_by_one, _together(ranked[:_SIZE]), _together(best_set)]
    )


def _together(forecasts: Sequence[Forecasts], results: int = 4096) -> float:
    means, variances = zip(*forecasts, strict=True)
    return imagined(Forecasts(np.hstack(means), np.hstack(variances)), results).information


def _one_by_one(forecasts: list[Forecasts], rng: np.random.Generator) -> float:
    """Draw a true hypothesis, and choose each experiment after the results of those before it."""
    count = len(forecasts[0].means)
    truth, logs = rng.integers(count), np.zeros(count)
    for _ in range(_SIZE):
        likely = np.searchsorted(softmax(logs).cumsum(), (np.arange(128) + 0.5) / 128)
        means, variances = max(
            forecasts,
            key=lambda f: (
                imagined(Forecasts(f.means[likely], f.variances[likely]), 128).information
            ),
        )
        result = rng.normal(means[truth], np.sqrt(variances[truth]))
        logs -= ((result - means) ** 2 / variances + np.log(variances)).sum(axis=1) / 2
    weights = softmax(logs)
    return float(xlogy(weights, count * weights).sum())
