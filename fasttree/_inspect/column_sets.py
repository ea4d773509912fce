"""The sets of columns that are shuffled as one."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data.schema import Schema


def column_sets(schema: Schema, together: Any) -> tuple[list[Any], NDArray[np.int32]]:
    """Each set's name, and each column's set. A column that `together` does not name is a set of its own."""
    leader = np.arange(len(schema.columns))  # the first column of each one's set
    names: dict[int, Any] = dict(enumerate(schema.names))
    taken: set[int] = set()
    for name, members in _listed(together):
        positions = list(dict.fromkeys(schema.position(column, "together") for column in members))
        if not positions:
            raise ValueError("together holds a set with no columns. Leave it out.")
        if twice := taken.intersection(positions):
            raise ValueError(
                f"together names {schema.names[min(twice)]!r} in two sets. Keep it in one of them."
            )
        taken.update(positions)
        leader[positions] = min(positions)
        names[min(positions)] = (
            " + ".join(str(schema.names[at]) for at in positions) if name is None else name
        )
    leaders, set_of_column = np.unique(leader, return_inverse=True)
    return [names[at] for at in leaders.tolist()], set_of_column.astype(np.int32)


def _listed(together: Any) -> list[tuple[Any, Iterable[Any]]]:
    if together is None:
        return []
    if _is_list(together):
        listed = list(
            together.items() if isinstance(together, Mapping) else ((None, one) for one in together)
        )
        if all(_is_list(members) for _, members in listed):
            return listed
    raise TypeError(
        'together must be a list of lists of columns, such as [["height", "weight"]], or a dict from a name '
        f"to each list, not {together!r}."
    )


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)
