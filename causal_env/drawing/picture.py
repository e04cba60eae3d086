"""The one drawing of a graph, for the environment's frames, the report, designs and advice.

Describe what to show as a `Picture`, then `draw` it on axes, `save` it, or turn it `to_rgb`.
Positions depend only on the names and on which pairs are joined. So a claim stays in place while
its edges are oriented, and no position hints at a direction. Every style differs from the others
in more than colour, so that it survives printing in grey.
"""

from __future__ import annotations

import io
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from causal_env.arrays import Floats
from causal_env.atomic_write import write_whole
from causal_env.drawing.arrangement import (
    FONT_SIZE,
    STROKES,
    Arrangement,
    Stroke,
    arrange,
    capsules,
    ink_of,
    key,
    label_of,
)
from causal_env.drawing.palette import INK, LITERAL
from causal_env.errors import InputError, LimitError, unknown

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

EdgeKind = Literal["given", "undecided", "possible", "claimed", "right", "wrong", "confounded"]
StyledEdge = tuple[str, str, EdgeKind]

FRAME_SHAPE = (600, 800, 3)
MAX_NODES = 200
SUFFIXES = (".png", ".svg", ".pdf")
KEY_STYLE: dict[str, Any] = {
    "loc": "lower center",
    "ncols": 7,
    "frameon": False,
    "fontsize": 9,
    "columnspacing": 1,
    "handletextpad": 0.4,
}
_MAKER = "causal_env.drawing"
_NOTE_SIZE = 7


@dataclass(frozen=True)
class Picture:
    """A graph to draw.

    Attributes
    ----------
    nodes
        The variables' names.
    edges
        Triples ``(tail, head, kind)``. An ``undecided`` edge has no arrowhead. A ``confounded``
        one has two, and may join the same pair as an edge of another kind.
    response, marked, treatment
        The names drawn as outcome (dark), intervened on (amber) and treatment (ringed).
    layered
        Put causes above their effects. Only for a known diagram: it shows directions.
    notes
        A few characters, such as a probability, to write on the edge ``(tail, head)``.

    Notes
    -----
    The kinds of edge are ``given``, ``undecided``, ``possible``, ``claimed``, ``right``, ``wrong``
    and ``confounded``. A picture takes up to 200 variables, and stays legible to about 60. Unless
    it is `layered`, positions depend only on the names and on which pairs are joined.

    Examples
    --------
    >>> bow = Picture(["x", "y"], [("x", "y", "given"), ("x", "y", "confounded")], ["y"], ["x"])
    >>> to_rgb(bow).shape
    (600, 800, 3)
    """

    nodes: Sequence[str]
    edges: Collection[StyledEdge]
    response: Collection[str] = ()
    marked: Collection[str] = ()
    treatment: Collection[str] = ()
    title: str = ""
    layered: bool = False
    notes: Mapping[tuple[str, str], str] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if len(self.nodes) > MAX_NODES:
            raise LimitError(f"a drawing holds up to {MAX_NODES} variables, not {len(self.nodes)}")
        known = set(self.nodes)
        ends = [end for edge in self.edges for end in edge[:2]]
        for name in (*ends, *self.response, *self.marked, *self.treatment):
            if name not in known:
                raise InputError(unknown("variable", name, known))
        for tail, head, kind in self.edges:
            if kind not in STROKES:
                raise InputError(unknown("edge kind", kind, STROKES))
            if tail == head:
                raise InputError(f"cannot draw an edge from {tail!r} to itself")


def draw(picture: Picture, ax: Axes) -> None:
    """Draw on the axes, with text and lines scaled to their present size."""
    _paint(picture, arrange(picture), ax)


def natural_size(picture: Picture) -> tuple[float, float]:
    """Give the width and height, in inches, at which names have their usual size."""
    arranged = arrange(picture)
    width, height = ((arranged.high - arranged.low) / 72).tolist()
    return width, height


def legend_handles(pictures: Iterable[Picture]) -> list[Artist]:
    """Give a key to the styles that the pictures use, for ``figure.legend(handles=...)``."""
    from matplotlib.lines import Line2D

    return [Line2D([], [], label=label, **look) for label, look in key(list(pictures))]


def to_rgb(picture: Picture) -> NDArray[np.uint8]:
    """Render the picture and its key as an array of shape ``FRAME_SHAPE``."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    height, width, _ = FRAME_SHAPE
    canvas = FigureCanvasAgg(_figure(picture, arrange(picture), width / 100, height / 100))
    pixels, _ = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
    return np.frombuffer(pixels, np.uint8).reshape(height, width, 4)[..., :3].copy()


def check_destination(path: str | Path, overwrite: bool = False) -> None:
    """Refuse a path that `save` would refuse, before any long work."""
    path = Path(path)
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a drawing's name must end in one of {', '.join(SUFFIXES)}")
    if overwrite or not os.path.lexists(path):
        return
    with suppress(OSError):
        if not (content := path.read_bytes()) or _MAKER.encode() in content:
            return
    raise InputError(f"{path}: this file exists; choose another name, or add --overwrite")


def save(picture: Picture, path: str | Path, *, overwrite: bool = False) -> None:
    """Write the picture and its key as PNG, SVG or PDF, on a page that grows with the graph.

    An earlier drawing is replaced; any other file only with `overwrite`.
    """
    check_destination(path, overwrite)
    arranged = arrange(picture)
    width, height = (arranged.high - arranged.low) / 72
    figure = _figure(picture, arranged, max(width, 7), max(height + 1, 3.5))
    save_figure(figure, Path(path), dpi=min(150, 6000 / max(width, height)))


def save_figure(figure: Figure, path: Path, dpi: float) -> None:
    """Write a figure with the mark by which `check_destination` knows a drawing."""
    buffer, kind = io.BytesIO(), path.suffix[1:].lower()
    figure.savefig(buffer, format=kind, dpi=dpi, bbox_inches="tight", metadata={"Creator": _MAKER})
    write_whole(path, [buffer.getvalue()])


def _figure(picture: Picture, arranged: Arrangement, width: float, height: float) -> Figure:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width, height), dpi=100, facecolor="white")
    _paint(picture, arranged, figure.add_axes((0.01, 0.55 / height, 0.98, 1 - 1 / height)))
    if handles := legend_handles([picture]):
        figure.legend(handles=handles, **KEY_STYLE)
    return figure


def _paint(picture: Picture, arranged: Arrangement, ax: Axes) -> None:
    room = np.array(ax.bbox.size) * 72 / ax.figure.dpi
    zoom = arranged.zoom(room)
    middle = (arranged.low + arranged.high) / 2
    left, bottom = middle - room / zoom / 2
    right, top = middle + room / zoom / 2
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    ax.set_axis_off()
    ax.set_title(picture.title, fontsize=11, color=INK, **LITERAL)
    for kind, paths in arranged.paths.items():
        if paths:
            _paint_edges(paths, STROKES[kind], zoom, ax)
    for name, centre, reach in zip(
        arranged.names, arranged.layout.centres, arranged.layout.reach, strict=True
    ):
        _paint_node(picture, name, centre, reach, zoom, ax)
    if arranged.noted:
        _paint_notes(arranged, zoom, ax)


def _paint_notes(arranged: Arrangement, zoom: float, ax: Axes) -> None:
    every = [path for paths in arranged.paths.values() for path in paths]
    spots = arranged.layout.spots([path for _, _, path in arranged.noted], every)
    for (note, kind, _), (x, y) in zip(arranged.noted, spots, strict=True):
        label = ax.text(x, y, note, ha="center", va="center", zorder=5, size=_NOTE_SIZE * zoom)
        label.set(color=STROKES[kind].colour, **LITERAL)
        label.set_bbox({"boxstyle": "round,pad=0.12", "fc": "white", "lw": 0})


def _paint_edges(paths: list[Floats], stroke: Stroke, zoom: float, ax: Axes) -> None:
    from matplotlib.collections import LineCollection, PolyCollection

    lines, heads = stroke.shapes(paths)
    if heads:
        ax.add_collection(PolyCollection(heads, fc=stroke.colour, lw=0, zorder=2))
    ax.add_collection(
        LineCollection(
            list(lines), color=stroke.colour, lw=stroke.width * zoom, ls=stroke.dashes, zorder=2
        )
    )
    if stroke.badge:
        ax.plot(*lines[:, lines.shape[1] // 2].T, **stroke.badge_look(zoom))


def _paint_node(
    picture: Picture, name: str, centre: Floats, reach: float, zoom: float, ax: Axes
) -> None:
    from matplotlib.patches import FancyBboxPatch

    x, y = centre
    for radius, fill, rim, width in capsules(picture, name):
        shape = FancyBboxPatch((x - reach, y), 2 * reach, 0, boxstyle=f"round,pad={radius}")
        shape.set(facecolor=fill, edgecolor=rim, linewidth=width * zoom, zorder=3)
        ax.add_artist(shape)
    label = ax.text(x, y, label_of(name), ha="center", va="center_baseline", zorder=4)
    label.set(size=FONT_SIZE * zoom, color=ink_of(picture, name), **LITERAL)
