"""The groups of a fit, whose rows are held out together."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .tables import refuse_dask
from .vectors import as_coded, read_array


def check_groups(groups: Any, n_rows: int) -> None:
    refuse_dask(groups)
    if np.shape(groups) != (n_rows,):
        raise ValueError(
            f"groups has shape {np.shape(groups)}, but there are {n_rows} rows. Give each a group."
        )


def number_groups(groups: Any, rows: NDArray[np.intp]) -> tuple[NDArray[np.intp], int]:
    """The group of each of these rows, numbered from 0, and how many groups they have."""
    coded = as_coded(read_array(np.asarray(groups), "groups"), "groups")
    codes = coded.spread(
        [np.nan if cell is None else code for code, cell in enumerate(coded.cells)], np.float64
    )[rows]
    if np.isnan(codes).any():
        raise ValueError(f"groups is missing in row {rows[np.isnan(codes).argmax()]}. Give each row a group.")
    distinct, group = np.unique(codes, return_inverse=True)
    if len(distinct) < 2:
        raise ValueError("groups holds a single group, so none can be held out. Pass several, or no groups.")
    return group, len(distinct)
