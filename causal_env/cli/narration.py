"""An episode in words. Variables go by the world's own names, and the narrator knows the truth."""

import math
from collections.abc import Sequence
from itertools import pairwise

from causal_env.agent import Agent, Experiment, Result
from causal_env.arrays import Floats
from causal_env.drawing.sketch import suspected_pairs
from causal_env.goals.orient import Orient
from causal_env.graphs.partial_dag import named
from causal_env.lab.episode_setup import Setup
from causal_env.lab.rows import Log, Row
from causal_env.wording import (
    TIE,
    arrows,
    cost_text,
    count,
    plain,
    plain_lines,
    prose_width,
    title,
    wrapped,
)
from causal_env.worlds.world import World

_LABEL = 10
_EFFECTS_LISTED = 30
_MOVES_LISTED = 6
_SMALLEST_MOVE = 0.05


def opening(setup: Setup, agent: str, variant: str) -> str:
    """Introduce the world, and what there is to find out."""
    task, names = setup.task, setup.world.names
    response, observed = names[task.response], task.data[:, task.response]
    lines = [
        f"{plain(agent)} in {title(setup.scenario.name, variant)}, episode {setup.episode}, "
        f"seed {setup.seed}\n",
        _line(
            "World",
            f"{setup.world.name}: {len(names)} variables. The response {response} has "
            f"{_moments(observed)} in {len(observed):,} observations.",
        ),
    ]
    if task.diagram:
        lines.append(_line("Diagram", arrows(named(setup.start.directed_edges(), names))))
    if task.diagram or task.may_be_confounded or setup.world.hidden_causes:
        lines.append(_line("Hidden", _hidden_causes(setup.world)))
    if task.measurement_error:
        noise = f"{100 * task.measurement_error:g}% of each observed variance is measurement error"
        lines.append(_line("Readings", noise))
    lines.append(_line("To find", setup.goal.question(names)))
    if setup.budget < math.inf:
        lines.append(_line("Budget", f"{setup.budget:g}"))
    return "\n".join(lines) + "\n"


def story(setup: Setup, log: Log, results: Sequence[Result]) -> str:
    """Tell each experiment and what the agent made of it, then the outcome."""
    row, lines = log.episode, []
    if row["status"] != "ok":
        lines += ["The agent did not finish.", plain_lines(row["traceback"])]
    for number, (before, step) in enumerate(pairwise([{}, *log.steps])):
        changes = _changes(setup.world, before, step)
        if number:
            bought = _line(f"Step {number}", _experiment(setup, results[number - 1]))
            lines += [bought, *changes, *_moves(setup.world, before, step)]
        elif changes:
            lines += [_line("Step 0", "before any experiment"), *changes]
    claims = any(_changes(setup.world, {}, step) for step in log.steps)
    if claims and not isinstance(setup.goal, Orient):
        lines.append("These edges show what the agent believes. This goal does not score them.")
    lines += ["", *_outcome(setup, log)]
    if row["notes"]:
        lines += ["", "The agent's notes:", plain_lines(row["notes"])]
    if row.get("transcript"):
        lines += ["", "The transcript:", plain_lines(row["transcript"])]
    return "\n".join(lines).lstrip()


def estimates(setup: Setup, agent: Agent) -> str:
    """Set the agent's largest estimated effects, if it has any, beside the true ones."""
    task, names = setup.task, setup.world.names
    effects = () if task.discrete else setup.goal.effects(agent)  # states have no units
    width, lines = max(len(plain(name)) for name in names), []
    for v, found, true in sorted(effects, key=lambda effect: -abs(effect[1] or 0)):
        if found != 0 or abs(true or 0) > 1e-12:
            estimated = "unidentified" if found is None else f"{found:z.3f}"
            beside = "" if true is None else f"  (true {true:z6.3f})"
            lines.append(f"  {plain(names[v]):{width}}  {estimated:>12}{beside}")
    heading = f"The largest effects on {plain(names[task.response])}, per unit"
    return "\n".join([heading, *lines[:_EFFECTS_LISTED]]) if lines else ""


def _hidden_causes(world: World) -> str:
    causes = []
    if world.hidden_pairs:
        causes.append(arrows(named(world.hidden_pairs, world.names), "<->"))
    if world.has_factor:
        causes.append("a cause of every variable")
    return ", and ".join(causes) or "no hidden cause"


def _experiment(setup: Setup, result: Result) -> str:
    task, names = setup.task, setup.world.names
    experiment = Experiment(result.do, len(result.y))
    targets = ", ".join(names[v] for v in result.do)
    settings = experiment.describe(names) if task.values_known else targets
    cost = cost_text(experiment.price(task))
    return f"do({settings}) costs {cost}; {names[task.response]} has {_moments(result.y)}"


def _moments(y: Floats) -> str:
    """Give the mean and sd to the digits that the spread leaves meaningful."""
    mean, sd = y.mean(), y.std()
    decimals = 3
    if 0 < sd < math.inf:
        decimals = min(12, max(0, 2 - round(math.log10(sd))))
    return f"mean {mean:z.{decimals}f} and sd {sd:.{decimals}f}"


def _changes(world: World, before: Row, after: Row) -> list[str]:
    """Tell the edges and hidden causes that a step claims anew, or no longer claims."""

    def added(column: str, old: Row = before, new: Row = after) -> list[list[str]]:
        known = set(map(tuple, old.get(column) or []))
        return [edge for edge in new.get(column) or [] if tuple(edge) not in known]

    was, now = set(suspected_pairs(before)), set(suspected_pairs(after))
    true = set(named(world.confounded, world.names))
    groups = {
        "right": arrows(added("recovered_edges")),
        "WRONG": arrows(added("wrong_edges")),
        "SPURIOUS": arrows(added("spurious_edges")),
        "undecided again": arrows(added("undecided_edges"), "--") if before else "",
        "no longer spurious": arrows(added("spurious_edges", after, before)),
        "hidden cause found": arrows(sorted((now - was) & true), "<->"),
        "FALSE hidden cause": arrows(sorted(now - was - true), "<->"),
        "hidden cause dropped": arrows(sorted(was - now), "<->"),
    }
    return [_line("", f"{verdict}: {edges}") for verdict, edges in groups.items() if edges]


def _moves(world: World, before: Row, after: Row) -> list[str]:
    """Give the probabilities that moved most. A true edge is told only as it points."""
    was, now = ({(a, b): p for a, b, p in step["probabilities"] or []} for step in (before, after))
    true = set(named(world.dag.directed_edges(), world.names))
    sizes = {edge: abs(now[edge] - was[edge]) for edge in sorted(was.keys() & now.keys())}
    lines = []
    for a, b in sorted(sizes, key=lambda edge: -round(sizes[edge], 2)):
        if sizes[a, b] >= _SMALLEST_MOVE and (b, a) not in true:
            move = f"P({a} -> {b}) {was[a, b]:.2f} to {now[a, b]:.2f}"
            lines.append(move if (a, b) in true else f"{move}, a false edge")
    if len(lines) > _MOVES_LISTED:
        lines[_MOVES_LISTED:] = [f"and {len(lines) - _MOVES_LISTED} more moved"]
    return [_line("", line) for line in lines]


def _outcome(setup: Setup, log: Log) -> list[str]:
    row = log.episode
    spent = f"{cost_text(row['cost'])} for {count(row['interventions'], 'experiment')}"
    if not log.steps:
        spent = f"{cost_text(row['cost'])}, the full cost, as for any failed episode"
    lines = [_line("Outcome", setup.goal.verdict(row)), _line("Cost", spent)]
    if row["floor"] is not None:
        floor = f"{'' if row['floor_exact'] else 'at least '}{cost_text(row['floor'])}"
        settled = "this world" if row["settleable"] else "as much as the allowed variables can"
        lines.append(_line("Floor", f"{floor}, the least cost that settles {settled}"))
    return [*lines, _line("Score", f"{row['score']:.3f}")]


def _line(label: str, text: str) -> str:
    """Wrap a text beside its label, keeping each edge on one line."""
    harmless = TIE.join(map(plain, text.split(TIE)))
    return wrapped(harmless, prose_width(), label.ljust(_LABEL))
