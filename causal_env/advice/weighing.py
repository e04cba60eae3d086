"""Weigh the candidate graphs by the results, setting aside those that no graph explains.

Such results would still favour the least bad graph, and with false certainty.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from scipy import stats

from causal_env.advice.effects import IDENTIFIED_ABOVE
from causal_env.advice.quantities import in_units
from causal_env.agent import Result, Task
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.graphs.readings import Reading
from causal_env.inference.belief import Belief
from causal_env.inference.belief.reading_likelihood import ForecastLikelihood
from causal_env.inference.evidence import FALSE_ALARM_RATE, evidence_of_change
from causal_env.wording import some

MISFIT_RATE = 1e-4
"""How often a result should be found not to fit the true graph."""

_CHECK = (
    "Check the units, and whether an experiment changed anything else; if not, the graph is "
    "probably wrong."
)


class Weighed(NamedTuple):
    """The posterior, the targets whose results it leaves out, and why it does."""

    belief: Belief
    set_aside: set[int]
    warnings: list[str]


def weigh(task: Task, start: PartialDAG, results: Sequence[Result]) -> Weighed:
    """Believe the results that fit some candidate graph, alone and together."""
    targets = sorted({x for result in results for x in result.do})
    results_of = {x: [result for result in results if x in result.do] for x in targets}

    def without(left_out: Collection[int]) -> Belief:
        belief = Belief(task, start.copy(), confidence=IDENTIFIED_ABOVE)
        for result in (r for x in targets if x not in left_out for r in results_of[x]):
            belief.update(result)
        return belief

    def overruled(belief: Belief, left_out: Collection[int]) -> set[int]:
        return {x for x in targets if x not in left_out and _share(belief, x, fitting[x]) < 0.5}

    prior = without(targets)
    fitting = {x: _fitting_readings(prior, x, results_of[x]) for x in targets}
    set_aside = {x for x in targets if not fitting[x]}
    warnings = [_misfit(task, x, results_of[x]) for x in sorted(set_aside)]
    clashing: set[int] = set()
    while losers := overruled(belief := without(set_aside), set_aside):
        # Either side of a clash may be the wrong one, so the winners go too.
        trials = {x: set_aside | {x} for x in targets if x not in set_aside}
        clashing |= losers | {
            x for x, out in trials.items() if losers - overruled(without(out), out)
        }
        set_aside |= clashing
    if clashing:
        warnings.append(
            "Together, the results fit no candidate graph: those for "
            f"{some([task.names[x] for x in sorted(clashing)])} disagree with each other or with "
            f"the rest. They are set aside, and these effects are left unidentified. {_CHECK}"
        )
    return Weighed(belief, set_aside, warnings)


def reading_shares(belief: Belief, x: int) -> dict[Reading, float]:
    """Return the probability of each reading of any variable, the likeliest first."""
    if x not in belief.variables:
        return {belief.readings.in_dag(belief.readings.member, x): 1.0}
    return dict(sorted(belief.reading_probabilities(x).items(), key=lambda item: -item[1]))


def _share(belief: Belief, x: int, readings: Sequence[Reading]) -> float:
    return sum(share for r, share in reading_shares(belief, x).items() if r in readings)


def _fitting_readings(belief: Belief, x: int, results: Sequence[Result]) -> list[Reading]:
    """Return the readings of x that could well have given these results of setting it."""
    task, readings = belief.task, list(reading_shares(belief, x))
    if readings == [None] or not task.values_known:
        excess = (stats.chi2.isf(MISFIT_RATE, 2) - stats.chi2.isf(FALSE_ALARM_RATE, 2)) / 2
        changed = any(evidence_of_change(task, task.response, r.y) > excess for r in results)
        return [reading for reading in readings if reading is not None or not changed]
    likelihood = ForecastLikelihood(belief.estimator, x, readings)
    for result in results:
        likelihood.observe(result)
    width = len(belief.estimator.summarize(results[0].y))
    # A forecast is no better known than the observations' own spread.
    freedom = min(belief.estimator.degrees_of_freedom, len(task.data) / 2)
    limit = width * stats.f.isf(MISFIT_RATE, width, freedom)
    return [r for r, gap in zip(readings, likelihood.surprises, strict=True) if gap <= limit]


def _misfit(task: Task, x: int, results: Sequence[Result]) -> str:
    seen = " and ".join(
        in_units(task, result.y.mean())
        + f" (sd {in_units(task, result.y.std())})" * (len(result.y) > 1)
        + f" at {result.assigned[x].mean():.4g}" * task.values_known
        for result in results
    )
    return (
        f"The result of setting {task.names[x]} fits no candidate graph: none predicts a mean "
        f"{task.names[task.response]} of {seen}. It is set aside, and the effect of "
        f"{task.names[x]} is left unidentified. {_CHECK}"
    )
