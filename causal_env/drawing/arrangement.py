"""Where each part of a `Picture` goes, and how each kind of edge looks.

Positions depend only on the names and on which pairs are joined. So a claim stays in place while
its edges are oriented, and no position hints at a direction. Every stroke differs from the others
in more than colour, so that it survives printing in grey.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextToPath

from causal_env.arrays import Floats
from causal_env.drawing.layout import Layout, place
from causal_env.drawing.picture import EdgeKind, Picture
from causal_env.wording import shortened

FONT_SIZE = 10
_LONGEST_LABEL = 32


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
        lines = np.array(paths)
        heads: list[Floats] = []
        length = 5.5 + 1.5 * self.width
        # Each `end` is a view of the lines that starts at an arrow's tip.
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


STROKES: dict[EdgeKind, Stroke] = {
    "given": Stroke("given", "#7b8794", 1.0),
    "undecided": Stroke("undecided", "#52606d", 1.6, ":", heads=0),
    "confounded": Stroke("hidden cause", "#8e4a9e", 1.2, "--", heads=2),
    "found-confounder": Stroke("hidden cause found", "#00805c", 1.2, "--", heads=2, badge="o"),
    "false-confounder": Stroke("false hidden cause", "#d5400b", 1.2, "--", heads=2, badge="X"),
    "possible": Stroke("possible", "#b36b00", 1.1, "--"),
    "claimed": Stroke("claimed", "#0072b2", 2.0),
    "right": Stroke("right", "#00805c", 2.0, badge="o"),
    "wrong": Stroke("wrong", "#d5400b", 2.0, badge="X"),
}


@dataclass(frozen=True, eq=False)
class Arrangement:
    """A picture's parts in place, between the corners `low` and `high`, in points."""

    names: list[str]
    layout: Layout
    paths: dict[EdgeKind, list[Floats]]
    low: Floats
    high: Floats
    notes: list[tuple[str, EdgeKind, Floats]]


def label_of(name: str) -> str:
    """Fit a name on one short line."""
    return shortened(" ".join(name.split()), _LONGEST_LABEL)


def _text_width(text: str) -> float:
    font = FontProperties(size=FONT_SIZE)
    width, _, _ = TextToPath().get_text_width_height_descent(text, font, ismath=False)
    return width


@lru_cache(maxsize=32)
def _place(
    names: tuple[str, ...],
    skeleton: frozenset[tuple[int, int]],
    arrows: frozenset[tuple[int, int]],
    spread: float,
) -> tuple[Layout, dict[tuple[int, int], float]]:
    """Place labels and bend edges, once for all the frames of an episode."""
    layout = place([_text_width(label_of(name)) for name in names], skeleton, arrows)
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
    joined = {frozenset((a, b)) for a, b, kind in edges if STROKES[kind].heads < 2}
    paths: dict[EdgeKind, list[Floats]] = {kind: [] for kind in STROKES}
    noted = []
    for a, b, kind in edges:
        bend = bends[min(a, b), max(a, b)]
        if STROKES[kind].heads == 2:
            bend = layout.bend(a, b, beside=bend if frozenset((a, b)) in joined else 0)
        paths[kind].append(layout.path(a, b, bend))
        note = picture.notes.get((names[a], names[b]))
        if not note and STROKES[kind].heads != 1:
            note = picture.notes.get((names[b], names[a]))
        if note:
            noted.append((note, kind, paths[kind][-1]))
    every = [path for group in paths.values() for path in group]
    spots = layout.spots([path for _, _, path in noted], every)
    notes = [(note, kind, spot) for (note, kind, _), spot in zip(noted, spots, strict=True)]
    return Arrangement(names, layout, paths, *layout.bounds(every), notes)
