"""A sheet of SVG, with the few marks that the report's page needs.

Importing matplotlib and drawing with it takes longer than all the rest of a small run. Lengths are
in points, from the lower left corner. A `Look` has matplotlib's own keys, so that it serves both.
"""

import unicodedata
from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import ArrayLike

from causal_env.arrays import Floats
from causal_env.wording import plain

Look = dict[str, Any]
"""Keywords of a matplotlib line, by their full names, such as ``color`` and ``markersize``."""

RINGS = "$◎$"

_NAMED_DASHES = {"-": (), "--": (3.7, 1.6), ":": (1, 1.65)}
_ALIKE_IN_WIDTH = {
    0.3: "ijlIJ'., ",
    0.38: "frt-:;!/\\|()[]",
    0.53: "cszL_*?",
    0.59: "kvxyFP",
    0.69: "ABCKRVXZ",
    0.77: "DGHNOQU&",
    0.84: "wM+=<>#^~",
    0.98: "mW%@…",
}
_WIDTHS = {letter: width for width, letters in _ALIKE_IN_WIDTH.items() for letter in letters}


def text_width(text: str, size: float) -> float:
    """Estimate a text's width in DejaVu Sans, the font of both matplotlib and a `Sheet`.

    Examples
    --------
    >>> round(text_width("min-cost", 10))
    44
    """
    return size * sum(
        _WIDTHS.get(letter, 1 if unicodedata.east_asian_width(letter) in "WF" else 0.63)
        for letter in text
    )


def _polygon(radii: Sequence[float], repeats: int, degrees: float = 0) -> Floats:
    """Go round a centre in equal turns, from the top."""
    angles = np.radians(degrees + np.linspace(90, 450, len(radii) * repeats, endpoint=False))
    reach = np.tile(radii, repeats)
    return np.column_stack([reach * np.cos(angles), reach * np.sin(angles)])


_MARKERS = {
    "o": _polygon([0.5], 24),
    "s": _polygon([0.7], 4, 45),
    "D": _polygon([0.7], 4),
    "d": _polygon([0.7, 0.42], 2),
    "p": _polygon([0.5], 5),
    "*": _polygon([0.5, 0.19], 5),
    "P": _polygon([0.53, 0.53, 0.24], 4, -15),
    "X": _polygon([0.56, 0.56, 0.25], 4, 30),
    **{tip: _polygon([0.62], 3, 90 * turns) for turns, tip in enumerate("^<v>")},
}


class Sheet:
    """Marks are added from back to front. Text stays text, whatever it holds."""

    def __init__(self, width: float, height: float) -> None:
        self._root = ElementTree.Element(
            "svg",
            {"font-family": "'DejaVu Sans', Verdana, sans-serif", "stroke-linejoin": "round"},
            xmlns="http://www.w3.org/2000/svg",
            viewBox=f"0 {-height:.1f} {width:.1f} {height:.1f}",
        )

    def __bytes__(self) -> bytes:
        return ElementTree.tostring(self._root, "unicode").encode()

    def plot(self, points: ArrayLike, look: Look) -> None:
        """Join points with a line and mark each, as far as the look has a line and a marker."""
        points, colour = _finite(points), str(look["color"])
        if style := look.get("linestyle", "-"):
            width = look["linewidth"]
            dashes = _NAMED_DASHES[style] if isinstance(style, str) else style[1]
            self._add(
                "polyline",
                points=_written(points),
                fill="none",
                opacity=look.get("alpha"),
                stroke=colour,
                stroke_width=width,
                stroke_dasharray=" ".join(f"{dash * width:.1f}" for dash in dashes) or None,
            )
        size, fill = look.get("markersize", 6), look.get("markerfacecolor", colour)
        rim = look.get("markeredgecolor", colour), look.get("markeredgewidth", 1)
        for point in points if look.get("marker") else ():
            if look["marker"] == RINGS:
                for radius in (0.45 * size, 0.25 * size):
                    self.capsule(point, 0, radius, "white", colour, 1)
            else:
                self.fill(point + size * _MARKERS[look["marker"]], fill, rim=rim)

    def fill(
        self,
        corners: ArrayLike,
        colour: str,
        alpha: float = 1,
        rim: tuple[str, float] = ("none", 0),
    ) -> None:
        """Fill a polygon, whose rim has a colour and a width."""
        outline = _written(_finite(corners))
        self._add(
            "polygon",
            points=outline,
            fill=colour,
            opacity=alpha,
            stroke=rim[0],
            stroke_width=rim[1],
        )

    def capsule(
        self, centre: Floats, reach: float, radius: float, fill: str, rim: str, width: float
    ) -> None:
        """Draw a level segment, thickened by a radius, that reaches so far to either side."""
        x, y = centre
        box = {"x": x - reach - radius, "y": -y - radius, "height": 2 * radius, "rx": radius}
        self._add(
            "rect", width=2 * (reach + radius), fill=fill, stroke=rim, stroke_width=width, **box
        )

    def write(
        self,
        text: str,
        at: ArrayLike,
        size: float,
        colour: str,
        anchor: str = "middle",
        upwards: bool = False,
    ) -> None:
        """Write a line, with its ``"start"``, ``"middle"`` or ``"end"`` at a point."""
        x, y = np.asarray(at)
        place = f"translate({x:.1f} {-y:.1f})" + " rotate(-90)" * upwards
        self._add(
            "text", transform=place, dy=".35em", font_size=size, fill=colour, text_anchor=anchor
        ).text = plain(text)

    def _add(self, tag: str, **attributes: object) -> ElementTree.Element:
        written = {
            name.replace("_", "-"): f"{value:.2f}" if isinstance(value, float) else str(value)
            for name, value in attributes.items()
            if value is not None
        }
        return ElementTree.SubElement(self._root, tag, written)


def _finite(points: ArrayLike) -> Floats:
    pairs = np.asarray(points, dtype=float).reshape(-1, 2)
    return pairs[np.isfinite(pairs).all(axis=1)]  # type: ignore[no-any-return]


def _written(points: Floats) -> str:
    return " ".join(f"{x:.1f},{-y:.1f}" for x, y in points.tolist())
