"""Out-of-bag figures are true: no row is scored by a tree that saw it, and no kind of row goes unscored."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from fasttree import ExtraTreesClassifier, RandomForestClassifier, RandomForestRegressor

N = 600
RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=(N, 3))
RARE = (np.arange(N) < 48).astype(int)  # sorted by class
WEIGHTS = {
    "none": None,
    "heavy rare rows": np.where(RARE, 40.0, 1),
    "skewed": RNG.lognormal(0, 2, N),
    "one huge": np.r_[1e9, np.ones(N - 1)],
    "some zero": np.arange(N) % 3.0,
}
WITHIN_CLASSES = np.r_[RNG.permutation(48), 48 + RNG.permutation(N - 48)]


def counts_of(model, n_rows=N):
    return np.array([np.bincount(sample, minlength=n_rows) for sample in model.estimators_samples_])


@pytest.mark.filterwarnings("ignore:Every tree drew")
@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("class_weight", [None, "balanced", "balanced_subsample", {0: 1, 1: 200}], ids=str)
def test_noise_scores_chance(weights, class_weight):
    given = WEIGHTS[weights]
    counted = np.ones(N, bool) if given is None else given > 0
    scores = []
    mixes = itertools.product([None, 150, 6 * N], [None, np.arange(N), WITHIN_CLASSES])
    for seed, (max_samples, earlier) in enumerate(mixes):
        X = np.random.default_rng(seed).normal(size=(N, 2))
        model = RandomForestClassifier(class_weight=class_weight, max_samples=max_samples, random_state=seed)
        if earlier is not None:
            model.set_params(n_estimators=10, warm_start=True).fit(X[earlier], RARE, given)
            model = pickle.loads(pickle.dumps(model))
        model.set_params(n_estimators=35, oob_score=balanced_accuracy_score).fit(X, RARE, given)
        share = model.oob_decision_function_[:, 1]
        is_scored = counted & ~np.isnan(share)
        assert is_scored[counted & (RARE == 1)].mean() > 0.8
        scores.append([model.oob_score_, roc_auc_score(RARE[is_scored], share[is_scored])])
    # With 48 rare rows, an AUC has a standard error of 0.06.
    assert_allclose(scores, 0.5, atol=0.22)
    assert_allclose(np.mean(scores, axis=0), 0.5, atol=0.08)


@pytest.mark.parametrize("options", [{"max_samples": 6 * N}, {"class_weight": "balanced"}], ids=str)
def test_every_five_trees_leave_each_row_out_whether_or_not_it_is_scored(options):
    scored, plain = (
        ExtraTreesClassifier(10, bootstrap=True, oob_score=asked, random_state=0, **options).fit(NOISE, RARE)
        for asked in (True, False)
    )
    assert not counts_of(scored).reshape(2, 5, N).min(axis=1).any()
    assert_array_equal(scored.predict_proba(NOISE), plain.predict_proba(NOISE))
    grown_on = ExtraTreesClassifier(3, bootstrap=True, warm_start=True, random_state=0, **options)
    grown_on.fit(NOISE, RARE).set_params(n_estimators=10).fit(NOISE, RARE)
    assert_array_equal(grown_on.predict_proba(NOISE), plain.predict_proba(NOISE))


@pytest.mark.parametrize("options", [{}, {"class_weight": "balanced"}, {"max_features": "oob"}], ids=str)
def test_rows_of_no_weight_change_neither_the_forest_nor_its_score(options):
    y, counts = NOISE[:, 0] > 1, np.arange(N) % 2 == 0
    whole, half = (RandomForestClassifier(40, oob_score=True, random_state=0, **options) for _ in "ab")
    whole.fit(NOISE, y == counts, counts)
    half.fit(NOISE[counts], y[counts])
    assert whole.oob_score_ == half.oob_score_ > 0.98
    assert_allclose(whole.predict_proba(NOISE), half.predict_proba(NOISE))


def swapped(rows):
    return rows[np.r_[1, 0, 2 : len(rows)]]


@pytest.mark.filterwarnings("ignore:Every tree drew")
@pytest.mark.parametrize(
    ("first", "second", "are_same"),
    [
        (NOISE, np.asfortranarray(NOISE), True),
        (NOISE.astype(np.float32), NOISE.astype(np.float32).astype(float), True),
        (pd.DataFrame(NOISE), pd.DataFrame(NOISE)[[2, 0, 1]], True),
        (NOISE.clip(0), sparse.csc_array(NOISE.clip(0)), True),
        (NOISE, swapped(NOISE), False),
        (NOISE, NOISE[:, ::-1], False),
        (sparse.csr_array(NOISE), sparse.csr_array(swapped(NOISE)), False),
    ],
)
def test_a_table_is_known_by_all_its_cells(first, second, are_same):
    model = RandomForestClassifier(30, oob_score=True, warm_start=True, random_state=0).fit(first, RARE)
    model.set_params(n_estimators=31).fit(second, RARE)
    n_unscored = np.isnan(model.oob_decision_function_[:, 0]).sum()
    assert n_unscored == (0 if are_same else np.count_nonzero(counts_of(model)[-1]))


@pytest.mark.parametrize("scale", [1e-300, 1e307])
def test_r2_and_the_tuning_do_not_depend_on_the_unit(scale):
    y = np.tanh(NOISE[:, 0] + NOISE[:, 1] ** 2)
    ordinary, extreme = (
        RandomForestRegressor(30, min_samples_split="oob", oob_score=True, random_state=0).fit(
            NOISE, y * unit
        )
        for unit in (1, scale)
    )
    assert extreme.oob_score_ == pytest.approx(ordinary.oob_score_, abs=0.01)
    assert extreme.min_samples_split_ == ordinary.min_samples_split_


PERSON = RNG.permutation(np.repeat(np.arange(100), N // 100))
TRAITS, WHIMS = RNG.normal(size=(100, 3))[PERSON] + NOISE / 100, RNG.normal(size=100)[PERSON]


def test_noise_by_person_scores_nothing_with_groups():
    model = RandomForestRegressor(40, min_samples_split="oob", oob_score=True, random_state=0)
    assert model.fit(TRAITS, WHIMS).oob_score_ > 0.8
    assert model.fit(TRAITS, WHIMS, groups=PERSON).oob_score_ == pytest.approx(0, abs=0.1)
    assert all(row.importance < 3 * row.standard_error for row in model.oob_importances(TRAITS, WHIMS))


@pytest.mark.parametrize("max_samples", [None, 0.5, 500])
def test_each_tree_draws_whole_groups_whose_rows_keep_their_weights(max_samples):
    weights, names = WEIGHTS["skewed"], pd.Series(PERSON).map("p{}".format)
    model = RandomForestRegressor(5, max_samples=max_samples, max_depth=1, random_state=0)
    model.fit(TRAITS, WHIMS, weights, groups=names)
    for tree, counts in zip(model.forest_.trees, counts_of(model), strict=True):
        by_person = counts[np.argsort(PERSON)].reshape(100, -1)
        assert not np.ptp(by_person, axis=1).any()
        assert (by_person[:, 0].sum(), by_person.min()) == ({None: 100, 0.5: 50, 500: 500}[max_samples], 0)
        assert tree.expected_value == pytest.approx(np.average(WHIMS, weights=counts * weights))


def test_trees_that_drew_rows_score_no_groups():
    model = RandomForestRegressor(40, oob_score=True, warm_start=True, random_state=0).fit(TRAITS, WHIMS)
    assert model.set_params(n_estimators=70).fit(TRAITS, WHIMS, groups=PERSON).oob_score_ < 0.1


@pytest.mark.parametrize(
    ("options", "groups", "words"),
    [
        ({"bootstrap": False}, PERSON, "groups needs bootstrap"),
        ({}, PERSON[1:], "groups has shape"),
        ({}, np.zeros(N), "single group"),
        ({}, np.where(PERSON, PERSON, np.nan), "groups is missing in row"),
    ],
)
def test_bad_groups_are_named(options, groups, words):
    with pytest.raises(ValueError, match=words):
        RandomForestRegressor(**options).fit(TRAITS, WHIMS, groups=groups)


def test_importances_take_the_rows_of_the_fit_and_no_others():
    X = pd.DataFrame(TRAITS).add_prefix("x").assign(kind=np.where(NOISE[:, 0] > 0, "a", "b"))
    X["kind"] = X["kind"].mask(np.arange(N) == 0, "only in a row of no weight")
    y, weights = (NOISE[:, 0] > 0) ^ (NOISE[:, 1] > 2), WEIGHTS["some zero"]
    model = RandomForestClassifier(20, class_weight="balanced", random_state=0)
    expected = model.fit(X, y, weights, groups=PERSON).oob_importances(X, y)
    assert max(expected, key=lambda row: row.importance).feature == "kind"
    assert model.oob_importances(X[X.columns[::-1]], y) == expected
    unpickled = pickle.loads(pickle.dumps(model))
    assert unpickled.oob_importances(X, y, weights, groups=PERSON) == expected
    for call, words in [
        (lambda: unpickled.oob_importances(X, y), "pass those of the fit too"),
        (lambda: model.oob_importances(X[::-1], y[::-1]), "another order"),
        (lambda: model.oob_importances(X[1:], y[1:]), "The fit had 600 rows"),
        (lambda: ExtraTreesClassifier(2).fit(X, y).oob_importances(X, y), "needs bootstrap"),
    ]:
        with pytest.raises(ValueError, match=words):
            call()
