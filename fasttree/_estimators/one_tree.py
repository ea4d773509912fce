"""What the estimators of one tree share: the table of a node's splits, and forcing one."""

from typing import TYPE_CHECKING, Any, Self

from .._fitting import editing
from .._parameters import own_defaults
from ..tree import Tree
from .base import Estimator
from .released import migrate_tree

if TYPE_CHECKING:
    from .._explain.split_table import SplitRow
    from .._table import Table

_NOT_OF_SEARCH = ("cv", "random_state", "n_jobs", "categorical_features")


class TreeEstimator(Estimator):
    _kept_in = "tree_"

    tree_: Tree
    _fitted_parameters: dict[str, Any]  # which `set_params` leaves as they were
    _declared_classes: int

    def _attributes(self, result: Any) -> dict[str, Any]:
        parameters = self._parameters()
        for name in _NOT_OF_SEARCH:
            parameters.pop(name, None)
        return super()._attributes(result) | {
            "_fitted_parameters": parameters,
            "_declared_classes": result.declared_classes,
        }

    def get_depth(self) -> int:
        """The number of tests on the tree's longest path."""
        return self._fitted.depth

    def get_n_leaves(self) -> int:
        """The number of the tree's leaves."""
        return self._fitted.n_leaves

    def split_table(
        self, X: Any, y: Any, node: int = 0, every_cut: bool = False, *, sample_weight: Any = None
    ) -> "Table[SplitRow]":
        """Show the splits that a node weighs, and why one of them wins.

        Parameters
        ----------
        X, y
            The rows to score, usually those of the fit. Only the ones that reach the node count.
        node : int, default=0
            The node's number in preorder, as in `tree_.nodes`.
        every_cut : bool, default=False
            Whether to give a row for each candidate cut or level, not just each column's best.
        sample_weight : array-like of shape (rows,), optional
            The weights of the fit, if it had any.

        Returns
        -------
        sequence of rows
            Each has `feature`, `test`, `threshold`, `impurity`, `gain`, `split_info`, `gain_ratio`,
            `branches`, `chosen` and `reason`.

        Examples
        --------
        >>> from fasttree import ID3Classifier
        >>> X, y = [["sun", 1], ["sun", 3], ["rain", 2], ["rain", 4]], ["go", "go", "stay", "stay"]
        >>> table = ID3Classifier().fit(X, y).split_table(X, y)
        >>> [(row.feature, round(row.gain, 3), row.chosen) for row in table]
        [('x0', 1.0, True), ('x1', 0.311, False)]
        """
        model = self._fitted.model
        settings = self._settings(**self._fitted_parameters)
        return editing.split_table(
            settings, model, X, y, node, every_cut, sample_weight, declared_classes=self._declared_classes
        )

    def with_split(
        self, X: Any, y: Any, node: int, column: Any, at: Any = None, *, sample_weight: Any = None
    ) -> Self:
        """Return a new fitted estimator in which a node tests a column of your choice.

        What lies below the node is grown and pruned again, under the parameters of the fit. A node that has
        that test already is left as it is.

        Parameters
        ----------
        X, y
            The rows of the fit. Given others, every node takes its figures from them.
        node : int
            The node's number, as `print(tree_)` shows it.
        column : str or int
            A name or a position.
        at : number, date, level or collection of levels, optional
            The greatest value of the first branch, or the levels of one branch. By default, the column's
            best split.
        sample_weight : array-like of shape (rows,), optional
            The weights of the fit, if it had any.

        Examples
        --------
        >>> from fasttree import CARTClassifier
        >>> X, y = [[12], [17], [26], [41]], ["no", "no", "yes", "yes"]
        >>> CARTClassifier().fit(X, y).with_split(X, y, 0, "x0", at=18).predict([[19]]).tolist()
        ['yes']
        """
        model = self._fitted.model
        settings = self._settings(**self._fitted_parameters)
        found = {"alpha": vars(self).get("ccp_alpha_", 0.0), "declared_classes": self._declared_classes}
        model = editing.with_split(settings, model, X, y, node, column, at, sample_weight, **found)
        edited = object.__new__(type(self))
        edited.__dict__.update(vars(self))
        edited._forget_fit()  # with what cross-validation found, which describes another tree
        edited.__dict__.update({name: value for name, value in vars(self).items() if name.endswith("_")})
        edited.tree_ = Tree(model)
        return edited

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(migrate_tree(state, own_defaults(type(self))))
