import numpy as np
import pytest

from causal_env import load_agent, play, set_up
from causal_env.discovery.learning import learn_graph
from tests.helpers import file_scenario, write_worlds

pytest.importorskip("andrey")


@pytest.mark.parametrize("learner", ["ges", "boss"])
@pytest.mark.parametrize(("causes", "discrete"), [(4, False), (9, False), (4, True)])
def test_every_independent_cause_is_found(learner, causes, discrete):
    rng = np.random.default_rng(0)
    if discrete:
        data = rng.integers(2, size=(4000, causes + 1)).astype(float)
        data[:, -1] = rng.random(4000) < 0.02 + 0.24 * data[:, :-1].sum(axis=1)
    else:
        data = rng.normal(size=(4000, causes + 1))
        data[:, -1] = data.sum(axis=1)
    graph = learn_graph(data, rng, learner, discrete=discrete)
    assert sorted(graph.directed_edges()) == [(x, causes) for x in range(causes)]


def test_gies_gives_a_variable_all_the_others_as_parents(tmp_path):
    names = list("abcdey")
    edges = [[a, b, 0.6] for i, a in enumerate(names) for b in names[i + 1 :]]
    worlds = write_worlds(tmp_path, {"variables": names, "response": "y", "edges": edges})
    row = play(set_up(file_scenario(worlds), 0, 0), load_agent("gies")(), "gies").episode
    assert row["recovered"] == row["open_edges"] == 15
