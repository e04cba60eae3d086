"""The leaderboard as Markdown, as LaTeX, and as a notebook's HTML."""

import html
import math
import re
from dataclasses import replace

from causal_env.report.boards import NOTHING_PLAYED, Board, boards, shared_notes
from causal_env.report.summary import BRACKETS_NOTE, summary
from causal_env.report.tables import TextColumn, TextTable
from causal_env.tournament.statistics.sample import Study
from causal_env.wording import html_table

_BOOKTABS = "% Needs \\usepackage{booktabs}.\n"
_LETTERS_ACROSS = 90  # of a table on an article's page
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]|~#$!@]|:(?! )")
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


def to_markdown(episodes: Study) -> str:
    """Write each table of the leaderboard in Markdown, with every measure's interval.

    Given a study's whole results in place of their `episodes`, this and the other tables also say
    which options each agent played with.
    """
    return markdown_boards(boards(episodes))


def to_latex(episodes: Study) -> str:
    r"""Write each table of the leaderboard for ``\input``, with the score's interval."""
    return latex_boards(boards(episodes))


def summary_to_markdown(episodes: Study, measure: str = "score") -> str:
    """Write one table of a measure, with a row for each agent and a column for each variant."""
    return markdown_table(summary(episodes, boards(episodes), measure))


def summary_to_latex(episodes: Study, measure: str = "score") -> str:
    r"""Write the table of `summary_to_markdown` for ``\input``.

    Variants that do not fit across the page go on in further tables.
    """
    return latex_summary(summary(episodes, boards(episodes), measure))


def to_html(episodes: Study) -> str:
    """Write the leaderboard for a notebook, with the notes that all tables share under the last."""
    shown, parts = boards(episodes), []
    for board in shown:
        table = board.table()
        head, *body = table.rows()
        notes = [*table.notes, *shared_notes(shown)] if board is shown[-1] else table.notes
        parts.append(html_table(table.title, head, body, " ".join(notes)))
    return "".join(parts) or f"<p>{NOTHING_PLAYED}</p>"


def markdown_boards(shown: list[Board]) -> str:
    """Write these boards as `to_markdown` does."""
    tables = [markdown_table(board.table(every_interval=True)) for board in shown]
    return "\n".join([*tables, " ".join([BRACKETS_NOTE, *shared_notes(shown)])]) + "\n"


def markdown_table(table: TextTable) -> str:
    """Write a table with its title and notes."""
    columns = [[_markdown(c.heading), ":--", *map(_markdown, c.texts)] for c in table.names]
    for heading, texts, bold in table.figures:
        cells = [f"**{text}**" if row in bold else text for row, text in enumerate(texts)]
        columns.append([_markdown(heading), "--:", *cells])
    grid = "\n".join(f"| {' | '.join(cells)} |" for cells in zip(*columns, strict=True))
    return "\n\n".join([f"## {_markdown(table.title)}", grid, *map(_markdown, table.notes)]) + "\n"


def latex_boards(shown: list[Board]) -> str:
    """Write these boards as `to_latex` does."""
    tables = [replace(b.table(), notes=[*shared_notes([b]), *b.notes]) for b in shown]
    return _BOOKTABS + "\n".join(map(_latex_table, tables))


def latex_summary(table: TextTable) -> str:
    """Write a summary as `summary_to_latex` does."""
    parts = [part for column in table.figures for part in column.heading.split(", ")]
    parts += [
        text.partition(" ")[2].strip("[]") for column in table.figures for text in column.texts
    ]
    room = _LETTERS_ACROSS - max(map(len, table.names[0].texts))
    fitting = max(1, room // (max(map(len, parts)) + 2))
    size = len(table.figures)
    across = math.ceil(size / math.ceil(size / fitting))  # as even as can be
    tables = []
    for first in range(0, size, across):
        title = f"{table.title}, continued" if first else table.title
        tables.append(replace(table, title=title, figures=table.figures[first : first + across]))
    return _BOOKTABS + "\n".join(map(_latex_table, tables))


def _latex_table(table: TextTable) -> str:
    columns = []
    for heading, texts, _ in table.names:
        dash = "--" if heading == "rank" else "-"
        columns.append([heading, *(_latex(text).replace("-", dash) for text in texts)])
    columns += map(_latex_figures, table.figures)
    head, *body = (" & ".join(cells) + r" \\" for cells in zip(*columns, strict=True))
    lines = [
        r"\begin{table}[htbp]",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{_latex(' '.join([f'{table.title}.', *table.notes]))}}}",
        r"\smallskip",
        rf"\begin{{tabular}}{{{'l' * len(table.names)}{'r' * len(table.figures)}}}",
        r"\toprule",
        head,
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _latex_figures(column: TextColumn) -> list[str]:
    """Write a heading with a line for each of its settings, and intervals below their values."""
    cells = [_stacked(_latex(column.heading).split(", "), "b")]
    for row, text in enumerate(column.texts):
        value, bracket, ends = re.sub(r"-(?=\d)", "$-$", text.replace("%", r"\%")).partition(" [")
        lines = [rf"\textbf{{{value}}}" if row in column.bold else value]
        if bracket:
            lines.append(rf"{{\scriptsize [{ends}}}")
        cells.append(_stacked(lines, "t"))
    return cells


def _stacked(lines: list[str], anchor: str) -> str:
    if len(lines) == 1:
        return lines[0]
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}r@{{}}}}" + r"\\".join(lines) + r"\end{tabular}"


def _markdown(text: str) -> str:
    # Entities for the HTML characters, since not every dialect honours a backslash before them.
    return html.escape(_MARKDOWN_SPECIAL.sub(r"\\\g<0>", text), quote=False)


def _latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", text.translate(_LATEX))
