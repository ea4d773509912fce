"""The settings by which a CART tree grows, alone or in a forest."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.columns import FEW_LEVELS, column_values, rows_without_values
from .._data.encoded import Columns
from .._data.schema import Schema
from .._data.targets import Targets
from .._data.weights import Weights, check_counts
from .._grow.problem import Policy, Training
from .._model.criteria import CRITERIA, Criterion, criteria_of
from .._parameters import (
    FRACTION,
    NONE,
    NOT_NEGATIVE,
    Rule,
    check_parameters,
    is_whole,
    number,
    one_of,
    whole_from,
)
from .settings import BY_TASK, Settings, capped, rows_of

_SYNONYMS: dict[str, Any] = {"log_loss": "entropy", "friedman_mse": "squared_error"}
_CRITERIA = {
    True: {"criterion": one_of([*criteria_of("cart", for_classes=True), "log_loss"])},
    False: {"criterion": one_of([*criteria_of("cart", for_classes=False), "friedman_mse"])},
}
_SEED = Rule(
    lambda seed: isinstance(seed, np.random.RandomState) or (is_whole(seed) and 0 <= seed < 2**32),
    "an integer from 0 to 2**32 - 1, or a RandomState",
)


@dataclass(frozen=True, eq=False, kw_only=True)
class CARTGrowth(Settings):
    rules = Settings.rules | {
        "splitter": one_of(["best", "random"]),
        "min_samples_split": whole_from(2) | FRACTION,
        "min_samples_leaf": whole_from(1) | number(lambda share: 0 < share < 1, "between 0 and 1"),
        "min_weight_fraction_leaf": number(lambda share: 0 <= share <= 0.5, "from 0 to 0.5"),
        "max_features": NONE | whole_from(1) | FRACTION | one_of(["sqrt", "log2"]),
        "max_leaf_nodes": NONE | whole_from(2),
        "min_impurity_decrease": NOT_NEGATIVE,
        "categorical_split": one_of(["auto", "subset", "one_vs_rest"]),
        "missing": one_of(["learn", "surrogate"]),
        "random_state": NONE | _SEED,
        "ccp_alpha": NOT_NEGATIVE,
    }

    criterion: Any = BY_TASK
    splitter: str = "best"
    min_samples_split: Any = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    max_features: Any = None
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    monotonic_cst: Any = None
    categorical_split: str = "auto"
    missing: Any = "learn"
    random_state: Any = None
    ccp_alpha: Any = 0.0

    def __post_init__(self) -> None:
        self._default_by_task("criterion", "gini", "squared_error")

    def check(self) -> None:
        super().check()
        check_parameters(self, _CRITERIA[self.for_classes])

    @property
    def traits(self) -> Criterion:
        """Of the criterion."""
        return CRITERIA[_SYNONYMS.get(self.criterion, self.criterion)]

    def row_weights(
        self, schema: Schema, columns: Columns, targets: Targets, weights: Weights | None
    ) -> Weights | None:
        if self.traits.needs_positive_means:
            check_counts(targets.values, weights)
        if self.missing == "surrogate" and len(blank := rows_without_values(columns, schema)):
            # No test could route such a row, so rpart leaves it out.
            remaining = np.ones(len(targets.values)) if weights is None else weights.copy()
            remaining[blank] = 0
            weights = remaining if remaining.any() else weights
        return weights

    def policy(self, schema: Schema, training: Training, targets: Targets) -> Policy:
        min_rows_leaf = rows_of(self.min_samples_leaf, training)
        n_drawn = count_features(self.max_features, len(schema.columns))
        draws_columns, draws_cuts = n_drawn < len(schema.columns), self.splitter == "random"
        shrunk = _of_many_levels(training) if self.categorical_split == "auto" else None
        return Policy(
            criterion=_SYNONYMS.get(self.criterion, self.criterion),
            categories="one_vs_rest" if self.categorical_split == "one_vs_rest" else "subset",
            shrunk=shrunk,
            missing=self.missing,
            max_depth=capped(self.max_depth),
            max_leaves=capped(self.max_leaf_nodes),
            min_rows_split=max(rows_of(self.min_samples_split, training), 2 * min_rows_leaf),
            min_rows_leaf=min_rows_leaf,
            min_weight_fraction_leaf=float(self.min_weight_fraction_leaf),
            min_decrease=float(self.min_impurity_decrease),
            max_features=n_drawn if draws_columns else None,
            random_cuts=draws_cuts,
            seed=self._tree_seed() if draws_columns or draws_cuts else 0,
            monotonic=None if self.monotonic_cst is None else _trends(self.monotonic_cst, schema, training),
        )

    def _tree_seed(self) -> int:
        """A forest gives each tree its own later."""
        return 0


def count_features(max_features: Any, n_columns: int) -> int:
    """The columns that a node draws."""
    match max_features:
        case None:
            return n_columns
        case "sqrt":
            return isqrt(n_columns)
        case "log2":
            return max(1, n_columns.bit_length() - 1)
        case given:
            return int(given) if is_whole(given) else max(1, int(given * n_columns))


def _of_many_levels(training: Training) -> NDArray[np.bool_] | None:
    """Mark the unordered columns in which the rows with weight hold many levels."""
    if training.n_levels[training.n_levels.argmax()] <= FEW_LEVELS:  # far quicker than `max`
        return None
    marks = (training.n_levels > FEW_LEVELS) & ~training.ordered
    for column in np.flatnonzero(marks) if training.columns is not None else ():
        codes = column_values(training.columns, int(column))
        codes = codes if training.weights is None else codes[training.weights > 0]
        marks[column] = any(
            np.count_nonzero(np.unique(some) >= 0) > FEW_LEVELS
            for some in (codes[:: 1 + len(codes) // 256], codes)
        )
    return marks if marks.any() else None


def _trends(monotonic_cst: Any, schema: Schema, training: Training) -> NDArray[np.int8] | None:
    in_order = monotonic_cst
    if isinstance(monotonic_cst, Mapping):
        given = {schema.position(name, "monotonic_cst"): trend for name, trend in monotonic_cst.items()}
        in_order = [given.get(position, 0) for position in range(len(schema.columns))]
    trends = np.asarray(in_order, dtype=object)
    if trends.shape != (len(schema.columns),) or not np.isin(trends, (-1, 0, 1)).all():
        raise ValueError(
            f"monotonic_cst must hold -1, 0 or 1 for each of the {len(schema.columns)} columns of X, "
            f"not {monotonic_cst!r}."
        )
    if training.targets.shape[1] > 1 or max(training.n_classes, default=0) > 2:
        raise ValueError("monotonic_cst needs one output, of numbers or of two classes. Leave it as None.")
    for column, trend in zip(schema.columns, trends, strict=True):
        if trend and column.kind == "category" and not column.ordered:
            raise ValueError(
                f"monotonic_cst constrains column {column.name!r}, whose levels have no order. "
                "Give it 0, or make it an ordered categorical."
            )
    return trends.astype(np.int8) if trends.any() else None
