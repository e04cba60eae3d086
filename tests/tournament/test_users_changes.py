"""Which changes to a user's code and data stop a study from resuming."""

import os
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest

from causal_env import InputError, load_results, run_tournament
from causal_env.tournament.plan import plan_tournament
from causal_env.tournament.replay import find_logged
from causal_env.tournament.storage.data_files import DataFiles
from causal_env.usercode.opened_files import WRITTEN, OpenedFile

AGENT = """
import glob, importlib, os, sqlite3, tempfile
from pathlib import Path
import numpy as np
from causal_env.agents.aci import ACI
from changes_helper import RATE

class Mine(ACI):
    'Mine.'
    def notes(self):
        with open("log.txt", "a") as log, tempfile.NamedTemporaryFile() as scratch:
            log.write("played")
            Path(scratch.name).read_bytes()
        Path("cache.txt").write_text(Path("cache.txt").read_text() + "more")
        rows = sqlite3.connect("table.db").execute("PRAGMA user_version").fetchall()
        try:
            open("override.txt").close()
        except OSError:
            pass
        list(Path("prompts").glob("*.md")), os.listdir("prompts"), glob.glob("*.csv")
        Path("drafts", f"{len(os.listdir('drafts'))}.txt").touch()
        with tempfile.TemporaryDirectory() as folder:
            os.listdir(folder)
        plugin = importlib.import_module("changes_" + "plugin")
        return f"{np.loadtxt('weights.txt')} {RATE} {plugin.X} {rows}"
"""
SECOND = "from causal_env.agents.aci import ACI\nimport changes_helper\nclass Second(ACI): pass"
WORLD = """
from pathlib import Path
import networkx as nx

SLOPE = float(Path(__file__).with_name("slope.txt").read_text())
graph = nx.DiGraph([("x", "y")])
graph.add_node("x", mechanism=lambda parents, rng, n: rng.normal(size=n))

def response(parents, rng, n):
    is_experiment = n == 1000
    shift = float(Path("shift.txt").read_text()) if is_experiment else 0
    return rng.normal(SLOPE * parents["x"] + shift)

graph.add_node("y", mechanism=response)
"""
FILES = {
    "mine.py": AGENT,
    "second.py": SECOND,
    "changes_helper.py": "from pathlib import Path\nRATE = Path('rate.txt').read_text()",
    "changes_plugin.py": "X = 1",
    "world.py": WORLD,
    "own.toml": 'world = {kind = "python", path = "world.py", response = "y"}',
    "table.db": "",
} | dict.fromkeys(["weights.txt", "rate.txt", "slope.txt", "shift.txt", "cache.txt"], "1")
FILES |= {"prompts/a.md": "", "drafts/first.txt": ""}
STUDY = {"scenarios": "own.toml", "agents": ["./mine.py", "./second.py", "aci"], "episodes": 2}
STUDY |= {"out": "out", "workers": 1}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with (
        chdir(folder := tmp_path_factory.mktemp("original")),
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr(sys, "path", sys.path.copy())
        for name, text in FILES.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(text)
        assert set(run_tournament(**STUDY).episodes.status) == {"ok"}
    return folder


@pytest.fixture
def begun(original, here):
    shutil.copytree(original, here, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.pyc"))
    sys.modules.pop("changes_helper", None)


def test_comments_formatting_and_the_agents_own_output_are_accepted(begun):
    for name in FILES:
        if name.endswith(".py"):
            text = (
                FILES[name].replace("'Mine.'", '"""Better."""').replace("(size=n)", "( size=n, )")
            )
            Path(name).write_text(f'"""Explained."""\n# Why.\n\n{text}\n', newline="\r\n")
    for unlisted in ("prompts/.DS_Store", "notes.txt", "drafts/more.txt"):
        Path(unlisted).touch()
    Path("log.txt").unlink()
    Path("cache.txt").write_text("emptied")
    assert len(run_tournament(**STUDY | {"episodes": 3}).episodes) == 9
    assert find_logged(load_results("out"), "aci", 0, trust=True).log.steps


@pytest.mark.parametrize(
    ("name", "agent", "message"),
    [
        ("weights.txt", "./mine.py", "weights.txt, which agent 'Mine' reads, has changed"),
        ("rate.txt", "./second.py", "rate.txt, which agent 'Second' reads, has changed"),
        ("prompts/b.md", "./mine.py", r"list of the files prompts/\*\.md, which agent 'Mine'"),
        ("slope.txt", "aci", "slope.txt, which scenario 'own' reads, has changed"),
    ],
)
def test_a_changed_data_file_is_refused(begun, name, agent, message):
    before = Path("out/results.sqlite").read_bytes()
    Path(name).write_text("2")
    with pytest.raises(InputError, match=message):
        run_tournament(**STUDY | {"agents": [agent]})
    assert Path("out/results.sqlite").read_bytes() == before


def test_what_counts_as_whose_data(original):
    by_kind = load_results(original / "out").config["opened_files"]
    assert set(by_kind["scenario"]["own"]) == {"slope.txt", "shift.txt"}
    opened = by_kind["agent"]
    read = {name for name, mark in opened["Mine"].items() if mark != "written"}
    listed = {"prompts/*.md", "prompts/*", "*.csv"}
    files = {"weights.txt", "rate.txt", "table.db", "override.txt", "changes_plugin.py"}
    assert read == files | listed
    assert "aci" not in opened


def test_a_world_whose_data_changed_is_not_replayed(begun):
    Path("slope.txt").write_text("2")
    with pytest.raises(InputError, match=r"slope\.txt, which this world reads"):
        find_logged(load_results("out"), "aci", 0, trust=True)


@pytest.mark.parametrize("then", ["pass", "os._exit(1)"])
def test_no_episode_is_stored_after_a_file_has_changed(here, then):
    Path("weights.txt").write_text("1")
    Path("edited.py").write_text(
        "import os\nfrom causal_env.agents.aci import ACI\nclass Edited(ACI):\n"
        "    def notes(self):\n"
        "        weights = open('weights.txt').read()\n"
        f"        if weights != '1': {then}\n"
        "        os.system('echo 2 > weights.txt')\n"
        "        return weights\n"
    )
    with pytest.raises(InputError, match=r"changed during the run.*restore it, add --replace"):
        run_tournament("line", ["./edited.py"], episodes=10**5, timeout=2, out="out")
    assert load_results("out").episodes["notes"].tolist() == ["1"]


def test_episodes_wait_until_a_change_proves_to_be_the_codes_own(here):
    def seen(fingerprint, name="cache", is_new=False):
        return OpenedFile(("agent", "aci"), name, fingerprint, is_new)

    config = {"agents": {"aci": {}}}
    files = DataFiles(config, plan_tournament("line", agents=["aci"]), here, elsewhere=False)
    assert files.sift([seen("a"), 1, seen("b"), 2]) == ([1], True)
    files.check_unchanged(finished=False)
    assert files.sift([3, seen(WRITTEN), 4]) == ([2, 3, 4], True)
    files.check_unchanged(finished=True)
    # One worker first opens a file after an edit, and then another reports it from before.
    assert files.sift([seen("edited", "data", is_new=True), 5]) == ([5], False)
    assert files.sift([seen("original", "data"), 6]) == ([], True)
    assert config["opened_files"]["agent"]["aci"]["data"] == "edited"
    with pytest.raises(InputError, match="data, which agent 'aci' reads, changed"):
        files.check_unchanged(finished=True)


@pytest.mark.parametrize(
    "start",
    [
        "site.PREFIXES[:] = [sys.prefix + '/bin/..']",  # as Python 3.14 leaves it
        "os.symlink(sysconfig.get_path('purelib'), 'link'); sys.path.insert(0, 'link')",
    ],
)
def test_libraries_are_known_however_python_is_started(here, start):
    code = f"import os, site, sys, sysconfig; {start}; import numpy\n"
    code += "from causal_env.usercode.libraries import is_users_own; print(is_users_own('numpy'))"
    python = os.path.relpath(sys.executable)
    assert subprocess.check_output([python, "-c", code], text=True) == "False\n"
