"""From a workbook to the grid of cells that holds the table."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causal_env.errors import InputError
from causal_env.files import UserFile
from causal_env.formats.formulas import uncomputed_cells
from causal_env.formats.names import Expected
from causal_env.formats.rows import NumberedRow, named_header
from causal_env.formats.table import cell_text
from causal_env.wording import some

_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(file: UserFile) -> bool:
    """Tell a workbook from text, which some instruments also save as ``.xls``."""
    return file.suffix in _SUFFIXES and file.content.startswith((_ZIP, _OLD_OFFICE))


def read_sheet(
    file: UserFile, expect: Expected, fewest_rows: int
) -> tuple[list[NumberedRow], NDArray[Any]]:
    """Give the rows with content as text, and the whole sheet's values as they were saved."""
    try:
        grids = _visible_grids(file)
        sheets = {title: rows for title, grid in grids.items() if (rows := _rows(grid))}
        named = [title for title, rows in sheets.items() if named_header(rows, expect) is not None]
        titles = named or list(sheets)
        titles = [title for title in titles if len(sheets[title]) > fewest_rows] or titles
        is_zip = len(titles) == 1 and file.content.startswith(_ZIP)
        uncomputed = uncomputed_cells(file.content, titles[0]) if is_zip else []
    except Exception as error:  # each kind of file fails in its own way
        raise InputError(
            f"{file.name}: cannot open this file ({error}); save it again, with no password"
        ) from error
    if not titles:
        raise InputError(f"{file.name}: this workbook is empty")
    if len(titles) > 1:
        raise InputError(
            f"{file.name}: the table could be on any of the sheets "
            f"{some(list(map(repr, titles)))}; save the right one as a file of its own"
        )
    if uncomputed:
        raise InputError(
            f"{file.name}: the formulas in {some(uncomputed)} were never computed; open the "
            "workbook in a spreadsheet program, recalculate it and save it, or write numbers in "
            "their place"
        )
    return sheets[titles[0]], grids[titles[0]]


def _visible_grids(file: UserFile) -> dict[str, NDArray[Any]]:
    """Read each sheet that is not hidden. A merged cell gives its value to each of its rows."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book, grids = CalamineWorkbook.from_filelike(io.BytesIO(file.content)), {}
    for each in book.sheets_metadata:
        if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(each.name, load_merged_cells=file.suffix != ".ods")
            rows = [list(map(_as_shown, row)) for row in sheet.to_python(skip_empty_area=False)]
            grids[each.name] = grid = np.array(rows, object, ndmin=2)
            merged = () if file.suffix == ".ods" else sheet.merged_cell_ranges
            for (top, left), (bottom, _) in merged:
                grid[top : bottom + 1, left : left + 1] = grid[top : top + 1, left : left + 1]
    return grids


def _as_shown(value: object) -> object:
    """Write 1 for 1.0, which is how a workbook saves it."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _rows(grid: NDArray[Any]) -> list[NumberedRow]:
    texts = (tuple(map(cell_text, row)) for row in grid.tolist())
    return [(line, cells) for line, cells in enumerate(texts, 1) if any(cells)]
