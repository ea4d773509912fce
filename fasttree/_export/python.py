"""A model as a Python module: the code of standalone.py, with the trees in its tables.

Tables hold a tree of any depth, where nested `if` statements stop at 100. Every value is written by `repr`.
"""

from importlib.resources import files
from typing import Any

from .._data.cells import date_level
from .._data.schema import Column
from .._model.model import Model
from .._model.node_values import TIE
from .._model.splits import Split, Splits, Test
from .plain import class_labels, cut_of, listed_levels, sparse_node_values


def to_python(model: Model) -> str:
    columns = model.schema.columns
    tested = [columns[position] for position in model.tested]
    source = files(__package__).joinpath("standalone.py").read_text(encoding="utf-8")
    lines = [
        source[: source.index("\nTIE = ")],
        f"TIE = {TIE!r}",
        "COLUMNS = {",
        *(f"    {column.name!r}: {_kind(column)!r}," for column in tested),
        "}",
        "DATE_LEVELS = {",
        *(f"    {column.name!r}: set({dates!r})," for column in tested if (dates := _dates(column))),
        "}",
        f"CLASSES = {class_labels(model)!r}",
        f"COSTS = {[] if model.costs is None else model.costs.T.tolist()!r}",
        "TREES = [",
    ]
    for tree in model.members:
        nodes = enumerate(zip(Splits(tree.nodes), sparse_node_values(tree), strict=True))
        lines += [
            "    [",
            *(f"        {_node(*node, columns)!r},  # {number}" for number, node in nodes),
            "    ],",
        ]
    return "\n".join([*lines, "]\n"])


def _kind(column: Column) -> str:
    if column.kind != "category":
        return column.kind
    if len(column.level_kinds) > 1:
        return "level"
    return "text level" if "text" in column.level_kinds else "numeric level"


def _dates(column: Column) -> list[str]:
    return [level for level in column.levels if isinstance(level, str) and date_level(level)]


def _node(split: Split | None, values: dict[int, float], columns: tuple[Column, ...]) -> tuple[Any, ...]:
    if split is None:
        return (), (), values
    tests = tuple(_test(test, split.children, columns[test.column]) for test in split.tests)
    if_missing = tuple(part for part in zip(split.children, split.missing_shares, strict=True) if part[1])
    return tests, if_missing, values if split.is_multiway else None


def _test(test: Test, children: tuple[int, ...], column: Column) -> tuple[Any, ...]:
    if cut := cut_of(test):
        threshold, low = cut
        return column.name, threshold, (children[low], children[1 - low])
    child_of = {code: children[branch] for code, branch in listed_levels(test)}
    twins = {level: child_of[code] for level, code in column.float32_twins.items() if code in child_of}
    return column.name, None, {column.levels[code]: child for code, child in child_of.items()} | twins
