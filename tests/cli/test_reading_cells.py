"""Numbers, dates, units and missing values, as people write them in cells."""

from datetime import date, datetime

import polars as pl
import pytest
from saved_files import column, column_file, parquet, read, values, workbook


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


def test_a_unit_is_dropped_and_not_converted():
    assert column(["40%", "5 %"], unit=("%",)) == [40, 5]


def test_a_unit_is_not_guessed_from_one_cell():
    with pytest.raises(ValueError, match="'2 kg' is not a number") as refusal:
        column(["1.5", "2 kg", "3.5"])
    assert "--unit" not in str(refusal.value)


def test_declared_levels_are_kept_even_if_spelt_like_a_missing_value():
    table = read("@relation r\n@attribute x {ZA,NA,BW}\n@attribute y {a,b}\n@data\nNA,a\n?,b\n{1 b}\n", "y")
    assert table.X["x"].to_list() == ["NA", None, "ZA"]
    assert table.X["x"].dtype == pl.Enum(["ZA", "NA", "BW"])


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
