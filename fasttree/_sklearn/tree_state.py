"""Filling scikit-learn's compiled tree through its private interface, as unpickling does."""

from typing import Any

import numpy as np
import sklearn
from sklearn.tree._tree import Tree

from .arrays import TreeArrays
from .categories import HAS_CATEGORIES, Categories
from .cuts import cuts_of

_STATE = {"max_depth", "node_count", "nodes", "values"}


def compiled_tree(arrays: TreeArrays, categories: Categories) -> Any:
    arguments = [arrays.n_features, arrays.n_classes.copy(), arrays.n_outputs]
    fields = cuts_of(arrays.model)._asdict() | {
        name: getattr(arrays, name) for name in ("impurity", "n_node_samples", "weighted_n_node_samples")
    }
    if HAS_CATEGORIES:
        arguments.append(categories.counts)
        fields["split_kind"] = arrays.split_kind
        fields["left_cat_bitset"] = categories.left_bitsets(arrays.model.nodes)

    try:
        tree = Tree(*arguments)
        state = tree.__getstate__()
        is_known = state.keys() == _STATE and set(state["nodes"].dtype.names) == set(fields)
    except TypeError:  # the constructor takes other arguments
        is_known = False
    if not is_known:
        raise RuntimeError(
            f"to_sklearn() does not know how scikit-learn {sklearn.__version__} lays out its trees. "
            "Upgrade fasttree, or install a scikit-learn from 1.6 to 1.10."
        )
    nodes = np.zeros(arrays.node_count, state["nodes"].dtype)
    for name, values in fields.items():
        nodes[name] = values
    tree.__setstate__(
        {"max_depth": arrays.max_depth, "node_count": len(nodes), "nodes": nodes, "values": arrays.value}
    )
    return tree
