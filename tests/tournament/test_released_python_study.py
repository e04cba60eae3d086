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
from causal_env.tournament.storage.store import reading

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


def test_its_python_worlds_are_not_paired_with_todays(here):
    with reading(here) as store:
        Path("world.py").write_bytes(store.files()[0].content)
    Path("own.toml").write_text('world = {kind = "python", path = "world.py", response = "y"}')
    new = run_tournament("own.toml", ["random"], episodes=1, out="new")
    with pytest.raises(InputError, match=r"share no world.*the release that played them"):
        compare(load_results("."), new)


def test_it_is_not_resumed():
    before = Path("results.sqlite").read_bytes()
    with pytest.raises(InputError, match=r"causal-env.*--out"):
        run_tournament("line", ["aci"], episodes=1, out=".")
    assert Path("results.sqlite").read_bytes() == before


def test_its_report_and_export_show_no_secret(monkeypatch):
    monkeypatch.setattr(page, "_images", lambda *_: [])
    assert KEY.encode() in Path("results.sqlite").read_bytes()
    CliRunner().invoke(app, ["export", ".", "--to", "rows.csv"])
    for path in (load_results(".").report(), Path("rows.csv")):
        assert "401 for" in path.read_text()
        assert KEY not in path.read_text()
