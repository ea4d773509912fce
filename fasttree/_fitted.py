"""What `Tree` and `Forest` share: predicting, attributing and shipping."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from ._data.tables import is_dask
from ._model.model import Model
from ._predict.predictions import Predictions, encode_with_targets, predictions_of
from ._progress import progress_bar

if TYPE_CHECKING:
    from ._inspect.dependence import Dependence
    from ._inspect.importances import Importance
    from ._table import Table


class Fitted:
    """A thin face over a model of one tree or many."""

    model: Model

    def __init__(self, model: Model) -> None:
        vars(self).update(model=model)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"A {type(self).__name__} cannot be changed. Fit or prune to get a new one.")

    def __delattr__(self, name: str) -> NoReturn:
        self.__setattr__(name, None)

    def __reduce__(self) -> tuple[Any, ...]:
        from ._storage.document import from_document, to_document

        return from_document, (to_document(self.model),)

    # Predict

    def predict(self, X: Any, *, n_jobs: int | None = None) -> NDArray[Any]:
        """Predict a label or a number for each row.

        Parameters
        ----------
        X : array, list of rows, frame or sparse matrix
            A frame's columns are matched by name. A Dask DataFrame or Array gives a lazy Dask Array.
        n_jobs : int, optional
            The number of threads for a large `X`; by default, every available core.

        Returns
        -------
        ndarray of shape (rows,), or (rows, outputs) for several outputs
            Of classes whose probabilities lie within 1e-10 of each other, the first wins. A tree with costs
            predicts the class of least expected cost.
        """
        if is_dask(X):
            return self._lazily("predict", X)
        return self._predictions.values(self._predictions.encode(X), n_jobs)

    def predict_proba(self, X: Any, *, n_jobs: int | None = None) -> Any:
        """Predict the probability of each class. The parameters are those of `predict`.

        Returns
        -------
        ndarray of shape (rows, classes), or a list of them for several outputs
            The columns follow `classes`.
        """
        if not self.model.classes:
            raise TypeError(f"A regression {self.model.noun} has no probabilities. Use predict().")
        if is_dask(X):
            return self._lazily("predict_proba", X)
        return self._predictions.probabilities(self._predictions.encode(X), n_jobs)

    def apply(self, X: Any, *, n_jobs: int | None = None) -> NDArray[np.intp]:
        """Find the node where each row stops. The parameters are those of `predict`.

        Returns
        -------
        ndarray of shape (rows,), or (rows, trees) for a forest
            A leaf; or else the node where a missing value first divides the row, or that never saw its level.
        """
        if is_dask(X):
            return self._lazily("apply", X)
        return self._predictions.predictor.apply(self._predictions.encode(X), n_jobs)

    def decision_path(self, X: Any) -> Any:
        """Mark the nodes on each row's way, in a sparse matrix of shape (rows, nodes).

        A forest sets its trees' matrices side by side, and also returns the column where each begins.
        """
        return self._predictions.paths(self._predictions.encode(X))

    def predict_one(self, row: Mapping[Any, Any]) -> Any:
        """Predict for one row, in far less time than `predict` needs to read a table.

        Parameters
        ----------
        row : dict
            Raw values by column name, None or NaN where missing. An array's columns are "x0", "x1", ...

        Returns
        -------
        A plain Python label or number, or a list of them for several outputs.
        """
        return self._predictions.one(row)

    def _lazily(self, method: Any, X: Any) -> Any:
        from ._dask.predicting import predict_lazily

        return predict_lazily(self.model, method, X)

    # Inspect

    @property
    def n_leaves(self) -> int:
        """The number of leaves, in all the trees."""
        return self.model.n_leaves

    @property
    def depth(self) -> int:
        """The number of tests on the longest path."""
        return self.model.depth

    @property
    def feature_names(self) -> tuple[str | int, ...]:
        """The names of the input columns, in order."""
        return tuple(self.model.schema.names)

    @property
    def classes(self) -> Any:
        """The sorted labels; a list of such arrays for several outputs; None in regression."""
        copies = [labels.copy() for labels in self.model.classes]
        return copies[0] if len(copies) == 1 else copies or None

    @property
    def feature_importances(self) -> NDArray[np.float64]:
        """Each column's share of the fall in impurity that the splits bring; all 0 if there is none."""
        return self.model.feature_importances

    def permutation_importances(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        together: Any = None,
        n_repeats: int = 5,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> "Table[Importance]":
        """Measure how much worse the predictions get when each column is shuffled.

        Parameters
        ----------
        X, y
            Rows that the model was not fitted on.
        sample_weight : array-like of shape (rows,), optional
            The rows get the class weights of the fit too.
        together : list of lists of columns, or a dict from a name to each list, optional
            Sets of columns to shuffle as one. Each takes the place of its columns in the table.
        n_repeats : int
            The number of shuffles of each column.
        random_state : int, NumPy generator or None
            The seed of the shuffles.
        n_jobs : int, optional
            The number of threads, which changes no result; by default, every available core.
        verbose : bool
            Whether to show a progress bar.

        Returns
        -------
        A table of `feature`, `importance` and `standard_error`, the most important first. The importance is
        the rise in the mean squared error, or for classes in the Brier score.

        Examples
        --------
        >>> from fasttree import CARTRegressor
        >>> tree = CARTRegressor().fit([[0, 5], [1, 5]], [10, 20]).tree_
        >>> tree.permutation_importances([[0, 7], [1, 8]], [10, 20])
        feature  importance  standard_error
        x0              100               0
        x1                0               0
        """
        from ._inspect.importances import permutation_importances

        columns, targets = encode_with_targets(self.model, X, y)
        weights = self.model.weigh(targets, sample_weight)
        with progress_bar(verbose, "permutation_importances") as progress:
            return permutation_importances(
                self.model,
                columns,
                targets,
                weights,
                together=together,
                n_repeats=n_repeats,
                random_state=random_state,
                n_jobs=n_jobs,
                progress=progress,
            )

    def partial_dependence(
        self,
        X: Any,
        column: Any,
        *,
        values: Any = None,
        sample_weight: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> "Table[Dependence]":
        """Find the mean prediction for the rows of X, with one column set to each of several values.

        Parameters
        ----------
        X : array, list of rows, frame or sparse matrix
        column : name or position
        values : list, optional
            Numbers, dates or levels, and None for a missing value. By default, those that X holds; or if
            they are over 50, so many of the commonest levels, or of evenly spaced quantiles.
        sample_weight, n_jobs, verbose
            As in `permutation_importances`, but without the class weights.

        Returns
        -------
        A table of each `value` and its `mean`. For classes, that has the probability of each of `classes`.

        Examples
        --------
        >>> from fasttree import CARTRegressor
        >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
        >>> CARTRegressor().fit(X, [0, 2, 10, 20]).tree_.partial_dependence(X, "x0")
        value  mean
            0     1
            1    15
        """
        from ._inspect.dependence import partial_dependence

        model = self._of_one_output("partial_dependence")
        with progress_bar(verbose, "partial_dependence") as progress:
            return partial_dependence(model, X, column, values, sample_weight, n_jobs, progress)

    def shap_values(self, X: Any) -> NDArray[np.float64]:
        """Share each row's prediction among the columns, by exact path-dependent TreeSHAP.

        Returns
        -------
        ndarray of shape (rows, columns), or (rows, columns, classes)
            Summed over the columns and added to `expected_value`, it gives `predict` or `predict_proba`.

        Examples
        --------
        >>> from fasttree import CARTRegressor
        >>> tree = CARTRegressor().fit([[0, 5], [1, 5]], [10, 20]).tree_
        >>> tree.expected_value, tree.shap_values([[1, 5]]).tolist()
        (15.0, [[5.0, 0.0]])
        """
        from ._explain.shap import shap_values

        return shap_values(self._of_one_output("shap_values"), X)

    @property
    def expected_value(self) -> NDArray[np.float64] | float:
        """The mean of the leaves' values, or of their probabilities, by training weight."""
        from ._explain.shap import expected_value

        return expected_value(self._of_one_output("expected_value"))

    # Ship

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model atomically: as JSON, or as binary arrays if the name ends in `.npz`.

        `fasttree.load` reads it back, and has an example.
        """
        from ._storage.model_file import save

        save(self.model, path)

    def to_sql(
        self, table: str | Sequence[str], dialect: str = "duckdb", *, proba: bool = False, leaf: bool = False
    ) -> str:
        """Write a SELECT of a table's columns and `prediction`. It needs the `sql` extra.

        Parameters
        ----------
        table : str or sequence of str
            A name such as "sales.orders", or a list of its parts. Each part is quoted.
        dialect : str
            "duckdb", "mysql", "postgres" or "sqlite", which are tested; or "bigquery", "snowflake", "spark"
            or "tsql", which have not been run.
        proba : bool
            Whether to add a column `probability_<class>` for each class.
        leaf : bool
            Whether to add a column `leaf`, equal to `apply`. A forest adds `leaf_0`, `leaf_1` and so on.

        Examples
        --------
        >>> import sqlite3
        >>> from fasttree import CARTClassifier
        >>> query = CARTClassifier().fit([[1], [9]], ["low", "high"]).tree_.to_sql("rows", "sqlite")
        >>> database = sqlite3.connect(":memory:")
        >>> _ = database.execute("CREATE TABLE rows AS SELECT 2 AS x0")
        >>> database.execute(query).fetchall()
        [(2, 'low')]
        >>> database.close()
        """
        from ._export.sql import to_sql

        return to_sql(self._of_one_output("to_sql"), table, dialect, proba, leaf)

    def to_python(self) -> str:
        """Write a module without dependencies that defines `predict(row)` and `predict_proba(row)`.

        Examples
        --------
        >>> from fasttree import CARTClassifier
        >>> module = {}
        >>> exec(CARTClassifier().fit([[1], [9]], ["low", "high"]).tree_.to_python(), module)
        >>> module["predict"]({"x0": 2})
        'low'
        """
        from ._export.python import to_python

        return to_python(self._of_one_output("to_python"))

    def to_onnx(self) -> Any:
        """Build an `onnx.ModelProto` that gives `prediction` and `probabilities`. It needs the `onnx` extra.

        It has an input for each column, or one matrix `X` if it was fitted on an array of numbers.

        Examples
        --------
        >>> from onnxruntime import InferenceSession
        >>> from fasttree import CARTClassifier
        >>> model = CARTClassifier().fit([[1], [9]], ["low", "high"]).tree_.to_onnx()
        >>> InferenceSession(model.SerializeToString()).run(["prediction"], {"X": [[2.0]]})[0].tolist()
        ['low']
        """
        from ._export.onnx_model import to_onnx

        return to_onnx(self._of_one_output("to_onnx"))

    def to_sklearn(self) -> Any:
        """Build a fitted scikit-learn tree or forest that predicts the same. See the estimator's method."""
        from ._sklearn.convert import to_sklearn

        return to_sklearn(self.model)

    def _review_page(
        self, given: tuple[Any, Any, Any], positive: Any, title: str | None, n_jobs: int | None, verbose: bool
    ) -> str:
        from ._draw.review_page import to_html

        if given[0] is None or given[1] is None:
            raise TypeError("A page of held-out rows needs both X and y.")
        with progress_bar(verbose, "to_html") as progress:
            return to_html(self._of_one_output("to_html"), given, positive, title, n_jobs, progress)

    def _of_one_output(self, member: str) -> Model:
        if (n_outputs := self.model.n_outputs) > 1:
            noun = self.model.noun
            raise ValueError(
                f"{member} describes one output, and this {noun} has {n_outputs} outputs. "
                f"Fit a {noun} for each."
            )
        return self.model

    @cached_property
    def _predictions(self) -> Predictions:
        return predictions_of(self.model)
