"""The arrays that scikit-learn documents on `tree_`. This file does not import scikit-learn."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._model.model import Model
from .cuts import LEAF, Cuts, categorical_mask, check_missing_values, check_tests, cuts_of


class TreeArrays:
    """A read-only view of one tree, with an entry for each node. Each array is made on first use."""

    def __init__(self, model: Model) -> None:
        self.model = model

    # Sizes

    @property
    def node_count(self) -> int:
        """The number of nodes."""
        return len(self.model.nodes)

    capacity = node_count

    @cached_property
    def max_depth(self) -> int:
        """The number of tests on the longest path."""
        return self.model.depth

    @property
    def n_features(self) -> int:
        """The number of input columns."""
        return len(self.model.schema.columns)

    @property
    def n_outputs(self) -> int:
        """The number of targets."""
        return self.model.n_outputs

    @cached_property
    def n_classes(self) -> NDArray[np.intp]:
        """The number of classes of each output; 1 in regression."""
        return _read_only(np.array(list(map(len, self.model.classes)) or [1] * self.n_outputs, np.intp))

    @property
    def max_n_classes(self) -> int:
        """The largest of `n_classes`."""
        return int(self.n_classes.max())

    # What any tree has

    @cached_property
    def value(self) -> NDArray[np.float64]:
        """Class shares, or the prediction in regression, of shape (nodes, outputs, `max_n_classes`)."""
        dense = self.model.node_values.dense(np.arange(self.node_count))
        is_class = np.arange(self.max_n_classes) < self.n_classes[:, None]
        if is_class.all():
            return _read_only(dense.reshape(-1, *is_class.shape))
        padded = np.zeros((self.node_count, *is_class.shape))
        padded[:, is_class] = dense
        return _read_only(padded)

    @cached_property
    def impurity(self) -> NDArray[np.float64]:
        """Each node's impurity, under the criterion of the fit."""
        return _read_only(self.model.nodes.impurity)

    @cached_property
    def n_node_samples(self) -> NDArray[Any]:
        """The training rows at each node: integers, unless ID3 or C4.5 divided some among branches."""
        rows = self.model.nodes.rows
        return _read_only(rows if (rows % 1).any() else rows.astype(np.intp))

    @cached_property
    def weighted_n_node_samples(self) -> NDArray[np.float64]:
        """The weight of those rows."""
        return _read_only(self.model.nodes.weight)

    @cached_property
    def split_kind(self) -> NDArray[np.int8]:
        """1 at a test on categories, 0 at one on a number, a date or a Boolean, and -1 at a leaf."""
        nodes, kinds = self.model.nodes, np.full(self.node_count, LEAF, np.int8)
        splits = ~nodes.is_leaf
        kinds[splits] = categorical_mask(self.model.schema)[nodes.column[nodes.test_start[:-1][splits]]]
        return _read_only(kinds)

    def compute_node_depths(self) -> NDArray[np.int64]:
        """The number of nodes on the way to each node, itself included."""
        return self.model.nodes.depth.astype(np.int64) + 1

    def compute_feature_importances(self, normalize: bool = True) -> NDArray[np.float64]:
        """Each column's fall in impurity, as a share of all of it or per unit of the root's weight."""
        nodes = self.model.as_grown(self.model.nodes)
        return self.model.feature_importances * (1.0 if normalize else nodes.gains(nodes.impurity).sum())

    # What a tree of two-way tests on numbers or Booleans has

    @property
    def children_left(self) -> NDArray[np.intp]:
        """The child that takes `X[:, feature] <= threshold`; -1 at a leaf."""
        return self._cuts.left_child

    @property
    def children_right(self) -> NDArray[np.intp]:
        """The child that takes greater values; -1 at a leaf."""
        return self._cuts.right_child

    @property
    def feature(self) -> NDArray[np.intp]:
        """The position of the column that each node tests; -2 at a leaf."""
        return self._cuts.feature

    @property
    def threshold(self) -> NDArray[np.float64]:
        """Each node's cut, infinite where known values part from missing ones; -2 at a leaf."""
        return self._cuts.threshold

    @cached_property
    def missing_go_to_left(self) -> NDArray[np.uint8]:
        """1 where a missing value takes `children_left`."""
        cuts = self._cuts
        check_missing_values(self.model)
        return cuts.missing_go_to_left

    @cached_property
    def _cuts(self) -> Cuts:
        check_tests(self.model)
        return Cuts(*map(_read_only, cuts_of(self.model)._asdict().values()))


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view
