"""Advice in words, for an experimental scientist."""

from collections.abc import Sequence

from causal_env.advice.findings import Advice
from causal_env.advice.phrases import sections, summary
from causal_env.wording import TIE, wrapped

_WIDTH = 88


def explain(advice: Advice) -> str:
    """Say what to do next, what to beware of, and what is known."""
    lines = [_wrap(text, label and f"{label}: ".ljust(6)) for label, text in summary(advice)]
    if advice.next:
        lines.append(_wrap(_how_to_record(advice.response, advice.next.contrast), "Then: "))
    parts = ["\n".join(lines), *(_wrap(warning, "Warning: ") for warning in advice.warnings)]
    for heading, rows, groups in sections(advice):
        lists = [_listed(label, items) for label, items in groups.items() if items]
        parts.append("\n".join([_wrap(heading), *_aligned(rows), *lists]))
    return "\n\n".join(parts)


def _how_to_record(response: str, contrast: object) -> str:
    headings = "target, value" if contrast is None else "target, value, batch"
    record = (
        f"Add a row for each sample to a table with the columns {headings} and {response}, and "
        "ask again with --experiments FILE."
    )
    if contrast is not None:
        record += " Give the samples of one batch the same label, such as the date."
    return record


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Line the columns up, with the second, which holds the numbers, to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        cells[1] = row[1].rjust(widths[1])
        lines.append("  ".join(["", *cells]).rstrip())
    return lines


def _listed(label: str, items: Sequence[str]) -> str:
    return _wrap(f"{label}: " + ", ".join(item.replace(" ", TIE) for item in items), "  ", "    ")


def _wrap(text: str, label: str = "", indent: str = "") -> str:
    return wrapped(text, _WIDTH, label, indent or None)
