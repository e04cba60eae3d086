"""The leaderboard in a terminal: the measures that fit its width, the most telling first."""

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from causal_env.report.boards import EMPTY, SCORE, Board, boards, key, rank
from causal_env.tournament.storage.results import StoredResults
from causal_env.wording import plain

MAX_TABLES = 12
_GAP = 2
_LONGEST_NAME = 32
_FIRST_TO_GO = (
    "brier",
    "interventions",
    "best gain",
    "solved",
    "/floor",
    "effect error",
    "spurious",
    "wrong",
    "cost",
    "95% interval",
)


def print_leaderboard(results: StoredResults, console: Console) -> None:
    """Print a table for each variant and one overall; past `MAX_TABLES`, only the overall one."""
    shown = boards(results.episodes)
    if not shown:
        console.print("No episode has been played yet.")
        return
    closing = []
    if len(shown) > MAX_TABLES + 1 and shown[-1].overall:
        closing = [f"The report has a table for each of the {len(shown) - 1} variants."]
        shown = shown[-1:]
    for board in shown:
        console.print(Text.assemble((board.title, "bold"), f": {board.size}"))
        console.print(_table(board, console.width))
        for note in board.notes:
            console.print(Text(note, "dim"))
        console.print()
    for note in key(shown) + closing:
        console.print(Text(note, "dim"))


def _cells(board: Board) -> dict[str, list[str]]:
    score, rows = SCORE, board.rows
    cells = {
        "rank": [rank(row) for row in rows],
        "agent": [plain(row["agent"]) for row in rows],
        "score": [score.value(row) for row in rows],
        "95% interval": [score.interval(row) or EMPTY for row in rows],
    }
    for column in board.columns:
        cells[plain(column.heading.replace("cost/", "/"))] = [column.value(row) for row in rows]
    if board.failed:
        cells["failed"] = [str(row["failed"]) for row in rows]
    return cells


def _table(board: Board, room: int) -> Table:
    cells = _cells(board)
    widths = {heading: max(map(cell_len, [heading, *texts])) for heading, texts in cells.items()}
    widths["agent"] = min(widths["agent"], _LONGEST_NAME)

    def spare() -> int:
        return room - sum(widths.values()) - _GAP * (len(widths) - 1)

    for heading in _FIRST_TO_GO:
        if spare() < 0:
            widths.pop(heading, None)
    table = Table(box=None, padding=(0, _GAP // 2), pad_edge=False)
    for heading in widths:
        if heading == "agent":
            table.add_column(heading, overflow="fold")
        else:
            table.add_column(
                heading, justify="left" if heading == "rank" else "right", no_wrap=True
            )
    for index, row in enumerate(board.rows):
        texts = [Text(cells[heading][index]) for heading in widths]
        table.add_row(*texts, style="italic" if row["reference"] else None)
    return table
