from itertools import pairwise

import pytest

from causal_env import load_agent, play
from causal_env.lab.sketching import sketch
from causal_env.report.storyboard import draw_story
from tests.helpers import setups


@pytest.fixture(scope="module")
def episode():
    (setup,) = setups("chordal", 1, {"world.variables": 8})
    return sketch(setup), play(setup, load_agent("random")(), "random")


def test_a_panel_calls_its_running_cost_a_total(episode):
    drawn, log = episode
    assert log.episode["interventions"] > 1
    last = draw_story(drawn, log.steps).axes[-1].get_title()
    assert float(last.split("total cost ")[1]) == pytest.approx(log.episode["cost"], rel=0.01)


@pytest.mark.parametrize("panels", [3, 4, 5])
def test_titles_with_long_names_do_not_overlap(episode, panels):
    drawn, log = episode
    step = log.steps[1] | {"targets": ["dissolved oxygen at the inlet"], "cost": 23.4}
    figure = draw_story(drawn, [step] * panels)
    figure.draw_without_rendering()
    titles = [ax.title.get_window_extent() for ax in figure.axes if ax.get_title()]
    assert len(titles) == panels
    assert all(left.x1 < right.x0 for left, right in pairwise(titles))
