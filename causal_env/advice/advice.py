"""What `advise` returns."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from causal_env.advice.effects import Effect

Pair = tuple[str, str]


@dataclass(frozen=True)
class NextExperiment:
    """Hold the target at the value, and measure the response."""

    target: str
    value: float
    cost: float


@dataclass(frozen=True)
class Advice:
    """The next experiment, and all that is known so far.

    Attributes
    ----------
    next
        None when no further experiment is advised.
    reason
        Why this experiment, or why none.
    directed
        Pairs of cause and effect: given, implied, or over 90% likely.
    undirected
        Edges whose direction is still unknown.
    probabilities
        P(cause → effect), both ways round each edge that started undirected and may matter to the
        response.
    effects
        Each variable's total effect on the response; None while it is unidentified.
    learned
        Whether the graph was learned from the observations.
    spent
        The cost of the experiments so far.
    warnings
        What to know before relying on the rest.
    """

    response: str
    next: NextExperiment | None
    reason: str
    directed: tuple[Pair, ...]
    undirected: tuple[Pair, ...]
    probabilities: Mapping[Pair, float]
    effects: Mapping[str, Effect | None]
    learned: bool
    spent: float
    warnings: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """Return plain data, as ``--json`` prints it."""
        plain = asdict(self)
        for effect in filter(None, plain["effects"].values()):
            if effect["curve"] is None:
                del effect["curve"]
        return plain | {
            "probabilities": [
                {"cause": cause, "effect": effect, "probability": probability}
                for (cause, effect), probability in self.probabilities.items()
            ]
        }
