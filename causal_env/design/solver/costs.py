"""Adding and comparing costs, so that rounding decides nothing."""

import math
from collections.abc import Iterable, Sequence

from causal_env.graphs.bits import members

TOLERANCE = 1e-12
"""Two costs that differ by less than this share of them count as equal."""


def cost_of(costs: Sequence[float], chosen: int) -> float:
    """Add up the costs of a set, with one rounding."""
    return math.fsum([costs[member] for member in members(chosen)])


def as_integers(costs: Iterable[float]) -> tuple[list[int], int]:
    """Return finite costs as exact numerators over one denominator."""
    ratios = [float(cost).as_integer_ratio() for cost in costs]
    scale = max((denominator for _, denominator in ratios), default=1)
    return [numerator * (scale // denominator) for numerator, denominator in ratios], scale
