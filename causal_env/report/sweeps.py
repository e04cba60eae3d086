"""A measure against a swept key: a line for each agent, in a panel for the other keys' values."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from causal_env.drawing.palette import INK, LITERAL, Look
from causal_env.errors import InputError, one_of
from causal_env.report.selection import filled_measure, of_scenario
from causal_env.report.style import BARS, HALF_LABEL, NO_LINE, add_legend, canvas, dress, styles
from causal_env.tournament.statistics.standings import leaderboard
from causal_env.tournament.storage.configuration import family_of
from causal_env.tournament.storage.results import StoredResults
from causal_env.tournament.sweeps import AGENTS, label, written
from causal_env.wording import plain, shortened, some

MAX_PANELS = 12
_MOST_TICKS = 12
_DOT = ["panel", "line", "value", "variant", "agent"]  # the value is the swept key's


def plot_sweep(
    results: StoredResults,
    scenario: str | None = None,
    key: str | None = None,
    *,
    measure: str = "score",
    holding: str | Mapping[str, Any] | None = None,
    undecided_as_half: bool = False,
    agents: Iterable[str] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Plot a `measure` of the leaderboard against a swept `key`, such as ``"lab.budget"``.

    Each value of the other swept keys gets a panel, unless `holding` fixes them, as in
    ``"lab.samples=100"`` or ``{"lab.samples": 100}``. Against an agent's option, such as
    ``"agents.bayes.confidence"``, its copies form one line, and each other agent a level one.
    """
    rows = of_scenario(results, scenario, agents)
    sweep = Sweep(results, rows)
    key = one_of("swept key", key, sweep.swept_keys())
    dots = sweep.dots(key, label(holding) if isinstance(holding, Mapping) else holding or "")
    rows = rows[rows["variant"].isin(dots["variant"])]
    standings = leaderboard(rows, undecided_as_half=undecided_as_half)
    y = filled_measure(measure, rows, standings)
    y_label = HALF_LABEL if undecided_as_half and measure == "recovered" else y.label
    ends = {measure: "y", f"{measure}_low": "low", f"{measure}_high": "high"}
    figures = standings.set_index(["variant", "agent"])[list(ends)].rename(columns=ends)
    dots = dots.join(figures, on=["variant", "agent"])

    figure, axes = _panels(dots["panel"].unique().tolist(), ax)
    places, numeric = _places(dots["value"])
    dots["x"] = dots["value"].map(written).map(places)
    highest_first = dots.groupby("line")["y"].mean().dropna().sort_values(ascending=False).index
    by_agent, looks = styles(results.outcomes), {}
    for name, agent in dots.groupby("line")["agent"].first().items():
        looks[name] = by_agent[agent] | {"label": by_agent[agent]["label"].replace(agent, name, 1)}
    lines: dict[Any, Line2D] = {}
    for panel, own in axes.items():
        _mark_values(own, places, numeric)
        lines |= _draw_lines(own, dots[dots["panel"] == panel], looks, numeric)
        dress(own, plain(key), y_label, y.share)
        if len(axes) > 1:
            settings = (shortened(setting, 34) for setting in re.split(r", (?=\S+=)", panel))
            own.set_title("\n".join(settings), fontsize=9.5, color=INK, **LITERAL)
            if (place := own.get_subplotspec()) and not place.is_first_col():
                own.set_ylabel("")
    add_legend(ax or figure, [lines[name] for name in highest_first])
    return figure


class Sweep:
    """The settings under which some rows of one scenario were played, in the order of the sweep."""

    def __init__(self, results: StoredResults, rows: pd.DataFrame) -> None:
        scenario, agents = rows["scenario"].iloc[0], results.config["agents"]
        played = set(rows.groupby(["variant", "agent"], observed=True).groups)
        self._families = {name: family_of(name, entry) for name, entry in agents.items()}
        self._points: dict[tuple[str, str], dict[str, Any]] = {}
        for variant in results.config["variants"]:
            for agent, entry in agents.items():
                if variant["scenario"] == scenario and (variant["variant"], agent) in played:
                    prefix = f"{AGENTS}.{self._families[agent]}."
                    options = {prefix + key: value for key, value in entry.get("point", {}).items()}
                    self._points[variant["variant"], agent] = variant["point"] | options

    def swept_keys(self) -> list[str]:
        """List the keys that any row sets: a study may have gained its sweep in a later run."""
        return sorted({key for point in self._points.values() for key in point})

    def dots(self, key: str, holding: str = "") -> pd.DataFrame:
        """Say where each agent is drawn in each variant. What is not held makes the panels."""
        by_option, dots = _is_option(key), []
        points = self._held(holding)
        for (variant, agent), point in points.items():
            if key not in point:
                continue
            # An agent's copies have lines of their own, unless their option is the key.
            free = [k for k in point if k != key and (by_option or not _is_option(k))]
            panel = label({k: point[k] for k in free})
            line = self._families[agent] if by_option else agent
            dots.append((panel, line, point[key], variant, agent))
            # An agent without the option is the same at each of its values.
            for other in self._families:
                if (variant, other) in points and key not in points[variant, other]:
                    name = f"{other} (as given)" if other == line else other
                    dots.append((panel, name, point[key], variant, other))
        if not dots:
            raise InputError(f"holding: no episode has {holding} and sweeps {key}")
        return pd.DataFrame(dots, columns=_DOT, dtype=object)

    def _held(self, holding: str) -> dict[tuple[str, str], dict[str, Any]]:
        """Keep the points that agree with a text which lists some of the study's settings."""
        known = {label({k: v}): k for point in self._points.values() for k, v in point.items()}
        held = {key: text for text, key in known.items() if f", {text}, " in f", {holding}, "}
        if len(", ".join(held.values())) != len(holding):
            raise InputError(f"holding: {holding!r} was not played; choose from {some([*known])}")

        def agrees(point: Mapping[str, Any], key: str) -> bool:
            return label({key: point[key]}) == held[key] if key in point else _is_option(key)

        return {cell: p for cell, p in self._points.items() if all(agrees(p, key) for key in held)}


def _is_option(key: str) -> bool:
    return key.startswith(f"{AGENTS}.")


def _draw_lines(
    ax: Axes, dots: pd.DataFrame, looks: Mapping[Any, Look], numeric: bool
) -> dict[Any, Line2D]:
    """Draw each line a little aside, so that no bar hides another. No line joins categories."""
    spread = 16 if numeric else 120 / dots["x"].nunique()  # points, for all the bars at one value
    spacing = min(spread / len(looks), 6 if numeric else 14)
    lines = {}
    for index, (name, own) in enumerate(dots.sort_values("x").groupby("line")):
        look = looks[name] if numeric else looks[name] | NO_LINE
        [lines[name]] = ax.plot(own["x"], own["y"], **look, zorder=3)
        bars = ax.vlines(own["x"], own["low"], own["high"], look["color"], **BARS)
        inches = (index - (len(looks) - 1) / 2) * spacing / 72
        aside = ax.transData + ScaledTranslation(inches, 0, ax.figure.dpi_scale_trans)
        lines[name].set_transform(aside)
        bars.set_transform(aside)
    return lines


def _places(values: Iterable[Any]) -> tuple[dict[str, float], bool]:
    """Place numbers at their size and categories in their order, and say if they are numbers."""
    distinct = {written(value): value for value in values}
    if all(type(value) in (int, float) and math.isfinite(value) for value in distinct.values()):
        return distinct, True
    return {text: place for place, text in enumerate(distinct)}, False


def _mark_values(ax: Axes, places: Mapping[str, float], numeric: bool) -> None:
    x = list(places.values())
    ax.set_xmargin(0.1)
    if not numeric:
        ax.set_xlim(-0.5, len(x) - 0.5)
    elif min(x) > 0 and np.median(x) - min(x) < np.ptp(x) / 3:  # most would crowd on the left
        ax.set_xscale("log")
        ax.minorticks_off()
    if len(x) <= _MOST_TICKS or not numeric:
        texts = [shortened(text, 14) for text in places]
        crowded = len(texts) * max(map(len, texts)) > 32
        slant: Look = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
        ax.set_xticks(x, texts, **LITERAL, **slant)


def _panels(names: list[str], ax: Axes | None) -> tuple[Figure, dict[str, Axes]]:
    if len(names) == 1:
        figure, ax = canvas(ax)
        return figure, {names[0]: ax}
    if ax or len(names) > MAX_PANELS:
        raise InputError(
            f"this takes {len(names)} panels, and there is room for {1 if ax else MAX_PANELS}; "
            f"fix other keys, as with holding={names[0]!r}"
        )
    columns = 2 if len(names) == 4 else min(3, len(names))
    rows = math.ceil(len(names) / columns)
    size = 2.4 + 3 * columns, 0.8 + 2.6 * rows
    figure = Figure(figsize=size, layout="constrained", facecolor="white")
    grid = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for unused in grid[len(names) :]:
        unused.remove()
    return figure, dict(zip(names, grid, strict=False))
