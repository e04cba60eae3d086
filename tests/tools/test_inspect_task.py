"""The inspect_ai task, played by its mock model."""

import json

import pytest
from inspect_ai import eval as evaluate
from inspect_ai import task_with
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.solver import use_tools
from inspect_ai.tool import think

from causal_env import load_results
from causal_env.errors import InputError, LabError
from causal_env.tools import lab, study_from_log


def run(task, calls, folder, **options):
    """Evaluate a model that starts, makes these calls, and then only talks. An error is raised."""
    remaining = iter([("start", {}), *calls])

    def respond(messages, *_):
        call = next(remaining, None)
        if isinstance(call, Exception):
            raise call
        output = ModelOutput.from_content("mockllm", "Let me think.")
        if call:
            tool, arguments = call
            if tool not in ("start", "think"):
                arguments = {"episode": json.loads(messages[2].text)["episode"], **arguments}
            output = ModelOutput.for_tool_call("mockllm", tool, arguments)
        output.usage = ModelUsage(total_tokens=10)  # or the mock would fetch a tokenizer
        return output

    model = get_model("mockllm/model", custom_outputs=respond)
    [log] = evaluate(task, model, log_dir=str(folder), display="none", ctl_server=False, **options)
    return log


def row_of(log, folder):
    [row] = study_from_log(log.location, folder / "study").episodes.to_dict("records")
    return row


BUY = ("experiment", {"do": {"X1": 1}})


def line():
    return lab("line", episodes=1, seed=1)


def test_repeating_an_agents_calls_gives_its_score(script, tmp_path):
    log = run(lab(str(script.path), episodes=1, seed=script.seed), script.calls, tmp_path)
    means = {score.name: score.metrics["mean"].value for score in log.results.scores}
    assert means["score"] == row_of(log, tmp_path)["score"] == script.row["score"]


def test_a_row_keeps_the_models_name_tokens_calls_and_transcript(tmp_path):
    bad = ("experiment", {"do": {"X1": 1}, "sample": 3})
    row = row_of(run(line(), [bad, BUY, ("submit", {})], tmp_path), tmp_path)
    kept = [row[key] for key in ("model", "model_tokens", "tool_calls", "ending", "cost")]
    assert kept == ["mockllm/model", 40, 4, "submitted", 1]
    assert "Refused" in row["transcript"] and '"received":true' in row["transcript"]


@pytest.mark.parametrize(
    ("calls", "options", "status", "ending"),
    [
        ([BUY, ConnectionError("no route")], {}, "error", "error"),
        ([BUY, *[("status", {})] * 5], {"message_limit": 8}, "abandoned", "message limit"),
        ([BUY], {}, "abandoned", "abandoned"),
    ],
)
def test_an_episode_without_an_answer_is_a_failure(tmp_path, calls, options, status, ending):
    row = row_of(run(line(), calls, tmp_path, **options), tmp_path)
    assert (row["status"], row["ending"], row["cost"], row["score"]) == (status, ending, 1, -0.25)


@pytest.mark.parametrize("part", ["tools.served_study.set_up", "lab.session.Session.hand_in"])
def test_the_labs_own_error_is_raised_and_is_no_failure_of_the_model(tmp_path, monkeypatch, part):
    def fail(*arguments):
        raise LabError("out of memory")

    task = line()
    monkeypatch.setattr(f"causal_env.{part}", fail)
    log = run(task, [("submit", {})], tmp_path)
    with pytest.raises(LabError, match=r"the lab failed in episode 0.*out of memory"):
        study_from_log(log, tmp_path / "study")
    assert load_results(tmp_path / "study").episodes.empty


def test_a_model_is_told_its_limit_of_messages(tmp_path):
    log = run(line(), [("submit", {})], tmp_path, message_limit=77)
    assert "77 messages" in log.samples[0].messages[0].text


def test_a_model_keeps_the_tools_that_it_is_given(tmp_path):
    task = task_with(line(), setup=use_tools(think()))
    log = run(task, [("think", {"thought": "hm"}), ("submit", {})], tmp_path)
    row = row_of(log, tmp_path)
    assert row["status"] == "ok" and "Refused" not in row["transcript"]


def test_a_second_log_never_replaces_a_models_episodes(tmp_path):
    log = run(lab("line", episodes=1), [("submit", {})], tmp_path)
    study_from_log(log, tmp_path / "study")
    with pytest.raises(InputError, match="has played here already"):
        study_from_log(log, tmp_path / "study")


def test_a_log_is_refused_once_its_scenario_has_changed(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('extends = "line"')
    log = run(lab(str(path), episodes=1), [("submit", {})], tmp_path)
    path.write_text('extends = "line"\nlab.budget = 2')
    with pytest.raises(InputError, match="has changed"):
        study_from_log(log, tmp_path / "study")
