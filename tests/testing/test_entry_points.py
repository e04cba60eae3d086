"""Another distribution, laid out as pip installs it, adds agents and scenarios."""

import re
import sys

import pytest

from causal_env import InputError, load_agent, load_scenario, run_tournament
from causal_env.cli import list as list_command

FILES = {
    "petri_dish-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: petri-dish\nVersion: 1.0\n",
    "petri_dish-1.0.dist-info/entry_points.txt": """
[causal_env.agents]
idle = petri_dish.agents:Idle
aci = petri_dish.agents:Idle
an-idle-agent-with-a-name-that-fills-most-of-a-line = petri_dish.agents:Idle
broken = petri_dish.absent:Broken

[causal_env.scenarios]
petri-dish = petri_dish.scenarios
""",
    "petri_dish/__init__.py": "",
    "petri_dish/agents.py": '''
import causal_env

class Idle(causal_env.Agent):
    """Waits for the mould."""

    def choose(self, budget):
        return None
''',
    "petri_dish/scenarios/__init__.py": "",
    "petri_dish/scenarios/dish.toml": 'description = "A dish"\nextends = "line"\nlab.budget = 1',
    "petri_dish/scenarios/line.toml": 'extends = "chordal"',
    "petri_dish/scenarios/dishes.toml": 'scenarios = ["dish"]\nagents = ["idle", "aci"]',
}


@pytest.fixture(autouse=True)
def _installed(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    for name in [name for name in sys.modules if name.startswith("petri_dish")]:
        del sys.modules[name]


def test_its_tournament_plays_its_agent_and_scenario_on_a_worker(tmp_path):
    episodes = run_tournament("dishes", episodes=2, workers=1, out=tmp_path / "out").episodes
    assert set(zip(episodes.scenario, episodes.status, strict=True)) == {("dish", "ok")}
    assert episodes.groupby("agent").cost.max().to_dict() == {"aci": 1, "idle": 0}


def test_it_cannot_replace_what_is_built_in():
    assert load_agent("aci").__name__ == "ACI"
    assert load_scenario("line").world.graph == "line"


def test_it_is_listed_even_with_a_broken_agent(capsys):
    list_command.command()
    listed = " ".join(capsys.readouterr().out.split())
    assert all(
        s in listed for s in ["idle Waits for the mould.", "dish A dish", "Unavailable broken"]
    )
    with pytest.raises(InputError, match=r"cannot import 'petri_dish\.absent'"):
        load_agent("broken")


def test_a_long_name_does_not_squeeze_the_list(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    list_command.command()
    text = capsys.readouterr().out
    assert max(map(len, text.splitlines())) <= 60
    assert re.search(r"most-of-a-line\n +Waits for the mould.\n", text)


def test_scenarios_that_cannot_be_imported_are_named(tmp_path):
    (tmp_path / "petri_dish/scenarios/__init__.py").write_text("import agar")
    with pytest.raises(InputError, match=r"cannot import 'petri_dish\.scenarios'.*agar"):
        list_command.command()
