"""The scores that fit and evaluate print, against scikit-learn's metrics."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import fasttree


def figures(out, pattern):
    return [float(text.replace(",", "")) for text in re.search(pattern, out, re.MULTILINE).groups()]


@pytest.fixture
def new(run):
    """Rows beside those of old.csv, with noisy classes `y` and `z` and a weight `w`."""
    random = np.random.default_rng(0)
    table = pd.DataFrame({"a": random.normal(size=800), "b": random.integers(0, 5, 800)})
    risk = table.a + table.b / 3 + random.normal(size=800)
    table = table.assign(y=np.where(risk > 1.5, "bad", "good"), z=np.digitize(risk, [0, 1.5]))
    table = table.assign(w=random.integers(1, 4, 800))
    table[:400].to_csv("old.csv", index=False)
    table[400:].to_csv("new.csv", index=False)
    return pd.read_csv("new.csv")


FIT = "fit old.csv --only a --only b --out m.json"


@pytest.mark.parametrize("algorithm", ["cart --cv-se 0", "forest --trees 15"])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_precision_auc_and_cost(run, new, algorithm, is_weighted):
    run(f"{FIT} -t y --algorithm {algorithm}")
    model, weights = fasttree.load("m.json"), new.w if is_weighted else np.ones(len(new))
    options = "--positive BAD --cost bad:good=50 --cost bad:bad=5" + " --weight w" * is_weighted
    out, _ = run(f"evaluate m.json new.csv {options}")
    assert "fitted on" not in out

    is_bad, says_bad, chances = new.y == "bad", model.predict(new) == "bad", model.predict_proba(new)[:, 0]
    precision, recall, area = figures(out, r"For 'bad': precision (\S+)%, recall (\S+)%, AUC (\S+)")
    assert precision == round(100 * metrics.precision_score(is_bad, says_bad, sample_weight=weights), 1)
    assert recall == round(100 * metrics.recall_score(is_bad, says_bad, sample_weight=weights), 1)
    assert area == round(metrics.roc_auc_score(is_bad, chances, sample_weight=weights), 3)

    def cost(says_bad):
        return [weights @ np.where(is_bad, np.where(says_bad, 5, 50), 1 * says_bad)]

    assert figures(out, r"total cost\n\w+ +\S+ +(\S+)") == cost(says_bad)
    assert figures(out, r"^if it chose by these costs +\S+ +(\S+)") == cost(45 * chances > 1 - chances)
    assert figures(out, r"cheapest, 'bad'\) +\S+ +(\S+)") == cost(np.ones(len(new), bool))


def test_auc_of_several_classes(run, new):
    run(f"{FIT} -t z")
    expected = metrics.roc_auc_score(new.z, fasttree.load("m.json").predict_proba(new), multi_class="ovr")
    assert f"AUC {expected:.3f}, the mean of each class" in run("evaluate m.json new.csv")[0]


def test_each_leafs_lift(run, new):
    run(f"{FIT} -t y --no-prune --max-depth 2")
    rates = (new.y == "bad").groupby(fasttree.load("m.json").apply(new)).mean()
    out, _ = run("evaluate m.json new.csv --positive bad")
    listed = re.findall(r"^\[(\d+)\] .* (\S+)% +(\d\.\d\d)  ", out, re.MULTILINE)
    assert listed == [
        (str(leaf), f"{100 * rate:.1f}", f"{rate / (new.y == 'bad').mean():.2f}")
        for leaf, rate in rates.sort_values(ascending=False).items()
    ]


def test_a_forests_lift_by_tenths(run, new):
    run(f"{FIT} -t y --algorithm forest --trees 50")
    rows = pd.read_csv(io.StringIO(run("predict m.json new.csv --proba")[0]))
    top = rows.nlargest(120, "probability_bad").y == "bad"
    found = figures(run("evaluate m.json new.csv --positive bad")[0], r"^30% +(\S+)% +(\S+) +(\S+)%")
    expected = [
        100 * top.mean(),
        top.mean() / (new.y == "bad").mean(),
        100 * top.sum() / (new.y == "bad").sum(),
    ]
    assert found == pytest.approx(expected, rel=0.02)


def test_costs_do_not_bend_the_probabilities_out_of_fold(run, new):
    """--first-split has each fold's tree made anew, and the root tests `a` either way."""
    outs = [run(f"{FIT} -t z --cost 2:0=9 {more}")[0] for more in ("", "--first-split a")]
    assert re.findall("AUC .*", outs[0]) == re.findall("AUC .*", outs[1]) != []


@pytest.mark.parametrize("algorithm", ["cart", "id3", "forest --trees 15", "forest --trees 30 --no-tune"])
def test_a_persons_rows_stay_together(run, algorithm):
    random = np.random.default_rng(0)
    person = np.repeat(np.arange(60), 8)
    table = pd.DataFrame({"person": [f"p{number}" for number in person], "x": random.normal(size=60)[person]})
    table.assign(y=random.normal(size=60)[person]).to_csv("visits.csv", index=False)
    apart, together = (
        figures(run(f"fit visits.csv -t y --algorithm {algorithm} {role} person")[0], r"R2\n.* (\S+)$")[0]
        for role in ("--ignore", "--group")
    )
    assert apart > 0.8
    assert together < 0.1


@pytest.mark.parametrize("n_rows", [1, 2, 3])
@pytest.mark.parametrize("algorithm", ["cart", "c45", "forest --trees 3"])
def test_a_table_too_small_to_learn_from_gets_no_flattering_score(run, algorithm, n_rows):
    pd.DataFrame({"x": [0.5, 1.5, 2.5], "y": list("abc")})[:n_rows].to_csv("few.csv", index=False)
    out, _ = run(f"fit few.csv -t y --algorithm {algorithm}")
    assert re.findall(r"^(?:tree|forest) .* (\d) of", out, re.MULTILINE) == ["0"] * (n_rows > 1)
