import io
import re
import zipfile

import openpyxl
import pytest

from causal_env import InputError
from causal_env.files import UserFile
from causal_env.formats import read_table


def workbook(saved="<v />", computed=False):
    """Two sheets. `saved` is what follows each formula; a program that computes asks no more."""
    book = openpyxl.Workbook()
    book.active.append(["by", "Ann"])
    sheet = book.create_sheet("data & more")
    for row in [["dose", "crop"], [1, 5], [2, "=A3*2"], [3, "=A4*2"]]:
        sheet.append(row)
    book.save(written := io.BytesIO())
    with zipfile.ZipFile(written) as old, zipfile.ZipFile(edited := io.BytesIO(), "w") as new:
        for name in old.namelist():
            text = re.sub(r"</f><v ?/>|</f><v></v>", f"</f>{saved}", old.read(name).decode())
            new.writestr(name, text.replace('fullCalcOnLoad="1"', "") if computed else text)
    return UserFile("t.xlsx", edited.getvalue())


@pytest.mark.parametrize("saved", ["<v />", "", "<v>0</v>"], ids=["empty", "absent", "XlsxWriter"])
def test_formulas_that_were_never_computed_are_refused_by_their_cells(saved):
    with pytest.raises(InputError, match="formulas in B3, B4 were never computed"):
        read_table(workbook(saved), ["crop"])


@pytest.mark.parametrize(("result", "computed"), [(0, True), (4, True), (4, False)])
def test_a_formula_with_a_result_is_read(result, computed):
    table = read_table(workbook(f"<v>{result}</v>", computed), ["crop"])
    assert table.numbers("crop").tolist() == [5, result, result]


@pytest.mark.filterwarnings("error")
def test_a_workbook_is_read_without_a_warning():
    assert read_table(workbook("<v>4</v>"), ["crop"]).text("dose") == ("1", "2", "3")


def test_the_formulas_of_another_sheet_do_not_matter():
    assert read_table(workbook(), ["by"]).columns == ("by", "Ann")
