"""An option that is not known to be harmless shows nowhere."""

import collections
import enum
import functools
import inspect
import json
import traceback
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Literal

import numpy as np
import pytest
from typer.testing import CliRunner

from causal_env import Agent, InputError, load_agent, load_results, run_tournament
from causal_env.catalog import built_in_agents
from causal_env.cli.app import app
from causal_env.report import page
from causal_env.testing.checker import run_checks
from causal_env.tournament.entrants import AgentTable, as_entrant
from causal_env.usercode.secret_options import Secrets
from causal_env.usercode.shown_options import hidden_among

HIDDEN = {
    "api_key": "FAKE-0123456789abcdefghij",
    "urls": ["https://x.invalid/?password=FAKE1", "https://FAKE4@x.invalid/"],
    "headers": [{"name": "Authorization", "value": "Bearer FAKE6-zyxwvu"}],
    "config": '{"api_key": "FAKE7"}',
    "by_key": {"FAKE-as-a-key": {"deep": ["FAKE p'a\\ss wörd"]}},
    "pin": 987654,
}
OPTIONS = HIDDEN | {"low_pass": 0.25, "n_pass": 3, "key": "cost"}
LEAKY = """
from causal_env.agents.aci import ACI

class Leaky(ACI):
    shown_options = {"key", "fail"}

    def __init__(self, fail="", **options):
        super().__init__()
        self.fail, self.given = fail, options
        if fail == "early":
            raise ValueError(f"bad options {options}")

    def notes(self):
        if self.fail:
            raise RuntimeError(f"401 for {self.given}")
        token = self.given["headers"][0]["value"].split()[1]
        return f"{self.given['pin'] % 2} {self.given['api_key'][:15]}... {token}"
"""
NOTING = {"use": "./leaky.py", "name": "noting", "options": OPTIONS}
FAILING = {"use": "./leaky.py", "name": "failing", "options": OPTIONS | {"fail": "late"}}
STUDY = {"scenarios": "line", "agents": [NOTING, FAILING], "episodes": 1, "out": "out"}


def leaks(text):
    return [part for part in ("FAKE", "abcdefghij", "zyxwvu", "wörd", "987654") if part in text]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("secrets")):
        Path("leaky.py").write_text(LEAKY)
        run_tournament(**STUDY, workers=1)
    return folder


@pytest.fixture
def results(folder, monkeypatch):
    monkeypatch.chdir(folder)
    return load_results("out")


def test_neither_the_store_nor_the_report_holds_a_secret(results, monkeypatch):
    monkeypatch.setattr(page, "_images", lambda *_: [])
    results.report()
    for name in ("results.sqlite", "report.html"):
        text = Path("out", name).read_bytes().decode(errors="replace")
        assert leaks(text) == []
        assert "401 for" in text


def test_notes_keep_all_but_the_pieces_of_secrets(results):
    assert results.episodes.notes.dropna().tolist() == ["0 <secret>... <secret>"]


def test_numbers_and_declared_options_stay_readable(results):
    stored = results.config["agents"]["noting"]["options"]
    assert [name for name in OPTIONS if stored[name] == OPTIONS[name]] == [
        "low_pass",
        "n_pass",
        "key",
    ]


def test_resuming_tells_secrets_apart_without_showing_them(results):
    other = NOTING | {"options": OPTIONS | {"api_key": "FAKE-rotated"}}
    with pytest.raises(InputError, match="other options: api_key") as refusal:
        run_tournament(**STUDY | {"agents": [other]})
    assert leaks(str(refusal.value)) == []


def test_a_study_resumes_after_an_option_is_declared(here):
    agents = [{"use": "./leaky.py", "options": {"mode": "fast"}}]
    Path("leaky.py").write_text(LEAKY.partition("    def notes")[0])
    run_tournament("line", agents, episodes=1, out="out")
    Path("leaky.py").write_text(Path("leaky.py").read_text().replace('"key"', '"mode"'))
    resumed = run_tournament("line", agents, episodes=2, out="out")
    assert resumed.config["agents"]["Leaky"]["options"] == {"mode": "fast"}


@pytest.mark.parametrize(("agent", "shown"), [("noting", "0 <secret>..."), ("failing", "401 for")])
def test_a_live_replay_asks_for_each_hidden_option(results, agent, shown):
    command = ["play", "out", "--agent", agent, "--live"]
    typed = [value if isinstance(value, str) else json.dumps(value) for value in HIDDEN.values()]
    told = CliRunner().invoke(app, command, input="\n".join(typed)).output
    assert shown in told
    assert leaks(told) == []
    unanswered = CliRunner().invoke(app, command)
    assert "option api_key" in f"{unanswered.output}{unanswered.exception}"


@pytest.mark.parametrize(
    "given",
    [
        {"agents": [NOTING | {"options": OPTIONS | {"fail": "early"}}]},
        {"agents": [NOTING | {"options": [OPTIONS]}]},
        {"agents": [NOTING | {"options": "api_key=FAKE-0123"}]},
        {"agents": [{"use": OPTIONS}]},
        {"agents": [NOTING], "sweep": {"agents.noting.token": ["FAKE-123", "FAKE-456"]}},
        {"agents": [NOTING], "sweep": {"agents.noting.token": ["FAKE-123", "FAKE-123"]}},
        {"agents": [NOTING], "sweep": {"agents.noting.token": "FAKE-123"}},
        {"agents": [NOTING], "sweep": {"agent.noting.token": ["FAKE-123", "FAKE-456"]}},
        {"agents": [NOTING], "sweep": [OPTIONS]},
    ],
)
def test_a_refusal_shows_no_secret(results, given):
    with pytest.raises(InputError) as refusal:
        run_tournament("line", **given, out="never")
    assert leaks("".join(traceback.format_exception(refusal.value))) == []


def test_the_checker_shows_no_secret(results):
    fault = next(v.fault for v in run_checks("./leaky.py", FAILING["options"]) if v.fault)
    assert "401 for" in str(fault)
    assert leaks(str(fault)) == []


class Speed(enum.Enum):
    FAST = "fast"


class Annotated(Agent):
    def __init__(
        self,
        mode: "Literal['a', 'b'] | None" = None,
        speed: Speed = Speed.FAST,
        log: Path | None = None,
        place: str | Path = "",
        **others,
    ):
        pass


@pytest.mark.parametrize(
    ("name", "value", "kept"),
    [
        ("mode", "a", "a"),
        ("speed", "fast", "fast"),
        ("speed", Speed.FAST, "<Python object Speed.FAST>"),
        ("log", Path("log.txt"), "log.txt"),
        ("sizes", [np.int64(99999), True, None, 100000.5], [99999, True, None, 100000.5]),
    ],
)
def test_what_is_known_to_be_harmless_is_kept(name, value, kept):
    assert as_entrant(AgentTable(use=Annotated, options={name: value})).options == {name: kept}


@pytest.mark.parametrize(
    ("name", "value"),
    [("mode", "c"), ("speed", "c"), ("place", "c"), ("pin", -100000), ("pins", [1, 123456.0])],
)
def test_anything_else_is_hidden(name, value):
    assert hidden_among({name: value}, Annotated) == {name}


@pytest.mark.parametrize("name", built_in_agents())
def test_built_in_agents_show_their_text_options(name):
    agent = load_agent(name)
    parameters = inspect.signature(agent).parameters.values()
    texts = {one.name: "text" for one in parameters if "str" in str(one.annotation)}
    assert not hidden_among(texts, agent)


def test_texts_inside_objects_are_struck():
    @dataclass(slots=True)
    class Slotted:
        held: str

    def asking(key):
        return lambda: key

    keys = [f"{letter}-0123456{letter}" for letter in "abcde"]
    options = {
        "ask": functools.partial(print, keys[0]),
        "client": SimpleNamespace(inner=SimpleNamespace(_held=keys[1].encode())),
        "slotted": Slotted(keys[2]),
        "closure": asking(keys[3]),
        "queue": collections.deque([np.array([keys[4]])]),
    }
    assert Secrets.among(options).hidden(" ".join(keys)) == " ".join(["<secret>"] * 5)


def test_short_words_are_not_struck():
    assert Secrets.among({"sort": "cost"}).hidden("the cost rose") == "the cost rose"
