import json

import psutil
import pytest

from causal_env import LimitError, load_results, run_tournament

FAULTY = """
import ctypes, os, signal, subprocess, sys, time
from causal_env import Agent

def swallow_everything():
    while True:
        try:
            time.sleep(1)
        except BaseException:
            pass

def leave_a_child_and_exit():
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    with open("child.pid", "w") as file:
        file.write(str(child.pid))
    os._exit(3)

def crash():
    import resource
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    ctypes.string_at(0)

class Faulty(Agent):
    shown_options = {"fault"}

    def __init__(self, fault):
        self.fault = fault

    def choose(self, budget):
        return eval(self.fault)
"""
FAULTS = {
    "raises": ("1 / 0", "error", "return eval(self.fault)"),
    "illegal": ("{self.task.response: 0}", "error", "is the response, which can never be set"),
    "writes": ("self.task.data.fill(0)", "error", "read-only"),
    "reads": ("input()", "error", "EOFError"),
    "quits": ("sys.exit(0)", "error", "SystemExit"),
    "exits": ("leave_a_child_and_exit()", "error", "exited with code 3"),
    "crashes": ("crash()", "error", "in crash"),
    "killed": ("os.kill(os.getpid(), signal.SIGKILL)", "error", "SIGKILL"),
    "loops": ("swallow_everything()", "timeout", "in swallow_everything"),
    "stuck-in-c": ("sum(range(10**15))", "timeout", "in choose"),
}
HONEST = ["aci", "random"]


def test_a_faulty_agent_costs_only_its_own_episode(here, assert_same_rows):
    (here / "faulty.py").write_text(FAULTY)
    faulty = [
        {"use": "./faulty.py", "name": name, "options": {"fault": fault}}
        for name, (fault, _, _) in FAULTS.items()
    ]
    agents = [HONEST[0], *faulty, HONEST[1]]
    results = run_tournament("line", agents, episodes=1, timeout=1, workers=1)
    assert_same_rows(results, run_tournament("line", HONEST, episodes=1), agents=HONEST)

    rows = results.episodes.set_index("agent")
    for name, (_, status, clue) in FAULTS.items():
        row = rows.loc[name]
        assert (name, row.status, row.score, row.recovered) == (name, status, -0.25, 0)
        assert clue in row.traceback
        assert (row.floor, row.open_edges) == (rows.floor["aci"], rows.open_edges["aci"])
    assert set(results.steps.agent) == set(HONEST)
    child = int((here / "child.pid").read_text())
    assert not psutil.pid_exists(child) or psutil.Process(child).status() == psutil.STATUS_ZOMBIE


def test_loading_a_library_is_not_held_against_an_agent(here, monkeypatch):
    monkeypatch.syspath_prepend(here)
    for part in range(8):
        (here / f"slow_{part}.py").write_text("import time; time.sleep(0.1)")
    (here / "faulty.py").write_text(FAULTY)
    faults = {
        "imports": "[__import__(f'slow_{part}') for part in range(8)].clear()",
        "sleeps": "time.sleep(1)",
    }
    agents = [{"use": "./faulty.py", "name": n, "options": {"fault": f}} for n, f in faults.items()]
    results = run_tournament("line", agents, episodes=1, timeout=0.5)
    assert results.episodes.status.tolist() == ["ok", "timeout"]


def test_a_later_world_past_a_limit_stops_the_run_and_blames_no_agent(here):
    names = [f"V{v}" for v in range(300)]
    small = {"name": "a", "variables": ["A", "Y"], "response": "Y", "edges": [["A", "Y", 1]]}
    edges = [[a, b, 0.001] for i, a in enumerate(names) for b in names[i + 1 :]]
    huge = {"name": "b", "variables": names, "response": "V299", "edges": edges}
    (here / "worlds.jsonl").write_text(f"{json.dumps(small)}\n{json.dumps(huge)}")
    (here / "mixed.toml").write_text('world.path = "worlds.jsonl"\nlab.observations = 100')
    with pytest.raises(LimitError, match="scenario 'mixed', episode 1"):
        run_tournament("mixed.toml", ["aci"], episodes=2, workers=1, out="out")
    assert load_results("out").episodes.status.tolist() == ["ok"]
