"""Warning of values that are no level of their column, where that looks like a slip in the input."""

import warnings
from collections.abc import Iterable

import numpy as np

from .._data.cells import NewLevels, describe
from .._data.columns import FEW_LEVELS, column_values
from .._data.encoded import Columns, count_rows
from .._data.schema import Schema, loose_spelling
from .predictor import Predictor

SMALLEST_BATCH = 10  # fewer rows may all be new by chance
MOST_EXAMPLES = 5
RARE_NEW_TO_OLD = 50


def warn_of_new_levels(new: NewLevels, schema: Schema, trees: list[Predictor], columns: Columns) -> None:
    for name, values in new.items():
        position = schema.names.index(name)
        column = schema.columns[position]
        slips = {
            f"{value!r} for the level {column.spellings[spelling]!r}": None
            for value in values
            if (spelling := loose_spelling(value)) in column.spellings
        }
        if slips:
            fault = f"holds {_examples(slips)}"
        elif _are_mostly_new(trees, columns, position, len(column.levels)):
            fault = f"holds mostly values that the tree does not know, such as {_examples(map(repr, values))}"
        else:
            continue
        warnings.warn(
            f"{describe(name)} {fault}. They count as new levels. Write them as they were at fit.",
            stacklevel=4,
        )


def _examples(texts: Iterable[str]) -> str:
    return ", ".join(list(dict.fromkeys(texts))[:MOST_EXAMPLES])


def _are_mostly_new(trees: list[Predictor], columns: Columns, position: int, new_code: int) -> bool:
    if count_rows(columns) < SMALLEST_BATCH:
        return False
    codes = column_values(columns, position)
    is_new, is_old = codes == new_code, codes < new_code
    if is_new.sum() <= is_old.sum():
        return False
    # A saved tree lacks the levels that no test saw, so only the rows that meet a test of this column tell.
    predictor = next(tree for tree in trees if position in tree.nodes.column)
    nodes = predictor.nodes
    splits = np.flatnonzero(~nodes.is_leaf)
    tests = splits[nodes.column[nodes.test_start[splits]] == position]
    opened, closed = (np.bincount(at, minlength=len(nodes) + 1) for at in (tests, nodes.subtree_end[tests]))
    is_tested = (np.cumsum(opened - closed) > 0)[predictor.apply(columns)]
    n_new, n_old = is_new[is_tested].sum(), is_old[is_tested].sum()
    # Where the fit's own levels were mostly rare, many new ones are to be expected.
    had_rare_levels = new_code > FEW_LEVELS and nodes.saw_missing[tests].any()
    return bool(n_new > n_old * (RARE_NEW_TO_OLD if had_rare_levels else 1))
