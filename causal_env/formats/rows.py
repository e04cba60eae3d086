"""From a table's text to its rows: which separator it uses, and which row is the header."""

import csv
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from causal_env.errors import InputError
from causal_env.formats.names import Expected, absent_from
from causal_env.formats.numerals import loose_number

NumberedRow = tuple[int, tuple[str, ...]]  # the line where it starts, and its cells

# Rarer characters come first: a file of semicolons may hold a decimal comma in every row.
_SEPARATORS = "\t;|, "
_SAMPLE = 200
_HEAD_CHARACTERS = 250_000  # enough to tell the separator, whatever titles come first
_EXCEL_HINT = re.compile(r'\A"?sep=(.)"?[,;]*$', re.IGNORECASE | re.MULTILINE)


def split_table(name: str, text: str, expect: Expected) -> tuple[str, list[NumberedRow]]:
    """Find a table's separator, and its rows with content."""
    if "\0" in text:
        raise InputError(f"{name}: this is neither text nor a workbook; save it as CSV or .xlsx")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    separators = _SEPARATORS
    if hint := _EXCEL_HINT.match(text):
        separators, text = hint[1], text[hint.end() :]
    samples: dict[str, list[NumberedRow]] = {separator: [] for separator in separators}
    head = text[:_HEAD_CHARACTERS] + text[_HEAD_CHARACTERS:].partition("\n")[0]
    for separator, sample in samples.items():
        with suppress(InputError):  # raised again below, if this is the separator after all
            sample.extend(itertools.islice(_rows(name, head, separator), _SAMPLE))
    separator = max(separators, key=lambda s: _fit(samples[s], s, expect))
    rows = list(_rows(name, text, separator))
    if not rows:
        raise InputError(f"{name}: this file is empty")
    return separator, rows


def header_position(name: str, rows: Sequence[NumberedRow], expect: Expected) -> int:
    """Find the header, below any titles.

    What may be data is not passed over, as when a sheet was sorted along with its header.
    """
    start = named_header(rows, expect)
    if start is None:
        start = _first_full_row(rows[:_SAMPLE])
    header_line, header = rows[start]
    only_text = not any(_has_number(cells) for _, cells in rows[start + 1 : start + 2])
    for line, cells in rows[:start]:
        if _is_comment(cells) or cells[0].endswith(":") or _filled(cells) != _filled(header):
            continue
        if _has_number(cells) or (only_text and line == header_line - 1):
            raise InputError(
                f"{name}, line {line}: this looks like data, but the header is on line "
                f"{header_line}; move it below the header, or start it with # if it is a title"
            )
    return start


def named_header(rows: Sequence[NumberedRow], expect: Expected) -> int | None:
    """Find the row that holds every expected name; a full one, as a title may hold a name too."""
    if not expect:
        return None
    rows = rows[:_SAMPLE]
    full = _first_full_row(rows)
    positions = [*range(full, len(rows)), *range(full)]
    return next((each for each in positions if not absent_from(rows[each][1], expect)), None)


def _rows(name: str, text: str, separator: str) -> Iterator[NumberedRow]:
    if separator == " ":
        text = re.sub(r"(?m)(?<! ) +$", "", text.replace("\t", " "))
    lines = [f"{line}\n" for line in text.split("\n")]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line:
                # A cell of several lines, or a stray quote that swallowed rows: strict mode tells.
                spanned = lines[line - 1 : reader.line_num]
                list(csv.reader(spanned, reader.dialect, strict=True))
                cells = [cell.replace("\n", " ") for cell in cells]
            if any(stripped := tuple(map(str.strip, cells))):
                yield line, stripped
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{name}, line {line}: cannot split this row ({error}); check that its quotes close"
        ) from error


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _has_number(cells: Sequence[str]) -> bool:
    return any(not math.isnan(loose_number(cell)) for cell in cells)


def _fit(rows: Sequence[NumberedRow], separator: str, expect: Expected) -> tuple[bool, bool, float]:
    """Rank a separator: it should reveal the expected names, and split most rows alike."""
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    alike = max(widths.values(), default=0)
    shows_names = named_header(rows, expect) is not None and 2 * widths.total() >= len(rows)
    splits_alike = 2 * alike >= len(rows) if rows else separator == ","
    # Spaces split titles and names too, so they are the last resort.
    return shows_names, splits_alike and separator != " ", alike


def _first_full_row(rows: Sequence[NumberedRow]) -> int:
    """Pass over titles: comments, and rows far emptier than the usual one."""
    counts = sorted(_filled(cells) for _, cells in rows)
    for position, (_, cells) in enumerate(rows):
        filled = _filled(cells)
        if not cells[0] and filled > 1:  # the empty corner above a column of row labels counts
            filled += 1
        if 2 * filled > counts[len(counts) // 2] and not _is_comment(cells):
            return position
    return 0


def _is_comment(cells: Sequence[str]) -> bool:
    return cells[0].startswith("#") and cells[0] != "#"
