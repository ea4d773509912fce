"""The fitted tree, and the fitted forest."""

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._data.tables import is_dask
from ._fitted import Fitted
from ._model.model import Model
from ._parameters import is_whole
from ._sklearn.arrays import TreeArrays

if TYPE_CHECKING:
    from ._explain.explanation import Explanation
    from ._explain.node_table import Node
    from ._inspect.quantiles import Quantiles
    from ._table import Table


class Tree(Fitted, TreeArrays):
    """A fitted decision tree: the `tree_` of an estimator, or what `fasttree.load` returns.

    It never changes, and many threads can use it at once. Nodes are numbered in preorder, the root 0.

    Examples
    --------
    >>> from fasttree import CARTClassifier
    >>> tree = CARTClassifier().fit([[1], [2], [8], [9]], ["low", "low", "high", "high"]).tree_
    >>> tree.n_leaves, tree.depth
    (2, 1)
    >>> tree.predict([[3], [7]]).tolist()
    ['low', 'high']
    >>> tree.predict_one({"x0": 3})
    'low'
    >>> tree.prune(n_leaves=1).predict_proba([[3]])
    array([[0.5, 0.5]])
    """

    def __repr__(self) -> str:
        task = "classification" if self.model.classes else "regression"
        return f"<Tree for {task}: n_leaves={self.n_leaves}, depth={self.depth}>"

    @cached_property
    def nodes(self) -> "Table[Node]":
        """A table with a row for each node, in preorder."""
        from ._explain.node_table import node_table

        return node_table(self.model)

    def __str__(self) -> str:
        from ._explain.text import to_text

        return to_text(self.model)

    def rules(
        self, X: Any = None, y: Any = None, sample_weight: Any = None, *, positive: Any = None
    ) -> "Table[Any]":
        """List a rule for each leaf, and one for "any other level" at each multiway node.

        Parameters
        ----------
        X, y : optional
            Rows to measure the rules on, instead of the training rows.
        sample_weight : array-like of shape (rows,), optional
            The weights of those rows.
        positive : label, optional
            A class whose `events`, `rate` and `lift` to give, in place of the predicted one's, with a 95%
            interval for the rate, from `low` to `high`. The highest rate comes first.

        Returns
        -------
        A table of `node`, `condition`, `prediction`, `rows` and `support`, and then `confidence` and `lift`,
        or in regression `mean` and `spread`. A tree records no spread under "poisson" or "absolute_error",
        and no mean under the latter: without X and y, these are NaN and are not printed. Where the rows
        have weights, the fields by weight follow, as `weighted_support` and so on.

        Examples
        --------
        >>> from fasttree import CARTClassifier
        >>> CARTClassifier().fit([[10], [30], [40], [50]], ["no", "yes", "no", "no"]).tree_.rules()
        node  condition      prediction  rows  support  confidence   lift
           2  x0 <= 20       no             1     0.25           1  1.333
           3  20 < x0 <= 35  yes            1     0.25           1  4
           4  x0 > 35        no             2     0.5            1  1.333
        """
        from ._explain.rules import rules

        return rules(self._of_one_output("rules"), X, y, sample_weight, positive)

    def explain(self, row: Any) -> "Explanation":
        """Tell which tests a row met, and why it got its prediction.

        Parameters
        ----------
        row : dict, pandas row, frame of one row or sequence of values

        Returns
        -------
        A table of steps that prints as sentences, and has the row's `prediction` and `probabilities`.

        Examples
        --------
        >>> from fasttree import CARTClassifier
        >>> CARTClassifier().fit([[1], [2], [8], [9]], ["low", "low", "high", "high"]).tree_.explain([3])
        Predicted low (low 100%), because:
          [1] x0 <= 5 (it is 3) → low (100% of 2 rows)
        """
        from ._explain.explanation import explain

        return explain(self.model, row)

    # Draw

    def to_svg(self, max_depth: int | None = None, *, positive: Any = None, title: str | None = None) -> str:
        """Draw the tree as SVG text.

        Parameters
        ----------
        max_depth : int, optional
            By default, as deep as fits a page.
        positive : label, optional
            A class whose rate each node shows, with its lift at the leaves.
        title : str, optional
            A heading.
        """
        from ._draw.svg import to_svg

        return to_svg(self.model, max_depth, positive, title)

    def to_png(
        self, max_depth: int | None = None, *, positive: Any = None, title: str | None = None
    ) -> bytes:
        """Draw the picture of `to_svg` as a PNG file's bytes, at twice its size. It needs the `png` extra."""
        from ._draw.png import to_png

        return to_png(self.model, max_depth, positive, title)

    def to_html(
        self,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        *,
        positive: Any = None,
        title: str | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> str:
        """Write one offline page: the picture, branches that fold, the importances and the rules.

        Given held-out rows, write the page of `Forest.to_html` instead, with the picture. `positive` and
        `title` are those of `to_svg`.
        """
        from ._draw.page import to_html

        if X is None and y is None and sample_weight is None:
            return to_html(self._of_one_output("to_html"), positive, title)
        return self._review_page((X, y, sample_weight), positive, title, n_jobs, verbose)

    def to_dot(self) -> str:
        """Describe the whole tree in Graphviz's DOT language."""
        from ._draw.dot import to_dot

        return to_dot(self.model)

    def _repr_svg_(self) -> str:
        return self.to_svg()

    # Edit

    def prune(
        self,
        *,
        n_leaves: int | None = None,
        validation: tuple[Any, ...] | None = None,
        nodes: Iterable[int] | None = None,
    ) -> "Tree":
        """Return a smaller tree. Give one of the three parameters.

        Parameters
        ----------
        n_leaves : int, optional
            Take the largest tree with at most so many leaves on the weakest-link impurity path.
        validation : (X, y) or (X, y, sample_weight), optional
            Rows that the tree was not fitted on. From the leaves up, each node becomes a leaf unless that
            would raise their errors or the cost of those, or in regression their loss under the tree's
            criterion. The rows get the class weights of the fit.
        nodes : collection of int, optional
            The nodes to make leaves of, by the numbers that `print` shows.
        """
        from ._prune.collapse import collapse
        from ._prune.path import prune_to
        from ._prune.validation import prune_by_validation

        if sum(given is not None for given in (n_leaves, validation, nodes)) != 1:
            raise TypeError("Give prune() either n_leaves, validation=(X, y) or nodes.")
        if nodes is not None:
            collapsed = np.zeros(len(self.model.nodes), np.bool_)
            for node in nodes if isinstance(nodes, Iterable) else [nodes]:
                self.model.check_node(node)
                collapsed[node] = True
            pruned = collapse(self.model.nodes, collapsed)
        elif n_leaves is not None:
            if not is_whole(n_leaves) or n_leaves < 1:
                raise ValueError(f"n_leaves must be a whole number, at least 1, not {n_leaves!r}.")
            pruned = prune_to(self.model, int(n_leaves))
        else:
            if not isinstance(validation, tuple | list) or len(validation) not in (2, 3):
                raise TypeError("validation must be a pair, validation=(X, y), or (X, y, sample_weight).")
            pruned = prune_by_validation(self.model, *validation)
        return Tree(self.model.with_nodes(pruned))

    def refit(self, X: Any, y: Any, sample_weight: Any = None) -> "Tree":
        """Return a tree with the same tests, and every node's figures taken from these rows.

        The class weights, costs and monotonic constraints of the fit still hold. A branch that no row reaches
        takes its parent's prediction.

        Examples
        --------
        >>> from fasttree import CARTRegressor
        >>> tree = CARTRegressor().fit([[1], [9]], [10, 20]).tree_
        >>> tree.refit([[2], [3], [8]], [11, 13, 30]).predict([[1], [9]]).tolist()
        [12.0, 30.0]
        """
        from ._prune.refit import refit

        return Tree(refit(self.model, X, y, sample_weight))


class Forest(Fitted):
    """A fitted forest: the `forest_` of a forest estimator, or what `fasttree.load` returns.

    It predicts the mean of its trees' values or probabilities. It never changes, and many threads can use it
    at once.

    Examples
    --------
    >>> from fasttree import ExtraTreesClassifier
    >>> X, y = [[1], [2], [8], [9]], ["low", "low", "high", "high"]
    >>> forest = ExtraTreesClassifier(10, random_state=0).fit(X, y).forest_
    >>> len(forest.trees), forest.predict_one({"x0": 9})
    (10, 'high')
    """

    @cached_property
    def trees(self) -> tuple[Tree, ...]:
        """Each tree, to print, explain or draw."""
        return tuple(map(Tree, self.model.members))

    def __repr__(self) -> str:
        task = "classification" if self.model.classes else "regression"
        return f"<Forest for {task}: n_trees={len(self.model.trees)}, n_leaves={self.n_leaves}>"

    def predict_quantiles(self, X: Any, q: Any, *, n_jobs: int | None = None) -> NDArray[np.float64]:
        """Predict quantiles of each row's target. The forest must have been fitted with `keep_targets=True`.

        Parameters
        ----------
        X : as in `predict`, or one row as a dict or a pandas row
        q : number from 0 to 1, or list of them
        n_jobs : int, optional
            As in `predict`.

        Returns
        -------
        ndarray of shape (rows, quantiles)
            A lone number for `q`, or one row for X, leaves its dimension out. Each is a training target.

        Examples
        --------
        >>> from fasttree import ExtraTreesRegressor
        >>> X, y = [[0], [0], [0], [1], [1], [1]], [1, 2, 3, 10, 20, 30]
        >>> forest = ExtraTreesRegressor(10, keep_targets=True).fit(X, y).forest_
        >>> forest.predict_quantiles([[0], [1]], [0.1, 0.5]).tolist()
        [[1.0, 2.0], [10.0, 20.0]]
        """
        from ._inspect.quantiles import quantiles_at

        return self._predict_range(quantiles_at(self.model, q), X, n_jobs)

    def predict_interval(
        self, X: Any, coverage: float = 0.9, *, n_jobs: int | None = None
    ) -> NDArray[np.float64]:
        """Predict a range for each row's target. The forest needs `keep_targets=True` and `bootstrap=True`.

        Parameters
        ----------
        X, n_jobs
            As in `predict_quantiles`.
        coverage : number between 0 and 1
            The share of new rows whose targets should lie in their ranges. It is calibrated out of bag.

        Returns
        -------
        ndarray of shape (rows, 2), or (2,) for one row
            The lower and the upper end, both included.
        """
        from ._inspect.quantiles import interval_of

        return self._predict_range(interval_of(self.model, coverage), X, n_jobs)

    def to_html(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        positive: Any = None,
        title: str | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> str:
        """Write one offline page: the score, the importances, and the dependence on each leading column.

        Parameters
        ----------
        X, y
            Rows that the forest was not fitted on.
        positive : label, optional
            The class whose probability to plot. By default the rarer of two, or the eight commonest of more.
        title : str, optional
            A heading.
        sample_weight, n_jobs, verbose
            As in `permutation_importances`.
        """
        return self._review_page((X, y, sample_weight), positive, title, n_jobs, verbose)

    def _predict_range(self, quantiles: "Quantiles", X: Any, n_jobs: int | None) -> NDArray[np.float64]:
        if is_dask(X):
            return self._lazily(quantiles, X)
        if isinstance(X, Mapping) or (hasattr(X, "keys") and np.ndim(X) == 1):
            return quantiles(self.model, self._predictions.encode_one(X))[0]
        return quantiles(self.model, self._predictions.encode(X), n_jobs)


def face_of(model: Model) -> Tree | Forest:
    return Forest(model) if model.is_forest else Tree(model)


def load(path: str | os.PathLike[str]) -> Tree | Forest:
    """Read a tree or a forest that `save` wrote.

    The file is data: loading runs no code from it, checks all of it, and does not import scikit-learn.

    Parameters
    ----------
    path : str or path
        An `.npz` file, or a JSON file of at most 4 GiB, from this release or an earlier one.

    Returns
    -------
    Tree or Forest

    Raises
    ------
    ValueError
        If the file is damaged, too large, or of a newer format.

    Examples
    --------
    >>> import tempfile
    >>> import fasttree
    >>> model = fasttree.CARTClassifier().fit([[1], [2], [8], [9]], ["low", "low", "high", "high"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     model.tree_.save(f"{folder}/model.json")
    ...     tree = fasttree.load(f"{folder}/model.json")
    >>> tree.predict_one({"x0": 7})
    'high'
    """
    from ._storage import model_file

    return face_of(model_file.load(path))
