"""Reading a table to grow a tree on."""

from dataclasses import dataclass, replace

import polars as pl

from fasttree._cli.phrases import option, quoted
from fasttree._cli.reading.cells import Cells, as_levels
from fasttree._cli.reading.header import Names
from fasttree._cli.reading.identifiers import keeping_option, why_identifier
from fasttree._cli.reading.kinds import Reading, as_category, as_number, infer
from fasttree._cli.reading.numbers import are_whole
from fasttree._cli.reading.sheet import Sheet, read_sheet
from fasttree._cli.reading.totals import refuse_totals
from fasttree._cli.reading.values import read_levels
from fasttree._cli.settings import Conventions, Roles, Task
from fasttree._data.columns import FEW_LEVELS

_MOST_NUMBERED_CLASSES = 10


@dataclass(frozen=True)
class TrainingTable:
    """The rows that have a target, and how they were read."""

    features: list[Reading]
    target: Reading
    left_out: dict[str, str]  # why, for each column that is not a feature
    without_target: int
    layout: tuple[str, ...]

    @property
    def task(self) -> Task:
        return "regression" if self.target.kind == "number" else "classification"

    @property
    def X(self) -> pl.DataFrame:
        return pl.DataFrame([reading.values for reading in self.features])


def read_training(data: bytes, roles: Roles, conventions: Conventions) -> TrainingTable:
    """Read a file's bytes as features and a target."""
    sheet = read_sheet(data, [roles.target], conventions)
    roles = _in_the_files_spelling(roles, Names(list(sheet.columns)))
    columns = rows_with_target(sheet, roles.target, conventions, roles.ignore)
    target = _read_target(columns, roles, sheet.separator)

    without_target = len(sheet.rows) - len(target.values)
    features, left_out = [], dict.fromkeys(roles.ignore, "as asked")
    for name, cells in columns.items():
        if name == roles.target:
            continue
        if cells.gaps.all():
            left_out[name] = "it is empty"
            continue
        reading = _read(cells, columns, roles, sheet.separator)
        vouched = name in roles.keep + roles.categorical + roles.numeric
        if not vouched and (reason := why_identifier(reading, without_target)):
            reasons = "; ".join(filter(None, [reason, reading.remark]))
            left_out[name] = f"{reasons}. {keeping_option(reading)} keeps it"
        else:
            features.append(_with_case_settled(reading, cells))
    if not features:
        reasons = "".join(f" {quoted(name)} was left out: {why}." for name, why in list(left_out.items())[:2])
        raise ValueError(f"There is no column to predict {quoted(roles.target)} from.{reasons}")
    return TrainingTable(features, target, left_out, without_target, sheet.layout)


def rows_with_target(
    sheet: Sheet, target: str, conventions: Conventions, ignore: tuple[str, ...] = ()
) -> dict[str, Cells]:
    """The sheet's columns, cut down to the rows that have an answer."""
    if not len(sheet.rows):
        raise ValueError("The file has a header, but no rows below it.")
    columns = {
        name: Cells(raw, sheet.rows, conventions) for name, raw in sheet.columns.items() if name not in ignore
    }
    refuse_totals(list(columns.values()))
    known = ~columns[target].gaps
    if known.all():
        return columns
    if not known.any():
        raise ValueError(f"The target, {quoted(target)}, is empty in every row.")
    rows = sheet.rows[known.to_numpy()]
    return {name: Cells(cells.raw.filter(known), rows, conventions) for name, cells in columns.items()}


def _in_the_files_spelling(roles: Roles, names: Names) -> Roles:
    target = names.find(roles.target)
    ignore, categorical, numeric, keep = (
        tuple(map(names.find, listed))
        for listed in (roles.ignore, roles.categorical, roles.numeric, roles.keep)
    )
    if target in ignore:
        raise ValueError(f"{quoted(target)} is the target, so it cannot be ignored.")
    for name in set(categorical) & set(numeric):
        raise ValueError(f"{quoted(name)} cannot be both --categorical and --numeric.")
    return Roles(target, roles.task, ignore, categorical, numeric, keep)


def _read(cells: Cells, columns: dict[str, Cells], roles: Roles, separator: str | None) -> Reading:
    if cells.name in roles.categorical:
        return as_category(cells)
    if cells.name in roles.numeric:
        return as_number(cells, columns.values(), separator)
    return infer(cells, columns.values(), separator, option("--categorical", cells.name))


def _with_case_settled(reading: Reading, cells: Cells) -> Reading:
    return replace(reading, values=read_levels(cells)) if reading.values.dtype == pl.String else reading


def _read_target(columns: dict[str, Cells], roles: Roles, separator: str | None) -> Reading:
    """A category for classification, or numbers for regression."""
    cells = columns[roles.target]
    if roles.task == "classification":
        return _with_case_settled(as_category(cells), cells)
    if roles.task == "regression":
        reading = as_number(cells, columns.values(), separator)
    else:
        reading = _read(cells, columns, roles, separator)

    values = reading.values
    if reading.kind == "date":
        raise ValueError(
            f"The target, {quoted(cells.name)}, holds dates. Turn them into numbers, such as days, "
            "or pass --task classification to make each a class."
        )
    if reading.kind == "category":
        if why_identifier(reading) and len(values) > FEW_LEVELS:
            raise ValueError(
                f"The target, {quoted(cells.name)}, differs in nearly every row. Choose another, or pass "
                "--task regression if it holds amounts, or --task classification to go on."
            )
        return _with_case_settled(reading, cells)
    if roles.task is None and cells.name not in roles.numeric and _look_like_classes(values):
        return Reading(as_levels(values), "category", "few whole numbers; --task regression reads amounts")
    infinite = values.cast(pl.Float64).is_infinite()
    if infinite.any():
        raise cells.fault(infinite, "is infinite, which a target cannot be. Correct the cell, or empty it.")
    return reading


def _look_like_classes(values: pl.Series) -> bool:
    return are_whole(values) and values.n_unique() <= min(_MOST_NUMBERED_CLASSES, max(2, len(values) // 3))
