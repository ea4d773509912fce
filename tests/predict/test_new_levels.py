"""Which columns a prediction reads, and when it warns of their values."""

import pandas as pd
import pytest
from named_tables import rare_names

from fasttree import CARTRegressor

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def predict():
    """`paid` is tested only where `size` is large, and `note` nowhere."""
    frame = pd.DataFrame({"size": [0, 0, 1, 1], "paid": ["yes", "no"] * 2, "note": "none"})
    model = CARTRegressor().fit(frame, [0, 0, 8, 9])
    return lambda **columns: model.predict(pd.DataFrame(columns)).tolist()


@pytest.mark.parametrize("n_rows", [1, 20])
def test_a_column_that_no_test_uses_is_not_read(predict, n_rows):
    assert (
        predict(size=1, paid=["no"] * n_rows)
        == predict(size=1, paid="no", note=[1j] * n_rows)
        == [9] * n_rows
    )


@pytest.mark.parametrize("n_others", [0, 20])
def test_a_level_in_another_spelling(predict, n_others):
    with pytest.warns(UserWarning, match="'paid' holds 'Yes' for the level 'yes'"):
        found = predict(size=1, paid=["Yes"] + ["no"] * n_others)
    assert found == predict(size=1, paid=[None] + ["no"] * n_others)


def test_one_row_in_another_spelling():
    tree = CARTRegressor().fit([["yes"], ["no"]], [0, 1]).tree_
    with pytest.warns(UserWarning, match="'x0' holds 'no ' for the level 'no'"):
        tree.predict_one({"x0": "no "})


def test_a_batch_is_suspect_if_most_values_that_meet_a_test_are_new(predict):
    with pytest.warns(UserWarning, match="'paid' holds mostly values .* such as 'ja'"):
        predict(size=1, paid=["ja"] * 11 + ["no"] * 9)
    assert predict(size=1, paid=["ja"] * 10 + ["no"] * 10)[-1] == 9
    assert predict(size=0, paid=["ja"] * 20) == [0] * 20


@pytest.mark.parametrize(
    "use",
    [
        lambda tree, X, y: tree.shap_values(X).tolist(),
        lambda tree, X, y: str(tree.rules(X, y)),
        lambda tree, X, y: str(tree.refit(X, y)),
        lambda tree, X, y: str(tree.prune(validation=(X, y))),
    ],
)
def test_whatever_routes_rows_reads_them_as_predict_does(use):
    X, y = pd.DataFrame({"paid": ["yes", "no"] * 2, "note": "none"}), [0, 9, 0, 9]
    tree = CARTRegressor().fit(X, y).tree_
    assert use(tree, X[["paid"]], y) == use(tree, X, y)
    with pytest.warns(UserWarning, match="'Yes' for the level 'yes'"):
        use(tree, X.replace("yes", "Yes"), y)


def test_new_names_are_no_surprise_where_most_were_rare():
    X, y = rare_names(1500)
    model = CARTRegressor(max_depth=2).fit(X[["model"]], y)
    new = pd.DataFrame({"model": [f"new {i}" for i in range(100)]})
    model.predict(pd.concat([new, X[["model"]][:30]]))
    with pytest.warns(UserWarning, match="mostly values that the tree does not know"):
        model.predict(new)
