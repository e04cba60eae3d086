"""The linear model of a diagram, whose hidden confounders correlate the variables' noise.

A sample is ``noise @ inv(I - weights)``. The parameters are a weight for each directed edge, a
noise covariance for each bidirected one, and half of each noise variance, so that the noise's
covariance matrix is ``halves + halves.T``. Arrays have a first axis of parameter vectors.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from causal_env.arrays import Floats, Integers
from causal_env.errors import LimitError
from causal_env.graphs.diagram import Diagram

MAX_PARAMETERS = 400


def check_parameters(count: int) -> None:
    """Refuse a diagram with too many variables and edges."""
    if count > MAX_PARAMETERS:
        raise LimitError(
            f"a linear model is fitted to at most {MAX_PARAMETERS} variables and edges in all, "
            f"and this diagram has {count:,}"
        )


class PathModel:
    """Says where each parameter belongs, in a diagram whose nodes are the positions.

    Examples
    --------
    With x → m → y, the effect of x on y is the product of the two weights.

    >>> chain = PathModel(Diagram(range(3), [(0, 1), (1, 2)]), response=2)
    >>> chain.at(np.array([[2, 3, 0.5, 0.5, 0.5]])).predict([0]).slopes
    array([[6.]])
    """

    def __init__(self, diagram: Diagram, response: int) -> None:
        self.size, self.response = len(diagram.nodes), response
        places = [*diagram.directed, *diagram.bidirected, *((v, v) for v in diagram.nodes)]
        check_parameters(len(places))
        self.count = len(places)
        self.rows, self.columns = np.array(places).T
        self.is_weight = np.arange(self.count) < len(diagram.directed)
        self.is_variance = self.rows == self.columns

    def pack(self, weights: Floats, noise: Floats) -> Floats:
        """Return the parameters of these weights and this noise covariance."""
        at = ..., self.rows, self.columns
        return np.where(self.is_weight, weights[at], noise[at] / (1 + self.is_variance))

    def at(self, parameters: Floats) -> "Paths":
        """Return the model at each row of `parameters`."""
        matrices = np.zeros((len(parameters), 2, self.size, self.size))
        matrices[:, 1 - self.is_weight, self.rows, self.columns] = parameters
        return Paths(self, matrices[:, 0], matrices[:, 1] + matrices[:, 1].mT)


class Prediction(NamedTuple):
    """What an experiment shows of Y: a slope on each target, and the variance that remains.

    Attributes
    ----------
    gradients
        By the parameters, with a row for each slope and a last row for the variance.
    """

    slopes: Floats
    variance: Floats
    gradients: Floats


@dataclass(frozen=True, eq=False)
class Paths:
    """A stack of linear models of one diagram."""

    model: PathModel
    weights: Floats
    noise: Floats

    def predict(self, targets: Sequence[int]) -> Prediction:
        """Predict Y when the targets are set."""
        model, chosen = self.model, list(targets)
        free = np.ones(model.size)
        free[chosen] = 0
        effects = np.asarray(np.linalg.inv(np.eye(model.size) - self.weights * free), float)
        on_y = effects[:, :, model.response] * free
        with_y = on_y[:, None] @ self.noise * free
        upstream = np.concatenate([effects[:, chosen], 2 * with_y @ effects], axis=1)
        gradients = upstream[:, :, model.rows] * model.is_weight
        gradients[:, -1] += 2 * on_y[:, model.rows] * ~model.is_weight
        gradients *= on_y[:, None, model.columns]
        variance = (with_y[:, 0] * on_y).sum(axis=1)
        return Prediction(effects[:, chosen, model.response], variance, gradients)

    def residuals(self, covariance: Floats) -> Floats:
        """Return the covariance of the noise that observations with this covariance imply."""
        unmix = np.eye(self.model.size) - self.weights
        return np.asarray(unmix.mT @ covariance @ unmix, float)

    def misfit(self, covariance: Floats) -> Floats:
        """Return minus the log likelihood of one observation; the noise must be possible."""
        spread = (self._precision * self.residuals(covariance)).sum(axis=(1, 2))
        return np.asarray((np.linalg.slogdet(self.noise)[1] + spread) / 2, float)

    def score(self, covariance: Floats) -> Floats:
        """Return the gradient of the log likelihood of one observation."""
        scaled = self._precision @ self._basis
        excess = scaled.mT @ (self.residuals(covariance) - self.noise) @ scaled
        return np.asarray(excess[:, self._firsts, self.model.columns], float)

    @cached_property
    def information(self) -> Floats:
        """The Fisher information of one observation."""
        gram = self._basis.mT @ self._precision @ self._basis
        u, v = self._firsts, self.model.columns
        with_u, with_v = gram.take(u, axis=2), gram.take(v, axis=2)
        information = with_u.take(u, axis=1) * with_v.take(v, axis=1)
        information += with_v.take(u, axis=1) * with_u.take(v, axis=1)
        return information

    @cached_property
    def _precision(self) -> Floats:
        return np.asarray(np.linalg.inv(self.noise), float)

    @cached_property
    def _basis(self) -> Floats:
        """Unit vectors, and then the noise's covariance with each variable.

        Each parameter moves the `residuals` by ``u vᵀ + v uᵀ``, for two of these columns.
        """
        identity = np.broadcast_to(np.eye(self.model.size), self.noise.shape)
        with_variables = self.noise @ np.linalg.inv(identity - self.weights)
        return np.concatenate([identity, with_variables], axis=2)

    @property
    def _firsts(self) -> Integers:
        return np.asarray(self.model.rows + self.model.size * self.model.is_weight, np.intp)
