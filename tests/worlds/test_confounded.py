import numpy as np
import pytest

from causal_env import load_scenario
from causal_env.worlds.sources import confounded


@pytest.mark.parametrize("changes", [{}, {"world.weights": [0.01, 50], "world.treatments": 1}])
def test_the_quick_test_passes_over_no_world_that_is_open(changes, monkeypatch):
    source = load_scenario("proxy").changed(changes).world

    def weights():
        return [source.draw(0, np.random.default_rng(seed)).model.weights for seed in range(15)]

    with_quick_test = weights()
    monkeypatch.setattr(confounded, "_surely_settled", lambda *_: False)
    assert np.array_equal(with_quick_test, weights())
