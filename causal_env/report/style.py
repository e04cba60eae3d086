"""How plots look. Agents differ in marker and dashes as well as colour, for printing in grey."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from causal_env.report.boards import Column
from causal_env.wording import shortened

INK, MUTED, RULE = "#1f2933", "#616e7c", "#e4e7eb"
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}

_COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#882255", "#c58a00", "#332288"),
    *("#3a9fd6", "#222222", "#cc6699", "#6b7a1f", "#8c564b", "#7b8794"),
)
_MARKERS = "os^DvP*X<d>p"
_DASHES = ("-", (0, (5, 1.5)), (0, (1, 1.2)), (0, (6, 1.5, 1, 1.5)), (0, (2.5, 2.5)))
_LEGEND_ROWS = 30

Style = dict[str, Any]

NO_LINE: Style = {"linestyle": ""}
NO_MARKER: Style = {"marker": ""}


def styles(episodes: pd.DataFrame) -> dict[str, Style]:
    """Give each agent of a study the look that it keeps in every plot."""
    looks = {}
    for index, agent in enumerate(sorted(episodes["agent"].unique())):
        lap, place = divmod(index, len(_MARKERS))
        colour, marker = _COLOURS[(place + 5 * lap) % len(_COLOURS)], _MARKERS[place]
        looks[agent] = {
            "color": colour,
            "linestyle": _DASHES[index % len(_DASHES)],
            "linewidth": 1.3,
            "marker": marker,
            "markersize": {"*": 9, "D": 5, "s": 5.5, "P": 7, "X": 7}.get(marker, 6.2),
            "markerfacecolor": "white" if (place + lap) % 2 else colour,
            "markeredgewidth": 1,
        }
    return looks


def canvas(ax: Axes | None, size: tuple[float, float] = (6.4, 3.8)) -> tuple[Figure, Axes]:
    """Return the caller's axes, or new ones as wide as a paper's text."""
    if ax is None:
        ax = Figure(figsize=size, layout="constrained", facecolor="white").add_subplot()
    figure = ax.figure.figure
    assert isinstance(figure, Figure)
    return figure, ax


def dress(ax: Axes, x_label: str, y: Column) -> None:
    """Label the axes, and quieten all but the data."""
    ax.set_xlabel(x_label, fontsize=10, color=INK, **LITERAL)
    ax.set_ylabel(y.label, fontsize=10, color=INK, **LITERAL)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.tick_params(labelsize=9, color=MUTED, labelcolor=INK, length=3)
    ax.grid(axis="y", color=RULE, linewidth=0.7)
    ax.set_axisbelow(True)
    if y.share:
        ax.yaxis.set_major_formatter(PercentFormatter(1))


def add_legend(
    beside: Axes | Figure,
    agents: Iterable[str],
    looks: Mapping[str, Style],
    episodes: pd.DataFrame,
    names: Mapping[str, str] | None = None,
) -> None:
    """Name the agents, in this order, and by other `names` where a line stands for several."""
    references = set(episodes["agent"][episodes["reference"]].unique())
    agents = list(agents)
    handles: list[Artist] = [Line2D([], [], **looks[agent]) for agent in agents]
    place: Style = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0}
    legend = beside.legend(
        handles,
        ["name"] * len(agents),
        **place if isinstance(beside, Axes) else {"loc": "outside right upper"},
        ncols=math.ceil(len(agents) / _LEGEND_ROWS),
        frameon=False,
        fontsize=min(8.5, 145 / min(len(agents), _LEGEND_ROWS)),
        handlelength=3.4,
    )
    # Named afterwards: matplotlib would hide a label that starts with an underscore.
    for text, agent in zip(legend.get_texts(), agents, strict=True):
        name = shortened((names or {}).get(agent, agent), 32)
        text.set(text=name + " (ref.)" * (agent in references), **LITERAL)
