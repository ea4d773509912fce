"""Keeping a rare class from being lost in the standard error of the common ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.answers import Answers
from .._engine.problem import Training
from .path import Path

RARE = 0.25  # of the rows that a class would have if all had as many
FEWEST_HITS = 3


def keep_rare_classes(
    path: Path, training: Training, rows: NDArray[np.intp], predictions: NDArray[Any], best: int, step: int
) -> int:
    """The last step up to `step` that still predicts each rare class which the `best` step clearly finds.

    A class is clearly found if the out-of-fold `predictions` of it are right more often than wrong.
    """
    winners = Answers(path.nodes, training.n_classes).winner
    # A node is a leaf from its own step until its parent's.
    leaf_until = np.append(len(path.alphas), path.leaf_from[path.nodes.parent[1:]])
    is_leaf_in_range = np.maximum(path.leaf_from, best) < np.minimum(leaf_until, step + 1)
    for output, n_classes in enumerate(training.n_classes):
        actual, predicted = training.targets[rows, output].astype(np.intp), predictions[:, output]
        sizes, calls, hits = (
            np.bincount(labels, minlength=n_classes)
            for labels in (actual, predicted, actual[actual == predicted])
        )
        is_kept = (sizes < RARE * len(rows) / n_classes) & (hits >= FEWEST_HITS) & (2 * hits > calls)
        last_step = np.full(n_classes, -1)
        np.maximum.at(last_step, winners[is_leaf_in_range, output], leaf_until[is_leaf_in_range] - 1)
        step = int(last_step[is_kept & (last_step >= 0)].min(initial=step))
    return step
