"""A column whose type is not the model's gives predict's answers or an error, and never others."""

import sqlite3

import duckdb
import pandas as pd
import psycopg
import pymysql
import pytest
from databases import open_database

from fasttree import CARTClassifier, ExtraTreesClassifier

ERRORS = (sqlite3.Error, duckdb.Error, psycopg.Error, pymysql.Error)
DAYS = ["2020-01-01", "2020-01-02"]
MOMENTS = ["2020-01-01 00:00:00", "2020-01-01 10:30:00"]
# Each is a column of two rows, which a model is fitted to tell apart.
FITTED = {
    "numbers": [0.0, 1.0],
    "numeric levels": pd.Categorical([0, 1]),
    "Booleans": [False, True],
    "text": ["No", "Yes"],
    "codes": ["00", "01"],
    "dates": pd.to_datetime(DAYS),
    "moments": pd.to_datetime(MOMENTS),
    "dates as levels": pd.Categorical(pd.to_datetime(DAYS)),
    "moments as levels": pd.Categorical(pd.to_datetime(MOMENTS)),
}
# Each is an SQL type, its two values, and the models that must take it.
STORED = [
    ("INTEGER", [0, 1], {"numbers", "numeric levels"}),
    ("BIGINT", [20200101, 20200102], {"numbers"}),
    ("BOOLEAN", [False, True], {"Booleans"}),
    ("TEXT", ["No", "Yes"], {"text", "codes"}),
    ("TEXT", ["00", "01"], {"text", "codes", "numbers"}),
    ("TEXT", ["", "1 kg"], {"text"}),
    ("TEXT", DAYS, {"text", "dates as levels"}),
    ("TEXT", ["2020-01-01T00:00", "2020-01-01T10:30:00.000"], {"moments as levels"}),
    ("TEXT", ["2020-01-01T09:00:00+09:00", "2020-01-01T01:30:00-09:00"], {"text"}),
    ("DATE", DAYS, {"dates", "dates as levels", "moments as levels"}),
    ("TIMESTAMP", MOMENTS, {"moments", "dates as levels", "moments as levels"}),
    ("TIME", ["00:00:00", "10:30:00"], set()),
]


def model_of(estimator, values):
    fitted = estimator.fit(pd.DataFrame({"x": values}), [0, 1])
    return getattr(fitted, "forest_", None) or fitted.tree_


def right_answers(model, fitted, values):
    """What predict gives for the values, or for those that their text spells; None if it refuses them."""
    if fitted in ("numbers", "numeric levels", "Booleans") and isinstance(values[0], str):
        spelled = {"00": 0, "01": 1, "No": False, "Yes": True}
        values = [spelled.get(value, value) for value in values]
    try:
        return [model.predict_one({"x": value}) for value in values]
    except TypeError:
        return None


@pytest.mark.filterwarnings("ignore:Column 'x' holds")
@pytest.mark.parametrize("estimator", [CARTClassifier(), ExtraTreesClassifier(2)], ids=["tree", "forest"])
def test_every_type_under_every_model(database, estimator):
    models = {name: model_of(estimator, values) for name, values in FITTED.items()}
    queries = {name: model.to_sql("cases", database.dialect) for name, model in models.items()}
    for sql_type, values, takers in STORED:
        database.fill(pd.DataFrame({"x": values}), {"x": sql_type})
        read = database.run("SELECT * FROM cases")["x"]
        for name, model in models.items():
            try:
                found = database.run(queries[name])["prediction"]
            except ERRORS:
                assert name not in takers, (sql_type, values)
            else:
                assert found == right_answers(model, name, read), (name, sql_type, values)


def test_the_error_names_the_column(database):
    database.fill(pd.DataFrame({"x": [None, 1]}), {"x": "INTEGER"})
    for estimator in (CARTClassifier(), ExtraTreesClassifier(2)):
        query = model_of(estimator, FITTED["text"]).to_sql("cases", database.dialect, proba=True)
        with pytest.raises(ERRORS, match='Column "x" must hold text, as it did at fit'):
            database.run(f"SELECT probability_1 FROM ({query}) AS scored")


def test_a_column_of_only_missing_values_may_have_any_type(database):
    database.fill(pd.DataFrame({"x": [None]}), {"x": "INTEGER"})
    tree = model_of(CARTClassifier(), FITTED["text"])
    assert database.run(tree.to_sql("cases", database.dialect))["prediction"] == [
        tree.predict_one({"x": None})
    ]


def test_yes_and_no_that_duckdb_reads_as_booleans(tmp_path):
    path = tmp_path / "staff.csv"
    path.write_text("overtime,left\n" + "Yes,goes\nNo,stays\nNo,stays\n" * 4)
    table = pd.read_csv(path)
    query = CARTClassifier().fit(table[["overtime"]], table["left"]).tree_.to_sql("staff")
    with open_database("duckdb") as database:
        database.cursor.execute("CREATE TABLE staff AS FROM read_csv(?)", [str(path)])
        with pytest.raises(duckdb.Error, match=r'"overtime" must hold text.* BOOLEAN'):
            database.run(query)
        database.cursor.execute(
            "CREATE OR REPLACE TABLE staff AS FROM read_csv(?, types={'overtime': 'TEXT'})", [str(path)]
        )
        assert database.run(query)["prediction"] == table["left"].tolist()


def test_a_duration_is_no_date(database):
    sql_type = "INTERVAL" if database.dialect in ("duckdb", "postgres") else "TIME"
    database.fill(pd.DataFrame({"x": ["05:00:00"]}), {"x": sql_type})
    with pytest.raises(ERRORS, match="must hold dates"):
        database.run(model_of(CARTClassifier(), FITTED["dates"]).to_sql("cases", database.dialect))
