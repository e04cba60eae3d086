import numpy as np
import pytest

from causal_env.discovery.learning import learn_graph

pytest.importorskip("andrey")


@pytest.mark.parametrize("learner", ["ges", "boss"])
@pytest.mark.parametrize(("causes", "discrete"), [(4, False), (9, False), (4, True)])
def test_every_independent_cause_is_found(learner, causes, discrete):
    rng = np.random.default_rng(0)
    if discrete:
        data = rng.integers(2, size=(4000, causes + 1)).astype(float)
        data[:, -1] = rng.random(4000) < np.where(data[:, :-1].sum(axis=1) > 2, 0.95, 0.05)
    else:
        data = rng.normal(size=(4000, causes + 1))
        data[:, -1] = data.sum(axis=1)
    graph = learn_graph(data, rng, learner, discrete=discrete)
    assert sorted(graph.directed_edges()) == [(x, causes) for x in range(causes)]
