"""CART: two-way splits, with scikit-learn's parameters and rpart's surrogates and pruning."""

from typing import Any

from ._estimators.base import Classifier, Regressor
from ._estimators.cart import CARTEstimator


class CARTClassifier(Classifier, CARTEstimator):
    """A CART tree of classes, which takes the place of scikit-learn's `DecisionTreeClassifier`.

    Parameters
    ----------
    criterion : {"gini", "entropy", "log_loss"}, default="gini"
        The impurity that splits reduce. The last two are the same.
    splitter : {"best", "random"}, default="best"
        Whether each column offers its best cut, or a random one.
    min_samples_split : int or float, default=2
        The fewest rows that a node needs to split, or their fraction of all rows.
    min_samples_leaf : int or float, default=1
        The fewest rows in a leaf, or their fraction of all rows.
    min_weight_fraction_leaf : float, default=0.0
        The least share of all the weight in a leaf.
    max_features : int, float, "sqrt" or "log2", optional
        How many columns each node draws at random; by default it weighs them all.
    random_state : int or RandomState, optional
        Seeds `max_features`, `splitter="random"` and the folds of `cv`. Nothing else is random.
    max_leaf_nodes : int, optional
        Grow the best splits first, up to this many leaves.
    min_impurity_decrease : float, default=0.0
        The least fall in impurity that a split must bring, times its node's share of all the weight.
    ccp_alpha : float or "cv", default=0.0
        The price of a leaf in cost-complexity pruning. 0 prunes nothing, and "cv" cross-validates it.
    ccp_risk : {"impurity", "error"}, default="impurity"
        The cost that pruning weighs against leaves. In regression the two are the same.
    cv : int or splitter, default=10
        The folds of `ccp_alpha="cv"`.
    cv_se : float, default=1.0
        `ccp_alpha="cv"` takes the smallest tree within this many standard errors of the best.
    monotonic_cst : dict or array-like of -1, 0 or 1, optional
        For each column, by name or in order, whether the prediction (with two classes, the second's
        probability) must fall or rise with it.
    categorical_split : {"auto", "subset", "one_vs_rest"}, default="auto"
        Whether a category parts into any two sets of levels, or into one level and the rest. "auto" is
        "subset", but scores a column of over 12 levels by the gain to expect on new rows.
    missing : {"learn", "surrogate"}, default="learn"
        Whether missing values take the side that scores better, or follow surrogates as in rpart.
    class_weight : dict, list of dicts or "balanced", optional
        A factor on the weights of each class's rows. "balanced" gives every class the same total.
    costs : dict, optional
        The cost of each `(actual, predicted)` pair; other errors cost 1. The tree grows as rpart's does with
        a loss matrix, and predicts the class of least expected cost. Probabilities stay the observed shares.
    max_depth : int, optional
        The most tests on any path.
    categorical_features : "auto" or list, default="auto"
        Text, Boolean and categorical columns are always categories. This lists further ones, by name, by
        position or as a mask.
    n_jobs : int, optional
        The number of threads; by default, every available core. It never changes the tree.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    tree_ : Tree
        The fitted tree, to print, explain, draw, save or export.
    classes_ : ndarray, or a list of them with several outputs
        The labels, sorted.
    feature_importances_ : ndarray
        Each column's share of the fall in impurity.
    ccp_alpha_ : float
        The alpha that pruned the tree.
    pruning_table_ : sequence of rows
        With `ccp_alpha="cv"`: each alpha's leaves, training loss, held-out loss and its standard error.

    Examples
    --------
    >>> from fasttree import CARTClassifier
    >>> model = CARTClassifier().fit([["red"], ["green"], ["blue"]], ["stop", "go", "stop"])
    >>> model.get_n_leaves(), model.predict([["blue"]]).tolist()
    (2, ['stop'])
    """

    def __init__(
        self,
        *,
        criterion: str = "gini",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        random_state: Any = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float | str = 0.0,
        ccp_risk: str = "impurity",
        cv: Any = 10,
        cv_se: float = 1.0,
        monotonic_cst: Any = None,
        categorical_split: str = "auto",
        missing: str = "learn",
        categorical_features: Any = "auto",
        class_weight: Any = None,
        costs: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self._store(locals())


class CARTRegressor(Regressor, CARTEstimator):
    """A CART tree of numbers, which takes the place of scikit-learn's `DecisionTreeRegressor`.

    Parameters
    ----------
    criterion : {"squared_error", "absolute_error", "poisson"}, default="squared_error"
        The loss that splits reduce. A leaf predicts its mean, or under absolute error its median.
    **parameters
        All others are those of `CARTClassifier`, without `class_weight` and `costs`.

    Attributes
    ----------
    tree_ : Tree
        The fitted tree, to print, explain, draw, save or export.
    feature_importances_ : ndarray
        Each column's share of the fall in impurity.
    ccp_alpha_ : float
        The alpha that pruned the tree.
    pruning_table_ : sequence of rows
        With `ccp_alpha="cv"`: each alpha's leaves, training loss, held-out loss and its standard error.

    Examples
    --------
    >>> from fasttree import CARTRegressor
    >>> model = CARTRegressor(max_depth=1).fit([[0], [1], [2], [3]], [0, 1, 10, 11])
    >>> model.predict([[0.2], [7]]).tolist()
    [0.5, 10.5]
    """

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        random_state: Any = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float | str = 0.0,
        ccp_risk: str = "impurity",
        cv: Any = 10,
        cv_se: float = 1.0,
        monotonic_cst: Any = None,
        categorical_split: str = "auto",
        missing: str = "learn",
        categorical_features: Any = "auto",
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self._store(locals())
