import pytest

from causal_env import InputError, load_agent, load_scenario, run_tournament
from causal_env.report import plot_recovery, to_markdown
from tests.report.test_tables import printed


def shd(episode):
    return 2.5


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    class Flaky(load_agent("random")):
        def reset(self, task, graph, rng):
            super().reset(task, graph, rng)
            assert task.response % 2

    scenario = load_scenario("chordal").changed({"goal": "graph", "world.variables": 6})
    agents, out = [{"use": Flaky, "name": "flaky"}], tmp_path_factory.mktemp("graph")
    return run_tournament([scenario], agents, episodes=8, workers=1, out=out)


@pytest.mark.parametrize("measure", ["shd", "f1"])
def test_a_curve_ends_at_the_leaderboards_value_though_episodes_fail(results, measure):
    (standing,) = results.leaderboard().to_dict("records")
    heights = plot_recovery(results, against="cost", measure=measure).axes[0].lines[0].get_ydata()
    assert 0 < standing["failed"] < 8
    assert heights[-1] == pytest.approx(standing[measure])


def test_a_narrow_terminal_keeps_the_goals_first_measure_and_fits(results):
    headings = printed(results, 40).splitlines()[1]
    assert {"score", "shd", "failed"} <= set(headings.split())
    assert len(headings) <= 40


def test_the_page_plots_every_measure_against_cost(results):
    page = results.report().read_text()
    for label in ("SHD", "Expected SHD", "Directed F1", "AUROC", "SID"):
        assert f"{label}, by cost so far." in page


def test_a_metric_may_be_called_shd_under_another_goal(tmp_path):
    results = run_tournament(["line"], ["aci"], episodes=2, metrics=[shd], workers=1, out=tmp_path)
    assert results.episodes["shd"].tolist() == [2.5, 2.5]
    assert "| shd |" in to_markdown(results)


def test_a_metric_cannot_replace_the_goals_own_shd(tmp_path):
    with pytest.raises(InputError, match="have a column 'shd' already"):
        run_tournament(["acdb"], ["aci"], episodes=1, metrics=[shd], workers=1, out=tmp_path)
