"""Random forests and extra trees, with scikit-learn's parameters. Each tree is an exact CART tree."""

from typing import Any

from ._estimators.base import Classifier
from ._estimators.forest import ForestEstimator, ForestRegressor
from .cart import CARTClassifier, CARTRegressor


class RandomForestClassifier(Classifier, ForestEstimator):
    """A random forest of classes, which takes the place of scikit-learn's.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    max_features : int, float, "sqrt", "log2", "oob" or None, default="sqrt"
        How many columns each node draws at random. "oob" chooses the number out of bag.
    min_samples_split : int, float or "oob", default=2
        The fewest rows that a node needs to split, or their fraction. "oob" chooses the number out of bag.
    bootstrap : bool, default=True
        Whether each tree draws its rows with replacement. Sample and class weights are then the rows'
        chances. Otherwise each tree takes all the rows, with their weights.
    max_samples : int or float, optional
        The draws for each tree, or their fraction of the total weight; by default, as many as there are rows.
    oob_score : bool or callable, default=False
        Whether to score each row by the trees that did not draw it: by accuracy, or by a function of
        `(y_true, y_pred)`, which gets each class as its position in `classes_`.
    warm_start : bool, default=False
        Whether `fit` keeps the trees that there are, and adds to them up to `n_estimators`.
    class_weight : dict, list of dicts, "balanced" or "balanced_subsample", optional
        A factor on the weights of each class's rows. The last balances each tree's sample once it is drawn.
    costs : dict, optional
        The cost of each `(actual, predicted)` pair; other errors cost 1. `predict` takes the class of least
        expected cost. The trees and the probabilities do not change.
    random_state : int or RandomState, optional
        Seeds the trees. One seed gives one forest, on any number of threads.
    n_jobs : int, optional
        The number of threads; by default, every available core.
    ccp_alpha : float, default=0.0
        The price of a leaf, by which each tree is pruned.
    **parameters
        All others are those of `CARTClassifier`.

    Attributes
    ----------
    forest_ : Forest
        The fitted forest, to explain, save or export.
    estimators_ : list of CARTClassifier
        Its trees, which predict positions in `classes_`. The list cannot be changed.
    estimators_samples_ : list of ndarray
        The rows that each tree drew.
    classes_ : ndarray, or a list of them with several outputs
        The labels, sorted.
    feature_importances_ : ndarray
        The mean of the trees' importances.
    oob_score_, oob_decision_function_
        With `oob_score`: the score, and each row's probabilities.
    max_features_, min_samples_split_, tuning_table_
        If either parameter is "oob": the numbers chosen, and the out-of-bag loss of each pair that was tried.

    Examples
    --------
    >>> from fasttree import RandomForestClassifier
    >>> X, y = [["red"], ["green"], ["blue"]] * 10, ["stop", "go", "stop"] * 10
    >>> model = RandomForestClassifier(oob_score=True, random_state=0).fit(X, y)
    >>> model.predict([["blue"]]).tolist(), model.oob_score_
    (['stop'], 1.0)
    """

    _tree_type, _splitter = CARTClassifier, "best"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float | str = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: Any = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
        class_weight: Any = None,
        costs: Any = None,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = "auto",
        categorical_split: str = "auto",
    ) -> None:
        self._store(locals())


class RandomForestRegressor(ForestRegressor):
    """A random forest of numbers, which takes the place of scikit-learn's.

    It has the parameters and attributes of `RandomForestClassifier`, without those of classes. `criterion` is
    `CARTRegressor`'s, and `max_features` is 1.0 by default: every column. `oob_score` gives R², and each
    row's `oob_prediction_`. With `keep_targets=True` the model and its files keep the training targets, for
    `predict_quantiles` and `predict_interval`.

    Examples
    --------
    >>> from fasttree import RandomForestRegressor
    >>> RandomForestRegressor(random_state=0).fit([[0], [1]] * 20, [2, 10] * 20).predict([[1]]).tolist()
    [10.0]
    """

    _tree_type, _splitter = CARTRegressor, "best"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float | str = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: Any = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = "auto",
        categorical_split: str = "auto",
        keep_targets: bool = False,
    ) -> None:
        self._store(locals())


class ExtraTreesClassifier(Classifier, ForestEstimator):
    """Extremely randomised trees of classes, which take the place of scikit-learn's.

    Each drawn column offers one random cut. The parameters and attributes are those of
    `RandomForestClassifier`, but `bootstrap` is False by default.

    Examples
    --------
    >>> from fasttree import ExtraTreesClassifier
    >>> ExtraTreesClassifier().fit([[1], [2], [8]], ["low", "low", "high"]).predict([[9]]).tolist()
    ['high']
    """

    _tree_type, _splitter = CARTClassifier, "random"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float | str = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = False,
        oob_score: Any = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
        class_weight: Any = None,
        costs: Any = None,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = "auto",
        categorical_split: str = "auto",
    ) -> None:
        self._store(locals())


class ExtraTreesRegressor(ForestRegressor):
    """Extremely randomised trees of numbers, which take the place of scikit-learn's.

    Each drawn column offers one random cut. The parameters and attributes are those of
    `RandomForestRegressor`, but `bootstrap` is False by default.

    Examples
    --------
    >>> from fasttree import ExtraTreesRegressor
    >>> ExtraTreesRegressor().fit([[1], [2], [8]], [3, 4, 20]).predict([[9]]).tolist()
    [20.0]
    """

    _tree_type, _splitter = CARTRegressor, "random"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float | str = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = False,
        oob_score: Any = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = "auto",
        categorical_split: str = "auto",
        keep_targets: bool = False,
    ) -> None:
        self._store(locals())
