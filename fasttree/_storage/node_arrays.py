"""The nodes in a document. A forest's arrays are those of its trees, end to end."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._model.nodes import Nodes
from .checks import expect
from .members import member, read_array, read_castable

# Each array's type, and what it has an entry for. One whose name ends in "_start" has one more.
ARRAYS: dict[str, tuple[type, str]] = {
    "parent": (np.int32, "nodes"),
    "weight": (np.float64, "nodes"),
    "rows": (np.float64, "nodes"),
    "impurity": (np.float64, "nodes"),
    "gap_branch": (np.int8, "nodes"),
    "saw_gaps": (np.bool_, "nodes"),
    "count_start": (np.int64, "nodes"),
    "count_class": (np.int32, "counts"),
    "count_weight": (np.float64, "counts"),
    "test_start": (np.int64, "nodes"),
    "column": (np.int32, "tests"),
    "shape": (np.int8, "tests"),
    "threshold": (np.float64, "tests"),
    "below": (np.float64, "tests"),
    "above": (np.float64, "tests"),
    "flipped": (np.bool_, "tests"),
    "agreement": (np.float64, "tests"),
    "level_start": (np.int64, "tests"),
    "level_code": (np.int32, "levels"),
    "level_branch": (np.int32, "levels"),
}
FIELDS = {"gap_branch": "missing_branch", "saw_gaps": "saw_missing"}  # where `Nodes` has another name
SIZES = {"nodes": "parent", "counts": "count_class", "tests": "column", "levels": "level_code"}
_OFTEN_WHOLE = ("weight", "rows", "count_weight", "agreement", "kept_weight", "margin_weight")


def write_trees(trees: Sequence[Nodes], is_narrow: bool) -> dict[str, Any]:
    """With `is_narrow`, each array has the smallest type that holds it exactly."""

    def joined(name: str, parts: list[NDArray[Any]]) -> NDArray[Any]:
        if is_narrow:
            return narrowest(name, parts)
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    outputs = zip(*(nodes.value.T for nodes in trees), strict=True)
    unconstrained = [nodes.unconstrained for nodes in trees]
    return {
        **({"unconstrained": joined("value", unconstrained)} if all(map(len, unconstrained)) else {}),
        "value": [joined("value", list(parts)) for parts in outputs],
        **{
            name: joined(name, [getattr(nodes, FIELDS.get(name, name)) for nodes in trees]) for name in ARRAYS
        },
    }


def write_sizes(trees: Sequence[Nodes]) -> dict[str, list[int]]:
    return {owners: [len(getattr(nodes, name)) for nodes in trees] for owners, name in SIZES.items()}


def narrowest(name: str, parts: list[NDArray[Any]]) -> NDArray[Any]:
    """The parts, end to end, in the smallest type that holds them exactly."""
    dtypes: tuple[type, ...] = ()
    if parts[0].dtype.kind == "i":  # none is below -1
        largest = max(part.max(initial=0) for part in parts)
        smallest: Any = next(t for t in (np.int8, np.int16, np.int32, np.int64) if largest <= np.iinfo(t).max)
        return np.concatenate(parts, dtype=smallest, casting="unsafe")
    if parts[0].dtype.kind == "f":
        dtypes = (np.uint8, np.uint16, np.float32) if name in _OFTEN_WHOLE else (np.float32,)
    for dtype in dtypes:
        narrow: NDArray[Any] = np.empty(sum(map(len, parts)), dtype)
        end = 0
        for part in parts:
            piece, end = narrow[end : end + len(part)], end + len(part)
            with np.errstate(all="ignore"):
                piece[:] = part
            if not (piece == part).all():
                break
        else:
            return narrow
    return np.concatenate(parts)


def read_trees(document: dict[str, Any], is_forest: bool) -> Iterator[Nodes]:
    """Arrays of the right types, which are yet to be checked. Each tree is widened when its turn comes."""
    arrays = {name: read_castable(document.get(name), dtype, name) for name, (dtype, _) in ARRAYS.items()}
    outputs = [read_castable(output, np.float64, "value") for output in member(document, "value", list)]
    n_nodes = len(arrays["parent"])
    expect(all(len(output) == n_nodes for output in outputs), "each list in value must be as long as parent")
    unconstrained = read_castable(document.get("unconstrained", []), np.float64, "unconstrained")
    expect(len(unconstrained) in (0, n_nodes), "unconstrained must be as long as parent")
    expect(np.isfinite(unconstrained), "unconstrained must be finite")
    whole = {name: [slice(None)] for name in ARRAYS}
    parts = _parts_of_trees(member(document, "trees", dict), arrays) if is_forest else whole
    for tree, of_nodes in enumerate(parts["parent"]):
        fields: dict[str, Any] = {
            FIELDS.get(name, name): arrays[name][parts[name][tree]].astype(dtype)
            for name, (dtype, _) in ARRAYS.items()
        }
        value = np.empty((len(fields["parent"]), len(outputs)))
        for position, output in enumerate(outputs):
            value[:, position] = output[of_nodes]
        yield Nodes(value=value, unconstrained=unconstrained[of_nodes].astype(np.float64), **fields)


def _parts_of_trees(given: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> dict[str, list[slice]]:
    """Where each tree lies in each array."""
    sizes = {owners: read_array(given.get(owners), np.int32, f"trees' {owners}") for owners in SIZES}
    n_trees, parts = len(sizes["nodes"]), {}
    expect(n_trees > 0, "a forest must have a tree")
    for size in sizes.values():
        expect(len(size) == n_trees and size.min() >= 0, "trees must give four sizes for each tree")
    for name, (_, owners) in ARRAYS.items():
        ends = np.cumsum(sizes[owners].astype(np.int64) + name.endswith("_start")).tolist()
        expect(len(arrays[name]) == ends[-1], f"{name} must have the length that trees gives it")
        parts[name] = list(map(slice, [0, *ends], ends))
    return parts
