"""Files as people save them are read as the clean file is, or refused with the row, column and mend."""

import bz2
import csv
import gzip
import io
import lzma

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from saved_files import (
    CLEAN,
    ROWS,
    VALUES,
    parquet,
    read,
    values,
    workbook,
    written,
    zipped,
)

from fasttree._cli.problems import Problems
from fasttree._cli.reading.sheet import read_sheet
from fasttree._cli.settings import Conventions

ARFF = """\
% A comment
@RELATION payments
@attribute day date "yyyy-MM-dd"
@attribute\tprice\tinteger
@attribute 'town' {Oslo, 'Rio, São Paulo', 北京}
@attribute zip string
@attribute paid {yes,no}
@data
""" + CLEAN.partition("\n")[2].replace(",,", ",?,")

SAME_TABLE = {
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(**{"data/": "", "data/a.csv": CLEAN, "__MACOSX/._a.csv": ""}),
    "ARFF": ARFF,
    "lined up by spaces": "\n".join(
        "".join(f"{f'{chr(34)}{cell}{chr(34)}' if ' ' in cell else cell or 'NA':>20}" for cell in row)
        for row in ROWS
    ),
    "currency": CLEAN.replace("1234.5", '" $1,234.50 "')
    .replace("2.25", "$2.25")
    .replace("-15.125", "$(15.125)"),
    "closing note": CLEAN + "\nConfidential\n",
    "closing notes in prose": CLEAN + "Source: sales, and the ledger\n* Provisional,,,,\n",
    "closing note in xlsx": workbook(data=[*ROWS, [], ["Printed on Monday"]]),
    "clean": CLEAN,
    "semicolons": written(ROWS, delimiter=";"),
    "tabs": written(ROWS, delimiter="\t"),
    "single quotes": written([[f"'{cell}'" for cell in row] for row in ROWS], delimiter=";"),
    "end-of-file mark": CLEAN.rstrip() + "\x1a",
    "all quoted": written(ROWS, quoting=csv.QUOTE_ALL),
    "decimal commas": written(ROWS, delimiter=";").replace(".", ",").replace("1234", "1.234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "thousands spaces": CLEAN.replace("1234", "1\u202f234"),
    "accountants' minus": CLEAN.replace("-15.125", "(15.125)"),
    "typographic digits": CLEAN.replace("-15.", "−１５."),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "blank rows": CLEAN.replace("yes\n", "yes\n\n  \n,,,,\n") + "\n\n",
    "titles": 'Who "paid; and when\npaid\nTarget,paid,,,\n\n' + CLEAN,
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": CLEAN.replace("yes\n", "yes,\n").replace("no\n", "no,\n"),
    "trailing separator in the header": CLEAN.replace("paid", "paid,"),
    "spaces": written([[f" {cell} " for cell in row] for row in ROWS]),
    "spaces around quotes": CLEAN.replace(',"', ', "').replace('",', '" ,'),
    "capital header": CLEAN.replace("paid", "PAID"),
    "repeated header": CLEAN.replace("2024-03", "day,price,town,zip,paid\n2024-03"),
    "decomposed accent": CLEAN.replace("ã", "a\u0303"),
    **{
        f"missing {word}": CLEAN.replace(",,", f",{word},")
        for word in ("NA", "n/a", "?", "#N/A", "NaN", " NULL ", "#DIV/0!", "#REF!", "#VALUE!")
    },
    "parquet": parquet(pl.DataFrame(dict(zip(ROWS[0], VALUES, strict=True)))),
    "xlsx": workbook(notes=[["paid"]], data=[["Title"], [], ROWS[0], *zip(*VALUES, strict=True)]),
    "xlsx of text": workbook(data=ROWS),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_ordinary_files_read_as_the_clean_one(form):
    assert values(read(SAME_TABLE[form])) == VALUES


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16", "utf-16-le"])
def test_other_encodings_must_be_named(encoding):
    data = CLEAN.replace("ã", "a").encode(encoding)
    with pytest.raises(ValueError, match=r"Line [12] .*is not utf-8 text.*such as cp1252, utf-16, gb18030"):
        read(data)
    assert values(read(data, encoding=encoding))[2][0] == "北京"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("tried", ["utf-8", "gb18030"])
def test_the_encoding_that_failed_is_not_advised(tried, line_end):
    with pytest.raises(ValueError, match=f"Line 3 is not {tried} text") as refusal:
        read(line_end.join(["x,y", "Nice,a", "Orlé,b"]).encode("cp1252"), "y", encoding=tried)
    assert str(refusal.value).count(tried) == 1


def test_a_merged_cell_belongs_to_each_of_its_rows():
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["x", 0.5, 1.5, 2.5])
        sheet.write_column("B1", ["y", "a"])
        sheet.merge_range("B3:B4", "b")
    assert values(read(data.getvalue(), "y"))[1] == ["a", "b", "b"]


def test_sheets_with_the_same_header_must_be_told_apart():
    data = workbook(early=ROWS[:3], late=[["Title"], ROWS[0], *ROWS[3:]])
    with pytest.raises(ValueError, match=r"'early', 'late'.*--sheet"):
        read(data)
    assert values(read(data, sheet="late")) == [column[2:] for column in VALUES]


def test_parquet_with_an_offset_or_a_period():
    at = pd.to_datetime(["2024-01-31 07:05+05:30"] * 2)
    frame = pd.DataFrame(
        {"at": at, "month": pd.period_range("2024-01", periods=2, freq="M"), "y": ["a", "b"]}
    )
    with pytest.raises(ValueError, match=r"'month'.*period.*--ignore month"):
        read(frame.to_parquet(), "y")
    table = read(frame.to_parquet(), "y", {"ignore": ("month",)})
    assert table.X["at"].dt.epoch("s").to_list() == [at[0].timestamp()] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("x,y\n", "no rows"),
        ("x,y\n1,\n", "no rows with a value of 'y'"),
        ("x,x,y\n1,2,a\n", "more than one column 'x'"),
        ("x,z,y\n1,2,a\n\n1,b\n", "Row 4 has 2 cells"),
        ("x,y\n1,a\n1,5,b\n", "Row 3 has 3 cells"),
        ("x,y,\n1,a,\n1,5,b\n", "Row 3 holds 'b' in column 3"),
        ('x,y\n1,a\n2,"b\n3,a\n', "Row 3.*quote"),
        ("x,yy\n1,a\n", "Did you mean 'yy'"),
        ("x,y\n1,2.5\n2,inf\n", "Row 3.*infinite"),
        (b"PAR1\0\0\0\0PAR1", "Parquet"),
        (gzip.compress(b"x,y\n1,a\n", mtime=0)[:-9], "cannot be unpacked"),
        pytest.param(zipped(a="x,y", b="x,y"), "several files: 'a', 'b'", id="two in a zip"),
        ("@relation r\n@attribute y {a,b}\n@data\nc\n", "ARFF.* c .*line 4"),
        ("x,z,y\nOslo,2,a\nNew York,3\n", "Row 3 has 2 cells"),
        (b"PK\x03\x04 and no more", "workbook"),
        (parquet(pl.DataFrame({"x": [[1]], "y": ["a"]})), "--ignore x"),
    ],
)
def test_broken_files(text, message):
    with pytest.raises(ValueError, match=message):
        read(text, "y")


CELLS = st.text(' ab1,;"\n\t', max_size=4).map(lambda cell: f"c{cell}")


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.tuples(CELLS, CELLS)), st.sampled_from(",;\t"), st.sampled_from(["\n", "\r\n", "\r"]))
def test_cells_come_back_as_the_csv_module_wrote_them(rows, separator, line_end):
    text = "".join(written([row], delimiter=separator)[:-2] + line_end for row in [("x", "y"), *rows])
    sheet = read_sheet(text.encode(), ["y"], Conventions())
    assert list(zip(*sheet.columns.values(), strict=True)) == rows


PIECES = [*',,;;\n\n\r" .-/%', "1", "007", "1,234", "2024-01-31", "1/2/24", "NA", "Total", "é", "inf", "y"]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_is_read_or_refused_in_a_line_for_each_column(body):
    try:
        table = read(f"x,y\n{body}", "y")
    except ValueError as refusal:
        assert type(refusal) in (ValueError, Problems) and len(str(refusal).splitlines()) <= 2
    else:
        assert table.X.height == len(table.target.values) > 0
