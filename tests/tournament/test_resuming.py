import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import chdir, closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

import causal_env
from causal_env import InputError, load_results, run_tournament
from causal_env.cli.app import app
from causal_env.tournament.storage import resuming
from causal_env.usercode.fingerprints import value_fingerprint
from causal_env.usercode.outlines import outline
from causal_env.usercode.sources import Sources

WORLD = {"name": "w", "variables": ["A", "B", "Y"], "response": "Y"}
WORLD["edges"] = [["A", "B", 0.8], ["B", "Y", 0.8]]
MINE = """
from causal_env.agents.aci import ACI

class Mine(ACI):
    pass

class Other(ACI):
    pass
"""
MINE_TABLE = {"use": "./mine.py:Mine", "name": "mine", "options": {"discrepancy": "means"}}
STUDY = {"scenarios": ["own.toml"], "agents": ["aci", MINE_TABLE], "episodes": 2, "out": "out"}
STUDY["sweep"] = {"lab.budget": [1]}
STORE = Path("out/results.sqlite")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("original")):
        Path("worlds.jsonl").write_text(json.dumps(WORLD))
        Path("own.toml").write_text('[world]\npath = "worlds.jsonl"\n[lab]\nsamples = 100')
        Path("mine.py").write_text(MINE)
        run_tournament(**STUDY, workers=1)
    return folder


@pytest.fixture
def begun(original, here):
    shutil.copytree(original, here, dirs_exist_ok=True)


def edit(name, old, new):
    assert old in Path(name).read_text()
    Path(name).write_text(Path(name).read_text().replace(old, new))


def assert_refused_untouched(message, **changes):
    before = STORE.read_bytes()
    with pytest.raises(InputError, match=message):
        run_tournament(**STUDY | changes)
    assert STORE.read_bytes() == before


def test_a_study_grows_in_every_direction(begun, assert_same_rows):
    earlier = load_results("out")
    larger = STUDY | {
        "scenarios": ["line", "own.toml"],
        "agents": ["random", *STUDY["agents"]],
        "episodes": 3,
        "sweep": {"lab.budget": [2, 1.0]},
    }
    reports = []
    grown = run_tournament(**larger, progress=reports.append)
    assert (reports[0][1:], reports[-1][1:]) == ((4, 36), (36, 36))
    assert_same_rows(grown, run_tournament(**larger | {"out": "fresh"}))
    assert len(earlier.episodes) == 4
    assert len(grown.episodes.merge(earlier.episodes, on=["agent", "episode", "seconds"])) == 4
    assert run_tournament(**STUDY).episodes.equals(grown.episodes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": 1}, "have seed 0, not 1; set seed to 0"),
        ({"timeout": 5}, "set timeout to 60"),
        ({"agents": [MINE_TABLE | {"options": {}}]}, "discrepancy was 'means' and is now unset"),
        ({"agents": [MINE_TABLE | {"use": "./mine.py:Other"}]}, "source of agent 'mine'"),
        ({"agents": [{"use": "random", "name": "aci"}]}, "source of agent 'aci'"),
    ],
)
def test_changed_settings_are_refused(begun, changes, message):
    assert_refused_untouched(message, **changes)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("own.toml", "100", "200"), "lab.samples was 100 and is now 200"),
        (("worlds.jsonl", "0.8", "0.7"), "the file at world.path has other content"),
        (("mine.py", "pass", "estimator = 'linear'"), "source of agent 'mine'.*new name"),
    ],
)
def test_changed_files_are_refused(begun, change, message):
    edit(*change)
    assert_refused_untouched(message)


EDITING_THE_PACKAGE = """
import json, os, sys
from pathlib import Path
import causal_env

setup = causal_env.set_up(causal_env.load_scenario("line"), 0, 0)
causal_env.play(setup, causal_env.load_agent("aci")(), "aci")
used = [m.__file__ for name, m in sys.modules.items() if name.startswith("causal_env.")]
largest_by_folder = {Path(f).parent.name: f for f in sorted(used, key=os.path.getsize)}
used = [file for folder, file in largest_by_folder.items() if folder != "scenarios"]

def resumes(file=None, addition="ADDED = 1"):
    path = Path("causal_env").absolute() / (file or "__init__.py")
    before = path.read_text()
    path.write_text(f"{before}\\n{addition}" if file else before)
    try:
        return bool(causal_env.run_tournament("line", ["aci"], episodes=1, out="out", workers=1))
    except causal_env.InputError:
        return False
    finally:
        path.write_text(before)

unused = ["text/replies.py", "rl/menu.py", "report/page.py", "drawing/layout.py", "agents/bayes.py"]
print(json.dumps({
    "first": resumes(),
    "used": {file: resumes(file) for file in used},
    "unused": [resumes(file) for file in unused],
    "comment": [resumes(file, "# Why.") for file in ("lab/episode.py", "agents/aci.py")],
}))
"""


def test_a_change_is_refused_in_just_the_folders_that_an_episode_uses(here, family):
    shutil.copytree(Path(causal_env.__file__).parent, "causal_env")
    script = family.start("-c", EDITING_THE_PACKAGE, stdout=subprocess.PIPE)
    resumes = json.loads(script.communicate()[0])
    used = resumes.pop("used")
    assert len(used) > 5
    assert all(Path(file).is_relative_to(here) for file in used)
    assert [file for file, accepted in used.items() if accepted] == []
    assert resumes == {"first": True, "unused": [True] * 5, "comment": [True] * 2}


def test_other_random_streams_are_refused(begun, monkeypatch):
    monkeypatch.setattr(resuming, "STREAMS_VERSION", resuming.STREAMS_VERSION + 1)
    assert_refused_untouched("random streams")


def test_a_newer_format_is_refused(begun):
    with closing(sqlite3.connect(STORE)) as database:
        database.execute("PRAGMA user_version = 99")
    assert_refused_untouched("format 99.*upgrade")
    with pytest.raises(InputError, match="format 99"):
        load_results("out")


@pytest.mark.parametrize("content", [b"", b"my notes", None])
def test_a_foreign_file_is_never_overwritten(begun, content):
    STORE.unlink()
    with closing(sqlite3.connect(STORE)) as database:
        database.execute("CREATE TABLE episodes (title)")
    if content is not None:
        STORE.write_bytes(content)
    assert_refused_untouched("not a causal-env results store")


def test_a_damaged_or_missing_store_gets_a_message(begun):
    STORE.write_bytes(STORE.read_bytes()[:5000])
    with pytest.raises(InputError, match="cannot read these results"):
        load_results("out")
    assert_refused_untouched("malformed")
    assert_refused_untouched("it is a file", out="mine.py")
    with pytest.raises(InputError, match=r"there is no results\.sqlite"):
        load_results("absent")


def test_a_study_opens_and_replays_without_its_files(begun):
    for name in ("own.toml", "worlds.jsonl", "mine.py"):
        Path(name).unlink()
    results = load_results("out")
    assert results.config["agents"]["mine"]["options"] == {"discrepancy": "means"}
    score = results.episodes.query("agent == 'mine'").score.iloc[1]
    told = CliRunner().invoke(app, ["play", "out", "--agent", "mine", "--episode", "1"]).stdout
    assert f"Score     {score:.3f}" in told


CELL = """
import functools
import numpy as np
from causal_env import Agent

LIMIT = 3
WEIGHTS = np.arange(3)

@functools.cache
def helper(x):
    return x in {"a", "b"} or helper(x + 1)

class Mine(Agent):
    rate = 0.5

    @property
    def eager(self):
        return True

    def choose(self, budget, margin=0.1):
        return super().notes() or [helper(LIMIT) * WEIGHTS for _ in "ab"]
"""


def test_a_notebooks_class_is_known_by_its_code_and_what_that_refers_to():
    def fingerprint(cell, name="cell"):
        exec(compile(cell, name, "exec"), namespace := {"__name__": "__main__"})
        return value_fingerprint(namespace["Mine"])

    assert fingerprint(CELL) == fingerprint(f"# Moved down.\nnotes = 1\n{CELL}", "another cell")
    edits = [("= 3", "= 4"), ("(3)", "(4)"), ("x + 1", "x - 1"), ('"b"', '"c"'), ("0.5", "0.6")]
    edits += [("True", "False"), ("0.1", "0.2"), ("notes", "estimate")]
    assert len({fingerprint(CELL.replace(*edit)) for edit in [("", ""), *edits]}) == 1 + len(edits)


def test_a_notebooks_docstrings_count_only_if_it_reads_them():
    def fingerprint(body):
        exec(f"def ask(x):\n{body}", namespace := {"__name__": "__main__"})
        return value_fingerprint(namespace["ask"])

    plain = fingerprint(" if x: return max(x, 2)")
    assert plain == fingerprint(' "Why."\n if (\n x\n ):\n  pass\n  return max(\n x,\n 2)')
    assert fingerprint(' "Buy."\n return ask.__doc__') != fingerprint(
        ' "Stop."\n return ask.__doc__'
    )


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("x = 1", "x = 1.0"),
        ("x = 'a # b'", "x = 'a # c'"),
        ("if a:\n b()\nc()", "if a:\n b()\n c()"),
        ("x = f'{a:.2f}'", "x = f'{a:.3f}'"),
        ("x = a[1:]", "x = a[:1]"),
        ("'Buy.'\nprompt = __doc__", "'Stop.'\nprompt = __doc__"),
    ],
)
def test_sources_that_mean_different_things_differ(one, other):
    assert outline(one.encode()).digest != outline(other.encode()).digest


def test_modules_that_a_package_finds_by_name_count(here):
    Path("plugged/parts").mkdir(parents=True)
    Path("plugged/__init__.py").touch()
    Path("plugged/parts/__init__.py").write_text("import pkgutil")
    Path("plugged/parts/unnamed.py").touch()
    sys.path.append(str(here))
    (sources := Sources()).add("plugged.parts")
    assert set(sources.digests) == {"plugged", "plugged.parts", "plugged.parts.unnamed"}
