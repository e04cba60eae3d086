"""The rows that record an episode; docs/results.md explains each column."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from causal_env.agent import Experiment, Varied
from causal_env.goals.by_name import all_goals, step_columns
from causal_env.goals.claims import EDGE_COLUMNS, Claim, Tally
from causal_env.graphs.partial_dag import Edge, named
from causal_env.lab.episode_setup import Setup
from causal_env.wording import without_middle

Row = dict[str, Any]
Status = Literal["ok", "error", "timeout"]

LONGEST_NOTES = 200_000
"""In characters. Longer notes lose their middle."""


@dataclass(frozen=True)
class Log:
    """An episode's row and its steps' rows, as plain data with the world's own names."""

    episode: Row
    steps: list[Row]


def blank_row(setup: Setup, name: str, notes: object = None) -> Row:
    """Return the row of an episode in which nothing was bought or achieved."""
    goal, floor = setup.goal, setup.goal.floor
    nothing = Tally([], [], goal.open_edges, []).counts() | {"solved": False}
    return {
        "scenario": setup.scenario.name,
        "agent": name,
        "episode": setup.episode,
        "seed": setup.seed,
        "world": setup.world.name,
        "goal": goal.name,
        "status": "ok",
        "interventions": 0,
        "cost": 0.0,
        **(dict.fromkeys(EDGE_COLUMNS) if setup.scenario.has_diagram else nothing),
        **{column: None for any_goal in all_goals().values() for column in any_goal.columns},
        **goal.unanswered(),
        "score": -setup.task.cost_weight,
        "floor": floor.cost if floor else None,
        "floor_exact": floor.exact if floor else None,
        "settleable": floor.settleable if floor else None,
        "seconds": 0.0,
        "traceback": None,
        "notes": None if notes is None else without_middle(str(notes), LONGEST_NOTES),
    }


def failed(setup: Setup, name: str, status: Status, traceback: str, seconds: float) -> Log:
    """Return the log of an episode that did not finish: nothing achieved, at the full cost."""
    row = blank_row(setup, name)
    row.update(status=status, traceback=traceback, seconds=seconds, cost=setup.task.full_cost)
    return Log(row, [])


def abandoned(setup: Setup, name: str, spent: float) -> Row:
    """Return the row of an episode with no answer. It scores no more than any other failure."""
    row = blank_row(setup, name)
    row.update(status="abandoned", traceback="No answer was handed in.", cost=spent)
    row["score"] = min(row["score"], -setup.task.charge(spent))
    return row


def step_rows(setup: Setup, experiments: Iterable[Experiment]) -> list[Row]:
    """Return the steps' rows, with the columns of their claims empty. Step 0 has no experiment."""
    rows: list[Row] = [{"step": 0, "targets": [], "values": [], "samples": None, "cost": 0.0}]
    for experiment in experiments:
        row = {
            "step": len(rows),
            "targets": [setup.world.names[v] for v in experiment.do],
            "values": [x.value if isinstance(x, Varied) else x for x in experiment.do.values()],
            "samples": experiment.samples,
            "cost": rows[-1]["cost"] + experiment.price(setup.task),
        }
        rows.append(row)
    return [row | dict.fromkeys(step_columns()) for row in rows]


def claim_columns(setup: Setup, claim: Claim) -> Row:
    """Return the columns of a step's row that describe a claim. A wrong edge points as claimed."""
    names, goal = setup.world.names, setup.goal
    with setup.own_work("scoring"):
        tally, progress = goal.tally(claim.graph), goal.progress(claim)
    open_edges = goal.open_edge_names  # every step lists them all, so the rows share the pairs
    return {
        "recovered": len(tally.recovered),
        "wrong": len(tally.wrong),
        "recovered_edges": [open_edges[edge] for edge in tally.recovered],
        "wrong_edges": [(names[b], names[a]) for a, b in tally.wrong],
        "undecided_edges": [open_edges[edge] for edge in tally.undecided],
        "spurious_edges": named(tally.spurious, names),
        "probabilities": _logged(claim.probabilities, names),
        "confounding": _logged(claim.confounding, names),
        **progress,
    }


def _logged(
    probabilities: Mapping[Edge, float] | None, names: Sequence[str]
) -> list[tuple[str, str, float]] | None:
    if not probabilities:
        return None
    pairs = sorted(probabilities)
    rounded = np.array([probabilities[pair] for pair in pairs], float).round(6).tolist()
    return [(names[int(a)], names[int(b)], p) for (a, b), p in zip(pairs, rounded, strict=True)]


def logged_experiment(step: Row, setup: Setup) -> Experiment:
    """Return the experiment that a step's row records."""
    targets = map(setup.world.names.index, step["targets"])
    values = (Varied(value) if isinstance(value, str) else value for value in step["values"])
    return Experiment(dict(zip(targets, values, strict=True)), step["samples"])
