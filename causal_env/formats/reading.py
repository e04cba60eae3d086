"""The one reader of users' tables, from a file or a DataFrame.

Empty rows and titles above the header are passed over; every other row is either read, or refused
with its line number.
"""

import io
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from causal_env.errors import InputError, import_extra
from causal_env.files import UserFile
from causal_env.formats.columns import PANDAS_INDEX, is_fraction, named_columns
from causal_env.formats.names import Expected
from causal_env.formats.rows import header_position, split_table
from causal_env.formats.table import Cells, Table, as_text, cell_text, require_columns
from causal_env.formats.workbook import is_workbook, read_sheet

if TYPE_CHECKING:
    import pandas as pd

_FRAME_FORMATS = {
    ".parquet": ("read_parquet", "pyarrow"),
    ".dta": ("read_stata", "pandas"),
    ".sav": ("read_spss", "pyreadstat"),
}
"""Each one's reader in pandas, and the package that it needs."""


def is_text(file: UserFile) -> bool:
    """Tell text from the binary formats of tables."""
    return not is_workbook(file) and file.suffix not in _FRAME_FORMATS


def read_table(
    file: UserFile, expect: Iterable[str | Sequence[str]] = (), fewest_rows: int = 0
) -> Table:
    r"""Read a workbook, a Parquet, Stata or SPSS file, or text with any usual separator.

    Parameters
    ----------
    file
        The file. A table with a header and no rows is valid.
    expect
        Columns that must be there, each a name or a sequence of its accepted names. Give all
        that are known: they tell the header from any title, however that looks.
    fewest_rows
        A shorter sheet is passed over for a longer one.

    Notes
    -----
    Of a workbook, the one visible sheet with the expected columns is read. Excel's ``sep=;`` line
    is obeyed. The unnamed first column that R and pandas write is not a variable.

    ``1.5``, ``1,5``, ``1e-3``, ``1,234.5``, ``1.234,5`` and ``1 234`` are all numbers. A cell such
    as ``1,234`` is read as the rest of its column, or else of the table, proves. Failing that, a
    point is decimal in a table with neither semicolons nor decimal commas, and any other case is
    refused. Among whole numbers in the hundreds, it is read only as thousands, and only if the
    table's decimal mark is the other one.

    Examples
    --------
    >>> file = UserFile("lab.csv", b"Monday's run\n\nDose;Yield\n1,5;20\n2;31\n")
    >>> table = read_table(file, expect=["yield"])
    >>> table.columns, table.numbers("dose").tolist(), table.place(1, "yield")
    (('Dose', 'Yield'), [1.5, 2.0], "lab.csv, line 5, column 'Yield'")
    """
    expect = list(expect)
    if file.suffix in _FRAME_FORMATS:
        return frame_table(_read_frame(file), file.name, expect)
    separator, sheet = ",", None
    if is_workbook(file):
        rows, sheet = read_sheet(file, expect, fewest_rows)
    else:
        separator, rows = split_table(file.name, file.text(), expect)
    (line, header), *rows = rows[header_position(file.name, rows, expect) :]
    place = f"{file.name}, line {line}"
    require_columns(place, header, expect)
    if not expect and 2 * sum(map(is_fraction, header)) >= sum(map(bool, header)):
        raise InputError(f"{place}: the table starts with numbers; add a header row of names")
    cells, labels = named_columns(file.name, (line, header), rows, separator)
    lines = [line for line, _ in rows]
    if sheet is not None:
        body = sheet[np.array(lines, int) - 1]
        cells = {title: body[:, header.index(title)] for title in cells}
    return Table(file.name, cells, lines, labels, separator, header=header)


def _read_frame(file: UserFile) -> "pd.DataFrame":
    import pandas as pd

    reader, package = _FRAME_FORMATS[file.suffix]
    import_extra(package, "tables")
    try:
        frame: pd.DataFrame = getattr(pd, reader)(io.BytesIO(file.content))
    except Exception as error:  # each kind of file fails in its own way
        raise InputError(f"{file.name}: cannot open this file ({error}); save it again") from error
    return frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)


def frame_table(frame: "pd.DataFrame", name: str, expect: Expected = ()) -> Table:
    """Copy a DataFrame. As in a file, empty rows are passed over and row labels are no variable.

    Examples
    --------
    >>> import pandas as pd
    >>> table = frame_table(pd.DataFrame({400.5: [1.234, 2], 410.5: [3, 4]}), "spectra")
    >>> table.columns, table.numbers("400.5").tolist(), table.place(1, "410.5")
    (('400.5', '410.5'), [1.234, 2.0], "spectra, row 1, column '410.5'")
    """
    if frame.columns.nlevels > 1:
        raise InputError(f"{name}: its columns have several levels of names; give each one name")
    titles = [cell_text(title) for title in frame.columns]
    filled = np.flatnonzero(frame.notna().any(axis=1))
    columns = [_cells(column) for _, column in frame.iloc[filled].items()]
    cells = dict(zip(titles, columns, strict=True))
    index = _cells(frame.index[filled].to_flat_index().to_series())
    labels = as_text(cells.pop(PANDAS_INDEX, cells.pop("", index)))
    table = Table(name, cells, filled.tolist(), labels, row_word="row", header=titles)
    return table.requiring(expect)


def _cells(column: "pd.Series[Any]") -> Cells:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
        return column.to_numpy(copy=True)
    return np.where(column.isna(), np.array(None), column.astype(object))
