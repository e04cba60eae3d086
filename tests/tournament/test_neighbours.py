"""A user's agent or world file imports the modules that lie beside it."""

import sys
from pathlib import Path

import pytest

from causal_env import InputError, load_agent, run_tournament
from causal_env.tournament.replay import find_logged

AGENT = """
from causal_env.agents.aci import ACI

class Mine(ACI):
    def notes(self):
        from beside_agent import GREETING
        return GREETING
"""
WORLD = """
import networkx as nx
from beside_world import SLOPE

graph = nx.DiGraph([("x", "y")])
graph.add_node("x", mechanism=lambda parents, rng, n: rng.normal(size=n))
graph.add_node("y", mechanism=lambda parents, rng, n: rng.normal(SLOPE * parents["x"]))
"""
FILES = {
    "mine.py": AGENT,
    "beside_agent.py": "from beside_that import GREETING",
    "beside_that.py": "GREETING = 'hello'",
    "world.py": WORLD,
    "beside_world.py": "SLOPE = 1",
    "own.toml": 'world = {kind = "python", path = "world.py", response = "y"}',
}


@pytest.fixture(autouse=True)
def folders(here):
    for folder in ("one", "two"):
        Path(folder).mkdir()
        for name, text in FILES.items():
            Path(folder, name).write_text(text)
    yield
    for name in [*FILES, "far_away.py"]:
        sys.modules.pop(Path(name).stem, None)


def test_neighbours_reach_the_workers_and_count_as_source():
    study = {"scenarios": "one/own.toml", "agents": "one/mine.py", "episodes": 1, "out": "out"}
    results = run_tournament(**study)
    assert results.episodes.notes.tolist() == ["hello"]
    assert find_logged(results, "Mine", 0, trust=True).log.steps

    Path("one/beside_that.py").write_text("GREETING = 'bye'")
    with pytest.raises(InputError, match="source of agent 'Mine'"):
        run_tournament(**study)
    Path("one/beside_world.py").write_text("SLOPE = 2")
    with pytest.raises(InputError, match="scenario 'own' have changed; restore the modules"):
        run_tournament(**study)


def test_one_folders_module_never_stands_in_for_anothers():
    load_agent("one/mine.py")
    with pytest.raises(InputError, match=r"importing beside_agent would give .*one.*rename"):
        load_agent("two/mine.py")


def test_a_neighbour_hides_no_installed_module():
    for name in ("colorsys", "networkx"):
        Path(f"one/{name}.py").write_text("raise RuntimeError")
    Path("one/mine.py").write_text(f"import colorsys, networkx\n{AGENT}")
    assert load_agent("one/mine.py").__name__ == "Mine"


@pytest.mark.parametrize("user", ["one/mine.py", "one/world.py"])
def test_a_module_found_through_sys_path_plays_and_counts_as_source(user):
    Path("lib").mkdir()
    Path("lib/far_away.py").touch()
    reaching = 'import sys; sys.path.insert(0, "lib"); import far_away\n'
    Path(user).write_text(reaching + Path(user).read_text())
    study = {"scenarios": "one/own.toml", "agents": "one/mine.py", "episodes": 1, "out": "out"}
    assert run_tournament(**study).episodes.status.tolist() == ["ok"]
    Path("lib/far_away.py").write_text("ADDED = 1")
    with pytest.raises(InputError, match=r"ha(s|ve) changed"):
        run_tournament(**study)
