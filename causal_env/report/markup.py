"""The leaderboard as Markdown and LaTeX tables."""

import html
import re

import pandas as pd

from causal_env.report.boards import Board, boards, is_ranked, key, rank
from causal_env.wording import plain

_INTERVALS = "Brackets hold 95% intervals."
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]|~#$!@:]")
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def to_markdown(episodes: pd.DataFrame) -> str:
    """Write each table of the leaderboard in Markdown, with every measure's interval."""
    shown, parts = boards(episodes), []
    for board in shown:
        head, *body = _grid(board, every_interval=True)
        lines = [head, [":--", ":--", *["--:"] * (len(head) - 2)]]
        lines += [[place, _markdown(agent), *cells] for place, agent, *cells in body]
        parts.append(f"## {_markdown(board.title)}: {board.size}")
        parts.append("\n".join(f"| {' | '.join(cells)} |" for cells in lines))
        parts += map(_markdown, board.notes)
    return "\n\n".join([*parts, " ".join([_INTERVALS, *key(shown)])]) + "\n"


def to_latex(episodes: pd.DataFrame) -> str:
    r"""Write each table of the leaderboard for ``\input``, with the score's interval."""
    lines = [r"% Needs \usepackage{booktabs}."]
    for board in boards(episodes):
        head, *body = _grid(board, every_interval=False)
        caption = [f"{board.title}: {board.size}.", _INTERVALS, *key([board]), *board.notes]
        lines += [
            r"\begin{table}[htbp]",
            r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            rf"\caption{{{_latex(' '.join(caption))}}}",
            r"\smallskip",
            rf"\begin{{tabular}}{{ll{'r' * (len(head) - 2)}}}",
            r"\toprule",
            " & ".join(map(_latex, head)) + r" \\",
        ]
        for index, (place, agent, *cells) in enumerate(body):
            if index == 0 or is_ranked(board.rows[index - 1]) > is_ranked(board.rows[index]):
                lines.append(r"\midrule")
            figures = [re.sub(r"-(?=\d)", "$-$", cell.replace("%", r"\%")) for cell in cells]
            lines.append(" & ".join([place.replace("-", "--"), _latex(agent), *figures]) + r" \\")
        lines += [r"\bottomrule", r"\end{tabular}", r"\end{table}", ""]
    return "\n".join(lines)


def _grid(board: Board, every_interval: bool) -> list[list[str]]:
    headings = [column.heading for column in board.columns]
    grid = [["rank", "agent", *headings, *["failed"] * board.failed]]
    for row in board.rows:
        cells = [rank(row), plain(row["agent"])]
        for column in board.columns:
            interval = column.interval(row) if every_interval or column.name == "score" else ""
            cells.append(column.value(row) + f" [{interval}]" * bool(interval))
        grid.append(cells + [str(row["failed"])] * board.failed)
    return grid


def _markdown(text: str) -> str:
    # Entities for the HTML characters, since not every dialect honours a backslash before them.
    return html.escape(_MARKDOWN_SPECIAL.sub(r"\\\g<0>", text), quote=False)


def _latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", text.translate(_LATEX))
