"""Tables in which a lab declares its variables. An empty cell declares nothing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from causal_env.errors import InputError, unknown
from causal_env.formats.costs import OTHERS, VARIABLE, prices_in, rows_by_variable
from causal_env.formats.labels import label_key
from causal_env.formats.names import fold
from causal_env.formats.numerals import AMBIGUOUS, loose_number
from causal_env.formats.table import Table
from causal_env.wording import some

_CHOICES = {"kind": ("amount", "category", "batch", "ignore"), "scale": ("linear", "log")}
_HEADINGS = ("cost", "kind", "scale", "values", "missing")


@dataclass(frozen=True)
class Declared:
    """One variable's row. `values` holds its levels or, if `is_range`, its two ends."""

    cost: float | None = None
    kind: str = ""
    scale: str = ""
    values: tuple[str, ...] = ()
    is_range: bool = False
    missing: tuple[str, ...] = ()
    place: str = ""

    @property
    def numbers(self) -> list[float]:
        """The values of an amount, in order."""
        numbers = sorted(set(map(loose_number, self.values)))
        unclear = any("," in value and AMBIGUOUS.match(value) for value in self.values)
        if unclear or any(map(math.isnan, numbers)):
            raise InputError(f"{self.place}: write values as plain numbers, like 0 50 100 or 0..10")
        if len(numbers) == 1:
            raise InputError(f"{self.place}: under values, list two or more different numbers")
        return numbers

    def positions_among(self, labels: Sequence[str]) -> list[int]:
        """Find the values of a category among its labels. With none listed, all count."""
        keys = list(map(label_key, labels))
        wanted = set(map(label_key, self.values)) or set(keys)
        if self.is_range or len(wanted) < 2 or not wanted.issubset(keys):
            raise InputError(f"{self.place}: under values, list two or more of {some(labels)}")
        return [place for place, key in enumerate(keys) if key in wanted]


def read_variables(table: Table, names: Sequence[str]) -> dict[str, Declared]:
    """Read what is declared of each variable that has a row, and of ``*`` if it has one."""
    for heading in table.columns:
        if fold(heading) not in (*VARIABLE, *_HEADINGS, "note"):
            raise InputError(f"{table.name}: {unknown('column', heading, [*_HEADINGS, 'note'])}")
    places = rows_by_variable(table, names)
    rows = {name: _declared(table.with_rows([row])) for name, row in places.items()}
    if (rest := rows.get(OTHERS)) and (rest.kind or rest.scale or rest.values or rest.missing):
        raise InputError(f"{rest.place}: {OTHERS} takes only a cost; give each variable a row")
    return rows


def _declared(row: Table) -> Declared:
    cells = {key: row.text(key, gaps=True)[0] for key in _HEADINGS if row.find(key)}
    cost, kind, scale, values, missing = (fold(cells.get(key, "")) for key in _HEADINGS)
    for key, word in (("kind", kind), ("scale", scale)):
        if word and word not in _CHOICES[key]:
            raise InputError(f"{row.place(0, key)}: {unknown(key, word, _CHOICES[key])}")
    is_range = values.count("..") == 1 and "..." not in values
    return Declared(
        cost=prices_in(row)[0] if cost else None,
        kind=kind,
        scale=scale,
        values=tuple(map(str.strip, values.split(".."))) if is_range else _listed(values),
        is_range=is_range,
        missing=_listed(missing),
        place=row.place(0),
    )


def _listed(cell: str) -> tuple[str, ...]:
    """Split a list at its semicolons or, with none, at its spaces."""
    items = cell.split(";" if ";" in cell else None)
    return tuple(filter(None, (item.strip(" ,") for item in items)))
