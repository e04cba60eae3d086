"""Linear structural models, sampled in closed form.

With ``weights[a, b]`` the weight of a → b, a sample is ``(intercepts + noise) @ effects``, where
``effects = inv(I - weights)`` holds all total effects. A hard intervention shifts each target's own
noise until the target has its value, so it needs no new inverse, and Y alone takes one normal draw.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from causal_env.arrays import Floats, Integers, blocks
from causal_env.errors import InputError
from causal_env.graphs.equivalence import topological_order
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.worlds.world import MeanResponse, Model, Request, Samples

_ALWAYS_DENSE = 1000
"""In variables. Lowering it would change the last digits of the scenario ``large``."""


@dataclass(frozen=True, eq=False)
class LinearGaussian(Model):
    """A linear model with Gaussian noise.

    Attributes
    ----------
    noise_sd
        The standard deviation of each variable's own noise.
    confounders
        One row per hidden standard normal cause, with its weight on each variable.

    Examples
    --------
    >>> chain = LinearGaussian(np.array([[0, 2.0], [0, 0]]), np.array([5, 1.0]), np.ones(2))
    >>> request = Request({0: np.full(100, 3.0)}, 1, 100, np.random.default_rng(0), exact=True)
    >>> print(f"{chain.intervene(request).y.mean():.6f}")
    7.000000
    """

    weights: Floats
    intercepts: Floats
    noise_sd: Floats
    confounders: Floats | None = None

    @cached_property
    def effects(self) -> Floats:
        """The total effect of each row's variable on each column's."""
        effects = np.eye(len(self.weights))
        if not self._sparse_families:
            return np.asarray(np.linalg.inv(effects - self.weights), float)
        for v, parents, weights in reversed(self._sparse_families):
            effects[parents] += weights[:, None] * effects[v]
        return effects

    @cached_property
    def means(self) -> Floats:
        """The observational means."""
        return self.intercepts @ self.effects

    @cached_property
    def mixing(self) -> Floats:
        """The matrix that turns independent standard normals into centred observations."""
        if self.confounders is None:
            return self.noise_sd[:, None] * self.effects
        return np.asarray(np.linalg.cholesky(self.noise_covariance).T @ self.effects, float)

    @cached_property
    def noise_covariance(self) -> Floats:
        """The covariance of the variables' noises, their hidden causes included."""
        own = np.diag(self.noise_sd**2)
        return own if self.confounders is None else own + self.confounders.T @ self.confounders

    @cached_property
    def sds(self) -> Floats:
        """The observational standard deviations."""
        if self._sparse_families and self.confounders is None:  # large, so spare the mixing matrix
            variances = np.einsum("n,nv,nv->v", self.noise_sd**2, self.effects, self.effects)
        else:
            variances = (self.mixing**2).sum(axis=0)
        return np.asarray(np.sqrt(variances), float)

    def observe(self, count: int, rng: np.random.Generator, exact: bool = False) -> Floats:
        noise = rng.standard_normal((count, len(self.weights)))
        data = _made_exact(noise) if exact else noise
        for block in blocks(data):
            block[:] = self._mixed(block)
        if self.intercepts.any():
            data += self.means
        return data

    def _mixed(self, noise: Floats) -> Floats:
        """Return ``noise @ mixing``."""
        if not self._sparse_families or self.confounders is not None:
            return noise @ self.mixing
        columns = np.multiply(noise.T, self.noise_sd[:, None], order="C")
        for v, parents, weights in self._sparse_families:
            columns[v] += weights @ columns[parents]
        return columns.T

    @cached_property
    def _sparse_families(self) -> list[tuple[int, Integers, Floats]]:
        """Each variable with its parents and their weights, causes first.

        Going edge by edge takes quadratic time, and whole matrices cubic. The list is empty if the
        model is too small or too dense for that to pay.
        """
        size = len(self.weights)
        if size <= _ALWAYS_DENSE or np.count_nonzero(self.weights) > size**2 / 50:
            return []
        dag = PartialDAG.from_matrix(self.weights)
        families = ((v, np.array(dag.parents(v), np.intp)) for v in topological_order(dag))
        return [(v, parents, self.weights[parents, v]) for v, parents in families]

    def intervene(self, request: Request) -> Samples:
        targets, y = list(request.assigned), request.response
        values = np.array(list(request.assigned.values())).T
        slopes = self.joint_effects(targets)
        width = len(self.weights) if request.full else 1
        noise = request.rng.standard_normal((width, request.count)).T
        if request.exact:
            noise = _made_exact(noise, values)
        shifts = values - self.means.take(targets)
        # Each noise's weight on the targets, and on Y once the targets no longer pass it on.
        on_targets = self.mixing.take(targets, axis=1)
        on_y = self.mixing[:, y] - on_targets.dot(slopes[:, y])
        sd_of_y = on_y.dot(on_y) ** 0.5
        y_samples = self.means[y] + shifts.dot(slopes[:, y]) + sd_of_y * noise[:, 0]
        if not request.full:
            return Samples(y_samples, request.assigned, None)
        mixing = self.mixing - on_targets @ slopes
        if y in targets:
            y_samples = request.assigned[y]
        else:
            mixing = _with_first_row_driving(mixing, on_y)
        data = self.means + shifts @ slopes + noise @ mixing
        data[:, targets], data[:, y] = values, y_samples
        return Samples(y_samples, request.assigned, data)

    def joint_effects(self, targets: list[int]) -> Floats:
        """Return each target's slope on every variable, with the other targets held fixed."""
        rows = self.effects.take(targets, axis=0)
        if len(targets) == 1:
            return rows
        return np.asarray(np.linalg.solve(rows[:, targets], rows), float)

    def reordered(self, order: Integers) -> Self:
        return replace(
            self,
            weights=self.weights.take(order, axis=0).take(order, axis=1),
            intercepts=self.intercepts[order],
            noise_sd=self.noise_sd[order],
            confounders=None if self.confounders is None else self.confounders[:, order],
        )

    def hiding_first(self, count: int) -> "LinearGaussian":
        """Return the model of the other variables. The hidden must have no cause, and mean 0."""
        shown = slice(count, None)
        confounders = self.noise_sd[:count, None] * self.weights[:count, shown]
        return LinearGaussian(
            self.weights[shown, shown], self.intercepts[shown], self.noise_sd[shown], confounders
        )

    def moments(self, data: Floats) -> tuple[Floats, Floats]:
        return self.means, self.sds

    @property
    def linear(self) -> Self:
        return self

    def slopes(self, targets: list[int], response: int) -> Floats:
        """Return Y's slope on each target, with the others held fixed."""
        return self.joint_effects(targets)[:, response]

    def mean_response(self, targets: list[int], response: int) -> MeanResponse:
        slopes = self.slopes(targets, response) if targets else np.zeros(0)
        return lambda values: self.means[response] + (values - self.means[targets]) @ slopes


def _with_first_row_driving(mixing: Floats, on_y: Floats) -> Floats:
    """Reflect the noise so that Y depends on its first coordinate alone.

    A full readout then shows the very samples of Y that the other agents get.
    """
    mirror = on_y / np.linalg.norm(on_y)
    mirror[0] -= 1
    length = mirror @ mirror
    return mixing if length < 1e-24 else mixing - np.outer(mirror, 2 / length * mirror @ mixing)


def _made_exact(noise: Floats, values: Floats | None = None) -> Floats:
    """Give noise a sample mean of 0 and covariance I, and no correlation with the set values."""
    count, width = noise.shape
    varying = [] if values is None else [values[:, np.ptp(values, axis=0) > 0]]
    columns = np.column_stack([np.ones(count), *varying, noise])
    if count < columns.shape[1]:
        raise InputError(
            f"exact evidence needs at least {columns.shape[1]} rows here, not {count}; "
            "raise lab.observations or lab.samples"
        )
    orthonormal, triangle = np.linalg.qr(columns)
    signed = orthonormal * np.sign(np.diag(triangle))
    return np.asarray(signed[:, -width:] * np.sqrt(count - 1), float)
