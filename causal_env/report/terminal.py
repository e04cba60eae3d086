"""Tables in a terminal, in which no name or figure is ever cut or broken."""

from collections.abc import Iterable
from dataclasses import replace

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from causal_env.goals.measure import SPENDING
from causal_env.report.boards import NOTHING_PLAYED, Board, shared_notes
from causal_env.report.tables import TextColumn, TextTable
from causal_env.wording import wrapped

_GAP = 2
_LONG_NAME = 24


def print_leaderboard(shown: list[Board], console: Console) -> None:
    """Print the columns that fit, and then what they and the ranks mean."""
    if not shown:
        console.print(NOTHING_PLAYED)
        return
    gists: dict[str, str] = {}
    for board in shown:
        tables = _fitted(board, console.width)
        for table in tables:
            print_table(table, console)
        printed = {column.heading for column in tables[0].figures}
        explained = {_short(m.heading): m.gist for m in board.measures if m.gist}
        gists |= {heading: gist for heading, gist in explained.items() if heading in printed}
    margin = max(map(len, gists)) + _GAP
    for heading, gist in gists.items():
        console.print(Text(wrapped(gist, console.width, heading.ljust(margin)), "dim"))
    print_notes(shared_notes(shown), console)


def print_notes(notes: Iterable[str], console: Console) -> None:
    """Print paragraphs dimly. Wrapped by rich, their lines would end in spaces."""
    for note in notes:
        console.print(Text(wrapped(note, console.width), "dim"))


def print_table(table: TextTable, console: Console) -> None:
    """Print a table. If it is too wide, a row goes on in the next line after a long name."""
    widths = [_width(column) for column in table.names + table.figures]
    if sum(widths) + _GAP * (len(widths) - 1) > console.width:
        widths[: len(table.names)] = [_width(column, _LONG_NAME) for column in table.names]
    if table.title:
        console.print(Text(table.title, "bold"))
    for index, texts in enumerate(table.rows()):
        line = ""
        for place, (text, width) in enumerate(zip(texts, widths, strict=True)):
            padding = " " * (width - cell_len(text))
            if cell_len(text) > width:
                padding = "\n" + " " * (sum(widths[: place + 1]) + _GAP * place)
            line += text + padding if place < len(table.names) else padding + text
            line += " " * _GAP
        console.print(Text(line.rstrip(), "" if index else "bold"), soft_wrap=True)
    print_notes(table.notes, console)
    console.print()


def _width(column: TextColumn, longest: float = float("inf")) -> int:
    lengths = map(cell_len, [column.heading, *column.texts])
    return max(length for length in lengths if length <= longest)


def _short(heading: str) -> str:
    return heading.replace("cost/floor", "/floor")


def _fitted(board: Board, width: int) -> list[TextTable]:
    """Leave out standard columns until the rest fit. Users' metrics go on in further tables."""
    table = board.table()
    room = width + _GAP - sum(_width(column, _LONG_NAME) + _GAP for column in table.names)

    def fit(columns: list[TextColumn]) -> bool:
        return sum(_width(column) + _GAP for column in columns) <= room

    figures = [column._replace(heading=_short(column.heading)) for column in table.figures]
    split = len(figures) - len(board.metrics)
    standard, metrics = figures[:split], figures[split:]
    if fit(figures):
        return [replace(table, figures=figures)]
    # The score and the first measure stay. A goal lists its others with the most telling first.
    spare = [measure.heading for measure in board.measures[2:] if measure not in SPENDING][::-1]
    for heading in ["interventions", *spare[:-2], "/floor", *spare[-2:], "cost", "95% interval"]:
        if not fit(standard):
            standard = [column for column in standard if column.heading != heading]
    tables = [TextTable(table.title, table.names, standard)]
    for index, metric in enumerate(metrics):
        if index == 0 or not fit([*tables[-1].figures, metric]):
            tables.append(TextTable("", table.names, []))
        tables[-1].figures.append(metric)
    tables[-1].notes.extend(table.notes)
    return tables
