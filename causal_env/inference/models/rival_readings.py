"""How much an experiment should tell about one variable's reading, from imagined results."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from causal_env.arrays import Floats
from causal_env.graphs.weighted_class import entropy
from causal_env.inference.estimators.base import Estimator

_IMAGINED_RESULTS = 32
_MOST_COMPARED = 48
_MOST_CELLS = 100_000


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


def likelihood_ratios(
    estimator: Estimator, predictions: Sequence[tuple[Floats, Floats]]
) -> Iterator[tuple[int, Floats]]:
    """Imagine results under each reading, and compare every reading's density with its own.

    For each experiment's means and covariances, this yields its place and its ratios, as readings
    by imagined results. Experiments with equally many readings are worked out as one array.
    """
    alike = defaultdict(list)
    for place, (mean, _) in enumerate(predictions):
        alike[mean.shape].append(place)
    for (count, width), places in alike.items():
        draws = _standard_draws(width)
        at_once = _MOST_CELLS // (count**2 * draws.size) + 1
        for some in (places[first : first + at_once] for first in range(0, len(places), at_once)):
            mean = np.array([predictions[place][0] for place in some])[..., None]
            covariance = np.array([predictions[place][1] for place in some])
            roots = np.linalg.cholesky(covariance)
            imagined = (mean + roots @ draws.T).swapaxes(1, 2).reshape(len(some), 1, width, -1)
            whitened = np.linalg.inv(roots) @ (imagined - mean)
            distance = np.einsum("erdi,erdi->eri", whitened, whitened)
            logs = estimator.log_density(distance, covariance[:, :, None])
            own = np.einsum("errd->erd", logs.reshape(len(some), count, count, -1))
            ratios = np.exp(np.minimum(logs - own.reshape(len(some), 1, -1), 300))
            yield from zip(some, ratios, strict=True)


@cache
def _standard_draws(width: int) -> Floats:
    """Return fixed standard normal points with exact means and covariances."""
    half = np.random.default_rng(0).standard_normal((max(_IMAGINED_RESULTS // 2, width), width))
    half = np.linalg.qr(half)[0] * np.sqrt(len(half))
    return np.concatenate([half, -half])
