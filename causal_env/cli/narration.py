"""An episode in words. Variables go by the world's own names, and the narrator knows the truth."""

import math
import shutil
from collections.abc import Iterable, Sequence

import numpy as np

from causal_env.agent import RANDOMIZE, Agent, Result
from causal_env.arrays import Floats
from causal_env.formats.names import some
from causal_env.graphs.partial_dag import named
from causal_env.lab.episode import Log, Row
from causal_env.lab.episode_setup import Setup
from causal_env.wording import TIE, count, plain, title, wrapped
from causal_env.worlds.models.linear import LinearGaussian

_WIDTH = 88
_LABEL = 10
_LISTED = 30
_CLAIMS = {"recovered_edges": "right", "wrong_edges": "WRONG", "spurious_edges": "SPURIOUS"}


def opening(setup: Setup, agent: str, variant: str) -> str:
    """Introduce the world, and what there is to find out."""
    task, names, rules = setup.task, setup.world.names, setup.scenario.lab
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
    if task.query:
        treatment = ", ".join(names[v] for v in task.query.treatment)
        pairs = [f"{a}{TIE}<->{TIE}{b}" for a, b in named(setup.world.confounded, names)]
        lines.append(_line("Diagram", _arrows(named(setup.start.directed_edges(), names))))
        lines.append(_line("Hidden", some(pairs, _LISTED) or "no confounder"))
        lines.append(_line("To find", f"the effect of {treatment} on {response}"))
    elif setup.open_edges:
        edges = _arrows(named(setup.open_edges, names))
        lines.append(_line("To find", f"{count(len(setup.open_edges), 'open edge')}: {edges}"))
    else:
        lines.append(_line("To find", "nothing: the starting graph shows every ancestor edge"))
    if rules.budget < math.inf:
        lines.append(_line("Budget", f"{rules.budget:g}"))
    return "\n".join(lines) + "\n"


def story(setup: Setup, log: Log, results: Sequence[Result]) -> str:
    """Tell each experiment and what the agent made of it, then the outcome."""
    row, lines = log.episode, []
    if row["status"] != "ok":
        ending = "ran out of time" if row["status"] == "timeout" else "failed"
        lines = [f"The agent {ending}, so no step was logged.\n", text_block(row["traceback"])]
    for number, step in enumerate(log.steps):
        changes = _changes(log.steps[number - 1] if number else {}, step)
        if number:
            lines += _experiment(setup, number, results[number - 1])
            lines += changes or [_line("", "no open edge changes")] * (not setup.task.query)
        elif changes:
            lines += [_line("Step 0", "before any experiment"), *changes]
    if log.steps and not results:
        lines.append("The agent buys no experiment.")
    lines += ["", *_outcome(setup, log)]
    if row["notes"]:
        lines += ["", "The agent's notes:", text_block(row["notes"])]
    return "\n".join(lines)


def unfinished(setup: Setup, results: Sequence[Result]) -> str:
    """Tell the experiments of an agent that then failed."""
    lines = [line for n, result in enumerate(results, 1) for line in _experiment(setup, n, result)]
    return "\n".join([*lines, f"The agent fails after {count(len(results), 'experiment')}.\n"])


def estimates(setup: Setup, agent: Agent) -> str:
    """Set the agent's estimated effects, if it has any, beside the true ones."""
    task, names, model = setup.task, setup.world.names, setup.world.model
    effects: dict[int, float | None] = {}
    if task.query and (estimate := agent.estimate()) is not None:
        effects = dict(zip(task.query.treatment, np.ravel(estimate).tolist(), strict=True))
    elif not task.query and callable(method := getattr(agent, "effects", None)):
        effects = method()
    if not effects or task.discrete:  # unordered states have no effect per unit
        return ""
    truth = None
    if isinstance(model, LinearGaussian):
        causes = list(task.query.treatment if task.query else range(len(names)))
        slopes = model.joint_effects(causes) if task.query else model.effects
        truth = dict(zip(causes, slopes[:, task.response], strict=True))
    shown = [v for v in effects if effects[v] != 0 or (truth and abs(truth[v]) > 1e-12)]
    shown.sort(key=lambda v: -abs(effects[v] or 0))
    width = max([len(plain(names[v])) for v in shown], default=0)
    lines = [f"Effects on {plain(names[task.response])}, per unit"]
    for v in shown[:_LISTED]:
        estimated = "unidentified" if effects[v] is None else f"{effects[v]:z.3f}"
        true = f"  (true {truth[v]:z6.3f})" if truth else ""
        lines.append(f"  {plain(names[v]):{width}}  {estimated:>12}{true}")
    if len(shown) > _LISTED:
        lines.append(f"  and {len(shown) - _LISTED} more")
    if len(effects) > len(shown):
        lines.append(f"  No effect: {count(len(effects) - len(shown), 'variable')}")
    return "\n".join(lines)


def text_block(text: str) -> str:
    """Keep a text's lines, but not its control characters."""
    return "\n".join(map(plain, text.splitlines()))


def _experiment(setup: Setup, number: int, result: Result) -> list[str]:
    task, names = setup.task, setup.world.names
    settings = ", ".join(
        f"{names[v]} = {'random' if value is RANDOMIZE else format(value, '.3g')}"
        if task.values_known
        else names[v]
        for v, value in result.do.items()
    )
    price = sum(task.costs[v] for v in result.do)
    seen = f"{names[task.response]} has {_moments(result.y)}"
    return [_line(f"Step {number}", f"do({settings}) costs {price:.3g}; {seen}")]


def _moments(y: Floats) -> str:
    """Give the mean and sd to the digits that the spread leaves meaningful."""
    mean, sd = y.mean(), y.std()
    decimals = min(12, max(0, 2 - round(math.log10(sd)))) if 0 < sd < math.inf else 3
    return f"mean {mean:z.{decimals}f} and sd {sd:.{decimals}f}"


def _changes(before: Row, after: Row) -> list[str]:
    def edges(step: Row, column: str) -> list[tuple[str, ...]]:
        return [tuple(edge) for edge in step.get(column) or []]

    lines = []
    for column, verdict in _CLAIMS.items():
        known = set(edges(before, column))
        if added := [edge for edge in edges(after, column) if edge not in known]:
            lines.append(_line("", f"{verdict}: {_arrows(added)}"))
    if before:
        known = set(edges(before, "undecided_edges"))
        if reopened := [edge for edge in edges(after, "undecided_edges") if edge not in known]:
            lines.append(_line("", f"undecided again: {_arrows(reopened, '--')}"))
    return lines


def _outcome(setup: Setup, log: Log) -> list[str]:
    row = log.episode
    if setup.task.query:
        error = row["effect_error"]
        verdict = f"the effect is {'' if row['identified'] else 'not '}identified; "
        verdict += "no estimate" if error is None else f"the estimate is off by {error:.3f} sd"
    else:
        verdict = (
            f"{'solved' if row['solved'] else 'not solved'}: {row['recovered']} of "
            f"{row['open_edges']} recovered, {row['wrong']} wrong, {row['undecided']} undecided, "
            f"{row['spurious']} spurious"
        )
    spent = f"{row['cost']:.3g} for {count(row['interventions'], 'experiment')}"
    if row["status"] != "ok":
        spent = f"{row['cost']:.3g}, the full cost, as for any failed episode"
    return [
        _line("Outcome", verdict),
        _line("Cost", spent),
        _line("Floor", _floor(row)),
        _line("Score", f"{row['score']:.3f}"),
    ]


def _floor(row: Row) -> str:
    if row["floor"] is None:
        return "none, since the starting graph was learned"
    amount = f"{'' if row['floor_exact'] else 'at least '}{row['floor']:.3g}"
    settled = "this world" if row["settleable"] else "as much as the allowed variables can"
    return f"{amount}, the least cost that settles {settled}"


def _arrows(edges: Iterable[Sequence[str]], arrow: str = "->") -> str:
    return some([f"{a}{TIE}{arrow}{TIE}{b}" for a, b in edges], _LISTED)


def _line(label: str, text: str) -> str:
    """Wrap a text beside its label, keeping each edge on one line."""
    harmless = TIE.join(map(plain, text.split(TIE)))
    return wrapped(harmless, min(_WIDTH, shutil.get_terminal_size().columns), label.ljust(_LABEL))
