"""The leaderboard of each variant, with the notes that explain it."""

from collections.abc import Iterable, Iterator

import pandas as pd

from causal_env.goals.by_name import goals_among, measures_of
from causal_env.goals.measure import SCORE, Measure
from causal_env.report import tables
from causal_env.report.tables import EMPTY, FrameRow, TextColumn, TextTable
from causal_env.tournament.statistics.measures import own_measures
from causal_env.tournament.statistics.sample import Study, episodes_of
from causal_env.tournament.statistics.standings import fails_often, leaderboard
from causal_env.tournament.storage.earlier_formats import shown_config
from causal_env.tournament.storage.results import StoredResults
from causal_env.tournament.sweeps import written
from causal_env.wording import count, plain, shortened, title

NOTHING_PLAYED = "No episode has been played yet."
FAILURE_NOTE = "A failed episode counts, with nothing achieved, at the full cost."


class Board:
    """The standings in a variant of a scenario, or in the whole study if `overall`.

    Attributes
    ----------
    episodes, standings, rows
        What it sums up, its part of the leaderboard, and each agent's row of that.
    measures, metrics
        Those of the goals, and the user's own, that have a value here.
    """

    def __init__(
        self, study: Study, episodes: pd.DataFrame, standings: pd.DataFrame, overall: bool = False
    ) -> None:
        self.episodes, self.standings, self.overall = episodes, standings, overall
        self.rows: list[FrameRow] = list(standings.to_dict("records"))
        self.scenario, self.variant = self.rows[0]["scenario"], self.rows[0]["variant"]
        self.title = title(self.scenario, self.variant)
        most = standings["episodes"].max()
        self.size = f"{count(most, 'episode')} an agent" if overall else count(most, "world")
        self.failed = bool(standings["failed"].any())
        self.measures = self._with_values(_shown_measures(episodes))
        self.metrics = self._with_values(own_measures(episodes).values())
        self.notes = [*options_notes(study, standings["agent"]), *self._caveats()]

    def table(self, every_interval: bool = False) -> TextTable:
        """Write it out, with a column for the score's interval or with each one in brackets."""
        rows, figures = self.rows, []
        for measure in self.measures + self.metrics:
            if every_interval:
                texts = [tables.with_interval(measure, row) for row in rows]
            else:
                texts = [tables.with_unit(measure, row[measure.name]) for row in rows]
            figures.append(TextColumn(plain(measure.heading), texts))
        if self.failed:
            failures = TextColumn("failed", [str(row["failed"]) for row in rows])
            figures.insert(len(self.measures), failures)
        if not every_interval:
            intervals = [tables.interval(SCORE, row) or EMPTY for row in rows]
            figures.insert(1, TextColumn("95% interval", intervals))
        ranks = TextColumn("rank", [rank(row) for row in rows])
        agents = TextColumn("agent", [plain(row["agent"]) for row in rows])
        return TextTable(f"{self.title}: {self.size}", [ranks, agents], figures, self.notes)

    def _with_values(self, measures: Iterable[Measure]) -> list[Measure]:
        table = self.standings
        filled = [measure for measure in measures if table[measure.name].notna().any()]
        return [measure for measure in filled if not measure.rare or table[measure.name].any()]

    def _caveats(self) -> Iterator[str]:
        """Say how the figures were weighed, and which agents and episodes they leave out."""
        episodes, table = self.episodes, self.standings
        if self.overall:
            yield "Scenarios weigh equally, and so do a scenario's variants."
        if absent := sorted(set(episodes["agent"].unique()) - set(table["agent"])):
            yield f"Left out, for not having played every variant: {plain(', '.join(absent))}."
        if aside := (table["played"] - table["episodes"]).sum():
            yield (
                "Unfinished: agents are compared on the worlds that all have played, which leaves "
                f"out {count(aside, 'episode')}. Resume the run to use them."
            )
        for measure in [one for one in self.measures if not one.paired] + self.metrics:
            missing = episodes["agent"][episodes[measure.numerator].isna()].value_counts()
            # An agent with no value at all shows a dash, which needs no note.
            partly = missing[missing < episodes["agent"].value_counts()[missing.index]]
            if listed := ", ".join(f"{name} {n:,}" for name, n in partly.items() if n):
                yield f"The {measure.heading} leaves out episodes that have none: {plain(listed)}."
        if table["cost_over_floor"].notna().any() and episodes["floor_exact"].eq(False).any():
            yield "Some floors are only lower bounds, so cost/floor may be overstated."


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


def boards(study: Study) -> list[Board]:
    """Make a board for each variant and, if there are several, a last one for them all.

    That one is left out if it would keep only one of several agents.
    """
    episodes, by_variant = episodes_of(study), ["scenario", "variant"]
    played = episodes.groupby(by_variant, sort=False, observed=True)
    standings = leaderboard(episodes).groupby(by_variant, sort=False)
    made = [Board(study, played.get_group(name), table) for name, table in standings]
    if len(made) > 1:
        table = leaderboard(episodes, overall=True)
        if len(table) >= min(2, episodes["agent"].nunique()):
            made.append(Board(study, episodes, table, overall=True))
    return made


def options_notes(study: Study, agents: Iterable[str], where: str = "") -> Iterator[str]:
    """State these agents' options, if whole results tell them. A copy's name has its swept ones."""
    entries = shown_config(study.config)["agents"] if isinstance(study, StoredResults) else {}
    for agent in filter(entries.get, agents):
        settings = [
            f"{option}={shortened(written(value), 60)}"
            for option, value in entries[agent]["options"].items()
            if option not in entries[agent].get("point", {})
        ]
        if settings:
            yield plain(f"{agent} played{where} with {', '.join(settings)}.")


def _shown_measures(episodes: pd.DataFrame) -> list[Measure]:
    goals = goals_among(episodes["goal"].unique())
    # A column that one goal ranks by and another only logs means two things, not to be averaged.
    unshown = {name for goal in goals for name in goal.columns.keys() - measures_of([goal]).keys()}
    return [measure for name, measure in measures_of(goals).items() if name not in unshown]
