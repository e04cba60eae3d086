"""Catch a name with spaces that was typed without quotes.

To the grammar, ``salt -> blood pressure -> stroke`` is two edges, just as ``u -> x u -> y`` is.
What tells them apart is whether the words also stand on their own, or are mere symbols.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from causal_env.errors import InputError
from causal_env.formats.graph.dot_text import Tokens

_SYMBOLS = re.compile(r"[^\W\d]_?\d*(?: [^\W\d]_?\d*)+|\d+(?: \d+)+")  # "b c", "x1 x2" or "2 3"


class Mention(NamedTuple):
    """A variable's name at one place in the text."""

    name: str
    start: int
    end: int
    in_edge: bool


def refuse_split_names(tokens: Tokens, mentions: Sequence[Mention], *, braced: bool) -> None:
    """Refuse neighbouring words that may be one name, or without braces a line of prose."""
    text = tokens.text.replace("\N{NO-BREAK SPACE}", " ")
    mentions = sorted(mentions, key=lambda mention: mention.start)
    runs = list(_runs(text, mentions))
    places: dict[str, set[str]] = defaultdict(set)
    for run in runs:
        places[run[0].name].add("first")
        places[run[-1].name].add("last")
    body = text[mentions[0].start : mentions[-1].end] if mentions else ""
    # Whoever parts statements with line ends or semicolons hardly parts others with a space.
    punctuated = "\n" in body or ";" in body
    for run in runs:
        if len(run) == 1:
            continue
        joined, in_edges = " ".join(m.name for m in run), [m.in_edge for m in run]
        on_its_own = [len(places.get(m.name, ())) == 2 for m in run]
        stand_alone = all(on_its_own + in_edges) if punctuated else any(on_its_own)
        are_symbols = all(in_edges) and _SYMBOLS.fullmatch(joined)
        plausible = stand_alone or are_symbols
        if joined in places or (not plausible and (any(in_edges) or not braced)):
            raise InputError(
                f'{tokens.place(run[0].start)}: write "{joined[:60]}" in double quotes if it is '
                "one name, or put semicolons between the names"
                + ("" if braced else ". Start a title or a note with #")
            )
    joined_by_edges = {mention.name for mention in mentions if mention.in_edge}
    strays = [mention for mention in mentions if mention.name not in joined_by_edges]
    if strays and not braced:
        stray = strays[0]
        raise InputError(
            f"{tokens.place(stray.start)}: no arrow touches {stray.name!r}; if it is a title, "
            "start it with #, and if it is a variable, put the whole graph inside dag { }"
        )
    for a, b in pairwise(mentions):
        if a.in_edge != b.in_edge and text[a.end : b.start].strip(" ") == ",":
            raise InputError(
                f"{tokens.place(a.start)}: write {{{a.name} {b.name}}} if the edge is meant for "
                "both, or put a semicolon between them"
            )


def _runs(text: str, mentions: Sequence[Mention]) -> Iterator[list[Mention]]:
    """Group the unquoted names that only spaces part. A wide gap between two edges is meant."""
    run = list(mentions[:1])
    for a, b in pairwise(mentions):
        gap = text[a.end : b.start]
        spaced = gap == " " if a.in_edge and b.in_edge else not gap.strip(" \t")
        if not spaced or text[a.start] in '"<' or text[b.start] in '"<':
            yield run
            run = []
        run.append(b)
    if run:
        yield run
