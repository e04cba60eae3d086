"""A posterior over all hypotheses, kept as a population of them, which experiments can correct."""

import copy
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from causal_env.agent import Choice, Experiment, Result
from causal_env.arrays import Bools, Floats, Integers
from causal_env.graphs.partial_dag import Edge, PartialDAG
from causal_env.graphs.readings import Reading
from causal_env.graphs.weighted_class import entropy
from causal_env.inference.belief.hypothesis import Hypothesis
from causal_env.inference.belief.imagining import Singles, imagined
from causal_env.inference.belief.posterior import Mixture, Offer, Posterior
from causal_env.inference.models.forecasts import Outlook, Setting
from causal_env.inference.models.full_readout import forecast_readouts
from causal_env.inference.models.model import LabModel
from causal_env.inference.sampler.families import FACTOR_SD, LEAST_FACTOR
from causal_env.inference.sampler.population import Population
from causal_env.inference.sampler.prior import GraphPrior
from causal_env.inference.sampler.sampler import bridged

_COMPARED, _IMAGINED = 256, 128
"""How many DAGs an appraisal compares, and for how many of them it imagines a result."""
_COMPARED_FOR_GAINS = 512
"""More, since an unlikely DAG can hold a large gain."""
_EDGES_PER_DOUBT = 2.0
"""An even chance between two directions is a doubt of one half, and costs a whole edge."""
_STAKES_IF_GIVEN = 2.5
"""A doubtful arrow of the start is dear to keep and dear to drop, so doubt about it costs more."""
_ODDS_TO_KEEP = 3.0
"""A learned start's arrows were picked for fitting these very observations, so they need a lead."""
_LEAST_LISTED = 0.001
_LEAST_TELLING, _LEAST_IN_FOCUS = 0.01, 0.05
"""How likely to cause Y a variable must be for an offer, and for the sampler's full attention."""
_LEAST_UNSETTLED = 0.01
_SURELY_JOINED = 0.99
_SIZEABLE_FACTOR, _SIZEABLE_ERROR, _FEW_ROWS = 0.4, 0.1, 150


class _Pairs(NamedTuple):
    """The pairs of variables that some DAG joins, as the score sees them.

    Arrays have some of these axes, in this order: the two directions, the DAGs and the pairs.

    Attributes
    ----------
    ends
        The variable that the arrow leaves.
    given
        Whether the start has the arrow.
    arrows, counted
        Whether the DAG has the arrow, and whether it counts in the score there.
    needless
        Whether any edge between the two would be spurious in the DAG.
    weights
        Each DAG's weight, since an edge is a larger share of the score where few are open.
    """

    ends: Integers
    given: Bools
    arrows: Bools
    counted: Bools
    needless: Bools
    weights: Singles


class SampledPosterior(Posterior):
    """Answers every question by counting hypotheses.

    Parameters
    ----------
    start
        The starting graph, whose right arrows earn nothing in the score.
    """

    def __init__(
        self, prior: GraphPrior, model: LabModel, population: Population, start: PartialDAG
    ) -> None:
        self.prior, self.model, self.population = prior, model, population
        marks = start.to_matrix().astype(bool)
        self._given, self._response = marks & ~marks.T, model.task.response
        self._results: tuple[Result, ...] = ()

    @property
    def variables(self) -> list[int]:
        task = self.model.task
        telling = self._scored(self.population).mean(axis=0) > _LEAST_TELLING
        telling |= task.readout == "all"
        telling[task.response] = task.whole_graph
        return list(np.flatnonzero(telling).tolist())

    def learn(self, *results: Result) -> Self:
        self._results += results
        self.model = self.model.after(results, self.population)
        rng = np.random.default_rng(len(self._results))
        focus = self._scored(self.population).mean(axis=0) > _LEAST_IN_FOCUS
        for result in results:
            focus[list(result.do)] = True
            focus |= result.data is not None
        bridge, news = self.model.likelihood, len(results)
        self.population = bridged(self.population, self.prior, focus, bridge, 0.0, news, rng)
        return self

    def claim(self, graph: PartialDAG, confidence: float) -> None:
        """Give each pair the direction, or the absence, with the most points to expect."""
        pairs = self._pairs(self.population)
        right = np.einsum("d,wdp->wp", pairs.weights, pairs.counted)
        wrong = right[::-1] + np.einsum("d,dp->p", pairs.weights, pairs.needless)
        odds = confidence / (1 - confidence)
        points = right * np.where(pairs.given, odds / _ODDS_TO_KEEP, 1) - odds * wrong
        # Where the score is indifferent, the claim is whatever is likely.
        likely = pairs.arrows.mean(axis=1)
        points += 1e-6 * (likely - confidence)
        claimed = (points > 0) & (points > points[::-1])
        joined = (likely.sum(axis=0) > _SURELY_JOINED) & ~claimed.any(axis=0)
        marks = np.zeros_like(self._given)
        marks[pairs.ends, pairs.ends[::-1]] = claimed | joined
        graph.assign(PartialDAG.from_matrix(marks))

    def edge_probabilities(self) -> dict[Edge, float]:
        shares = self.population.arrow_shares
        listed = np.argwhere(np.maximum(shares, shares.T) >= _LEAST_LISTED).tolist()
        return {(a, b): float(shares[a, b]) for a, b in listed}

    def confounding_probabilities(self) -> dict[Edge, float]:
        shares = np.triu(self.population.hidden_shares)
        return {(a, b): float(shares[a, b]) for a, b in np.argwhere(shares).tolist()}

    def spoiling_probabilities(self) -> dict[str, float]:
        versions = [self.model.doubts.versions[place] for place in self.population.versions]
        weights = LEAST_FACTOR + FACTOR_SD * self.population.factors[:, :1]
        sizeable = {
            "factor": (weights > _SIZEABLE_FACTOR).any(axis=1),
            "error": [version.error >= _SIZEABLE_ERROR for version in versions],
            "misfit": [version.most_rows <= _FEW_ROWS for version in versions],
        }
        return {fault: float(np.mean(marks)) for fault, marks in sizeable.items()}

    def hypotheses(self) -> list[Hypothesis]:
        population = self.population
        alike: dict[tuple[bytes, ...], list[int]] = {}
        for p in range(len(population)):
            parts = population.dags[p], population.hidden[p], population.conditions[p]
            alike.setdefault(tuple(part.tobytes() for part in parts), []).append(p)
        return [
            Hypothesis(len(places) / len(population), self.model, population[np.array(places[:1])])
            for places in sorted(alike.values(), key=len, reverse=True)
        ]

    def reading_probabilities(self, x: int) -> dict[Reading, float]:
        counts = self.population.parent_sets(x, self._response)
        shares: dict[Reading, float] = {r: n / len(self.population) for r, n in counts.items()}
        none = 1 - sum(counts.values()) / len(self.population)
        return shares | ({None: none} if none else {})

    def expected_open_edges(self) -> float:
        pairs = self._pairs(self.population)
        return np.count_nonzero(pairs.counted & ~pairs.given[:, None]) / len(self.population)

    def doubt(self, x: int) -> float:
        return entropy(np.array(list(self.reading_probabilities(x).values())))

    def condition_shares(self, count: int) -> Floats:
        return np.bincount(self.population.conditions, minlength=count) / len(self.population)

    def appraise(self, experiments: Sequence[Experiment]) -> list[Offer]:
        some = self.population.spread(min(_COMPARED, len(self.population)))
        pairs = self._pairs(some)
        states = np.array([*pairs.counted, pairs.needless])
        stakes = np.where(pairs.given.any(axis=0), np.float32(_STAKES_IF_GIVEN), 1)
        doubtful = _unsettled(states.mean(axis=1)) > _LEAST_UNSETTLED
        states = states[:, :, doubtful] * pairs.weights[:, None] * stakes[doubtful]
        states = np.ascontiguousarray(states * len(some))
        if self.model.task.readout == "all":
            forecasts = forecast_readouts(self.model, some, experiments, self._samples_so_far())
        else:
            forecasts = self.model.forecast(some, experiments)
        offers = []
        for experiment, forecast in zip(experiments, forecasts, strict=True):
            _, posteriors, information = imagined(forecast, _IMAGINED)
            after = posteriors @ states
            before = _unsettled(after.mean(axis=1)).sum()
            # Any reweighing of a finite sample seems to settle this share of every doubt.
            by_chance = np.vdot(posteriors, posteriors) / _IMAGINED - 1 / len(some)
            settled = before * (1 - by_chance) - _unsettled(after).sum() / _IMAGINED
            edges_per_nat = _EDGES_PER_DOUBT * float(settled) / max(information, 1e-9)
            offers.append(Offer(experiment, information, edges_per_nat))
        return offers

    def slopes(self) -> dict[int, Mixture]:
        means, sds = self.model.slopes(self.population)
        causes = (x for x in range(means.shape[1]) if x != self._response)
        return {x: Mixture(means[:, x], sds[:, x], np.ones(len(means))) for x in causes}

    @property
    def straight(self) -> bool:
        return self.model.straight

    def shifts(self, settings: Sequence[Setting]) -> list[Mixture]:
        means, sds = self.model.shifts(self.population, settings)
        return [Mixture(m, s, np.ones(len(means))) for m, s in zip(means.T, sds.T, strict=True)]

    def outlook(self, settings: Sequence[Setting], experiments: Sequence[Experiment]) -> Outlook:
        some = self.population.spread(_COMPARED_FOR_GAINS)
        outlook = self.model.outlook(some, settings, experiments)
        if self.model.task.readout != "all" or not experiments:
            return outlook
        of_all = forecast_readouts(self.model, some, experiments, self._samples_so_far())
        pairs = zip(outlook.forecasts, of_all, strict=True)
        return outlook._replace(forecasts=[of_y.followed_by(others) for of_y, others in pairs])

    def copy(self) -> Self:
        return copy.copy(self)

    def sample_graph(self, rng: np.random.Generator) -> PartialDAG:
        one = self.population[rng.integers(len(self.population), size=1)]
        return PartialDAG.from_matrix(one.arrows[0])

    def typical_graph(self) -> PartialDAG:
        """Return the DAG that differs from the others in the fewest edges and arrows."""
        shares = self.population.arrow_shares
        agreement, ever = (shares - 0.5) + (shares + shares.T - 0.5), np.nonzero(shares)
        totals = (self.population.has_arrows(*ever) * agreement[ever]).sum(axis=1)
        return PartialDAG.from_matrix(self.population[totals.argmax(keepdims=True)].arrows[0])

    def simulate(self, experiment: Choice, rng: np.random.Generator) -> Result:
        one = self.population[rng.integers(len(self.population), size=1)]
        return Hypothesis(1.0, self.model, one).simulate(experiment, rng)

    def _samples_so_far(self) -> Counter[int]:
        counts: Counter[int] = Counter()
        for result in self._results:
            counts.update(dict.fromkeys(result.do, len(result.y)))
        return counts

    def _scored(self, population: Population) -> Bools:
        """Mark the variables whose arrows count in the score, under each hypothesis."""
        if self.model.task.whole_graph:
            return np.ones((len(population), population.size), bool)
        return population.ancestors(self._response)

    def _pairs(self, population: Population) -> _Pairs:
        shares = population.arrow_shares
        ends = np.array(np.nonzero(np.triu(shares + shares.T)))
        arrows = population.has_arrows(ends, ends[::-1]).swapaxes(0, 1)
        causes = self._scored(population)[:, ends].swapaxes(0, 1)
        given, counted = self._given[ends, ends[::-1]], arrows & causes
        needless = (causes[0] | causes[1]) & ~(arrows[0] | arrows[1])
        weights = 1 / np.maximum((counted & ~given[:, None]).sum(axis=(0, 2)), 1)
        weights = (weights / weights.sum()).astype(np.float32)
        return _Pairs(ends, given, arrows, counted, needless, weights)


def _unsettled(shares: Singles) -> Singles:
    """Measure the doubt about pairs, from the chances that each counts one way, the other, or not.

    It is a smooth stand-in for the points that the best claim still misses, so that half an answer
    has some worth. Doubt about whether a sure edge counts is no loss, and adds nothing.
    """
    one_way, other_way, absent = shares
    joined = one_way + other_way
    return np.asarray((2 * one_way * other_way + absent * joined) / (joined + absent + 1e-9))
