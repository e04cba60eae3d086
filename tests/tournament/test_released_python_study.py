"""A study that release 0.1.0 played, in two Python worlds and with a made-up key as an option."""

import shutil
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from causal_env import InputError, load_results, run_tournament
from causal_env.cli.app import app
from causal_env.report import page
from causal_env.tournament import compare
from causal_env.tournament.replay import find_logged
from causal_env.tournament.storage.store import reading
from causal_env.usercode.fingerprints import imports_fingerprint
from causal_env.usercode.format_1 import text_fingerprint
from tests.helpers import CASES

KEY = "0123456789abcdefghij"


@pytest.fixture(autouse=True)
def released(here):
    shutil.copytree(Path(__file__).with_name("released_python_study"), here, dirs_exist_ok=True)
    yield
    sys.modules.pop("released_slope", None)


@pytest.mark.parametrize("scenario", ["own", "memory"])
def test_its_python_worlds_replay(scenario):
    if scenario == "memory" and sys.version_info[:2] != (3, 11):
        pytest.skip("its functions are bytecode of Python 3.11")
    command = ["play", ".", "--agent", "noting", "--scenario", scenario, "--trust"]
    told = CliRunner().invoke(app, command).output
    assert "asked with <secret>" in told


def test_a_changed_import_still_stops_its_replay():
    Path("released_slope.py").write_text("SLOPE = 2")
    with pytest.raises(InputError, match="imports is missing or has changed"):
        find_logged(load_results("."), "noting", 0, "own", trust=True)


def test_its_worlds_are_paired_with_the_same_worlds_of_today(here):
    shutil.copytree(CASES / "whole_tables_format_1", "tables")
    with reading(here) as store, reading(here / "tables") as tables:
        Path("world.py").write_bytes(store.files()[0].content)
        Path("edges.csv").write_bytes(tables.files()[0].content)
        Path("table.csv").write_bytes(tables.files()[1].content)
    Path("own.toml").write_text('world = {kind = "python", path = "world.py", response = "y"}')
    Path("fitted.toml").write_text(
        'world = {kind = "fitted", graph = "edges.csv", data = "table.csv", response = "cure", '
        'mechanisms = "linear"}'
    )
    new = run_tournament(["own.toml", "fitted.toml"], ["random"], episodes=1, out="new")
    [pair] = compare(load_results("tables"), new).itertuples()
    assert (pair.scenario, pair.worlds) == ("fitted", 1)
    old = load_results(".")
    with pytest.raises(InputError, match="imports modules of your own"):
        compare(old, new)
    for study, nothing in ((old, text_fingerprint([])), (new, imports_fingerprint([]))):
        study.config["variants"][0]["imports"] = nothing
    assert set(compare(old, new)["scenario"]) == {"own"}


def test_it_is_not_resumed():
    before = Path("results.sqlite").read_bytes()
    with pytest.raises(InputError, match=r"causal-env.*--out"):
        run_tournament("line", ["aci"], episodes=1, out=".")
    assert Path("results.sqlite").read_bytes() == before


def test_its_report_and_export_show_no_secret(monkeypatch):
    monkeypatch.setattr(page._Gallery, "images", lambda *_: [])
    assert KEY.encode() in Path("results.sqlite").read_bytes()
    CliRunner().invoke(app, ["export", ".", "--to", "rows.csv"])
    for path in (load_results(".").report(), Path("rows.csv")):
        assert "401 for" in path.read_text()
        assert KEY not in path.read_text()
