"""How results look in a notebook: the leaderboard's tables."""

from causal_env.report.boards import boards, grid, key
from causal_env.report.terminal import MAX_TABLES
from causal_env.tournament.storage.results import StoredResults
from causal_env.wording import html_table


def results_html(results: StoredResults) -> str:
    """Write a table for each variant and one overall; past `MAX_TABLES`, only the last."""
    shown = boards(results.episodes)
    if not shown:
        return "<p>No episode has been played yet.</p>"
    shown = shown[-1:] if len(shown) > MAX_TABLES + 1 and shown[-1].overall else shown
    parts = []
    for board in shown:
        head, *body = grid(board, every_interval=False)
        notes = [
            *board.notes,
            *(["Brackets hold 95% intervals.", *key(shown)] * (board is shown[-1])),
        ]
        parts.append(html_table(f"{board.title}: {board.size}", head, body, " ".join(notes)))
    return "".join(parts)
