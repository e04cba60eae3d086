"""A user's code that hangs or crashes outside an episode ends the run with its name and line."""

import time

import pytest

from causal_env import Agent, InputError, load_results, run_tournament
from causal_env.testing import check_agent

AGENT = """import os, time
from causal_env import Agent
{at_import}
class Mine(Agent):
    def __init__(self):
        {in_init}

    def choose(self, budget):
        return None
"""
WORLD = """import os, time, networkx as nx
{at_import}
def y(parents, rng, n):
    {in_mechanism}
    return parents["X"] + rng.normal(size=n)

graph = nx.DiGraph([("X", "Y")])
graph.nodes["X"]["mechanism"] = lambda parents, rng, n: rng.normal(size=n)
graph.nodes["Y"]["mechanism"] = y
"""
SCENARIO = 'world = { kind = "python", path = "world.py", response = "Y" }'


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr("causal_env.tournament.execution.loading.LEAST_LOADING_SECONDS", 1)


@pytest.mark.parametrize(
    ("at_import", "in_init", "message"),
    [
        ("time.sleep(600)", "pass", r"mine\.py': loading took more than 1 s.*line 3 "),
        ("", "sum(range(10**15))", r"'Mine': making an instance took more .*line 6 in __init__"),
        ("os._exit(7)", "pass", r"mine\.py': loading failed: its process exited with code 7"),
    ],
    ids=["import", "init", "exit"],
)
def test_an_agent_that_never_loads_is_refused(here, at_import, in_init, message):
    (here / "mine.py").write_text(AGENT.format(at_import=at_import, in_init=in_init))
    with pytest.raises(InputError, match=message):
        run_tournament("line", ["aci", "./mine.py"], timeout=1, out="out")
    assert not (here / "out").exists()


def test_the_checker_refuses_a_notebooks_class_that_never_loads():
    class Waits(Agent):
        def __init__(self):
            time.sleep(600)

        def choose(self, budget):
            return None

    with pytest.raises(InputError, match="'Waits': making an instance took more than 1 s"):
        check_agent(Waits, timeout=1)


def test_an_agent_that_hangs_only_on_a_second_worker_stops_the_run(here):
    once = "time.sleep(600 * os.path.exists('taken')); open('taken', 'w').close()"
    (here / "mine.py").write_text(AGENT.format(at_import=once, in_init="pass"))
    with pytest.raises(InputError, match=r"'Mine': loading on a worker took more .*line 3 "):
        run_tournament("line", ["./mine.py"], timeout=1, workers=2)


def test_a_mechanism_that_hangs_in_a_later_world_stops_the_run_and_blames_no_agent(here):
    hang = "time.sleep(600 * os.path.exists('played'))"
    (here / "world.py").write_text(WORLD.format(at_import="", in_mechanism=hang))
    (here / "own.toml").write_text(SCENARIO)

    class Marks(Agent):
        def choose(self, budget):
            (here / "played").touch()

    with pytest.raises(InputError, match=r"episode 1: building the world took .*line 4 in y"):
        run_tournament("own.toml", [Marks], timeout=1, out="out")
    assert load_results("out").episodes.status.tolist() == ["ok"]
