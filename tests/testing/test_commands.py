from pathlib import Path

import pytest

from causal_env import InputError, load_agent
from causal_env.catalog import find_file
from causal_env.cli import new_agent
from causal_env.settings import read_toml
from tests.helpers import rows, setups, total


def test_a_new_agent_passes_its_check_as_the_hint_types_it(cli):
    written = cli("new-agent", "mine.py")
    assert "causal-env check-agent ./mine.py:Mine\n" in written.stdout
    checked = cli("check-agent", "./mine.py:Mine")
    assert (checked.returncode, checked.stderr) == (0, "")
    assert "passed all 7 checks" in checked.stdout


def test_a_new_agent_is_pointed_to_the_challenge_and_its_agents(tmp_path, capsys):
    new_agent.command(tmp_path / "mine.py")
    *_, target, _, agents = capsys.readouterr().out.split()
    rivals = set(read_toml(find_file(target))["agents"])
    assert (target, rivals) == ("challenge", set(agents.split(",")[:2]))


def test_a_failed_check_exits_with_1_and_bad_input_with_2(cli):
    failed = cli("check-agent", f"{Path(__file__).with_name('faulty.py')}:Raises")
    assert failed.returncode == 1
    assert "FAILED" in failed.stdout and "Traceback" not in failed.stderr
    missing = cli("check-agent", "./absent.py:Mine")
    assert (missing.returncode, missing.stdout) == (2, "")
    assert "absent.py: cannot read" in missing.stderr


def test_the_new_agent_beats_random_choice(tmp_path):
    new_agent.command(tmp_path / "mine.py")
    worlds = setups("standard", 30)
    mine, blind = (rows(worlds, spec) for spec in (f"{tmp_path}/mine.py:Mine", "random"))
    assert total(mine, "score") > total(blind, "score")


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("my_ucb-agent.py", "MyUcbAgent"),
        ("2 fast.py", "Mine"),
        ("true.py", "Mine"),
        ("new/folder/größe².py", "Mine"),
        ("__.py", "Mine"),
    ],
)
def test_odd_names_give_an_agent_that_plays(tmp_path, capsys, file, name):
    new_agent.command(tmp_path / file)
    assert f":{name}" in capsys.readouterr().out
    assert load_agent(f"{tmp_path / file}:{name}").__name__ == name
    assert rows(setups("line", 1), f"{tmp_path / file}:{name}")[0]["interventions"]


@pytest.mark.parametrize(
    ("file", "words"),
    [
        ("mine.py", "exists already"),
        ("mine", "ends in .py"),
        ("a,b.py", "commas"),
        ("mine.py/other.py", "cannot write"),
    ],
)
def test_nothing_is_overwritten_or_left_behind(tmp_path, file, words):
    (tmp_path / "mine.py").write_text("precious")
    with pytest.raises(InputError, match=words):
        new_agent.command(tmp_path / file)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]
