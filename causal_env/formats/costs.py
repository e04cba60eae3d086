"""Cost tables: the columns ``variable`` and ``cost``.

No price is ever guessed. A variable left out by mistake would be bought too eagerly if it cost 1,
and never if it were forbidden, so it is an error. A row named ``*`` prices all the unlisted ones.
"""

import math
from collections.abc import Collection, Sequence

from causal_env.errors import InputError, unknown
from causal_env.files import UserFile
from causal_env.formats.names import matcher
from causal_env.formats.reading import read_table
from causal_env.formats.table import Table
from causal_env.wording import some

VARIABLE = ("variable", "variables", "node", "name")
_COST = ("cost", "costs", "price")
_FORBIDDEN = dict.fromkeys(["forbidden", "inf", "infinity", "∞"], math.inf)
OTHERS = "*"


def read_costs(
    file: UserFile | Table, names: Sequence[str], optional: Collection[str] = ()
) -> dict[str, float]:
    r"""Read each variable's cost; ``math.inf`` forbids it.

    Parameters
    ----------
    file
        The table. Other columns are ignored.
    names
        Every variable. The result has these keys, in this order.
    optional
        Those of them that will never be bought, such as the response. They need no row, and are
        forbidden without one.

    Examples
    --------
    >>> file = UserFile("costs.csv", b"variable,cost\na,2.5\nb,forbidden\n*,1\n")
    >>> read_costs(file, ["a", "b", "c"])
    {'a': 2.5, 'b': inf, 'c': 1.0}
    """
    expect = [VARIABLE, _COST]
    table = file.requiring(expect) if isinstance(file, Table) else read_table(file, expect)
    rows, values = rows_by_variable(table, names), prices_in(table)
    missing = [repr(name) for name in names if name not in rows and name not in optional]
    if missing and OTHERS not in rows:
        raise InputError(
            f"{file.name}: no cost for {some(missing)}; add a row for each, or a row for "
            f"{OTHERS!r} that covers all the others. The cost may be forbidden"
        )
    found = {name: values[row] for name, row in rows.items()}
    otherwise = found.get(OTHERS, math.inf)
    return {name: found.get(name, math.inf if name in optional else otherwise) for name in names}


def rows_by_variable(table: Table, names: Sequence[str]) -> dict[str, int]:
    """Find the one row of each variable that is listed, and of ``*``."""
    variable, match = table.column(*VARIABLE), matcher([*names, OTHERS])
    rows: dict[str, int] = {}
    for row, typed in enumerate(table.text(variable)):
        name = match(typed)
        if name is None:
            raise InputError(f"{table.place(row, variable)}: {unknown('variable', typed, names)}")
        if name in rows:
            raise InputError(
                f"{table.place(row, variable)}: {name!r} is already on "
                f"{table.row_names(rows[name])}; keep one of the two rows"
            )
        rows[name] = row
    return rows


def prices_in(table: Table) -> list[float]:
    """Read each row's cost."""
    cost = table.column(*_COST)
    prices: list[float] = table.numbers(cost, words=_FORBIDDEN).tolist()
    for row, price in enumerate(prices):
        if price < 0:
            raise InputError(
                f"{table.place(row, cost)}: {table.text(cost)[row]!r} is negative; "
                "write 0 or more, or forbidden"
            )
    return prices
