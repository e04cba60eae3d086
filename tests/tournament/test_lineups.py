"""With skip_mismatches, each agent plays only the scenarios that suit it."""

import pytest

from causal_env import InputError, run_tournament
from causal_env.catalog import is_tournament, listed_files
from causal_env.report import to_markdown
from causal_env.settings import read_toml


@pytest.fixture
def mixed(tmp_path):
    path = tmp_path / "mixed.toml"
    path.write_text(
        'scenarios = ["line", "confounded"]\nagents = ["aci", "naive"]\nskip_mismatches = true'
    )
    return path


def test_agents_of_different_goals_share_a_study(mixed, tmp_path):
    def run(**options):
        seen = []
        results = run_tournament(
            mixed, episodes=2, out=tmp_path / "out", progress=seen.append, **options
        )
        return results, (seen[0].stored, seen[-1].stored, seen[-1].total)

    assert run()[1] == (0, 4, 4)
    assert run()[1] == (4, 4, 4)
    results, progress = run(replace="aci")
    assert progress == (2, 4, 4)
    played = results.episodes.groupby(["scenario", "agent"]).size().to_dict()
    assert played == {("line", "aci"): 2, ("confounded", "naive"): 2}
    tables = to_markdown(results.episodes)
    assert tables.count("## ") == 2 and "Unfinished" not in tables
    assert results.report().exists()


def test_a_scenario_that_suits_no_agent_is_left_out(mixed, plan):
    tournament = plan(mixed, agents=["random"])
    assert tournament.lineups() == {("line", "", "random"): (0, 0)}
    assert [scenario.name for scenario in tournament.scenarios] == ["line"]


def test_an_agent_that_suits_no_scenario_is_refused(mixed, plan):
    with pytest.raises(InputError, match="'regression' plays only for 'optimize'"):
        plan(mixed, agents=["aci", "regression"])


def test_grand_lists_every_built_in_scenario():
    files = listed_files()
    scenarios = [name for name, path in files.items() if not is_tournament(path)]
    assert sorted(read_toml(files["grand"])["scenarios"]) == sorted(scenarios)
