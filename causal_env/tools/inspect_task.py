"""The desk as the inspect_ai task ``causal_env/lab``, and the way from its log to a study."""

import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalLog, EvalSample, read_eval_log
from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageTool, ChatMessageUser
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import Tool, ToolDef, ToolError, ToolParams

from causal_env.errors import IllegalChoiceError, InputError, LabError
from causal_env.goals.by_name import goal_named, measures_of
from causal_env.lab.rows import LONGEST_NOTES, Log
from causal_env.lab.scenario import Scenario, load_scenario
from causal_env.lab.streams import STREAMS_VERSION
from causal_env.study.results import Results
from causal_env.tools.desk import INSTRUCTIONS, Desk
from causal_env.tools.served_study import Offering, ServedStudy
from causal_env.tournament.storage.store import writing
from causal_env.usercode.fingerprints import short_hash
from causal_env.wording import without_middle

_ROWS = "causal_env:rows"
_REMINDERS = 2
_REMINDER = "Your episode fails unless you call `submit`. Go on with the tools."
_LIMIT = " You fail if this conversation reaches {} messages. A call and its reply are two."


@task
def lab(
    scenario: str = "standard",
    episodes: int = 100,
    seed: int | None = None,
    assisted: bool = False,
) -> Task:
    """Return a task with one sample for each of a scenario's first worlds.

    Parameters
    ----------
    scenario
        A scenario's name or file.
    seed
        By default a secret, random one. Give models the same seed to compare them.
    assisted
        Whether the model has the tool ``belief``.
    """
    offering = Offering.checked(load_scenario(scenario), seed, episodes, assisted)
    worlds = _worlds(offering.scenario, offering.seed)
    # With the worlds in its id, a sample is never reused by a retry that draws another seed.
    samples = [
        Sample(INSTRUCTIONS, id=f"{episode}-{worlds}", metadata={"episode": episode})
        for episode in range(offering.episodes)
    ]
    return Task(
        dataset=samples,
        solver=in_the_lab(scenario, offering.seed, offering.episodes, assisted),
        scorer=measures(),
        message_limit=500,
        fail_on_error=False,
        metadata={"worlds": worlds, "seed": str(offering.seed)},
    )


def _worlds(scenario: Scenario, seed: int) -> str:
    return short_hash([STREAMS_VERSION, seed, scenario.dump()])


@solver
def in_the_lab(scenario: str, seed: int, episodes: int, assisted: bool) -> Solver:
    """Let the model call the lab's tools, and any that it has already, until it submits."""
    offering = Offering(load_scenario(scenario), seed, episodes, assisted)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        visit = offering.visit(state.metadata["episode"])
        desk = Desk(iter([visit]), assisted, save=lambda visit: None)
        state.tools = [*state.tools, *(_tool(desk, *entry) for entry in desk.listing())]
        if state.message_limit:
            state.user_prompt.text += _LIMIT.format(state.message_limit)
        silences = 0
        try:
            while not (visit.ended or state.completed) and silences <= _REMINDERS:
                if silences:
                    state.messages.append(ChatMessageUser(content=_REMINDER))
                state = await generate(state, tool_calls="single")
                if desk.failure:
                    raise desk.failure
                silences = 0 if state.output.message.tool_calls else silences + 1
        finally:  # a limit or an outage raises
            if not desk.failure:
                state.store.set(_ROWS, asdict(visit.rows()) | {"sketch": visit.sketch})
        return state

    return solve


def _tool(desk: Desk, name: str, description: str, schema: dict[str, Any]) -> Tool:
    async def execute(**kwargs: Any) -> str:
        try:
            return desk.call(name, kwargs)
        except IllegalChoiceError as error:
            raise ToolError(str(error)) from None

    return ToolDef(execute, name, description, ToolParams(**schema)).as_tool()


@scorer(metrics={"*": [mean(), stderr()]})
def measures() -> Scorer:
    """Give the columns that the goal's leaderboard is made from, and whether there is an answer."""

    async def score(state: TaskState, target: Target) -> Score:
        row = state.store.get(_ROWS)["episode"]
        values = {}
        for measure in measures_of([goal_named(row["goal"])]).values():
            for column in filter(None, (measure.numerator, measure.over)):
                values[column] = math.nan if row[column] is None else float(row[column])
        return Score(value=values | {"submitted": float(row["status"] == "ok")})

    return score


def study_from_log(log: EvalLog | str | Path, out: str | Path, agent: str | None = None) -> Results:
    """Store the episodes of an evaluation of `lab` in a study, which is new or has the same seed.

    An error of the lab's own is no failure of the model. It is raised, once the rest is stored.

    Parameters
    ----------
    log
        The evaluation's log, or its file.
    out
        The results folder.
    agent
        The name to rank the model under; by default its own.
    """
    log = read_eval_log(log.location if isinstance(log, EvalLog) else log)
    offering, folder = _offering_of(log), Path(out).expanduser()
    agent = agent or offering.name_for(log.eval.model)
    played = [sample for sample in log.samples or () if _ROWS in sample.store]
    with writing(folder) as store:
        study = ServedStudy(store, offering, agent)
        if not {sample.metadata["episode"] for sample in played} <= set(study.unplayed):
            raise InputError(f"{folder}: {agent!r} has played here already; give another `agent`")
        for sample in played:
            study.save(_rows(sample, log.eval.model), sample.store[_ROWS]["sketch"])
    for sample in log.samples or ():
        if _ROWS not in sample.store and sample.error:
            raise LabError(
                f"{log.location}: the lab failed in episode {sample.metadata['episode']}, so the "
                f"study in {folder} has only the episodes that were played: {sample.error.message}"
            )
    return Results(folder)


def _offering_of(log: EvalLog) -> Offering:
    given, kept = log.eval.task_args, log.eval.metadata or {}
    if "worlds" not in kept:
        raise InputError(f"{log.location}: this is no log of the task causal_env/lab")
    if (log.eval.config.epochs or 1) > 1:
        raise InputError(f"{log.location}: a study plays each world once; evaluate without epochs")
    scenario, seed = load_scenario(given["scenario"]), int(kept["seed"])
    if _worlds(scenario, seed) != kept["worlds"]:
        raise InputError(
            f"{log.location}: scenario {scenario.name!r} has changed since this evaluation; "
            "restore it, and use the causal-env that ran it"
        )
    return Offering(scenario, seed, given["episodes"], given["assisted"])


def _rows(sample: EvalSample, model: str) -> Log:
    """Add to an episode's rows what only the log knows."""
    rows = sample.store[_ROWS]
    row = rows["episode"] | {
        "model": model,
        "model_tokens": sum(usage.total_tokens for usage in sample.model_usage.values()),
        "tool_calls": sum(isinstance(message, ChatMessageTool) for message in sample.messages),
        "transcript": without_middle("\n\n".join(map(_text, sample.messages)), LONGEST_NOTES),
    }
    if row["status"] != "ok" and sample.error:
        row.update(status="error", ending="error", traceback=sample.error.message)
    elif row["status"] != "ok" and sample.limit:
        row["ending"] = f"{sample.limit.type} limit"
    return Log(row, rows["steps"])


def _text(message: ChatMessage) -> str:
    lines = [f"=== {message.role} ===", message.text]
    if isinstance(message, ChatMessageAssistant):
        lines += [f"{call.function} {call.arguments}" for call in message.tool_calls or ()]
    if isinstance(message, ChatMessageTool) and message.error:
        lines.append(f"Refused: {message.error.message}")
    return "\n".join(filter(None, lines))
