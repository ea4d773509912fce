"""The test that a user asks of a node, as the root of a tree whose other nodes are leaves."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from .._data.cells import encode_cell
from .._data.columns import Floats, column_values
from .._data.schema import Column
from .._data.tables import is_sparse
from .._grow.grow import grow
from .._grow.problem import Policy, Training
from .._model.nodes import FRACTIONAL, Nodes, Shape, starts_of
from .._predict.predictions import predictions_of
from .problem import Problem


def chosen_split(problem: Problem, position: int, at: Any) -> Nodes:
    """The split, with its way for missing values. `problem` holds the node's rows. Figures are not final."""
    column, training, policy = problem.schema.columns[position], problem.training, problem.policy
    if column.kind == "ignored":
        raise ValueError(
            f"The fit left out column {column.name!r}, as an identifier or an empty column. "
            "List it in categorical_features, and fit again."
        )
    values = column_values(training.columns, position)
    if at is None:
        stump = _best_split(training, policy, position, values, column)
    else:
        test = _subset(column, values, at) if column.kind == "category" else _cut(column, values, at)
        stump = _stump(training, position, values, test)
    if policy.missing == "surrogate":
        return _with_missing_branch(problem, _with_surrogates(problem, stump, values))
    return stump if at is None else _with_missing_branch(problem, stump)


def _best_split(training: Training, policy: Policy, position: int, values: Floats, column: Column) -> Nodes:
    """The best within the limits on size and gain or, if there is none, without them."""
    only = slice(position, position + 1)
    alone = replace(
        training, columns=[values], n_levels=training.n_levels[only], ordered=training.ordered[only]
    )
    free = Policy(policy.criterion, policy.categories, policy.missing, max_depth=1, min_rows_split=0)
    limited = replace(
        policy,
        max_depth=1,
        max_leaves=None,
        max_features=None,
        random_cuts=False,
        confidence=None,
        shrunk=policy.shrunk[only] if policy.shrunk is not None and policy.shrunk[position] else None,
        monotonic=None if policy.monotonic is None else policy.monotonic[only],
    )
    for attempt in (limited, free):
        if len(stump := grow(alone, attempt)) > 1:
            return replace(stump, column=stump.column + np.int32(position))
    raise ValueError(
        f"Column {column.name!r} has no best split at this node, whose rows have one value in it, or one "
        "target. Choose another column, or say where to split it."
    )


def _cut(column: Column, values: Floats, at: Any) -> dict[str, Any]:
    try:
        is_text_of_date = column.kind == "date" and isinstance(at, str)
        threshold = np.float64(encode_cell(np.datetime64(at, "us") if is_text_of_date else at, column))
    except (TypeError, ValueError):
        threshold = np.float64(np.nan)
    if not np.isfinite(threshold):
        raise ValueError(f"Column {column.name!r} holds {column.kind}s, so it cannot be cut at {at!r}.")
    typed = threshold
    narrow = np.float32(typed if abs(typed) < 2**24 else 0)
    if float(str(narrow)) == typed and (values.dtype == np.float32 or narrow in values):
        threshold = max(typed, np.float64(narrow))  # so that float32's 0.1 is at most 0.1
    high = values[values > threshold]
    _check_sides(column, at, np.count_nonzero(values <= threshold), len(high))
    below, above = typed, high.min()
    if column.kind == "number":  # the shortest cut between the two is printed, which must be the typed one
        with np.errstate(over="ignore"):
            above = min(above, np.nextafter(np.float32(threshold), np.float32(np.inf)))
        below = np.nextafter(typed, -np.inf)
    return {"shape": Shape.CUT, "threshold": threshold, "below": below, "above": above}


def _subset(column: Column, values: Floats, at: Any) -> dict[str, Any]:
    is_one = isinstance(at, str | bytes) or not isinstance(at, Iterable)
    codes = [_code(column, level) for level in ([at] if is_one else at)]
    if is_one and column.ordered and codes[0] < len(column.levels) - 1:
        codes = list(range(codes[0] + 1))
    held = np.flatnonzero(np.bincount(values[~np.isnan(values)].astype(np.intp)))
    _check_sides(column, at, np.isin(held, codes).sum(), (~np.isin(held, codes)).sum())
    listed = np.arange(len(column.levels))  # so that a level which the node lacks goes as the user said
    is_named = np.isin(listed, codes)
    branch = is_named != is_named[held[0]]
    if column.ordered and np.count_nonzero(np.diff(branch)) > 1:
        raise ValueError(
            f"The levels of {column.name!r} have an order, so give the lowest or the highest, not {at!r}."
        )
    return {"shape": Shape.SUBSET, "level_code": listed, "level_branch": branch}


def _code(column: Column, level: Any) -> int:
    try:
        code = encode_cell(level, column)
    except TypeError:
        code = np.nan
    if not code < len(column.levels):
        raise ValueError(
            f"Column {column.name!r} has no level {level!r}. Its levels are {list(column.levels[:20])}."
        )
    return int(code)


def _check_sides(column: Column, at: Any, *sizes: Any) -> None:
    if not all(sizes):
        raise ValueError(
            f"Splitting {column.name!r} at {at!r} leaves one side empty: no row of this node goes there. "
            "Choose a split that parts its rows."
        )


def _stump(training: Training, position: int, values: Floats, test: dict[str, Any]) -> Nodes:
    """Three nodes with made-up figures."""
    codes, n_counts = test.get("level_code", []), len(training.n_classes)
    return Nodes(
        parent=np.array([-1, 0, 0], np.int32),
        weight=np.ones(3),
        rows=np.ones(3),
        impurity=np.zeros(3),
        missing_branch=np.zeros(3, np.int8),
        saw_missing=np.array([np.isnan(values).any(), False, False]),
        value=np.zeros((3, 0 if n_counts else training.targets.shape[1])),
        count_start=starts_of(np.full(3, n_counts)),
        count_class=np.tile(np.cumsum([0, *training.n_classes], dtype=np.int32)[:-1], 3),
        count_weight=np.ones(3 * n_counts),
        test_start=np.array([0, 1, 1, 1], np.int64),
        column=np.array([position], np.int32),
        shape=np.array([test["shape"]], np.int8),
        threshold=np.array([test.get("threshold", 0)], np.float64),
        below=np.array([test.get("below", 0)], np.float64),
        above=np.array([test.get("above", 0)], np.float64),
        flipped=np.zeros(1, np.bool_),
        agreement=np.ones(1),
        level_start=np.array([0, len(codes)], np.int64),
        level_code=np.array(codes, np.int32),
        level_branch=np.array(test.get("level_branch", []), np.int32),
    )


def _sides(stump: Nodes, values: Floats) -> Floats:
    """The branch of each known value at a two-way split."""
    if stump.shape[0] == Shape.CUT:
        return np.where(np.isnan(values), np.nan, values > stump.threshold[0])
    is_listed = np.isin(values, stump.level_code)  # any other level counts as missing
    return np.where(is_listed, np.isin(values, stump.level_code[stump.level_branch == 1]), np.nan)


def _sending_missing(stump: Nodes, branch: int) -> Nodes:
    return replace(stump, missing_branch=np.array([branch, 0, 0], np.int8))


def _with_missing_branch(problem: Problem, stump: Nodes) -> Nodes:
    """Missing values go as the algorithm would send them."""
    training = problem.training
    placed = predictions_of(problem.model((_sending_missing(stump, FRACTIONAL),))).predictor.apply(
        training.columns
    )
    stump = replace(stump, weight=np.bincount(placed, training.weights, 3).astype(np.float64))
    if problem.policy.missing == "fractional":
        return _sending_missing(stump, FRACTIONAL)
    if problem.policy.missing == "surrogate" or not stump.saw_missing[0]:
        return _sending_missing(stump, stump.heavier_branch[0])
    risks = []
    for branch in (0, 1):
        model = replace(problem.model((_sending_missing(stump, branch),)), monotonic=None)
        nodes = model.as_grown(problem.measure(model))
        risks.append(nodes.weight[1:] @ nodes.impurity[1:])
    return _sending_missing(stump, int(risks[1] <= risks[0] * (1 + 1e-12)))


def _with_surrogates(problem: Problem, stump: Nodes, values: Floats) -> Nodes:
    """The grower finds them, when it is given the sides both as its target and as its first column."""
    training, trends = problem.training, problem.policy.monotonic
    sides = _sides(stump, values)
    is_barred = np.zeros(len(training.n_levels), np.bool_) if trends is None else trends != 0
    is_barred[stump.column[0]] = True
    others = np.flatnonzero(~is_barred)
    if is_sparse(training.columns):
        from scipy.sparse import hstack  # slow to import, and a dense fit never needs it

        columns = hstack([sides[:, None], training.columns.tocsc()[:, others]], "csc")
    else:
        columns = [sides, *(column_values(training.columns, at) for at in others.tolist())]
    weights = np.ones(len(sides)) if training.weights is None else training.weights
    mimicry = Training(
        columns,
        np.insert(training.n_levels[others], 0, 0),
        np.insert(training.ordered[others], 0, False),
        (sides == 1).astype(np.float64)[:, None],
        (2,),
        np.where(np.isnan(sides), weights.min() * 1e-20, weights),  # these only place the surrogates' cuts
    )
    found = grow(mimicry, Policy("gini", "subset", "surrogate", max_depth=1, min_rows_split=0))
    if len(found) == 1 or found.column[0]:  # known values part from missing ones, which nothing can mimic
        return stump
    tests = {
        name: np.concatenate([getattr(stump, name), getattr(found, name)[1:]])
        for name in ("shape", "threshold", "below", "above", "flipped", "agreement")
    }
    return replace(
        stump,
        **tests,
        column=np.concatenate([stump.column, others[found.column[1:] - 1]], dtype=np.int32),
        test_start=found.test_start,
        level_start=np.append(0, found.level_start[1:] + len(stump.level_code)),
        level_code=np.concatenate([stump.level_code, found.level_code]),
        level_branch=np.concatenate([stump.level_branch, found.level_branch]),
    )
