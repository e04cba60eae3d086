"""A DataFrame as a `Table`, with its names and numbers as they are."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from causal_env.errors import InputError
from causal_env.formats.columns import PANDAS_INDEX
from causal_env.formats.table import Table
from causal_env.formats.typed_cells import TypedCells, cell_text

if TYPE_CHECKING:
    import pandas as pd


def frame_table(
    frame: "pd.DataFrame", name: str, expect: Iterable[str | Sequence[str]] = ()
) -> Table:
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
    labels = cells.pop(PANDAS_INDEX, cells.pop("", index))
    repeated = {title: count for title, count in Counter(titles).items() if count > 1}
    table = Table(name, cells, filled.tolist(), labels, row_word="row", repeated=repeated)
    return table.requiring(expect)


def _cells(column: "pd.Series[Any]") -> TypedCells:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
        return TypedCells(column.to_numpy(copy=True))
    return TypedCells(np.where(column.isna(), np.array(None), column.astype(object)))
