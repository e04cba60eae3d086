"""The additions that docs/architecture.md promises to be one class each."""

import numpy as np
import pytest

from causal_env.inference.estimators.by_name import ESTIMATORS
from causal_env.inference.models.spoiling import MeasurementError, Misfit, Spoiler, versions_of
from tests.helpers import rows, setups
from tests.inference.listing import LinearWorld, as_matrix, belief_of, task_of


class CommonOffset(Spoiler):
    """Each row reads high or low by one amount in all its columns."""

    def undone(self, version):
        for share in (0, 0.2):
            yield version._replace(covariance=version.covariance - share)


def test_a_new_spoiler_is_weighed_by_the_data():
    rng = np.random.default_rng(0)
    data = LinearWorld.of(5, {(0, 4): 1.0}).sample(3000, rng) + rng.normal(0, 0.5, (3000, 1))
    plain, told = (belief_of(task_of(data), spoilers=each) for each in ([], [CommonOffset()]))
    assert as_matrix(plain).sum() > 5
    assert np.argwhere(as_matrix(told) + as_matrix(told).T > 0.5).tolist() == [[0, 4], [4, 0]]


@pytest.mark.parametrize("start", ["essential", "none"])
@pytest.mark.parametrize("agent", ["aci", "bayes"])
def test_a_new_curve_model_serves_as_the_built_in_one_does(agent, start, monkeypatch):
    asked = []

    class Mine(ESTIMATORS["flexible"]):
        def distribution(self, x, reading, value):
            asked.append(x)
            return super().distribution(x, reading, value)

    monkeypatch.setitem(ESTIMATORS, "mine", Mine)
    worlds = setups("nonlinear", 1, {"world.variables": 5, "lab.start": start})
    mine, built_in = (rows(worlds, agent, estimator=name)[0] for name in ("mine", "flexible"))
    assert asked and mine | {"seconds": 0} == built_in | {"seconds": 0}


def test_a_spoiler_keeps_what_an_earlier_one_found():
    task = task_of(np.random.default_rng(0).normal(size=(100, 3)))
    (version,) = versions_of(task, [Misfit({50: 1}), MeasurementError({0.1: 1})])
    assert (version.most_rows, version.error) == (50, 0.1)
