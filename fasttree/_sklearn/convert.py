"""A model as a fitted scikit-learn estimator."""

import warnings
from collections.abc import Mapping
from copy import copy, deepcopy
from dataclasses import replace
from inspect import signature
from typing import Any

import numpy as np
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from .._model.levels import abridge
from .._model.model import Model
from .arrays import TreeArrays
from .attributes import input_attributes
from .categories import HAS_CATEGORIES, Categories
from .cuts import categorical_mask, check_float32, check_missing_values, check_tests, refuse
from .tree_state import compiled_tree

_OUT_OF_BAG = ("oob_score_", "oob_decision_function_", "oob_prediction_")


def to_sklearn(model: Model, source: Any = None) -> Any:
    """`source` is the estimator that fitted the model, if there is one. It lends its parameters."""
    check_tests(model, allow_categories=HAS_CATEGORIES)
    check_missing_values(model)
    check_float32(model)
    model = abridge(model)  # so that only the levels which are tested count against scikit-learn's limit
    converted = (_forest if model.is_forest else _tree)(model, source, Categories(model))
    if categorical_mask(model.schema)[model.tested].any():
        warnings.warn(
            f"This {model.noun} tests categories. scikit-learn predicts with such tests, but export_text, "
            f"plot_tree, shap and treelite misread them. Use fasttree's own views, such as shap_values(X).",
            stacklevel=3,
        )
    return converted


def _tree(model: Model, source: Any, categories: Categories) -> Any:
    arrays = TreeArrays(model)
    if model.classes and (arrays.value.argmax(axis=2) != model.node_values.winner)[model.nodes.is_leaf].any():
        refuse(
            model, "its costs make a leaf predict a class that is not its likeliest", "Fit with class_weight"
        )
    tree = _estimator(DecisionTreeClassifier if model.classes else DecisionTreeRegressor, model, source)
    categories.add_encoder(tree)
    tree.max_features_ = getattr(source, "max_features_", tree.n_features_in_)
    tree.tree_ = compiled_tree(arrays, categories)
    return tree


def _forest(model: Model, source: Any, categories: Categories) -> Any:
    if model.costs is not None:
        refuse(model, "its costs choose the class that it predicts", "Fit with class_weight")
    if source is not None and source.estimator_.splitter == "random":
        forest = _estimator(ExtraTreesClassifier if model.classes else ExtraTreesRegressor, model, source)
    else:
        forest = _estimator(RandomForestClassifier if model.classes else RandomForestRegressor, model, source)
    categories.add_encoder(forest)
    forest.n_estimators = len(model.trees)
    vars(forest).update({name: copy(getattr(source, name)) for name in _OUT_OF_BAG if hasattr(source, name)})

    # The trees of a scikit-learn forest know their columns and their classes only by position.
    forest.estimator_ = forest.estimator
    member = copy(forest.estimator).set_params(
        **{key: getattr(forest, key) for key in forest.estimator_params}
    )
    positions = tuple(np.arange(len(labels), dtype=np.float64) for labels in model.classes)
    vars(member).update(input_attributes(replace(model.schema, named=False), positions, model.n_outputs))
    categories.mark(member)
    member.max_features_ = member.n_features_in_ if source is None else source[0].max_features_
    forest.estimators_ = [copy(member) for _ in model.trees]
    for estimator, nodes in zip(forest.estimators_, model.trees, strict=True):
        # A copy of the nodes, so that their views are not kept.
        estimator.tree_ = compiled_tree(TreeArrays(model.with_nodes(replace(nodes))), categories)
    return forest


def _estimator(kind: type, model: Model, source: Any) -> Any:
    """An estimator with the source's parameters, and all that a fit leaves but its trees."""
    given = {} if source is None else source.get_params(deep=False)
    given |= {"criterion": model.criterion}
    for name, search in (("ccp_alpha", "cv"), ("max_features", "oob"), ("min_samples_split", "oob")):
        if given.get(name) == search:
            given[name] = getattr(source, f"{name}_")
    if isinstance(given.get("monotonic_cst"), Mapping):
        given["monotonic_cst"] = None if model.monotonic is None else model.monotonic.tolist()
    estimator = kind(**{name: deepcopy(given[name]) for name in signature(kind).parameters if name in given})
    vars(estimator).update(input_attributes(model.schema, model.classes, model.n_outputs))
    return estimator
