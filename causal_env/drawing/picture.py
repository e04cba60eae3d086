"""The one drawing of a graph, for the environment's frames, the report and ``design --draw``.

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
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from causal_env.arrays import Floats
from causal_env.atomic_write import write_whole
from causal_env.drawing.layout import RADIUS, Layout, place
from causal_env.errors import InputError, LimitError, unknown
from causal_env.wording import shortened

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

_FONT_SIZE, _NOTE_SIZE = 10, 7
_LONGEST_LABEL = 32
_INK, _AMBER, _RUST = "#1f2933", "#ffd98a", "#b36b00"


@dataclass(frozen=True)
class _Stroke:
    label: str
    colour: str
    width: float
    dashes: Literal["-", "--", ":"] = "-"
    heads: int = 1
    badge: str = ""  # a marker halfway along


_STROKES: dict[EdgeKind, _Stroke] = {
    "given": _Stroke("given", "#7b8794", 1.0),
    "undecided": _Stroke("undecided", "#52606d", 1.6, ":", heads=0),
    "confounded": _Stroke("hidden confounder", "#8e4a9e", 1.2, "--", heads=2),
    "possible": _Stroke("possible", "#b36b00", 1.1, "--"),
    "claimed": _Stroke("claimed", "#0072b2", 2.0),
    "right": _Stroke("right", "#00805c", 2.0, badge="o"),
    "wrong": _Stroke("wrong", "#d5400b", 2.0, badge="X"),
}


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
    The kinds of edge are ``given``, ``undecided``, ``claimed``, ``right``, ``wrong`` and
    ``confounded``. A picture takes up to 200 variables, and stays legible to about 60. Unless it is
    `layered`, positions depend only on the names and on which pairs are joined.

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
            if kind not in _STROKES:
                raise InputError(unknown("edge kind", kind, _STROKES))
            if tail == head:
                raise InputError(f"cannot draw an edge from {tail!r} to itself")


def draw(picture: Picture, ax: Axes) -> None:
    """Draw on the axes, with text and lines scaled to their present size."""
    _paint(picture, _arrange(picture), ax)


def natural_size(picture: Picture) -> tuple[float, float]:
    """Give the width and height, in inches, at which names have their usual size."""
    scene = _arrange(picture)
    width, height = ((scene.high - scene.low) / 72).tolist()
    return width, height


def legend_handles(pictures: Iterable[Picture]) -> list[Artist]:
    """Give a key to the styles that the pictures use, for ``figure.legend(handles=...)``."""
    from matplotlib.lines import Line2D

    pictures = list(pictures)
    handles: list[Artist] = []

    def add_node(label: str, fill: str, rim: str, width: float) -> None:
        handles.append(
            Line2D([], [], ls="", marker="o", ms=10, mfc=fill, mec=rim, mew=width, label=label)
        )

    if any(picture.treatment for picture in pictures):
        handles.append(Line2D([], [], ls="", marker="$◎$", ms=12, mew=0, c=_INK, label="treatment"))
    if any(picture.response for picture in pictures):
        label = "outcome" if any(picture.treatment for picture in pictures) else "response"
        add_node(label, _INK, _INK, 1)
    if any(picture.marked for picture in pictures):
        add_node("intervened on", _AMBER, _RUST, 2)
    kinds = {kind for picture in pictures for _, _, kind in picture.edges}
    for kind, stroke in _STROKES.items():
        if kind in kinds:
            line = Line2D([], [], c=stroke.colour, lw=stroke.width, ls=stroke.dashes)
            line.set(marker=stroke.badge, label=stroke.label)
            handles.append(line)
    return handles


def to_rgb(picture: Picture) -> NDArray[np.uint8]:
    """Render the picture and its key as an array of shape ``FRAME_SHAPE``."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    height, width, _ = FRAME_SHAPE
    canvas = FigureCanvasAgg(_figure(picture, _arrange(picture), width / 100, height / 100))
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
    scene = _arrange(picture)
    width, height = (scene.high - scene.low) / 72
    figure = _figure(picture, scene, max(width, 7), max(height + 1, 3.5))
    save_figure(figure, Path(path), dpi=min(150, 6000 / max(width, height)))


def save_figure(figure: Figure, path: Path, dpi: float) -> None:
    """Write a figure with the mark by which `check_destination` knows a drawing."""
    buffer, kind = io.BytesIO(), path.suffix[1:].lower()
    figure.savefig(buffer, format=kind, dpi=dpi, bbox_inches="tight", metadata={"Creator": _MAKER})
    write_whole(path, [buffer.getvalue()])


@dataclass(frozen=True, eq=False)
class _Scene:
    names: list[str]
    layout: Layout
    paths: dict[EdgeKind, list[Floats]]
    low: Floats
    high: Floats
    noted: list[tuple[str, EdgeKind, Floats]]


def _label(name: str) -> str:
    return shortened(" ".join(name.split()), _LONGEST_LABEL)


@lru_cache(maxsize=32)
def _place(
    names: tuple[str, ...],
    skeleton: frozenset[tuple[int, int]],
    arrows: frozenset[tuple[int, int]],
    spread: float,
) -> tuple[Layout, dict[tuple[int, int], float]]:
    """Place labels and bend edges, once for all the frames of an episode."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import TextToPath

    measure, font = TextToPath().get_text_width_height_descent, FontProperties(size=_FONT_SIZE)
    layout = place([measure(_label(name), font, False)[0] for name in names], skeleton, arrows)
    layout = Layout(layout.centres * spread, layout.reach)
    return layout, {pair: layout.bend(*pair) for pair in skeleton}


def _arrange(picture: Picture) -> _Scene:
    names = sorted(set(picture.nodes))  # their given order may be the causal one
    index = {name: position for position, name in enumerate(names)}
    edges = []
    for tail, head, kind in picture.edges:
        a, b = index[tail], index[head]
        # Even the phase of a dotted line would give away which end was named first.
        edges.append((a, b, kind) if a < b or _STROKES[kind].heads == 1 else (b, a, kind))
    edges.sort()
    skeleton = frozenset((min(a, b), max(a, b)) for a, b, _ in edges)
    arrows = frozenset((a, b) for a, b, kind in edges if _STROKES[kind].heads == 1)
    spread = 1 + min(len(picture.notes) / 40, 0.5)  # notes need longer edges
    layout, bends = _place(
        tuple(names), skeleton, arrows if picture.layered else frozenset(), spread
    )
    plain = {frozenset((a, b)) for a, b, kind in edges if kind != "confounded"}
    paths: dict[EdgeKind, list[Floats]] = {kind: [] for kind in _STROKES}
    noted = []
    for a, b, kind in edges:
        bend = bends[min(a, b), max(a, b)]
        if kind == "confounded":
            bend = layout.bend(a, b, beside=bend if frozenset((a, b)) in plain else 0)
        paths[kind].append(layout.path(a, b, bend))
        turned = _STROKES[kind].heads != 1 and picture.notes.get((names[b], names[a]))
        if note := picture.notes.get((names[a], names[b])) or turned:
            noted.append((note, kind, paths[kind][-1]))
    low, high = layout.bounds([path for group in paths.values() for path in group])
    return _Scene(names, layout, paths, low, high, noted)


def _figure(picture: Picture, scene: _Scene, width: float, height: float) -> Figure:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width, height), dpi=100, facecolor="white")
    _paint(picture, scene, figure.add_axes((0.01, 0.55 / height, 0.98, 1 - 1 / height)))
    if handles := legend_handles([picture]):
        figure.legend(handles=handles, **KEY_STYLE)
    return figure


def _paint(picture: Picture, scene: _Scene, ax: Axes) -> None:
    room = np.array(ax.bbox.size) * 72 / ax.figure.dpi
    zoom = min(1.4, float(np.min(room / (scene.high - scene.low))))
    middle = (scene.low + scene.high) / 2
    left, bottom = middle - room / zoom / 2
    right, top = middle + room / zoom / 2
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    ax.set_axis_off()
    ax.set_title(picture.title, fontsize=11, color=_INK, parse_math=False, usetex=False)
    for kind, paths in scene.paths.items():
        if paths:
            _paint_edges(np.array(paths), _STROKES[kind], zoom, ax)
    for name, centre, reach in zip(
        scene.names, scene.layout.centres, scene.layout.reach, strict=True
    ):
        _paint_node(picture, name, centre, reach, zoom, ax)
    if scene.noted:
        _paint_notes(scene, zoom, ax)


def _paint_notes(scene: _Scene, zoom: float, ax: Axes) -> None:
    every = [path for paths in scene.paths.values() for path in paths]
    spots = scene.layout.spots([path for _, _, path in scene.noted], every)
    for (note, kind, _), (x, y) in zip(scene.noted, spots, strict=True):
        label = ax.text(x, y, note, ha="center", va="center", zorder=5, size=_NOTE_SIZE * zoom)
        label.set(color=_STROKES[kind].colour, parse_math=False, usetex=False)
        label.set_bbox({"boxstyle": "round,pad=0.12", "fc": "white", "lw": 0})


def _paint_edges(paths: Floats, stroke: _Stroke, zoom: float, ax: Axes) -> None:
    from matplotlib.collections import LineCollection, PolyCollection

    length = 5.5 + 1.5 * stroke.width
    for end in (paths[:, ::-1], paths)[: stroke.heads]:
        tips = end[:, :1].copy()
        back = end[:, 2:3] - tips
        back *= length / np.linalg.norm(back, axis=2, keepdims=True)
        side = 0.38 * back[..., ::-1] * [-1, 1]
        heads = np.hstack([tips, tips + back + side, tips + back - side])
        ax.add_collection(PolyCollection(list(heads), fc=stroke.colour, lw=0, zorder=2))
        # End the line at the head's base, or it would blunt the tip.
        end[:] = np.where(np.linalg.norm(end - tips, axis=2)[..., None] < length, tips + back, end)
    ax.add_collection(
        LineCollection(
            list(paths), color=stroke.colour, lw=stroke.width * zoom, ls=stroke.dashes, zorder=2
        )
    )
    if stroke.badge:
        x, y = paths[:, paths.shape[1] // 2].T
        size = (9 if stroke.badge == "X" else 6.5) * zoom
        ax.plot(x, y, stroke.badge, c=stroke.colour, ms=size, mec="white", mew=0.5 * zoom)


def _paint_node(
    picture: Picture, name: str, centre: Floats, reach: float, zoom: float, ax: Axes
) -> None:
    from matplotlib.patches import FancyBboxPatch

    x, y = centre

    def capsule(radius: float, fill: str, rim: str, width: float) -> None:
        shape = FancyBboxPatch((x - reach, y), 2 * reach, 0, boxstyle=f"round,pad={radius}")
        shape.set(facecolor=fill, edgecolor=rim, linewidth=width * zoom, zorder=3)
        ax.add_artist(shape)

    dark, marked = name in picture.response, name in picture.marked
    if name in picture.treatment:
        capsule(RADIUS + 2, "white", _INK, 1.2)
    fill = _INK if dark else _AMBER if marked else "white"
    capsule(RADIUS - 1, fill, _RUST if marked else _INK, 2 if marked else 0.8)
    label = ax.text(x, y, _label(name), ha="center", va="center_baseline", zorder=4)
    label.set(size=_FONT_SIZE * zoom, color="white" if dark else _INK)
    label.set(parse_math=False, usetex=False)
