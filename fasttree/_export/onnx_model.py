"""A tree or a forest as an ONNX model: its inputs, how they are read, and its outputs."""

from functools import partial, reduce
from itertools import count
from typing import Any

import numpy as np

from .._data.schema import Column, Level, Schema
from .._model.model import Model
from .._model.node_values import TIE
from .._model.splits import Splits
from .onnx_graph import DOUBLE, INT64, ML, STRING, Graph, declare, onnx, tensor
from .onnx_walks import Moves, Parts, ensemble_stops, loop_stops, whole_rows
from .plain import class_labels, sparse_node_values, sum_scale

MAX_BYTES = 2**31 - 1  # of a protobuf message
MAX_PADDING = 8  # node values are a dense table, which is faster, up to this many cells for each one held
NOT_A_TIME = np.iinfo(np.int64).min


def to_onnx(model: Model) -> Any:
    schema = model.schema
    inputs = _declare_inputs(schema)
    taken = {value.name for value in inputs}
    graph = Graph(name for name in map("_{}".format, count()) if name not in taken)
    matrix, slot = _read_inputs(graph, schema, model.tested)
    _check_size(model)
    if model.is_forest:
        values, winner = _of_forest(graph, matrix, slot, model), None
    else:
        values, winner = _of_tree(graph, matrix, slot, model, bool(model.classes))

    outputs = []

    def output(name: str, value: str, element: int, *shape: int) -> None:
        while name in taken:
            name += "_"
        graph.add("Identity", [value], [name])
        outputs.append(declare(name, element, "rows", *shape))

    if not model.classes:
        output("prediction", graph("Squeeze", values, [1]), DOUBLE)
    else:
        labels = _label_array(class_labels(model))
        if winner:
            prediction = graph("Gather", labels, winner)
        elif model.costs is not None:
            expected = graph("MatMul", values, model.costs)
            limit = graph("Mul", graph("ReduceMin", expected, [1]), 1 + TIE)
            tied = graph("Max", expected, limit)
            prediction = graph("Gather", labels, graph("ArgMin", tied, axis=1, keepdims=0))
        else:
            largest = graph("ReduceMax", values, [1])
            values = graph("Where", graph("Less", values, graph("Sub", largest, TIE)), values, largest)
            prediction = graph("Gather", labels, graph("ArgMax", values, axis=1, keepdims=0))
        output("prediction", prediction, tensor(labels).data_type)
        output("probabilities", values, DOUBLE, model.width)

    proto = onnx.helper.make_model(
        graph.finish("fasttree", inputs, outputs),
        producer_name="fasttree",
        ir_version=9,
        opset_imports=[onnx.helper.make_opsetid("", 18), onnx.helper.make_opsetid(ML, 4)],
    )
    markers = {f"gap:{c.name}": _missing_text(c) for c in schema.columns if c.level_kinds == {"text"}}
    onnx.helper.set_model_props(proto, markers)
    return proto


def _of_forest(graph: Graph, matrix: str, slot: dict[int, int], model: Model) -> str:
    """Each row's mean of the trees' values."""
    scale = sum_scale(model)
    terms = (_of_tree(graph, matrix, slot, tree)[0] for tree in model.members)
    scaled = terms if scale == 1 else (graph("Mul", term, scale) for term in terms)
    return graph("Div", reduce(partial(graph, "Add"), scaled), len(model.trees) * scale)


def _of_tree(
    graph: Graph, matrix: str, slot: dict[int, int], model: Model, needs_winner: bool = False
) -> tuple[str, str | None]:
    """Each row's values; and the number of its class, if that is needed and takes no blend."""
    splits = list(Splits(model.nodes))
    stops = [node for node, split in enumerate(splits) if split is None or split.is_multiway]
    stop_of = {node: position for position, node in enumerate(stops)}
    node_values, width = sparse_node_values(model), model.width
    held = [node_values[node] for node in stops]

    stop = ensemble_stops(graph, matrix, splits, slot, stop_of)
    if stop and len(stops) * width <= min(MAX_PADDING * sum(map(len, held)), MAX_BYTES // 16):
        values = graph("Gather", model.node_values.dense(np.array(stops)), stop)
    else:
        parts = whole_rows(graph, stop) if stop else loop_stops(graph, matrix, Moves(splits, slot, stop_of))
        values = _blend(graph, parts, held, graph("Shape", matrix, end=1), width)
    if stop and needs_winner:
        return values, graph("Gather", model.node_values.winner[stops, 0], stop)
    return values, None


def _blend(graph: Graph, parts: Parts, held: list[dict[int, float]], n_rows: str, width: int) -> str:
    """For each row, the sum over its parts of reach * node value. Only what each stop holds is stored."""
    positions, amounts = zip(*(entry for value in held for entry in value.items()), strict=True)
    part, entry = graph.spread(list(map(len, held)), parts.at)
    cell = graph(
        "Add", graph("Mul", graph("Gather", parts.row, part), width), graph("Gather", positions, entry)
    )
    amount = graph("Mul", graph("Gather", parts.reach, part), graph("Gather", amounts, entry))
    zeros = graph.filled(graph("Mul", n_rows, width), 0.0)
    # Not ScatterND, whose threads race in onnxruntime when a cell comes twice.
    cells = graph("ScatterElements", zeros, cell, amount, reduction="add")
    return graph("Reshape", cells, graph("Concat", n_rows, [width], axis=0), allowzero=1)


def _check_size(model: Model) -> None:
    n_bytes = 0
    for nodes in model.trees:
        n_held = np.diff(nodes.count_start)[nodes.is_leaf].sum() if model.classes else len(nodes) // 2
        n_bytes += 16 * int(n_held) + 24 * (len(nodes) + len(nodes.level_code))
    if n_bytes > MAX_BYTES // 2:  # that is the least that they take
        raise ValueError(
            f"This {model.noun} takes over {n_bytes:,} bytes, and a whole ONNX model must fit in 2 GiB. "
            "Make it smaller, or use to_python."
        )


def _label_array(labels: list[Any]) -> Any:
    array = np.array(labels, object if isinstance(labels[0], str) else None)
    if array.tolist() != labels or (array.dtype == object and not isinstance(labels[0], str)):
        raise ValueError("ONNX has no number type that holds these classes. Fit on them as text.")
    return array


def _is_matrix(schema: Schema) -> bool:
    return not schema.named and all(_element(column) == DOUBLE for column in schema.columns)


def _element(column: Column) -> int:
    if column.kind == "date":
        return INT64
    if column.level_kinds == {"text"}:
        return STRING
    if not all(map(_is_double, column.levels)):
        raise ValueError(
            f"Column {column.name!r} has levels that are neither all text nor all exact in float64, so no "
            "ONNX input can hold them. Convert it to text, and fit again."
        )
    return DOUBLE


def _is_double(level: Level) -> bool:
    try:
        return float(level) == level
    except (OverflowError, ValueError):
        return False


def _missing_text(column: Column) -> str:
    """ONNX has no null text, so a string that is not a level stands for it."""
    text = ""
    while text in column.codes:
        text += "<missing>"
    return text


def _declare_inputs(schema: Schema) -> list[Any]:
    if _is_matrix(schema):
        return [declare("X", DOUBLE, "rows", len(schema.columns), doc="A missing value is NaN.")]
    columns = [column for column in schema.columns if column.kind != "ignored"]
    names = {str(column.name) for column in columns} - {""}
    if not 0 < len(names) == len(columns):
        raise ValueError(
            "ONNX needs at least one input, and for each a name that is its own and is not empty. "
            "Rename the columns, and fit again."
        )
    docs = {
        DOUBLE: "A missing value is NaN.",
        INT64: "Microseconds since 1970, UTC. A missing value is the least int64.",
        STRING: "A missing value is {!r}.",
    }
    return [
        declare(str(column.name), element, "rows", doc=docs[element].format(_missing_text(column)))
        for column, element in zip(columns, map(_element, columns), strict=True)
    ]


def _read_inputs(graph: Graph, schema: Schema, tested: list[int]) -> tuple[str, dict[int, int]]:
    """A matrix of the engine's values, and the place in it of each column that is tested."""
    columns, is_matrix = schema.columns, _is_matrix(schema)
    if is_matrix and all(columns[j].kind == "number" for j in tested):
        return "X", {j: j for j in tested}
    # A lone leaf tests nothing, but must still count the rows.
    tested = tested or [next(j for j, column in enumerate(columns) if column.kind != "ignored")]
    given = [graph("Gather", "X", j, axis=1) if is_matrix else str(columns[j].name) for j in tested]
    read = [
        graph("Unsqueeze", _encode(graph, x, columns[j]), [1]) for j, x in zip(tested, given, strict=True)
    ]
    return graph("Concat", *read, axis=1), {j: slot for slot, j in enumerate(tested)}


def _encode(graph: Graph, x: str, column: Column) -> str:
    if column.kind == "number":
        return x
    if column.kind == "date":
        return graph("Where", graph("Equal", x, NOT_A_TIME), np.nan, graph("Cast", x, to=DOUBLE))
    known = column.codes | column.float32_twins
    codes = np.array([*known.values(), np.nan])
    if _element(column) == STRING:
        keys = np.array([*known, _missing_text(column)], object)
    else:
        keys = np.array([*known, np.nan], np.float64)
    return graph(
        "LabelEncoder",
        x,
        domain=ML,
        keys_tensor=tensor(keys),
        values_tensor=tensor(codes),
        default_tensor=tensor([float(len(column.levels))]),
    )
