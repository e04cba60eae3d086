"""An agent's table may name the only scenarios that it plays."""

import pytest

from causal_env import InputError, run_tournament
from causal_env.report import to_markdown
from causal_env.tournament.plan import plan_tournament

SCENARIOS = ["line", "confounded"]
ACI, NAIVE = {"use": "aci", "scenarios": ["line"]}, {"use": "naive", "scenarios": ["confounded"]}


def test_agents_of_different_goals_share_a_study(tmp_path):
    def run(**options):
        seen = []
        results = run_tournament(
            SCENARIOS, [ACI, NAIVE], episodes=2, out=tmp_path, progress=seen.append, **options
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


def test_replacing_an_agent_cannot_drop_a_scenario_that_it_played(tmp_path):
    study = {"scenarios": ["line", "complete"], "episodes": 1, "out": tmp_path}
    run_tournament(agents=["aci"], **study)
    with pytest.raises(InputError, match="'aci' has also played complete"):
        run_tournament(agents=[ACI, "prior"], replace="aci", **study)


@pytest.mark.parametrize(
    ("agents", "message"),
    [
        ([ACI], "nobody plays 'confounded'"),
        ([ACI, NAIVE | {"scenarios": ["confunded"]}], "did you mean 'confounded'"),
        ([ACI | {"scenarios": SCENARIOS}, NAIVE], "'aci' orients edges"),
    ],
)
def test_a_mistaken_lineup_is_refused(agents, message):
    with pytest.raises(InputError, match=message):
        plan_tournament(SCENARIOS, agents=agents)
