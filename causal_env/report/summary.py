"""One measure for a whole study, as a paper shows it: agents down, and variants across."""

from causal_env.errors import InputError, one_of
from causal_env.goals.measure import SCORE, Measure
from causal_env.report.boards import FAILURE_NOTE, Board, is_ranked, options_notes
from causal_env.report.tables import EMPTY, FrameRow, TextColumn, TextTable, with_interval
from causal_env.tournament.statistics.sample import Study
from causal_env.wording import plain

BRACKETS_NOTE = "Brackets hold 95% intervals."
_BOLD_NOTE = (
    "Bold scores are those that no other beats in paired tests (5% level, Holm's correction)."
)


def summary(study: Study, shown: list[Board], name: str) -> TextTable:
    """Tabulate a measure from a study's boards. Agents follow their overall rank."""
    if not shown:
        raise InputError("no episode has been played yet")
    known = {measure.name: measure for board in shown for measure in board.measures + board.metrics}
    measure = known[one_of("measure", name, known)]
    agents = {row["agent"]: _name(row) for board in reversed(shown) for row in board.rows}
    variants = [board for board in shown if not board.overall]
    one_scenario = len({board.scenario for board in variants}) == 1
    figures = []
    for board in shown:
        heading = plain(board.variant) if one_scenario and board.variant else board.title
        figures.append(_column(heading, board, list(agents), measure))
    title = measure.label
    if one_scenario:
        title += f" in {plain(variants[0].scenario)}"
    if len({board.size for board in variants}) == 1:
        title += f", on {variants[0].size}"
    notes = [BRACKETS_NOTE, *options_notes(study, agents)]
    if measure == SCORE:
        notes.append(_BOLD_NOTE)
    if any(board.failed for board in shown):
        notes.append(FAILURE_NOTE)
    return TextTable(title, [TextColumn("agent", list(agents.values()))], figures, notes)


def _name(row: FrameRow) -> str:
    name = plain(row["agent"])
    if row["assisted"]:
        return f"{name} (assisted, ranked apart)"
    return f"{name} (ref.)" if row["reference"] else name


def _column(heading: str, board: Board, agents: list[str], measure: Measure) -> TextColumn:
    texts, bold = [EMPTY] * len(agents), []
    if measure.name in [known.name for known in board.measures + board.metrics]:
        for row in board.rows:
            place = agents.index(row["agent"])
            texts[place] = with_interval(measure, row)
            if measure == SCORE and is_ranked(row) and row["rank_best"] == 1:
                bold.append(place)
    return TextColumn(heading, texts, bold)
