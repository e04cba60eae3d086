"""The sentences and tables of advice, which the terminal and notebooks both show."""

import math
from typing import NamedTuple

from causal_env.advice.believing import IDENTIFIED_ABOVE
from causal_env.advice.findings import Advice, Curve, NextExperiment
from causal_env.advice.observations import Pair
from causal_env.agent import Task
from causal_env.wording import count, html_table, plain, shortened, some

Rows = list[tuple[str, ...]]
"""A table's headings, and then its rows."""
Groups = dict[str, list[str]]
"""Lists of names or edges, by their labels."""
_READ_AS: dict[tuple[str, str | None], str] = {
    ("amount", "linear"): "Amounts",
    ("amount", "log"): "Amounts on a log scale, so slopes are averages between two values",
    ("category", None): "Categories",
    ("batch", None): "Batches",
    ("ignore", None): "Left out",
}


class Section(NamedTuple):
    """A heading above a table, some lists, or both."""

    heading: str
    rows: Rows
    groups: Groups


def why(task: Task, name: str, no_effect: float) -> str:
    """Say what an experiment is for, given the chance that its target has no effect."""
    aim = "change what is best to set" if task.goal == "optimize" else "tell likely graphs apart"
    return (
        f"Its result may {aim}. The chance that {name} affects {task.names[task.response]} at all "
        f"is {_percent(1 - no_effect)}. The choice assumes {count(task.samples, 'sample')}; "
        "--samples changes that."
    )


def why_none(task: Task, unidentified: list[str]) -> str:
    """Say why the advice ends."""
    if task.goal != "optimize" and not unidentified:
        return f"Every effect on {task.names[task.response]} is identified."
    return (
        "Each experiment is forbidden, over the budget, tried enough, or not worth its cost at "
        f"{count(task.samples, 'sample')}. A larger --samples may change that."
    )


def summary(advice: Advice) -> list[tuple[str, str]]:
    """Say what to set, what to run next and why, each after its label."""
    lines = [("Best", _best_setting(advice))] if advice.optimize else []
    spent = f"{advice.spent:.12g} spent so far"
    if first := advice.next:
        lines.append(("Next", f"{_step(first, advice)} (cost {first.cost:.12g}; {spent})."))
    else:
        lines.append(("", f"No further experiment is advised ({spent})."))
    lines += [("Also", f"{_step(e, advice)} (cost {e.cost:.12g}).") for e in advice.plan[1:]]
    return [*lines, ("Why", advice.reason)]


def sections(advice: Advice) -> list[Section]:
    """Lay out the curves, the other effects, the graph, and how the columns were read."""
    curves = [_curve(name, advice, e.curve) for name, e in advice.effects.items() if e and e.curve]
    change = f"Change in {_outcome(advice)} when a variable is raised by one unit"
    others = [
        Section(change, _effect_rows(advice), effects_left(advice)),
        Section("The graph so far", [], _edge_groups(advice)),
        Section("How the columns were read (--variables changes that)", [], _column_groups(advice)),
    ]
    return curves + [each for each in others if each.rows or any(each.groups.values())]


def advice_html(advice: Advice) -> str:
    """Lay advice out as tables, for a notebook."""
    warnings = [("Warning", warning) for warning in advice.warnings]
    tables = [html_table(f"Advice on {advice.response}", [], summary(advice) + warnings)]
    for heading, rows, groups in sections(advice):
        lists = [(label, ", ".join(items)) for label, items in groups.items() if items]
        tables.append(html_table(heading, rows[0] if rows else [], rows[1:] + lists))
    return "".join(tables)


def _step(chosen: NextExperiment, advice: Advice) -> str:
    held = _written(chosen.value)
    if chosen.contrast is not None:
        held += (
            f" for half of {count(chosen.samples, 'sample')} and at {_written(chosen.contrast)} "
            "for the rest, all in one batch,"
        )
    return f"hold {chosen.target} at {held} and measure {advice.response}"


def _best_setting(advice: Advice) -> str:
    move = "raise" if advice.optimize == "max" else "lower"
    if (best := advice.best) is None:
        return f"leave things alone. Nothing that may be set should {move} {_outcome(advice)}."
    gain, interval = _rounded(best.gain, best.low, best.high)
    return (
        f"hold {best.target} at {_written(best.value)}. That should {move} {_outcome(advice)} by "
        f"{gain} (95% interval {interval})."
    )


def _effect_rows(advice: Advice) -> Rows:
    """Tabulate the straight effects that are identified."""
    rows: Rows = []
    for name, effect in advice.effects.items():
        if effect and not (effect.curve or effect.is_zero):
            low, high = advice.ranges[name]
            title = name
            if isinstance(low, str):
                title = f"{name} ({high} against {low})"
            elif "log" in (advice.columns[name].scale, advice.columns[advice.response].scale):
                title = f"{name} (from {low:g} to {_written(high)})"
            rows.append((title, *_rounded(effect.estimate, effect.low, effect.high), effect.source))
    return rows and [("", "estimate", "95% interval", "rests on"), *rows]


def effects_left(advice: Advice) -> Groups:
    """List the variables with no effect, and those whose effect is unidentified."""
    effects = [(name, each) for name, each in advice.effects.items() if name not in advice.untested]
    none = advice.no_effect
    return {
        "No effect, with that probability": [
            f"{name} ({_percent(none[name])})" for name, each in effects if each and each.is_zero
        ],
        "Probably no effect, but untested": list(advice.untested),
        "Not yet identified, with the chance of any effect": [
            f"{name} ({_percent(1 - none[name])})" for name, each in effects if each is None
        ],
    }


def _curve(name: str, advice: Advice, curve: Curve) -> Section:
    y, at_least = advice.response, "at least " if curve.share == 1 else ""
    sentence = (
        f"{name} has a {curve.strength}, curved effect: as it grows, {y} {curve.shape}. Over these "
        f"values, the curve's variance is {at_least}{curve.share:.0%} of that of {y}. It rests on "
        f"{curve.source}."
    )
    width = min(filter(None, (point.high - point.low for point in curve.points)), default=0)
    rows = [(f"{p.value:.12g}", *_rounded(p.mean, p.low, p.high, width)) for p in curve.points]
    return Section(sentence, [(f"{name} held at", f"mean {y}", "95% interval"), *rows], {})


def likelier_way(advice: Advice, pair: Pair) -> Pair:
    """Turn an open edge the way that it more likely points."""
    return max(pair, pair[::-1], key=advice.probabilities.__getitem__)


def _edge_groups(advice: Advice) -> Groups:
    """List the edges by how well they are known."""
    chances = advice.probabilities

    def arrow(edge: Pair) -> str:
        chance = f" ({_percent(chances[edge])})" if edge in chances else ""
        return f"{edge[0]} -> {edge[1]}{chance}"

    return {
        "From your graph": [arrow(edge) for edge in advice.directed if edge not in chances],
        f"Over {IDENTIFIED_ABOVE:.0%} likely": [
            arrow(edge) for edge in advice.directed if edge in chances
        ],
        "Still open, the likelier way": [arrow(likelier_way(advice, e)) for e in advice.undirected],
        "Likely to share a hidden cause": [f"{a} <-> {b}" for a, b in advice.confounded],
    }


def _column_groups(advice: Advice) -> Groups:
    """List the columns by how they were read."""
    groups: Groups = {heading: [] for heading in _READ_AS.values()}
    for name, column in advice.columns.items():
        if isinstance(column.values, tuple):
            name = f"{name} ({some([shortened(_written(v), 20) for v in column.values], 5)})"
        groups[_READ_AS[column.kind, column.scale]].append(name)
    return groups


def _outcome(advice: Advice) -> str:
    if advice.state:
        return f"the probability that {advice.response} is {advice.state}"
    return f"the mean of {advice.response}"


def _written(value: float | str) -> str:
    return plain(value) if isinstance(value, str) else f"{value:.12g}"


def _rounded(middle: float, low: float, high: float, width: float = 0) -> tuple[str, str]:
    """Keep two digits of a width, by default the interval's own."""
    decimals = 1 - math.floor(math.log10(width or high - low or 1))
    size, start, end = (
        f"{round(number, decimals) + 0:.{max(decimals, 0)}f}" for number in (middle, low, high)
    )
    return size, f"{start} to {end}"


def _percent(probability: float) -> str:
    if probability < 0.01:
        return "<1%"
    return ">99%" if probability > 0.99 else f"{probability:.0%}"
