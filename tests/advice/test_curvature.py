import numpy as np
import pytest

from causal_env.advice.curvature import find_curve


@pytest.mark.parametrize("draw", ["normal", "lognormal", "laplace"])
def test_straight_effects_are_not_called_curved(draw):
    rng = np.random.default_rng(1)
    for rows in [15, 50, 400] * 15:
        z, x, noise = getattr(rng, draw)(size=(3, rows))
        assert find_curve(x + z, x + 3 * z + noise, z[:, None]) is None


def test_three_doses_give_their_own_means():
    dose = np.repeat([0.0, 1, 10], 30)
    y = np.random.default_rng(0).normal(np.repeat([0, 3, 3.1], 30), 0.5)
    curve = find_curve(dose, y, np.empty((90, 0)))
    assert [p.mean for p in curve.points] == pytest.approx(y.reshape(3, 30).mean(axis=1))
    assert curve.shape == "rises at an uneven rate"
    assert find_curve(dose.clip(max=1), y, np.empty((90, 0))) is None


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_units_do_not_change_a_curve(unit):
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    plain, scaled = (
        find_curve(k * (x + 50), (x**2 + noise) / k, np.empty((200, 0))) for k in (1, unit)
    )
    assert (scaled.shape, scaled.share) == (plain.shape, pytest.approx(plain.share))


@pytest.mark.parametrize("truth", [np.square, lambda x: 2 * np.tanh(2 * x)])
def test_the_intervals_cover_the_true_curve(truth):
    covered = [
        point.low < truth(point.value) < point.high
        for x, noise in np.random.default_rng(2).normal(size=(30, 2, 1000))
        for point in find_curve(x, truth(x) + noise / 2, np.empty((1000, 0))).points
    ]
    assert np.mean(covered) > 0.88
