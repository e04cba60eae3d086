"""The leaderboard as text cells and notes, the same for the terminal, the page and the papers."""

import math
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from causal_env.tournament.statistics.standings import fails_often, leaderboard
from causal_env.wording import count, plain, title

Standing = Mapping[Hashable, Any]

EMPTY = "-"
RANK_NOTE = (
    "A range of ranks means that paired tests (5% level, Holm's correction) cannot tell the agent "
    "from some others."
)
REFERENCE_NOTE = "A reference agent sees every variable, and is not ranked."
FAILURE_NOTE = "A failed episode counts, with nothing recovered, at the full cost."
FAILING_NOTE = "An agent that fails over a tenth of its episodes is listed last, and is not ranked."


@dataclass(frozen=True)
class Column:
    """How a measure is headed, labelled on an axis, and written."""

    measure: str
    heading: str
    label: str
    digits: int
    share: bool = False

    def number(self, value: float) -> str:
        """Write a value; a share becomes a percentage, without its sign."""
        if math.isnan(value):
            return EMPTY
        value *= 100 if self.share else 1
        if abs(value) >= 1e6 or (self.measure == "cost" and 0 < value < 0.1):
            return f"{value:.3g}"
        return f"{value:z.{self.digits}f}"

    def value(self, row: Standing) -> str:
        """Write an agent's value."""
        text = self.number(row[self.measure])
        return text + "%" * (self.share and text != EMPTY)

    def interval(self, row: Standing) -> str:
        """Write an agent's interval, or nothing if it has none."""
        low, high = row[f"{self.measure}_low"], row[f"{self.measure}_high"]
        return "" if math.isnan(low) else f"{self.number(low)}, {self.number(high)}"


COLUMNS = {
    column.measure: column
    for column in (
        Column("score", "score", "Score", 3),
        Column("recovered", "recovered", "Open edges recovered", 1, share=True),
        Column("wrong", "wrong", "Open edges wrong", 1, share=True),
        Column("solved", "solved", "Worlds solved", 1, share=True),
        Column("identified", "identified", "Effects identified", 1, share=True),
        Column("effect_error", "effect error", "Effect error", 3),
        Column("interventions", "interventions", "Interventions", 2),
        Column("cost", "cost", "Cost", 2),
        Column("cost_over_floor", "cost/floor", "Cost over floor", 2),
    )
}


@dataclass(frozen=True)
class Board:
    """One table: a variant of a scenario, or the whole study if `overall`."""

    scenario: str
    variant: str
    overall: bool
    rows: list[Standing]
    columns: list[Column]
    size: str
    notes: list[str]

    @property
    def title(self) -> str:
        """The table's name."""
        return title(self.scenario, self.variant)

    @property
    def failed(self) -> bool:
        """Whether any episode failed."""
        return any(row["failed"] for row in self.rows)


def is_ranked(row: Standing) -> bool:
    """Whether an agent has a rank: it is no reference, seldom fails, and shares a world."""
    return not pd.isna(row["rank"])


def rank(row: Standing) -> str:
    """Write the ranks that the paired tests allow an agent."""
    if not is_ranked(row):
        return "ref" if row["reference"] else EMPTY
    best, worst = row["rank_best"], row["rank_worst"]
    return f"{best}" if best == worst else f"{best}-{worst}"


def key(shown: list[Board]) -> list[str]:
    """Explain the ranks and failures that these tables show."""
    rows = [row for board in shown for row in board.rows]
    needed = {
        RANK_NOTE: [row["rank_best"] != row["rank_worst"] for row in rows if is_ranked(row)],
        REFERENCE_NOTE: [row["reference"] for row in rows],
        FAILURE_NOTE: [row["failed"] for row in rows],
        FAILING_NOTE: [fails_often(row["failed"], row["played"]) for row in rows],
    }
    return [note for note, cases in needed.items() if any(cases)]


def boards(episodes: pd.DataFrame) -> list[Board]:
    """Make a table for each variant and, if there are several, a last one for them all."""
    by_variant = ["scenario", "variant"]
    played = episodes.groupby(by_variant, sort=False, observed=True)
    made = [
        _board(table, played.get_group(name), overall=False)
        for name, table in leaderboard(episodes).groupby(by_variant, sort=False)
    ]
    if len(made) > 1 and len(table := leaderboard(episodes, overall=True)):
        made.append(_board(table, episodes, overall=True))
    return made


def _board(table: pd.DataFrame, episodes: pd.DataFrame, overall: bool) -> Board:
    rows: list[Standing] = list(table.to_dict("records"))
    measures = [measure for measure in COLUMNS if table[measure].notna().any()]
    # The error of a claim's effects and that of an estimate are not to be averaged together.
    if "effect_error" in measures and episodes["identified"].isna().any():
        measures.remove("effect_error")
    compared = int(table["episodes"].max())
    size = f"{count(compared, 'episode')} an agent" if overall else count(compared, "world")
    notes = list(_notes(rows, episodes, measures, overall))
    columns = [COLUMNS[measure] for measure in measures]
    return Board(rows[0]["scenario"], rows[0]["variant"], overall, rows, columns, size, notes)


def _notes(
    rows: list[Standing], episodes: pd.DataFrame, measures: list[str], overall: bool
) -> Iterator[str]:
    if overall:
        yield "Scenarios weigh equally, and so do a scenario's variants."
    if absent := sorted(set(episodes["agent"].unique()) - {row["agent"] for row in rows}):
        yield f"Left out, for not having played every variant: {plain(', '.join(absent))}."
    if aside := sum(row["played"] - row["episodes"] for row in rows):
        yield (
            f"Unfinished: agents are compared on the worlds that all have played, which leaves out "
            f"{count(aside, 'episode')}. Resume the run to use them."
        )
    if "effect_error" in measures:
        missing = episodes["agent"][episodes["effect_error"].isna()].value_counts()
        if listed := ", ".join(f"{name} {n:,}" for name, n in missing.items() if n):
            yield f"The effect error leaves out episodes with no estimate: {plain(listed)}."
    if "cost_over_floor" in measures and episodes["floor_exact"].eq(False).any():
        yield "Some floors are only lower bounds, so cost/floor may be overstated."
