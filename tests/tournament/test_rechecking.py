"""Which changes to what a user's code reads stop a study from resuming."""

import shutil
import sys
from contextlib import chdir
from pathlib import Path

import pytest

from causal_env import InputError, load_results, run_tournament
from causal_env.text import TextAgent
from causal_env.tournament import compare
from causal_env.tournament.replay import find_logged

AGENTS = """
import linecache, os
from causal_env.agents.aci import ACI

class Flag(ACI):
    def choose(self, budget):
        stopped = os.path.exists("stop") or linecache.getline("mode.txt", 1) == "stop\\n"
        return None if stopped else super().choose(budget)

    def notes(self):
        return os.urandom(4).hex()

class Env(ACI):
    def choose(self, budget):
        return None if int(os.environ.get("STOP", 0)) else super().choose(budget)

def weight(episode):
    return float(open("weight.txt").read())
"""
WORLD = """
import os
import networkx as nx

def response(parents, rng, n):
    slope = float(open("slope.txt").read()) + float(os.environ.get("SLOPE", 0))
    return rng.normal(slope * parents["x"])

graph = nx.DiGraph([("x", "y")])
graph.add_node("x", mechanism=lambda parents, rng, n: rng.normal(size=n))
graph.add_node("y", mechanism=response)
"""
FILES = {
    "mine.py": AGENTS,
    "world.py": WORLD,
    "own.toml": 'world = {kind = "python", path = "world.py", response = "y"}',
    "mode.txt": "go",
    "slope.txt": "1",
    "weight.txt": "1",
}
STUDY = {
    "scenarios": ["line", "own.toml"],
    "agents": ["./mine.py:Flag", "./mine.py:Env", "aci"],
    "metrics": ["./mine.py:weight"],
    "episodes": 2,
    "out": "out",
}
STORE = Path("out/results.sqlite")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", sys.path.copy())
        for name, text in FILES.items():
            Path(name).write_text(text)
        assert set(run_tournament(**STUDY).episodes.status) == {"ok"}
    return folder


@pytest.fixture
def begun(original, here):
    shutil.copytree(original, here, dirs_exist_ok=True)


def assert_refused_untouched(message, **changes):
    before = STORE.read_bytes()
    with pytest.raises(InputError, match=message):
        run_tournament(**STUDY | {"episodes": 3} | changes)
    assert STORE.read_bytes() == before


def test_comments_other_notes_and_last_digits_are_accepted(begun):
    for name in ("mine.py", "world.py"):
        text = FILES[name].replace("(size=n)", "( size=n, )")
        Path(name).write_text(f"# Why.\n\n{text}\n", newline="\r\n")
    Path("weight.txt").write_text("1.000000000001")
    results = run_tournament(**STUDY | {"episodes": 3})
    assert len(results.episodes) == 2 * 3 * 3
    assert find_logged(results, "aci", 2, "own", trust=True).log.steps


@pytest.mark.parametrize("name", ["stop", "mode.txt"])
def test_a_file_that_changes_an_agents_play_is_refused(begun, name):
    Path(name).write_text("stop")
    assert_refused_untouched(r"'Flag' no longer plays.*repeatable = False.*--replace Flag, or")


def test_every_agent_that_differs_is_named_in_one_replace(begun, monkeypatch):
    Path("stop").touch()
    monkeypatch.setenv("STOP", "1")
    assert_refused_untouched("--replace Env,Flag,aci, or", replace="aci")


def test_a_run_of_only_new_variants_is_checked_on_the_stored_ones(begun):
    Path("stop").touch()
    assert_refused_untouched("'Flag' no longer plays", scenarios="line", sweep={"lab.budget": [1]})


def test_a_python_world_is_checked_even_in_a_run_of_only_new_variants(begun):
    Path("slope.txt").write_text("2")
    assert_refused_untouched("'own' have changed", scenarios="own.toml", sweep={"lab.budget": [1]})


def test_a_metrics_file_is_checked_even_in_a_run_of_only_new_agents(begun):
    Path("weight.txt").write_text("2")
    assert_refused_untouched(r"weight was 1\.0 and is now 2\.0", agents=["random"])


def test_an_agent_that_now_fails_is_refused_with_the_cause(begun, monkeypatch):
    monkeypatch.setenv("STOP", "soon")
    assert_refused_untouched("'Env' no longer plays .* it fails with ValueError")


def test_a_worlds_environment_variable_is_refused(begun, monkeypatch):
    monkeypatch.setenv("SLOPE", "0.01")
    assert_refused_untouched("the functions of scenario 'own' have changed")


def test_a_world_whose_file_changed_is_not_replayed(begun):
    Path("slope.txt").write_text("1.01")
    with pytest.raises(InputError, match="functions give other values"):
        find_logged(load_results("out"), "aci", 0, "own", trust=True)


def test_worlds_that_read_other_data_are_never_paired(begun):
    Path("slope.txt").write_text("1.01")
    other = run_tournament("own.toml", ["aci"], episodes=1, out="other")
    with pytest.raises(InputError, match=r"share no world.*import or read"):
        compare(load_results("out"), other)


def test_declaring_an_agent_unrepeatable_spares_it_and_keeps_its_rows(begun):
    Path("stop").touch()
    Path("mine.py").write_text(AGENTS.replace("Flag(ACI):", "Flag(ACI):\n    repeatable = False"))
    assert len(run_tournament(**STUDY).episodes) == 2 * 3 * 2


def test_a_text_agent_resumes_with_no_extra_call(here):
    def respond(prompt):
        with Path("calls.txt").open("a") as calls:
            calls.write("+")
        return "STOP"

    agents = [{"use": TextAgent, "options": {"respond": respond, "inference": "aci"}}]
    for episodes in (2, 3):
        run_tournament("line", agents, episodes=episodes, out="out")
    assert Path("calls.txt").read_text() == "+++"


def test_replacing_every_agent_drops_the_columns_of_old_metrics(begun):
    results = run_tournament(**STUDY | {"metrics": [], "replace": ["Flag", "Env", "aci"]})
    assert len(results.episodes) == 2 * 3 * 2
    assert "weight" not in results.episodes
