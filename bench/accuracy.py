"""Held-out accuracy on the real tables: our recommended settings beside the peers'.

Run as `python bench/accuracy.py [TABLE ...]`. It prints a Markdown table. With `--levels`, it prints instead
what keeping a column of many levels gains on the noisy tables, where no figure should be below -0.01.
"""

import io
import re
import sys
import warnings
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from programs import WEKA, arff, output
from real_tables import NOISY, REAL_TABLES, TASKS, as_numbers, from_r, load
from sklearn.metrics import accuracy_score, r2_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import fasttree
from fasttree import CARTClassifier, CARTRegressor

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from named_tables import rare_names

MOST_ROWS, MOST_CELLS = 5000, 1_000_000  # to fit on; the grid search grows some fifty trees
MOST_TEST_ROWS = 5000
N_SPLITS = 5  # of a noisy table
RPART_LEVELS = 20  # with several classes rpart tries every subset, so it gets a wider column as numbers

RPART = """
library(rpart)
rows <- read.csv("rows.csv", stringsAsFactors = TRUE, na.strings = "")
model <- rpart(y ~ ., rows[!is.na(rows$y), ], xval = 0)
write.csv(predict(model, rows[is.na(rows$y), ]), row.names = FALSE)
"""


def as_plain(X):
    """Names and levels that need no quoting in another program's file."""
    numbers = as_numbers(X)
    text = X.select_dtypes(exclude=["number", "datetime"])
    plain = numbers.assign(**{name: numbers[name].map("v{:.0f}".format, "ignore") for name in text})
    return plain.set_axis([f"x{position}" for position in range(X.shape[1])], axis=1)


def predictions(model, X):
    return model.predict_proba(X) if hasattr(model, "predict_proba") else model.predict(X)


def ours(X, y, train, test, n_classes, **parameters):
    model = (CARTClassifier if n_classes else CARTRegressor)(ccp_alpha="cv", **parameters)
    return predictions(model.fit(X.iloc[train], y[train]), X.iloc[test])


def scikit_learn(X, y, train, test, n_classes):
    """Tuned for the very measure that the table reports."""
    X = as_numbers(X).to_numpy()
    tree = (DecisionTreeClassifier if n_classes else DecisionTreeRegressor)(random_state=0)
    alphas = tree.cost_complexity_pruning_path(X[train], y[train]).ccp_alphas
    grid = {"ccp_alpha": np.geomspace(np.median(alphas[alphas > 0]), alphas[-2], 10)}
    search = GridSearchCV(tree, grid, scoring="roc_auc" if n_classes == 2 else None)
    return predictions(search.fit(X[train], y[train]), X[test])


def rpart(X, y, train, test, n_classes):
    rows = as_plain(X)
    if n_classes > 2:
        wide = [name for name in rows.select_dtypes(exclude="number") if rows[name].nunique() > RPART_LEVELS]
        rows[wide] = as_numbers(rows[wide])
    targets = [f"c{label:03}" for label in y[train]] if n_classes else y[train]
    with TemporaryDirectory() as folder:
        pd.concat([rows.iloc[train].assign(y=targets), rows.iloc[test]]).to_csv(
            Path(folder, "rows.csv"), index=False
        )
        return pd.read_csv(io.StringIO(output(["Rscript", "-e", RPART], folder))).to_numpy().squeeze()


def j48(X, y, train, test, n_classes):
    if not n_classes:
        return None
    rows = as_plain(X).assign(y=y)
    levels = {name: sorted(set(rows[name].dropna())) for name in [*rows.select_dtypes(exclude="number"), "y"]}
    with TemporaryDirectory() as folder:
        for name, part in (("train", train), ("test", test)):
            Path(folder, f"{name}.arff").write_text(arff(rows.iloc[part], levels))
        learn = ["weka.classifiers.trees.J48", "-t", "train.arff", "-T", "test.arff"]
        text = output(["java", "-cp", WEKA, *learn, "-p", "0", "-distribution"], folder)
    return np.array([line.split(",") for line in re.findall(r"\S+,\S+", text.replace("*", ""))], float)


LEARNERS = {
    "fasttree": ours,
    "with `cv_se=0`": partial(ours, cv_se=0),
    "rpart": rpart,
    "J48": j48,
    "scikit-learn": scikit_learn,
}


def score(y, predicted, n_classes):
    if predicted is None:
        return np.nan
    if n_classes == 2:
        return roc_auc_score(y, predicted[:, 1])
    return accuracy_score(y, predicted.argmax(axis=1)) if n_classes else r2_score(y, predicted)


def with_classes(name):
    """A table, its target as numbers, and the number of its classes."""
    X, y = load(name)
    if TASKS[name] == "amounts":
        return X, y.to_numpy(float), 0
    codes, classes = pd.factorize(y, sort=True)
    return X, codes, len(classes)


def measure_name(n_classes):
    return "AUC" if n_classes == 2 else "accuracy" if n_classes else "R²"


def measure(name):
    X, y, n_classes = with_classes(name)
    train, test = train_test_split(
        np.arange(len(y)),
        train_size=min(len(y) * 2 // 3, MOST_ROWS, MOST_CELLS // X.shape[1]),
        random_state=0,
        stratify=y if n_classes else None,
    )
    used = np.concatenate([train, test[:MOST_TEST_ROWS]])
    X, y = X.iloc[used].reset_index(drop=True), y[used]
    train, test = np.split(np.arange(len(used)), [len(train)])
    scores = {
        peer: score(y[test], learn(X, y, train, test, n_classes), n_classes)
        for peer, learn in LEARNERS.items()
    }
    return measure_name(n_classes), scores


def print_row(title, kind, scores):
    cells = ["" if np.isnan(value) else f"{value:.3f}" for value in scores.values()]
    print(f"| {title} | {kind} | {' | '.join(cells)} |", flush=True)


def main(names):
    warnings.filterwarnings("ignore", ".*looks like an identifier")
    print(f"| Table | Measure | {' | '.join(LEARNERS)} |\n|---|---|{'--:|' * len(LEARNERS)}")
    found = {}
    for name in names:
        kind, found[name] = measure(name)
        print_row(name, kind, found[name])
    table = pd.DataFrame(found).T
    for task, rows in [*table.groupby(REAL_TABLES), ("all", table)]:
        print_row(f"Mean of {task}", "", rows.mean(skipna=False).to_dict())


MODELS = {
    "Pruned tree": ("CART", {"ccp_alpha": "cv"}),
    "Random forest": ("RandomForest", {}),
    "Extra trees": ("ExtraTrees", {}),
}


def mean_score(model, X, y, n_classes):
    prefix, parameters = MODELS[model]
    learner, scores = getattr(fasttree, prefix + ("Classifier" if n_classes else "Regressor")), []
    for seed in range(N_SPLITS):
        X_fit, X_test, y_fit, y_test = train_test_split(X, y, test_size=1 / 3, random_state=seed)
        fitted = learner(random_state=seed, **parameters).fit(X_fit, y_fit)
        scores.append(score(y_test, predictions(fitted, X_test), n_classes))
    return np.mean(scores)


def compare_levels():
    """Each model's score, and its least gain over a fit without one of the columns of many levels."""
    print(f"| Table | Measure | {' | '.join(f'{model} | Gain' for model in MODELS)} |")
    print(f"|---|---|{'--:|--:|' * len(MODELS)}")
    for name in [*NOISY, "made-up"]:
        X, y, n_classes = with_classes(name) if name in NOISY else (*rare_names(), 0)
        many = [column for column in X.select_dtypes(exclude="number") if X[column].nunique() > 12]
        cells = {}
        for model in MODELS:
            cells[model] = mean_score(model, X, y, n_classes)
            without = max(mean_score(model, X.drop(columns=column), y, n_classes) for column in many)
            cells[f"{model}'s gain"] = cells[model] - without
        print_row(name, measure_name(n_classes), cells)
    X, target = from_r("lme4", "InstEval", "y")()
    X, y = X.drop(columns=target).astype(dict.fromkeys(["s", "d", "dept"], str)), X[target].to_numpy()
    print(f"\nOn all of InstEval, a pruned tree's R² is {mean_score('Pruned tree', X, y, 0):.3f}.")


if __name__ == "__main__":
    if sys.argv[1:] == ["--levels"]:
        compare_levels()
    else:
        main(sys.argv[1:] or list(REAL_TABLES))
