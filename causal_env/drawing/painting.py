"""Painting a `Picture` with matplotlib: `draw` it on axes, `save` it, or turn it `to_rgb`."""

import io
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch
from numpy.typing import NDArray

from causal_env.arrays import Floats
from causal_env.atomic_write import write_whole
from causal_env.drawing.arrangement import FONT_SIZE, STROKES, Stroke, arrange, label_of
from causal_env.drawing.layout import RADIUS
from causal_env.drawing.palette import INK, LITERAL, Look
from causal_env.drawing.picture import Picture
from causal_env.errors import InputError

FRAME_SHAPE = (600, 800, 3)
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
_LARGEST_ZOOM = 1.4
_AMBER, _RUST = "#ffd98a", "#b36b00"


def draw(picture: Picture, ax: Axes) -> None:
    """Draw on the axes, with text and lines scaled to their present size."""
    arranged = arrange(picture)
    room = np.array(ax.bbox.size) * 72 / ax.figure.dpi
    zoom = min(_LARGEST_ZOOM, float(np.min(room / (arranged.high - arranged.low))))
    middle = (arranged.low + arranged.high) / 2
    left, bottom = middle - room / zoom / 2
    right, top = middle + room / zoom / 2
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    ax.set_axis_off()
    ax.set_title(picture.title, fontsize=11, color=INK, **LITERAL)
    for kind, paths in arranged.paths.items():
        if paths:
            _paint_edges(paths, STROKES[kind], zoom, ax)
    layout = arranged.layout
    for name, centre, reach in zip(arranged.names, layout.centres, layout.reach, strict=True):
        _paint_node(picture, name, centre, reach, zoom, ax)
    for note, kind, (x, y) in arranged.notes:
        label = ax.text(x, y, note, ha="center", va="center", zorder=5, size=_NOTE_SIZE * zoom)
        label.set(color=STROKES[kind].colour, **LITERAL)
        label.set_bbox({"boxstyle": "round,pad=0.12", "fc": "white", "lw": 0})


def natural_size(picture: Picture) -> tuple[float, float]:
    """Give the width and height, in inches, at which names have their usual size."""
    arranged = arrange(picture)
    width, height = ((arranged.high - arranged.low) / 72).tolist()
    return width, height


def legend_handles(pictures: Iterable[Picture]) -> list[Artist]:
    """Give a key to the styles that the pictures use, for ``figure.legend(handles=...)``."""
    pictures = list(pictures)
    looks = {}
    treated = any(picture.treatment for picture in pictures)
    if treated:
        looks["treatment"] = _mark("$◎$", 12, INK, INK, 0)
    if any(picture.response for picture in pictures):
        looks["outcome" if treated else "response"] = _mark("o", 10, INK, INK, 1)
    if any(picture.marked for picture in pictures):
        looks["intervened on"] = _mark("o", 10, _AMBER, _RUST, 2)
    kinds = {kind for picture in pictures for _, _, kind in picture.edges}
    for kind, stroke in STROKES.items():
        if kind in kinds:
            line = {"color": stroke.colour, "linewidth": stroke.width, "linestyle": stroke.dashes}
            looks[stroke.label] = line | {"marker": stroke.badge}
    return [Line2D([], [], label=label, **look) for label, look in looks.items()]


def to_rgb(picture: Picture) -> NDArray[np.uint8]:
    """Render the picture and its key as an array of shape ``FRAME_SHAPE``."""
    height, width, _ = FRAME_SHAPE
    canvas = FigureCanvasAgg(_figure(picture, width / 100, height / 100))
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
        content = path.read_bytes()
        if not content or _MAKER.encode() in content:
            return
    raise InputError(f"{path}: this file exists; choose another name, or add --overwrite")


def save(picture: Picture, path: str | Path, *, overwrite: bool = False) -> None:
    """Write the picture and its key as PNG, SVG or PDF, on a page that grows with the graph.

    An earlier drawing is replaced; any other file only with `overwrite`.
    """
    check_destination(path, overwrite)
    width, height = natural_size(picture)
    figure = _figure(picture, max(width, 7), max(height + 1, 3.5))
    save_figure(figure, Path(path), dpi=min(150, 6000 / max(width, height)))


def save_figure(figure: Figure, path: Path, dpi: float) -> None:
    """Write a figure with the mark by which `check_destination` knows a drawing."""
    buffer, kind = io.BytesIO(), path.suffix[1:].lower()
    figure.savefig(buffer, format=kind, dpi=dpi, bbox_inches="tight", metadata={"Creator": _MAKER})
    write_whole(path, [buffer.getvalue()])


def _figure(picture: Picture, width: float, height: float) -> Figure:
    figure = Figure(figsize=(width, height), dpi=100, facecolor="white")
    draw(picture, figure.add_axes((0.01, 0.55 / height, 0.98, 1 - 1 / height)))
    if handles := legend_handles([picture]):
        figure.legend(handles=handles, **KEY_STYLE)
    return figure


def _paint_edges(paths: list[Floats], stroke: Stroke, zoom: float, ax: Axes) -> None:
    lines, heads = stroke.shapes(paths)
    if heads:
        ax.add_collection(PolyCollection(heads, fc=stroke.colour, lw=0, zorder=2))
    look: Look = {"color": stroke.colour, "lw": stroke.width * zoom, "ls": stroke.dashes}
    ax.add_collection(LineCollection(list(lines), zorder=2, **look))
    if stroke.badge:
        x, y = lines[:, lines.shape[1] // 2].T
        size = 9 if stroke.badge == "X" else 6.5
        ax.plot(x, y, **_mark(stroke.badge, size * zoom, stroke.colour, "white", 0.5 * zoom))


def _paint_node(
    picture: Picture, name: str, centre: Floats, reach: float, zoom: float, ax: Axes
) -> None:
    x, y = centre

    def add_capsule(radius: float, fill: str, rim: str, rim_width: float) -> None:
        shape = FancyBboxPatch((x - reach, y), 2 * reach, 0, boxstyle=f"round,pad={radius}")
        shape.set(facecolor=fill, edgecolor=rim, linewidth=rim_width * zoom, zorder=3)
        ax.add_artist(shape)

    if name in picture.treatment:
        add_capsule(RADIUS + 2, "white", INK, 1.2)
    fill, rim, rim_width, ink = "white", INK, 0.8, INK
    if name in picture.marked:
        fill, rim, rim_width = _AMBER, _RUST, 2
    if name in picture.response:
        fill, ink = INK, "white"
    add_capsule(RADIUS - 1, fill, rim, rim_width)
    label = ax.text(x, y, label_of(name), ha="center", va="center_baseline", zorder=4)
    label.set(size=FONT_SIZE * zoom, color=ink, **LITERAL)


def _mark(marker: str, size: float, fill: str, rim: str, rim_width: float) -> Look:
    edge = {"markeredgecolor": rim, "markeredgewidth": rim_width}
    return {"linestyle": "", "marker": marker, "markersize": size, "color": fill, **edge}
