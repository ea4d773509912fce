"""C4.5: the best gain ratio among the columns of at least average gain, and pessimistic pruning."""

from typing import Any

from ._estimators.base import Classifier
from ._estimators.one_tree import TreeEstimator
from ._fitting.c45 import C45Settings


class C45Classifier(Classifier, TreeEstimator):
    """A C4.5 tree of classes.

    A category gets a branch for each level, and a number is cut in two. Among the columns of at least average
    gain, the highest gain ratio wins. A row with a missing value enters every branch, by its share of known
    weight. Weights are case counts; if their mean is below 1, they are first scaled up to it.

    Parameters
    ----------
    variant : {"release8", "textbook"}, default="release8"
        "release8" matches Weka's J48. "textbook" uses plain gains, midpoints and the plain average, with no
        penalty on cuts, no `min_cases` and no collapsing.
    min_cases : float, default=2
        The weight that at least two branches of a split must hold.
    prune : bool, default=True
        Whether to prune by the pessimistic estimate of each subtree's errors.
    confidence : float, default=0.25
        The confidence factor of that estimate, up to 0.5. A lower one prunes more.
    subtree_raising : bool, default=True
        Whether pruning may put a node's heaviest branch in its place.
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
    >>> from fasttree import C45Classifier
    >>> model = C45Classifier().fit([["sunny"]] * 3 + [["rainy"]] * 5, ["go"] * 3 + ["stay"] * 5)
    >>> model.predict_proba([["sunny"], [None]]).tolist()
    [[1.0, 0.0], [0.375, 0.625]]
    """

    criterion = "entropy"  # no parameter; scikit-learn's export_graphviz reads it
    _settings_type = C45Settings

    def __init__(
        self,
        *,
        variant: str = "release8",
        min_cases: float = 2,
        prune: bool = True,
        confidence: float = 0.25,
        subtree_raising: bool = True,
        max_depth: int | None = None,
        categorical_features: Any = "auto",
        class_weight: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self._store(locals())
