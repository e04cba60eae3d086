"""Studies that the second release stored open, report and replay."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from causal_env import InputError, load_results, run_tournament
from causal_env.cli.app import app
from causal_env.report import page
from causal_env.tournament import compare
from tests.helpers import CASES


@pytest.fixture(autouse=True)
def released(here):
    shutil.copytree(CASES / "format_2", here, dirs_exist_ok=True)


@pytest.mark.parametrize(
    ("folder", "scenario", "agent"),
    [
        ("study", "own", "Mine"),
        ("estimate", "proxy", "min-cost-proxy"),
        ("estimate", "line", "bayes"),
    ],
)
def test_it_replays_with_its_stored_score(folder, scenario, agent):
    command = ["play", folder, "--agent", agent, "--scenario", scenario, "--trust"]
    score = load_results(folder).row_of(scenario, "", agent, 0)["score"]
    assert f"Score     {score:.3f}" in CliRunner().invoke(app, command).stdout


def test_its_report_shows_no_text_option_that_it_kept(monkeypatch):
    monkeypatch.setattr(page, "_images", lambda *_: [])
    assert b"made-up-1" in Path("study/results.sqlite").read_bytes()
    text = load_results("study").report().read_text("utf-8")
    assert "Mine" in text
    assert "made-up" not in text


def test_its_export_strikes_a_text_option_that_a_traceback_kept():
    with closing(sqlite3.connect("study/results.sqlite")) as database, database:
        database.execute("UPDATE episodes SET traceback = '401 for https://made-up-1@x.invalid/'")
    CliRunner().invoke(app, ["export", "study", "--to", "rows.csv"], catch_exceptions=False)
    assert "401 for <secret>," in Path("rows.csv").read_text()


def test_its_notes_stay_whole_though_they_share_words_with_an_option():
    with closing(sqlite3.connect("study/results.sqlite")) as database, database:
        database.execute("UPDATE episodes SET notes = 'see https://y.invalid/'")
    CliRunner().invoke(app, ["export", "study", "--to", "rows.csv"], catch_exceptions=False)
    told = CliRunner().invoke(app, ["play", "study", "--agent=Mine", "--scenario=own", "--trust"])
    assert "see https://y.invalid/" in Path("rows.csv").read_text()
    assert "see https://y.invalid/" in told.output


def test_it_takes_no_more_episodes():
    before = Path("study/results.sqlite").read_bytes()
    with pytest.raises(InputError, match=r"another version of causal-env.*--out"):
        run_tournament("study.toml", episodes=6, out="study")
    assert Path("study/results.sqlite").read_bytes() == before


def test_it_is_compared_with_a_new_study():
    new = run_tournament("line", ["aci"], episodes=2, out="new")
    pair = compare(load_results("study"), new).set_index("agent_a").loc["aci"]
    assert (pair["worlds"], pair["difference"]) == (2, 0)
