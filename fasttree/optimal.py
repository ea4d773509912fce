"""The tree of least training loss among all those of a size, with proof."""

import warnings
from typing import Any, Self

from sklearn.exceptions import DataConversionWarning

from ._estimators.base import Classifier, Regressor
from ._estimators.one_tree import TreeEstimator
from ._fitting.optimal import OptimalSettings

_FINDINGS = ("is_optimal", "loss", "lower_bound")


class _OptimalTree(TreeEstimator):
    _settings_type = OptimalSettings

    is_optimal_: bool
    loss_: float
    lower_bound_: float

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Any = None) -> Self:
        if getattr(y, "shape", ())[1:] == (1,):  # in the words that scikit-learn asks of one output
            message = "A column-vector y was passed when a 1d array was expected. Pass y as one dimension."
            warnings.warn(message, DataConversionWarning, stacklevel=3)
        return super()._fit(X, y, sample_weight, groups)

    def _attributes(self, result: Any) -> dict[str, Any]:
        return super()._attributes(result) | {f"{name}_": getattr(result, name) for name in _FINDINGS}

    def with_split(
        self, X: Any, y: Any, node: int, column: Any, at: Any = None, *, sample_weight: Any = None
    ) -> Self:
        """Return a new fitted estimator in which a node tests a column of your choice.

        The arguments are those of `CARTClassifier.with_split`, and CART grows what lies below the node.
        So the result has no `is_optimal_`, `loss_` or `lower_bound_`.
        """
        edited = super().with_split(X, y, node, column, at, sample_weight=sample_weight)
        for name in _FINDINGS:
            edited.__dict__.pop(f"{name}_", None)
        return edited

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = False
        return tags


class OptimalTreeClassifier(Classifier, _OptimalTree):
    """The tree of classes with the least training loss of its size. Of equal losses, the fewest leaves win.

    Parameters
    ----------
    criterion : {"error", "gini"}, default="error"
        The loss: the share of the weight that is predicted wrongly, or the leaves' mean Gini impurity.
        Choose "gini" for probabilities, or where one class is rare.
    max_depth : int, default=3
        The most tests on any path, from 1 to 8.
    max_leaf_nodes : int, optional
        The most leaves.
    min_samples_leaf : int or float, default=1
        The fewest rows in a leaf, or their fraction of all rows.
    min_weight_fraction_leaf : float, default=0.0
        The least share of all the weight in a leaf.
    time_limit : float or None, default=60
        The seconds after which the search returns its best tree so far, with a warning.
    categorical_features : "auto" or list, default="auto"
        Text, Boolean and categorical columns are always categories. This lists further ones, by name, by
        position or as a mask.
    class_weight : dict or "balanced", optional
        A factor on the weights of each class's rows. "balanced" gives every class the same total.
    costs : dict, optional
        The cost of each `(actual, predicted)` pair; other errors cost 1. "error" is then the mean cost, and
        "gini" weighs the classes as CART does. A leaf predicts the class of least expected cost.
    n_jobs : int, optional
        The number of threads; by default, every available core. It never changes a tree that is proved.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    tree_ : Tree
        The fitted tree, to print, explain, draw, save or export.
    is_optimal_ : bool
        Whether it is proved the best.
    loss_ : float
        Its training loss, which is never above that of CART's tree of the same size.
    lower_bound_ : float
        A loss that no tree of that size can beat.
    classes_ : ndarray
        The labels, sorted.
    feature_importances_ : ndarray
        Each column's share of the fall in Gini impurity.

    Examples
    --------
    >>> from fasttree import OptimalTreeClassifier
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["same", "differ", "differ", "same"]
    >>> model = OptimalTreeClassifier(max_depth=2).fit(X, y)
    >>> model.is_optimal_, model.loss_, model.get_n_leaves()
    (True, 0.0, 4)
    """

    def __init__(
        self,
        *,
        criterion: str = "error",
        max_depth: int = 3,
        max_leaf_nodes: int | None = None,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        time_limit: float | None = 60,
        categorical_features: Any = "auto",
        class_weight: Any = None,
        costs: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self._store(locals())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = False
        return tags


class OptimalTreeRegressor(Regressor, _OptimalTree):
    """The tree of numbers with the least squared error of its size. Of equal losses, the fewest leaves win.

    Parameters
    ----------
    criterion : {"squared_error"}, default="squared_error"
        The loss. A leaf predicts its mean.
    **parameters
        All others are those of `OptimalTreeClassifier`, without `class_weight` and `costs`.

    Attributes
    ----------
    tree_ : Tree
        The fitted tree, to print, explain, draw, save or export.
    is_optimal_ : bool
        Whether it is proved the best.
    loss_ : float
        Its mean squared error on the training rows, which is never above that of CART's tree of its size.
    lower_bound_ : float
        A loss that no tree of that size can beat.
    feature_importances_ : ndarray
        Each column's share of the fall in squared error.

    Examples
    --------
    >>> from fasttree import OptimalTreeRegressor
    >>> model = OptimalTreeRegressor(max_leaf_nodes=2).fit([[0], [1], [2], [3]], [0, 1, 10, 11])
    >>> model.predict([[0.2], [7]]).tolist(), model.loss_
    ([0.5, 10.5], 0.25)
    """

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        max_depth: int = 3,
        max_leaf_nodes: int | None = None,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        time_limit: float | None = 60,
        categorical_features: Any = "auto",
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self._store(locals())
