import io
import math

import numpy as np
import pandas as pd
import pytest

from causal_env.errors import InputError
from causal_env.files import UserFile
from causal_env.formats.costs import read_costs
from causal_env.formats.reading import read_table


def file(text):
    return UserFile("t.csv", text.encode())


@pytest.mark.parametrize("expect", [[], ["y"], ["y", "x"]])
@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1.5,2\n-3,4.25\n",
        "\ufeffX,Y\r\n1.5,2\r\n-3,4.25",
        "x,y\r1.5,2\r−3,425e-2\r",
        "x;y\n1,5;2\n-3;4,25\n",
        "sep=;\nx;y\n1,5;2\n-3;4,25\n",
        'x,y\n"1,5",2\n-3,"4,25"\n',
        "x\ty\n1,5\t2\n-3\t4,25\n",
        "| x | y |\n| 1.5 | 2 |\n| -3 | 4.25 |\n",
        "   x     y \n 1.5     2\n  -3  4.25\n",
        ' "x" , "y" \n 1.5 , 2\n-3\u00a0, 4.25\n',
        "Monday's run\n\nx,y\n\n1.5,2\n,\n-3,4.25\n\n\n",
        "y,,\n,,\nx,y,\n1.5,2,\n-3,4.25,\n",
        "Run 3, plate 2, final;\nx;y\n1,5;2\n-3;4,25\n",
        "# by hand, twice\nx,y\n1.5,2\n-3,4.25\n",
        ",x,y\n0,1.5,2\n1,-3,4.25\n",
        '"x" "y"\n"1" 1.5 2\n"2" -3 4.25\n',
        ",,\n,x,y\n,1.5,2\n,-3,4.25\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text, expect):
    table = read_table(file(text), expect)
    assert [name.lower() for name in table.columns] == ["x", "y"]
    assert table.array(["x", "y"]).tolist() == [[1.5, 2], [-3, 4.25]]


@pytest.mark.parametrize("listed", [pd.Index, iter])
def test_expected_columns_may_come_from_any_iterable(listed):
    with pytest.raises(InputError, match="no column is named 'z'"):
        read_table(file("x,y\n1,2\n"), listed(["x", "z"]))


def test_known_names_tell_the_header_from_a_title_as_wide():
    assert read_table(file("Plate A, final\nx,y\n1,2\n"), ["y"]).columns == ("x", "y")


@pytest.mark.parametrize(("separator", "decimal"), [",.", ";,", "\t.", "\t,", ";."])
@pytest.mark.parametrize("index", [False, True])
def test_reads_what_pandas_writes(separator, decimal, index):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 3)) * [1e-7, 1, 1e5], columns=["a b", "c,d", "é"])
    frame["rounded"] = frame["c,d"].round(3)
    frame["note"] = rng.choice(["none", 'a "b"', "x; y, z", "NA"], 300)
    table = read_table(file(frame.to_csv(sep=separator, decimal=decimal, index=index)))
    assert table.columns == tuple(frame.columns)
    assert np.array_equal(table.array(table.columns[:4]), frame.iloc[:, :4])
    assert list(table.text("note")) == list(frame["note"])


def test_a_table_of_states_keeps_every_row():
    table = read_table(file("Survey\n\na,b\n\nyes,no\n\na,b\n"))
    assert (table.text("a"), table.lines) == (("yes", "a"), [5, 7])


def test_a_header_alone_is_a_table_of_no_rows():
    assert read_table(file("target,value,y\n"), ["target"]).array(["value", "y"]).shape == (0, 2)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("x;y\n1,234;1\n2,5;1", [1.234, 2.5]),
        ("x;y\n1,234;0,5\n2;1", [1.234, 2]),
        ("x;y\n1.234;1\n872,5;1", [1234, 872.5]),
        ("x;y\n1.234,5;1\n1 000;1", [1234.5, 1000]),
        ('x,y\n"1,234",1\n872.5,1', [1234, 872.5]),
        ('x,y\n"1,234",1\n"1,000,000",1', [1234, 1e6]),
        ("x,y\n1.234,1\n2,1", [1.234, 2]),
    ],
)
def test_neighbours_settle_a_mark_before_three_digits(text, values):
    assert read_table(file(text)).numbers("x").tolist() == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n \n", "this file is empty"),
        ("Title\n\nx,y\n1,2\n\n3,many\n", "line 6, column 'y': 'many' is not a finite number"),
        ('x,y,note\n1,2,"two\nlines"\n3,,\n', "line 4, column 'y': this cell is empty"),
        ("x,y\n1,2\n3\n", "line 3, column 'y': this cell is empty"),
        ("x,y\n1,NaN\n", r"line 2, column 'y': the value is missing \('NaN'\)"),
        ("x,y\n1,inf\n", "'inf' is not a finite"),
        ("x,y\n1,1_0\n", "'1_0' is not a finite"),
        ("x,y\n1,2\nTotal,2\n", "line 3, column 'x': 'Total'"),
        ("x;y\n1;2\n1,234;2\n", "line 3, column 'x': '1,234' can be read two ways"),
        ("x;y\n1.200;2\n", "'1.200' can be read two ways"),
        ("x,y\n7,2,5\n", "line 2: this row has 3 cells"),
        ("x y z\n1 2 3\n1   3\n", "line 3: this row has 2 cells"),
        ("x,y,x\n1,2,3\n", "2 columns are named 'x'"),
        ("x,,y\n1,2,3\n", "column 2, which has no name"),
        (",x,y\n1.5,2,3\n", "column 1, which has no name"),
        ("1.5,2\n3,4\n", "line 1: no column is named 'y'"),
        ("1,2\nx,y\n3,4\n", "line 1: this looks like data"),
        ('x,y,note\n1,2,"open\n3,4,b\n', "line 2: .* quotes"),
    ],
)
def test_a_fault_is_named_with_its_place(text, message):
    with pytest.raises(InputError, match=f"^t.csv.*{message}"):
        read_table(file(text), ["y"]).array(["x", "y"])


def test_numbers_are_not_taken_for_a_header():
    with pytest.raises(InputError, match="add a header row"):
        read_table(file("1.5,2.5,control\n3.5,4.5,control\n"))


@pytest.mark.parametrize("name", ["sachs.2005.continuous.txt", "sachs_7466_labelled.csv"])
def test_sachs_reads_as_in_pandas(shared, name):
    source = UserFile.read(shared / "data" / "sachs" / name)
    frame = pd.read_csv(io.StringIO(source.text()), sep="," if name.endswith("csv") else "\t")
    table = read_table(source)
    assert table.columns == tuple(frame.columns)
    assert np.allclose(table.array(table.columns[:11]), frame.iloc[:, :11], rtol=1e-14)


def test_costs():
    text = "Prices\nNote;COST;Variable\nfree;0;A\n;2,5;b\n;Inf;c\n;FORBIDDEN;d\n"
    costs = read_costs(file(text), "dcbay", optional=["y"])
    assert list(costs) == list("dcbay")
    assert list(costs.values()) == [math.inf, math.inf, 2.5, 0, math.inf]


def test_a_star_prices_the_unlisted_variables():
    costs = read_costs(file("variable,cost\n*,3\na,1\n"), "aby", optional=["y"])
    assert costs == {"a": 1, "b": 3, "y": math.inf}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("dose,1", "no cost for 'heat'"),
        ("dose,1\nhaet,1", "line 3.*did you mean 'heat'"),
        ("dose,1\nheat,1\nDose,1", "line 4.*is already on line 2"),
        ("dose,-1\nheat,1", "line 2.*'-1' is negative"),
        ("dose,-inf\nheat,1", "line 2.*'-inf'"),
        ("dose,nan\nheat,1", "line 2.*missing"),
        ("dose,1\nheat,", "line 3.*empty.*forbidden"),
        ("dose,1\n,1", "line 3.*empty"),
    ],
)
def test_bad_costs(rows, message):
    with pytest.raises(InputError, match=message):
        read_costs(file(f"variable,cost\n{rows}\n"), ["dose", "heat"])


def test_the_index_of_joined_pandas_tables_is_not_a_column():
    part = pd.DataFrame({"dose": [1, 2, 3, 4]})
    table = read_table(UserFile("joined.csv", pd.concat([part, part]).to_csv().encode()), ["dose"])
    assert (table.columns, len(table)) == (("dose",), 8)


@pytest.mark.parametrize("name", ["t.dta", "t.xlsx"])
def test_a_damaged_binary_file_is_refused(name):
    with pytest.raises(InputError, match=f"{name}: cannot open this file"):
        read_table(UserFile(name, b"PK\x03\x04 and no more"))
