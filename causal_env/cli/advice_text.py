"""Advice in words, for an experimental scientist."""

import math
from collections.abc import Sequence

from causal_env.advice.advice import Advice, Pair
from causal_env.advice.curvature import Curve
from causal_env.advice.effects import IDENTIFIED_ABOVE, Effect
from causal_env.wording import TIE, wrapped

_WIDTH = 88


def explain(advice: Advice) -> str:
    """Say what to do next, what to beware of, and what is known."""
    warnings = [_wrap(warning, "Warning: ") for warning in advice.warnings]
    curves = [
        _curve(name, advice.response, effect.curve)
        for name, effect in advice.effects.items()
        if effect and effect.curve
    ]
    return "\n\n".join(
        filter(None, [_next(advice), *warnings, *curves, _effects(advice), _graph(advice)])
    )


def _next(advice: Advice) -> str:
    spent = f"{advice.spent:.12g} spent so far"
    if (chosen := advice.next) is None:
        return f"No further experiment is advised ({spent}).\n" + _wrap(advice.reason, "Why:  ")
    value = f"{chosen.value:.12g}"
    action = (
        f"hold {chosen.target} at {value} and measure {advice.response} "
        f"(cost {chosen.cost:.12g}; {spent})."
    )
    record = (
        f"Add a row for each sample to your --experiments file, under the columns target, value "
        f"and {advice.response}, and ask again."
    )
    return "\n".join(
        [_wrap(action, "Next: "), _wrap(advice.reason, "Why:  "), _wrap(record, "Then: ")]
    )


def _effects(advice: Advice) -> str:
    none = [name for name, effect in advice.effects.items() if effect == Effect(0, 0, 0)]
    unknown = [name for name, effect in advice.effects.items() if effect is None]
    rows = [
        (name, *_rounded(effect.estimate, effect.low, effect.high))
        for name, effect in advice.effects.items()
        if effect and not effect.curve and name not in none
    ]
    lines = _aligned([("", "estimate", "95% interval"), *rows]) if rows else []
    lines += _listed("None, by the graph so far", none) + _listed("Not yet identified", unknown)
    heading = f"Change in {advice.response} when a variable is raised by one unit"
    return "\n".join([heading, *lines]) if lines else ""


def _curve(name: str, response: str, curve: Curve) -> str:
    width = min(point.high - point.low for point in curve.points)
    rows = [(f"{p.value:.12g}", *_rounded(p.mean, p.low, p.high, width)) for p in curve.points]
    table = _aligned([(f"{name} held at", f"mean {response}", "95% interval"), *rows])
    return "\n".join([_wrap(curve.describe(name, response), ""), *table])


def _aligned(rows: Sequence[tuple[str, str, str]]) -> list[str]:
    first, second = (max(len(row[column]) for row in rows) for column in (0, 1))
    return [f"  {name:{first}}  {size:>{second}}  {span}" for name, size, span in rows]


def _rounded(middle: float, low: float, high: float, width: float = 0) -> tuple[str, str]:
    """Keep two digits of a width, by default the interval's own."""
    decimals = 1 - math.floor(math.log10(width or high - low or 1))
    size, start, end = (
        f"{round(number, decimals) + 0:.{max(decimals, 0)}f}" for number in (middle, low, high)
    )
    return size, f"{start} to {end}"


def _graph(advice: Advice) -> str:
    chances = advice.probabilities

    def arrow(edge: Pair) -> str:
        chance = f" ({_percent(chances[edge])})" if edge in chances else ""
        return f"{edge[0]} -> {edge[1]}{chance}"

    leanings = [max(e, e[::-1], key=chances.__getitem__) for e in advice.undirected if e in chances]
    groups = {
        "Learned from the observations" if advice.learned else "From your graph": [
            arrow(edge) for edge in advice.directed if edge not in chances
        ],
        f"Over {IDENTIFIED_ABOVE:.0%} likely": [
            arrow(edge) for edge in advice.directed if edge in chances
        ],
        "Still open, the likelier way": list(map(arrow, leanings)),
        f"Open, but of no consequence for {advice.response}": [
            f"{a} -- {b}" for a, b in advice.undirected if (a, b) not in chances
        ],
    }
    lines = [line for label, edges in groups.items() for line in _listed(label, edges)]
    return "\n".join(["The graph so far", *(lines or ["  No edges"])])


def _percent(probability: float) -> str:
    return ">99%" if probability > 0.99 else f"{probability:.0%}"


def _listed(label: str, items: Sequence[str]) -> list[str]:
    text = f"{label}: " + ", ".join(item.replace(" ", TIE) for item in items)
    return [_wrap(text, "  ", "    ")] if items else []


def _wrap(text: str, label: str, indent: str = "") -> str:
    return wrapped(text.replace(" -- ", f"{TIE}--{TIE}"), _WIDTH, label, indent or None)
