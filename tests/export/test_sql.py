"""The SQL export equals predict on real databases."""

import re

import numpy as np
import pandas as pd
import pytest
import sqlglot
from awkward_trees import (
    COLUMNS,
    KINDS,
    build,
    complete,
    invented,
    probing_rows,
    staircase,
    trees_of,
)
from databases import CONNECTIONS, assert_equals_predict, open_database
from sklearn.datasets import load_iris

from fasttree import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
from fasttree._data.schema import Column
from fasttree._export.sql import to_sql
from fasttree._export.sql_dialects import HABITS


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_every_row_gets_the_result_of_predict(database, kind):
    for seed, tree in enumerate(trees_of(kind, 2)):
        assert_equals_predict(database, tree, probing_rows(tree, 100, seed), proba=seed == 0)


@pytest.mark.parametrize("n_classes", [0, 1, 3])
def test_a_lone_leaf(database, n_classes):
    tree = invented("fractional", n_classes, 0, n_tests=0)
    assert_equals_predict(database, tree, probing_rows(tree, 20))


@pytest.mark.parametrize("n_classes", [2, 3, 130])
def test_classes_that_tie_only_on_paper_go_to_the_first(database, n_classes):
    x = np.random.default_rng(0).permutation(n_classes * 3) // 2
    y = np.arange(len(x)) % n_classes
    tree = ID3Classifier().fit(pd.DataFrame({"x": x.astype(str)}, dtype="category"), y).tree_
    database.fill(pd.DataFrame({"x": [None, "new"]}))
    assert database.run(tree.to_sql("cases", database.dialect))["prediction"] == [0, 0]


@pytest.mark.parametrize("label_if_missing", [0, 1])
def test_a_missing_value_goes_to_the_side_that_was_learned(database, label_if_missing):
    X, y = pd.DataFrame({"x": [1, 2, 8, 9, np.nan]}), [0, 0, 1, 1, label_if_missing]
    database.fill(X)
    assert database.run(CARTClassifier().fit(X, y).tree_.to_sql("cases", database.dialect))["prediction"] == y


def test_thresholds_and_values_keep_every_digit(database):
    rng = np.random.default_rng(0)
    low = np.concatenate(
        [rng.normal(size=60), rng.integers(1, 0x7FE << 52, 60).view(float), [5e-324, 1e-300]]
    )
    X = pd.DataFrame({"x": np.concatenate([low, np.nextafter(low, np.inf)])})
    tree = CARTRegressor().fit(X, rng.normal(size=len(X))).tree_
    database.fill(X)
    assert database.run(tree.to_sql("cases", database.dialect))["prediction"] == tree.predict(X).tolist()


@pytest.mark.parametrize("missing", ["learn", "fractional"])
def test_nan_is_missing(database, missing):
    columns = (Column("x", "number"), Column("level", "category", (1, 2.5, 3)))
    tree = build(complete(4), missing, 0, np.random.default_rng(1), columns)
    rows = database.storable(probing_rows(tree, 60))
    database.fill(rows.assign(position=range(len(rows))))
    for name in rows if database.dialect in ("duckdb", "postgres") else ():  # the others have no NaN
        database.cursor.execute(f"UPDATE cases SET {name} = 'NaN' WHERE {name} IS NULL")
    result = database.run(tree.to_sql("cases", database.dialect) + " ORDER BY position")
    assert result["prediction"] == pytest.approx(tree.predict(rows).tolist())


@pytest.mark.parametrize(
    ("sql_type", "values"),
    [
        ("REAL", np.array([0.1, np.nextafter(np.float32(0.1), 1), 3, 4], np.float32)),
        ("BIGINT", [2**24, 2**24 + 1, 2**53 + 3, 2**53 + 6]),
        ("DECIMAL(8, 3)", [0.001, 0.002, 0.003, 0.004]),
        ("DATE", pd.to_datetime(["1960-01-01", "1960-01-02", "2020-02-29", "2020-03-01"])),
        ("TIMESTAMPTZ", pd.Timestamp("2020-06-01 23:59:59.999998+02:00") + pd.to_timedelta(range(4), "us")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_column_types_in_any_time_zone(database, sql_type, values):
    if database.dialect == "mysql":
        database.cursor.execute("SET time_zone = '+05:45'")
        if sql_type == "TIMESTAMPTZ":  # its driver gives a time in the session's zone, with no offset
            sql_type, values = "TIMESTAMP(6)", values.tz_localize(None)
    elif database.dialect != "sqlite":
        database.cursor.execute("SET TIME ZONE 'Asia/Kathmandu'")
    X = pd.DataFrame({"x": values})
    assert_equals_predict(database, CARTClassifier().fit(X, [0, 1, 2, 3]).tree_, X, {"x": sql_type})


@pytest.mark.parametrize(
    "levels",
    [
        [2**60, 2**60 + 1, 2**60 + 2],
        pd.to_datetime(["2020-01-01", "2020-01-01 10:00", "2020-01-01 10:00:00.5"], format="ISO8601"),
    ],
    ids=["long numbers", "dates"],
)
def test_other_values_as_levels(database, levels):
    X = pd.DataFrame({"x": levels})
    assert_equals_predict(database, ID3Classifier(categorical_features=["x"]).fit(X, [0, 1, 2]).tree_, X)


def as_the_driver_reads(database, frame, types):
    database.fill(frame, types)
    return pd.DataFrame(database.run("SELECT * FROM cases"))


def predictions(database, tree):
    return database.run(tree.to_sql("cases", database.dialect))["prediction"]


def test_missing_against_the_rest_is_a_test_for_null(database):
    X, y = pd.DataFrame({"x": [np.nan, np.nan, -1, 0, 5]}), [0, 0, 1, 1, 1]
    tree = CARTClassifier().fit(X, y).tree_
    assert tree.model.nodes.threshold.tolist() == [np.inf]
    database.fill(X)
    assert predictions(database, tree) == y
    assert "Infinity" not in tree.to_sql("cases", database.dialect)


@pytest.mark.parametrize("estimator", [C45Classifier, CARTClassifier])
def test_single_precision_columns_are_read_as_the_driver_reads_them(database, estimator):
    iris, y = load_iris(return_X_y=True, as_frame=True)
    X = as_the_driver_reads(database, iris, dict.fromkeys(iris, "FLOAT4"))
    for rows in (slice(None), slice(None, None, 3)):  # a midpoint of some rows is the value of others
        for fitted_on in (X, X.astype(np.float32)):
            tree = estimator().fit(fitted_on[rows], y[rows]).tree_
            assert predictions(database, tree) == tree.predict(X).tolist()


def test_levels_in_a_single_precision_column(database):
    X = as_the_driver_reads(database, pd.DataFrame({"x": [0.1, 0.7, 3e10, 2.0]}), {"x": "FLOAT4"})
    tree = ID3Classifier(categorical_features=["x"]).fit(X, range(4)).tree_
    assert predictions(database, tree) == [0, 1, 2, 3]


@pytest.mark.parametrize("fitted_as", [np.float32, np.float64])
@pytest.mark.parametrize("sql_type", ["FLOAT4", "DOUBLE PRECISION"])
def test_a_level_is_the_same_in_either_precision(database, fitted_as, sql_type):
    X = pd.DataFrame({"x": [0.1, 0.7, 2.5]})
    tree = ID3Classifier(categorical_features=["x"]).fit(X.astype(fitted_as), range(3)).tree_
    database.fill(X, {"x": sql_type})
    assert predictions(database, tree) == [0, 1, 2]


def test_infinite_levels(database):
    X = pd.DataFrame({"x": [-np.inf, 0.5, np.inf, 2.0]})
    assert_equals_predict(database, ID3Classifier(categorical_features=["x"]).fit(X, range(4)).tree_, X)


LOOSE_TYPES = {
    "sqlite": ["TEXT COLLATE NOCASE", "TEXT COLLATE RTRIM"],
    "duckdb": ["TEXT COLLATE NOCASE.NOACCENT", "ENUM('a', 'A', 'a ', 'Zürich', 'Zurich')"],
    "postgres": ["CITEXT", "TEXT COLLATE loose", "CHAR(8)", "city"],
    "mysql": [
        "VARCHAR(8) CHARACTER SET latin1",
        "TEXT CHARACTER SET utf16",
        "CHAR(8)",
        "TEXT COLLATE utf8mb4_bin",
    ],
}


def test_text_is_compared_exactly_whatever_its_type_and_collation(database):
    if database.dialect == "postgres":
        database.cursor.execute(
            "CREATE EXTENSION citext; CREATE TYPE city AS ENUM ('a', 'A', 'a ', 'Zürich', 'Zurich');"
            "CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false)"
        )
    texts = pd.DataFrame({"x": ["a", "A", "a ", "Zürich", "Zurich", None]})
    for sql_type in LOOSE_TYPES[database.dialect]:
        X = as_the_driver_reads(database, texts, {"x": sql_type})
        for estimator in (ID3Classifier, CARTClassifier):
            tree = estimator().fit(X, range(6)).tree_
            assert tree.n_leaves >= 4
            assert predictions(database, tree) == tree.predict(X).tolist(), sql_type


def test_divided_rows_that_differ_only_in_case_do_not_share_a_result(database):
    """MariaDB remembers a subquery's result by the columns that it reads, under their collations."""
    columns = (Column("x", "number"), Column("level", "category", ("A", "a", "a ")))
    rows = pd.DataFrame({"x": np.nan, "level": ["A", "a", "a ", "A"]})
    trees = [build(complete(3), "fractional", 3, np.random.default_rng(seed), columns) for seed in range(10)]
    assert any(len(set(tree.predict(rows))) > 1 and not tree.apply(rows).any() for tree in trees)
    for tree in trees:
        assert_equals_predict(database, tree, rows, {"level": "VARCHAR(8)"}, proba=False)


def test_mysql_compares_text_exactly_over_a_latin1_connection():
    X = pd.DataFrame({"x": ["Zürich", "Zurich", "zürich"]})
    with open_database("mysql") as database:
        database.cursor.connection.set_character_set("latin1")
        assert_equals_predict(database, ID3Classifier().fit(X, range(3)).tree_, X)


def test_a_tree_of_whole_rows_has_no_depth_limit(database):
    tree = staircase(1500, "learn", 3)
    assert_equals_predict(database, tree, probing_rows(tree, 50), proba=False)


def test_conditions_are_joined_where_cases_would_nest_too_deeply(database, monkeypatch):
    monkeypatch.setattr("fasttree._export.sql_cases.MAX_CASE_NESTING", 2)
    tree = build(complete(6), "any", 0, np.random.default_rng(0))
    assert_equals_predict(database, tree, probing_rows(tree, 100))


def test_sqlite_parses_a_wide_and_deep_tree_of_dates():
    tree = build(complete(11), "surrogate", 3, np.random.default_rng(0), (Column("t", "date"),))
    with open_database("sqlite") as database:
        assert_equals_predict(database, tree, probing_rows(tree, 50), proba=False)


def test_dividing_rows_work_up_to_the_stated_depth_and_are_refused_past_it(database):
    depth = HABITS[database.dialect].max_nesting
    tree = staircase(depth - 1, "fractional", 3, kind="date")
    assert_equals_predict(database, tree, probing_rows(tree, 20), proba=False)
    with pytest.raises(ValueError, match=f"too deep for {database.dialect}"):
        staircase(depth, "fractional", 3).to_sql("cases", database.dialect)


def test_the_query_grows_in_line_with_a_dividing_tree():
    def size_per_leaf(depth):
        tree = build(complete(depth), "fractional", 3, np.random.default_rng(0), (Column("x", "number"),))
        return len(tree.to_sql("cases")) / tree.n_leaves

    assert size_per_leaf(10) < 1.3 * size_per_leaf(5)


def test_other_columns_and_an_odd_table_name_pass_through(database):
    tree, table = invented("fractional", 4, 0), 'my "cases"; `--.x'
    rows = database.storable(probing_rows(tree, 30)).assign(tied=1, v0=2)
    database.fill(rows, table=table)
    result = database.run(tree.to_sql([table], database.dialect))
    assert (result["v0"], result["prediction"]) == ([2] * 30, tree.predict(rows).tolist())


def test_a_dotted_name_is_a_schema_and_a_table(database):
    tree = staircase(1, "learn", 2)
    database.fill(pd.DataFrame({"x": [0.0]}))
    table = "public.cases" if database.dialect == "postgres" else "main.cases"
    assert database.run(tree.to_sql(table, database.dialect))["x"] == [0]


def test_a_missing_column_is_an_error(database):
    database.fill(pd.DataFrame({"y": [0.0]}))
    with pytest.raises(Exception, match="column"):
        database.run(staircase(1, "learn", 2).to_sql("cases", database.dialect))


@pytest.mark.parametrize("dialect", sorted(HABITS.keys() - CONNECTIONS.keys()))
def test_dialects_that_are_not_run_parse_and_keep_their_text(dialect):
    levels = ("O'Neil", "dir\\", "色泽")
    name = "x y" if dialect == "bigquery" else 'x`]"'
    n_classes, columns = 2 if dialect == "snowflake" else 3, (Column(name, "category", levels),)
    tree = build([3, 2, 0, 0, 0, 0], "fractional", n_classes, np.random.default_rng(0), columns)
    query = sqlglot.parse_one(tree.to_sql("cases", dialect), dialect)
    assert set(levels) <= {text.name for text in query.find_all(sqlglot.exp.Literal, sqlglot.exp.National)}
    assert name in {column.name for column in query.find_all(sqlglot.exp.Column)}


@pytest.mark.parametrize("missing", ["surrogate", "fractional", "any"])
def test_sql_server_gets_no_more_than_ten_levels_of_case_and_no_booleans_or_infinities(missing):
    columns = tuple(column for column in COLUMNS if column.kind != "date")
    query = build(complete(9), missing, 2, np.random.default_rng(0), columns).to_sql("cases", "tsql")
    words = np.array(re.findall(r"\b(?:CASE|END)\b", query))
    assert np.cumsum(np.where(words == "CASE", 1, -1)).max() + ("COALESCE" in query) <= 10
    assert not re.search("TRUE|FALSE|inf", query, re.IGNORECASE)


def test_sql_server_keeps_a_last_space_and_a_backslash_at_the_end_of_a_line():
    tree = ID3Classifier().fit(pd.DataFrame({"x": ["x", "x ", "a\\\nb"]}), range(3)).tree_
    query = tree.to_sql("cases", "tsql")
    assert "(CAST(t.[x] AS NVARCHAR(MAX)) + N'.') COLLATE Latin1_General_BIN2 IN (N'x ' + N'.')" in query
    assert "N'a\\' + N'\nb'" in query


def test_spark_finds_no_variable_in_a_level():
    tree = ID3Classifier().fit(pd.DataFrame({"x": ["${a}", "b"]}), range(2)).tree_
    assert r"'$\{a}'" in tree.to_sql("cases", "spark")


def test_snowflake_refuses_divided_rows_of_three_classes():
    with pytest.raises(ValueError, match="at most two classes"):
        staircase(2, "fractional", 3).to_sql("cases", "snowflake")


@pytest.mark.parametrize("dialect", ["oracle", "fabric", "prql", "dax", "tableau", "duckbd", ""])
def test_other_dialects_are_refused_with_the_list(dialect):
    with pytest.raises(ValueError, match=f"dialect '{dialect}'.*duckdb, mysql, postgres"):
        staircase(1, "learn", 2).to_sql("cases", dialect)


def test_a_column_may_be_called_leaf_unless_the_leaf_is_asked_for():
    model = build([2, 0, 0], "learn", 2, np.random.default_rng(0), (Column("leaf", "number"),)).model
    assert 'AS "leaf"' not in to_sql(model, "cases", "duckdb", proba=False)
    with pytest.raises(ValueError, match="cannot tell the columns 'leaf' and 'leaf' apart"):
        to_sql(model, "cases", "duckdb", proba=False, leaf=True)


@pytest.mark.parametrize(
    ("columns", "dialect", "reason"),
    [
        (
            [Column("a", "number"), Column("A", "number")],
            "sqlite",
            "cannot tell the columns 'a' and 'A' apart",
        ),
        ([Column("a" * 63 + end, "number") for end in "xy"], "postgres", "cannot tell"),
        ([Column("prediction", "number")], "duckdb", "cannot tell"),
        ([Column("", "number")], "duckdb", "empty name"),
        ([Column("a\0", "number")], "duckdb", "NUL"),
        ([Column("a", "category", (1, "1"))], "duckdb", "mixes text and numbers"),
        ([Column("a", "date")], "spark", "holds dates"),
        ([Column("a", "category", ("2020-01-01", "2020-01-01T10:00"))], "tsql", "holds dates"),
        ([Column("a (b)", "number")], "bigquery", "character that it does not allow"),
        ([Column("${a}", "number")], "databricks", "character that it does not allow"),
        ([Column("a" * 129, "number")], "tsql", "too long for tsql"),
        ([Column("🌲", "number")], "mariadb", "character that it does not allow"),
    ],
)
def test_what_sql_cannot_hold_is_refused(columns, dialect, reason):
    with pytest.raises(ValueError, match=reason):
        build([2, 0, 0], "learn", 2, np.random.default_rng(0), tuple(columns)).to_sql("cases", dialect)


def test_a_regression_has_no_probabilities():
    with pytest.raises(ValueError, match="no probabilities"):
        staircase(1, "learn", 0).to_sql("cases", proba=True)
