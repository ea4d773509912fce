"""A forest's SQL equals predict on real databases, and keeps to each vendor's limits."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import sqlglot
from awkward_trees import build, chain, forest_of, huge_forest, invented, probing_rows, trees_of, with_costs
from databases import assert_equals_predict
from named_tables import rare_names
from sklearn.datasets import load_iris

from fasttree import CARTRegressor, Forest, RandomForestClassifier
from fasttree._data.schema import Column


def forest_from(trees):
    return Forest(replace(trees[0].model, trees=tuple(tree.model.nodes for tree in trees), is_forest=True))


@pytest.mark.parametrize("n_classes", [0, 1, 2, 4])
def test_a_forest(database, n_classes):
    forest = forest_of(n_classes, n_trees=12)
    rows = pd.concat([probing_rows(tree, 20, seed) for seed, tree in enumerate(forest.trees[2:])])
    assert_equals_predict(database, forest, rows)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_costs_choose_the_class(database, n_classes):
    forest = with_costs(forest_of(n_classes))
    rows = probing_rows(forest.trees[0], 100)
    assert (forest.predict(rows) != forest_of(n_classes).predict(rows)).any()
    assert_equals_predict(database, forest, rows)


@pytest.mark.parametrize("n_classes", [0, 3])
def test_a_forest_of_lone_leaves(database, n_classes):
    forest = forest_from([invented("learn", n_classes, seed, n_tests=0) for seed in range(3)])
    assert_equals_predict(database, forest, probing_rows(forest.trees[0], 5))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_more_trees_than_an_expression_may_nest(database, n_classes):
    X, y = load_iris(return_X_y=True, as_frame=True)
    forest = RandomForestClassifier(1100, max_depth=1, random_state=0).fit(X, y % n_classes).forest_
    database.fill(X[::15])
    result = database.run(forest.to_sql("cases", database.dialect, proba=True))
    assert result["probability_1"] == pytest.approx(forest.predict_proba(X[::15])[:, 1], abs=1e-13)


@cache
def grown_on_rare_names(n_classes):
    X, y = rare_names(900, missing=0.05)
    X["day"] = np.datetime64("2024-01-01") + np.arange(len(X)) % 50
    labels = pd.qcut(y, n_classes, labels=False)
    return X, RandomForestClassifier(4, random_state=0).fit(X[:700], labels[:700]).forest_


@pytest.mark.parametrize("n_classes", [2, 5])
def test_full_trees_over_rare_and_new_levels(database, n_classes):
    X, forest = grown_on_rare_names(n_classes)
    assert forest.depth > 12 and len(forest.model.listed_levels[0]) > 20
    assert_equals_predict(database, forest, X[600:])


def test_the_mean_of_huge_values_is_finite(database):
    X, forest, means = huge_forest()
    database.fill(X)
    assert database.run(forest.to_sql("cases", database.dialect))["prediction"] == pytest.approx(
        means, rel=1e-14
    )


def test_rows_keep_their_order_and_their_other_columns(database):
    forest = forest_of(4)
    rows = database.storable(probing_rows(forest.trees[0], 30))
    rows = rows.assign(
        **dict.fromkeys(["v", "v0", "value", "place", "tree", "odds", "walk"], 7), id=range(30)
    )
    database.fill(rows)
    result = database.run(forest.to_sql("cases", database.dialect))
    assert list(result) == [*map(str, rows), "prediction"]
    assert (result["id"], result["prediction"]) == (list(range(30)), forest.predict(rows).tolist())


@pytest.mark.parametrize("dialect", ["duckdb", "postgres"])
def test_the_operations_do_not_grow_with_the_trees(dialect):
    """So there is nothing for the database to plan or compile but constants."""

    def without_numbers(model):
        return re.sub(r"[-\d.,e]+", "", model.to_sql("cases", dialect))

    columns = (Column("x", "number"),)
    trees = [
        build(chain(depth), "learn", 0, np.random.default_rng(0), columns, lambda node: (0, node))
        for depth in (1, 1500)
    ]
    assert without_numbers(forest_from(trees[:1])) == without_numbers(forest_from(trees * 3))
    assert without_numbers(trees[1]) == without_numbers(forest_from(trees[:1]))


@pytest.mark.parametrize(
    "kind", ["cart", "cart_costs", "cart_regression", ("learn", 2), ("learn", 4)], ids=str
)
def test_a_large_tree_is_walked(database, monkeypatch, kind):
    monkeypatch.setattr("fasttree._export.sql.LARGE_TREE", 2)
    for tree in trees_of(kind, 2)[1:]:
        is_walked = "fasttree_row" in tree.to_sql("cases", database.dialect)
        assert is_walked == (database.dialect in ("duckdb", "postgres"))
        assert_equals_predict(database, tree, probing_rows(tree, 60))


def stumps(n_trees, n_columns=1, n_classes=2):
    columns = tuple(Column(f"x{j}", "number") for j in range(n_columns))
    model = build([2, 0, 0], "learn", n_classes, np.random.default_rng(0), columns).model
    return Forest(
        replace(model, trees=model.trees * n_trees, classes=(np.arange(n_classes),), is_forest=True)
    )


@pytest.mark.parametrize(("dialect", "limit"), [("sqlite", 2000), ("postgres", 1664)])
def test_too_many_columns_in_all_are_refused(dialect, limit):
    forest = stumps(1600, n_columns=500)
    with pytest.raises(
        ValueError, match=f"500 columns and 1,601 more, and the limit in {dialect} is {limit:,}"
    ):
        forest.to_sql("cases", dialect, leaf=True)


def test_the_widest_result_runs(database):
    forest = stumps(1600, n_columns=61)
    assert_equals_predict(database, forest, pd.DataFrame(np.eye(2, 61), columns=forest.feature_names))


@pytest.mark.parametrize(
    ("dialect", "n_trees", "reason"),
    [
        ("bigquery", 55, "characters, and the limit in bigquery is 1,048,576"),
        ("tsql", 45, "names and constants in one expression, and the limit in tsql is 65,535"),
    ],
)
def test_a_query_past_the_vendors_limit_is_refused(dialect, n_trees, reason):
    X = np.arange(400.0)[:, None]
    tree = CARTRegressor().fit(X, np.random.default_rng(0).normal(size=400)).tree_
    sqlglot.parse_one(forest_from([tree] * 2).to_sql("cases", dialect), dialect)
    with pytest.raises(ValueError, match=reason):
        forest_from([tree] * n_trees).to_sql("cases", dialect)


def test_a_query_past_the_usual_packet_gives_a_warning(monkeypatch):
    monkeypatch.setattr("fasttree._export.sql.MARIADB_PACKET", 100)
    with pytest.warns(UserWarning, match="max_allowed_packet"):
        forest_of(2).to_sql("cases", "mariadb")


@pytest.mark.parametrize(("dialect", "limit"), [("duckdb", "MAX_WALKED_NODES"), ("sqlite", "MAX_CASE_NODES")])
def test_too_large_a_forest_is_refused(monkeypatch, dialect, limit):
    monkeypatch.setattr(f"fasttree._export.sql_forest.{limit}", 50)
    with pytest.raises(ValueError, match="Grow fewer or smaller trees"):
        forest_of(2).to_sql("cases", dialect)


@pytest.mark.parametrize("dialect", ["bigquery", "spark", "tsql"])
def test_three_classes_and_costs_parse_where_they_are_not_run(dialect):
    for forest in (stumps(3, n_classes=3), with_costs(stumps(3, n_classes=3))):
        assert len(sqlglot.parse_one(forest.to_sql("cases", dialect, proba=True), dialect).selects) == 5


def test_snowflake_takes_at_most_two_classes():
    sqlglot.parse_one(with_costs(stumps(3)).to_sql("cases", "snowflake"), "snowflake")
    with pytest.raises(ValueError, match="at most two classes"):
        stumps(3, n_classes=3).to_sql("cases", "snowflake")
