"""Rare levels are pooled over all the partitions, as in memory."""

import dask
import dask.dataframe as dd
import pandas as pd
import pytest
from named_tables import rare_names
from unfolded import assert_same_tree

from fasttree import CARTClassifier, CARTRegressor


@pytest.mark.parametrize(("n_classes", "missing"), [(0, 0), (0, 0.05), (2, 0), (30, 0.05)])
def test_rare_levels_give_the_tree_of_a_fit_in_memory(n_classes, missing):
    X, y = rare_names(1500, missing=missing)
    table = X.assign(y=pd.qcut(y, n_classes, labels=False) if n_classes else y).round({"size": 0})
    model = (CARTClassifier if n_classes else CARTRegressor)(max_depth=4)
    expected = model.fit(table[X.columns], table["y"]).tree_.model.nodes
    assert expected.saw_missing[~expected.is_leaf][expected.column == 0].any()
    spread = dd.from_pandas(table, npartitions=3)
    with dask.config.set({"fasttree.budget": 1000}):  # so that every node is split where its rows lie
        assert_same_tree(model.fit(spread[list(X.columns)], spread["y"]).tree_.model.nodes, expected)
