"""A model as a versioned document, which docs/model-format.md describes. Files and pickles both hold one.

The names here belong to the format, not to the engine. Documents of a released version must open for ever:
if `Nodes` or `Schema` changes, translate here. A member that a reader must not skip goes in `ESSENTIAL`.
"""

import re
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._data.costs import Costs, cost_factors
from .._data.limits import MAX_COST
from .._data.schema import Column, Level, Schema
from .._model.criteria import CRITERIA
from .._model.levels import abridge
from .._model.model import Model
from .._model.nodes import Nodes
from .._model.sharing import share_constants
from .checks import DamagedModel, expect
from .kept_arrays import read_kept, write_kept
from .members import member, read_array, read_scalar, write_scalar
from .node_arrays import read_trees, write_sizes, write_trees
from .node_checks import NodeChecks

if TYPE_CHECKING:
    from ..tree import Forest, Tree

FORMAT = "fasttree"
VERSION = 5
# The version that brought each. A document lists them under "requires".
ESSENTIAL = {"reading": 2, "trees": 3, "costs": 4, "kept_targets": 5}

KINDS = ("number", "date", "category", "ignored")
CLASS_DTYPE = re.compile(r"\|b1|\|[iu]1|[<>][iu][248]|[<>]f[248]|([<>]U|\|S)[1-9][0-9]{0,7}|\|O|T")
MAX_CLASS_BYTES = 2**31  # fixed-width text is padded, so a short document could ask for any amount


def to_document(model: Model, is_narrow: bool = False) -> dict[str, Any]:
    """A model's document: JSON's own types, but for the node arrays, which stay NumPy's."""
    model = abridge(model)
    schema = model.schema
    optional = {
        "reading": model.reading,
        "class_weights": [factors.tolist() for factors in model.class_weights],
        "costs": model.costs is not None and model.costs.tolist(),
        "monotonic": model.monotonic is not None and model.monotonic.tolist(),
        "sample_weights": model.has_sample_weights,
        "trees": model.is_forest and write_sizes(model.trees),
        "kept_targets": model.kept_targets is not None,
    }
    requires = [name for name in ESSENTIAL if optional[name]]
    return {
        "format": FORMAT,
        "version": _version_for(requires),
        **({"requires": requires} if requires else {}),
        "criterion": model.criterion,
        "target": schema.target,
        "named": schema.named,
        **{name: value for name, value in optional.items() if value},
        "columns": [_write_column(column, at in model.abridged) for at, column in enumerate(schema.columns)],
        "classes": [_write_classes(labels) for labels in model.classes],
        **write_trees(model.trees, is_narrow or model.is_forest),
        **(write_kept(model.kept_targets) if model.kept_targets else {}),
    }


def from_document(document: Any) -> "Tree | Forest":
    """The tree or forest that a pickle holds. Pickles name this function, so it must not move."""
    from ..tree import face_of

    return face_of(read_document(document))


def read_document(document: Any) -> Model:
    """The model that a document holds, checked in full."""
    _check_format(document)
    schema = _read_schema(document)
    classes = _read_classes(member(document, "classes", list))
    criterion = member(document, "criterion", str)
    expect(
        criterion in CRITERIA and CRITERIA[criterion].for_classes == bool(classes),
        "criterion does not suit the task",
    )

    requires = document["requires"] if document["version"] > 1 else []
    is_forest = "trees" in requires
    checks, trees = NodeChecks(schema, list(map(len, classes)), is_forest), []
    for nodes in read_trees(document, is_forest):
        checks.run(nodes)
        trees.append(share_constants(nodes) if is_forest else nodes)
    return Model(
        tuple(trees),
        schema,
        classes,
        criterion,
        reading=member(document, "reading", dict, optional=True),
        class_weights=_read_class_weights(member(document, "class_weights", list, optional=True), classes),
        has_sample_weights=bool(member(document, "sample_weights", bool, optional=True)),
        abridged=frozenset(
            position
            for position, column in enumerate(document["columns"])
            if column["kind"] == "category" and member(column, "abridged", bool, optional=True)
        ),
        is_forest=is_forest,
        costs=_read_costs(document, classes, trees) if "costs" in requires else None,
        monotonic=_read_trends(member(document, "monotonic", list, optional=True), schema, classes),
        kept_targets=read_kept(document, trees) if "kept_targets" in requires else None,
    )


def _version_for(requires: list[str]) -> int:
    """The first version that could hold these members together."""
    if "costs" in requires and "trees" in requires:
        return 5
    return max((ESSENTIAL[name] for name in requires), default=1)


def _check_format(document: Any) -> None:
    if not isinstance(document, dict) or member(document, "format", str, optional=True) != FORMAT:
        raise DamagedModel(f'it lacks "format": "{FORMAT}"')
    version = member(document, "version", int)
    if version > VERSION:
        raise ValueError(
            f"This model has format version {version}, and this fasttree reads up to version {VERSION}. "
            "Upgrade fasttree."
        )
    expect(version >= 1, "version must be at least 1")
    requires = member(document, "requires", list) if version > 1 else []
    for name in requires:
        expect(type(name) is str, "requires must list the names of members")
        if name not in ESSENTIAL:
            raise ValueError(f"This model needs {name!r}, which this fasttree cannot read. Upgrade fasttree.")
        expect(document.get(name) is not None, f"{name} is required, but missing")
        expect(version >= ESSENTIAL[name], f"{name} needs version {ESSENTIAL[name]}")
    expect(version >= _version_for(requires), "a forest with costs needs version 5")


# Columns.


def _write_column(column: Column, is_abridged: bool) -> dict[str, Any]:
    written: dict[str, Any] = {"name": column.name, "kind": column.kind}
    if column.kind == "category":
        written.update(ordered=column.ordered, levels=list(map(write_scalar, column.levels)))
    return written | {"abridged": True} if is_abridged else written


def _read_schema(document: dict[str, Any]) -> Schema:
    columns = tuple(map(_read_column, member(document, "columns", list)))
    expect(len(columns) > 0, "columns must not be empty")
    expect(len({column.name for column in columns}) == len(columns), "the columns' names must differ")
    return Schema(columns, member(document, "named", bool), member(document, "target", str, optional=True))


def _read_column(column: Any) -> Column:
    name, kind = member(column, "name", str, int), member(column, "kind", str)
    expect(kind in KINDS, f"kind must be one of {', '.join(KINDS)}")
    if kind != "category":
        return Column(name, kind)
    levels = _read_labels(member(column, "levels", list), "levels")
    return Column(name, kind, tuple(levels), member(column, "ordered", bool))


def _read_labels(written: list[Any], name: str) -> list[Level]:
    labels = list(map(read_scalar, written))
    expect(set(map(type, labels)) <= {str, bool, int, float}, f"{name} must be text, numbers or Booleans")
    expect(all(label == label for label in labels), f"{name} must not hold NaN")
    expect(0 < len(labels) == len(set(labels)), f"{name} must be distinct, and at least one")
    return labels


# Classes.


def _write_classes(labels: NDArray[Any]) -> dict[str, Any]:
    if labels.dtype.kind == "f" and labels.itemsize > 8:  # a long double means something else on each system
        labels = labels.astype(np.float64)
    dtype = "T" if labels.dtype.kind == "T" else labels.dtype.str
    return {"dtype": dtype, "labels": list(map(write_scalar, _plain_labels(labels)))}


def _plain_labels(labels: NDArray[Any]) -> list[Any]:
    return (labels.astype(str) if labels.dtype.kind == "S" else labels).tolist()


def _read_class_weights(
    outputs: list[Any] | None, classes: tuple[NDArray[Any], ...]
) -> tuple[NDArray[np.float64], ...]:
    if outputs is None:
        return ()
    weights = tuple(read_array(output, np.float64, "class_weights") for output in outputs)
    expect(list(map(len, weights)) == list(map(len, classes)), "class_weights must have one for each class")
    for factors in weights:
        expect((factors >= 0) & np.isfinite(factors), "class_weights must be finite and not negative")
    return weights


def _read_costs(document: dict[str, Any], classes: tuple[NDArray[Any], ...], trees: list[Nodes]) -> Costs:
    expect(len(classes) == 1, "costs need one output of classes")
    expect(not trees[0].divides_rows, "a tree with costs must not divide rows")
    rows = [read_array(row, np.float64, "costs") for row in member(document, "costs", list)]
    expect({len(rows), *map(len, rows)} == {len(classes[0])}, "costs must have one for each pair of classes")
    costs = np.array(rows)
    expect((costs == 0) | (costs >= 1 / MAX_COST) & (costs <= MAX_COST), "a cost is out of range")
    expect(
        (costs.diagonal() == 0) & (cost_factors(costs) > 0), "a class must cost 0 if right, and more if not"
    )
    return costs


def _read_trends(
    written: list[Any] | None, schema: Schema, classes: tuple[NDArray[Any], ...]
) -> NDArray[np.int8] | None:
    if written is None:
        return None
    trends = read_array(written, np.int8, "monotonic")
    expect(len(trends) == len(schema.columns), "monotonic must have a trend for each column")
    expect(np.isin(trends, (-1, 0, 1)), "a trend must be -1, 0 or 1")
    expect(len(classes) <= 1 and sum(map(len, classes)) <= 2, "monotonic needs numbers, or two classes")
    return trends


def _read_classes(outputs: list[Any]) -> tuple[NDArray[Any], ...]:
    classes, n_bytes = [], 0
    for output in outputs:
        name = member(output, "dtype", str)
        expect(
            CLASS_DTYPE.fullmatch(name) is not None, "the classes' dtype is not one that the format allows"
        )
        labels = _read_labels(member(output, "labels", list), "labels")
        n_bytes += len(labels) * np.dtype(name).itemsize
        expect(n_bytes <= MAX_CLASS_BYTES, "the classes' dtype is too wide")
        try:
            with np.errstate(over="raise"):
                array = np.array(labels, name)
            fits = _plain_labels(array) == labels == sorted(labels)
        except (ArithmeticError, TypeError, ValueError):
            fits = False
        expect(fits, "labels must be sorted, and of their dtype")
        classes.append(array)
    return tuple(classes)
