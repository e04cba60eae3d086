"""The page's pictures. Those of every run are drawn on a `Sheet`, so that a run ends quickly."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from causal_env.arrays import Floats
from causal_env.drawing import arrangement
from causal_env.drawing.palette import INK, MUTED, RULE
from causal_env.drawing.picture import Picture
from causal_env.drawing.svg_sheet import Look, Sheet, text_width
from causal_env.report.charts import Axis, Chart
from causal_env.report.stories import Story
from causal_env.report.style import SIZE, Legend, legend_shape

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_POINTS = 72  # in an inch
_MOST_STEPS = 7  # between an axis's ticks
_SWATCH = 28  # the length of a line in a legend
_FRAME: Look = {"color": MUTED, "linewidth": 0.8}


def page_svg(content: Chart | Story | Callable[[], Figure]) -> bytes:
    """Draw a plot for the page. Only a sweep, with its panels and scales, takes matplotlib."""
    if isinstance(content, Chart):
        return bytes(_chart(content))
    if isinstance(content, Story):
        return bytes(_story(content))
    from causal_env.report.painting import for_page

    return for_page(content)


def scale_of(axis: Axis, values: Sequence[float]) -> tuple[float, float, dict[str, float]]:
    """Choose an axis's two ends, and round numbers between them with their labels.

    Examples
    --------
    >>> scale_of(Axis("Recovered", share=True), [0.5, 0.7])[2]
    {'50%': 0.5, '55%': 0.55, '60%': 0.6, '65%': 0.65, '70%': 0.7}
    """
    finite = [value for value in values if math.isfinite(value)] or [0]
    low, high = min(finite), max(finite)
    size = max(abs(low), abs(high))
    margin = 0.05 * (high - low if high - low > 1e-9 * size else size or 1)
    low, high = axis.limits or (low - margin, high + margin)
    power = math.floor(math.log10((high - low) / _MOST_STEPS))
    steps = (factor * 10.0**power for factor in (1, 2, 5, 10))
    step = max(next(s for s in steps if s * _MOST_STEPS >= high - low), float(axis.whole))
    ticks = [float(f"{n * step:.12g}") for n in range(math.ceil(low / step), 1 + int(high // step))]
    if axis.share:
        return low, high, {f"{100 * tick:.10g}%": tick for tick in ticks}
    return low, high, {f"{tick:,.12g}".replace("-", "−"): tick for tick in ticks}


def _chart(chart: Chart) -> Sheet:
    heights = [y for band in chart.bands for y in (*band.low, *band.high)]
    x_low, x_high, x_ticks = scale_of(chart.x, [x for line in chart.lines for x in line.x])
    y_low, y_high, y_ticks = scale_of(chart.y, heights + [y for ln in chart.lines for y in ln.y])
    columns, size = legend_shape(chart.legend)
    column = _SWATCH + 14 + max((text_width(name, size) for name, _ in chart.legend), default=0)
    width, height = np.multiply(SIZE, _POINTS)
    left, bottom = 26 + max((text_width(text, 9) for text in y_ticks), default=0), 36
    right, top = max(width - columns * column - 6, width / 2), height - (14 if chart.rules else 5)
    sheet = Sheet(right + columns * column + 6, height)

    def placed(x: Floats | Sequence[float], y: Floats | Sequence[float]) -> Floats:
        across = np.interp(x, (x_low, x_high), (left, right))
        return np.column_stack([across, np.interp(y, (y_low, y_high), (bottom, top))])

    for text, tick in y_ticks.items():
        start, end = placed([x_low, x_high], [tick, tick])
        sheet.plot([start, end], {"color": RULE, "linewidth": 0.7})
        sheet.plot([start, start - (3, 0)], _FRAME)
        sheet.write(text, start - (6, 0), 9, INK, "end")
    for text, tick in _uncrowded(x_ticks, (right - left) / (x_high - x_low)):
        [start] = placed([tick], [y_low])
        sheet.plot([start, start - (0, 3)], _FRAME)
        sheet.write(text, start - (0, 11), 9, INK)
    sheet.plot([(left, top), (left, bottom), (right, bottom)], _FRAME)
    sheet.write(chart.x.label, ((left + right) / 2, 9), 10, INK)
    sheet.write(chart.y.label, (8, (bottom + top) / 2), 10, INK, upwards=True)
    for caption, x in chart.rules.items():
        start, end = placed([x, x], [y_low, y_high])
        sheet.plot([start, end], _FRAME | {"linestyle": "--"})
        sheet.write(caption, np.add(end, (0, 8)), 8.5, MUTED)
    for band in chart.bands:
        outline = np.vstack([placed(band.x, band.low), placed(band.x, band.high)[::-1]])
        sheet.fill(outline, band.colour, band.alpha)
    for line in sorted(chart.lines, key=lambda line: line.look["zorder"]):
        sheet.plot(placed(line.x, line.y), line.look)
    rows = math.ceil(len(chart.legend) / columns)
    for index, (name, look) in enumerate(chart.legend):
        across, down = divmod(index, rows)
        at = right + 10 + across * column, top - 1.6 * size * (down + 0.5)
        _legend_entry(sheet, name, look, at, size)
    return sheet


def _uncrowded(ticks: dict[str, float], points_per_unit: float) -> list[tuple[str, float]]:
    """Keep as many evenly spaced ticks of a level axis as have room for their labels."""
    listed = list(ticks.items())
    if len(listed) < 2:
        return listed
    needed = 4 + max(text_width(text, 9) for text in ticks)
    return listed[:: math.ceil(needed / ((listed[1][1] - listed[0][1]) * points_per_unit))]


def _story(story: Story) -> Sheet:
    width, height = np.multiply(story.size, _POINTS)
    sheet = Sheet(width, height)
    for picture, box in zip(story.pictures, story.boxes, strict=True):
        _graph(sheet, picture, *np.reshape(box, (2, 2)) * _POINTS)
    entries: Legend = arrangement.key(story.pictures)
    widths = [_SWATCH + 22 + text_width(name, 10) for name, _ in entries]
    for (name, look), start in zip(entries, np.cumsum(widths) - widths, strict=True):
        _legend_entry(sheet, name, look, ((width - sum(widths)) / 2 + start, 12), 10)
    return sheet


def _graph(sheet: Sheet, picture: Picture, corner: Floats, room: Floats) -> None:
    arranged = arrangement.arrange(picture)
    zoom = arranged.zoom(room)
    origin = corner + room / 2 - zoom * (arranged.low + arranged.high) / 2
    sheet.write(picture.title, corner + room * (0.5, 1) + (0, 10), 11, INK)
    for kind, paths in arranged.paths.items():
        if paths:
            stroke = arrangement.STROKES[kind]
            lines, heads = stroke.shapes(paths)
            for line in origin + zoom * lines:
                sheet.plot(line, stroke.look(zoom))
                sheet.plot(line[len(line) // 2], stroke.badge_look(zoom))
            for head in heads:
                sheet.fill(origin + zoom * head, stroke.colour)
    centres = origin + zoom * arranged.layout.centres
    for name, centre, reach in zip(
        arranged.names, centres, zoom * arranged.layout.reach, strict=True
    ):
        for radius, fill, rim, width in arrangement.capsules(picture, name):
            sheet.capsule(centre, reach, zoom * radius, fill, rim, zoom * width)
        size = zoom * arrangement.FONT_SIZE
        sheet.write(arrangement.label_of(name), centre, size, arrangement.ink_of(picture, name))


def _legend_entry(
    sheet: Sheet, name: str, look: Look, at: tuple[float, float], size: float
) -> None:
    x, y = at
    sheet.plot([(x, y), (x + _SWATCH, y)], look | {"marker": ""})
    sheet.plot((x + _SWATCH / 2, y), look | {"linestyle": ""})
    sheet.write(name, (x + _SWATCH + 6, y), size, INK, "start")
