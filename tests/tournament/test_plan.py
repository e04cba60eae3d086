import threading
from contextlib import nullcontext

import pytest

from causal_env import Agent, InputError, LimitError, load_agent, load_scenario, run_tournament
from causal_env.tournament.execution.process import WorkerProcess
from causal_env.tournament.plan import plan_tournament

MINE = """
from causal_env import Agent

class Mine(Agent):
    def __init__(self, alpha=0.05):
        self.alpha = alpha

    def choose(self, budget):
        return None
"""


def test_a_files_paths_start_beside_it_and_the_callers_from_the_working_folder(here, plan):
    (here / "study").mkdir()
    (here / "study/mine.py").write_text(MINE)
    (here / "other.py").write_text(MINE.replace("Mine", "Other"))
    (here / "study/few.toml").write_text('extends = "line"\nlab.samples = 5')
    (here / "study/t.toml").write_text(
        """
        seed = 3
        episodes = 7
        scenarios = ["chordal", "./few.toml"]
        agents = ["aci", { use = "./mine.py:Mine", name = "mine", options = { alpha = 0.01 } }]
        [sweep]
        score.cost_weight = [0.5]
        "lab.budget" = [1, 2.0]
        """
    )
    planned = plan(here / "study/t.toml")
    assert (planned.seed, planned.episodes, planned.timeout) == (3, 7, 60)
    assert [
        (v.scenario.name, v.label, v.scenario.lab.budget, v.scenario.lab.samples)
        for v in planned.variants
    ] == [
        (name, f"lab.budget={budget}, score.cost_weight=0.5", budget, samples)
        for name, samples in [("chordal", 1000), ("few", 5)]
        for budget in (1, 2)
    ]
    assert [entrant.name for entrant in planned.entrants] == ["aci", "mine"]
    assert planned.entrants[1].load()().alpha == 0.01

    with WorkerProcess() as process:
        replaced = plan_tournament(process, "study/t.toml", agents=["./other.py"], seed=0)
    assert (replaced.seed, replaced.episodes, replaced.entrants[0].name) == (0, 7, "Other")


def test_default_agents_suit_the_scenario(plan):
    names = [entrant.name for entrant in plan("confounded").entrants]
    assert names == ["min-cost-id", "direct", "naive"]
    assert "aci" in [entrant.name for entrant in plan("line").entrants]


def test_a_built_in_class_is_its_name(plan):
    (entrant,) = plan("line", agents=[load_agent("min-cost")]).entrants
    assert (entrant.name, entrant.spec) == ("min-cost", "min-cost")


class Abstract(Agent):
    pass


class Locked(Agent):
    lock = threading.Lock()

    def choose(self, budget):
        return None


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"scenarios": ["lin"]}, "did you mean 'line'"),
        ({"scenarios": ["line", "line"]}, "two scenarios are called 'line'"),
        ({"scenarios": []}, "scenarios: .* at least 1"),
        ({"scenarios": ["line", "confounded"], "agents": None}, "name the agents to play"),
        ({"scenarios": [3]}, "scenarios.*valid string, not 3"),
        ({"metrics": [3]}, "metrics.*valid string, not 3"),
        ({"agents": []}, "agents: .* at least 1"),
        ({"agents": ["acii"]}, "did you mean 'aci'"),
        ({"agents": ["aci", "aci"]}, "two agents are called 'aci'"),
        ({"agents": ["direct"]}, "needs a diagram"),
        ({"agents": [{"use": "aci", "nam": "a"}]}, "did you mean 'name'"),
        ({"agents": [{"name": "a"}]}, "use: this key is required"),
        ({"agents": [{"use": "bayes", "options": {"confidenc": 1}}]}, "argument 'confidenc'"),
        ({"agents": [{"use": "bayes", "options": {"confidence": 7}}]}, "agent 'bayes': confidence"),
        ({"agents": [{"use": "bayes", "options": {"confidence": "a"}}]}, "cannot be made"),
        ({"agents": [load_agent("aci")()]}, "or its class.*not this ACI"),
        ({"agents": [dict]}, "subclass of Agent"),
        ({"agents": [Abstract]}, "abstract method.*choose"),
        ({"agents": [Locked]}, "cannot be sent to a worker"),
        ({"episodes": 0}, "episodes: "),
        ({"timeout": float("nan")}, "timeout: "),
        ({"workers": 0}, "workers: "),
        ({"workers": 2, "scheduler": "anything"}, "not both"),
        ({"sweep": {"lab.budgit": [1]}}, "sweep: .*did you mean 'budget'"),
        ({"sweep": {"lab.budget": [1, -1]}}, "lab.budget: .*not -1"),
        ({"sweep": {"lab.budget": 1}}, "give a list"),
        ({"sweep": {"lab.budget": [1, 1.0]}}, "lab.budget: a value is listed twice"),
        ({"sweep": {"name": ["a"]}}, "cannot be swept"),
        ({"sweep": {"lab.budget": range(99), "lab.samples": range(99)}}, "9,801 points"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(
    here, shared_process, monkeypatch, settings, message
):
    monkeypatch.setattr("causal_env.study.run.WorkerProcess", lambda: nullcontext(shared_process))
    with pytest.raises(InputError, match=message):
        run_tournament(**{"scenarios": ["line"], "agents": ["aci"], **settings})
    assert not list(here.iterdir())


def test_errors_in_a_file_name_it_and_the_key(here, plan):
    for line, message in [
        ("episods = 3", r"t\.toml: .*did you mean 'episodes'"),
        ("agents = ['./absent.py']", r"t\.toml: agents: .*absent\.py: cannot read"),
    ]:
        (here / "t.toml").write_text(f"scenarios = ['line']\n{line}")
        with pytest.raises(InputError, match=message):
            plan(here / "t.toml")


def test_a_world_that_cannot_be_built_is_bad_input(here):
    huge = load_scenario("complete").changed({"world.variables": 300, "lab.observations": 10})
    with pytest.raises(LimitError, match="episode 0"):
        run_tournament([huge], ["aci"])
    assert not list(here.iterdir())
