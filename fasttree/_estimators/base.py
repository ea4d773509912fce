"""What all the estimators share: scikit-learn's protocol around a fitted tree or forest."""

from dataclasses import fields
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from .._data.tables import is_dask
from .._data.weights import read_weights
from .._fitted import Fitted
from .._fitting.fit import fit
from .._fitting.settings import Settings
from .._model.accuracy import are_right
from .._sklearn.attributes import input_attributes
from ..tree import face_of


class Estimator(MultiOutputMixin, BaseEstimator):
    """A subclass names the settings that its parameters fill, and the attribute that keeps the model."""

    _settings_type: ClassVar[type[Settings]]
    _kept_in: ClassVar[str]

    n_jobs: int | None

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep a constructor's arguments as they are."""
        self.__dict__.update(arguments)
        del self.__dict__["self"]

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the model. If this fails, an earlier fit stays as it was.

        Parameters
        ----------
        X : array, list of rows, data frame or sparse matrix of shape (rows, columns)
            Numbers, text, categories, Booleans, dates and missing values, as they are.
        y : array-like of shape (rows,) or (rows, outputs)
            The labels, or the numbers to predict.
        sample_weight : array-like of shape (rows,), optional
            A whole number stands for that many copies of the row.

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight)

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Any = None) -> Self:
        return self._keep(fit(self._settings(), X, y, sample_weight, groups))

    def _parameters(self) -> dict[str, Any]:
        """Those that the settings take. A user's subclass may have others."""
        known = vars(self)
        return {name: known[name] for name in _parameter_names(self._settings_type) if name in known}

    def _settings(self, **changes: Any) -> Any:
        return self._settings_type(
            for_classes=isinstance(self, Classifier), name=type(self).__name__, **self._parameters() | changes
        )

    def _attributes(self, result: Any) -> dict[str, Any]:
        """What the estimator keeps of a fit's `Result`."""
        model = result.model
        return input_attributes(model.schema, model.classes, model.n_outputs) | {
            self._kept_in: face_of(model)
        }

    def _keep(self, result: Any) -> Self:
        attributes = self._attributes(result)
        if self.__sklearn_is_fitted__():
            self._forget_fit()
        self.__dict__.update(attributes)
        return self

    def _forget_fit(self) -> None:
        for stale in [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]:
            delattr(self, stale)

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict each row's class or number, in an array of shape (rows,) or (rows, outputs)."""
        return self._fitted.predict(X, n_jobs=self.n_jobs)

    def _score_on_dask(self, X: Any, y: Any, sample_weight: Any) -> float:
        from .._dask.scoring import score

        return score(self._fitted.model, X, y, sample_weight)

    def apply(self, X: Any) -> NDArray[Any]:
        """The number of the node where each row ends, or where a missing value first divides it.

        A forest gives a column for each tree.
        """
        return self._fitted.apply(X, n_jobs=self.n_jobs)

    def decision_path(self, X: Any) -> Any:
        """A sparse matrix of shape (rows, nodes) that marks the nodes on each row's way.

        A forest sets its trees' matrices side by side, and also returns the column where each begins.
        """
        return self._fitted.decision_path(X)

    def to_sklearn(self) -> Any:
        """Build a fitted scikit-learn tree or forest that predicts the same on float32 input.

        Raises
        ------
        ValueError
            If scikit-learn cannot hold the model, as with a test on dates. It names the column.
        """
        from .._sklearn.convert import to_sklearn

        return to_sklearn(self._fitted.model, self)

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's share of the fall in impurity that the splits bring."""
        return self._fitted.feature_importances

    def __sklearn_is_fitted__(self) -> bool:
        return self._kept_in in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    @property
    def _fitted(self) -> Fitted:
        if not hasattr(self, self._kept_in):
            check_is_fitted(self)
        return getattr(self, self._kept_in)


@cache
def _parameter_names(settings_type: type[Settings]) -> list[str]:
    names = [field.name for field in fields(settings_type) if field.init]
    return [name for name in names if name not in ("for_classes", "name")]


class Classifier(ClassifierMixin, Estimator):
    """An estimator of classes."""

    def predict_proba(self, X: Any) -> Any:
        """Each row's probability of each of `classes_`; with several outputs, a list of such arrays."""
        return self._fitted.predict_proba(X, n_jobs=self.n_jobs)

    def predict_log_proba(self, X: Any) -> Any:
        """The natural logarithm of `predict_proba`."""
        probabilities = self.predict_proba(X)
        with np.errstate(divide="ignore"):
            return list(map(np.log, probabilities)) if self.n_outputs_ > 1 else np.log(probabilities)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows, by weight, that are predicted rightly."""
        if is_dask(X):
            return self._score_on_dask(X, y, sample_weight)
        right = are_right(self.predict(X), y)
        return float(np.average(right, weights=read_weights(sample_weight, len(right))))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


class Regressor(RegressorMixin, Estimator):
    """An estimator of numbers."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² of the predictions, averaged over the outputs."""
        return (self._score_on_dask if is_dask(X) else super().score)(X, y, sample_weight)
