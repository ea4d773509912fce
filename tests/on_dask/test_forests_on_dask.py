"""Forests on Dask."""

import re

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from common import FORESTS, penguins
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.metrics import balanced_accuracy_score

from fasttree import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor


@pytest.mark.parametrize("forest", FORESTS)
def test_a_table_that_fits_a_worker_gives_the_forest_of_a_fit_in_memory(client, forest):
    X, y = penguins(is_classifier(forest()))
    weights = np.arange(len(y)) % 3 + 1.0 if is_classifier(forest()) else None
    lazy_X, lazy_y = dd.from_pandas(X, npartitions=3), dd.from_pandas(y, npartitions=3)
    model, local = (
        forest(9, random_state=0).fit(lazy_X, lazy_y, weights),
        forest(9, random_state=0).fit(X, y, weights),
    )
    assert_array_equal(model.apply(lazy_X).compute(), local.apply(X))
    assert_array_equal(model.predict(lazy_X).compute(), local.predict(X))
    assert model.score(lazy_X, lazy_y) == pytest.approx(local.score(X, y))


def test_a_larger_table_is_sampled_from_every_partition(client):
    X = dd.from_pandas(pd.DataFrame({"x": np.arange(4000.0)}), npartitions=4)
    y, weights = X.x // 1000, X.x // 1000 + 1
    with dask.config.set({"fasttree.budget": 30_000}):
        with pytest.raises(ValueError, match="and bootstrap=True"):
            ExtraTreesClassifier().fit(X, y)
        with pytest.raises(ValueError, match="must fit one worker") as refusal:
            RandomForestClassifier().fit(X, y)
        size = int(re.search(r"max_samples=(\d+)", str(refusal.value))[1])
        model = RandomForestClassifier(6, max_samples=size, random_state=0).fit(X, y, weights)
    assert {nodes.weight[0] for nodes in model.forest_.model.trees} == {size}
    assert_allclose(model.forest_.expected_value, [0.1, 0.2, 0.3, 0.4], atol=0.02)
    assert model.score(X, y) > 0.99


TUNED = {"max_features": "oob", "min_samples_split": "oob", "oob_score": True, "random_state": 0}


def lazy(*tables):
    return [dd.from_pandas(table, npartitions=3) for table in tables]


@pytest.mark.parametrize(
    "model",
    [
        RandomForestRegressor(25, **TUNED),
        RandomForestClassifier(25, class_weight={"Chinstrap": 9}, costs={("Adelie", "Gentoo"): 9}, **TUNED),
        RandomForestClassifier(25, class_weight="balanced_subsample", **TUNED),
    ],
    ids=["numbers", "set aside", "balanced samples"],
)
def test_the_tuning_and_the_score_are_those_of_a_fit_in_memory(client, model):
    X, y = penguins(is_classifier(model))
    ours, local = clone(model).fit(*lazy(X, y)), clone(model).fit(X, y)
    assert [row.loss for row in ours.tuning_table_] == pytest.approx(
        [row.loss for row in local.tuning_table_]
    )
    assert ours.oob_score_ == pytest.approx(local.oob_score_)
    assert_array_equal(ours.predict(X), local.predict(X))
    assert_allclose(ours.forest_.model.class_weights, local.forest_.model.class_weights)


def test_a_larger_table_is_scored_and_tuned_on_rows_that_the_trees_did_not_draw(client):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=1800)})
    noise, amounts = pd.Series(rng.random(1800) < 0.03), X["x"] + rng.normal(size=1800)
    options = {"n_estimators": 10, "max_samples": 900, "random_state": 0}
    with dask.config.set({"fasttree.budget": 30_000}):
        rare = RandomForestClassifier(class_weight="balanced", oob_score=balanced_accuracy_score, **options)
        assert rare.fit(*lazy(X, noise)).oob_score_ == pytest.approx(0.5, abs=0.1)
        tuned = RandomForestRegressor(**TUNED | options).fit(*lazy(X, amounts))
        with pytest.raises(ValueError, match="keep_targets needs a table that fits one worker"):
            RandomForestRegressor(keep_targets=True, **options).fit(*lazy(X, amounts))
    assert tuned.min_samples_split_ >= 20
    assert tuned.oob_score_ == pytest.approx(0.48, abs=0.04)  # the best possible is about 0.5
    assert min(row.loss for row in tuned.tuning_table_) == pytest.approx(1.03, abs=0.08)


@pytest.mark.parametrize("forest", [RandomForestRegressor, ExtraTreesRegressor])
def test_quantiles_and_intervals_are_lazy_and_those_of_a_fit_in_memory(client, forest):
    X, y = penguins(False)
    model = forest(20, min_samples_leaf=3, keep_targets=True, random_state=0)
    ours, local, [rows] = clone(model).fit(*lazy(X, y)), clone(model).fit(X, y), lazy(X)
    assert_array_equal(
        ours.predict_quantiles(rows, [0.1, 0.5]).compute(), local.predict_quantiles(X, [0.1, 0.5])
    )
    assert_array_equal(ours.predict_quantiles(rows, 0.3).compute(), local.predict_quantiles(X, 0.3))
    if model.bootstrap:
        assert_array_equal(ours.predict_interval(rows).compute(), local.predict_interval(X))
        ranked = rows.assign(order=rows["bill_length_mm"].fillna(0)).sort_values("order")
        ends = ranked.assign(low=ours.predict_interval(ranked)[0]).compute()
        assert_array_equal(ends["low"], local.predict_interval(ends)[:, 0])


def test_warm_start_matches_columns_by_name_and_groups_are_refused(client):
    X, y = penguins(True)
    model = RandomForestClassifier(3, warm_start=True, random_state=0).fit(X, y)
    model.set_params(n_estimators=6).fit(*lazy(X[X.columns[::-1]], y))
    assert_array_equal(model.apply(X), RandomForestClassifier(6, random_state=0).fit(X, y).apply(X))
    assert model.set_params(n_estimators=7).fit(*lazy(X.assign(island=np.nan), y)).score(X, y) > 0.95
    with pytest.raises(ValueError, match="Dask does not cover groups"):
        model.set_params(n_estimators=8).fit(*lazy(X, y), groups=y)
