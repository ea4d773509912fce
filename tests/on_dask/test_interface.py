"""What a call on Dask refuses, and what it leaves lazy."""

import numpy as np
import pandas as pd
import pytest
from dask_tables import N, mixed_table, spread
from sklearn.base import clone

from fasttree import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier, ID3Regressor

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

pytestmark = pytest.mark.usefixtures("small_budget")


@pytest.mark.parametrize(
    "option",
    [
        {"criterion": "absolute_error"},
        {"criterion": "poisson"},
        {"splitter": "random"},
        {"max_features": 2},
        {"max_leaf_nodes": 5},
        {"ccp_alpha": "cv"},
        {"monotonic_cst": [1, 0]},
        {"missing": "surrogate"},
    ],
    ids=str,
)
def test_other_options_are_refused_by_name(option):
    with pytest.raises(ValueError, match=f"Dask does not cover {next(iter(option))}="):
        CARTRegressor(**option).fit(da.ones((4, 2)), da.ones(4))


@pytest.mark.parametrize("estimator", [ID3Classifier, ID3Regressor, C45Classifier])
def test_other_algorithms_are_refused_by_name(estimator):
    with pytest.raises(TypeError, match=f"{estimator.__name__} does not fit on Dask"):
        estimator().fit(da.ones((4, 2)), da.ones(4))


def never_computed(*shape):
    return da.from_delayed(dask.delayed(pytest.fail)("It was computed."), shape, float)


def test_nothing_collects_a_table_in_silence():
    X, y, lazy_X, lazy_y = np.eye(4), np.arange(4), never_computed(4, 4), never_computed(4)
    model = CARTClassifier().fit(X, y)
    for call in (
        lambda: clone(model).fit(X, lazy_y),
        lambda: clone(model).fit(X, y, lazy_y),
        lambda: model.cost_complexity_pruning_path(lazy_X, y),
        lambda: model.decision_path(lazy_X),
        lambda: model.split_table(lazy_X, y),
        lambda: model.tree_.shap_values(lazy_X),
        lambda: model.tree_.rules(lazy_X, y),
        lambda: model.tree_.prune(validation=(lazy_X, y)),
    ):
        with pytest.raises(TypeError, match="not a Dask collection"):
            call()
    for method in (model.predict, model.predict_proba, model.predict_log_proba, model.apply):
        assert isinstance(method(lazy_X), da.Array)


BAD_INPUT = {
    "several outputs": lambda t: (t[["smooth"]], t[["y", "ties"]]),
    "partitions": lambda t: (t[["smooth"]], t["y"].repartition(npartitions=2)),
    "Partition them alike": lambda t: (t[["smooth"]], t["y"][t["flag"]]),
    "0 sample": lambda t: (t[["smooth"]][t["y"] > 5], t["y"][t["y"] > 5]),
    "missing label": lambda t: (t[["smooth"]], t["text"]),
    "continuous": lambda t: (t[["ties"]], t["smooth"]),
    "zero in every row": lambda t: (t[["smooth"]], t["y"], 0 * t["y"]),
    "not negative": lambda t: (t[["smooth"]], t["y"], t["smooth"]),
    "cannot tell apart": lambda t: (spread(pd.DataFrame({"x": 2**60 + (np.arange(N) > 700)})), t["y"]),
}


@pytest.mark.parametrize("message", BAD_INPUT)
def test_bad_input(client, message):
    with pytest.raises(ValueError, match=message):
        CARTClassifier().fit(*BAD_INPUT[message](spread(mixed_table(2))))


@pytest.mark.parametrize(
    ("model", "n_classes"),
    [(C45Classifier(), 3), (ID3Regressor(max_depth=3), 0), (CARTClassifier(max_depth=4), 2)],
)
def test_every_tree_predicts_and_scores_lazily(client, model, n_classes):
    frame = mixed_table(n_classes, weighted=True)
    if n_classes:
        frame["y"] = frame["y"].astype(str)
    model.fit(frame.drop(columns=["y", "w"]), frame["y"])
    lazy = spread(frame)
    for method in ("predict", "apply", "predict_proba")[: 2 + bool(n_classes)]:
        predict = getattr(model.tree_, method)
        np.testing.assert_array_equal(predict(lazy).compute(), predict(frame), strict=True)
    assert model.score(lazy, lazy["y"], lazy["w"]) == pytest.approx(
        model.score(frame, frame["y"], frame["w"])
    )
    assigned = lazy.assign(node=model.apply(lazy)).compute()
    np.testing.assert_array_equal(assigned["node"], model.apply(frame))


def test_lazy_predictions_of_several_outputs(client):
    X = np.random.default_rng(0).normal(size=(50, 3))
    model, lazy = CARTClassifier(max_depth=2).fit(X, X[:, :2] > 0), da.from_array(X, (20, 2))
    assert model.predict(lazy).chunks == ((20, 20, 10), (2,))
    np.testing.assert_array_equal(model.predict(lazy), model.predict(X))
    np.testing.assert_array_equal(dask.compute(*model.predict_proba(lazy)), model.predict_proba(X))
