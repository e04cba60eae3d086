"""Where each part of a `Picture` goes and how it looks, whatever it is then drawn with."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

import numpy as np

from causal_env.arrays import Floats
from causal_env.drawing.layout import RADIUS, Layout, place
from causal_env.drawing.palette import INK
from causal_env.drawing.svg_sheet import RINGS, Look, text_width
from causal_env.wording import shortened

if TYPE_CHECKING:
    from causal_env.drawing.picture import EdgeKind, Picture

FONT_SIZE = 10
_LONGEST_LABEL = 32
_AMBER, _RUST = "#ffd98a", "#b36b00"


@dataclass(frozen=True)
class Stroke:
    """How a kind of edge looks."""

    label: str
    colour: str
    width: float
    dashes: Literal["-", "--", ":"] = "-"
    heads: int = 1
    badge: str = ""  # a marker halfway along

    def shapes(self, paths: list[Floats]) -> tuple[Floats, list[Floats]]:
        """Turn paths into lines and the triangles of their arrowheads."""
        lines, heads, length = np.array(paths), list[Floats](), 5.5 + 1.5 * self.width
        for end in (lines[:, ::-1], lines)[: self.heads]:
            tips = end[:, :1].copy()
            back = end[:, 2:3] - tips
            back *= length / np.linalg.norm(back, axis=2, keepdims=True)
            side = 0.38 * back[..., ::-1] * [-1, 1]
            heads += list(np.hstack([tips, tips + back + side, tips + back - side]))
            # End the line at the head's base, or it would blunt the tip.
            near = np.linalg.norm(end - tips, axis=2)[..., None] < length
            end[:] = np.where(near, tips + back, end)
        return lines, heads

    def look(self, zoom: float = 1) -> Look:
        """Give the look of its line."""
        return {"color": self.colour, "linewidth": self.width * zoom, "linestyle": self.dashes}

    def badge_look(self, zoom: float) -> Look:
        """Give the look of its badge."""
        size = (9 if self.badge == "X" else 6.5) * zoom
        return _mark(self.badge, size, self.colour, "white", 0.5 * zoom)


STROKES: dict[EdgeKind, Stroke] = {
    "given": Stroke("given", "#7b8794", 1.0),
    "undecided": Stroke("undecided", "#52606d", 1.6, ":", heads=0),
    "confounded": Stroke("hidden confounder", "#8e4a9e", 1.2, "--", heads=2),
    "possible": Stroke("possible", "#b36b00", 1.1, "--"),
    "claimed": Stroke("claimed", "#0072b2", 2.0),
    "right": Stroke("right", "#00805c", 2.0, badge="o"),
    "wrong": Stroke("wrong", "#d5400b", 2.0, badge="X"),
}


@dataclass(frozen=True, eq=False)
class Arrangement:
    """A picture's labels and edges in place, between the corners `low` and `high`, in points."""

    names: list[str]
    layout: Layout
    paths: dict[EdgeKind, list[Floats]]
    low: Floats
    high: Floats
    noted: list[tuple[str, EdgeKind, Floats]]

    def zoom(self, room: Floats) -> float:
        """Give the scale at which it fits a width and a height."""
        return min(1.4, float(np.min(room / (self.high - self.low))))


def label_of(name: str) -> str:
    """Fit a name on one short line."""
    return shortened(" ".join(name.split()), _LONGEST_LABEL)


@lru_cache(maxsize=32)
def _place(
    names: tuple[str, ...],
    skeleton: frozenset[tuple[int, int]],
    arrows: frozenset[tuple[int, int]],
    spread: float,
) -> tuple[Layout, dict[tuple[int, int], float]]:
    """Place labels and bend edges, once for all the frames of an episode."""
    layout = place([text_width(label_of(name), FONT_SIZE) for name in names], skeleton, arrows)
    layout = Layout(layout.centres * spread, layout.reach)
    return layout, {pair: layout.bend(*pair) for pair in skeleton}


def arrange(picture: Picture) -> Arrangement:
    """Place a picture's labels, and trace its edges."""
    names = sorted(set(picture.nodes))  # their given order may be the causal one
    index = {name: position for position, name in enumerate(names)}
    edges = []
    for tail, head, kind in picture.edges:
        a, b = index[tail], index[head]
        # Even the phase of a dotted line would give away which end was named first.
        edges.append((a, b, kind) if a < b or STROKES[kind].heads == 1 else (b, a, kind))
    edges.sort()
    skeleton = frozenset((min(a, b), max(a, b)) for a, b, _ in edges)
    arrows = frozenset((a, b) for a, b, kind in edges if STROKES[kind].heads == 1)
    spread = 1 + min(len(picture.notes) / 40, 0.5)  # notes need longer edges
    layout, bends = _place(
        tuple(names), skeleton, arrows if picture.layered else frozenset(), spread
    )
    plain = {frozenset((a, b)) for a, b, kind in edges if kind != "confounded"}
    paths: dict[EdgeKind, list[Floats]] = {kind: [] for kind in STROKES}
    noted = []
    for a, b, kind in edges:
        bend = bends[min(a, b), max(a, b)]
        if kind == "confounded":
            bend = layout.bend(a, b, beside=bend if frozenset((a, b)) in plain else 0)
        paths[kind].append(layout.path(a, b, bend))
        turned = STROKES[kind].heads != 1 and picture.notes.get((names[b], names[a]))
        if note := picture.notes.get((names[a], names[b])) or turned:
            noted.append((note, kind, paths[kind][-1]))
    low, high = layout.bounds([path for group in paths.values() for path in group])
    return Arrangement(names, layout, paths, low, high, noted)


def capsules(picture: Picture, name: str) -> list[tuple[float, str, str, float]]:
    """Give the radius, fill, rim and rim's width of each shape behind a name, from the back."""
    marked = name in picture.marked
    fill = INK if name in picture.response else _AMBER if marked else "white"
    ring = [(RADIUS + 2, "white", INK, 1.2)] * (name in picture.treatment)
    return [*ring, (RADIUS - 1, fill, _RUST if marked else INK, 2 if marked else 0.8)]


def ink_of(picture: Picture, name: str) -> str:
    """Give the colour that a name is written in."""
    return "white" if name in picture.response else INK


def key(pictures: Sequence[Picture]) -> list[tuple[str, Look]]:
    """Name each look that the pictures use."""
    entries = []
    if treated := any(picture.treatment for picture in pictures):
        entries.append(("treatment", _mark(RINGS, 12, INK, INK, 0)))
    if any(picture.response for picture in pictures):
        entries.append(("outcome" if treated else "response", _mark("o", 10, INK, INK, 1)))
    if any(picture.marked for picture in pictures):
        entries.append(("intervened on", _mark("o", 10, _AMBER, _RUST, 2)))
    kinds = {kind for picture in pictures for _, _, kind in picture.edges}
    used = (stroke for kind, stroke in STROKES.items() if kind in kinds)
    return entries + [(stroke.label, stroke.look() | {"marker": stroke.badge}) for stroke in used]


def _mark(marker: str, size: float, fill: str, rim: str, width: float) -> Look:
    edge = {"markeredgecolor": rim, "markeredgewidth": width}
    return {"linestyle": "", "marker": marker, "markersize": size, "color": fill, **edge}
