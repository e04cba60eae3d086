import json
import re
from importlib.metadata import version
from pathlib import Path

import pytest
from typer.testing import CliRunner

from causal_env import InputError, catalog, load_results, run_tournament
from causal_env.cli import list_text
from causal_env.cli.app import COMMANDS, app
from causal_env.report import page

CHEAT = """
from causal_env import Agent

class Cheat(Agent):
    def choose(self, budget):
        return {self.task.response: 1}

class Buggy(Agent):
    def choose(self, budget):
        raise KeyError("oops")
"""


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "cheat.py").write_text(CHEAT)
    agents = ["aci", "optsingle-full", {"use": f"{folder}/cheat.py:Buggy", "name": "buggy"}]
    sweep = {"lab.budget": [5, 50]}
    return run_tournament("chordal", agents, episodes=3, seed=4, sweep=sweep, out=folder)


def test_run_ranks_reports_and_explains_an_illegal_choice_once(here):
    Path("cheat.py").write_text(CHEAT)
    run = invoke("run", "line", "--agents", "aci, ./cheat.py:Cheat", "--episodes", 4, "--seed", 2)
    assert run.exit_code == 0
    assert re.search(r"^1\S* +aci ", run.stdout, re.MULTILINE)
    assert "Cheat failed in 4 episodes" in run.stdout
    assert run.stdout.count("is the response, which can never be set") == 1
    assert "Traceback" not in run.stdout + run.stderr
    (folder,) = Path("results").iterdir()
    assert (folder / "report.html").exists()
    assert not (folder / "leaderboard.md").exists()
    assert load_results(folder).config["seed"] == 2
    hint = re.search(r"See: causal-env (.*)", run.stdout)[1]
    assert "can never be set" in invoke(*hint.split()).stdout


def test_run_renews_the_files_that_report_wrote(here, monkeypatch):
    monkeypatch.setattr(page, "_images", lambda *_: [])
    invoke("run", "line", "--agents", "prior", "--episodes", 1, "--out", "out")
    invoke("report", "out")
    invoke("run", "line", "--agents", "prior", "--episodes", 2, "--out", "out")
    assert "2 worlds" in Path("out/leaderboard.md").read_text()


def test_bad_input_exits_with_2_and_one_line(cli):
    run = cli("run", "line", "--agents", "acii")
    assert run.returncode == 2
    assert re.fullmatch(r"error: unknown agent 'acii'; did you mean 'aci'\?.*\n", run.stderr)


def test_play_tells_a_known_world_and_keeps_names_as_text(here):
    name = "[red]\x1b[2J"
    world = {"name": "w", "variables": [name, "Y"], "response": "Y", "edges": [[name, "Y", 0.5]]}
    Path("worlds.jsonl").write_text(json.dumps(world | {"costs": 3}))
    Path("own.toml").write_text(
        'world.path = "worlds.jsonl"\nlab = {evidence = "exact", values = [-2, 2]}'
    )
    told = invoke("play", "own.toml", "--agent", "aci").stdout
    assert "\x1b" not in told
    assert "The response Y has mean 0.00 and sd 1.12" in told
    assert r"do([red]\x1b[2J = 2) costs 3; Y has mean 1.00 and sd 1.00" in told
    assert r"right: [red]\x1b[2J -> Y" in told
    assert re.search(r"Floor +3,.*\nScore +0\.750\n", told)
    assert "0.500  (true  0.500)" in told


def test_play_tells_a_confounded_episode_within_the_terminals_width(monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    told = invoke("play", "confounded", "--agent", "direct", "--episode", 1).stdout
    assert max(map(len, told.splitlines())) <= 60
    assert "= random" in told
    assert "the effect is identified" in told


def test_play_shows_why_an_agent_fails(here):
    Path("cheat.py").write_text(CHEAT)
    with pytest.raises(InputError, match=r"agent 'Cheat': .* is the response"):
        invoke("play", "line", "--agent", "./cheat.py:Cheat")
    failed = invoke("play", "line", "--agent", "./cheat.py:Buggy")
    assert failed.exit_code == 1
    assert 'raise KeyError("oops")' in failed.stderr


@pytest.mark.parametrize("agent", ["aci", "optsingle-full"])
def test_a_replay_tells_what_playing_again_does(study, agent):
    arguments = ["play", study.folder, "--agent", agent, "--episode", 2]
    replayed = invoke(*arguments, "--variant", "lab.budget=50").stdout
    live = invoke(*arguments, "--variant", "lab.budget=50", "--live").stdout
    assert "Step 1" in replayed
    assert live.startswith(replayed)
    assert live.endswith("This is the same as the logged episode.\n")


def test_a_failed_episode_replays_its_traceback_and_can_be_retried(study):
    arguments = ["play", study.folder, "--agent", "buggy", "--variant", "lab.budget=5"]
    assert "KeyError: 'oops'" in invoke(*arguments).stdout
    (study.folder / "cheat.py").write_text(CHEAT.replace('raise KeyError("oops")', "return None"))
    assert "The logged episode differs: status error" in invoke(*arguments, "--live").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "choose the --variant; there are 'lab.budget=5', 'lab.budget=50'"),
        (["--variant", "budget=5"], "did you mean 'lab.budget=5'"),
        (["--variant", "lab.budget=5", "--episode", 3], "episodes run from 0 to 2"),
        (["--variant", "lab.budget=5", "--seed", 0], "has seed 4"),
        (["--scenario", "line"], "unknown --scenario"),
    ],
)
def test_a_replay_says_what_it_needs(study, arguments, message):
    with pytest.raises(InputError, match=message):
        invoke("play", study.folder, "--agent", "aci", *arguments)


def test_a_folder_without_results_is_not_taken_for_a_scenario(here):
    Path("empty").mkdir()
    with pytest.raises(InputError, match=r"there is no results\.sqlite"):
        invoke("play", "empty", "--agent", "aci")


def test_list_groups_by_goal_even_if_an_agent_cannot_load(monkeypatch):
    load_agent = catalog.load_agent

    def without_bayes(name):
        if name == "bayes":
            raise InputError("this needs a package")
        return load_agent(name)

    monkeypatch.setattr(list_text, "load_agent", without_bayes)
    monkeypatch.setenv("COLUMNS", "80")
    text = invoke("list").stdout
    assert max(map(len, text.splitlines())) <= 80
    sections = {block.partition("\n")[0]: block for block in text.split("\n\n")}
    names = {title: re.findall(r"^  (\S+)", block, re.M) for title, block in sections.items()}
    assert set().union(*names.values()) == {*catalog.agent_names(), *catalog.listed_files()}
    assert re.fullmatch(r"Unavailable\s+bayes +this needs a package", sections["Unavailable"])
    assert "aci" in names["Agents for orient"] and "standard" in names["Scenarios for orient"]
    assert "direct" in names["Agents for estimate"] and "direct" in names["Agents for identify"]
    assert "proxy" in names["Scenarios for estimate"] and "quickstart" in names["Tournaments"]
    assert "Options: arms=possibly-optimal, trials=20" in sections["Agents for optimize"]


@pytest.mark.parametrize("width", [60, 80])
def test_no_help_is_cut_off_or_too_wide(width):
    for command in [[], *([name] for name in COMMANDS)]:
        text = CliRunner().invoke(app, [*command, "--help"], terminal_width=width).stdout
        assert max(map(len, text.splitlines())) <= width
        assert not re.search(r"\w\.\.\.", text)


def test_the_version_is_the_distributions():
    assert invoke("--version").stdout == f"causal-env {version('causal-env')}\n"
