"""A model's true mean response under any intervention, and the search for the best one.

Linear models and small probability tables have exact means. Other models are simulated, with the
same noise under every intervention, so that differences are sharper than the means themselves.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from causal_env.agent import Range, States
from causal_env.arrays import Floats
from causal_env.errors import LimitError
from causal_env.worlds.world import Model, Request

Targets = tuple[int, ...]
Allowed = tuple[tuple[Targets, tuple[Range | States, ...]], ...]
"""The sets to search, each with the values that its variables may take."""

DRAWS = 50_000
"""For a simulated mean. The search first screens its grid, and then climbs, with fewer."""
_SCREENING_DRAWS, _CLIMBING_DRAWS = 1_000, 8_000
_GRID_POINTS = {1: 33, 2: 13, 3: 7, 4: 4}
"""Along each range, by the number of targets. Larger sets start from their corners."""
_CLIMBS, _HALVINGS = 4, 7
MAX_EXACT_SETTINGS, MAX_SIMULATED_SETTINGS = 2_000_000, 20_000


class Optimum(NamedTuple):
    """The best intervention, its mean response, and the standard error of its gain."""

    do: Mapping[int, float]
    mean: float
    error: float


class TrueMeans:
    """What a model's response does on average. It remembers what it has worked out."""

    def __init__(self, model: Model, response: int) -> None:
        self.model, self.response = model, response
        self._cached_mean_at = lru_cache(1024)(self._mean_at)

    def under(self, do: Mapping[int, float] | Mapping[int, Floats]) -> float:
        """Return the mean response. Targets may have a value for each of several samples."""
        targets = tuple(sorted(do))
        values = [np.atleast_1d(do[v]).astype(float) for v in targets]
        if all((column == column[0]).all() for column in values):
            return self._cached_mean_at(targets, *(float(column[0]) for column in values))
        return self._mean_at(targets, *values)

    @cached_property
    def sd(self) -> float:
        """The standard deviation of the response when nothing is set."""
        if linear := self.model.linear:
            return float(linear.sds[self.response])
        return float(self.simulated((), (), DRAWS).std())

    def simulated(self, targets: Targets, values: Sequence[float | Floats], draws: int) -> Floats:
        """Draw the response, always from the same noise."""
        assigned = {
            v: np.tile(x, math.ceil(draws / np.size(x)))[:draws]
            for v, x in zip(targets, values, strict=True)
        }
        rng = np.random.default_rng(draws)
        return self.model.intervene(Request(assigned, self.response, draws, rng)).y

    def _mean_at(self, targets: Targets, *values: float | Floats) -> float:
        if exact := self.model.mean_response(list(targets), self.response):
            return float(exact(np.column_stack(values) if values else np.empty((1, 0))).mean())
        return float(self.simulated(targets, values, DRAWS).mean())


@lru_cache(8)
def true_means(model: Model, response: int) -> TrueMeans:
    """Return the one `TrueMeans` that equal models share."""
    return TrueMeans(model, response)


@lru_cache(8)
def best_intervention(means: TrueMeans, allowed: Allowed, sign: int) -> Optimum:
    """Return the intervention with the largest ``sign * mean``; the smaller set wins a tie."""
    _check_size(sum(math.prod(map(len, ranges)) for _, ranges in allowed), MAX_EXACT_SETTINGS)
    finalists: list[tuple[float, dict[int, float]]] = []
    simulated = []
    for targets, ranges in allowed:
        if exact := means.model.mean_response(list(targets), means.response):
            corners = np.array(list(product(*ranges)), float)  # or every state
            heights = sign * exact(corners)
            do = dict(zip(targets, corners[heights.argmax()].tolist(), strict=True))
            finalists.append((float(heights.max()), do))
        elif targets:
            simulated.append((targets, ranges))
        else:
            finalists.append((sign * means.under({}), {}))
    finalists += [(sign * means.under(do), do) for do in _searched(means, tuple(simulated), sign)]
    top = max(height for height, _ in finalists) - 1e-12 * means.sd
    do = min((do for height, do in finalists if height >= top), key=len)
    error = 0.0
    if simulated or not means.model.mean_response([], means.response):
        treated = means.simulated(tuple(do), list(do.values()), DRAWS)
        error = float((treated - means.simulated((), (), DRAWS)).std() / math.sqrt(DRAWS))
    return Optimum(do, means.under(do), error)


def _searched(means: TrueMeans, allowed: Allowed, sign: int) -> list[dict[int, float]]:
    """Screen a grid over each set, and climb from the highest of the grids' peaks."""
    grids = [[_axis(one, len(ranges)) for one in ranges] for _, ranges in allowed]
    _check_size(sum(math.prod(map(len, grid)) for grid in grids), MAX_SIMULATED_SETTINGS)
    peaks = []
    for (targets, ranges), grid in zip(allowed, grids, strict=True):
        points = list(product(*grid))
        heights = sign * np.array(
            [means.simulated(targets, point, _SCREENING_DRAWS).mean() for point in points]
        )
        places = list(range(len(points)))
        if isinstance(ranges[0], Range):
            places = _peaks(heights.reshape([len(axis) for axis in grid]))
        peaks += [(heights[i], targets, ranges, points[i]) for i in places]
    peaks.sort(key=lambda peak: -peak[0])
    # Screening is noisy, so states, which need no climbing, get more finalists.
    finalists = []
    for place, (_, targets, ranges, point) in enumerate(peaks[: 4 * _CLIMBS]):
        if isinstance(ranges[0], States):
            finalists.append(dict(zip(targets, point, strict=True)))
        elif place < _CLIMBS:
            top = _climbed(means, targets, ranges, point, sign)
            finalists.append(dict(zip(targets, top, strict=True)))
    return finalists


def _axis(values: Range | States, targets: int) -> list[float]:
    if isinstance(values, States):
        return [float(state) for state in values]
    return [float(x) for x in np.linspace(*values, _GRID_POINTS.get(targets, 2))]


def _peaks(heights: Floats) -> list[int]:
    """Return the flat places of the points that no neighbour tops. A plateau counts once."""
    peak = np.ones(heights.shape, bool)
    for axis in range(heights.ndim):
        peak &= np.diff(heights, axis=axis, prepend=-np.inf) > 0
        peak &= np.diff(heights, axis=axis, append=-np.inf) <= 0
    return [int(place) for place in np.flatnonzero(peak)]


def _climbed(
    means: TrueMeans,
    targets: Targets,
    ranges: Sequence[Range | States],
    start: tuple[float, ...],
    sign: int,
) -> tuple[float, ...]:
    """Move one target at a time while that helps, in ever smaller steps (compass search)."""

    @lru_cache(None)
    def height(point: tuple[float, ...]) -> float:
        return sign * float(means.simulated(targets, point, _CLIMBING_DRAWS).mean())

    point, share = start, 0.5 / (_GRID_POINTS.get(len(targets), 2) - 1)
    for _ in range(_HALVINGS):
        while True:
            moves = [
                (*point[:i], one.nearest(point[i] + step * (one.high - one.low)), *point[i + 1 :])
                for i, one in enumerate(ranges)
                for step in (-share, share)
            ]
            higher = max([point, *moves], key=height)
            if higher == point:
                break
            point = higher
        share /= 2
    return point


def _check_size(settings: int, most: int) -> None:
    if settings > most:
        raise LimitError(
            f"finding the best intervention would try {settings:,} settings, and the limit is "
            f"{most:,}; lower lab.max_targets, or forbid some variables"
        )
