import base64
import copy
import shutil
from contextlib import chdir
from html.parser import HTMLParser
from xml.etree import ElementTree

import pandas as pd
import pytest
from typer.testing import CliRunner

from causal_env import load_results, run_tournament
from causal_env.cli.app import app
from causal_env.report import page as page_module

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::FutureWarning")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.texts = set(), [], []
        self.source = path.read_text(encoding="utf-8")
        self.feed(self.source)
        self.text = " ".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data.strip())

    def drawings(self):
        encoded = [a.partition(",")[2] for a in self.addresses if a.startswith("data:image/svg")]
        return [ElementTree.fromstring(base64.b64decode(data)) for data in encoded]


@pytest.fixture(scope="module")
def page(hostile):
    done = CliRunner().invoke(app, ["report", str(hostile.folder)], catch_exceptions=False)
    assert "report.html" in done.stdout
    return Page(hostile.folder / "report.html")


@pytest.fixture(scope="module")
def confounded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("confounded")
    return run_tournament(
        ["confounded"], ["min-cost-id", "naive"], episodes=3, workers=1, out=folder
    )


def report_on(results, episodes, folder):
    shutil.copy(results.folder / "results.sqlite", folder)
    changed = copy.copy(load_results(folder))
    changed.episodes = changed.outcomes = episodes
    return Page(changed.report())


def test_the_page_needs_nothing_else(page):
    assert all(address.startswith(("data:", "#")) for address in page.addresses)
    assert not any(word in page.source for word in ("url(", "@import"))


def test_names_and_tracebacks_stay_text(page):
    assert "script" not in page.tags
    assert {"<script>", "=1+1", "../<b>&%"} < set(page.texts)
    assert "ValueError: </pre><script>alert(1)</script>" in page.texts
    parts = [part for drawing in page.drawings() for part in drawing.iter()]
    assert not any(part.tag.endswith("script") for part in parts)
    labels = {part.text for part in parts if part.tag.endswith("text")}
    assert {"<script>", "=1+1", "$\\oops$", r"_[red]$\x$|\x1b[2J"} < labels


def test_a_sweep_over_budgets_gets_the_aci_papers_figure_4(page, hostile):
    assert "Figure 4 of the ACI paper" in page.text
    assert sum("undecided as half" in "".join(d.itertext()) for d in page.drawings()) == 1
    assert list(hostile.folder.glob("figures/*undecided-as-half-by-lab-budget.pdf"))


def test_the_page_counts_every_failure(page, hostile):
    assert f"{(hostile.episodes['status'] != 'ok').sum()} failed" in page.texts


def test_the_command_writes_each_figure_and_the_tables_inside_the_folder(page, hostile):
    pdfs = list((hostile.folder / "figures").glob("*.pdf"))
    assert len(pdfs) == len(page.drawings())
    for pdf in pdfs:
        assert pdf.read_bytes().startswith(b"%PDF")
        assert ElementTree.parse(pdf.with_suffix(".svg")).getroot().tag.endswith("svg")
    assert "| rank |" in (hostile.folder / "leaderboard.md").read_text()
    assert r"\toprule" in (hostile.folder / "leaderboard.tex").read_text()


def test_a_confounded_scenario_shows_its_own_measures_and_repeats_anywhere(confounded, tmp_path):
    page = Page(confounded.report())
    assert {"identified", "effect error", "cost/floor"} < set(page.texts)
    assert "recovered" not in page.texts
    assert "nan" not in page.text.split()
    assert any("hidden cause" in "".join(d.itertext()) for d in page.drawings())
    with chdir(confounded.folder.parent):
        opened_nearby = load_results(confounded.folder.name)
    with chdir(tmp_path):
        assert Page(opened_nearby.report()).source == page.source


@pytest.mark.parametrize(
    "changes",
    [
        {"status": "timeout", "recovered": 0, "score": -0.25, "traceback": "slow"},
        {"open_edges": 0, "recovered": 0, "cost": 0.0, "floor": 0.0, "episode": 9},
        {"floor": None, "floor_exact": None, "reference": True, "episode": 9},
    ],
    ids=["all failed", "nothing to do", "no floor and no rank"],
)
def test_one_odd_episode_gets_a_report(hostile, changes, tmp_path):
    page = report_on(hostile, hostile.episodes[:1].assign(**changes), tmp_path)
    assert "1 world" in page.texts
    assert page.drawings()
    assert not {"nan", "nan%", "<NA>", "None"} & set(page.text.split())


def test_a_study_with_no_episode_says_so(hostile, tmp_path):
    assert "No episode has been played" in report_on(hostile, hostile.episodes[:0], tmp_path).text


def test_a_large_mixed_study_gets_every_table_but_few_plots(
    hostile, confounded, tmp_path, monkeypatch
):
    monkeypatch.setattr(page_module, "MAX_PLOTTED", 1)
    monkeypatch.setattr(page_module, "MAX_STORYBOARDS", 0)
    edges = hostile.episodes[hostile.episodes["agent"] == "=1+1"].assign(agent="naive")
    both = pd.concat([confounded.episodes, edges])
    twin = both[both["agent"] == "naive"].assign(agent="twin")
    page = report_on(confounded, pd.concat([both, twin], ignore_index=True), tmp_path)
    assert page.source.count('<table class="board">') == 4
    assert len(page.drawings()) == 2  # one variant's trade-off and pairs
    assert "not having played every variant: min-cost-id" in page.text
