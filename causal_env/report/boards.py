"""The leaderboard of each variant, with the notes that explain it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import pandas as pd

from causal_env.goals.by_name import goals_among, measures_of
from causal_env.goals.measure import SCORE, Measure
from causal_env.report.agents import options_notes
from causal_env.report.tables import (
    EMPTY,
    FrameRow,
    TextColumn,
    TextTable,
    interval,
    with_interval,
    with_unit,
)
from causal_env.tournament.statistics.measures import own_measures
from causal_env.tournament.statistics.resampling import Resampling
from causal_env.tournament.statistics.sample import Study, episodes_of
from causal_env.tournament.statistics.standings import Row, fails_often, standings_and_pairs
from causal_env.wording import count, plain, title

NOTHING_PLAYED = "No episode has been played yet."
FAILURE_NOTE = "A failed episode counts, with nothing achieved, at the full cost."
_MOST_TABLES = 13


@dataclass(frozen=True, eq=False)
class Board:
    """The standings in a variant of a scenario, or in the whole study if `overall`.

    Attributes
    ----------
    episodes, rows, pairs
        What it sums up, each agent's standing, and the test of each two ranked agents.
    measures, metrics
        Those of the goals, and the user's own, that have a value here.
    """

    scenario: str
    variant: str
    overall: bool
    episodes: pd.DataFrame
    rows: list[FrameRow]
    pairs: list[Row]
    measures: list[Measure]
    metrics: list[Measure]
    notes: list[str]

    @property
    def title(self) -> str:
        """The scenario's name, with the variant."""
        return title(self.scenario, self.variant)

    @property
    def size(self) -> str:
        """How much evidence there is."""
        compared = max(row["episodes"] for row in self.rows)
        if self.overall:
            return f"{count(compared, 'episode')} an agent"
        return count(compared, "world")

    @property
    def failed(self) -> bool:
        """Whether any episode failed."""
        return any(row["failed"] for row in self.rows)

    def table(self, every_interval: bool = False) -> TextTable:
        """Write it out, with a column for the score's interval or with each one in brackets."""
        rows, figures = self.rows, []
        for measure in self.measures + self.metrics:
            if every_interval:
                texts = [with_interval(measure, row) for row in rows]
            else:
                texts = [with_unit(measure, row[measure.name]) for row in rows]
            figures.append(TextColumn(plain(measure.heading), texts))
        if self.failed:
            failures = TextColumn("failed", [str(row["failed"]) for row in rows])
            figures.insert(len(self.measures), failures)
        if not every_interval:
            intervals = TextColumn("95% interval", [interval(SCORE, row) or EMPTY for row in rows])
            figures.insert(1, intervals)
        ranks = TextColumn("rank", [rank(row) for row in rows])
        agents = TextColumn("agent", [plain(row["agent"]) for row in rows])
        return TextTable(f"{self.title}: {self.size}", [ranks, agents], figures, self.notes)


def is_ranked(row: FrameRow) -> bool:
    """Whether an agent has a rank: it is no reference, seldom fails, and shares a world."""
    return not pd.isna(row["rank"])


def rank(row: FrameRow) -> str:
    """Write the ranks that the paired tests allow an agent."""
    if not is_ranked(row):
        return "ref" if row["reference"] else EMPTY
    best, worst = row["rank_best"], row["rank_worst"]
    ranks = f"{best}" if best == worst else f"{best}-{worst}"
    return f"a{ranks}" if row["assisted"] else ranks


def shared_notes(shown: list[Board]) -> Iterator[str]:
    """Explain the ranks and failures that these boards show."""
    rows = [row for board in shown for row in board.rows]
    if any(row["rank_best"] != row["rank_worst"] for row in rows if is_ranked(row)):
        yield (
            "A range of ranks means that paired tests (5% level, Holm's correction) cannot tell "
            "the agent from some others."
        )
    if any(row["reference"] for row in rows):
        yield "A reference agent sees every variable, and is not ranked."
    if any(row["assisted"] for row in rows):
        yield "Models that were assisted by the belief tool are ranked apart, as a1, a2 and so on."
    if any(row["failed"] for row in rows):
        yield FAILURE_NOTE
    if any(fails_often(row["failed"], row["played"]) for row in rows):
        yield "An agent that fails over a tenth of its episodes is listed last, and is not ranked."


def abridged(shown: list[Board]) -> tuple[list[Board], list[str]]:
    """Give the boards for a screen, and the notes to close with. Of many, keep the overall one."""
    if len(shown) <= _MOST_TABLES or not shown[-1].overall:
        return shown, list(shared_notes(shown))
    closing = f"The report has a table for each of the {len(shown) - 1} variants."
    return shown[-1:], [*shared_notes(shown[-1:]), closing]


def boards(study: Study) -> list[Board]:
    """Make a board for each variant and, if there are several, a last one for them all.

    That one is left out if it would keep only one of several agents.
    """
    episodes, by_variant = episodes_of(study), ["scenario", "variant"]
    played = episodes.groupby(by_variant, sort=False, observed=True)
    table, pairs = standings_and_pairs(episodes, Resampling())
    tests = {name: list(own) for name, own in groupby(pairs, itemgetter(*by_variant))}
    made = [
        _board(study, played.get_group(name), own, tests.get(name, []), overall=False)
        for name, own in table.groupby(by_variant, sort=False)
    ]
    if len(made) > 1:
        table, pairs = standings_and_pairs(episodes, Resampling(), overall=True)
        if len(table) >= min(2, episodes["agent"].nunique()):
            made.append(_board(study, episodes, table, pairs, overall=True))
    return made


def _board(
    study: Study, episodes: pd.DataFrame, table: pd.DataFrame, pairs: list[Row], overall: bool
) -> Board:
    rows: list[FrameRow] = list(table.to_dict("records"))
    goals = goals_among(episodes["goal"].unique())
    # A column that one goal ranks by and another only logs means two things, not to be averaged.
    unshown = {name for goal in goals for name in goal.columns.keys() - measures_of([goal]).keys()}
    measures = [
        measure
        for name, measure in measures_of(goals).items()
        if name not in unshown and table[name].notna().any()
        if not measure.rare or table[name].any()
    ]
    metrics = [own for name, own in own_measures(episodes).items() if table[name].notna().any()]
    notes = options_notes(study, table["agent"])
    if overall:
        notes.append("Scenarios weigh equally, and so do a scenario's variants.")
    notes += _omissions(episodes, table, [m for m in measures if not m.paired] + metrics)
    if "cost_over_floor" in [m.name for m in measures] and episodes["floor_exact"].eq(False).any():
        notes.append("Some floors are only lower bounds, so cost/floor may be overstated.")
    scenario, variant = rows[0]["scenario"], rows[0]["variant"]
    return Board(scenario, variant, overall, episodes, rows, pairs, measures, metrics, notes)


def _omissions(
    episodes: pd.DataFrame, table: pd.DataFrame, optional: list[Measure]
) -> Iterator[str]:
    """Say which agents and episodes the standings leave out, or their `optional` measures do."""
    if absent := sorted(set(episodes["agent"].unique()) - set(table["agent"])):
        yield f"Left out, for not having played every variant: {plain(', '.join(absent))}."
    if aside := (table["played"] - table["episodes"]).sum():
        yield (
            f"Unfinished: agents are compared on the worlds that all have played, which leaves out "
            f"{count(aside, 'episode')}. Resume the run to use them."
        )
    for measure in optional:
        missing = episodes["agent"][episodes[measure.numerator].isna()].value_counts()
        # An agent with no value at all shows a dash, which needs no note.
        partly = missing[missing < episodes["agent"].value_counts()[missing.index]]
        if listed := ", ".join(f"{name} {n:,}" for name, n in partly.items() if n):
            yield f"The {measure.heading} leaves out episodes that have none: {plain(listed)}."
