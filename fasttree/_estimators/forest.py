"""What the four forest estimators share."""

from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from .._bagging import bags
from .._bagging.out_of_bag import in_sklearn_shape
from .._bagging.tuning import Tuning, TuningRow
from .._fitting.fit import fit
from .._fitting.forest import ForestSettings
from .._fitting.forest_steps import ForestResult
from .._parameters import own_defaults
from .._table import Table
from ..tree import Forest
from .base import Estimator, Regressor
from .members import Members, make_members
from .released import migrate_forest

if TYPE_CHECKING:
    from .._inspect.importances import Importance


class ForestEstimator(Estimator):
    """A subclass names the CART estimator of its trees, and their splitter."""

    _settings_type = ForestSettings
    _kept_in = "forest_"
    _tree_type: ClassVar[Any]
    _splitter: ClassVar[str]

    # Groups that are meant for a search around this estimator are no reason to refuse it.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": False}

    warm_start: bool
    forest_: Forest
    estimator_: Any
    _bags: list[bags.Bags]
    _tuning_rows: list[tuple[int, int, float, bool]] | None = None
    _estimators: Members | None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Grow the forest. If this fails, an earlier fit stays as it was.

        Parameters
        ----------
        X : array, list of rows, data frame, sparse matrix or Dask collection of shape (rows, columns)
            Numbers, text, categories, Booleans, dates and missing values, as they are.
        y : array-like of shape (rows,) or (rows, outputs)
            The labels, or the numbers to predict.
        sample_weight : array-like of shape (rows,), optional
            With `bootstrap`, each row's chance of being drawn. Zero leaves a row out.
        groups : array-like of shape (rows,), optional
            Such as the person of each row. Each tree draws whole groups, so that every out-of-bag figure is
            about new groups.

        Returns
        -------
        self
        """
        earlier = self._result() if self.warm_start and self.__sklearn_is_fitted__() else None
        return self._keep(fit(self._settings(earlier=earlier), X, y, sample_weight, groups))

    def oob_importances(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        together: Any = None,
        n_repeats: int = 1,
        random_state: int | None = 0,
    ) -> "Table[Importance]":
        """Measure how far the trees' out-of-bag loss rises when each column is shuffled.

        Parameters
        ----------
        X, y
            The rows of the fit, in their order. Any others are refused.
        sample_weight, groups : optional
            Those of the fit. Only a forest that has been pickled needs to be given them again.
        together : list of lists of columns, or a dict from a name to each list, optional
            Sets of columns to shuffle as one. Each takes the place of its columns in the table.
        n_repeats : int
            The number of shuffles of each column for each tree.
        random_state : int or None
            The seed of the shuffles.

        Returns
        -------
        A table of `feature`, `importance` and `standard_error`. The loss is the squared error, or for classes
        the Brier score.

        Examples
        --------
        >>> from fasttree import RandomForestRegressor
        >>> X, y = [[row % 2, row % 7] for row in range(70)], [row % 2 for row in range(70)]
        >>> table = RandomForestRegressor(random_state=0).fit(X, y).oob_importances(X, y)
        >>> [(row.feature, round(row.importance, 1)) for row in table]
        [('x0', 0.5), ('x1', 0.0)]
        """
        from .._fitting.forest_importances import oob_importances

        model, settings = self._fitted.model, self._settings()
        options = {"together": together, "n_repeats": n_repeats, "random_state": random_state}
        return oob_importances(settings, model, self._bags, X, y, sample_weight, groups, **options)

    def _settings(self, **changes: Any) -> Any:
        return super()._settings(splitter=self._splitter, **changes)

    def _result(self) -> ForestResult:
        """As much of the last fit as later calls need."""
        tuning = Tuning(self._tuning_rows) if self._tuning_rows else None
        return ForestResult(model=self._fitted.model, bags=self._bags, tuning=tuning)

    def _attributes(self, result: ForestResult) -> dict[str, Any]:
        found, template, tuning = super()._attributes(result), self.estimator, result.tuning
        shared = {name: value for name, value in self._parameters().items() if name in vars(template)}
        vars(template).update(shared, random_state=0, verbose=False)
        if result.model.classes:  # the forest applies these, to its samples and to its votes
            template.class_weight = template.costs = None
        if tuning:
            template.max_features, template.min_samples_split = tuning.choice
            found["max_features_"], found["min_samples_split_"] = tuning.choice
        if result.oob_score is not None:
            found["oob_score_"] = result.oob_score
        if result.out_of_bag:
            name = "oob_decision_function_" if result.model.classes else "oob_prediction_"
            found[name] = in_sklearn_shape(result.model, result.out_of_bag.values)
        private = {"_bags": result.bags, "_tuning_rows": tuning and tuning.rows, "_estimators": None}
        return found | private | {"estimator_": template}

    @property
    def estimator(self) -> Any:
        """An unfitted tree of the forest's kind. `estimator_` also has the forest's parameters."""
        return self._tree_type(splitter=self._splitter)

    @property
    def estimators_(self) -> list[Any]:
        """Each tree as a fitted CART estimator, which predicts positions in `classes_`. It cannot change."""
        model = self._fitted.model
        if self._estimators is None:
            self._estimators = make_members(self.estimator_, model, bags.seeds_of(self._bags))
        return self._estimators

    @property
    def estimators_samples_(self) -> list[NDArray[np.int32]]:
        """The positions of the rows that each tree drew, ascending, each as often as it was drawn."""
        check_is_fitted(self)
        return list(bags.drawn_rows(self._bags))

    @property
    def tuning_table_(self) -> Table[TuningRow]:
        """Each pair of `max_features` and `min_samples_split` that was tried, with its out-of-bag loss."""
        if self._tuning_rows is None:
            raise AttributeError(
                'tuning_table_ comes from a fit with max_features or min_samples_split "oob".'
            )
        return Table(TuningRow(*row) for row in self._tuning_rows)

    def __len__(self) -> int:
        return len(self.estimators_)

    def __bool__(self) -> bool:
        """Or `if model:` would ask an unfitted forest for its length."""
        return True

    def __getitem__(self, index: Any) -> Any:
        return self.estimators_[index]

    def __iter__(self) -> Any:
        return iter(self.estimators_)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return (
            state | {"_estimators": None, "_bags": bags.to_pickle(self._bags)} if "_bags" in state else state
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(migrate_forest(state, own_defaults(type(self))))


class ForestRegressor(Regressor, ForestEstimator):
    """A forest of numbers."""

    def predict_quantiles(self, X: Any, q: Any) -> NDArray[np.float64]:
        """Each row's quantiles, in a column for each of `q`. The fit needs `keep_targets=True`."""
        check_is_fitted(self)
        return self.forest_.predict_quantiles(X, q, n_jobs=self.n_jobs)

    def predict_interval(self, X: Any, coverage: float = 0.9) -> NDArray[np.float64]:
        """The two ends of a range that holds this share of new targets, as calibrated out of bag.

        The fit needs `keep_targets=True` and `bootstrap=True`.
        """
        check_is_fitted(self)
        return self.forest_.predict_interval(X, coverage, n_jobs=self.n_jobs)
