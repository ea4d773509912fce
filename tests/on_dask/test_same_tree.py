"""Fits on a cluster of two worker processes must give the tree that a fit in memory gives."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from dask_tables import UNEVEN, N, assert_alike, assert_same_model, mixed_table, spread
from sklearn.base import clone

from fasttree import CARTClassifier, CARTRegressor

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")

pytestmark = pytest.mark.usefixtures("small_budget")


@pytest.fixture
def small_replies(monkeypatch):
    """Too small for the rows of the open bins, which must then be narrowed."""
    monkeypatch.setattr("fasttree._dask.top.REPLY_BYTES", 12_000)


CASES = {
    "gini": (CARTClassifier(), 2, False),
    "entropy": (CARTClassifier(criterion="entropy"), 2, False),
    "five classes, weighted": (CARTClassifier(criterion="log_loss", max_depth=5), 5, True),
    "one against the rest": (CARTClassifier(categorical_split="one_vs_rest", max_depth=3), 3, False),
    "balanced": (CARTClassifier(class_weight="balanced", min_weight_fraction_leaf=0.02), 3, True),
    "a class of no weight": (CARTClassifier(class_weight={0: 3, 1: 0, 2: 0.5}, max_depth=4), 3, False),
    "costs": (
        CARTClassifier(costs={(0, 1): 4}, class_weight={2: 2}, ccp_alpha=0.002, ccp_risk="error"),
        3,
        True,
    ),
    "size limits": (CARTClassifier(min_samples_leaf=0.03, min_samples_split=250), 2, True),
    "pruned": (CARTClassifier(ccp_alpha=0.002, ccp_risk="error"), 2, False),
    "listed": (CARTClassifier(categorical_features=["ties"], max_depth=4), 4, False),
    "regression": (CARTRegressor(), 0, False),
    "least gain": (CARTRegressor(min_impurity_decrease=0.02), 0, True),
    "large leaves": (CARTRegressor(min_samples_leaf=700), 0, True),
}


@pytest.mark.parametrize("case", CASES)
def test_the_tree_is_the_one_in_memory(client, steps, case):
    model, n_classes, weighted = CASES[case]
    assert assert_alike(model, mixed_table(n_classes, weighted)).get_n_leaves() > 2
    assert "depth 1" in [step["step"] for step in steps()]


@pytest.mark.parametrize("by", ["smooth", "text", "y"])
def test_sorted_rows_leave_values_levels_and_classes_to_one_partition(client, by):
    frame = mixed_table(4)
    frame["y"] = np.array(["d", "a", "c", "b"])[frame["y"]]
    frame.loc[frame["smooth"] > 2, ["text", "y"]] = "rare", "rarest"
    assert_alike(CARTClassifier(max_depth=4), frame.sort_values(by))


@pytest.mark.parametrize("chunks", [N, 170, UNEVEN], ids=["one", "many", "uneven"])
def test_arrays(client, chunks):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(N, 4)).astype(np.float32), rng.integers(3, size=N)
    y = X[:, 0] * X[:, 1] + rng.normal(size=N)
    model = CARTRegressor(max_depth=3)
    on_dask = clone(model).fit(da.from_array(X, (chunks, 3)), da.from_array(y, 500), weights)
    assert_same_model(on_dask, model.fit(X, y, weights))


def awkward_values(name, rng):
    z = rng.normal(size=N)
    return {
        "noise": rng.random(N),
        "heavy ties": np.where(rng.random(N) < 0.7, 1.0, 1 + np.round(z) * 1e-13) + 100 * (z > 2),
        "neighbouring floats": np.where(z > 2, z, 1e9 + np.spacing(1e9) * np.round(40 * z)),
        "every scale": np.sign(z) * 10.0 ** (150 * np.abs(z).clip(0, 4) - 300),
        "infinities": np.where(np.abs(z) > 1, z * np.inf, z * 1e308),
        "signed zeros": np.round(z / 2) * 5e-324,
    }[name], z


@pytest.mark.parametrize(
    "name", ["noise", "heavy ties", "neighbouring floats", "every scale", "infinities", "signed zeros"]
)
def test_large_bins_are_narrowed_to_the_exact_cut(client, small_replies, monkeypatch, name):
    from fasttree._dask.search import Search

    monkeypatch.setattr("fasttree._dask.fitting.SAMPLE_ROWS", 2)  # so that the first bins are large
    narrowed, learn = [], Search.learn
    monkeypatch.setattr(
        Search, "learn", lambda at, reply: (narrowed.append(len(reply.parts)), learn(at, reply))
    )
    rng = np.random.default_rng(1)
    with np.errstate(over="ignore"):
        values, z = awkward_values(name, rng)
    frame = pd.DataFrame({"x": values, "other": rng.random(N), "y": z + rng.normal(size=N) > 0.3})
    assert_alike(CARTClassifier(max_depth=2), frame, spread(frame, (1000, 2000)))
    assert any(narrowed)


def test_replies_stay_small_when_every_cut_ties(client, small_replies, steps):
    frame = pd.DataFrame({"x": np.arange(N) // 2, "y": np.arange(N) % 2})
    model = assert_alike(CARTClassifier(max_depth=1), frame, spread(frame, [N]))
    assert model.tree_.model.nodes.threshold.tolist() == [0.5]
    root = steps()[1]
    assert root["passes"] > 5
    assert root["bytes"] / root["passes"] < 15_000


@pytest.mark.parametrize(
    ("scale", "shift", "weight"), [(1e-3, 1e9, 1), (1e300, 0, 1e-300), (1e-300, 0, 1e300)]
)
def test_extreme_targets_and_weights(client, scale, shift, weight):
    frame = mixed_table(0, weighted=True).sort_values("y")
    assert_alike(
        CARTRegressor(max_depth=4), frame.assign(y=frame["y"] * scale + shift, w=frame["w"] * weight)
    )


def test_the_first_column_wins_a_tie_beside_a_very_light_row(client):
    for light in (1e-10, 2e-10, 3e-10, 5e-11, 7e-12):
        frame = pd.DataFrame({"up": [0.0, 1.0], "down": [1.0, 0.0], "y": [0.3, 0.9], "w": [1, light]})
        with dask.config.set({"fasttree.budget": 1}):
            model = assert_alike(CARTRegressor(), frame, spread(frame, (1, 1)))
        assert model.tree_.model.nodes.column.tolist() == [0]


def test_a_constant_target_far_from_its_sibling_is_a_leaf(client):
    frame = mixed_table(0)
    frame["y"] = np.where(frame["smooth"] > 0, 1e12 + 0.1, frame["y"])
    assert_alike(CARTRegressor(max_depth=3), frame)


@pytest.mark.parametrize(("n_levels", "n_classes"), [(255, 2), (256, 3), (1200, 0)])
def test_text_of_many_levels(client, n_levels, n_classes):
    frame = mixed_table(n_classes)[["smooth", "patchy", "y"]]
    frame.insert(1, "town", pd.Series(np.arange(N) % n_levels).astype(str).mask(frame["smooth"] > 1.5))
    model = (CARTClassifier if n_classes else CARTRegressor)(max_depth=3, categorical_split="subset")
    assert 1 in assert_alike(model, frame).tree_.model.nodes.column


def table_of_towns(n_classes, weights=None):
    """Of two columns of many levels, the town bears on `y`, and the code does not."""
    rng = np.random.default_rng(2)
    town, x = rng.integers(150, size=N), rng.normal(size=N)
    y = 2 * rng.normal(size=150)[town] + x + rng.normal(size=N)
    frame = pd.DataFrame(
        {
            "x": x,
            "town": pd.Series(town).astype(str).mask(rng.random(N) < 0.05),
            "code": rng.integers(600, size=N).astype(str),
            "y": pd.qcut(y, n_classes, labels=False) if n_classes else y,
        }
    )
    drawn = {"whole": rng.choice([0, 1, 1, 1, 1, 2], N), "equal": 3, "real": rng.lognormal(0, 0.5, N)}
    drawn["whole but one"] = np.append(drawn["whole"][:-1], 0.5)
    return frame if weights is None else frame.assign(w=drawn[weights])


@pytest.mark.parametrize(
    ("model", "n_classes", "weights"),
    [
        (CARTRegressor(), 0, None),
        (CARTRegressor(), 0, "whole"),
        (CARTRegressor(), 0, "real"),
        (CARTClassifier(), 2, "equal"),
        (CARTClassifier(), 2, "whole but one"),
        (CARTClassifier(criterion="entropy"), 4, "real"),
        (CARTClassifier(class_weight={0: 3, 1: 1}), 2, None),
        (CARTClassifier(class_weight={0: 3, 1: 0, 2: 0.7}), 3, "whole"),
        (CARTClassifier(class_weight="balanced"), 3, "real"),
        (CARTClassifier(costs={(0, 1): 3}), 2, "whole"),
    ],
    ids=str,
)
def test_many_levels_are_scored_by_their_expected_gain(client, model, n_classes, weights):
    frame = table_of_towns(n_classes, weights)
    nodes = assert_alike(model.set_params(max_depth=5), frame).tree_.model.nodes
    assert 1 in nodes.column[nodes.rows[~nodes.is_leaf] > 600]  # so the driver chose it


def test_levels_that_no_row_holds_do_not_count_as_many(client):
    frame = table_of_towns(0)[["code", "y"]]
    frame["code"] = pd.Categorical(frame["code"].astype(int) % 12, categories=range(40))
    assert assert_alike(CARTRegressor(max_depth=2), frame).get_n_leaves() == 4  # "auto" would trust no split


def test_an_unused_level_follows_the_order(client):
    rng = np.random.default_rng(3)
    grade = rng.choice([1, 4, 5, 9, 12, 13, 17], N)
    frame = pd.DataFrame({"grade": pd.Categorical(grade, range(20), ordered=True), "y": grade**2.0})
    frame["w"] = np.where(grade < 6, 1, 30)  # so that an unknown level would take the higher side
    every_grade = pd.DataFrame({"grade": pd.Categorical(range(20), ordered=True)})
    predicted = assert_alike(CARTRegressor(), frame).predict(every_grade)
    assert (np.diff(predicted) >= 0).all()
    assert len(set(predicted)) == 7


@pytest.mark.parametrize("n_single", [N // 2, N // 2 + 2])
def test_the_identifier_rule_counts_across_partitions(client, recwarn, n_single):
    frame = mixed_table(2)[["smooth", "y"]]
    pairs = np.arange((N - n_single) // 2)  # their two rows lie in different partitions
    frame["id"] = np.concatenate([pairs, np.arange(n_single) + N, pairs]).astype(str)
    model = assert_alike(CARTClassifier(max_depth=2, categorical_split="subset"), frame)
    is_identifier = n_single > N // 2
    assert (model.tree_.model.schema.columns[1].kind == "ignored") == is_identifier
    assert sum("identifier" in str(warning.message) for warning in recwarn) == 2 * is_identifier


def test_columns_whose_type_differs_between_partitions(client):
    frame = mixed_table(2)
    early = np.arange(N) <= 700
    frame = frame[["y"]].assign(
        text=frame["text"].astype(object).mask(early, np.nan),
        decimal=frame["smooth"].round(2).map(lambda x: Decimal(str(x))).mask(early, None),
        day=frame["date"].dt.date,
        flag=frame["flag"].astype("boolean").mask(early),
        large=(frame["ties"] * 2**20 + 2**60).astype("Int64").mask(frame["patchy"].isna() & early),
        empty=np.nan,
    )
    assert_alike(CARTClassifier(max_depth=4), frame)


def test_parquet_with_categories_that_each_file_learns(client, tmp_path):
    frame = mixed_table(2).drop(columns="grade").sort_values("text", ascending=False)
    dd.from_pandas(frame.reset_index(drop=True), npartitions=5).to_parquet(tmp_path)
    as_category = {"text": "category"}
    assert_alike(
        CARTClassifier(max_depth=3), frame.astype(as_category), dd.read_parquet(tmp_path).astype(as_category)
    )


def test_a_frame_with_labels_in_memory_or_in_an_array(client):
    frame = mixed_table(2)
    X, y, model = frame.drop(columns="y"), frame["y"].to_numpy(), CARTClassifier(max_depth=2)
    expected = clone(model).fit(X, y)
    for labels in (y, y.tolist(), da.from_array(y, 1100), spread(frame)["y"].values):
        assert_same_model(model.fit(spread(X), labels), expected)


def test_rows_are_matched_by_position_whatever_their_index(client):
    frame = mixed_table(2)
    X, y, model = frame.drop(columns="y"), frame["y"].set_axis(frame.index + 50), CARTClassifier(max_depth=2)
    assert_same_model(clone(model).fit(dd.from_pandas(X, 3), dd.from_pandas(y, 3)), model.fit(X, y))
