"""The part of a user's table that a world reads, which is all that is stored or sent to workers.

The rest may be private, as a column of patients' names is. An extract's content is a heading, then
NumPy arrays one after another: the columns' names, and each column.
"""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Annotated, Any, Self

import numpy as np
import pydantic
from numpy.typing import NDArray

from causal_env.errors import InputError
from causal_env.files import UserFile
from causal_env.formats.reading import frame_table, read_table
from causal_env.formats.table import Table
from causal_env.settings import FileSetting
from causal_env.worlds.sources.published import published_table

_HEADING = b"causal-env table extract 1\n"

WholeTable = UserFile | Table
"""A file, or a DataFrame's copy."""


@dataclass(frozen=True)
class TableExtract(UserFile):
    """Some columns of a table.

    Attributes
    ----------
    whole
        Where they came from, so that a changed scenario can read other columns. It never leaves
        this process.
    """

    whole: WholeTable = field(repr=False, compare=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return UserFile, (self.name, self.content)

    def __deepcopy__(self, memo: object) -> Self:
        return self


def extract_of(source: WholeTable, columns: Mapping[str, NDArray[Any]]) -> TableExtract:
    """Keep only these columns, which were read from the source."""
    content = io.BytesIO()
    content.write(_HEADING)
    for array in (np.array(list(columns)), *columns.values()):
        np.save(content, np.ascontiguousarray(array), allow_pickle=False)
    return TableExtract(source.name, content.getvalue(), source)


def whole_table(file: UserFile) -> WholeTable:
    """Return as much of a table as is at hand."""
    return file.whole if isinstance(file, TableExtract) else file


def open_table(file: WholeTable, expect: Sequence[str]) -> Table:
    """Open an extract's own columns, or a user's table."""
    if isinstance(file, Table):
        return file.requiring(expect)
    if not file.content.startswith(_HEADING):
        return read_table(file, expect)
    content = io.BytesIO(file.content[len(_HEADING) :])
    cells = {name: np.load(content) for name in np.load(content).tolist()}
    rows = range(max(map(len, cells.values())))
    return Table(file.name, cells, rows, row_word="row").requiring(expect)


def _table_source(data: Any) -> Any:
    if hasattr(data, "columns") and hasattr(data, "iloc"):
        table = frame_table(data, "the DataFrame")
        return TableExtract(table.name, b"", table)  # the world has yet to pick its columns
    if not isinstance(data, str | PathLike | UserFile):
        raise InputError(
            f"give a file's path, or a pandas DataFrame, not this {type(data).__name__}"
        )
    return published_table(data)


TableSetting = Annotated[FileSetting, pydantic.BeforeValidator(_table_source)]
"""A path, a published table's name, or a DataFrame."""
