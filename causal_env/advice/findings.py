"""What `advise` finds, as plain records."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from causal_env.advice.columns import ColumnReading
from causal_env.advice.observations import Pair
from causal_env.inference.belief.effect import Source


@dataclass(frozen=True)
class NextExperiment:
    """Hold the target at the value, and measure the response.

    Attributes
    ----------
    contrast
        A second value, for half of the samples of the same batch. The difference between the two
        is free of any batch effect. Running `value` alone is valid too.
    samples
        How many samples the advice assumes, at both values together.
    """

    target: str
    value: float | str
    cost: float
    contrast: float | str | None
    samples: int


@dataclass(frozen=True)
class CurvePoint:
    """The response's mean when the cause is held at a value, with a 95% interval."""

    value: float
    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Curve:
    """A curved effect.

    Attributes
    ----------
    shape
        What the response does as the cause grows, such as ``"falls, then rises"``.
    share
        The curve's variance over its values, as a share of the response's; at most 1.
    strength
        ``"strong"`` for a share above a quarter, ``"weak"`` below 5%, or else ``"moderate"``.
    points
        The curve across the middle 95% of the observed values, or of wider tested ones.
    source
        ``"observations"``, or ``"experiments"`` once the cause has been set alone to known values.
    """

    shape: str
    share: float
    strength: str
    points: tuple[CurvePoint, ...]
    source: Source


@dataclass(frozen=True)
class ReportedEffect:
    """The change in Y's mean when a variable is raised by one unit, with a 95% interval.

    Attributes
    ----------
    curve
        The effect itself, where it is clearly not straight. The estimate is then only an average
        slope, which may be 0 for a strong effect.
    source
        ``"observations"``, or ``"experiments"`` once the variable has been set to known values.
    """

    estimate: float
    low: float
    high: float
    curve: Curve | None = None
    source: Source = "observations"

    @property
    def is_zero(self) -> bool:
        """Whether the variable is taken to have no effect at all."""
        return self.low == self.high == 0 and not self.curve


@dataclass(frozen=True)
class Best:
    """What to set, and how far that should move the response's mean the way that was asked for.

    The gain's 95% interval runs from `low` to `high`.
    """

    target: str
    value: float | str
    gain: float
    low: float
    high: float


@dataclass(frozen=True)
class Advice:
    """The next experiment, and all that is known so far.

    Attributes
    ----------
    next
        None when no further experiment is advised.
    plan
        The experiments to run together, starting with `next`. It is longer only if that was asked.
    reason
        Why this experiment, or why none.
    directed
        Pairs of cause and effect: given, or over 90% likely.
    undirected
        The other pairs that are more likely joined than not.
    confounded
        The pairs that more likely than not share a hidden cause of their own.
    probabilities
        P(cause → effect), both ways round each possible edge whose direction was not given.
    effects
        Each variable's total effect on the response; None while it is unidentified.
    no_effect
        The probability that each variable does not affect the response at all. If edges are
        learned, it is at most 90% until experiments that could show an effect have shown none.
    untested
        The variables that the observations would clear, but that were never set.
    ranges
        The two ends between which each variable may be set, as labels if it has them.
    columns
        How each column of the table was read.
    learned
        Whether the edges were learned from the data, and not taken from a given graph.
    spent
        The cost of the experiments so far.
    warnings
        What to know before relying on the rest.
    optimize, best
        ``"max"`` or ``"min"`` if that was asked for, and then what to set; None if nothing helps.
    state
        For a two-state response, the state whose probability the effects and the gain change.
    """

    response: str
    next: NextExperiment | None
    reason: str
    directed: tuple[Pair, ...]
    undirected: tuple[Pair, ...]
    probabilities: Mapping[Pair, float]
    effects: Mapping[str, ReportedEffect | None]
    no_effect: Mapping[str, float]
    ranges: Mapping[str, tuple[float | str, float | str]]
    columns: Mapping[str, ColumnReading]
    learned: bool
    spent: float
    warnings: tuple[str, ...]
    optimize: str | None = None
    best: Best | None = None
    state: str | None = None
    plan: tuple[NextExperiment, ...] = ()
    confounded: tuple[Pair, ...] = ()
    untested: tuple[str, ...] = ()

    def _repr_html_(self) -> str:
        from causal_env.advice.phrases import advice_html

        return advice_html(self)

    def draw(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Picture the graph with its probabilities, beside the effects with their intervals.

        The file is PNG, SVG or PDF. An earlier drawing is replaced; any other file only with
        `overwrite`.
        """
        from causal_env.advice.figure import advice_figure
        from causal_env.drawing.painting import check_destination, save_figure

        check_destination(path, overwrite)
        save_figure(advice_figure(self), Path(path), dpi=150)

    def to_dict(self) -> dict[str, Any]:
        """Return plain data, as ``--json`` prints it."""
        plain = asdict(self)
        for effect in filter(None, plain["effects"].values()):
            if effect["curve"] is None:
                del effect["curve"]
        if not self.optimize:
            del plain["optimize"], plain["best"]
        return plain | {
            "probabilities": [
                {"cause": cause, "effect": effect, "probability": probability}
                for (cause, effect), probability in self.probabilities.items()
            ]
        }
