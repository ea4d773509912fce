"""Seeded trees that are hard to save, explain and export, and rows that probe their every edge."""

import dataclasses
import datetime
from fractions import Fraction
from functools import cache

import numpy as np
import pandas as pd

import fasttree
from fasttree import Forest
from fasttree._data.schema import Column, Schema
from fasttree._model.model import Model
from fasttree._model.nodes import FRACTIONAL, Nodes, Shape

TEXTS = tuple(
    sorted(
        [
            "R&D <5",
            "dir\\",
            "O'Neil",
            'a"b',
            "</script>",
            "色泽",
            "=1+1",
            "two\nlines",
            "",
            "%s {x} ?",
            "A",
            "a",
        ]
    )
)
COLUMNS = (
    Column("a b", "number"),
    Column("a_b", "number"),
    Column('R&D\'s "<5"\ndir\\ {x}', "category", TEXTS),
    Column("色泽", "category", (-3, 0, 0.1, 7, 20)),
    Column("t", "date"),
    Column("shares", "category", (False, True), ordered=True),
    Column(10, "category", ("low", "mid", "high"), ordered=True),
)
NUMBERS = [-np.inf, -1.5e308, -0.3, 0.0, 5e-324, 1e-300, 0.001, 0.1 + 0.2, 1.528330717803562, 2.0**53, 1e308]
MICROSECONDS = [-86_400_000_001, -1, 0, 1_577_836_799_999_600, 1_577_836_800_000_000, 1_600_000_000_123_456]
EPOCH = datetime.datetime(1970, 1, 1)

COSTS = {TEXTS[:2]: 3, TEXTS[1::-1]: 0.6}
ESTIMATORS = {
    "id3": lambda: fasttree.ID3Classifier(),
    "id3_regression": lambda: fasttree.ID3Regressor(),
    "c45": lambda: fasttree.C45Classifier(min_cases=1, confidence=0.5),
    "cart": lambda: fasttree.CARTClassifier(),
    "cart_one_vs_rest": lambda: fasttree.CARTClassifier(categorical_split="one_vs_rest"),
    "cart_surrogates": lambda: fasttree.CARTClassifier(missing="surrogate"),
    "cart_costs": lambda: fasttree.CARTClassifier(min_samples_leaf=4, costs=COSTS),
    "cart_costs_surrogates": lambda: fasttree.CARTClassifier(missing="surrogate", max_depth=4, costs=COSTS),
    "cart_regression": lambda: fasttree.CARTRegressor(),
    "cart_median": lambda: fasttree.CARTRegressor(criterion="absolute_error", max_depth=4),
}


def random_frame(columns, pools, n_rows, rng, missing):
    """A frame of values drawn from a pool for each column."""
    frame = {}
    for column, pool in zip(columns, pools, strict=True):
        picks = rng.integers(len(pool), size=n_rows)
        lacking = rng.random(n_rows) < missing
        values = [None if gap else pool[pick] for pick, gap in zip(picks, lacking, strict=True)]
        if column.kind == "date":
            values = [None if x is None else EPOCH + datetime.timedelta(microseconds=int(x)) for x in values]
        frame[column.name] = pd.Series(
            values, dtype={"number": float, "date": "M8[us]"}.get(column.kind, object)
        )
    return pd.DataFrame(frame)


@cache
def fitted(kind, seed):
    """A tree that an estimator grows on every kind of column, with missing values and many ties."""
    rng = np.random.default_rng(seed)
    pools = [{"number": NUMBERS, "date": MICROSECONDS}.get(c.kind, c.levels) for c in COLUMNS]
    X = random_frame(COLUMNS, pools, 60, rng, missing=0.15 * (seed % 3 > 0))
    X["色泽"] = X["色泽"].astype(float).astype("category")
    X[10] = pd.Categorical(X[10], COLUMNS[-1].levels, ordered=True)
    model = ESTIMATORS[kind]()
    y = (
        rng.choice(TEXTS[: 2 + seed % 3], len(X))
        if hasattr(model, "predict_proba")
        else rng.normal(size=len(X))
    )
    return model.fit(X, y).tree_


def forest_of(n_classes, n_trees=5):
    """Invented trees over the same awkward columns, one of them a lone leaf."""
    models = [invented("learn", n_classes, seed, n_tests=9 * (seed != 1)).model for seed in range(n_trees)]
    return Forest(dataclasses.replace(models[0], trees=tuple(m.nodes for m in models), is_forest=True))


def with_costs(forest):
    """The forest, with errors on its last class far dearer than the rest."""
    n_classes = len(forest.classes)
    costs = (1 - np.eye(n_classes)) * np.random.default_rng(0).uniform(0.5, 1.5, (n_classes, n_classes))
    costs[-1] *= 3
    return Forest(dataclasses.replace(forest.model, costs=costs))


@cache
def huge_forest():
    """Rows, a forest whose trees' values add up to more than float64 holds, and their exact means."""
    X = pd.DataFrame({"x": np.arange(20.0)})
    y = np.random.default_rng(0).uniform(1, 2, len(X)) * np.repeat([-1e307, 1e307], 10)
    forest = fasttree.RandomForestRegressor(40, random_state=0).fit(X, y).forest_
    values = np.transpose([tree.predict(X) for tree in forest.trees]).tolist()
    return X, forest, [float(sum(map(Fraction, row)) / len(row)) for row in values]


def probing_rows(tree, n_rows, seed=0, missing=0.25):
    """Rows with missing values, new levels, and values at each threshold and on either side of it."""
    pools = []
    for position, column in enumerate(tree.model.schema.columns):
        cuts = tree.model.nodes.threshold[tree.model.nodes.column == position]
        if column.kind == "number":
            pools.append(
                [*cuts, *np.nextafter(cuts, np.inf), *np.nextafter(cuts, -np.inf), np.inf, -np.inf, -0.0]
            )
        elif column.kind == "date":
            pools.append([0, *(np.floor(cuts[np.isfinite(cuts)])[:, None] + [-1, 0, 1]).ravel()])
        elif column.levels == (False, True):
            pools.append(column.levels)
        else:
            pools.append(
                [*column.levels, *(["new", "LOW", "a "] if "text" in column.level_kinds else [99, 0.5])]
            )
    return random_frame(tree.model.schema.columns, pools, n_rows, np.random.default_rng(seed), missing)


def bushy(rng, n_tests, multiway):
    """The number of children of each node of a random tree, in preorder."""
    sizes, waiting = [], 1
    while waiting:
        splits = n_tests > 0 and (waiting == 1 or rng.random() < 0.45)
        sizes.append((int(rng.choice([1, 2, 2, 3, 5])) if multiway else 2) if splits else 0)
        n_tests, waiting = n_tests - splits, waiting + sizes[-1] - 1
    return sizes


def chain(depth):
    return [2, 0] * depth + [0]


def complete(depth):
    sizes = [0]
    for _ in range(depth):
        sizes = [2, *sizes, *sizes]
    return sizes


@cache
def invented(missing, n_classes, seed, n_tests=12):
    """A random tree, with shapes and thresholds that a grower would seldom reach."""
    rng = np.random.default_rng(seed)
    return build(bushy(rng, n_tests, missing in ("fractional", "any")), missing, n_classes, rng)


def build(sizes, missing, n_classes, rng, columns=COLUMNS, cut=None):
    """A tree of random tests. `missing values` is "learn", "surrogate", "fractional", or "any" for a mix.

    `cut(node)`, if given, is the column and the threshold of each node's test.
    """
    parent, waiting = [], [-1]
    for node, size in enumerate(sizes):
        parent.append(waiting.pop())
        waiting += [node] * size

    # Small whole counts make tied classes common.
    counts = rng.multinomial(2, np.full(n_classes or 1, 1 / (n_classes or 1)), len(sizes)).astype(float)
    counts *= rng.integers(1, 4, (len(sizes), 1)) * (np.array(sizes) == 0)[:, None]
    for node in range(len(sizes) - 1, 0, -1):
        counts[parent[node]] += counts[node]

    tests, n_tests, missing_branch = [], [], []
    for node, size in enumerate(sizes):
        policy = rng.choice(["learn", "surrogate", "fractional"]) if missing == "any" else missing
        if not size:
            own = []
        elif cut:
            own = [(*cut(node), Shape.CUT, False, [], [])]
        else:
            own = [_random_test(rng, columns, size, "multiway" if policy == "fractional" else "subset")]
        if size and policy == "surrogate" and own[0][2] != Shape.MULTIWAY:
            own += [_random_test(rng, columns, 2, "surrogate") for _ in range(rng.integers(3))]
        divides = missing == "fractional" or (missing == "any" and rng.random() < 0.5)
        missing_branch.append(0 if not size else FRACTIONAL if divides else rng.integers(size))
        tests += own
        n_tests.append(len(own))

    column, threshold, shape, flipped, codes, branches = zip(*tests, strict=True) if tests else [()] * 6
    held = counts[:, :n_classes] > 0
    nodes = Nodes(
        parent=np.array(parent, np.int32),
        weight=counts.sum(axis=1),
        rows=counts.sum(axis=1),
        impurity=rng.random(len(sizes)),
        missing_branch=np.array(missing_branch, np.int8),
        saw_missing=rng.random(len(sizes)) < 0.5,
        value=rng.normal(size=(len(sizes), 0 if n_classes else 1)),
        count_start=np.cumsum([0, *held.sum(axis=1)], dtype=np.int64),
        count_class=np.nonzero(held)[1].astype(np.int32),
        count_weight=counts[:, :n_classes][held],
        test_start=np.cumsum([0, *n_tests], dtype=np.int64),
        column=np.array(column, np.int32),
        shape=np.array(shape, np.int8),
        threshold=np.array(threshold, float),
        below=np.array(threshold, float),
        above=np.nextafter(np.array(threshold, float), np.inf),
        flipped=np.array(flipped, bool),
        agreement=np.ones(len(tests)),
        level_start=np.cumsum([0, *map(len, codes)], dtype=np.int64),
        level_code=np.array([code for listed in codes for code in listed], np.int32),
        level_branch=np.array([branch for listed in branches for branch in listed], np.int32),
    )
    labels = np.array(TEXTS[:n_classes]) if 2 < n_classes < 10 else np.arange(n_classes)
    classes = (labels,) if n_classes else ()
    return fasttree.Tree(
        Model((nodes,), Schema(columns, named=True), classes, "gini" if n_classes else "squared_error")
    )


def _random_test(rng, columns, size, role):
    position = rng.choice([j for j, column in enumerate(columns) if size == 2 or len(column.levels) >= size])
    column = columns[position]
    if column.kind != "category":
        threshold = rng.choice([*(NUMBERS if column.kind == "number" else MICROSECONDS), np.inf])
        return position, threshold, Shape.CUT, role == "surrogate" and rng.random() < 0.5, [], []
    if role == "multiway" or size != 2:
        codes = sorted(rng.choice(len(column.levels), size, replace=False))
        return position, 0.0, Shape.MULTIWAY, False, codes, range(size)
    codes = sorted(rng.choice(len(column.levels), rng.integers(len(column.levels)) + 1, replace=False))
    return position, 0.0, Shape.SUBSET, False, codes, rng.integers(2, size=len(codes))


def staircase(depth, missing, n_classes, kind="number"):
    """A chain whose every leaf can be reached: node 2i asks whether x <= i."""
    columns = (Column("x", kind),)
    return build(
        chain(depth), missing, n_classes, np.random.default_rng(0), columns, lambda node: (0, node // 2)
    )


KINDS = [
    *ESTIMATORS,
    *((missing, k) for missing in ("learn", "surrogate", "fractional", "any") for k in (0, 2, 4)),
]


def trees_of(kind, n_trees):
    """Trees of one of `KINDS`: fitted ones for an estimator's name, or else invented ones."""
    return [fitted(kind, seed) if kind in ESTIMATORS else invented(*kind, seed) for seed in range(n_trees)]
