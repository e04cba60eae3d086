"""The exact posterior over one equivalence class, from the whole distribution of Y's samples.

Every member starts equally likely. An experiment on X reweighs them by X's reading alone, so the
posterior is exact however large the class: see `causal_env.graphs.orientations`.
"""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Self

import numpy as np

from causal_env.agent import RANDOMIZE, Choice, Experiment, Result, Task, Value, Varied
from causal_env.arrays import frozen
from causal_env.graphs.orientations import sample_member
from causal_env.graphs.partial_dag import Edge, PartialDAG
from causal_env.graphs.readings import Reading, Readings, relevant_components
from causal_env.graphs.weighted_class import WeightedComponent
from causal_env.inference.belief.posterior import Mixture, Offer, Posterior
from causal_env.inference.estimators.base import Estimator
from causal_env.inference.models.forecasts import Outlook, Setting
from causal_env.inference.models.reading_likelihood import Prospect, likelihood_type

if TYPE_CHECKING:
    from causal_env.inference.belief.hypothesis import Hypothesis

_NEGLIGIBLE = 1e-4


class ClassPosterior(Posterior):
    """Trusts the starting graph, and the observations' conditions.

    Parameters
    ----------
    sampled
        Gives the same prior as a population. It takes over at the first experiment with several
        targets, whose likelihood is no product over the variables.
    """

    def __init__(
        self,
        start: PartialDAG,
        readings: Readings,
        estimator: Estimator,
        sampled: Callable[[], Posterior],
    ) -> None:
        self._start, self._claim, self._readings = start, start, readings
        self._task, self._estimator, self._sampled = estimator.task, estimator, sampled
        self._results: tuple[Result, ...] = ()
        self._twin: tuple[Posterior, int] | None = None
        self._components = [
            WeightedComponent(start, part, readings)
            for part in relevant_components(start, readings.response)
        ]
        self._home = {x: component for component in self._components for x in component.readings}
        self._likelihoods = {
            x: likelihood_type(self._task)(estimator, x, component.readings[x])
            for x, component in self._home.items()
            if len(component.readings[x]) > 1
        }
        self._probabilities: dict[Edge, float] = {}
        for component in self._components:
            self._probabilities.update(component.edge_probabilities())
        self._unclaimed = list(self._probabilities)

    @property
    def variables(self) -> list[int]:
        return list(self._likelihoods)

    def learn(self, *results: Result) -> Posterior:
        if any(len(result.do) > 1 for result in results):
            return self._as_sampled().copy().learn(*results)
        self._results += results
        for result in results:
            for x in result.do.keys() & self._likelihoods.keys():
                self._reweigh(x, result)
        return self

    def claim(self, graph: PartialDAG, confidence: float) -> None:
        for a, b in self._unclaimed:
            if self._probabilities[a, b] > confidence:
                graph.add(a, b)
            elif self._probabilities[b, a] <= confidence:
                graph.add(a, b, directed=False)
        self._claim, self._unclaimed = graph, []

    def edge_probabilities(self) -> dict[Edge, float]:
        return dict(self._probabilities)

    def hypotheses(self) -> "list[Hypothesis]":
        return self._as_sampled().hypotheses()

    def reading_probabilities(self, x: int) -> dict[Reading, float]:
        if x not in self._home:
            return {self._readings.in_dag(self._readings.member, x): 1.0}
        component = self._home[x]
        return dict(
            zip(component.readings[x], component.reading_probabilities(x).tolist(), strict=True)
        )

    def expected_open_edges(self) -> float:
        return sum(component.expected_ancestor_edges() for component in self._components)

    def doubt(self, x: int) -> float:
        return self._home[x].doubt(x) if x in self._home else 0.0

    def most_at_stake(self, x: int) -> float:
        return self.doubt(x) * self._stakes(x)

    def appraise(self, experiments: Sequence[Experiment]) -> list[Offer]:
        if any(len(experiment.do) > 1 for experiment in experiments):
            informations = [offer.information for offer in self._as_sampled().appraise(experiments)]
        else:
            informations = self._informations(experiments)
        return [
            Offer(experiment, information, max(map(self._stakes, experiment.do)))
            for experiment, information in zip(experiments, informations, strict=True)
        ]

    def slopes(self) -> dict[int, Mixture]:
        causes = (x for x in range(self._start.size) if x != self._task.response)
        return {x: self._mixture(x, self._estimator.slope) for x in causes}

    @property
    def straight(self) -> bool:
        return self._estimator.straight

    def shifts(self, settings: Sequence[Setting]) -> list[Mixture]:
        if any(len(do) > 1 for do in settings):
            return self._as_sampled().shifts(settings)
        shift = self._estimator.shift
        return [self._mixture(x, partial(shift, value=v)) for do in settings for x, v in do.items()]

    def outlook(self, settings: Sequence[Setting], experiments: Sequence[Experiment]) -> Outlook:
        return self._as_sampled().outlook(settings, experiments)

    def copy(self) -> Self:
        twin, copies = copy.copy(self), {id(each): copy.copy(each) for each in self._components}
        twin._components = list(copies.values())
        twin._home = {x: copies[id(component)] for x, component in self._home.items()}
        twin._likelihoods = {x: copy.copy(each) for x, each in self._likelihoods.items()}
        twin._probabilities, twin._unclaimed = dict(self._probabilities), []
        return twin

    def sample_graph(self, rng: np.random.Generator) -> PartialDAG:
        graph = self._start.copy()
        for component in self._components:
            component.orient([graph], rng)
        return sample_member(graph, rng)

    def simulate(self, experiment: Choice, rng: np.random.Generator) -> Result:
        checked = Experiment.of(experiment).checked(self._task)
        if len(checked.do) > 1:
            return self._as_sampled().simulate(checked, rng)
        ((x, values),) = checked.assign(self._task, lambda v: rng).items()
        readings, shares = zip(*self.reading_probabilities(x).items(), strict=True)
        reading = readings[rng.choice(len(shares), p=np.divide(shares, sum(shares)))]
        y = self._estimator.imagine(x, reading, values, rng)
        return Result(checked.do, frozen(y), {x: frozen(values)})

    def _reweigh(self, x: int, result: Result) -> None:
        likelihood, component = self._likelihoods[x], self._home[x]
        likelihood.observe(result)
        component.weigh(x, likelihood.log_likelihoods)
        moved = component.edge_probabilities()
        self._probabilities.update(moved)
        self._unclaimed += moved

    def _mixture(self, x: int, estimate: Callable[..., tuple[float, float]]) -> Mixture:
        """Mix an estimate and its standard error over x's readings."""
        shares = {r: p for r, p in self.reading_probabilities(x).items() if p > _NEGLIGIBLE}
        results = [result for result in self._results if x in result.do]
        means, sds = np.array([estimate(x, reading, results=results) for reading in shares]).T
        return Mixture(means, sds, np.array(list(shares.values())))

    def _informations(self, experiments: Sequence[Experiment]) -> list[float]:
        """Take values that vary as the better end, which they resemble."""
        task, prospects, places = self._task, [], []
        for place, experiment in enumerate(experiments):
            ((x, value),) = experiment.do.items()
            if likelihood := self._likelihoods.get(x):
                shares = self._home[x].reading_probabilities(x)
                count = experiment.sample_count(task)
                for v in _typical_values(task, x, value):
                    prospects.append(Prospect(likelihood, shares, v, count))
                    places.append(place)
        informations = [0.0] * len(experiments)
        for place, nats in zip(places, likelihood_type(task).informations(prospects), strict=True):
            informations[place] = max(informations[place], nats)
        return informations

    def _stakes(self, x: int) -> float:
        """Return how much more a nat is worth at x, where it may settle many edges at once."""
        return max(1.0, self._claim.sibling_count(x) / 2)

    def _as_sampled(self) -> Posterior:
        """Return a sampled posterior that has seen the same results."""
        twin, seen = self._twin or (self._sampled(), 0)
        for result in self._results[seen:]:
            twin = twin.copy().learn(result)
        self._twin = twin, len(self._results)
        return twin


def _typical_values(task: Task, x: int, value: Value) -> list[float]:
    """Return a fixed value itself, or the ends that stand for a value that varies."""
    if not isinstance(value, Varied):
        return [value]
    scale = 3**-0.5 if value is RANDOMIZE and not task.discrete else 1
    centre = task.means[x] * (1 - scale)  # uniform values are that much nearer the mean
    return [centre + scale * v for v in task.values[x]]
