"""Rows that hold no data: headers, totals and notes."""

import pytest
from saved_files import column, read, values, written

from fasttree._cli.reading.sheet import read_sheet
from fasttree._cli.settings import Conventions


@pytest.mark.parametrize("last", ["Total,17,", ",17,", "合计,17,b", "Average,4.25,"])
def test_totals_rows(last):
    text = f"town,n,y\nOslo,2,a\nRome,3,b\nOslo,5,a\nRome,7,b\n{last}\n"
    with pytest.raises(ValueError, match=r"Row 6 looks like a totals row.*--totals skip"):
        read(text, "y")
    assert values(read(text, "y", skip_row=(6,)))[1] == [2, 3, 5, 7]
    assert values(read(text, "y", keep_row=(6,)))[1][:4] == [2, 3, 5, 7]


@pytest.mark.parametrize(
    "rows",
    [
        "East,1,10 East,2,20 East_Total,3,30 West,1,15 West,3,25 West_Total,4,40 Grand_Total,7,70",
        "East,1,10 East,2,20 Subtotal,3,30 West,1,15 West,3,25 Subtotal,4,40",
        "Total_East,3,30 East,1,10 East,2,20 Total_West,4,40 West,1,15 West,3,25",
        "East,1,10 East,2,20 东小计,,30 West,1,15 West,3,25 西小计,,40 总计,,70",
    ],
)
def test_one_option_skips_every_subtotal(rows):
    text = "region,units,y\n" + rows.replace(" ", "\n").replace("_", " ")
    with pytest.raises(ValueError, match=r"looks like a totals row, and so do.*--totals skip"):
        read(text, "y")
    assert values(read(text, "y", totals="skip"))[-1] == [10, 20, 15, 25]
    assert len(values(read(text, "y", totals="keep"))[-1]) == len(rows.split())


@pytest.mark.parametrize("label", ["Widgets, total", "Total sales"])
def test_a_label_on_every_row_is_a_name(label):
    rows = [(label, 100 + 13 * row, "", 7 * row % 11) for row in range(12)]
    assert read(written([("series", "x", "empty", "y"), *rows]), "y").X.height == 12


@pytest.mark.parametrize("second", [",Response,Response", "Who?,Do you?,Where?", "number,,compass"])
def test_a_second_header(second):
    rows = "".join(f"{900 + 37 * row},{'NY'[row % 2]},{('East', 'West')[row % 2]}\n" for row in range(12))
    with pytest.raises(ValueError, match=r"Row 2 .* second header.*--skip-row 2"):
        read(f"x,y,z\n{second}\n{rows}", "y")
    assert read(f"x,y,z\n{second}\n{rows}", "y", skip_row=(2,)).X.height == 12
    for case in (",,North", ",,", "5,Maybe,North", ",N,North"):
        assert read(f"x,y,z,w\n{case},a\n{rows.replace(chr(10), ',a' + chr(10))}", "w").X.height == 13


def test_a_last_row_of_missing_values_is_no_note():
    for last in ("Rome,", "Paris,", "\nRome,", "\n12,"):
        assert len(read_sheet(f"x,y\nOslo,1\nRome,2\n{last}\n".encode(), ["y"], Conventions()).rows) == 3


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("1.5,30,0\n2.5,41,0\n4.5,3,1\n5.5,63,0\n", "3"),
        ("1.5,30,0\n2.5,41,0\n4.5,3,1\n5.5,63,0\n", "0"),
        ("5.1,3.5,red\n4.9,3.0,red\n7.0,3.2,blue\n", "red"),
        ("5,1;3,5;red\n4,9;3,0;red\n7,0;3,2;blue\n", "colour"),
        ("5.1  3.5 red\n4.9 13.0 red\n", "3"),
        ("sun,hot,no\nrain,mild,yes\n", "3"),
    ],
)
def test_a_file_without_a_header(text, target):
    with pytest.raises(ValueError, match=r"no header.*--no-header"):
        read(text, target)
    table = read(text, "3", header=False)
    assert table.X.columns == ["1", "2"]
    assert table.sheet.rows.tolist() == list(range(1, text.count("\n") + 1))


def test_names_may_be_numbers():
    assert read("2019,2020,2021\n5,7,9\n4,8,1\n", "2021").X.columns == ["2019", "2020"]
    assert read("400.5,401,y\n5,7,a\n4,8,b\n", "y").X.columns == ["400.5", "401"]
    assert read("30,20,10\n5,7,9\n4,8,1\n", "10", header=True).X.columns == ["30", "20"]


def test_total_may_be_an_ordinary_level():
    for level in ("total", "average"):
        assert read("x,year,y\n" + f"low,2020,a\n{level},2020,b\n" * 5, "y").X.height == 10
    assert column(["total", "partial", "partial", "partial", "total"])[-1] == "total"
