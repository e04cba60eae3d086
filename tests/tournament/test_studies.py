"""A researcher's loop on one small study: sweep, measure, edit, replace, retry and compare."""

import os
import shlex
import shutil
import sqlite3
from contextlib import chdir, closing
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

from causal_env import InputError, load_results, load_scenario, run_tournament, set_up
from causal_env.cli import options
from causal_env.cli.app import app
from causal_env.report import plot_sweep, summary_to_latex, summary_to_markdown
from causal_env.tournament import compare, leaderboard, pairwise
from causal_env.tournament.storage.store import Store, reading
from causal_env.tournament.storage.world_ids import worlds_of
from causal_env.tournament.sweeps import split_keys
from tests.helpers import CASES

MINE = """
import os, random
import causal_env

class Mine(causal_env.InferringAgent):
    def __init__(self, most=1, api_key=""):
        super().__init__()
        self.most, self.api_key = most, api_key

    def choose(self, budget):
        if os.environ.get("OUTAGE") and self.rng.spawn(1)[0].random() < 0.3:
            raise ConnectionError("no answer")
        untried = self.untried(self.relevant_variables(), budget)
        if untried and len(self.bought) < self.most:
            return self.experiment(random.choice(untried))

def parents(episode):
    return episode.truth.graph.in_degree(episode.truth.response)

def largest(episode):
    return abs(episode.truth.effects).max()

def fragile(episode):
    episode.truth.graph.clear()
    episode.row["score"] = 99
    if episode.row["episode"] in (1, 3):
        raise ValueError(f"refused {getattr(episode.agent, 'api_key', '')}")
    if tuple(map(episode.row.get, ["episode", "agent", "variant"])) == (2, "twin", "lab.budget=9"):
        os._exit(3)
    return episode.row["cost"]
"""
STUDY = """
episodes = 6
scenarios = ["line"]
metrics = ["./mine.py:parents", "./mine.py:fragile", "./mine.py:largest"]
agents = [
    "aci",
    { use = "aci", name = "twin", stream = "aci" },
    { use = "./mine.py:Mine", options = { api_key = "sk-0123456789" } },
]
[sweep]
"lab.budget" = [2, 9]
agents.Mine.most = [1, 3]
"""
COPIES = ["Mine(most=1)", "Mine(most=3)"]


def run(out="study", **more):
    return run_tournament("study.toml", out=out, changes={"lab.samples": 20}, **more)


def invoke(*arguments):
    done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def rows_of(results, agent):
    rows = results.episodes.query("agent == @agent").reset_index(drop=True)
    return rows.drop(columns=["agent", "seconds", "metric_errors", "fragile", "largest"])


def dump(folder, condition="1"):
    with closing(sqlite3.connect(Path(folder, "results.sqlite"))) as database:
        tables = ("episodes", "steps")
        return [database.execute(f"SELECT * FROM {t} WHERE {condition}").fetchall() for t in tables]


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """The study, played during an outage that fails some of Mine's episodes."""
    with chdir(tmp_path_factory.mktemp("loop")), pytest.MonkeyPatch.context() as patch:
        patch.setenv("OUTAGE", "1")
        Path("mine.py").write_text(MINE)
        Path("study.toml").write_text(STUDY)
        return run()


@pytest.fixture
def copied(first, here):
    shutil.copytree(first.folder.parent, here, dirs_exist_ok=True)
    return load_results("study")


def test_agents_that_share_a_stream_give_the_same_rows(first):
    pd.testing.assert_frame_equal(rows_of(first, "aci"), rows_of(first, "twin"))
    opening = first.steps.query("step == 1").set_index(["agent", "variant", "episode"])["targets"]
    both = pd.concat([opening[name] for name in COPIES], axis=1).dropna()
    assert both.iloc[:, 0].tolist() == both.iloc[:, 1].tolist()
    assert both.iloc[:, 0].map(str).nunique() > 1


def test_copies_get_their_options_and_variants_their_changes(first):
    most = first.episodes.groupby("agent")["interventions"].max()
    assert most[COPIES[0]] == 1 < most[COPIES[1]] <= 3
    assert set(first.steps["samples"].dropna()) == {20}


def test_metrics_see_the_truth(first):
    for row in first.episodes.query("agent == 'aci'").itertuples():
        world = set_up(load_scenario("line"), 0, row.episode).world
        y = world.response
        slopes = [world.model.slopes([v], y)[0] for v in range(len(world.names)) if v != y]
        assert row.parents == len(world.dag.parents(y))
        assert pd.isna(row.fragile) if row.episode in (1, 3) else row.fragile == row.cost
        assert row.largest == pytest.approx(np.abs(slopes).max())


def test_a_metric_that_raises_or_crashes_is_named_and_costs_no_episode(first):
    twin = first.episodes.query("agent == 'twin' and variant == 'lab.budget=9'").set_index(
        "episode"
    )
    assert set(twin["status"]) == {"ok"}
    assert twin["metric_errors"][1].startswith("fragile: ValueError: refused (mine.py, line")
    assert twin["metric_errors"][2] == "fragile: its process exited with code 3"
    assert first.steps_of("line", "lab.budget=9", "twin", 2)
    counts = {metric: len(errors) for metric, errors in first.metric_errors().items()}
    assert counts == {"fragile": first.episodes["metric_errors"].count()}
    errors = " ".join(first.episodes["metric_errors"].dropna())
    assert "refused <secret>" in errors
    assert "0123456789" not in errors


def test_a_pair_is_tested_where_both_have_a_value(first):
    rows = first.episodes.query("variant == 'lab.budget=9' and agent in ['aci', 'twin']")
    assert rows.groupby("agent")["fragile"].sum().nunique() == 2
    [pair] = pairwise(rows, "fragile").itertuples()
    assert (pair.difference, pair.difference_low, pair.difference_high, pair.p) == (0, 0, 0, 1)


def test_a_baseline_is_tested_against_each_agent_and_no_other_pair():
    rng = np.random.default_rng(0)
    scores = pd.DataFrame(rng.normal([0, 1.2, -0.6], size=(12, 3)), columns=["base", "up", "down"])
    rows = scores.melt(var_name="agent", value_name="score", ignore_index=False)
    rows = rows.reset_index(names="episode").assign(scenario="s", variant="", status="ok")
    table = leaderboard(rows, baseline="base").set_index("agent")
    for agent in ("up", "down"):
        lead = scores[agent] - scores["base"]
        exact = stats.permutation_test([lead], np.mean, permutation_type="samples").pvalue
        assert table["difference"][agent] == pytest.approx(lead.mean())
        assert table["p"][agent] == pytest.approx(exact, abs=0.015)
    assert table["p_adjusted"].min() == pytest.approx(2 * table["p"].min())
    with pytest.raises(InputError, match="did you mean 'base'"):
        leaderboard(rows, baseline="bsae")


def test_an_edit_is_replaced_whole_or_not_at_all(copied, monkeypatch):
    before = dump("study")
    Path("mine.py").write_text(MINE.replace("random.choice(untried)", "untried[0]"))
    with pytest.raises(InputError, match="--replace Mine"):
        run()
    with pytest.raises(InputError, match=r"would lose episodes.*--episodes 6"):
        run(replace="Mine", episodes=5)

    def interrupted(store, config, files, drop, configure=Store.configure):
        def files_never_read():  # these are stored last, once the episodes are dropped
            raise KeyboardInterrupt
            yield

        configure(store, config, files_never_read(), drop)

    with monkeypatch.context() as patch:
        patch.setattr(Store, "configure", interrupted)
        with pytest.raises(KeyboardInterrupt):
            run(replace="Mine")
    assert dump("study") == before
    assert load_results("study").config == copied.config

    others = dump("study", "agent NOT LIKE 'Mine%'")
    shutil.copytree("study", "before")
    edited = run(replace="Mine")
    assert dump("study", "agent NOT LIKE 'Mine%'") == others
    assert len(edited.episodes) == 6 * 2 * 4
    with reading(edited.folder) as store:
        assert [file.content for file in store.files()] == [Path("mine.py").read_bytes()]
    with pytest.raises(InputError, match="played again after these results were opened"):
        compare(copied, edited)
    assert set(edited.episodes["status"]) == {"ok"}

    table = compare(load_results("before"), edited).set_index(["variant_a", "agent_a"])
    means = [
        r.episodes.groupby(["variant", "agent"])["score"].mean()
        for r in (load_results("before"), edited)
    ]
    assert table["difference"].to_dict() == pytest.approx((means[1] - means[0]).to_dict())
    assert table["difference"].abs().max() > 0
    assert "Failed: Mine(most=1)" in invoke("compare", "before", "study")


def test_only_failures_are_retried_and_may_get_more_time(copied):
    failed = copied.episodes["status"].ne("ok")
    assert failed.any()
    again = run(retry_failed=True, timeout=90)
    assert set(again.episodes["status"]) == {"ok"}
    pd.testing.assert_frame_equal(again.episodes[~failed], copied.episodes[~failed])
    assert again.config["timeout"] == 90


def test_a_changed_metric_is_refused(copied):
    Path("mine.py").write_text(MINE.replace("in_degree", "out_degree"))
    with pytest.raises(InputError, match=r"metric 'parents'.*--replace Mine,aci,twin, "):
        run(replace="Mine")


def named(name):
    def metric(episode):
        return 0

    metric.__name__ = name
    return metric


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"metrics": [named("Score")]}, "column 'score' already"),
        ({"metrics": [named("ROWID")]}, "column 'rowid' already"),
        ({"metrics": [named("gap"), named("gap_low")]}, "column 'gap_low' already"),
        ({"metrics": [lambda episode: 0]}, "write it with def"),
        ({"metrics": [os.getcwd]}, "one argument"),
        ({"sweep": {"agents.acy.alpha": [1]}}, "did you mean 'aci'"),
        ({"sweep": {"agents.aci": [1]}}, "agents.NAME.OPTION"),
        ({"sweep": {"agents.bayes.samples": [10**6]}, "agents": ["bayes"]}, "shown_options"),
        ({"sweep": {"agents.aci.alpha": [object()]}}, "names its copy"),
    ],
)
def test_a_bad_metric_or_sweep_is_refused(given, message, plan):
    with pytest.raises(InputError, match=message):
        plan("line", **{"agents": ["aci"]} | given)


def test_a_change_replaces_a_swept_key_and_a_spec_takes_a_name(plan):
    changes = {"lab.budget": 4, "agents.v2.estimator": "linear"}
    assert split_keys({"agents.v2.weights": {"a": 1}})[1] == {"v2": {"weights": {"a": 1}}}
    with pytest.raises(InputError, match=r"--set agents\.v2\.api_key: give a key"):
        options.changes(["agents.v2.api_key sk-0123456789"])
    planned = plan("line", changes, agents=["v2=aci"], sweep={"lab.budget": [1, 2]})
    assert [variant.scenario.lab.budget for variant in planned.variants] == [4]
    assert [(one.name, one.options) for one in planned.entrants] == [
        ("v2", {"estimator": "linear"})
    ]


def test_the_command_sweeps_every_combination(here):
    sweeps = ["--sweep", "lab.budget=1,2.5", "--sweep", "agents.aci.estimator=linear, auto"]
    invoke("run", "line", "--agents", "aci", "--episodes", "1", "--out", "out", *sweeps)
    rows = load_results("out").episodes
    assert set(rows["variant"]) == {"lab.budget=1", "lab.budget=2.5"}
    assert rows["agent"].tolist() == ["aci(estimator=auto)", "aci(estimator=linear)"] * 2


@pytest.mark.parametrize(
    ("given", "message"), [(["lab.budget"], "give a key"), (["a=1", "a=2"], "given twice")]
)
def test_a_sweep_that_is_typed_wrongly_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        options.sweep(given)


def test_unlike_worlds_are_never_paired(first, copied):
    for other, cause in [
        ({"seed": 1}, "with seed 0, and the other line with seed 1"),
        (
            {
                "variants": [
                    v
                    | {
                        "settings": v["settings"]
                        | {"world": v["settings"]["world"] | {"variables": 4}}
                    }
                    for v in first.config["variants"]
                ]
            },
            r"share no world.*\[world\] must agree",
        ),
    ]:
        copied.config = first.config | other
        with pytest.raises(InputError, match=cause):
            compare(first, copied)
        assert not set(worlds_of(copied.config).values()) & set(worlds_of(first.config).values())
    mixed = first.episodes.assign(world_id=first.episodes["world_id"] + first.episodes["agent"])
    with pytest.raises(InputError, match="different worlds"):
        leaderboard(mixed)


def test_a_released_study_is_compared_with_a_new_one(here):
    shutil.copytree(CASES / "format_1", "old")
    old = load_results("old")
    seed = old.config["seed"]
    new = run_tournament("confounded", ["v2=min-cost-id"], episodes=2, seed=seed, out="new")
    assert set(old.episodes["seed"]) == set(new.episodes["seed"]) == {seed}
    shared = old.episodes.merge(new.episodes, on="world_id")
    assert len(shared)
    assert shared["world_x"].equals(shared["world_y"])
    pair = compare(old, new, "cost").set_index("agent_a").loc["min-cost-id"]
    assert (pair["agent_b"], pair["worlds"], pair["difference"]) == ("v2", 2, 0)


def test_an_options_copies_form_one_line_in_a_panel_for_each_budget(first):
    means = first.episodes.groupby(["variant", "agent"])["cost"].mean()
    figure = plot_sweep(first, key="agents.Mine.most", measure="cost")
    assert [ax.get_title() for ax in figure.axes] == ["lab.budget=2", "lab.budget=9"]
    for ax in figure.axes:
        own = means[ax.get_title()]
        assert ax.lines[0].get_xdata().tolist() == [1, 3]
        assert ax.lines[0].get_ydata() == pytest.approx(own[COPIES].tolist())
        assert ax.lines[1].get_ydata() == pytest.approx([own["aci"]] * 2)
    held = plot_sweep(first, key="agents.Mine.most", measure="cost", holding="lab.budget=9")
    assert held.axes[0].lines[0].get_ydata() == pytest.approx(
        means["lab.budget=9"][COPIES].tolist()
    )
    with pytest.raises(InputError, match="was not played"):
        plot_sweep(first, key="agents.Mine.most", holding="lab.budget=90")


def test_one_table_has_agents_down_and_variants_across(first):
    means = first.episodes.groupby(["agent", "variant"])["parents"].mean()["aci"]
    lines = summary_to_markdown(first.episodes, "parents").splitlines()
    assert "| agent | lab.budget=2 | lab.budget=9 | overall |" in lines
    [cells] = [line.split(" | ")[1:3] for line in lines if line.startswith("| aci")]
    assert [float(cell.split()[0]) for cell in cells] == pytest.approx(means.tolist(), abs=0.006)
    assert summary_to_latex(first.episodes).count("\\scriptsize") == 4 * 3


def test_the_report_gives_the_command_for_each_agents_worst_episode(copied, monkeypatch):
    monkeypatch.setattr("causal_env.report.page._images", lambda *arguments: [])
    page = unescape(copied.report().read_text("utf-8"))
    commands = [part.partition("</code>")[0] for part in page.split("<code>causal-env play")[1:]]
    assert len(commands) == 4 * 3
    worst = copied.episodes.query("agent == 'twin'")["score"].min()
    [arguments, *_] = [shlex.split(command) for command in commands if "twin" in command]
    story = invoke("play", *arguments, "--live")
    assert f"Score     {worst:.3f}" in story
    assert "the same as the logged episode" in story


def test_a_replay_tells_how_the_probabilities_moved(here):
    story = invoke(
        "play", "line", "--agent", "v2=bayes", "--set", "lab.budget=1", "--draw", "a.svg"
    )
    assert story.startswith("v2 in line")
    assert "Budget    1" in story
    assert " to 1.00" in story.partition("P(")[2]
    assert Path("a.svg").stat().st_size
