"""Each column's role and kind, and the task that the target sets."""

import io

import pandas as pd
import pytest
from saved_files import column_file, read, values, workbook, written

from fasttree._cli.reading.matching import read_for_model
from fasttree._cli.settings import Conventions
from fasttree._data.schema import Column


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
