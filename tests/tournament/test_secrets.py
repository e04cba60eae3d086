"""An option whose name marks a secret shows nowhere."""

import functools
import json
import traceback
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from causal_env import InputError, load_results, run_tournament
from causal_env.cli.app import app
from causal_env.report import page
from causal_env.testing.checker import run_checks
from causal_env.usercode.secret_options import Secrets, concealed, revealed

KEY, BEARER, PASSWORD = "made-up-0123456789abcdefghij", "zyxwvutsrqponmlk987", "p'a\\ss wörd"
OPTIONS = {"api_key": KEY, "max_tokens": 64}
OPTIONS["client"] = {"headers": [{"Authorization": f"Bearer {BEARER}"}], "dbPassword": PASSWORD}
LEAKY = """
from causal_env.agents.aci import ACI

class Leaky(ACI):
    def __init__(self, fail="", **options):
        super().__init__()
        self.fail, self.given = fail, options
        if fail == "early":
            raise ValueError(f"bad options {options}")

    def notes(self):
        if self.fail:
            raise RuntimeError(f"401 for {self.given}")
        return f"{len(self.given['api_key'])} characters: {self.given['api_key'][:15]}..."
"""
NOTING = {"use": "./leaky.py", "name": "noting", "options": OPTIONS}
FAILING = {"use": "./leaky.py", "name": "failing", "options": OPTIONS | {"fail": "late"}}
STUDY = {"scenarios": "line", "agents": [NOTING, FAILING], "episodes": 1, "out": "out"}


def leaks(text):
    return [
        part for part in (KEY[:12], KEY[-12:], BEARER, "ss wörd", "ss w\\u00f6") if part in text
    ]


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
    monkeypatch.setattr(page._Gallery, "images", lambda *_: [])
    results.report()
    for name in ("results.sqlite", "report.html"):
        text = Path("out", name).read_bytes().decode(errors="replace")
        assert leaks(text) == []
        assert "401 for" in text
    assert results.episodes.notes.dropna().tolist() == ["28 characters: <secret>..."]
    assert results.config["agents"]["noting"]["options"]["max_tokens"] == 64


def test_resuming_tells_secrets_apart_without_showing_them(results):
    assert len(run_tournament(**STUDY).episodes) == 2
    other = NOTING | {"options": OPTIONS | {"api_key": f"{KEY}2"}}
    with pytest.raises(InputError, match="other options: api_key") as refusal:
        run_tournament(**STUDY | {"agents": [other]})
    assert leaks(str(refusal.value)) == []


@pytest.mark.parametrize(("agent", "shown"), [("noting", "28 characters"), ("failing", "401 for")])
def test_a_live_replay_asks_for_each_secret(results, agent, shown):
    command = ["play", "out", "--agent", agent, "--live"]
    told = CliRunner().invoke(app, command, input=f"{KEY}\nBearer {BEARER}\n{PASSWORD}\n").output
    assert shown in told
    assert leaks(told) == []
    unanswered = CliRunner().invoke(app, command)
    assert "secret option api_key" in f"{unanswered.output}{unanswered.exception}"


@pytest.mark.parametrize("options", [OPTIONS | {"fail": "early"}, [OPTIONS]])
def test_a_refused_agent_shows_no_secret(results, options):
    with pytest.raises(InputError, match="options") as refusal:
        run_tournament("line", [NOTING | {"options": options}], out="never")
    assert leaks("".join(traceback.format_exception(refusal.value))) == []


def test_the_checker_shows_no_secret(results):
    fault = next(v.fault for v in run_checks("./leaky.py", FAILING["options"]) if v.fault)
    assert "401 for" in str(fault)
    assert leaks(str(fault)) == []


def test_secrets_are_found_by_name_wherever_they_are():
    secret = ["OPENAI_API_KEY", "apiKey", "hf_token", "token", "client_secret", "passwd", "key"]
    plain = ["max_tokens", "tokenizer", "eos_token", "sort_key", "keyword", "author", "passes"]
    options = dict.fromkeys(secret + plain, "abcdef") | {"password": 123456, "auth": None}
    options["headers"] = [["X-Api-Key", "abcdef"]]
    kept = concealed(options)
    assert [name for name in options if kept[name] == options[name]] == [*plain, "auth"]
    assert "123456" not in json.dumps(kept)
    assert revealed(kept, lambda name: "123456" if name == "password" else "abcdef") == options

    held = {"ask": functools.partial(print, token=KEY), "client": SimpleNamespace(_api_key=BEARER)}
    assert Secrets.among(held).hidden(f"{KEY} and {BEARER}") == "<secret> and <secret>"


@pytest.mark.parametrize(
    "url", [f"postgresql://ann:{BEARER}@db.invalid/lab", f"https://a.invalid/v1?n=2&key={BEARER}"]
)
def test_a_password_inside_an_address_is_a_secret_under_any_name(url):
    options = {"base_url": url, "home": "https://ann@a.invalid:8080/v1?sort_key=name"}
    stored = concealed(options)
    assert not leaks(json.dumps(stored)) and stored["home"] == options["home"]
    assert revealed(stored, {"base_url": url}.get) == options
    assert Secrets.among(options).hidden(url) == url.replace(BEARER, "<secret>")
