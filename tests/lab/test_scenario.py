import pickle
import shutil

import pytest

from causal_env import InputError, Scenario, load_agent, load_scenario
from tests.helpers import CASES


def written(folder, text, name="mine.toml"):
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[world]\n[lab]\nbudgit = 3", "lab: unknown key 'budgit'; did you mean 'budget'"),
        ("[world]\nvariabels = 3", "world: unknown key 'variabels'; did you mean 'variables'"),
        ('[world]\nkind = "randm"', "world: unknown kind 'randm'; did you mean 'random'"),
        ("[world]\ncosts = [1, -2]", "world.costs: a cost is a number from 0 up"),
        ("[world]\ncosts = [nan]", "world.costs: a cost is a number from 0 up"),
        ("[world]\n[lab]\nbudget = nan", "lab.budget: "),
        ("[world]\n[lab]\nvalues = [2, -2]", r"lab.values: give \[low, high\]"),
        ("[world]\nvariables = 100000", "world.variables: .* 2000"),
        ("[world]\n[lab]\nsamples = 1000000000", "a table may hold"),
        (
            '[world]\ngraph = "tree"\nedge_probability = 0.5',
            "world: edge_probability does not",
        ),
        ('[world]\npath = "gone.jsonl"', "world.path: .*gone.jsonl: cannot read"),
        ('[world]\nkind = "confounded"', "worlds with hidden common causes need"),
        ("[world]\n[lab]\nbudget = true", "lab: budget takes a number"),
        ("[lab]", "world: this key is required"),
        ("[world", "not valid TOML"),
        ('extends = "standrd"', "extends: unknown scenario 'standrd'; did you mean 'standard'"),
        ('extends = "./mine.toml"', "extends: this scenario ends up extending itself"),
    ],
)
def test_a_mistake_names_the_file_the_place_and_the_mend(tmp_path, text, message):
    with pytest.raises(InputError, match=f"mine.toml: {message}"):
        load_scenario(written(tmp_path, text))


def test_extending_keeps_what_is_not_changed(tmp_path):
    mine = load_scenario(
        written(tmp_path, 'extends = "paper"\nworld.variables = 9\nlab.budget = 2')
    )
    assert (mine.name, mine.world.variables, mine.world.edge_probability) == ("mine", 9, 0.6)
    assert (mine.lab.budget, mine.lab.values) == (2, (-2, 2))


def test_a_scenario_outlives_its_files(tmp_path):
    shutil.copy(CASES / "small_worlds.jsonl", tmp_path)
    path = written(
        tmp_path, '[[world.parts]]\npath = "small_worlds.jsonl"\n[world]\nkind = "mixture"'
    )
    scenario = load_scenario(path)
    (tmp_path / "small_worlds.jsonl").unlink()
    restored = Scenario.restore(scenario.dump(), scenario.files())
    for other in (restored, pickle.loads(pickle.dumps(scenario)), scenario.changed({})):
        assert (other.dump(), other.world.largest()) == (scenario.dump(), 12)


MINE = "from causal_env import Agent\nclass Mine(Agent):\n    def choose(self, budget): ...\n"


def test_agents_load_from_files_and_modules(tmp_path):
    path = written(tmp_path, MINE, "mine.py")
    assert load_agent(f"{path}:Mine") is load_agent(str(path))
    assert load_agent("causal_env.agents.aci:ACI") is load_agent("aci")


@pytest.mark.parametrize(
    ("text", "spec", "message"),
    [
        ("", "acii", "unknown agent 'acii'; did you mean 'aci'"),
        ("", "no.such:Thing", "cannot import 'no.such'"),
        (MINE, "{}:Mien", "did you mean 'Mine'"),
        ("class Mine: ...", "{}:Mine", "must subclass causal_env.Agent"),
        ("x = 1\n1 / 0", "{}:Mine", "mine.py, line 2: loading failed: ZeroDivisionError"),
    ],
)
def test_a_bad_agent_spec_gets_one_message(tmp_path, text, spec, message):
    with pytest.raises(InputError, match=message):
        load_agent(spec.format(written(tmp_path, text, "mine.py")))
