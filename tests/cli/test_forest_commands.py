"""A forest on the command line."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from common import penguins

import fasttree

TUNED = {"max_features": "oob", "min_samples_split": "oob"}


def test_a_forest_is_scored_out_of_bag_and_every_command_takes_it(run):
    out, _ = run("fit penguins.csv -t species --algorithm forest --trees 30 --seed 2 -o model.npz")
    X, y = penguins(True)
    model = fasttree.RandomForestClassifier(30, **TUNED, oob_score=True, random_state=2).fit(X, y)
    assert "Score out of bag" in out
    assert f"{round(model.oob_score_ * 344)} of 344" in out
    shown, _ = run("show model.npz")
    assert shown.startswith("Forest: 30 trees for classification")
    assert f"weighs {model.max_features_} of the 7 columns, and needs {model.min_samples_split_} rows" in out
    first = max(model.oob_importances(X, y), key=lambda row: row.importance)
    for text in (out, shown):
        name, rise = re.search(r"^Importances.*out of bag.*\n(\S+) +(\S+)", text, re.MULTILINE).groups()
        assert (name, float(rise)) == (first.feature, pytest.approx(first.importance, rel=1e-3))
    predicted = pd.read_csv(io.StringIO(run("predict model.npz penguins.csv --proba")[0]))
    assert predicted["probability_Gentoo"].tolist() == pytest.approx(model.predict_proba(X)[:, 2])
    assert f"{round(model.score(X, y) * 344)} of 344" in run("evaluate model.npz penguins.csv")[0]
    assert run("export model.npz --to python")[0] == fasttree.load("model.npz").to_python()
    assert "cannot be drawn" in run("export model.npz --to svg", 2)[1]
    assert "cannot be drawn" in run("export model.npz --to html", 2)[1]
    assert "no one set of rules" in run("show model.npz --rules", 2)[1]


def test_the_rows_that_every_tree_drew_are_counted(run):
    out, _ = run("fit penguins.csv -t body_mass_g --algorithm forest --trees 2")
    assert "rows that every tree drew" in out
    assert "nan" not in out


def test_without_tuning_it_is_the_librarys_default_forest(run):
    run("fit penguins.csv -t species --algorithm forest --trees 5 --no-tune -o model.npz")
    X, y = penguins(True)
    expected = fasttree.RandomForestClassifier(5, random_state=0).fit(X, y).predict_proba(X)
    np.testing.assert_array_equal(fasttree.load("model.npz").predict_proba(X), expected)


def test_a_forest_tuned_on_few_rows_is_scored_by_other_forests(run):
    pd.read_csv("penguins.csv").iloc[::4].to_csv("few.csv", index=False)
    out, _ = run("fit few.csv -t species --algorithm forest --trees 15")
    assert "by a forest tuned and grown without it; 5 folds" in out


def test_costs_change_a_forests_choices(run):
    def missed(options):
        out, _ = run(f"fit penguins.csv -t sex --algorithm forest --trees 20 --positive male {options}")
        assert "Lift of 'male'" in out
        return int(re.search(r"^male +(\d+)", out, re.MULTILINE)[1]), "total cost" in out

    plain, costly = missed(""), missed("--cost male:female=20")
    assert costly[0] < plain[0] / 2
    assert (plain[1], costly[1]) == (False, True)


def test_intervals_cover_new_rows(run):
    random = np.random.default_rng(0)
    for name in ("old", "new"):
        x = random.uniform(1, 5, 1000)
        pd.DataFrame({"x": x, "y": x + x * random.normal(size=1000)}).to_csv(f"{name}.csv", index=False)
    run("fit old.csv -t y --algorithm forest --trees 40 --intervals -o model.npz")
    rows = pd.read_csv(io.StringIO(run("predict model.npz new.csv --interval 0.8")[0]))
    covered = rows.y.between(rows.lower, rows.upper).mean()
    assert covered == pytest.approx(0.8, abs=0.05)
    assert f"80% intervals: {covered:.1%}" in run("evaluate model.npz new.csv --interval 0.8")[0]
    assert "Coverage of 90% intervals" in run("evaluate model.npz new.csv")[0]


@pytest.mark.parametrize("options", ["-t species", "-t body_mass_g --algorithm forest --trees 10"])
def test_explain_writes_the_librarys_page(run, options):
    table = pd.read_csv("penguins.csv").dropna(subset="body_mass_g")
    table.iloc[::2].to_csv("old.csv", index=False)
    table.iloc[1::2].to_csv("new.csv", index=False)
    run(f"fit old.csv {options} -o model.json")
    model, new = fasttree.load("model.json"), pd.read_csv("new.csv")
    run("explain model.json new.csv --title Birds --out page.html")
    expected = model.to_html(new, new[model.model.schema.target], title="Birds")
    assert Path("page.html").read_bytes() == expected.encode()
    assert "on the rows of its fit" in run("explain model.json old.csv")[0]


def test_options_of_the_other_kind_are_refused(run):
    assert "--trees does not apply to CART" in run("fit penguins.csv -t species --trees 3", 1)[1]
    assert "one tree's search" in run("splits penguins.csv -t species --algorithm forest", 2)[1]
