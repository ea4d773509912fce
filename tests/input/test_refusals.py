"""Bad input gets an error that names the cause, and leaves an earlier fit usable."""

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from common import ALL_ESTIMATORS, CLASSIFIERS
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError

from fasttree import CARTClassifier, CARTRegressor, ID3Regressor

X, Y = np.arange(4.0).reshape(-1, 1), [0, 0, 1, 1]
COLLIDING = [2**53, 2**53 + 1, 0, 1]


def assert_refused(estimator, message, table=X, y=Y, sample_weight=None, **parameters):
    model = estimator().fit(pd.DataFrame({"a": range(4), "b": 0}), Y)
    before = {name: value for name, value in vars(model).items() if name.endswith("_")}
    with pytest.raises((ValueError, TypeError), match=message):
        model.set_params(**parameters).fit(table, y, sample_weight)
    assert all(getattr(model, name) is value for name, value in before.items())
    assert_array_equal(model.set_params(n_jobs=None).predict([[0, 0], [3, 0]]), [0, 1])


@pytest.mark.parametrize("estimator", ALL_ESTIMATORS)
@pytest.mark.parametrize(
    ("message", "given"),
    [
        ("sample_weight is -1.0 in row 2", {"sample_weight": [1, 1, -1, 1]}),
        ("sample_weight is nan in row 0", {"sample_weight": [np.nan, 1, 1, 1]}),
        ("sample_weight is inf in row 3", {"sample_weight": [1, 1, 1, np.inf]}),
        ("sample_weight is zero in every row", {"sample_weight": [0] * 4}),
        ("sample_weight adds up to more than", {"sample_weight": [1e308] * 4}),
        ("sample_weight adds up to more than", {"sample_weight": [1e305] * 4}),
        ("sample_weight must hold numbers", {"sample_weight": list("abcd")}),
        (r"sample_weight has shape \(3,\)", {"sample_weight": [1] * 3}),
        ("y contains a missing .* row 1", {"y": [0, None, 1, 1]}),
        ("y contains a missing .* row 1", {"y": np.array([0, np.nan, 1, np.nan])}),
        ("y contains a missing .* row 1", {"y": pd.array([0, None, 1, 1], dtype="Int64")}),
        ("y contains a missing .* row 1", {"y": pd.Categorical([0, None, 1, 1])}),
        ("y contains a missing .* row 1", {"y": pl.Series([False, None, True, True])}),
        ("y contains infinity", {"y": [0, 1, 1, np.inf]}),
        ("y holds .*text", {"y": [1, "1", 0, 0]}),
        ("y holds dates", {"y": np.arange(4).astype("datetime64[D]")}),
        ("y is None", {"y": None}),
        ("y is sparse", {"y": sparse.csr_array(X)}),
        ("y is empty", {"table": X[:0], "y": []}),
        ("X has 0 sample", {"table": X[:0]}),
        ("X has 0 feature", {"table": pd.DataFrame(index=range(4))}),
        ("X has 4 rows, but y has 3", {"y": Y[:3]}),
        ("X has 4 rows, but y has 3", {"y": Y[:3], "sample_weight": [0, 1, 1]}),
        ("Reshape your data", {"table": [0, 1, 2, 3]}),
        ("Make a data frame", {"table": {"a": Y}}),
        ("Make a data frame", {"table": [{"a": value} for value in Y]}),
        ("Make a data frame", {"table": pd.DataFrame({"a": Y}).to_records()}),
        ("equally long rows", {"table": [[0], [1, 1], [2], [3]]}),
        (r"duplicate column names: \['a'\]", {"table": pd.DataFrame(np.eye(4), columns=list("abac"))}),
        (r"duplicate column names: \['a'\]", {"table": pa.table([Y, Y], names=["a", "a"])}),
        ("lazy. Collect", {"table": pl.LazyFrame({"a": Y})}),
        ("'x0' mixes numbers .* and text .*'n/a'", {"table": [[1], [2], ["n/a"], [4]]}),
        ("'tags' holds a list", {"table": pd.DataFrame({"tags": [[1], [2], [], [3]]})}),
        ("'tags' holds a ", {"table": pl.DataFrame({"tags": [[1], [2], [], [3]]})}),
        ("Complex data", {"table": X + 1j}),
        ("'x0' has distinct values", {"table": np.array([COLLIDING]).T}),
        ("'x0' has distinct values", {"table": [[value, 0.5] for value in COLLIDING]}),
        ("'x0' has distinct values", {"table": sparse.csr_array(np.array([COLLIDING]).T)}),
        ("'id' has distinct values", {"table": pd.DataFrame({"id": COLLIDING})}),
        ("'id' has distinct values", {"table": pl.DataFrame({"id": [*COLLIDING[:3], None]})}),
        ("'id' has distinct values", {"table": pa.table({"id": [*COLLIDING[:3], None]})}),
        ("'id' has distinct values", {"table": pd.DataFrame({"id": [*COLLIDING[:3], None]}, dtype="Int64")}),
        ("lists 'colour'", {"categorical_features": ["colour"]}),
        ("lists 1,", {"categorical_features": [1]}),
        ("mask of 2 entries", {"categorical_features": [True, False]}),
        ('must be "auto" or a list', {"categorical_features": "x0"}),
        ("sparse X holds numbers only", {"table": sparse.csr_array(X), "categorical_features": [0]}),
        ("2,147,483,648 rows, and the limit", {"table": np.broadcast_to(0.0, (2**31, 1))}),
        ("columns, and the limit", {"table": np.broadcast_to(0.0, (4, 2**24 + 1))}),
        ("'max_depth' parameter", {"max_depth": 0}),
        ("'max_depth' parameter", {"max_depth": 2.5}),
        ("n_jobs must be", {"n_jobs": 0}),
    ],
)
def test_any_estimator_refuses(estimator, message, given):
    assert_refused(estimator, message, **given)


@pytest.mark.parametrize("estimator", CLASSIFIERS)
@pytest.mark.parametrize(
    ("message", "given"),
    [
        ("continuous.*Use a regressor", {"y": [0.5, 1, 2, 3]}),
        ("missing label", {"y": ["a", np.nan, "b", "b"]}),
        ("missing label", {"y": pd.Series(["a", None, "b", "b"])}),
        ("class_weight is zero in every row", {"class_weight": {0: 0}, "sample_weight": [1, 1, 0, 0]}),
        ("class_weight is inf", {"class_weight": {0: 1e200}, "sample_weight": [1e200] * 4}),
        ("class_weight adds up to more than", {"class_weight": {0: 1e308}}),
        ("class_weight is -1 for 0", {"class_weight": {0: -1}}),
        (r"class_weight names \['1'\]", {"class_weight": {"1": 2}}),
        ("class_weight must be", {"class_weight": "even"}),
        ("for each output", {"class_weight": {0: 2}, "y": np.c_[Y, Y]}),
    ],
)
def test_a_classifier_refuses(estimator, message, given):
    assert_refused(estimator, message, **given)


@pytest.mark.parametrize(
    ("estimator", "message", "given"),
    [
        (ID3Regressor, "use a classifier", {"y": list("abab")}),
        (CARTRegressor, "poisson", {"criterion": "poisson", "y": [-1, 0, 1, 2]}),
        (CARTRegressor, "poisson", {"criterion": "poisson", "y": [0] * 4}),
        (CARTRegressor, "monotonic_cst must hold", {"monotonic_cst": [2]}),
        (CARTRegressor, "monotonic_cst must hold", {"monotonic_cst": [1, 1]}),
        (CARTRegressor, "needs one output", {"monotonic_cst": [1], "y": np.c_[Y, Y]}),
        (CARTClassifier, "two classes", {"monotonic_cst": [1], "y": [0, 1, 2, 2]}),
        (CARTClassifier, "'x0', whose levels have no", {"monotonic_cst": [1], "categorical_features": [0]}),
    ],
)
def test_settings_that_do_not_suit_the_data(estimator, message, given):
    assert_refused(estimator, message, **given)


@pytest.mark.parametrize(("weight", "class_weight"), [(1e307, None), (1e304, None), (1e4, {0: 1e300})])
def test_dask_refuses_too_much_weight_even_if_no_partition_has_it(weight, class_weight):
    rows, y, weights = np.arange(40.0)[:, None], np.arange(40) // 20, np.full(40, weight)
    with pytest.raises(ValueError, match="weight adds up to more than"):
        CARTClassifier(class_weight=class_weight).fit(
            *(da.from_array(part, 5) for part in (rows, y, weights))
        )


@pytest.mark.parametrize("estimator", ALL_ESTIMATORS)
@pytest.mark.parametrize("nonsense", ["nonsense", -1.5, float("nan")])
def test_every_parameter_is_checked_by_name(estimator, nonsense):
    for name in estimator().get_params():
        assert_refused(estimator, name, **{name: nonsense})


@pytest.mark.parametrize("estimator", ALL_ESTIMATORS)
@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("n_rows", [1, 20])
@pytest.mark.parametrize(
    ("message", "changes"),
    [
        ("'size' held numbers at fit, but now holds text", {"size": "3"}),
        ("'size' held numbers at fit, but now holds dates", {"size": pd.Timestamp(0)}),
        ("'word' held text at fit, but now holds numbers", {"word": 3}),
        ("'word' held text at fit, but now holds numbers", {"word": 0.5}),
        ("'day' held dates at fit, but now holds numbers", {"day": 3}),
        ("'day' held dates at fit, but now holds text", {"day": "01/02/1970"}),
        ("lacks columns .* 'word'", {"word": None}),
    ],
)
def test_predict_refuses(estimator, library, n_rows, message, changes):
    row = {"size": 1, "word": "a", "day": pd.Timestamp(0)}
    others = {"size": 2, "word": "b", "day": pd.Timestamp(0) + pd.Timedelta(days=1)}
    rows = [row, *(row | {name: value} for name, value in others.items())]  # so that each column is tested
    model = estimator().fit(pd.DataFrame(rows * 9), [0, 1, 2, 3] * 9)
    changed = {name: [value] * n_rows for name, value in (row | changes).items() if value is not None}
    with pytest.raises((ValueError, TypeError), match=message):
        model.predict(library(changed))


@pytest.mark.parametrize("estimator", ALL_ESTIMATORS)
def test_predict_needs_a_fit_and_its_width(estimator):
    with pytest.raises(NotFittedError):
        estimator().predict(X)
    with pytest.raises(ValueError, match="X has 2 features"):
        estimator().fit(X, Y).predict([[1, 2]])
