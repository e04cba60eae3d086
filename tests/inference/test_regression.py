import numpy as np

from causal_env.inference.regression import first_slopes


def test_regressions_of_any_sizes_match_least_squares():
    rng = np.random.default_rng(0)
    data = rng.normal(size=(400, 201))
    data -= data.mean(axis=0)
    sizes = [1, 200, *rng.integers(1, 200, 38)]  # too many cells for one batch
    regressors = [rng.permutation(200)[:size].tolist() for size in sizes]
    expected = [np.linalg.lstsq(data[:, row], data[:, 200])[0][0] for row in regressors]
    assert np.allclose(first_slopes(np.cov(data.T), 200, regressors), expected)
    assert first_slopes(np.cov(data.T), 200, []).size == 0
