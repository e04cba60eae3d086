"""What `advise` returns."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from causal_env.advice.findings import Findings
from causal_env.advice.phrases import advice_html


class Advice(Findings):
    """The next experiment, and all that is known so far. `Findings` explains each attribute."""

    def _repr_html_(self) -> str:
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
