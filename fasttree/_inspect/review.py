"""All that the page of held-out rows shows: the scores, the importances and the leading dependences."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.schema import Column
from .._data.weights import Weights, read_weights
from .._model.model import Model
from .._predict.predictions import encode_with_targets
from .._predict.predictor import by_rows, take_rows
from .._progress import Progress
from .._table import Table
from .dependence import mean_predictions
from .grid import MOST_VALUES, Grid, read_column, usual_grid
from .importances import Importance, permutation_importances
from .scores import ClassScores, NumberScores, score_classes, score_numbers

MOST_ROWS = 20_000  # for the importances and the curves; more would change no picture
MOST_CURVES = 9
MOST_LEVELS = 12


@dataclass(frozen=True, eq=False)
class Curve:
    """The partial dependence on one column."""

    column: Column  # with every level that the rows hold
    cells: NDArray[np.floating]  # of the rows that have weight
    grid: Grid  # ends with a missing value, if some row has one
    means: NDArray[np.float64]  # (values, classes or 1)


@dataclass(frozen=True, eq=False)
class Review:
    n_rows: int
    n_sampled: int
    is_weighted: bool
    scores: ClassScores | NumberScores
    importances: Table[Importance]
    curves: list[Curve]


def is_clear(row: Importance) -> bool:
    """Whether the rise in loss is more than chance would often give."""
    return row.importance > 2 * row.standard_error


def review(
    model: Model, X: Any, y: Any, sample_weight: Any, n_jobs: int | None, progress: Progress
) -> Review:
    columns, targets = encode_with_targets(model, X, y)
    given = read_weights(sample_weight, len(targets))
    weights = np.ones(len(targets)) if given is None else given
    scores: ClassScores | NumberScores
    if model.classes:
        scores = score_classes(model, columns, targets[:, 0].astype(np.intp), weights, n_jobs)
    else:
        scores = score_numbers(model, columns, targets[:, 0], weights, n_jobs)

    rows = counted = np.flatnonzero(weights)
    if len(rows) > MOST_ROWS:
        rows = np.sort(np.random.default_rng(0).choice(rows, MOST_ROWS, replace=False))
    columns, targets, weights = take_rows(by_rows(columns), rows), targets[rows], weights[rows]
    importances = permutation_importances(
        model,
        columns,
        targets,
        model.weigh(targets, weights),
        n_jobs=n_jobs,
        progress=progress and (lambda done: progress(done / 2)),
    )

    # With few rows no column may be clear of chance, and the first few are still worth a look.
    leading = [row for at, row in enumerate(importances) if is_clear(row) or (at < 3 and row.importance > 0)]
    curves = []
    for row in leading[:MOST_CURVES]:
        curves.append(_curve(model, X, row.feature, rows, columns, weights, n_jobs))
        if progress:
            progress((1 + len(curves) / min(len(leading), MOST_CURVES)) / 2)
    return Review(len(counted), len(rows), bool(np.ptp(weights)), scores, importances, curves)


def _curve(
    model: Model,
    X: Any,
    name: Any,
    rows: NDArray[np.intp],
    columns: Any,
    weights: Weights,
    n_jobs: int | None,
) -> Curve:
    position = model.schema.position(name, "to_html")
    column, cells = read_column(X, model.schema, position)
    cells = cells[rows]
    grid, drawable = Grid([], np.empty(0)), cells[np.isfinite(cells)]
    if len(drawable):
        grid = usual_grid(column, drawable, MOST_LEVELS if column.kind == "category" else MOST_VALUES)
    if np.isnan(cells).any() or not len(drawable):
        grid = Grid([*grid.values, None], np.append(grid.encoded, np.nan))
    return Curve(
        column, cells, grid, mean_predictions(model, columns, weights, position, grid.encoded, n_jobs)
    )
