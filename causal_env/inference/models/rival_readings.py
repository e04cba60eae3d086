"""How much an experiment should tell about one variable's reading, from imagined results."""

from functools import cache
from typing import NamedTuple

import numpy as np

from causal_env.arrays import Floats
from causal_env.graphs.weighted_class import entropy
from causal_env.inference.estimators.base import Estimator

_IMAGINED_RESULTS = 32
_MOST_COMPARED = 48


class Rivals(NamedTuple):
    """Some readings' places, and their `likelihood_ratios` for one experiment."""

    places: list[int]
    ratios: Floats

    def information(self, probabilities: Floats) -> float:
        """Return the nats that the experiment should tell, given every reading's probability."""
        shares = probabilities
        if len(self.places) < len(shares):
            shares = shares[self.places] / shares[self.places].sum()
        log_evidence = np.log(shares.dot(self.ratios) + 1e-300).reshape(len(shares), -1)
        nats = -float(shares.dot(log_evidence).sum()) / log_evidence.shape[1]
        return min(max(nats, 0.0), entropy(shares))


def likeliest(probabilities: Floats) -> list[int]:
    """Return the places of the readings that are worth comparing, in increasing order."""
    if len(probabilities) <= _MOST_COMPARED:
        return list(range(len(probabilities)))
    probabilities = probabilities.astype(np.float32)  # so that the last digits break no tie
    return sorted(np.argsort(-probabilities, kind="stable")[:_MOST_COMPARED].tolist())


def likelihood_ratios(estimator: Estimator, mean: Floats, covariance: Floats) -> Floats:
    """Imagine results under each reading, and compare every reading's density with its own.

    The answer has a row for each reading, and a column for each imagined result.
    """
    count, width = mean.shape
    roots = np.linalg.cholesky(covariance)
    imagined = np.concatenate(mean[:, :, None] + roots @ _standard_draws(width).T, axis=1)
    whitened = np.linalg.inv(roots) @ (imagined - mean[:, :, None])
    distance = np.einsum("rdi,rdi->ri", whitened, whitened)
    logs = estimator.log_density(distance, covariance[:, None])
    own = np.einsum("rri->ri", logs.reshape(count, count, -1)).ravel()
    return np.asarray(np.exp(np.minimum(logs - own, 300)), float)


@cache
def _standard_draws(width: int) -> Floats:
    """Return fixed standard normal points with exact means and covariances."""
    half = np.random.default_rng(0).standard_normal((max(_IMAGINED_RESULTS // 2, width), width))
    half = np.linalg.qr(half)[0] * np.sqrt(len(half))
    return np.concatenate([half, -half])
