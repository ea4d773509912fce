"""ID3: a branch for each level, and the split of highest gain."""

from typing import Any

from ._estimators.base import Classifier, Regressor
from ._estimators.one_tree import TreeEstimator
from ._fitting.id3 import ID3Settings


class ID3Classifier(Classifier, TreeEstimator):
    """An ID3 tree of classes.

    A category gets a branch for each level, and a number is cut in two at a midpoint. The split of highest
    gain wins. A row with a missing value enters every branch, in proportion to the known weight.

    Parameters
    ----------
    criterion : {"entropy", "gini"}, default="entropy"
        The impurity that splits reduce.
    min_samples_split : int or float, default=2
        The fewest rows that a node needs to split, or their fraction of all rows.
    min_gain : float, default=0.0
        The least fall in impurity that a split must bring at its node.
    class_weight : dict, list of dicts or "balanced", optional
        A factor on the weights of each class's rows. "balanced" gives every class the same total.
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

    Examples
    --------
    >>> from fasttree import ID3Classifier
    >>> X = [["sunny", 30], ["sunny", 18], ["cloudy", 25], ["rainy", 20]]
    >>> model = ID3Classifier().fit(X, ["beach", "hike", "hike", "museum"])
    >>> model.predict([["sunny", 28], ["rainy", 28]]).tolist()
    ['beach', 'museum']
    """

    _settings_type = ID3Settings

    def __init__(
        self,
        *,
        criterion: str = "entropy",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_gain: float = 0.0,
        categorical_features: Any = "auto",
        class_weight: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self._store(locals())


class ID3Regressor(Regressor, TreeEstimator):
    """An ID3 tree of numbers.

    It splits as `ID3Classifier` does, by the highest fall in weighted standard deviation. A leaf predicts the
    mean of its rows.

    Parameters
    ----------
    criterion : {"std", "squared_error"}, default="std"
        The impurity that splits reduce: the standard deviation, or the variance.
    min_samples_split : int or float, default=2
        The fewest rows that a node needs to split, or their fraction of all rows.
    min_gain : float, default=0.0
        The least fall in impurity that a split must bring at its node.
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
    feature_importances_ : ndarray
        Each column's share of the fall in impurity.

    Examples
    --------
    >>> from fasttree import ID3Regressor
    >>> model = ID3Regressor().fit([["sunny"], ["sunny"], ["rainy"]], [40, 50, 10])
    >>> model.predict([["sunny"], ["rainy"]]).tolist()
    [45.0, 10.0]
    """

    _settings_type = ID3Settings

    def __init__(
        self,
        *,
        criterion: str = "std",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_gain: float = 0.0,
        categorical_features: Any = "auto",
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self._store(locals())
