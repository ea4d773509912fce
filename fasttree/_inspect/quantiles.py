"""Quantiles and intervals from the targets that a forest kept (Meinshausen, 2006)."""

from dataclasses import dataclass
from numbers import Real
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from .._data.encoded import Columns, count_rows
from .._model.kept_targets import KeptTargets
from .._model.model import Model
from .._model.node_values import TIE
from .._model.nodes import starts_of
from .._predict.predictions import predictions_of
from .._predict.predictor import by_rows
from .._threads import for_each_block, thread_count
from .mixtures import quantile_ranks

Floats = NDArray[np.float64]

BLOCK_LEAVES = 1 << 19  # rows times trees
LEAVES_A_THREAD = 1 << 14  # fewer do not pay for starting one


@dataclass(frozen=True, eq=False)
class Quantiles:
    """A request for some quantiles of each row, each moved by its `shift`. Dask sends it to its workers."""

    fractions: Floats  # of any order; of no dimension, for one number a row
    shift: Floats | float = 0.0

    def __call__(self, model: Model, columns: Columns, n_jobs: int | None = 1) -> Floats:
        forest, columns, n_rows = _prepared(model), by_rows(columns), count_rows(columns)
        fractions, n_trees = self.fractions.reshape(-1), len(model.trees)
        order = fractions.argsort()
        # Shares that reach a fraction on paper may fall short of it in their last bits.
        goals = (fractions[order] - TIE) * n_trees
        result = np.empty((n_rows, len(fractions)))

        def fill(rows: slice) -> None:
            leaves = forest.predictor.leaves(columns, rows.start, rows.stop)
            ranks = quantile_ranks(leaves, forest.kept, forest.first_node, goals)
            result[rows, order] = forest.kept.target[ranks]

        n_threads = n_rows * n_trees // LEAVES_A_THREAD
        n_threads = min(n_threads, thread_count(n_jobs)) if n_threads > 1 else 1
        block_rows = max(1, min(BLOCK_LEAVES // n_trees, -(-n_rows // n_threads)))
        for_each_block(fill, n_rows, block_rows, n_threads)
        result += self.shift
        return result.reshape(n_rows, *self.fractions.shape)


def quantiles_at(model: Model, q: Any) -> Quantiles:
    _prepared(model)
    try:
        fractions = np.array(q, np.float64)
    except (TypeError, ValueError):
        fractions = np.array(np.nan)
    if fractions.ndim > 1 or not fractions.size or not 0 <= fractions.min() <= fractions.max() <= 1:
        raise ValueError(f"q must be a number from 0 to 1, or a list of them such as [0.1, 0.9], not {q!r}.")
    return Quantiles(fractions)


def interval_of(model: Model, coverage: Any) -> Quantiles:
    """The narrowest pair of quantiles that would have held so much of the weight out of bag.

    If even the whole of each row's distribution falls short, its two ends are moved apart.
    """
    forest = _prepared(model)
    if not (isinstance(coverage, Real) and 0 < float(coverage) < 1):
        raise ValueError(f"coverage must be a number between 0 and 1, such as 0.9, not {coverage!r}.")
    if not len(forest.kept.margin):
        raise ValueError(
            "predict_interval is calibrated out of bag, and no row was left out of this forest's trees. "
            "Fit it with bootstrap=True, or use predict_quantiles."
        )
    # As in conformal prediction, the new row counts as one more that might be missed.
    total, n_rows = forest.missed[-1], len(forest.missed)
    allowed = total * (1 - float(coverage) * (1 + 1 / n_rows) + TIE)
    margin = forest.kept.margin.item(min(np.searchsorted(forest.missed, allowed, "right"), n_rows - 1))
    tail = min(max(margin - 3 * TIE, 0), 0.5)
    return Quantiles(np.array([tail, 1 - tail]), np.array([1, -1]) * min(margin, 0))


class _Prepared:
    """What every call would otherwise work out again, which matters for one row."""

    def __init__(self, model: Model, kept: KeptTargets) -> None:
        self.kept = kept
        self.predictor = predictions_of(model).predictor
        self.first_node = starts_of(np.array(list(map(len, model.trees))))
        self.missed = np.cumsum(kept.margin_weight)  # by an interval that holds only greater margins


_PREPARED: WeakKeyDictionary[Model, _Prepared] = WeakKeyDictionary()


def _prepared(model: Model) -> _Prepared:
    if model.classes:
        raise TypeError("A forest of classes has no quantiles or intervals. Use predict_proba().")
    if model.kept_targets is None:
        raise ValueError(
            "Quantiles and intervals need the training targets, and this forest has not kept them. "
            "Fit it with keep_targets=True."
        )
    if model not in _PREPARED:
        _PREPARED[model] = _Prepared(model, model.kept_targets)
    return _PREPARED[model]
