"""A tree's tests as scikit-learn states them, `x <= threshold`, and the refusal of those that it cannot."""

from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from .._data.schema import Column, Schema
from .._model.model import Model
from .._model.nodes import FRACTIONAL, Shape, owners_of

LEAF = -1  # a leaf's children
UNDEFINED = -2  # a leaf's feature and threshold


class CannotHoldError(ValueError, AttributeError):
    """Also an `AttributeError`, so that `hasattr(tree, "threshold")` answers."""


class Cuts(NamedTuple):
    """One entry a node, under the names of the fields of scikit-learn's nodes."""

    left_child: NDArray[np.intp]
    right_child: NDArray[np.intp]
    feature: NDArray[np.intp]
    threshold: NDArray[np.float64]  # -inf at a test on categories
    missing_go_to_left: NDArray[np.uint8]


def refuse(model: Model, reason: str, advice: str) -> NoReturn:
    instead = "trees[i].nodes to read it" if model.is_forest else "nodes to read it, to_svg() to draw it"
    raise CannotHoldError(
        f"scikit-learn cannot hold this {model.noun}: {reason}. {advice}, or use {model.noun}_.{instead}, "
        "shap_values(X) to explain it and to_onnx() to ship it."
    )


def check_tests(model: Model, allow_categories: bool = False) -> None:
    """Refuse any test but a two-way one on a number, a Boolean or, if allowed, a category."""
    for position in model.tested:
        column = model.schema.columns[position]
        if column.kind == "number" or is_boolean(column):
            continue
        for nodes in model.trees:
            splits = np.flatnonzero(~nodes.is_leaf)
            splits = splits[nodes.column[nodes.test_start[splits]] == position]  # not as a surrogate
            if len(splits):
                ways = int(np.diff(nodes.child_start)[splits].max())
                if allow_categories and column.kind == "category" and ways == 2:
                    continue
                holds = "dates" if column.kind == "date" else "categories"
                manner = f" splits {ways} ways on" if ways > 2 else " tests"
                reason = f"it{manner} the {holds} of column {column.name!r}"
                refuse(model, reason, "Encode that column as numbers and fit again")


def check_missing_values(model: Model) -> None:
    """Refuse a node that does not send every missing value to one side."""
    for nodes in model.trees:
        for is_refused, fate, advice in (
            (np.diff(nodes.test_start) > 1, "follows surrogate splits", "Fit with missing='learn'"),
            (nodes.missing_branch == FRACTIONAL, "enters every branch", "Fit a CART estimator"),
        ):
            if is_refused.any():
                name = model.schema.names[nodes.column[nodes.test_start[is_refused.argmax()]]]
                refuse(model, f"a row with a missing value in column {name!r} {fate}", advice)


def check_float32(model: Model) -> None:
    """Refuse a cut between two training values that are one value in float32."""
    for nodes in model.trees:
        with np.errstate(over="ignore"):
            merged = nodes.below.astype(np.float32) == nodes.above.astype(np.float32)
        if (is_fine := merged & (nodes.below < nodes.above)).any():
            test = is_fine.argmax()
            reason = (
                f"it cuts column {model.schema.names[nodes.column[test]]!r} between {nodes.below[test]} and "
                f"{nodes.above[test]}, which float32 cannot tell apart"
            )
            refuse(model, reason, "Fit on X.astype('float32')")


def cuts_of(model: Model) -> Cuts:
    """Of a tree that passes `check_tests`."""
    nodes = model.nodes
    splits = np.flatnonzero(~nodes.is_leaf)
    tests = nodes.test_start[splits]
    left, right = np.full((2, len(nodes)), LEAF, np.intp)
    left[splits], right[splits] = nodes.child.reshape(-1, 2).T
    feature, threshold = np.full(len(nodes), UNDEFINED, np.intp), np.full(len(nodes), float(UNDEFINED))
    feature[splits], threshold[splits] = nodes.column[tests], nodes.threshold[tests]

    on_levels = splits[nodes.shape[tests] != Shape.CUT]
    threshold[on_levels] = -np.inf
    booleans = [at for at in np.unique(feature[on_levels]) if is_boolean(model.schema.columns[at])]
    if len(on_booleans := on_levels[np.isin(feature[on_levels], booleans)]):
        of_false, of_true = _branches_of_booleans(model)[nodes.test_start[on_booleans]].T
        threshold[on_booleans] = np.where(of_false == of_true, np.inf, 0.5)
        swapped = on_booleans[of_false == 1]
        left[swapped], right[swapped] = right[swapped], left[swapped]
    missing_go_to_left = (left != LEAF) & (nodes.branch[left] == nodes.missing_branch)
    return Cuts(left, right, feature, threshold, missing_go_to_left.astype(np.uint8))


def categorical_mask(schema: Schema) -> NDArray[np.bool_]:
    """The columns that scikit-learn would call categorical. It reads a Boolean as a number."""
    mask = schema.n_levels > 0
    mask[mask] = [not is_boolean(schema.columns[at]) for at in np.flatnonzero(mask)]
    return mask


def is_boolean(column: Column) -> bool:
    return bool(column.levels) and all(isinstance(level, bool) for level in column.levels)


def _branches_of_booleans(model: Model) -> NDArray[np.int8]:
    """For each test, the branches of False and of True. A level that it does not list counts as missing."""
    nodes = model.nodes
    branches = np.repeat(nodes.missing_branch, 2 * np.diff(nodes.test_start)).reshape(-1, 2)
    code_of_true = np.array([column.codes.get(True, -1) for column in model.schema.columns])
    tests = owners_of(nodes.level_start)
    is_true = nodes.level_code == code_of_true[nodes.column[tests]]
    branches[tests, is_true.astype(np.intp)] = nodes.level_branch
    return branches
