"""From the nodes where rows stop to the labels, numbers, probabilities and paths that a user asked for."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from .._data.cells import NewLevels, check_present, encode_cell
from .._data.costs import Costs
from .._data.encoded import Columns, count_rows
from .._data.encoding import encode
from .._data.rows import read_row
from .._data.targets import check_lengths, encode_targets
from .._model.model import Model
from .._model.node_values import TIE
from .descend import blend_rows
from .forest_predictor import ForestPredictor
from .new_levels import warn_of_new_levels
from .one_row import RowReader, first_stop
from .predictor import Predictor

FEW_CLASSES = 16  # up to here, a dense table of every node's probabilities is small, and faster


def winners(shares: NDArray[np.float64], costs: Costs | None) -> NDArray[np.intp]:
    """The position of each row's likeliest class, or of the first that has the least expected cost."""
    if costs is None:
        return shares.argmax(axis=1)
    expected = shares @ costs
    return (expected <= expected.min(axis=1, keepdims=True) * (1 + TIE)).argmax(axis=1)


class Predictions(ABC):
    """A model's predictions for encoded columns, or for one raw row."""

    def __init__(self, model: Model, predictor: Any, members: list[Predictor]) -> None:
        self.schema, self.classes, self.tested = model.schema, model.classes, model.tested
        self.predictor, self.members, self.costs = predictor, members, model.costs
        self.node_values = members[0].node_values

    def encode(self, X: Any) -> Columns:
        """New rows, of which only the tested columns are read."""
        new: NewLevels = {}
        columns = encode(X, self.schema, self.tested, new)
        if new:
            warn_of_new_levels(new, self.schema, self.members, columns)
        return columns

    @abstractmethod
    def values(self, columns: Columns, n_jobs: int | None) -> NDArray[Any]: ...

    def probabilities(self, columns: Columns, n_jobs: int | None) -> Any:
        """A (rows, classes) array, or a list of them for several outputs."""
        shares = self._shares(columns, n_jobs)
        return shares if len(self.classes) == 1 else self._by_output(shares)

    def paths(self, columns: Columns) -> Any:
        return self.predictor.paths(columns)

    def one(self, row: Any) -> Any:
        """A plain Python value, or a list of them for several outputs."""
        table, at = self._look_up(self.encode_one(row))
        return table.item(at) if table.ndim == 1 else table[at].tolist()

    def encode_one(self, row: Any) -> NDArray[np.float64]:
        """One raw row, as a matrix."""
        matrix = self._reader.read(row) if type(row) is dict else None
        if matrix is None:
            row = read_row(row, self.schema)
            check_present(row, self.schema, self.tested)
            matrix = self._reader.read(row)
            assert matrix is not None
        return matrix

    @abstractmethod
    def _shares(self, columns: Columns, n_jobs: int | None) -> NDArray[np.float64]: ...

    @abstractmethod
    def _look_up(self, row: NDArray[np.float64]) -> tuple[NDArray[Any], int]:
        """A table of predictions, and the place in it of one row's."""

    @cached_property
    def _reader(self) -> RowReader:
        schema, members = self.schema, self.members

        def encode_value(value: Any, position: int) -> float:
            new: NewLevels = {}
            number = encode_cell(value, schema.columns[position], new)
            if new:
                warn_of_new_levels(new, schema, members, np.empty((0, 0)))
            return number

        return RowReader(
            schema.names,
            [column.codes for column in schema.columns],
            [column.kind == "number" for column in schema.columns],
            self.tested,
            encode_value,
        )

    def _of_blends(self, blends: NDArray[np.float64]) -> NDArray[Any]:
        if self.classes:
            return self._labels([winners(shares, self.costs) for shares in self._by_output(blends)])
        return blends[:, 0] if blends.shape[1] == 1 else blends

    def _by_output(self, shares: NDArray[np.float64]) -> list[NDArray[np.float64]]:
        firsts = self.node_values.first_class.tolist()
        return [
            shares[:, first : first + len(labels)] for first, labels in zip(firsts, self.classes, strict=True)
        ]

    def _labels(self, winners: Any) -> NDArray[Any]:
        labels = [classes[positions] for classes, positions in zip(self.classes, winners, strict=True)]
        if len(labels) == 1:
            return labels[0]
        # Beside text, NumPy would turn numbers into text too.
        is_mixed = len({classes.dtype.kind for classes in self.classes}) > 1
        return np.stack(labels, axis=1, dtype=object if is_mixed else None)


class TreePredictions(Predictions):
    """Looks up what the node where a row stops predicts. Only a divided row needs a blend."""

    predictor: Predictor

    def __init__(self, model: Model) -> None:
        predictor = Predictor(model.nodes, model.node_values)
        super().__init__(model, predictor, [predictor])

    @cached_property
    def of_node(self) -> NDArray[Any]:
        """What each node predicts: one-dimensional for one output, or else (nodes, outputs)."""
        if self.classes:
            return self._labels(self.node_values.winner.T)
        return self._of_blends(self.predictor.nodes.value)

    def values(self, columns: Columns, n_jobs: int | None) -> NDArray[Any]:
        return self.predictor.results(columns, self._of_nodes, self._of_blends, n_jobs)

    def _shares(self, columns: Columns, n_jobs: int | None) -> NDArray[np.float64]:
        return self.predictor.results(columns, self._shares_of_nodes, np.asarray, n_jobs)

    def _look_up(self, row: NDArray[np.float64]) -> tuple[NDArray[Any], int]:
        steps = self.predictor.steps
        if (node := first_stop(steps, row)) >= 0:
            return self.of_node, node
        return self._of_blends(blend_rows(steps, self.node_values, row, 1)), 0

    @cached_property
    def _share_table(self) -> NDArray[np.float64]:
        return self.node_values.dense(np.arange(len(self.predictor.nodes)))

    def _shares_of_nodes(self, nodes: NDArray[np.intp], out: NDArray[Any] | None) -> NDArray[np.float64]:
        if self.node_values.width > FEW_CLASSES:
            return self.node_values.dense(nodes, out)
        return self._share_table.take(nodes, 0, out, "clip")

    def _of_nodes(self, nodes: NDArray[np.intp], out: NDArray[Any] | None) -> NDArray[Any]:
        # Unlike the default mode, "clip" writes straight to `out`.
        return self.of_node.take(nodes, 0, out, "clip")


class ForestPredictions(Predictions):
    """Every prediction is a blend."""

    predictor: ForestPredictor

    def __init__(self, model: Model) -> None:
        predictor = ForestPredictor(model)
        super().__init__(model, predictor, predictor.members)

    def values(self, columns: Columns, n_jobs: int | None) -> NDArray[Any]:
        return self.predictor.results(columns, self._of_blends, n_jobs)

    def _shares(self, columns: Columns, n_jobs: int | None) -> NDArray[np.float64]:
        return self.predictor.results(columns, np.asarray, n_jobs)

    def _look_up(self, row: NDArray[np.float64]) -> tuple[NDArray[Any], int]:
        return self._of_blends(self.predictor.means(row, 0, 1)), 0


_COMPILED: WeakKeyDictionary[Model, Any] = WeakKeyDictionary()


def predictions_of(model: Model) -> Any:
    """Made on first use, to keep small fits fast, and kept as long as the model is."""
    if model not in _COMPILED:
        _COMPILED[model] = (ForestPredictions if model.is_forest else TreePredictions)(model)
    return _COMPILED[model]


def encode_with_targets(
    model: Model, X: Any, y: Any, every_column: bool = False
) -> tuple[Columns, NDArray[np.float64]]:
    """Rows and their targets. X is read as `predict` reads it, unless a search needs every column."""
    columns = encode(X, model.schema) if every_column else predictions_of(model).encode(X)
    targets = encode_targets(y, model.classes, model.n_outputs)
    check_lengths(count_rows(columns), len(targets))
    return columns, targets
