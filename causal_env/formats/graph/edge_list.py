"""A table with an edge in each row. Further columns may give its kind, or say that it is absent."""

import re
from collections.abc import Mapping, Sequence
from math import isnan, nan

from causal_env.errors import InputError
from causal_env.formats.graph.graph_file import (
    TRUTH,
    GraphBuilder,
    GraphFile,
    Pair,
    arrow_from,
    is_no_plain_arrow,
)
from causal_env.formats.names import fold, tidy
from causal_env.formats.numerals import loose_number
from causal_env.formats.table import Table

FROM = ("from", "source", "cause", "parent", "tail")
TO = ("to", "target", "effect", "child", "head")

_PRESENCE = re.compile(
    r"(?:edge[ _]?)?weights?|value|coef(?:ficient)?|beta|estimate|freq(?:uency)?|prob(?:ability)?"
    r"|(?:is[ _]|has[ _])?(?:edge|arc|link)|present|exists?|adjacent|connected"
)
_NOT_PRESENCE = ("directed", "bidirected", "confounded", "direction", "id", "index", "key", "lag")


def has_edge_header(text: str) -> bool:
    """Say whether a line names the two columns of an edge list, and is not itself an arrow."""
    for line in text.casefold().split("\n", 200)[:200]:
        words = set(re.findall(r"\w+", line))
        is_code = words != {"from", "to"} and re.search(r"->|<-|--|[→←↔]|#[ \w]|//", line)
        if not is_code and words.intersection(FROM) and words.intersection(TO):
            return True
    return False


def read_edge_list(table: Table) -> GraphFile:
    """Read the edges. A row that is marked 0 or false gives its two variables, and no edge."""
    ends = [table.column(*FROM), table.column(*TO)]
    # Where two lists were joined, the header comes again.
    rows = enumerate(zip(*map(table.text, ends), strict=True))
    header = list(map(fold, ends))
    table = table.with_rows([row for row, pair in rows if list(map(fold, pair)) != header])
    pairs = [(tidy(tail), tidy(head)) for tail, head in zip(*map(table.text, ends), strict=True)]
    if table.row_word == "line":  # a DataFrame's names and row labels hold no slips
        _refuse_slips(table, pairs)
    others = {fold(c): table.text(c, gaps=True) for c in table.columns if c not in ends}
    kinds = [key for key, cells in others.items() if any(map(is_no_plain_arrow, cells))]
    presence = _presence(table, pairs, others)
    graph = GraphBuilder(table.name)
    for row, (tail, head) in enumerate(pairs):
        graph.add_node(tail)
        graph.add_node(head)
        given = {key: amounts[row] for key, amounts in presence.items()}
        if 0 not in given.values():
            words = {k: cells[row] for k, cells in others.items() if isnan(given.get(k, nan))}
            graph.add_edge(tail, arrow_from(words, "->", table.place(row), kinds), head)
    return graph.finish()


def _presence(
    table: Table, pairs: Sequence[Pair], others: Mapping[str, Sequence[str]]
) -> dict[str, list[float]]:
    """Read the columns that say whether a row is an edge, and refuse others that seem to."""
    amounts = {key: list(map(_amount, cells)) for key, cells in others.items()}
    presence = {key: amounts[key] for key in others if _PRESENCE.fullmatch(key)}
    listed = set(pairs)
    both_ways = [(head, tail) in listed for tail, head in pairs]
    if "strength" in others and any(0 < share <= 1 for share in amounts.get("direction", ())):
        presence["strength"] = amounts["strength"]  # of bnlearn's boot.strength
        for row, (tail, head) in enumerate(pairs):
            if both_ways[row] and amounts["strength"][row] and amounts["direction"][row] < 0.5:
                raise InputError(
                    f"{table.place(row)}: {tail} and {head} are listed both ways, as in bnlearn's "
                    "table of all candidate arcs; keep only the arcs that you accept, as "
                    "averaged.network does"
                )
    for key in sorted(others.keys() - {*presence, *_NOT_PRESENCE}):
        is_switch = set(amounts[key]) == {0, 1} or key == "strength"
        for row, amount in enumerate(amounts[key]):
            if amount == 0 and (is_switch or both_ways[row]):
                raise InputError(
                    f"{table.place(row)}: {key!r} is {others[key][row]}, which may mean that this "
                    "is no edge; if so, name the column weight, and if not, delete the column"
                )
    return presence


def _amount(cell: str) -> float:
    word = fold(cell)
    return float(TRUTH[word]) if word in TRUTH else loose_number(word)


def _refuse_slips(table: Table, pairs: Sequence[Pair]) -> None:
    """Catch slips that would split a variable in two, as no list of nodes can vouch for names."""
    spellings: dict[str, str] = {}
    for row, pair in enumerate(pairs):
        for name in pair:
            if name.startswith("#"):
                raise InputError(
                    f"{table.place(row)}: {name!r} looks commented out; delete the row, or the #"
                )
            first = spellings.setdefault(fold(name).rstrip(".,;"), name)
            if first != name:
                raise InputError(
                    f"{table.place(row)}: {name!r} differs from {first!r} so little that it may be "
                    "the same variable; spell them alike, or rename one"
                )
    if not all(label.isdecimal() for label in table.labels):
        raise InputError(f"{table.name}: the first column has no name; name it, or delete it")
