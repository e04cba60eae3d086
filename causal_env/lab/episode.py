"""One agent in one world, and the rows that record it."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from causal_env.agent import RANDOMIZE, Agent, Experiment, Result
from causal_env.errors import IllegalChoiceError
from causal_env.graphs.partial_dag import Edge, named
from causal_env.lab.bench import Bench
from causal_env.lab.episode_setup import Setup
from causal_env.lab.scoring import cost_penalty, judge_claim, judge_estimate, tally

Row = dict[str, Any]
Status = Literal["ok", "error", "timeout"]


@dataclass(frozen=True)
class Log:
    """An episode's row and its steps' rows, as plain data with the world's own names."""

    episode: Row
    steps: list[Row]


def play(
    setup: Setup, agent: Agent, name: str, watch: Callable[[Result], None] | None = None
) -> Log:
    """Play an episode to its end; an exception from the agent passes through.

    Parameters
    ----------
    name
        The agent's name, which seeds its own random stream.
    watch
        Called with each result, after the agent's update.

    Examples
    --------
    >>> from causal_env import load_agent, load_scenario, set_up
    >>> exact = load_scenario("chordal").changed({"lab.evidence": "exact"})
    >>> play(set_up(exact, seed=0, episode=0), load_agent("aci")(), "aci").episode["solved"]
    True
    """
    setup.scenario.check_suits(agent, name)
    bench = Bench(setup, full_readout="full-readout" in agent.needs)
    row = _blank_row(setup, name)
    task = setup.task.private()
    began = time.perf_counter()
    agent.reset(task, setup.start.copy(), setup.stream("agent", name))
    steps = [_step_row(bench, agent, {})]
    while len(steps) <= setup.max_steps and (do := agent.choose(bench.budget)) is not None:
        result = bench.run(do)
        logged = dict(result.do)
        agent.update(result)
        steps.append(_step_row(bench, agent, logged))
        if watch:
            watch(result)
    if setup.scenario.confounded:
        estimate = agent.estimate()
        row["seconds"] = time.perf_counter() - began
        merit, columns = judge_estimate(setup, bench.bought, estimate)
    else:
        row["seconds"] = time.perf_counter() - began
        merit, columns = judge_claim(setup, agent.graph)
        # A claim made while stopping belongs to the last step, so curves end at the final claim.
        steps[-1].update(_claim_columns(setup, agent))
    notes = agent.notes()
    row.update(columns, interventions=len(steps) - 1, cost=bench.spent)
    row.update(score=merit - cost_penalty(setup, bench.spent), notes=notes and str(notes))
    return Log(row, steps)


def failed(setup: Setup, name: str, status: Status, traceback: str, seconds: float) -> Log:
    """Return the log of an episode that did not finish: nothing recovered, at the full cost."""
    row = _blank_row(setup, name)
    row.update(status=status, traceback=traceback, seconds=seconds, cost=setup.full_cost)
    return Log(row, [])


def _blank_row(setup: Setup, name: str) -> Row:
    floor, confounded = setup.floor, setup.scenario.confounded
    open_count, zero = (None, None) if confounded else (len(setup.open_edges), 0)
    return {
        "scenario": setup.scenario.name,
        "agent": name,
        "episode": setup.episode,
        "world": setup.world.name,
        "status": "ok",
        "interventions": 0,
        "cost": 0.0,
        "open_edges": open_count,
        "recovered": zero,
        "wrong": zero,
        "undecided": open_count,
        "spurious": zero,
        "solved": None if confounded else False,
        "identified": False if confounded else None,
        "score": -setup.task.cost_weight,
        "floor": floor and floor.cost,
        "floor_exact": floor and floor.exact,
        "settleable": floor and floor.settleable,
        "effect_error": None,
        "seconds": 0.0,
        "traceback": None,
        "notes": None,
    }


def _step_row(bench: Bench, agent: Agent, do: Experiment) -> Row:
    setup = bench.setup
    return {
        "step": bench.bought.total(),
        "targets": [setup.world.names[v] for v in do],
        "values": ["randomized" if value is RANDOMIZE else value for value in do.values()],
        "cost": bench.spent,
        **_claim_columns(setup, agent),
    }


def _claim_columns(setup: Setup, agent: Agent) -> Row:
    if setup.scenario.confounded:
        return dict.fromkeys(CLAIM_COLUMNS)
    if not hasattr(agent, "graph"):
        raise IllegalChoiceError("reset() must call super().reset(task, graph, rng)")
    names, counted = setup.world.names, tally(setup, agent.graph)
    probabilities = agent.edge_probabilities()
    return {
        "recovered": len(counted.recovered),
        "wrong": len(counted.wrong),
        "recovered_edges": named(counted.recovered, names),
        "wrong_edges": named(((b, a) for a, b in counted.wrong), names),
        "undecided_edges": named(counted.undecided, names),
        "spurious_edges": named(counted.spurious, names),
        "probabilities": _probability_rows(probabilities.items(), names) if probabilities else None,
    }


CLAIM_COLUMNS = (
    "recovered",
    "wrong",
    "recovered_edges",
    "wrong_edges",
    "undecided_edges",
    "spurious_edges",
    "probabilities",
)


def _probability_rows(
    probabilities: Iterable[tuple[Edge, float]], names: tuple[str, ...]
) -> list[tuple[str, str, float]]:
    rows = []
    for (a, b), probability in sorted(probabilities):
        if not (0 <= probability <= 1 and min(a, b) >= 0 and max(a, b) < len(names)):
            raise IllegalChoiceError(
                f"edge_probabilities() gave {probability!r} for {(a, b)}; map pairs of positions "
                "to numbers from 0 to 1"
            )
        rows.append((names[a], names[b], round(float(probability), 6)))
    return rows
