"""A date as ISO text, as JSON carries it, is that date wherever a model takes a row."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from fasttree import CARTClassifier, ExtraTreesClassifier

# Each is a little later than the last.
TEXTS = [
    "1969-12-31T23:59:59.999999",
    "2024-03-01",
    "2024-03-01 00:01",
    "2024-02-29T19:02:00-05:00",
    "2024-03-01T00:02:00.001Z",
    "2024-03-01T05:47:00.001001+05:45",
    "2024-03-02T00:00:00.000",
]
X = pd.DataFrame({"day": pd.to_datetime(TEXTS, format="ISO8601", utc=True)})
LABELS = list(range(len(TEXTS)))


def exported(model):
    module = {}
    exec(model.to_python(), module)
    return module["predict"]


@pytest.mark.parametrize("as_levels", [False, True])
def test_every_way_to_give_a_row(as_levels):
    tree = CARTClassifier(categorical_features=[as_levels]).fit(X, LABELS).tree_
    forest = ExtraTreesClassifier(3, categorical_features=[as_levels]).fit(X, LABELS).forest_
    rows = [{"day": text} for text in TEXTS]
    assert [tree.explain(row).prediction for row in rows] == LABELS
    for model in (tree, forest):
        assert list(map(model.predict_one, rows)) == list(map(exported(model), rows)) == LABELS
        for copies in (1, 200):  # a few rows are read cell by cell, and many by column
            texts = TEXTS * copies
            lists = [[text] for text in texts]
            frames = pd.DataFrame({"day": texts}), pl.DataFrame({"day": texts})
            for table in (*frames, frames[0].astype("category"), lists, np.array(lists)):
                assert model.predict(table).tolist() == LABELS * copies


def test_an_explanation_shows_the_instant():
    assert CARTClassifier().fit(X, LABELS).tree_.explain([TEXTS[3]])[0].value == "2024-03-01 00:02"


@pytest.mark.parametrize("text", ["", "01/03/2024", "20240301", "2024-03", "2024-02-30", "2024-03-01 25:00"])
def test_other_text_is_refused(text):
    tree = CARTClassifier().fit(X, LABELS).tree_
    with pytest.raises(TypeError, match=r"'day' held dates at fit.*ISO text such as"):
        tree.predict_one({"day": text})
    with pytest.raises(TypeError, match="'day' must hold a date"):
        exported(tree)({"day": text})


def test_text_levels_that_spell_one_date_stay_apart():
    levels = ["2024-03-01", "2024-03-01 00:00", "soon"]
    tree = CARTClassifier().fit(pd.DataFrame({"day": levels}), range(3)).tree_
    for predict in (tree.predict_one, exported(tree)):
        assert [predict({"day": level}) for level in levels] == [0, 1, 2]
