"""Test whether a variable is a smooth function of some others, plus independent noise.

Each variable is expanded into Gaussian bumps on a grid. These serve twice: as the basis of an
additive regression, and as the features of a Gaussian kernel, which makes the HSIC independence
test (Gretton et al. 2007) linear in the number of rows, not quadratic.
"""

from collections.abc import Sequence

import numpy as np

from causal_env.arrays import Floats, standardized

_CENTRES = np.linspace(-4, 4, 17)
_RIDGE = 0.01


def bumps(values: Floats) -> Floats:
    """Return centred features whose products approximate a Gaussian kernel, one sd wide."""
    features = np.exp(-((standardized(values)[:, None] - _CENTRES) ** 2))
    return np.asarray(features - features.mean(axis=0), float)


def dependence(a: Floats, b: Floats) -> float:
    """Return the HSIC test of two sets of features as a z score: near 0 if they are independent.

    The statistic's null distribution is taken to be a gamma, whose cube root is nearly normal.
    Unlike p-values, which underflow, z scores can still rank strong dependences.

    Examples
    --------
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 500))
    >>> dependence(bumps(x), bumps(noise)) < 2 < dependence(bumps(x), bumps(x**2 + noise))
    True
    """
    own_a, own_b = a.T @ a, b.T @ b
    mean = np.trace(own_a) * np.trace(own_b) / len(a)
    if not mean > 0:
        return 0.0
    variance = 2 * np.sum(own_a**2) * np.sum(own_b**2) / len(a) ** 2
    spread = variance / mean**2 / 9
    return float((np.cbrt(np.sum((a.T @ b) ** 2) / mean) - 1 + spread) / np.sqrt(spread))


def residual_dependence(data: Floats, effect: int, causes: Sequence[int]) -> float:
    """Regress the effect on an additive function of the causes; return their `dependence`."""
    features = np.hstack([bumps(data[:, cause]) for cause in causes])
    basis = np.hstack([standardized(data[:, causes]), features])
    outcome = standardized(data[:, effect])
    gram = basis.T @ basis + _RIDGE * np.eye(basis.shape[1])
    residuals = outcome - basis @ np.linalg.solve(gram, basis.T @ outcome)
    return dependence(bumps(residuals), features)
