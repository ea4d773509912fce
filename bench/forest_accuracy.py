"""Tuned forests on the real and the noisy tables: held-out scores beside the peers', and what tuning costs.

Run as `python bench/forest_accuracy.py [--cache FOLDER] [TABLE ...]`. It prints Markdown.

The score is R², or for classes the same share of the Brier score. Each is a mean over a few splits. Every
forest has 100 trees, and all else is each learner's default. fasttree, LightGBM and ranger get the levels as
levels, and scikit-learn their codes. ranger is given the better of its two fast ways with levels on each
table, and the median for a missing number, as Debian's version takes none.
"""

import argparse
import io
import shutil
import warnings
from functools import partial
from itertools import product
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory
from time import process_time

import lightgbm
import numpy as np
import pandas as pd
from accuracy import as_plain, predictions
from joblib import Memory
from programs import output
from real_tables import TASKS, as_numbers, load
from sklearn import ensemble
from sklearn.model_selection import train_test_split

import fasttree

MOST_ROWS, MOST_CELLS, MOST_TEST_ROWS = 5000, 1_000_000, 5000
N_SPLITS, N_SMALL_SAMPLES = 2, 200
NOISE = "Pure noise"
TUNED = {"max_features": "oob", "min_samples_split": "oob"}
LEAST_GAIN, MOST_LOSS, MOST_COST = 0.025, 0.02, 1.5  # of tuning, against our defaults

RANGER = """
library(ranger)
rows <- read.csv("rows.csv", stringsAsFactors = TRUE, na.strings = "")
is_new <- is.na(rows$y); x <- rows[names(rows) != "y"]
model <- ranger(x = x[!is_new, ], y = rows$y[!is_new], num.trees = 100, probability = is.factor(rows$y),
  respect.unordered.factors = "{levels}", num.threads = 1, verbose = FALSE, seed = 1)
write.csv(predict(model, x[is_new, ], num.threads = 1)$predictions, row.names = FALSE)
"""


def split(name, seed):
    """X and y, of which the first `n_train` rows are to learn from; and the number of classes, or 0."""
    X, y = load(name)
    has_classes = TASKS[name] == "classes"
    y = pd.factorize(y, sort=True)[0] if has_classes else y.to_numpy(float)
    n_train = min(len(y) * 2 // 3, MOST_ROWS, MOST_CELLS // X.shape[1])
    train, test = train_test_split(
        np.arange(len(y)), train_size=n_train, random_state=seed, stratify=y if has_classes else None
    )
    used = np.concatenate([train, test[:MOST_TEST_ROWS]])
    return X.iloc[used].reset_index(drop=True), y[used], n_train, has_classes and y.max() + 1


def forest(module, n_classes, **options):
    kind = module.RandomForestClassifier if n_classes else module.RandomForestRegressor
    return kind(random_state=0, n_jobs=1, **options)


def scikit_learn(X, y, n_train, n_classes):
    X = as_numbers(X).to_numpy()
    return predictions(forest(ensemble, n_classes).fit(X[:n_train], y[:n_train]), X[n_train:])


def lightgbms_defaults(X, y, n_train, n_classes):
    X = as_plain(X)
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    model = (lightgbm.LGBMClassifier if n_classes else lightgbm.LGBMRegressor)(n_jobs=1, verbose=-1)
    return predictions(model.fit(X[:n_train], y[:n_train]), X[n_train:])


def ranger(levels, X, y, n_train, n_classes):
    rows = as_plain(X)
    rows = rows.fillna(rows[:n_train].median(numeric_only=True).fillna(0)).fillna("missing")
    targets = [f"c{label:03}" for label in y[:n_train]] if n_classes else y[:n_train]
    with TemporaryDirectory() as folder:
        pd.concat([rows, pd.Series(targets, name="y")], axis=1).to_csv(Path(folder, "rows.csv"), index=False)
        printed = output(["Rscript", "-e", RANGER.format(levels=levels)], folder)
    return pd.read_csv(io.StringIO(printed)).to_numpy().squeeze()


PEERS = {
    "scikit-learn": [scikit_learn],
    "ranger": [partial(ranger, "ignore"), partial(ranger, "order")],
    "LightGBM": [lightgbms_defaults],
}


def explained(y, predicted, n_classes):
    truth = np.eye(n_classes)[y] if n_classes else y
    return 1 - np.square(truth - predicted).sum() / np.square(truth - truth.mean(axis=0)).sum()


def peers_score(peer, setting, name, seed):
    X, y, n_train, n_classes = split(name, seed)
    return explained(y[n_train:], PEERS[peer][setting](X, y, n_train, n_classes), n_classes)


def our_figures(name, seed, **options):
    """The held-out score, the same score out of bag, the processor time of a fit, and the leaves."""
    X, y, n_train, n_classes = split(name, seed)
    rows, targets = X[:n_train], y[:n_train]
    start = process_time()
    model = forest(fasttree, n_classes, **options).fit(rows, targets)
    seconds = process_time() - start
    model.set_params(warm_start=True, oob_score=True).fit(rows, targets)  # scores the same trees
    out_of_bag = model.oob_decision_function_ if n_classes else model.oob_prediction_
    held_out = explained(y[n_train:], predictions(model, X[n_train:]), n_classes)
    return held_out, explained(targets, out_of_bag, n_classes), seconds, model.forest_.n_leaves


def measure(name, score_peer):
    seeds = range(N_SPLITS)
    tuned, plain = (
        np.mean([our_figures(name, seed, **way) for seed in seeds], axis=0) for way in (TUNED, {})
    )
    found = {"Tuned": tuned[0], "Defaults": plain[0]}
    for peer, settings in PEERS.items():
        if peer != "ranger" or shutil.which("Rscript"):
            ways = range(len(settings))
            found[peer] = max(np.mean([score_peer(peer, way, name, seed) for seed in seeds]) for way in ways)
    return found | {
        "Out of bag less held out, tuned": tuned[1] - tuned[0],
        "The same, defaults": plain[1] - plain[0],
        "Time of tuned ÷ defaults": tuned[2] / plain[2],
        "Leaves of tuned ÷ defaults": tuned[3] / plain[3],
    }


def flattery(name, n_rows, options):
    """The mean of `oob_score_` less R² on new rows, over many small samples; and its standard error."""
    gaps = []
    for seed in range(N_SMALL_SAMPLES):
        rng = np.random.default_rng(seed)
        X, y = (
            (pd.DataFrame(rng.normal(size=(2000, 9))), pd.Series(rng.normal(size=2000)))
            if name == NOISE
            else load(name)
        )
        train, test = np.split(rng.permutation(len(y))[:2000], [n_rows])
        model = forest(fasttree, 0, oob_score=True, **options).set_params(random_state=seed)
        model.fit(X.iloc[train], y.iloc[train])
        gaps.append(model.oob_score_ - model.score(X.iloc[test], y.iloc[test]))
    return f"{np.mean(gaps):.3f} ± {np.std(gaps, ddof=1) / np.sqrt(len(gaps)):.3f}"


def people(**options):
    """Out-of-bag R² without and with `groups`, for 300 people of 20 rows and a target of noise by person."""
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(300), 20)
    X, y = rng.normal(size=(300, 5))[person] + rng.normal(size=(6000, 5)) / 20, rng.normal(size=300)[person]
    model = forest(fasttree, 0, oob_score=True, **options)
    return model.fit(X, y).oob_score_, model.fit(X, y, groups=person).oob_score_


def print_row(title, figures):
    print(f"| {title} | {' | '.join(f'{value:.3f}' for value in figures)} |", flush=True)


def print_tables(names, cache):
    score_peer, found = Memory(cache, verbose=0).cache(peers_score), {}
    for name in names:
        found[name] = measure(name, score_peer)
        if len(found) == 1:
            print(f"| Table | {' | '.join(found[name])} |\n|---|{'--:|' * len(found[name])}")
        print_row(name, found[name].values())
    table = pd.DataFrame(found).T
    means = {
        title: geometric_mean(column) if "÷" in title else column.mean() for title, column in table.items()
    }
    print_row("Mean (of ratios, geometric)", means.values())

    gains = table["Tuned"] - table["Defaults"]
    print(f"\nTuning gains {gains.mean():.3f} on average (aim: {LEAST_GAIN}), and at worst {gains.min():.3f}")
    print(
        f"(aim: {-MOST_LOSS}), for {means['Time of tuned ÷ defaults']:.2f} plain fits (aim: {MOST_COST}).\n"
    )


def print_honesty():
    print("| Out of bag less held out | Rows | Tuned | Defaults |\n|---|--:|--:|--:|")
    for name, n_rows in product([NOISE, "MathAchieve", "Chem97"], [50, 150, 500]):
        print(
            f"| {name} | {n_rows} | {flattery(name, n_rows, TUNED)} | {flattery(name, n_rows, {})} |",
            flush=True,
        )
    print()
    for title, options in {"Defaults": {}, "Tuned": TUNED}.items():
        print(
            "- {}, noise by person: R² is {:.3f} out of bag, and {:.3f} with groups.".format(
                title, *people(**options)
            )
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tables", nargs="*", help="measure only these, and no small samples")
    parser.add_argument("--cache", help="a folder in which to keep the peers' scores between runs")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", ".*(looks like an identifier|new levels|raise n_estimators)")
    print_tables(arguments.tables or TASKS, arguments.cache)
    if not arguments.tables:
        print_honesty()
