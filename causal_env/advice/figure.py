"""Advice as a picture: the graph with its probabilities, and the effects with their intervals."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import astuple

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from causal_env.advice.findings import Advice, Curve, ReportedEffect
from causal_env.advice.phrases import effects_left, likelier_way
from causal_env.drawing.painting import KEY_STYLE, draw, legend_handles, natural_size
from causal_env.drawing.palette import INK, LITERAL, MUTED, RULE
from causal_env.drawing.picture import Picture, StyledEdge
from causal_env.wording import TIE, count, shortened, some, wrapped

_SURE_ABOVE = 0.995
_MOST_NODES, _MOST_ROWS, _MOST_CURVES = 40, 30, 6
_BLUE = "#0072b2"
_EFFECTS_WIDTH, _ROW_HEIGHT, _CURVE_HEIGHT = 6.0, 0.32, 2.1


def advice_figure(advice: Advice) -> Figure:
    """Lay out the graph on the left, and on the right the slopes, the curves and the rest."""
    picture = graph_picture(advice)
    curves = {name: e.curve for name, e in advice.effects.items() if e and e.curve}
    curves = dict(sorted(curves.items(), key=lambda item: -item[1].share))
    slopes = {name: e for name, e in advice.effects.items() if e and not (e.curve or e.is_zero)}
    largest = sorted(slopes, key=lambda name: -abs(slopes[name].estimate * _width(advice, name)))
    undrawn = [*largest[_MOST_ROWS:], *list(curves)[_MOST_CURVES:]]
    slopes = {name: slopes[name] for name in largest[:_MOST_ROWS]}
    curves = {name: curve for name, curve in curves.items() if name not in undrawn}
    rest = ("" if slopes or curves else "\nNo effect to draw yet.\n") + _the_rest(advice, undrawn)
    heights = [
        0.9 + _ROW_HEIGHT * len(slopes) if slopes else 0,
        _CURVE_HEIGHT * math.ceil(len(curves) / 2),
        0.2 * len(rest.splitlines()) + 0.2,
    ]
    width, height = (1.25 * side for side in natural_size(picture))
    width, height = max(width, 5), max(height + 1.1, sum(heights), 3.5)

    figure = Figure((width + _EFFECTS_WIDTH, height), facecolor="white", layout="constrained")
    left, right = figure.subfigures(1, 2, width_ratios=[width, _EFFECTS_WIDTH], squeeze=False)[0]
    draw(picture, left.add_axes((0.01, 0.6 / height, 0.98, 1 - 1.15 / height)))
    _add_key(left, picture)
    heights[-1] += height - sum(heights)
    ratios = [max(each, 1e-3) for each in heights]
    top, middle, bottom = right.subfigures(3, 1, height_ratios=ratios, squeeze=False)[:, 0]
    if slopes:
        _draw_slopes(advice, slopes, top.add_subplot())
    for place, (name, curve) in enumerate(curves.items(), 1):
        ax = middle.add_subplot(math.ceil(len(curves) / 2), min(len(curves), 2), place)
        _draw_curve(name, _outcome(advice, 16), curve, ax)
    bottom.text(0.04, 0.98, rest, va="top", size=9, color=INK, linespacing=1.4, **LITERAL)
    return figure


def graph_picture(advice: Advice) -> Picture:
    """Describe the graph: each pair's likelier arrow, if the pair is probably joined."""
    chances = advice.probabilities
    edges: list[StyledEdge] = [
        (a, b, "claimed" if (a, b) in chances else "given") for a, b in advice.directed
    ]
    edges += [(*likelier_way(advice, pair), "possible") for pair in advice.undirected]
    in_doubt = [(a, b) for a, b, _ in edges if chances.get((a, b), 1) < _SURE_ABOVE]
    edges += [(a, b, "confounded") for a, b in advice.confounded]
    marked = [each.target for each in advice.plan]
    nodes = _nearest([advice.response, *marked], edges)
    edges = [edge for edge in edges if edge[0] in nodes and edge[1] in nodes]
    notes = {pair: f"{chances[pair]:.0%}" for pair in in_doubt if set(pair).issubset(nodes)}
    title = "The graph so far"
    if undrawn := advice.effects.keys() - nodes:
        title += f",\nwithout {count(len(undrawn), 'variable')} far from the response"
    return Picture(nodes, edges, [advice.response], marked, title=title, notes=notes)


def _nearest(first: Sequence[str], edges: Sequence[StyledEdge]) -> list[str]:
    """List these variables and those that edges link to them, or as many as stay readable."""
    graph: nx.Graph[str] = nx.Graph([edge[:2] for edge in edges])
    graph.add_nodes_from(first)
    steps = nx.multi_source_dijkstra_path_length(graph, set(first))
    return sorted(steps, key=lambda name: (steps[name], name))[:_MOST_NODES]


def _add_key(page: SubFigure, picture: Picture) -> None:
    handles = legend_handles([picture])
    words = {"intervened on": "next target", "claimed": "over 90% likely", "possible": "in doubt"}
    labels = [words.get(label := str(handle.get_label()), label) for handle in handles]
    title = "Each arrow's probability is shown, unless it is over 99%" if picture.notes else None
    page.legend(handles, labels, title=title, title_fontsize=8, **KEY_STYLE)


def _outcome(advice: Advice, room: int) -> str:
    name = shortened(advice.response, room)
    return f"P({name} = {shortened(advice.state, 9)})" if advice.state else f"mean {name}"


def _width(advice: Advice, name: str) -> float:
    """Return how many units a variable's range spans. Two labels are one unit apart."""
    low, high = advice.ranges[name]
    return 1.0 if isinstance(low, str) or isinstance(high, str) else high - low


def _draw_slopes(advice: Advice, slopes: Mapping[str, ReportedEffect], ax: Axes) -> None:
    """Show each effect across its variable's range, as slopes in two units share no axis."""
    labels = []
    most = 1 if advice.state else math.inf  # a probability can change no further
    for row, (name, effect) in enumerate(slopes.items()):
        width, fill = _width(advice, name), _BLUE if effect.source == "experiments" else "white"
        changes = width * np.array([effect.low, effect.estimate, effect.high])
        low, middle, high = changes.clip(-most, most)
        ax.plot([low, high], [row, row], c=_BLUE, lw=1.6)
        ax.plot(middle, row, "o", c=_BLUE, mfc=fill, ms=5.5)
        ends = (shortened(e, 9) if isinstance(e, str) else f"{e:g}" for e in advice.ranges[name])
        labels.append(f"{shortened(name, 16)}: {' → '.join(ends)}")
    ax.axvline(0, c=MUTED, lw=0.8, zorder=0)
    ax.set_yticks(range(len(labels)), labels, **LITERAL)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.set_title("Effects, 95% intervals (○ from observations alone)", size=10, color=INK)
    ax.set_xlabel(f"change in {_outcome(advice, 30)}", size=9, **LITERAL)
    ax.grid(axis="y", c=RULE, lw=0.6)
    _plain_frame(ax)


def _draw_curve(name: str, outcome: str, curve: Curve, ax: Axes) -> None:
    values, means, lows, highs = zip(*map(astuple, curve.points), strict=True)
    ax.fill_between(values, lows, highs, color=_BLUE, alpha=0.2, lw=0)
    ax.plot(values, means, c=_BLUE, lw=1.6)
    ax.set_title(f"Curve from {curve.source}, 95% band", size=9, color=INK)
    ax.set_xlabel(f"{shortened(name, 24)} held at", size=9, **LITERAL)
    ax.set_ylabel(outcome, size=9, **LITERAL)
    _plain_frame(ax)


def _plain_frame(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=9)
    ax.locator_params(axis="x", nbins=5)


def _the_rest(advice: Advice, undrawn: Sequence[str]) -> str:
    """Name the variables that have neither a slope nor a curve in the picture."""
    groups = {"Smaller effects, not drawn": undrawn, **effects_left(advice)}
    paragraphs = []
    for heading, names in groups.items():
        if items := [shortened(name, 30).replace(" ", TIE) for name in names]:
            paragraphs.append(wrapped(some(items, 25), 80, f"{heading}: ", "    "))
    return "\n".join(paragraphs)
