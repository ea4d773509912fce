"""Columns of categories as scikit-learn holds them from release 1.10, in private attributes.

Its estimator encodes each category as a number, and its node has a bit for each number that goes left. A
category that the encoder does not know counts as missing, as does a level that our test does not list.
"""

from inspect import signature
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier

from .._data.schema import Column
from .._model.model import Model
from .._model.nodes import Nodes, owners_of
from .cuts import is_boolean, refuse

HAS_CATEGORIES = "categorical_features" in signature(DecisionTreeClassifier).parameters
MAX_CATEGORIES = 256


class Categories:
    """The columns of a model that scikit-learn must encode. Booleans are left to be read as 0 and 1."""

    def __init__(self, model: Model) -> None:
        self.values: dict[int, NDArray[Any]] = {}  # by column, in the encoder's order
        self.codes: dict[int, NDArray[np.intp]] = {}  # our code for each of those
        self.counts = np.full(len(model.schema.columns), -1, np.intp)
        for at, column in enumerate(model.schema.columns):
            if HAS_CATEGORIES and column.kind in ("category", "ignored") and not is_boolean(column):
                self.values[at], self.codes[at] = _in_encoder_order(column)
                self.counts[at] = count = len(self.codes[at])
                if count > MAX_CATEGORIES:
                    reason = f"it tests {count} categories of column {column.name!r}"
                    refuse(model, reason, f"Merge them into at most {MAX_CATEGORIES} and fit again")

    def mark(self, estimator: Any) -> None:
        """Tell an estimator which columns are categories. That is enough for a tree in a forest."""
        if HAS_CATEGORIES:
            estimator.categorical_features = list(self.values) or None
            estimator.is_categorical_ = self.counts >= 0 if self.values else None
            estimator._categorical_counts = self.counts if self.values else None
            estimator._preprocessor = estimator._categorical_encoder = None

    def add_encoder(self, estimator: Any) -> None:
        """Let scikit-learn fit its encoder on a row of zeros, and then put our categories in it."""
        self.mark(estimator)
        if not self.values:
            return
        estimator._preprocess_X(np.zeros((1, len(self.counts))), reset=True)
        estimator._categorical_encoder.categories_ = list(self.values.values())
        estimator._categorical_counts = self.counts
        if hasattr(estimator, "feature_names_in_"):
            for _, transformer, columns in estimator._preprocessor.transformers_[:2]:  # not the remainder
                transformer.feature_names_in_ = estimator.feature_names_in_[columns]

    def left_bitsets(self, nodes: Nodes) -> NDArray[np.uint32]:
        """For each node of a tree without surrogates, the categories that take its first branch."""
        bitsets = np.zeros((len(nodes), MAX_CATEGORIES // 32), "<u4")
        splits = np.flatnonzero(~nodes.is_leaf)
        test_of_entry, column_of_entry = owners_of(nodes.level_start), nodes.level_columns()
        for at, codes in self.codes.items():
            tests, entries = np.flatnonzero(nodes.column == at), column_of_entry == at
            branches = np.repeat(nodes.missing_branch[splits[tests], None], len(codes), axis=1)
            rows = np.searchsorted(tests, test_of_entry[entries])
            branches[rows, nodes.level_code[entries]] = nodes.level_branch[entries]
            packed = np.packbits(branches[:, codes] == 0, axis=1, bitorder="little")
            bitsets.view(np.uint8)[splits[tests], : packed.shape[1]] = packed
        return bitsets


def _in_encoder_order(column: Column) -> tuple[NDArray[Any], NDArray[np.intp]]:
    # A column of identifiers has no levels, and the encoder needs one.
    code_of = (column.codes | column.float32_twins) or {0: 0}
    values = sorted(code_of, key=lambda level: (isinstance(level, str), level))
    dtype = object if "text" in column.level_kinds else None
    return np.array(values, dtype), np.array([code_of[value] for value in values], np.intp)
