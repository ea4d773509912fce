"""Reading a table to grow a tree on."""

import re
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fasttree._cli.phrases import option, quoted
from fasttree._cli.problems import for_each
from fasttree._cli.reading.cells import Cells
from fasttree._cli.reading.header import find_name
from fasttree._cli.reading.kinds import Reading, as_category, as_levels, as_number, decimal_mark, infer
from fasttree._cli.reading.numbers import are_whole
from fasttree._cli.reading.odd_rows import only_cases
from fasttree._cli.reading.sheet import Sheet, read_sheet
from fasttree._cli.settings import Conventions, Roles, Task
from fasttree._data.columns import are_copies, census, is_identifier
from fasttree._words import counted

_MOST_NUMBERED_CLASSES = 10
_FEWEST_ROWS_TO_TELL = 5
_NAME_OF_AN_INDEX = re.compile(r"Unnamed: 0(?:\.\d+|_[xy])*|\.\.\.1|__index_level_\d+__|__null_dask_index__")
_NAME_OF_AN_ID = re.compile(
    r"(?i:(?:^|[\W_])(?:id|no|nr|code|key)\.?|^index|^level_\d|^row[ _.]?(?:names?)?|.(?:num|number|#))$"
    r"|[a-z](?:I[dD]|No|Nr|Code|Key)$|^(?i:id)[\W_]|[编序学工]号$"
)

Weights = NDArray[np.float64] | None


class TrainingTable(NamedTuple):
    """The rows that have a target, and how they were read."""

    features: list[Reading]
    target: Reading
    weights: Weights
    groups: pl.Series | None
    left_out: dict[str, str]  # why, for each column that is not a feature
    sheet: Sheet

    @property
    def task(self) -> Task:
        return "regression" if self.target.kind == "number" else "classification"

    @property
    def X(self) -> pl.DataFrame:
        return pl.DataFrame([reading.values for reading in self.features])


def read_training(data: bytes, roles: Roles, conventions: Conventions, split: str = "auto") -> TrainingTable:
    """Read a file's bytes as features and a target. `split` is the fit's `categorical_split`."""
    sheet = read_sheet(data, [roles.target], conventions)
    roles = roles.spelt(lambda name: find_name(name, sheet.columns))
    left_out = {name: "as asked" for name in sheet.columns if roles.ignores(name)}
    left_out |= {roles.group: "it names the groups"} if roles.group else {}
    for name in (*conventions.coerce, *conventions.past, *conventions.future):
        find_name(name, sheet.columns)
    sheet = only_cases(sheet, left_out)
    columns, weights = rows_that_count(sheet, roles.target, roles.weight)
    groups = as_category(columns[roles.group]).values if roles.group else None
    if roles.group and (ungrouped := columns[roles.group].missing).any():
        raise columns[roles.group].fault(ungrouped, "names no group. Give each row one.")
    index = list(columns)[: len(list(takewhile(lambda heading: not heading.strip(), sheet.headings)))]

    def read(name: str) -> Reading | str:
        """A column's reading, or why it is left out."""
        cells, is_vouched = columns[name], roles.vouches_for(name)
        if name == roles.target:
            return _read_target(cells, roles, weights)
        try:
            if cells.missing.all():
                return "it is empty"
            if not is_vouched and (name in index or _NAME_OF_AN_INDEX.fullmatch(name)):
                return f"an unnamed index. {option('--keep', name)} keeps it"
            reading = _read(cells, roles)
        except ValueError as problem:
            raise ValueError(f"{problem} To leave the column out, pass {option('--ignore', name)}.") from None
        if not is_vouched and (why := _why_identifier(reading, weights, split, len(sheet.rows))):
            return f"{'; '.join(filter(None, [why, reading.remark]))}. {option('--keep', name)} keeps it"
        return reading

    found = for_each(read, [name for name in columns if name not in left_out and name != roles.weight])
    left_out |= {name: why for name, why in found.items() if isinstance(why, str)}
    kept = {name: reading for name, reading in found.items() if isinstance(reading, Reading)}
    target = kept.pop(roles.target)
    if not kept:
        reasons = "".join(f" {quoted(name)} was left out: {why}." for name, why in list(left_out.items())[:2])
        raise ValueError(f"There is no column to predict {quoted(roles.target)} from.{reasons}")
    return TrainingTable(list(kept.values()), target, weights, groups, left_out, sheet)


def rows_that_count(sheet: Sheet, target: str, weight: str | None) -> tuple[dict[str, Cells], Weights]:
    """The columns and the weights of the rows that have a target and do not weigh 0."""
    is_idle, weights = sheet.cells[find_name(target, sheet.cells)].missing.to_numpy(), None
    if weight:
        typed = sheet.cells[find_name(weight, sheet.cells)]
        weights = typed.numbers(decimal_mark(typed)).to_numpy().astype(float)
        if (bad := ~(is_idle | np.isfinite(weights) & (weights >= 0))).any():
            raise typed.fault(pl.Series(bad), "is not a weight, which is a number of 0 or more. Correct it.")
        is_idle = is_idle | (weights == 0)
        weights = weights[~is_idle]
    if is_idle.all():
        needs = f"a value of {quoted(target)}" + " and a weight" * bool(weight)
        raise ValueError(f"The file has no rows with {needs}.")
    return sheet.without(is_idle).cells, weights


def _read(cells: Cells, roles: Roles, task: Task | None = None) -> Reading:
    if task == "classification" or (not task and cells.name in roles.categorical):
        return as_category(cells)
    return as_number(cells) if task or cells.name in roles.numeric else infer(cells)


def _read_target(cells: Cells, roles: Roles, weights: Weights) -> Reading:
    """A category for classification, or numbers for regression."""
    reading = _read(cells, roles, roles.task)
    values, is_told = reading.values, roles.task or cells.name in roles.numeric + roles.categorical
    if reading.kind == "number":
        most = min(_MOST_NUMBERED_CLASSES, max(2, len(values) // 3))
        if not is_told and are_whole(values) and values.n_unique() <= most:
            remark = "few whole numbers; --task regression reads amounts"
            return Reading(cells.text if reading.unit else as_levels(values), "category", remark)
        if (infinite := values.cast(pl.Float64).is_infinite()).any():
            raise cells.fault(infinite, "is infinite, which a target cannot be. Correct it, or empty it.")
    elif reading.kind == "date" or (not is_told and _why_identifier(reading, weights)):
        fault = "holds dates, not numbers" if reading.kind == "date" else "differs in nearly every row"
        mend = "Choose another, or pass --task classification to make each value a class."
        raise ValueError(f"The target, {quoted(cells.name)}, {fault}. {mend}")
    return reading


def _why_identifier(reading: Reading, weights: Weights, split: str = "multiway", n_rows: int = 0) -> str:
    """Why a column only tells rows apart, or nothing. Levels are judged by the library's own rule."""
    known = reading.values.drop_nulls()
    if reading.kind == "category":
        copies = weights if weights is not None and are_copies(weights) else 1
        counts = pl.DataFrame({"x": reading.values, "n": copies}).drop_nulls().group_by("x").sum()["n"]
        spread = f"{counted(len(counts), 'value')} in {counted(len(known), 'row')}"
        # The library keeps any column of few levels. But in a short file, names would pass for a cause.
        are_names = reading.values.dtype == pl.String and _FEWEST_ROWS_TO_TELL <= len(counts) == counts.sum()
        is_found = are_names or is_identifier(census(counts.to_numpy()), split)
        return f"an identifier ({spread})" if is_found else ""
    is_whole = reading.kind == "number" and not reading.unit and are_whole(known)
    if not (is_whole and _FEWEST_ROWS_TO_TELL <= len(known) == known.n_unique()):
        return ""
    # A running number mostly counts on by one, or fills its range in any order.
    numbers = known.cast(pl.Float64).to_numpy()
    steps = np.diff(numbers) * np.sign(numbers[1] - numbers[0])
    counts_on = (steps > 0).all() and (steps == 1).mean() >= 0.8
    if counts_on or np.ptp(numbers) < min(n_rows - reading.values.null_count(), 1.25 * len(known)):
        return "a running number"
    return "an identifier, by its name" if _NAME_OF_AN_ID.search(known.name) else ""
