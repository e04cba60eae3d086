"""A world past an agent's limits is a mismatch, and never that agent's failure."""

import pytest

from causal_env import Agent, LimitError, load_results, load_scenario, run_tournament
from tests.helpers import file_scenario, write_worlds

MANY_SETS = {"world.variables": 20, "lab.max_targets": 5, "lab.start": "essential"}
MANY_EDGES = {"world.variables": 45, "world.open_if_linear": False}


@pytest.mark.parametrize(
    ("scenario", "changes", "agent", "limit"),
    [
        ("optimize", MANY_SETS, "bo", "5,000 sets"),
        ("optimize", MANY_SETS, "cbo", "5,000 sets"),
        ("optimize", MANY_SETS, "thompson", "5,000 sets"),
        ("proxy", MANY_EDGES, "fit-only", "400 variables and edges"),
        ("proxy", MANY_EDGES, "min-cost-proxy", "400 variables and edges"),
        ("complete", {"world.variables": 8}, "optimal", "6,000 DAGs"),
        ("large", {"world.variables": 160, "lab.drift": 0.1}, "bayes", "150 variables"),
    ],
)
def test_a_limit_is_refused_before_the_run(scenario, changes, agent, limit, plan):
    with pytest.raises(LimitError, match=f"agent '{agent}' cannot play .*{limit}"):
        plan(scenario, changes, agents=[agent])


def test_a_users_own_limit_can_be_skipped_as_a_mismatch(plan):
    class Small(Agent):
        def reset(self, task, graph, rng):
            if graph.size > 6:
                raise LimitError("it takes up to 6 variables")

        def choose(self, budget):
            return None

    planned = plan(["line", "complete"], agents=[Small, "aci"], skip_mismatches=True)
    assert [entrant.skips for entrant in planned.entrants] == [{"line"}, set()]


def test_an_agent_that_is_left_with_no_scenario_is_refused(plan):
    clique = load_scenario("complete").changed({"world.variables": 8})
    with pytest.raises(LimitError, match="'optimal' cannot play"):
        plan(clique, agents=["aci", "optimal"], skip_mismatches=True)


def test_a_limit_that_a_later_world_reveals_stops_the_run_and_scores_nothing(tmp_path):
    def clique(names):
        edges = [[a, b, 0.3] for a in names for b in names if a < b]
        return {"variables": list(names), "response": "h", "edges": edges}

    scenario = file_scenario(write_worlds(tmp_path, clique("gh"), clique("abcdefgh")))
    with pytest.raises(LimitError, match=r"'optimal' cannot play .*episode 1"):
        run_tournament(scenario, ["optimal"], episodes=2, workers=1, out=tmp_path / "out")
    assert load_results(tmp_path / "out").episodes.status.tolist() == ["ok"]
