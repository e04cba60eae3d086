"""``causal-env serve``, as clients meet it, and the study that it leaves."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import anyio
import pandas as pd
import pytest
from mcp import Client

from causal_env import load_results, load_scenario, run_tournament
from causal_env.cli import play, serve
from causal_env.errors import IllegalChoiceError, InputError, LabError
from causal_env.lab.session import Session
from causal_env.report.boards import boards, rank
from causal_env.tools.desk import Desk
from causal_env.tools.mcp_server import server_for
from causal_env.tools.served_study import Offering, ServedStudy
from causal_env.tournament.storage.store import writing

HANDSHAKE = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "plain", "version": "1"},
}


@contextmanager
def server(*arguments):
    command = [sys.executable, "-m", "causal_env", "serve", *map(str, arguments)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


class PlainClient:
    """A client that is written from the protocol alone."""

    def __init__(self, process):
        self.process, self.sent = process, 0
        assert self.ask("initialize", HANDSHAKE)["protocolVersion"] == "2025-06-18"
        self.send({"method": "notifications/initialized"})

    def send(self, message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def ask(self, method, params):
        self.sent += 1
        self.send({"id": self.sent, "method": method, "params": params})
        return json.loads(self.process.stdout.readline())["result"]

    def call(self, tool, **arguments):
        result = self.ask("tools/call", {"name": tool, "arguments": arguments})
        text = result["content"][0]["text"]
        return text if result.get("isError") else json.loads(text)

    def start_and_buy(self):
        start = self.call("start")
        name = next(one["name"] for one in start["variables"] if one["cost"])
        self.call("experiment", episode=start["episode"], do={name: 1})
        return start["episode"]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A model submits, starts over, and is killed. It then resumes, and plays the last world."""
    folder, seen = tmp_path_factory.mktemp("served"), {}
    with server("line", "--out", folder, "--episodes", 4, "--assisted") as process:
        client = PlainClient(process)
        seen["tools"] = client.ask("tools/list", {})["tools"]
        client.call("submit", episode=client.start_and_buy())
        left = client.start_and_buy()
        client.start_and_buy()
        seen["going back"] = client.call("submit", episode=left)
    seen["after the kill"] = load_results(folder).episodes
    with server("line", "--out", folder, "--assisted") as process:
        client = PlainClient(process)
        client.call("submit", episode=client.start_and_buy())
        seen["one more"] = client.call("start")
        process.stdin.close()
        assert process.wait() == 0
    return folder, seen


def test_a_plain_client_is_told_each_tool_and_argument(served):
    tools = served[1]["tools"]
    names = ["start", "observations", "regress", "experiment", "status", "belief", "submit"]
    assert [tool["name"] for tool in tools] == names
    arguments = [one for tool in tools for one in tool["inputSchema"]["properties"].values()]
    assert all(one["description"] for one in tools + arguments)


def test_a_killed_server_loses_no_episode(served):
    rows = served[1]["after the kill"]
    assert rows["status"].tolist() == ["ok", "abandoned", "abandoned"]


def test_a_resumed_server_offers_only_worlds_that_were_never_begun(served):
    folder, seen = served
    rows = load_results(folder).episodes.query("agent == 'model+belief'")
    assert rows["ending"].tolist() == ["submitted", "abandoned", "abandoned", "submitted"]
    assert "no more episodes" in seen["one more"]


def test_starting_again_closes_the_last_episode(served):
    assert "no such episode is open" in served[1]["going back"]


def test_an_abandoned_episode_keeps_its_steps_and_cost_and_scores_as_a_failure(served):
    results = load_results(served[0])
    key = "line", "", "model+belief", 2
    row = results.row_of(*key)
    assert (row["cost"], row["score"], len(results.steps_of(*key))) == (1, -0.25, 2)


def test_play_tells_an_abandoned_episode(served, capsys):
    play.command(str(served[0]), agent="model+belief", episode=1)
    told = capsys.readouterr().out
    assert "No answer was handed in" in told and "Step 1" in told and "=== experiment" in told


def test_built_in_agents_join_on_the_same_worlds(served):
    results = run_tournament("line", ["aci"], out=served[0], workers=1)
    worlds = results.episodes.groupby("agent")["world_id"].agg(list)
    assert worlds["aci"] == worlds["model+belief"]


def test_assisted_models_are_ranked_apart(served):
    finished = served[1]["after the kill"].query("status == 'ok'")
    scores = {"alone": 0.1, "better alone": 0.3, "helped": 0.2, "better helped": 0.4}
    rows = [
        finished.assign(agent=name, score=score, assisted="helped" in name, episode=episode)
        for name, score in scores.items()
        for episode in range(12)
    ]
    [board] = boards(pd.concat(rows, ignore_index=True))
    ranks = [(row["agent"], rank(row)) for row in board.rows]
    assert ranks == [
        ("better alone", "1"),
        ("alone", "2"),
        ("better helped", "a1"),
        ("helped", "a2"),
    ]


def test_a_model_cannot_drop_the_belief_under_one_name(served):
    with pytest.raises(InputError, match=r"assisted was True.* a new name, or start afresh"):
        serve.command("line", served[0], agent="model+belief")


def test_an_agent_cannot_play_under_a_models_name(served):
    with pytest.raises(InputError, match=r"both called 'model\+belief'"):
        run_tournament("line", ["model+belief=aci"], out=served[0], workers=1)


def test_the_seed_is_too_large_to_guess():
    seeds = {Offering.checked(load_scenario("line"), None, 1, False).seed for _ in range(9)}
    assert len(seeds) == 9 and max(seeds) > 2**56


def test_without_the_extra_it_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "mcp", None)
    with pytest.raises(InputError, match=r'pip install ".\[llm\]"'):
        serve.command("line", tmp_path)


def test_the_labs_own_error_is_kept_from_the_model():
    def visits():
        raise LabError("the true graph is A -> B")
        yield

    async def start():
        async with Client(server_for(Desk(visits(), False, print))) as client:
            return await client.call_tool("start", {})

    result = anyio.run(start)
    assert result.is_error and "A -> B" not in result.model_dump_json()


def fail(*arguments):
    raise LabError("out of memory")


@pytest.fixture
def desk(tmp_path):
    """A desk at which a model has submitted one episode, and begun another."""
    offering = Offering.checked(load_scenario("line"), 0, 3, False)
    with writing(tmp_path) as store:
        desk = Desk(map(offering.visit, range(3)), False, ServedStudy(store, offering, "m").keep)
        desk.call("submit", {"episode": json.loads(desk.call("start", {}))["episode"]})
        desk.handle = json.loads(desk.call("start", {}))["episode"]
        yield desk


def test_an_episode_in_which_the_lab_fails_is_not_stored(desk, tmp_path, monkeypatch):
    monkeypatch.setattr(Session, "hand_in", fail)
    with pytest.raises(IllegalChoiceError, match="no fault of yours"):
        desk.call("submit", {"episode": desk.handle})
    results = load_results(tmp_path)
    assert (results.episodes["status"].tolist(), set(results.steps["episode"])) == (["ok"], {0})


def test_a_world_that_cannot_be_built_excuses_no_earlier_episode(desk, tmp_path, monkeypatch):
    monkeypatch.setattr("causal_env.tools.served_study.set_up", fail)
    with pytest.raises(IllegalChoiceError, match="no fault of yours"):
        desk.call("start", {})
    assert load_results(tmp_path).episodes["status"].tolist() == ["ok", "abandoned"]


def test_after_its_own_error_the_lab_skips_to_no_other_world(desk, monkeypatch):
    monkeypatch.setattr(Session, "hand_in", fail)
    with pytest.raises(IllegalChoiceError):
        desk.call("submit", {"episode": desk.handle})
    with pytest.raises(IllegalChoiceError, match="is closed"):
        desk.call("start", {})


def test_the_command_ends_with_the_labs_error(tmp_path, monkeypatch):
    def client(desk):
        monkeypatch.setattr("causal_env.tools.served_study.set_up", fail)
        with pytest.raises(IllegalChoiceError):
            desk.call("start", {})

    monkeypatch.setattr("causal_env.tools.mcp_server.serve_stdio", client)
    with pytest.raises(LabError, match="out of memory"):
        serve.command("line", tmp_path)


@pytest.fixture(scope="module")
def over_http(tmp_path_factory):
    folder = tmp_path_factory.mktemp("http")
    with server("line", "--out", folder, "--http", 0, "--set", "lab.budget=3") as process:
        address = urlsplit(process.stdout.readline().split()[-1])
        right = process.stdout.readline().split()[-1]

        def post(tool, token=right, **arguments):
            params = {"name": tool, "arguments": arguments}
            message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
            headers = {"Content-Type": "application/json", "Accept": "application/json"}
            if token:
                headers["Authorization"] = f"Bearer {token}"
            connection = HTTPConnection(address.netloc)
            connection.request("POST", address.path, json.dumps(message), headers)
            with connection.getresponse() as response:
                return response.status, json.load(response).get("result")

        assert address.hostname == "127.0.0.1"
        yield folder, post


@pytest.mark.parametrize("token", ["wrong", "é", None])
def test_http_refuses_a_wrong_token(over_http, token):
    assert over_http[1]("start", token) == (401, None)


def test_overlapping_calls_cannot_overspend(over_http):
    folder, post = over_http
    start = post("start")[1]["structuredContent"]
    do = {next(one["name"] for one in start["variables"] if one["cost"]): 1}
    with ThreadPoolExecutor(12) as pool:
        calls = [
            pool.submit(post, "experiment", episode=start["episode"], do=do) for _ in range(12)
        ]
    assert sum(not call.result()[1].get("isError") for call in calls) == 3
    assert load_results(folder).episodes["cost"].tolist() == [3]
