import ast
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import chdir, closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from causal_env import InputError, load_results, run_tournament
from causal_env.cli.app import app
from causal_env.tournament import replay
from causal_env.tournament.storage import configuration
from causal_env.usercode.fingerprints import syntax_fingerprint
from causal_env.usercode.object_fingerprints import object_fingerprint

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


def test_agents_that_share_an_edited_file_are_named_in_one_replace(here):
    Path("mine.py").write_text(MINE)
    study = {"scenarios": "line", "agents": ["./mine.py:Mine", "./mine.py:Other"], "episodes": 1}
    run_tournament(**study, out="out")
    edit("mine.py", "Other(ACI):\n    pass", "Other(ACI):\n    margin = 1")
    with pytest.raises(InputError, match="--replace Mine,Other, or"):
        run_tournament(**study, out="out")


def test_a_library_installed_on_the_path_may_be_upgraded(here, monkeypatch):
    def install(version):
        shutil.rmtree("target", ignore_errors=True)
        Path(f"target/Some_Tools-{version}.dist-info").mkdir(parents=True)
        Path(f"target/Some_Tools-{version}.dist-info/RECORD").write_text("tools_lib/__init__.py,,")
        Path("target/tools_lib").mkdir()
        Path("target/tools_lib/__init__.py").write_text(f"VERSION = {version}")

    monkeypatch.syspath_prepend(here / "target")
    Path("mine.py").write_text(f"import tools_lib\n{MINE}")
    for version in (1, 2):
        install(version)
        results = run_tournament("line", ["./mine.py:Mine"], episodes=version, out="out")
    assert len(results.episodes) == 2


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


def test_another_version_of_the_package_is_refused(begun, monkeypatch):
    monkeypatch.setattr(configuration, "toolkit_fingerprint", lambda: "another")
    assert_refused_untouched("another version of causal-env")


def test_other_random_streams_are_not_replayed(begun, monkeypatch):
    monkeypatch.setattr(replay, "STREAMS_VERSION", replay.STREAMS_VERSION + 1)
    with pytest.raises(InputError, match="random streams"):
        replay.find_logged(load_results("out"), "aci", 0)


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
    assert_refused_untouched("not a (causal-env results store|database)")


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
        return object_fingerprint(namespace["Mine"])

    assert fingerprint(CELL) == fingerprint(f"# Moved down.\nnotes = 1\n{CELL}", "another cell")
    edits = [("= 3", "= 4"), ("(3)", "(4)"), ("x + 1", "x - 1"), ('"b"', '"c"'), ("0.5", "0.6")]
    edits += [("True", "False"), ("0.1", "0.2"), ("notes", "estimate")]
    assert len({fingerprint(CELL.replace(*edit)) for edit in [("", ""), *edits]}) == 1 + len(edits)


def test_what_python_notes_in_a_class_is_no_part_of_its_fingerprint():
    def on_line(number):
        def __annotate__(form):
            return number

        return type("Mine", (), {"__annotate_func__": __annotate__, "__firstlineno__": number})

    assert object_fingerprint(on_line(1)) == object_fingerprint(on_line(2))


def test_a_field_that_a_newer_python_adds_changes_no_fingerprint(monkeypatch):
    before = syntax_fingerprint(b"import os")
    monkeypatch.setattr(ast.Import, "_fields", (*ast.Import._fields, "is_new"))
    monkeypatch.setattr(ast.Import, "is_new", 0, raising=False)
    assert syntax_fingerprint(b"import os") == before


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("x = 1", "x = 1.0"),
        ("x = 0", "x = False"),
        ("x = {a: b, **c}", "x = {**b, a: c}"),
        ("from . import a", "from .. import a"),
        ("x = 'a # b'", "x = 'a # c'"),
        ("if a:\n b()\nc()", "if a:\n b()\n c()"),
        ("x = f'{a:.2f}'", "x = f'{a:.3f}'"),
        ("x = a[1:]", "x = a[:1]"),
        ("'Buy.'\nprompt = __doc__", "'Stop.'\nprompt = __doc__"),
    ],
)
def test_sources_that_mean_different_things_differ(one, other):
    assert syntax_fingerprint(one.encode()) != syntax_fingerprint(other.encode())
