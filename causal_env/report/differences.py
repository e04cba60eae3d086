"""Paired differences in a terminal: between two studies, or from one baseline."""

import pandas as pd
from rich.console import Console

from causal_env.goals.measure import SCORE, Measure
from causal_env.report.boards import FAILURE_NOTE, options_notes
from causal_env.report.tables import EMPTY, TextColumn, TextTable, interval, with_unit
from causal_env.report.terminal import print_notes, print_table
from causal_env.tournament.statistics.comparison import compare
from causal_env.tournament.statistics.measures import paired_measure
from causal_env.tournament.statistics.standings import pairwise
from causal_env.tournament.storage.results import StoredResults
from causal_env.wording import count, nearby, plain, title

_TEST_NOTE = (
    "p is from a paired test, Holm-corrected within its table; * marks 0.05 or less. Go by the *: "
    "intervals are not corrected for the number of pairs, and are rough with few worlds."
)


def print_comparison(a: StoredResults, b: StoredResults, name: str, console: Console) -> None:
    """Print a table of one measure for each variant that two studies share."""
    found, measure = compare(a, b, name), paired_measure(a.outcomes, name)
    console.out(f"A: {nearby(a.folder)}\nB: {nearby(b.folder)}\n")
    for _, rows in found.groupby(["scenario", "variant_a", "variant_b"], sort=False):
        first = rows.iloc[0]
        variants = dict.fromkeys([first["variant_a"], first["variant_b"]])
        subject = title(first["scenario"], " against ".join(filter(None, variants)))
        fewest, most = rows["worlds"].min(), rows["worlds"].max()
        worlds = count(most, "shared world")
        if fewest < most:
            worlds = f"{fewest:,} to {worlds}"
        in_a, in_b = (rows[side].map(plain).tolist() for side in ("agent_a", "agent_b"))
        names = [TextColumn("in A", in_a), TextColumn("in B", in_b)]
        if in_a == in_b:
            names = [TextColumn("agent", in_a)]
        figures = [
            TextColumn("A", [with_unit(measure, value) for value in rows["a"]]),
            TextColumn("B", [with_unit(measure, value) for value in rows["b"]]),
            *_lead(rows, measure, "B - A"),
        ]
        notes = list(options_notes(a, rows["agent_a"].unique(), " in A"))
        notes += options_notes(b, rows["agent_b"].unique(), " in B")
        if first["changes"]:
            notes.append(plain(f"From A to B, {first['changes']}."))
        heading = f"{subject}: {plain(measure.heading)}, {worlds}"
        print_table(TextTable(heading, names, figures, notes + _failures(rows)), console)
    scenarios = {*a.config["scenarios"], *b.config["scenarios"]}
    if unmatched := sorted(scenarios - set(found["scenario"])):
        print_notes([plain(f"No world in common: {', '.join(unmatched)}.")], console)
    print_notes([_TEST_NOTE], console)


def print_against(results: StoredResults, baseline: str, console: Console) -> None:
    """Print each agent's lead in score over one baseline."""
    found = pairwise(results.outcomes, baseline=baseline)
    console.print()
    for _, rows in found.groupby(["scenario", "variant"], sort=False):
        subject = title(*rows.iloc[0][["scenario", "variant"]])
        heading = f"{subject}: score against {plain(baseline)}"
        agents = TextColumn("agent", rows["agent"].map(plain).tolist())
        print_table(TextTable(heading, [agents], _lead(rows, SCORE, "lead")), console)
    print_notes([_TEST_NOTE], console)


def _lead(rows: pd.DataFrame, measure: Measure, heading: str) -> list[TextColumn]:
    pairs = rows.to_dict("records")
    tests = [f"{pair['p_adjusted']:.2g} {'*' if pair['apart'] else ' '}" for pair in pairs]
    leads = [with_unit(measure, pair["difference"]) for pair in pairs]
    ends = [interval(measure, pair, "difference") or EMPTY for pair in pairs]
    return [TextColumn(heading, leads), TextColumn("95% interval", ends), TextColumn("p", tests)]


def _failures(rows: pd.DataFrame) -> list[str]:
    failed = dict.fromkeys(
        f"{row[f'agent_{side}']} {row[f'failed_{side}']:,} in {side.upper()}"
        for row in rows.to_dict("records")
        for side in "ab"
        if row[f"failed_{side}"]
    )
    return [plain(f"Failed: {', '.join(failed)}. {FAILURE_NOTE}")] if failed else []
