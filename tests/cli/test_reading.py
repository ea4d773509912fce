"""Files as people save them are read as the clean file is, or refused with the row, column and mend."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
from datetime import date, datetime

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from fasttree._cli.problems import Problems
from fasttree._cli.reading.matching import read_for_model
from fasttree._cli.reading.sheet import read_sheet
from fasttree._cli.reading.training import read_training
from fasttree._cli.settings import Conventions, Roles
from fasttree._data.schema import Column

CLEAN = """\
day,price,town,zip,paid
2024-01-15,1234.5,北京,00123,yes
2024-02-03,2.25,"Rio, São Paulo",00456,no
2024-03-20,,北京,00123,yes
2024-04-07,-15.125,Oslo,10001,no
"""
VALUES = [
    [datetime(2024, 1, 15), datetime(2024, 2, 3), datetime(2024, 3, 20), datetime(2024, 4, 7)],
    [1234.5, 2.25, None, -15.125],
    ["北京", "Rio, São Paulo", "北京", "Oslo"],
    ["00123", "00456", "00123", "10001"],
    ["yes", "no", "yes", "no"],
]
ROWS = list(csv.reader(io.StringIO(CLEAN)))


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def read(text, target="paid", roles=None, **conventions):
    data = text.encode() if isinstance(text, str) else text
    return read_training(data, Roles(target, **(roles or {})), Conventions(**conventions))


def values(table):
    return [reading.values.to_list() for reading in (*table.features, table.target)]


def column_file(cells, separator=","):
    return written(
        [("x", "y"), *((cell, "ab"[row % 2]) for row, cell in enumerate(cells))], delimiter=separator
    )


def column(cells, separator=",", **conventions):
    return values(read(column_file(cells, separator), "y", {"keep": ("x",)}, **conventions))[0]


def workbook(**sheets):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True, "default_date_format": "dd/mm/yy"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return data.getvalue()


def parquet(frame):
    data = io.BytesIO()
    frame.write_parquet(data)
    return data.getvalue()


def zipped(**members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return data.getvalue()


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


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((text, datetime(2024, 1, 31)) for text in ("2024/1/31", "31/01/2024", "1/31/2024", "31.01.2024")),
        *((text, datetime(2024, 1, 31)) for text in ("31 Jan 2024", "31-JAN-24", "January 31st, 2024")),
        ("1/31/24", datetime(2024, 1, 31)),
        ("2024年1月31日", datetime(2024, 1, 31)),
        ("2024-03", datetime(2024, 3, 1)),
        ("2024-01-31 07:05", datetime(2024, 1, 31, 7, 5)),
        ("1/31/2024 12:05:09 AM", datetime(2024, 1, 31, 0, 5, 9)),
        ("1/31/2024 1:05 pm", datetime(2024, 1, 31, 13, 5)),
        ("2024-01-31T07:05:09.25Z", datetime(2024, 1, 31, 7, 5, 9, 250_000)),
        ("2024-01-31T07:05:09+05:30", datetime(2024, 1, 31, 1, 35, 9)),
        ("Wed, 31 Jan 2024 23:00:00 -0200", datetime(2024, 2, 1, 1)),
    ],
)
def test_dates(text, expected):
    assert column([text, ""]) == [expected, None]


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["1,234", "12"], ",", [1234, 12]),
        (["1.234", "12"], ",", [1.234, 12]),
        (["1.234", "12"], "\t", [1.234, 12]),
        (["1.234", "0.125"], ";", [1.234, 0.125]),
        (["1,234", "0,125"], ";", [1.234, 0.125]),
        (["1.234", "1.234.567"], ";", [1234, 1234567]),
        (["1,23,456", "1'000"], ",", [123456, 1000]),
        (["1,5e-3", "-inf"], ";", [0.0015, float("-inf")]),
        (["007", "7", "A7"], ",", ["007", "7", "A7"]),
        (["0", "0.5"], ",", [0, 0.5]),
        (["$1", "-$2", "($3)", " $-  ", "4"], ",", [1, -2, -3, 0, 4]),
        (["1.234,50 €", "- €", "-2,25 €"], ";", [1234.5, 0, -2.25]),
        (["R$ 1,50", "R$ 2"], ";", [1.5, 2]),
        (["40%", "1.1 %", "(5%)", "-7%"], ",", [0.4, 0.011, -0.05, -0.07]),
        *(
            (cells, ",", cells)
            for cells in (
                ["1234", "A/5 2117", "5678", "9012", "PC 1759", "3456"],
                ["0", "1", "2", "3+", "0", "3+"],
                ["3G", "4G", "5G"],
                ["$", "$$", "$$$"],
                ["1", "2 kg", "3"],
                [f"{110 + 31 * number}xx" for number in range(20)],
                [f"{1100 + 31 * number}x" for number in range(20)],
                [f"{number}{'ABC'[number % 3]}" for number in range(1, 20)],
                [f"{day} {month}" for day in (1, 2) for month in ("Jan", "Feb", "Mar", "Apr", "May")],
                ["1 Poor", "2 Fair", "3 Good"],
                ["2WD", "4WD"],
                ["2 doors", "4 doors", "van"],
                ["9 am", "10 am", "11 am", "4 pm"],
                ["1st", "2nd", "3rd", "4th", "5th", "6th"],
                [f"{8000 + number}-{'ABCDE'[number % 5] * 5}" for number in range(20)],
                [*(f"{letter}7" for letter in "abcdefghijklmn"), "A7"],
            )
        ),
        (["998 CC", "1,498 cc", "0"], ",", [998, 1498, 0]),
        (["1 year", "2 years", "10 Years"], ",", [1, 2, 10]),
        (["12kg", "15kg", "-3kg"], ",", [12, 15, -3]),
        (["1,5 m²", "20,25 m²"], ";", [1.5, 20.25]),
        (["USD 12", "13.5 USD"], ",", [12, 13.5]),
        (["$12/hr", "$9.50/hr"], ",", [12, 9.5]),
        (["300.5K", "273K"], ",", [300.5, 273]),
        (["$51.5M", "$850K", "($1.1bn)", "-$2m", "$950"], ",", [51.5e6, 850e3, -1.1e9, -2e6, 950]),
        (["1,2 M€", "300 k€"], ";", [1.2e6, 300e3]),
        (["1.2M", "850K", "12"], ",", [1.2e6, 850e3, 12]),
        (["Yes", "no", "No", "YES", "No", "Yes"], ",", ["Yes", "No", "No", "Yes", "No", "Yes"]),
        (["9007199254740993", "9007199254740992"], ",", ["9007199254740993", "9007199254740992"]),
        (["TRUE", "false", "True", ""], ",", [True, False, True, None]),
        (["none", "-", "Nan", "NA"], ",", ["none", "-", "Nan", None]),
        (["10-14", "0-2", "40-49"], ",", ["10-14", "0-2", "40-49"]),
        ([f"Zone {zone}" for zone in range(20)], ",", [f"Zone {zone}" for zone in range(20)]),
    ],
)
def test_cells(cells, separator, expected):
    assert column(cells, separator) == expected


def test_missing_markers_can_be_added_and_taken_away():
    assert column(["1", "-999", "-999.0", " -999"], gap=("-999",)) == [1, None, None, None]
    assert column(["NA", "ZA", "?"], not_gap=("NA",)) == ["NA", "ZA", None]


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


def test_two_digit_years():
    assert column(["31/01/24", "02/03/24"]) == [datetime(2024, 1, 31), datetime(2024, 3, 2)]
    with pytest.raises(ValueError, match="--dates ymd"):
        column(["24/01/31", "24/03/02"])


def test_other_columns_settle_a_doubtful_mark():
    assert values(read("x;z;y\n1.234;0,5;a\n12;1;b\n", "y"))[0] == [1234, 12]
    assert values(read("x;z;y\n1.234;0.5;a\n12;1;b\n", "y"))[0] == [1.234, 12]
    with pytest.raises(ValueError, match="--decimal"):
        read("x;z;w;y\n1.234;0.5;0,5;a\n12;1;1;b\n", "y")


@pytest.mark.parametrize(
    ("cells", "separator", "message", "mend", "expected"),
    [
        (["1", "2", "lost"], ",", "Row 4.*'lost'.*--gap lost", {"gap": ("lost",)}, [1, 2, None]),
        (["-", "-", "-", "5.5"], ",", "Row 2.*one of 3.*--gap -", {"gap": ("-",)}, [None, None, None, 5.5]),
        (["1 kg", "2 kg", "3"], ",", "Row 4.*'3'.* in kg.*--unit kg", {"unit": ("kg",)}, [1, 2, 3]),
        (["1 kg", "2 kg", "3 lb"], ",", "Row 4.*'3 lb'.* in kg", {"unit": ("kg", "lb")}, [1, 2, 3]),
        (["1 mW", "2 mW", "3 MW"], ",", "Row 4.*'3 MW'.* in mW", {"coerce": ("x",)}, [1, 2, None]),
        (["1.5 bhp", "2 bhp", "tbc bhp"], ",", "Row 4.*'tbc bhp'", {"gap": ("tbc bhp",)}, [1.5, 2, None]),
        (["1A", "2A", "3A", "4.5 V"], ",", "Row 5.*--coerce x", {"coerce": ("x",)}, [1, 2, 3, None]),
        (["AA", "Aa", "AA"], ",", "Row 3.*case", {"case": "keep"}, ["AA", "Aa", "AA"]),
        (
            ["3/14/66", "3/15/88", "3/16/05", "3/17/2066"],
            ",",
            r"Row 2.*1966 \(--past x\) or 2066 \(--future x\)",
            {"past": ("x",)},
            [datetime(1966, 3, 14), datetime(1988, 3, 15), datetime(2005, 3, 16), datetime(2066, 3, 17)],
        ),
        (["3/14/66"], ",", "--future x", {"future": ("x",)}, [datetime(2066, 3, 14)]),
        (["$1", "€2", "$3"], ",", r"Row 3.*not in \$.*--unit '€'", {"unit": ("$", "€")}, [1, 2, 3]),
        (["2", "1.234"], ";", "Row 3.*--decimal point.*--decimal comma", {"decimal": ","}, [2, 1234]),
        (["2", "1,234"], "\t", "Row 3.*--decimal point.*--decimal comma", {"decimal": ","}, [2, 1.234]),
        (
            ["01/02/2024"],
            ",",
            "Row 2.*1 February.*dmy.*2 January.*mdy",
            {"dates": "mdy"},
            [datetime(2024, 1, 2)],
        ),
        (["a", "b", "A", "a"], ",", "Row 4.*'A'.*case.*'a'", {"case": "merge"}, ["a", "b", "a", "a"]),
        (["a", "b", "A", "a"], ",", "--case keep", {"case": "keep"}, ["a", "b", "A", "a"]),
    ],
)
def test_doubts_are_named_and_can_be_settled(cells, separator, message, mend, expected):
    with pytest.raises(ValueError, match=message) as refusal:
        column(cells, separator)
    assert "column 'x'" in str(refusal.value)
    assert column(cells, separator, **mend) == expected


@pytest.mark.parametrize(
    ("cells", "row"),
    [
        (["1.5", "2.5", "3,5"], 4),
        (["1.5", "05", "x"], 4),
        (["2024-01-31", "2024-02-30"], 3),
        (["31/01/2024", "30/01/2024", "01/31/2024"], 4),
        (["2024-01-31", "soon"], 3),
        (["10²", "5.5"], 2),
        ([*map(str, range(0, 40, 2)), "4O"], 22),
        ([*["2010", "2011"] * 6, "ask us", "see note", "recent", "import", "4 sale"], 14),
        ([f"{number} {('KB', 'MB', 'GB')[number % 3]}" for number in range(30)], 2),
        ([*["none"] * 100, *map(str, range(20))], 2),
    ],
)
def test_a_stray_cell_never_makes_categories(cells, row):
    with pytest.raises(ValueError, match=f"Row {row}, column 'x'.*--categorical x"):
        column(cells)
    assert values(read(column_file(cells), "y", {"categorical": ("x",)}))[0] == cells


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


@pytest.mark.parametrize(
    ("cells", "remark"),
    [
        (["998 CC", "1200 CC"], "in CC"),
        (["$1.5M", "$2K"], "in $, 1K is 1,000"),
        (["0", "1", "2", "3+"], "text, for cells such as '3+'; --coerce x reads numbers"),
        (["No", "no", "No"], "case is ignored, so 'no' is 'No'"),
    ],
)
def test_a_decision_gets_a_remark(cells, remark):
    assert read(column_file(cells), "y").features[0].remark == remark


def test_few_whole_amounts_with_a_unit_are_classes_as_typed():
    assert values(read("x,y\n" + "1,36 months\n1,60 months\n" * 3, "y"))[-1][:2] == ["36 months", "60 months"]


def test_a_last_row_of_missing_values_is_no_note():
    for last in ("Rome,", "Paris,", "\nRome,", "\n12,"):
        assert len(read_sheet(f"x,y\nOslo,1\nRome,2\n{last}\n".encode(), ["y"], Conventions()).rows) == 3


def test_a_unit_is_dropped_and_not_converted():
    assert column(["40%", "5 %"], unit=("%",)) == [40, 5]


def test_a_unit_is_not_guessed_from_one_cell():
    with pytest.raises(ValueError, match="'2 kg' is not a number") as refusal:
        column(["1.5", "2 kg", "3.5"])
    assert "--unit" not in str(refusal.value)


SAMPLED = pd.DataFrame({"x": [0.5, 1.5, 0.5, 2.5], "y": list("abab")}, index=[7, 0, 90, 2])


@pytest.mark.parametrize(
    "data",
    [
        SAMPLED.to_csv(),
        SAMPLED.to_string(),
        SAMPLED.to_parquet(),
        SAMPLED.set_index([SAMPLED.index, [1, 1, 2, 2]]).to_csv(),
        SAMPLED.set_index([SAMPLED.index, [1, 1, 2, 2]]).to_parquet(),
        pd.read_csv(io.StringIO(SAMPLED.to_csv())).to_csv(index=False),
        workbook(data=[["", "x", "y"], *SAMPLED.itertuples()]),
    ],
    ids=["csv", "text", "parquet", "two levels", "two levels in parquet", "written twice", "xlsx"],
)
def test_a_pandas_index_is_left_out(data):
    table = read(data, "y")
    assert table.X.to_dict(as_series=False) == {"x": [0.5, 1.5, 0.5, 2.5]}
    assert read(data, "y", {"keep": tuple(table.left_out)}).X.row(0).count(7) == 1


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


def test_parquet_with_an_offset_or_a_period():
    at = pd.to_datetime(["2024-01-31 07:05+05:30"] * 2)
    frame = pd.DataFrame(
        {"at": at, "month": pd.period_range("2024-01", periods=2, freq="M"), "y": ["a", "b"]}
    )
    with pytest.raises(ValueError, match=r"'month'.*period.*--ignore month"):
        read(frame.to_parquet(), "y")
    table = read(frame.to_parquet(), "y", {"ignore": ("month",)})
    assert table.X["at"].dt.epoch("s").to_list() == [at[0].timestamp()] * 2


def test_declared_levels_are_kept_even_if_spelt_like_a_missing_value():
    table = read("@relation r\n@attribute x {ZA,NA,BW}\n@attribute y {a,b}\n@data\nNA,a\n?,b\n{1 b}\n", "y")
    assert table.X["x"].to_list() == ["NA", None, "ZA"]
    assert table.X["x"].dtype == pl.Enum(["ZA", "NA", "BW"])


def test_total_may_be_an_ordinary_level():
    for level in ("total", "average"):
        assert read("x,year,y\n" + f"low,2020,a\n{level},2020,b\n" * 5, "y").X.height == 10
    assert column(["total", "partial", "partial", "partial", "total"])[-1] == "total"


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


@pytest.mark.parametrize(
    ("cells", "advice"),
    [
        (range(1, 9), "--keep x"),
        ([3, 1, 4, 2, 6, 5], "--keep x"),
        ([1, 2, 3, 4, 5, 6, 7, 9, 10], "--keep x"),
        ([f"{number:04}" for number in range(20)], "--keep x"),
        (["Ann", "Bob", "Cy", "Di", "Ed"], "--keep x"),
        (["Ann", "Bob", "Cy", "Di", "Ed", "Ed"], None),
        ([21, 23, 24, 27, 35, 40], None),
    ],
)
def test_identifiers_are_left_out(cells, advice):
    text = written([("x", "z", "y"), *((cell, 0.5, "a") for cell in cells)])
    left_out = read(text, "y").left_out
    assert advice in left_out["x"] if advice else not left_out
    assert not read(text, "y", {"categorical": ("X",)}).left_out


@pytest.mark.parametrize(
    "name",
    [
        "ringId",
        "level_0",
        "rownames",
        "Row",
        "...1",
        "Unnamed: 0_x",
        "EmployeeNumber",
        "order no.",
        "ItemCode",
        "id_client",
    ],
)
def test_a_name_gives_away_whole_numbers_that_identify(name):
    rows = [(row * row, row * row, "a") for row in range(40)]
    assert list(read(written([("Number of rooms", name, "y"), *rows]), "y").left_out) == [name]


@pytest.mark.parametrize(
    ("cells", "task"),
    [("0 1 0 1", "classification"), ("1 2 3 " * 3, "classification"), ("25 30 46", "regression")],
)
def test_task_follows_the_target(cells, task):
    text = written([("x", "y"), *((0.5, cell) for cell in cells.split()), (0.5, "NA")])
    assert (read(text, "y").task, read(text, "y").X.height) == (task, len(cells.split()))
    assert read(text, "y", {"task": "regression"}).task == "regression"


def test_typed_files_keep_every_digit():
    rows = [("x", "z", "w", "y"), (0.1234567890123, 1.234, "0,5", "a"), ("NA", 2.345, "1,5", "b")]
    assert values(read(workbook(data=rows), "y"))[:3] == [[0.1234567890123, None], [1.234, 2.345], [0.5, 1.5]]
    frame = pl.DataFrame({"x": [date(2024, 1, 31), None], "z": [float("nan"), 0.1], "y": ["a", "b"]})
    assert values(read(parquet(frame), "y"))[:2] == [[datetime(2024, 1, 31), None], [None, 0.1]]


def test_dates_are_the_same_levels_in_every_format():
    typed = ["2024-01-31", "2024-01-31 07:05:00", "2024-01-31 07:05:00.050000"]
    rows = list(zip(map(datetime.fromisoformat, typed), "aba", strict=True))
    frame = pl.DataFrame(rows, ["x", "y"], orient="row")
    for data in (column_file(typed), parquet(frame), workbook(data=[("x", "y"), *rows])):
        assert values(read(data, "y", {"categorical": ("x",)}))[0] == typed


def test_a_models_schema_decides_the_kinds():
    columns = [
        Column("zip", "category", ("00123", "10001", "NA")),
        Column("hour", "number"),
        Column("grade", "category", (1, 2)),
        Column("name", "ignored"),
    ]
    table = read_for_model(b"GRADE;Hour;Zip\n2.0;07;10001\nX;8;123\n;9;NA\n", columns, Conventions())
    assert table.values[0].to_list() == ["10001", "123", "NA"]
    assert table.values[1].to_list() == [7, 8, 9]
    assert table.values[2][0] == 2
    assert {name: cells.to_list() for name, cells in table.unseen.items()} == {"Zip": ["123"], "GRADE": ["X"]}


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
