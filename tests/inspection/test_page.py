"""The page of held-out rows."""

import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from awkward_trees import KINDS, forest_of, probing_rows, trees_of
from common import penguins
from sklearn import metrics

import fasttree
from fasttree._draw.axes import Axis, LogAxis

pytestmark = pytest.mark.filterwarnings("ignore:Column")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, text):
        self.texts += [text] * bool(text.strip())

    def after(self, text, n=1):
        return self.texts[self.texts.index(text) + 1 :][:n]


def test_the_figures_of_a_regression_are_those_of_the_other_calls():
    X, y = penguins(False)
    forest = fasttree.RandomForestRegressor(20, keep_targets=True, random_state=0).fit(X[::2], y[::2]).forest_
    X, y, weights = X[1::2], y[1::2], 1 + np.arange(172) % 3
    page, predicted = Page(forest.to_html(X, y, weights)), forest.predict(X)
    low, high = forest.predict_interval(X).T
    assert page.after("R²") == [f"{metrics.r2_score(y, predicted, sample_weight=weights):.3f}"]
    assert page.after("Mean absolute error") == [f"{np.average(abs(y - predicted), weights=weights):.4g}"]
    assert page.after("90% intervals hold") == [f"{np.average(y.between(low, high), weights=weights):.1%}"]
    first = forest.permutation_importances(X, y, weights)[0]
    variance = np.cov(y, aweights=weights, ddof=0)
    assert page.after("Standard error", 2) == [first.feature, f"{first.importance / variance:.4f}"]
    for row in forest.partial_dependence(X, "species", sample_weight=weights):
        assert f"{row.value} → {row.mean:.0f}" in page.texts


def test_the_figures_of_a_tree_of_two_classes():
    X, species = penguins(True)
    X, y = X[["island", "body_mass_g", "sex"]], species == "Adelie"
    tree = fasttree.CARTClassifier(max_depth=3, costs={(True, False): 3}).fit(X[::2], y[::2]).tree_
    X, y = X[1::2], y[1::2]
    page, chances, predicted = Page(tree.to_html(X, y, title="Birds")), tree.predict_proba(X), tree.predict(X)
    assert page.texts[0] == "Birds"
    assert page.after("Accuracy") == [f"{metrics.accuracy_score(y, predicted):.1%}"]
    assert page.after("Brier score") == [f"{2 * metrics.brier_score_loss(y, chances[:, 1]):.3f}"]
    assert page.after("Area under the ROC curve") == [f"{metrics.roc_auc_score(y, chances[:, 1]):.3f}"]
    assert page.after("Mean cost") == [f"{np.mean((y != predicted) * np.where(y, 3, 1)):.4g}"]
    shares = (
        y.mean(),
        predicted.mean(),
        metrics.recall_score(y, predicted),
        metrics.precision_score(y, predicted),
    )
    assert page.after("True", 4) == [f"{share:.1%}" for share in shares]
    assert "probability of True" in page.texts
    assert "probability of False" in Page(tree.to_html(X, y, positive=False)).texts
    assert ("id", "tree") in page.attributes


@pytest.mark.parametrize("kind", [*KINDS[::3], 0, 3], ids=str)
def test_awkward_names_stay_text_and_awkward_values_can_be_drawn(kind):
    model = forest_of(kind) if kind in (0, 3) else trees_of(kind, 2)[1]
    X = probing_rows(getattr(model, "trees", [model])[0], 80)
    html = model.to_html(X, model.predict(X), title="<script>$title")
    page = Page(html)
    assert "figure" in page.tags
    assert "script" not in page.tags
    assert not re.search(r"\bsrc=|url\(|href=\"[^#d]", html)
    places = [
        value for name, value in page.attributes if name in ("x", "y", "cx", "cy", "d", "points", "style")
    ]
    assert not re.search("nan|inf", " ".join(places))


def test_a_long_table_is_sampled_and_says_so(monkeypatch):
    monkeypatch.setattr("fasttree._inspect.review.MOST_ROWS", 100)
    X, y = penguins(True)
    html = fasttree.CARTClassifier(max_depth=2).fit(X, y).tree_.to_html(X, y)
    assert "Measured on 344 rows" in html
    assert "From a random 100 of the rows" in html


def test_a_model_that_depends_on_nothing():
    X = [[1], [2], [3]]
    assert "nothing to plot" in fasttree.CARTRegressor().fit(X, [5, 5, 5]).tree_.to_html(X, [5, 5, 5])


def test_refusals():
    X, y = penguins(False)
    tree = fasttree.CARTRegressor(max_depth=1).fit(X, y).tree_
    with pytest.raises(TypeError, match="both X and y"):
        tree.to_html(X)
    with pytest.raises(ValueError, match="positive names a class"):
        tree.to_html(X, y, positive=1)
    with pytest.raises(ValueError, match="2 outputs"):
        fasttree.ExtraTreesRegressor(1).fit(X, np.c_[y, y]).forest_.to_html(X, np.c_[y, y])


@pytest.mark.parametrize(
    ("axis", "labels"),
    [
        (Axis(0.03, 0.31, 0, 1), "0.1 0.2 0.3"),
        (Axis(-12_000, 9000, 0, 1), "-10,000 -5,000 0 5,000"),
        (Axis(0, 2.2e6, 0, 1), "0 0.5M 1M 1.5M 2M"),
        (Axis(-1e308, 1e308, 0, 1), "-1e+308 -5e+307 0 5e+307 1e+308"),
        (Axis(7, 7, 0, 1), "7"),
        (LogAxis(0, 5000, 0, 1, 1), "0 1 10 100 1,000"),
    ],
)
def test_round_numbers_are_marked(axis, labels):
    assert [label for _, label in axis.number_ticks(5)] == labels.split()


@pytest.mark.parametrize(
    ("first", "last", "labels"),
    [
        ("1958-05-01", "2001-01-01", ["1960", "1970", "1980", "1990", "2000"]),
        ("2023-11-20", "2024-03-02", ["2023-12", "2024-01", "2024-02", "2024-03"]),
        ("2024-02-28 15:00", "2024-02-29 13:00", ["18:00", "2024-02-29", "06:00", "12:00"]),
        ("2024-02-28 09:20", "2024-02-28 10:20", ["2024-02-28 09:30", "09:45", "10:00", "10:15"]),
    ],
)
def test_round_dates_are_marked(first, last, labels):
    axis = Axis(*(pd.Timestamp(end).value / 1000 for end in (first, last)), 0, 1)
    assert [label for _, label in axis.date_ticks(5)] == labels
