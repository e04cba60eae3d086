"""Drawing with matplotlib: for users' own figures, and for the files that a paper needs."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from causal_env.drawing.palette import INK, LITERAL, MUTED, RULE
from causal_env.drawing.picture import draw, legend_handles
from causal_env.report.charts import Chart
from causal_env.report.stories import Story
from causal_env.report.style import SIZE, Legend, legend_shape

_NOT_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def paint(chart: Chart, ax: Axes | None = None) -> Figure:
    """Draw a chart, on the caller's axes or on new ones."""
    figure, ax = canvas(ax)
    for band in chart.bands:
        ax.fill_between(band.x, band.low, band.high, color=band.colour, alpha=band.alpha, lw=0)
    for line in chart.lines:
        ax.plot(line.x, line.y, **line.look)
    for caption, x in chart.rules.items():
        ax.axvline(x, color=MUTED, linestyle="--", linewidth=1, zorder=1)
        above: dict[str, Any] = {"xycoords": ("data", "axes fraction"), "va": "bottom"}
        ax.annotate(caption, (x, 1.01), ha="center", size=8.5, color=MUTED, **above)
    if chart.x.limits:
        ax.set_xlim(chart.x.limits)
    if chart.y.limits:
        ax.set_ylim(chart.y.limits)
    if chart.x.whole:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    dress(ax, chart.x.label, chart.y.label, chart.y.share)
    add_legend(ax, chart.legend)
    return figure


def paint_story(story: Story) -> Figure:
    """Draw an episode's pictures, with one key below."""
    figure = Figure(figsize=story.size, facecolor="white")
    for picture, box in zip(story.pictures, story.boxes, strict=True):
        draw(picture, figure.add_axes(tuple(np.divide(box, story.size * 2))))
    handles = legend_handles(story.pictures)
    figure.legend(handles=handles, loc="lower center", ncols=8, frameon=False)
    return figure


def canvas(ax: Axes | None, size: tuple[float, float] = SIZE) -> tuple[Figure, Axes]:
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


def add_legend(beside: Axes | Figure, entries: Legend) -> None:
    """Put a legend to the right of some axes, or of all a figure's."""
    columns, size = legend_shape(entries)
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0}
    legend = beside.legend(
        [Line2D([], [], **look) for _, look in entries],
        ["name"] * len(entries),
        **place if isinstance(beside, Axes) else {"loc": "outside right upper"},
        ncols=columns,
        frameon=False,
        fontsize=size,
        handlelength=3.4,
    )
    # Named afterwards: matplotlib would hide a label that starts with an underscore.
    for text, (name, _) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=name, **LITERAL)


def as_files(content: Chart | Story | Callable[[], Figure]) -> dict[str, bytes]:
    """Render a plot as SVG and as PDF, by their endings. Neither needs a font to be installed."""
    with _drawn(content, svg_text="path") as figure:
        figure.savefig(pdf := io.BytesIO(), format="pdf", metadata={"CreationDate": None})
        return {"svg": _svg(figure), "pdf": pdf.getvalue()}


def for_page(make: Callable[[], Figure]) -> bytes:
    """Render a figure as SVG that leaves text to the browser, whose fonts know more scripts."""
    with _drawn(make, svg_text="none") as figure:
        return _svg(figure)


@contextmanager
def _drawn(content: Chart | Story | Callable[[], Figure], svg_text: str) -> Iterator[Figure]:
    """Draw alike whatever the user's matplotlibrc, with the same bytes for the same study."""
    fixed = {"svg.hashsalt": "causal-env", "svg.fonttype": svg_text, "pdf.fonttype": 42}
    with matplotlib.style.context(["default", fixed]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        if isinstance(content, Chart):
            figure = paint(content)
        else:
            figure = paint_story(content) if isinstance(content, Story) else content()
        if engine := figure.get_layout_engine():
            # Laid out once; otherwise each saving would draw the figure twice.
            engine.execute(figure)
            figure.set_layout_engine(None)
        yield figure


def _svg(figure: Figure) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format="svg", metadata={"Date": None})
    return _NOT_XML.sub(b"?", buffer.getvalue())
