"""A number that leaderboards summarize, with how it is computed, written and explained."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Measure:
    """The sum of a column of the episodes, over the sum of another or over their number.

    Attributes
    ----------
    label
        What an axis calls it.
    meaning
        Its definition, for the report.
    digits, share
        The decimals to show, and whether to show a percentage.
    column, over
        The numerator, by default the column `name`, and the denominator.
    paired
        Whether agents can be compared on it world by world.
    rare
        Whether most scenarios never have any, so that a table leaves out a column of zeros.
    gist
        Its meaning in a few words, for the legend under a terminal's table.
    """

    name: str
    label: str
    meaning: str = ""
    digits: int = 3
    share: bool = False
    column: str = ""
    over: str | None = None
    paired: bool = True
    rare: bool = False
    gist: str = ""

    @property
    def numerator(self) -> str:
        """The column that is summed."""
        return self.column or self.name

    @property
    def heading(self) -> str:
        """What a table calls it."""
        return self.name.replace("_over_", "/").replace("_", " ")


SCORE = Measure("score", "Score", gist="what was achieved (at most 1), less a charge for cost")
SPENDING = (
    Measure("interventions", "Interventions", digits=2),
    Measure("cost", "Cost", digits=2),
    Measure(
        "cost_over_floor",
        "Cost over floor",
        "Total cost over the total of the floors, the least costs that settle each world in "
        "hindsight. A ranked agent gets below 1 only by leaving worlds unsettled, or by guessing.",
        digits=2,
        column="cost",
        over="floor",
        gist="cost, as a multiple of the least that would have been enough",
    ),
)
"""What every goal measures after its own measures."""
FLOOR = Measure("floor", "Floor", digits=2, paired=False)
