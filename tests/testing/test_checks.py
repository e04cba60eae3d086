import random
import re
from contextlib import nullcontext
from pathlib import Path

import pytest

from causal_env import Agent, InputError
from causal_env.catalog import agent_names
from causal_env.testing import agent_under_test, checker
from causal_env.testing.checker import check_agent, run_checks
from causal_env.tournament.execution.process import WorkerProcess

FAULTY = Path(__file__).with_name("faulty.py")


@pytest.fixture(scope="module")
def processes():
    """Starting a process costs more than the checks do, and these are fresh for each new class."""
    with WorkerProcess(quiet=True) as first, WorkerProcess(quiet=True) as second:
        yield first, second


@pytest.fixture
def shared_home(processes, monkeypatch):
    monkeypatch.setattr(checker, "WorkerProcess", lambda quiet: nullcontext(processes[0]))


@pytest.fixture
def shared_processes(shared_home, processes, monkeypatch):
    monkeypatch.setattr(agent_under_test, "WorkerProcess", lambda quiet: nullcontext(processes[1]))


@pytest.mark.parametrize(
    ("name", "check", "words"),
    [
        ("Overspends", "budget", "over the 0 left.*affordable"),
        ("NeverStops", "stops", "never stops.*Return None"),
        ("SetsTheResponse", "legal", "is the response.*affordable"),
        ("Raises", "legal", "KeyError: 'oops'"),
        ("ForgetsSuper", "legal", r"Begin reset\(\) with super"),
        ("WritesToData", "legal", r"change a copy\(\)"),
        ("BadEstimate", "legal", "2 finite slope"),
        ("ExpectsItsOwnChoice", "did not choose", "from result.do"),
        ("ForgetsItsNeeds", "legal", "full-readout"),
        ("Hangs", "legal", "more than 2 s"),
        ("Crashes", "legal", "ended by SIGSEGV"),
    ],
)
def test_one_fault_fails_one_check_and_names_its_line(shared_processes, name, check, words):
    verdicts = run_checks(f"{FAULTY}:{name}", timeout=2 if name == "Hangs" else 60)
    [failed] = [verdict for verdict in verdicts if verdict.status == "failed"]
    text = " ".join(str(failed).split())
    assert check in failed.check
    assert re.search(words, text)
    lines = enumerate(FAULTY.read_text().splitlines(), 1)
    marked = [str(number) for number, line in lines if line.endswith(f"# {name}")]
    assert re.findall(r'faulty.py"?, line (\d+)', text) == marked


@pytest.mark.parametrize(
    ("name", "check", "words"),
    [
        ("UsesRandom", "random", "Fix: Draw from self.rng"),
        ("UsesNumpyRandom", "random", "Fix: Draw from self.rng"),
        ("SeedsTheGlobalState", "random", "Fix: Draw from self.rng"),
        ("Unseeded", "repeatable", r"Episode \d, played twice.*no unseeded generator"),
        ("RemembersOnInstance", "state", r"Episode \d went differently when one instance"),
        ("RemembersOnClass", "state", r"Episode \d went differently .* opposite order"),
        ("RemembersInModule", "state", r"Episode \d went differently .* opposite order"),
    ],
)
def test_a_fault_of_behaviour_fails_one_check_and_says_how_to_repeat_it(
    shared_home, name, check, words
):
    [failed] = [verdict for verdict in run_checks(f"{FAULTY}:{name}", timeout=60) if verdict.fault]
    text = " ".join(str(failed).split())
    assert re.search(words, text)
    assert f"--only {check}," in text


def test_one_check_alone_finds_its_fault_again():
    [verdict] = run_checks(f"{FAULTY}:RemembersOnClass", timeout=60, only="state")
    assert (verdict.check, verdict.status) == ("keeps no state between episodes", "failed")


@pytest.mark.parametrize("name", ["HarmlessHabits", "ReadsEverything"])
def test_sound_agents_pass_quietly(name, capfd):
    state = random.getstate()
    assert {verdict.status for verdict in run_checks(f"{FAULTY}:{name}", timeout=60)} == {"ok"}
    assert capfd.readouterr() == ("", "")
    assert random.getstate() == state


@pytest.mark.parametrize("name", agent_names())
def test_every_built_in_agent_passes(shared_processes, name):
    if name in ("gies", "lingam"):
        pytest.importorskip("andrey")
    check_agent(name, timeout=60)


def test_a_local_class_is_checked_with_its_options_in_a_chosen_scenario(shared_processes):
    class Once(Agent):
        def __init__(self, value):
            self.value = value

        def reset(self, task, graph, rng):
            super().reset(task, graph, rng)
            self.left = task.affordable(range(graph.size), 1e9)[:1]

        def choose(self, budget):
            return {self.left.pop(): self.value} if self.left and budget >= 1 else None

    check_agent(Once, {"value": 1}, scenario="line")
    with pytest.raises(AssertionError, match=r"(?s)cannot be set to 99"):
        check_agent(Once, {"value": 99}, scenario="line")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"agent": "acy"}, "did you mean 'aci'"),
        ({"agent": "aci", "options": {"estimater": "linear"}}, "argument 'estimater'"),
        ({"agent": "aci", "scenario": "confounded"}, "orients edges"),
        ({"agent": "aci", "timeout": float("nan")}, "positive number"),
        ({"agent": "aci", "only": "stat"}, "did you mean 'state'"),
        ({"agent": Agent}, "abstract method.*choose"),
    ],
)
def test_bad_input_is_no_failed_check(shared_home, arguments, words):
    with pytest.raises(InputError, match=words):
        check_agent(**arguments)


@pytest.mark.parametrize("as_given", [str, Path])
def test_an_option_that_names_a_file_arrives_as_in_a_tournament(shared_home, tmp_path, as_given):
    class Reader(Agent):
        file_options = ("notebook",)

        def __init__(self, notebook):
            self.text = notebook.text()

        def choose(self, budget):
            assert self.text == "precious"

    (tmp_path / "notes.txt").write_text("precious")
    verdicts = run_checks(Reader, {"notebook": as_given(tmp_path / "notes.txt")})
    assert next(verdicts).status == "ok"


def test_a_secret_option_stays_out_of_the_report(shared_home):
    class Refused(Agent):
        def __init__(self, api_key):
            self.api_key = api_key

        def choose(self, budget):
            raise PermissionError(f"401 for {self.api_key}")

    verdict = next(run_checks(Refused, {"api_key": "sk-0123456789abcdef"}))
    assert "PermissionError: 401 for <secret>\n" in str(verdict)
