"""One of a belief's hypotheses, as a policy sees it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from causal_env.agent import Choice, Experiment, Result
from causal_env.arrays import Floats, frozen
from causal_env.graphs.partial_dag import Edge, PartialDAG
from causal_env.inference.models.conditions import Conditions
from causal_env.inference.models.full_readout import imagine_all
from causal_env.inference.models.model import LabModel
from causal_env.inference.sampler.population import Population

if TYPE_CHECKING:
    import networkx as nx

_DRAWS = 2000


class Outcome(NamedTuple):
    """The mean and sd of one sample of Y. Under a full readout, arrays with each variable's."""

    mean: float | Floats
    sd: float | Floats


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """A DAG, its hidden causes, and what is wrong with the lab.

    Attributes
    ----------
    weight
        Its probability.
    """

    weight: float
    _model: LabModel = field(repr=False)
    _one: Population = field(repr=False)

    @cached_property
    def graph(self) -> "nx.DiGraph[int]":
        """The DAG, whose nodes are the positions."""
        return PartialDAG.from_matrix(self._one.arrows[0]).to_networkx()

    @property
    def confounded(self) -> list[Edge]:
        """The pairs that share a hidden cause."""
        return [(a, b) for a, b in np.argwhere(np.triu(self._one.hidden_shares)).tolist()]

    @property
    def conditions(self) -> Conditions:
        """The lab's offsets and doses."""
        return self._model.doubts.conditions[int(self._one.conditions[0])]

    def forecast(self, experiment: Choice) -> Outcome:
        """Say what a sample of an experiment should show, if the targets reach their values."""
        model, task = self._model, self._model.task
        asked = Experiment(Experiment.of(experiment).checked(task).do, _DRAWS)
        rng = np.random.default_rng(0)
        assigned = asked.assign(task, lambda v: rng)
        samples = imagine_all(model, self._one, assigned, rng)
        means, sds = samples.mean(axis=0), samples.std(axis=0)
        if task.readout == "all":
            return Outcome(means, sds)
        return Outcome(float(means[task.response]), float(sds[task.response]))

    def simulate(self, experiment: Choice, rng: np.random.Generator) -> Result:
        """Draw a result of an experiment."""
        model, task = self._model, self._model.task
        checked = Experiment.of(experiment).checked(task)
        assigned = {v: frozen(values) for v, values in checked.assign(task, lambda v: rng).items()}
        if task.readout != "all":
            return Result(checked.do, frozen(model.imagine(self._one, assigned, rng)), assigned)
        data = frozen(imagine_all(model, self._one, assigned, rng))
        return Result(checked.do, frozen(data[:, task.response]), assigned, data)
