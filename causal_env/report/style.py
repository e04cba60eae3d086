"""How plots look. Agents differ in marker and dashes as well as colour, for printing in grey."""

import math
from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from causal_env.drawing.palette import INK, LITERAL, MUTED, RULE, Look
from causal_env.wording import shortened

NO_LINE: Look = {"linestyle": ""}
BARS: Look = {"linewidth": 0.9, "alpha": 0.65, "zorder": 2}
HALF_LABEL = "Open edges recovered, undecided as half"

_COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#882255", "#c58a00", "#332288"),
    *("#3a9fd6", "#222222", "#cc6699", "#6b7a1f", "#8c564b", "#7b8794"),
)
_MARKERS = "os^DvP*X<d>p"
_DASHES = ("-", (0, (5, 1.5)), (0, (1, 1.2)), (0, (6, 1.5, 1, 1.5)), (0, (2.5, 2.5)))
_SIZE = (6.4, 3.8)  # inches: as wide as a paper's text
_MOST_ROWS_BESIDE, _MOST_LETTERS_BESIDE = 17, 26  # of a legend
_LETTER_WIDTH, _SWATCH_WIDTH, _ROW_HEIGHT = 0.065, 0.7, 0.18  # in a legend, in inches


def styles(episodes: pd.DataFrame) -> dict[str, Look]:
    """Give each agent of a study the label and the look that it keeps in every plot."""
    references = set(episodes["agent"][episodes["reference"]].unique())
    looks = {}
    for index, agent in enumerate(sorted(episodes["agent"].unique())):
        lap, place = divmod(index, len(_MARKERS))
        colour, marker = _COLOURS[(place + 5 * lap) % len(_COLOURS)], _MARKERS[place]
        looks[agent] = {
            "label": f"{agent} (ref.)" if agent in references else agent,
            "color": colour,
            "linestyle": _DASHES[index % len(_DASHES)],
            "linewidth": 1.3,
            "marker": marker,
            "markersize": {"*": 9, "D": 5, "s": 5.5, "P": 7, "X": 7}.get(marker, 6.2),
            "markerfacecolor": "white" if (place + lap) % 2 else colour,
            "markeredgewidth": 1,
        }
    return looks


def canvas(ax: Axes | None, size: tuple[float, float] = _SIZE) -> tuple[Figure, Axes]:
    """Return the caller's axes, or new ones."""
    if ax is None:
        ax = Figure(figsize=size, layout="constrained", facecolor="white").add_subplot()
    figure = ax.figure.figure
    assert isinstance(figure, Figure)
    return figure, ax


def dress(ax: Axes, x_label: str, y_label: str, share: bool) -> None:
    """Label the axes, and quieten all but the data."""
    ax.set_xlabel(x_label, fontsize=10, color=INK, **LITERAL)
    ax.set_ylabel(y_label, fontsize=10, color=INK, **LITERAL)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.tick_params(labelsize=9, color=MUTED, labelcolor=INK, length=3)
    ax.grid(axis="y", color=RULE, linewidth=0.7)
    ax.set_axisbelow(True)
    if share:
        ax.yaxis.set_major_formatter(PercentFormatter(1))


def add_legend(owner: Axes | Figure, lines: Sequence[Line2D]) -> None:
    """Put a legend to the right of a caller's axes, or of a whole figure's.

    One that would crowd a figure goes below it instead, and the figure grows to hold it.
    """
    names = [shortened(str(line.get_label()), 72) for line in lines]
    longest = max(map(len, names), default=0)
    place: Look
    if isinstance(owner, Axes):
        columns = max(1, math.ceil(len(names) / _MOST_ROWS_BESIDE))
        place = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "ncols": columns}
    elif len(names) <= _MOST_ROWS_BESIDE and longest <= _MOST_LETTERS_BESIDE:
        place = {"loc": "outside right upper"}
    else:
        columns = max(1, int(owner.get_figwidth() / (_SWATCH_WIDTH + _LETTER_WIDTH * longest)))
        owner.set_figheight(owner.get_figheight() + _ROW_HEIGHT * math.ceil(len(names) / columns))
        place = {"loc": "outside lower center", "ncols": columns}
    legend = owner.legend(
        lines, ["name"] * len(names), frameon=False, fontsize=8.5, handlelength=3.4, **place
    )
    # Named afterwards: matplotlib would hide a label that starts with an underscore.
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **LITERAL)
