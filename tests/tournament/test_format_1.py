"""Results that the first release stored open whole in every later one."""

import json
import shutil

import pytest
from typer.testing import CliRunner

from causal_env import load_results
from causal_env.cli.app import app
from causal_env.report.export import export_table
from tests.helpers import CASES, json_lines

RELEASED = CASES / "format_1"
OWN = ["--scenario", "own", "--variant", "lab.budget=6"]


@pytest.fixture
def study(tmp_path, monkeypatch):
    """A copy of the store, which must come out of each test as it went in."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "study").mkdir()
    shutil.copy(RELEASED / "results.sqlite", "study")
    yield tmp_path / "study"
    stores = [path.read_bytes() for path in tmp_path.glob("study/results.sqlite*")]
    assert stores == [(RELEASED / "results.sqlite").read_bytes()]


def invoke(*arguments):
    done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert done.exit_code == 0
    return " ".join(done.stdout.split())


def assert_unchanged(path):
    """Compare as JSON, in which 1, 1.0 and true differ. New columns may appear."""
    for now, then in zip(json_lines(path), json_lines(RELEASED / path.name), strict=True):
        assert json.dumps({column: now[column] for column in then}) == json.dumps(then)


def test_it_opens_with_every_value_and_no_file_appears(study, tmp_path):
    results = load_results(study)
    for table in ("episodes", "steps"):
        export_table(getattr(results, table), f"{table}.jsonl")
        assert_unchanged(tmp_path / f"{table}.jsonl")
    config = json.loads((RELEASED / "config.json").read_text())
    assert {key: results.config[key] for key in config} == config
    assert [path.name for path in study.iterdir()] == ["results.sqlite"]


@pytest.mark.parametrize("table", ["episodes", "steps"])
def test_it_exports(study, tmp_path, table):
    invoke("export", "study", "--table", table, "--to", f"{table}.jsonl")
    assert_unchanged(tmp_path / f"{table}.jsonl")


def test_its_leaderboard_has_the_same_figures(study, tmp_path):
    export_table(load_results(study).leaderboard(), "leaderboard.jsonl")
    now, then = (
        {
            (row["scenario"], row["variant"], row["agent"]): row
            for row in json_lines(folder / "leaderboard.jsonl")
        }
        for folder in (tmp_path, RELEASED)
    )
    assert now.keys() == then.keys()
    for key, row in then.items():
        # That release still ranked Flaky, which fails a third of its episodes.
        kept = [name for name in row if key[0] == "confounded" or not name.startswith("rank")]
        assert [now[key][name] for name in kept] == pytest.approx([row[name] for name in kept])


def test_it_reports(study, monkeypatch):
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **options: None)
    invoke("report", "study")
    page, tables = ((study / name).read_text("utf-8") for name in ("report.html", "leaderboard.md"))
    assert "ValueError: no triangles" in page
    for row in json_lines(RELEASED / "leaderboard.jsonl"):
        assert f"| {row['agent']} | {row['score']:.3f} [" in tables
    assert list(study.glob("figures/confounded-episode-*.pdf"))
    assert list(study.glob("figures/own-score-by-lab-budget.pdf"))


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["aci", *OWN], ["mean 3.34 and sd 1.01", "mean -1.67 and sd 1.78", "0.750"]),
        (["aci", *OWN, "--live"], ["the same as the logged episode"]),
        (["Flaky", *OWN, "--episode", "1"], ["triangle:", "ValueError: no triangles"]),
        (["min-cost-id", "--scenario", "confounded"], ["mean 0.04 and sd 0.87", "0.852"]),
    ],
    ids=["a world file", "live", "a failure", "confounded"],
)
def test_it_replays_with_the_figures_that_the_release_told(study, arguments, told):
    story = invoke("play", "study", "--agent", *arguments)
    assert [words for words in told if words not in story] == []
